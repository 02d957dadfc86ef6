//! Checked properties.

use std::sync::Arc;

use itertools::Itertools;

use super::{Atom, Body, Head, Program, Rule, RuleKind, RuleOrigin, Term, ViewRules};
use crate::data::{Auxiliary, Relation};
use crate::syntax::Span;
use crate::syntax::ast::{Claim, Mode};

index_vec::define_index_type! {
    /// A property's position in the program.
    pub(crate) struct PropertyId = u32;
}

/// A query over the *view* of a window: the pairs (node, fact) that its [`Mode`] selects.
///
/// Every atom of the body has its location as an extra first argument, never `_`; the atoms that
/// were written without `@` share one fresh variable there. Each location also stands in some
/// positive atom (`Id(x)@x` is added if need be), so it names a node whose facts are in the view.
#[derive(Clone, Debug)]
pub(crate) struct Property {
    /// The name that was given, or else the property's own text. Unique in a program.
    pub(crate) name: String,
    pub(crate) claim: Claim,
    pub(crate) mode: Mode,
    pub(crate) body: Body,
    /// Molly's `pre` and `post`, which stand in for the body. That is then empty.
    pub(crate) assertion: Option<Arc<Assertion>>,
    /// They too stand in for the body. With [`Mode::Now`], they are read at a *cut*: the last steps of
    /// a window, one for every node, if those are causally unordered.
    pub(crate) view_rules: Option<Arc<ViewRules>>,
    /// The property in words, such as "at no step does one node hold vote(c) and vote(d), with c != d".
    pub(crate) reading: String,
    pub(crate) span: Span,
}

/// Molly's claim that in no lasso a tuple is in `pre` and not in `post`.
#[derive(Debug)]
pub(crate) struct Assertion {
    /// The protocol, with all that the judge reads as its output. It has the protocol's runs, and
    /// adds only facts of auxiliary relations.
    pub(crate) observed: Program,
    /// One step of one node, in which column 0 is data. It is given `crash` and the ultimate facts
    /// of `observed`, each with its node.
    pub(crate) judge: Program,
    /// The derived relations that the judge reads at a fixed time, and is given too.
    pub(crate) snapshots: Vec<Frozen>,
}

/// A derived relation that some rule reads at a fixed time. `copy` must be given, at all times,
/// what `original` holds at `time`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frozen {
    pub(crate) original: Relation,
    /// At least 1.
    pub(crate) time: usize,
    pub(crate) copy: Relation,
}

impl Property {
    /// One that the program's text does not have.
    pub(super) fn unnamed(claim: Claim, mode: Mode, body: Body, span: Span) -> Self {
        let (name, reading, assertion, view_rules) = Default::default();
        Self { name, claim, mode, body, assertion, view_rules, reading, span }
    }

    /// The same property with an empty body, which every run satisfies.
    pub(crate) fn emptied(&self) -> Self {
        let mode = if self.mode == Mode::Whenever { Mode::Finally } else { self.mode };
        Self { mode, body: Body::default(), view_rules: None, ..self.clone() }
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.view_rules.iter().flat_map(|view| view.program.rules())
    }

    /// Its body, and those of its view rules.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.rules().map(|rule| &rule.body).chain([&self.body])
    }

    fn relations(&self) -> impl Iterator<Item = Relation> {
        self.bodies().flat_map(Body::atoms).map(|atom| atom.relation)
    }

    /// The relations whose facts it reads, with repeats.
    pub(crate) fn reads(&self) -> impl Iterator<Item = Relation> {
        let is_own = |it: &Relation| {
            matches!(it.as_auxiliary(), Some((Auxiliary::View | Auxiliary::Flying, _)))
        };
        self.relations().filter(move |it| self.view_rules.is_none() || !is_own(it))
    }

    /// The relations whose messages in flight it reads.
    pub(crate) fn flying(&self) -> impl Iterator<Item = Relation> {
        let auxiliary = self.relations().filter_map(Relation::as_auxiliary);
        auxiliary.filter(|(what, _)| *what == Auxiliary::Flying).map(|(_, of)| of).unique()
    }

    /// False only if its own arithmetic cannot fail.
    pub(crate) fn can_fail(&self) -> bool {
        self.body.has_arithmetic() || self.rules().any(Rule::can_fail)
    }

    pub(crate) fn is_at_cut(&self) -> bool {
        self.mode == Mode::Now && self.view_rules.is_some()
    }

    /// Whether all its atoms are read at one step of one node.
    pub(crate) fn reads_one_step(&self) -> bool {
        self.mode == Mode::Now
            && self.view_rules.is_none()
            && self.body.atoms().map(|atom| atom.args[0]).all_equal()
    }

    /// If it [reads one step](Self::reads_one_step), a rule that fires at the steps that satisfy it. The
    /// head means nothing.
    pub(crate) fn as_rule(&self) -> Rule {
        let mut body = self.body.clone();
        let atoms = body.positive.iter_mut().chain(&mut body.negative);
        let places = atoms.map(|atom| atom.args.remove(0)).dedup().collect_vec();
        let here = places.into_iter().map(|place| Atom {
            relation: Relation::id(),
            args: vec![place],
            span: self.span,
        });
        body.positive.extend(here);
        let head = Head { relation: Relation::start(), args: Vec::new() };
        Rule::new(RuleKind::Deductive, head, body, RuleOrigin::Auxiliary, self.span)
    }

    /// The property in words, with `runs` where it speaks of a causal run.
    pub(crate) fn claim_about(&self, runs: &str) -> String {
        self.reading.replacen("causal run", runs, 1)
    }

    /// `#sometimes` of the rule's body, which holds exactly if the rule can fire.
    pub(crate) fn firing(rule: &Rule) -> Self {
        let (mut body, span) = (rule.body.clone(), rule.span);
        let here = Term::Var(body.variables.push("this node".into()));
        body.positive.push(Atom { relation: Relation::id(), args: vec![here], span });
        for atom in body.positive.iter_mut().chain(&mut body.negative) {
            atom.args.insert(0, here);
        }
        Self::unnamed(Claim::Sometimes, Mode::Now, body, span)
    }
}

impl Mode {
    /// Whether the property is judged on lassos, and not on prefixes.
    pub(crate) fn on_lassos(self) -> bool {
        matches!(self, Self::Finally | Self::Recurring | Self::Whenever)
    }
}
