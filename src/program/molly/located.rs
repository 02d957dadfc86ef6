//! A Molly program on an asynchronous network. Column 0 becomes the location, and time 1 step 0:
//!
//! ```text
//! log(B, P)@async :- bcast(A, P), peer(A, B);     log(P) | B <- bcast(P), peer(B), Id(A).
//! bcast("a", "hi")@1;                             #node a { bcast("hi")@0. }
//! ```

use itertools::Itertools;

use super::build::{self, same, time_of, unlocated};
use super::clauses::{Clause, Clauses, Timing, not_local, reads_clock};
use super::{CLOCK, CRASH};
use crate::program::{Draft, Program};
use crate::syntax::ast::{Atom, Expr, ExprKind, Statement, Suffix};
use crate::syntax::{Diagnostic, Dialect, Findings};

impl Clauses<'_> {
    /// The rules that nodes run, with those that serve only `pre` and `post` as its assertion.
    pub(crate) fn located(mut self, errors: &mut Findings) -> Option<Program> {
        let has_assertion = errors.ok(self.has_assertion())?;
        self.check_sent_aggregates(errors);
        self.lower(errors)?;
        let judging = self.judging_relations();
        let rules = self.rules.iter().filter(|rule| !judging.contains(&rule.head.relation.text));
        let mut protocol = rules.filter_map(|rule| errors.ok(self.local(rule))).collect_vec();
        protocol.extend(self.nodes.iter().map(|&name| {
            let place = build::string(name, Default::default());
            let facts =
                self.facts.iter().filter(|(fact, at)| same(&fact.args[0], &place) && *at >= 1);
            build::node(
                name,
                facts.map(|(fact, at)| build::at_step(unlocated(fact), at - 1)).collect(),
            )
        }));
        let assertion =
            has_assertion.then(|| self.assertion(&judging, &protocol, errors)).flatten();
        protocol.extend(self.directives.iter().cloned());
        let draft = Draft::new(self.sources, &protocol, &Default::default(), errors);
        let program = draft.asserting(assertion).finish(errors)?;
        Some(program.changed(|checked| {
            checked.dialect = Dialect::Molly;
            checked.relations.iter_mut().for_each(|(name, it)| it.output &= !name.is_auxiliary());
        }))
    }

    fn local(&self, rule: &Clause) -> Result<Statement, Diagnostic> {
        rule.atoms().try_for_each(timeless)?;
        let here = &rule.location;
        if let Some(remote) = rule.atoms().skip(1).find(|atom| !same(&atom.args[0], here)) {
            let why = "a node reads only its own facts: send what it needs with `@async`";
            return Err(self.elsewhere(rule, "joins across nodes", why, &remote.args[0]));
        }
        let there = &rule.head.args[0];
        let head = match rule.timing {
            Timing::Async => build::suffixed(unlocated(&rule.head), Suffix::To(there.clone())),
            _ if !same(there, here) => {
                let why = "a fact reaches another node only as a message: give the head `@async`";
                return Err(self.elsewhere(rule, "derives a fact at another node", why, there));
            }
            Timing::Next => build::suffixed(unlocated(&rule.head), Suffix::Next),
            Timing::Now => unlocated(&rule.head),
        };
        let mut body = rule.body.clone();
        body.iter_mut().filter_map(build::atom_mut).for_each(|atom| *atom = unlocated(atom));
        let as_location = rule.atoms().count() + usize::from(rule.timing != Timing::Async);
        if !matches!(here.kind, ExprKind::Name(name) if rule.occurrences(name) == as_location) {
            body.push(build::positive(build::atom("Id", [here.clone()], here.span)));
        }
        Ok(rule.translated(head, body))
    }

    fn elsewhere(&self, rule: &Clause, action: &str, why: &str, place: &Expr) -> Diagnostic {
        let cause = format!("this rule for `{}` {action}", rule.head.relation.text);
        let text = |place: &Expr| match build::is_any(place) {
            true => "any node".to_owned(),
            false => self.sources.quote(place.span),
        };
        not_local(&cause, why)
            .label(place.span, format!("this is at {}", text(place)))
            .label(rule.location.span, format!("the rule fires at {}", text(&rule.location)))
    }
}

/// Refuses what needs Molly's global clock.
fn timeless(atom: &Atom) -> Result<(), Diagnostic> {
    let name = atom.relation.text;
    let (cause, why) = match (name.as_str(), time_of(atom)) {
        (CLOCK, _) => return Err(reads_clock(atom)),
        (CRASH, _) => (
            "this rule reads `crash`".to_owned(),
            "a node cannot tell a crashed node from a slow one, so only `pre` and `post` may",
        ),
        (_, Some(time)) => (
            format!("this rule reads `{name}` at the absolute time {time}"),
            "nodes share no clock: keep the fact with an `@next` rule, and read that",
        ),
        (_, None) => return Ok(()),
    };
    Err(not_local(&cause, why).at(atom.relation.span))
}
