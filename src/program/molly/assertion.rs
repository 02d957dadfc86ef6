//! `pre` and `post` on an asynchronous network, where they judge the end of a run from outside.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::build::{self, frozen, unlocated};
use super::clauses::{Clause, Clauses, Timing, absolute_reads, not_local, reads_clock};
use super::{CLOCK, CRASH, Frozen, POST, PRE};
use crate::data::{Fact, Text};
use crate::program::{Assertion, Body, Claim, Mode, Program, Property};
use crate::syntax::ast::{Atom, ExprKind, Name, Statement, StatementKind};
use crate::syntax::{Diagnostic, Findings, Span};

/// Holds at every node that lives, so that lassos which differ in who crashed differ in output.
const LIVE: &str = "<live>";

impl Assertion {
    /// [`Self::judge`], with `facts` as its input.
    pub(crate) fn judge_given(&self, facts: impl IntoIterator<Item = Fact>) -> Program {
        self.judge.changed(|it| it.nodes_mut()[0].give(facts.into_iter().map(|fact| (None, fact))))
    }

    fn into_property(self, span: Span) -> Property {
        Property {
            name: "pre without post".to_owned(),
            claim: Claim::Never,
            mode: Mode::Finally,
            body: Body::default(),
            assertion: Some(Arc::new(self)),
            view_rules: None,
            reading: "in the end, over the nodes that live, every tuple of pre is in post"
                .to_owned(),
            span,
        }
    }
}

impl Clauses<'_> {
    /// The relations that serve only `pre` and `post`, or `good` and `bad`, which older programs
    /// have in their place.
    pub(super) fn judging_relations(&self) -> FxHashSet<Text> {
        let deductive = |rule: &Clause| rule.timing == Timing::Now;
        let mut judging = self.upstream([PRE, POST, "good", "bad"].map(Text::from), deductive);
        let runs = |rule: &&Clause| !deductive(rule) || !judging.contains(&rule.head.relation.text);
        let run = self.rules.iter().filter(runs).map(|rule| rule.head.relation.text);
        let protocol = self.upstream(run, |_| true);
        judging.retain(|relation| !protocol.contains(relation));
        judging
    }

    pub(super) fn assertion(
        &self,
        judging: &FxHashSet<Text>,
        protocol: &[Statement],
        errors: &mut Findings,
    ) -> Option<Property> {
        let judges = |rule: &Clause| judging.contains(&rule.head.relation.text);
        let read = self.upstream([PRE, POST].map(Text::from), judges);
        let heads = self.rules.iter().filter(|rule| read.contains(&rule.head.relation.text));
        let (rules, others): (Vec<_>, Vec<_>) = heads.partition(|rule| judges(rule));
        for rule in &rules {
            errors.ok(rule.atoms().try_for_each(|atom| judgeable(rule, atom)));
        }

        let span = self.definitions().find(|atom| atom.relation.text == POST)?.relation.span;
        let (mut observed, mut snapshots) = (protocol.to_vec(), Vec::new());
        let mut outputs = others.iter().map(|rule| rule.head.relation).collect_vec();
        for (atom, time) in absolute_reads(rules.iter().copied()) {
            let name = atom.relation.text;
            let mut rules = self.rules.iter().filter(|rule| rule.head.relation.text == name);
            match rules.find(|rule| time > 1 || (time == 1 && rule.timing == Timing::Now)) {
                Some(rule) if judges(rule) => errors.push(judged_once(atom, time)),
                Some(_) => {
                    observed.extend(snapshot(atom, time));
                    snapshots.push(Frozen::new(atom, time));
                    outputs.push(Name { text: frozen(atom, time).into(), span });
                }
                None => {}
            }
        }
        let live = build::atom(LIVE, [], span);
        outputs.push(live.relation);
        let id = build::atom("Id", [build::variable("Here", span)], span);
        observed.push(build::rule(live, [build::positive(id)], span));
        observed.push(Statement { kind: StatementKind::Output(outputs), span });

        // `pre` and `post` may be the protocol's own, and the judge must know them even so.
        let declared =
            self.definitions().filter(|atom| [PRE, POST].contains(&&*atom.relation.text));
        let declared = declared.map(|atom| build::input(atom.relation, atom.args.len())).collect();
        let judge = rules.iter().map(|r| r.translated(r.head.clone(), r.global_body()));
        let judge = (judge.chain(self.node_facts()))
            .chain(self.frozen_facts(rules.iter().copied()))
            .chain([Statement { kind: StatementKind::Input(declared), span }]);
        let judge = build::checked(self.sources, &judge.collect_vec(), errors)?;
        let observed = build::checked(self.sources, &observed, errors)?;
        Some(Assertion { observed, judge, snapshots }.into_property(span))
    }
}

/// What makes each node keep, as `p@k`, what it holds of `p` at its step k - 1.
fn snapshot(read: &Atom, time: i64) -> impl Iterator<Item = Statement> {
    let span = read.relation.span;
    let copy = unlocated(&build::atom(&frozen(read, time), build::columns(read), span));
    let original = build::renamed(&copy, &read.relation.text);
    let moment = build::atom(&format!("<time {time}>"), [], span);
    let given = build::fact(build::at_step(moment.clone(), time - 1));
    build::snapshot(copy, original, moment).into_iter().chain([given])
}

fn judgeable(rule: &Clause, atom: &Atom) -> Result<(), Diagnostic> {
    match atom.relation.text.as_str() {
        CLOCK => Err(reads_clock(atom)),
        CRASH => match atom.args[2].kind {
            _ if atom.suffix.is_some() => Err(reads_crash_time(atom.relation.span)),
            ExprKind::Any => Ok(()),
            ExprKind::Name(name) if rule.occurrences(name) == 1 => Ok(()),
            _ => Err(reads_crash_time(atom.args[2].span)),
        },
        _ => Ok(()),
    }
}

fn reads_crash_time(span: Span) -> Diagnostic {
    not_local("this rule reads the time of a crash", "nodes share no clock: write `_`").at(span)
}

fn judged_once(read: &Atom, time: i64) -> Diagnostic {
    let name = read.relation.text;
    let why = format!("`{name}` serves only `pre` and `post`, so it is evaluated once, at the end");
    not_local(&format!("this rule reads `{name}` at time {time}"), &why).at(read.relation.span)
}
