//! Molly's synchronous model as a program of one node, whose step t is the global time t.
//!
//! Column 0 is data there, and a message is a fact that is kept for one step unless its link is cut:
//!
//! ```text
//! log(B, P)@async :- bcast(A, P), peer(A, B);
//!
//! log(B, P)@next     <- bcast(A, P), peer(A, B), <node>(A), <node>(B), not <cut>(A, B).
//! <sent log>(A, B, P) <- bcast(A, P), peer(A, B), <node>(A), <node>(B).
//! ```
//!
//! The second rule serves only to show the messages of a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::build::{self, frozen};
use super::clauses::{Clause, Clauses, Timing, absolute_reads};
use super::{CLOCK, CRASH, CUT, Frozen, NODE, POST, TIME};
use crate::data::{Fact, NodeId, Ordered, PerNode, Relation, Text, Time, Value};
use crate::program::network::Network;
use crate::program::{Node, Program};
use crate::syntax::ast::{Atom, Name, Statement, StatementKind, Suffix};
use crate::syntax::{Code, Diagnostic, Findings, Span, listed};

/// A Molly program with `pre` and `post`, on its nodes. Time 0 is no part of a run.
#[derive(Clone, Debug)]
pub(crate) struct Lockstep {
    /// Its inputs are `crash`, `<cut>`, and the copies that are `foreseen`.
    pub(crate) program: Program,
    pub(crate) nodes: PerNode<Text>,
    /// The relation `p` of each `<sent p>`.
    pub(crate) sent: BTreeMap<Relation, Relation>,
    /// The reads of a time that may still be to come. No original depends on its own copy, so
    /// running again with the copies of the run before settles at least one more of them.
    pub(crate) foreseen: Vec<Frozen>,
    /// The latest time that a fact is given at, or that a rule reads.
    pub(crate) latest: usize,
}

impl Clauses<'_> {
    pub(crate) fn lockstep(mut self, errors: &mut Findings) -> Option<Lockstep> {
        if !errors.ok(self.has_assertion())? {
            errors.push(self.no_assertion());
            return None;
        }
        self.lower(errors)?;
        let span = Span::default();
        let input = |name: &str, arity| build::input(Name { text: name.into(), span }, arity);
        let inputs = StatementKind::Input(vec![input(CRASH, 3), input(CUT, 2), input(TIME, 1)]);
        let mut statements = vec![Statement { kind: inputs, span }];
        statements.extend(self.node_facts().chain(self.frozen_facts(&self.rules)));
        let facts = self.facts.iter().filter(|(_, time)| *time >= 1);
        statements.extend(facts.map(|(fact, at)| build::fact(build::at_step(fact.clone(), *at))));
        statements.extend(self.rules.iter().flat_map(Clause::in_lockstep));
        let mut atoms = self.rules.iter().flat_map(Clause::atoms);
        statements.extend(atoms.find(|atom| atom.relation.text == CLOCK).map(clock));

        let mut foreseen = Vec::new();
        for (atom, time) in absolute_reads(&self.rules) {
            let name = atom.relation.text;
            let mut rules = self.rules.iter().filter(|rule| rule.head.relation.text == name);
            match time {
                1 if rules.any(|rule| rule.timing == Timing::Now) || name == CRASH => {
                    statements.extend(first(atom));
                }
                2.. if rules.next().is_some() || name == CLOCK || name == CRASH => {
                    foreseen.extend(errors.ok(self.foresee(atom, time)));
                }
                _ => {}
            }
        }

        let messages = self.rules.iter().filter(|rule| rule.timing == Timing::Async);
        let sent = messages.map(|rule| rule.head.relation.text);
        let sent = sent.map(|name| (Relation::new(&sent_name(name)), Relation::new(&name)));
        let program = build::checked(self.sources, &statements, errors)?;
        let nodes = self.nodes.iter().copied().collect();
        let read = absolute_reads(&self.rules).map(|(_, time)| time);
        let latest = self.facts.iter().map(|(_, time)| *time).chain(read).max();
        let latest = latest.and_then(|time| usize::try_from(time).ok()).unwrap_or(0);
        Some(Lockstep { program, nodes, sent: sent.collect_tree(), foreseen, latest })
    }

    fn foresee(&self, atom: &Atom, time: i64) -> Result<Frozen, Diagnostic> {
        let name = atom.relation.text;
        let causes = self.upstream([name], |_| true);
        let rules = self.rules.iter().filter(|rule| causes.contains(&rule.head.relation.text));
        let mut reads = absolute_reads(rules);
        if let Some((read, _)) = reads.find(|(read, at)| read.relation.text == name && *at == time)
        {
            let cause =
                format!("`{name}` depends on what it holds at time {time}, even before then");
            let remedy = "keep what you need with an `@next` rule, and read that";
            return Err(Diagnostic::new(Code::Unstratified, cause, remedy).at(read.relation.span));
        }
        Ok(Frozen::new(atom, time))
    }

    fn no_assertion(&self) -> Diagnostic {
        let mut cause =
            "the program has no `pre` and no `post`, so there is nothing to check".into();
        let lacking =
            listed(self.undefined().map(|atom| format!("`{}`", atom.relation.text)), "or");
        if !lacking.is_empty() {
            cause = format!("{cause}; nor does it define {lacking}");
        }
        match self.definitions().find(|atom| atom.relation.text == "good") {
            Some(good) => {
                let remedy =
                    "`good` is not read: say in `pre` what is owed, and in `post` what is done";
                Diagnostic::new(Code::Assertion, cause, remedy).at(good.relation.span)
            }
            None => {
                let remedy = "add their rules, or name the file that has them after this one";
                Diagnostic::new(Code::Assertion, cause, remedy)
            }
        }
    }
}

