//! Asks whether a scope reaches all of a program: each rule, and both sides of each comparison
//! and negation.

use super::Scope;
use crate::cancel::{CancelToken, Stop};
use crate::data::Fact;
use crate::ground::Circuit;
use crate::program::{Body, Comparator, Comparison, Expr, Program, Property, Rule, RuleId, Term};
use crate::syntax::Span;

/// With more possible facts than this, a circuit for them all costs too much to be probed.
pub(crate) const MOST_FACTS: usize = 256;

/// A rule's body, perhaps with one comparison or negation turned round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Probe {
    /// The rule is the specification's.
    pub(crate) in_spec: bool,
    pub(crate) rule: RuleId,
    /// The literal that fails, counting first the comparisons and then the negated atoms.
    pub(crate) failing: Option<usize>,
}

impl Probe {
    /// A comparison of two constants is a switch, and only one side of it is meant.
    pub(crate) fn all(program: &Program, in_spec: bool) -> impl Iterator<Item = Self> {
        program.rules().iter_enumerated().flat_map(move |(rule, Rule { body, .. })| {
            let varying = body.comparisons.iter().enumerate().filter(|(_, one)| {
                !(one.left.variables().is_empty() && one.right.variables().is_empty())
            });
            let negated = (body.comparisons.len()..).take(body.negative.len());
            let failing =
                [None].into_iter().chain(varying.map(|(at, _)| at).chain(negated).map(Some));
            failing.map(move |failing| Self { in_spec, rule, failing })
        })
    }

    pub(super) fn property(self, program: &Program) -> Property {
        let mut rule = program.rules()[self.rule].clone();
        let body = &mut rule.body;
        match self.failing.map(|at| (at, at.checked_sub(body.comparisons.len()))) {
            None => {}
            Some((at, None)) => {
                body.comparisons[at].comparator = body.comparisons[at].comparator.negated();
            }
            Some((_, Some(at))) => affirm(body, at),
        }
        Property::firing(&rule)
    }

    /// The program that has the rule, and the place of the rule or of the literal.
    pub(crate) fn place(self, scope: &Scope) -> (&Program, Span) {
        let program = scope.spec().filter(|_| self.in_spec).unwrap_or(scope.program());
        let rule = &program.rules()[self.rule];
        let compared = rule.body.comparisons.iter().map(|one| one.span);
        let mut literals = compared.chain(rule.body.negative.iter().map(|atom| atom.span));
        (program, self.failing.and_then(|at| literals.nth(at)).unwrap_or(rule.span))
    }

    /// How many input values it might take to match.
    pub(crate) fn demand(self, scope: &Scope) -> usize {
        let rule = &self.place(scope).0.rules()[self.rule];
        scope.flow.demand(usize::from(self.in_spec), self.rule.index(), rule)
    }
}

/// Makes a negated atom positive. No positive atom may hold a computed variable, so a fresh one
/// takes its place, and is compared with it.
fn affirm(body: &mut Body, at: usize) {
    let mut atom = body.negative.remove(at);
    for arg in &mut atom.args {
        if let Term::Var(var) = *arg
            && body.bindings.iter().any(|binding| binding.target == var)
        {
            let fresh = body.variables.push(body.variables[var].clone());
            let (left, right, span) = (Expr::Var(fresh), Expr::Var(var), atom.span);
            body.comparisons.push(Comparison { left, comparator: Comparator::Eq, right, span });
            *arg = Term::Var(fresh);
        }
    }
    body.positive.push(atom);
}

/// Those of `probes` with no ground instance on any network, whichever of the `open` facts its
/// nodes are given.
pub(crate) fn unmatched(
    scope: &Scope,
    open: &[Fact],
    mut probes: Vec<Probe>,
    cancel: &CancelToken,
) -> Result<Vec<Probe>, Stop> {
    let networks = scope.networks.iter().rev().map(|network| (network, false));
    for (program, in_spec) in networks.chain(scope.spec().map(|spec| (spec, true))) {
        let own = probes.iter().filter(|probe| probe.in_spec == in_spec);
        let probed = program.with_properties(own.map(|probe| probe.property(program)));
        if probed.properties().is_empty() {
            continue;
        }
        let open = scope.policies.extend(open);
        let read = open.iter().filter(|fact| program.relations().contains_key(&fact.relation));
        let read: Vec<_> = read.cloned().collect();
        let (horizon, max_int) = (scope.options.horizon, scope.max_int());
        let circuit = Circuit::with_open_input(&probed, &read, horizon, max_int, cancel)?;
        let mut queries = circuit.queries.iter();
        probes.retain(|probe| {
            probe.in_spec != in_spec || queries.next().is_some_and(|one| one.matches.is_empty())
        });
    }
    Ok(probes)
}