impl Clause {
    fn in_lockstep(&self) -> Vec<Statement> {
        let (mut body, span) = (self.global_body(), self.span);
        let kept = build::suffixed(self.head.clone(), Suffix::Next);
        match self.timing {
            Timing::Now => vec![self.translated(self.head.clone(), body)],
            Timing::Next => vec![self.translated(kept, body)],
            Timing::Async => {
                let to = &self.head.args[0];
                // A rule at `_` fires at every node, so also at the addressee, whom nothing cuts off.
                let from = if build::is_any(&self.location) { to } else { &self.location };
                let columns = [from].into_iter().chain(&self.head.args).cloned();
                let sent = build::atom(&sent_name(self.head.relation.text), columns, span);
                let shown = build::rule(sent, body.clone(), span);
                let link = build::atom(CUT, [from.clone(), to.clone()], self.head.relation.span);
                body.push(build::negative(link));
                vec![self.translated(kept, body), shown]
            }
        }
    }
}

fn sent_name(relation: Text) -> String {
    format!("<sent {relation}>")
}

/// `clock(From, To, SendTime)` holds when what was sent then arrives.
fn clock(read: &Atom) -> Statement {
    let span = read.relation.span;
    let columns = build::columns(read);
    let atom =
        |name, at: &[usize]| build::atom(name, at.iter().map(|at| columns[*at].clone()), span);
    let body = [atom(NODE, &[0]), atom(NODE, &[1]), atom(TIME, &[2])].map(build::positive);
    let body = body.into_iter().chain([build::negative(atom(CUT, &[0, 1]))]);
    build::rule(build::suffixed(atom(CLOCK, &[0, 1, 2]), Suffix::Next), body, span)
}

/// The rules of `p@1`, which is never in the future.
fn first(read: &Atom) -> [Statement; 2] {
    let span = read.relation.span;
    let copy = build::atom(&frozen(read, 1), build::columns(read), span);
    let original = build::renamed(&copy, &read.relation.text);
    build::snapshot(copy, original, build::atom(TIME, [build::int(1, span)], span))
}

impl Lockstep {
    /// The one node of [`Self::program`].
    pub(crate) const WORLD: NodeId = NodeId::from_raw_unchecked(0);

    /// The last time whose facts can be read. What is kept or sent at `eot` holds at the time
    /// after it, and a rule may read that with an absolute time.
    pub(crate) fn last_read(&self, eot: usize) -> usize {
        eot + usize::from(self.foreseen.iter().any(|read| read.time == eot + 1))
    }

    /// What holds at `time` whatever the faults are.
    pub(crate) fn given(&self, time: usize) -> impl Iterator<Item = Fact> {
        let world = &self.program.nodes()[Self::WORLD];
        world.facts.iter().chain(world.timed_at(time)).cloned().chain([time_fact(time)])
    }

    /// The program of one run up to `eot`, in which the facts of `inputs` hold at their times.
    pub(crate) fn under(&self, eot: usize, inputs: impl Iterator<Item = (usize, Fact)>) -> Program {
        let inputs = inputs.chain((1..=eot).map(|time| (time, time_fact(time))));
        let given = inputs.map(|(time, fact)| (Some(Time::new(time)), fact));
        self.program.changed(|checked| checked.nodes_mut()[Self::WORLD].give(given))
    }

    /// The rules with each fact that is `shown` given at the node in its column 0, and `post` as
    /// their output. It serves to tell of a run node by node, and not to make one.
    pub(crate) fn network(&self, shown: impl Fn(&Fact) -> bool) -> Program {
        let mut nodes: PerNode<_> = self.nodes.iter().copied().map(Node::named).collect();
        for given in &self.program.nodes()[Self::WORLD].timed {
            if let Some(home) = self.home(&given.1).filter(|_| shown(&given.1)) {
                nodes[home].timed.push(given.clone());
            }
        }
        self.program.changed(|checked| {
            checked.network = Arc::new(Network::new(nodes));
            checked.relations.iter_mut().for_each(|(name, it)| it.output = name.name() == POST);
        })
    }

    pub(crate) fn name(&self, node: NodeId) -> Value {
        Value::Str(self.nodes[node])
    }

    /// The node in column 0 of `fact`, if it has one there.
    pub(crate) fn home(&self, fact: &Fact) -> Option<NodeId> {
        self.nodes.position(|name| fact.args.first() == Some(&Value::Str(*name)))
    }
}

fn time_fact(time: usize) -> Fact {
    Fact::new(Relation::new(TIME), [Value::Int(time as i32)])
}
