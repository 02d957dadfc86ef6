//! Windows, prefixes and lassos by enumeration, on the interpreter and with no solver.
//!
//! It tries every set of receipts at every step of every node, and then looks for arrivals that
//! account for them. That takes about 2^(channels × horizon) tries.

mod arrivals;
mod fit;
mod history;
mod tests;

use std::collections::BTreeSet;

use itertools::Itertools;

pub(super) use self::fit::is_logged;
use self::history::{History, Mask, histories};
use super::{Answers, Scope};
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::ground::{Channels, free_channels};
use crate::model::Network;
use crate::model::interpreter::{EvalErrorKind, Interpreter};
use crate::model::trace::{NodeTrace, Output, Semantics, Trace};
use crate::program::{Claim, Program, Property};
use crate::query::Verdict;

/// The facts of a trace, by node and step.
pub(crate) type Facts = Vec<Vec<Vec<Fact>>>;

pub(crate) struct BruteForce {
    interpreter: Interpreter,
    horizon: usize,
    channels: Vec<(NodeId, Fact)>,
    /// Those that are free though their relation is not. The replay checks each that is used.
    free: Channels,
    histories: PerNode<Vec<History>>,
}

/// A node's part in a window: its history and where its loop starts.
type Part<'a> = (&'a History, Option<Time>);

impl BruteForce {
    /// `None` if channels × `horizon` is more than `bits`.
    pub(crate) fn new(program: &Program, horizon: usize, bits: usize) -> Option<Self> {
        let interpreter = Interpreter::new(program, program.default_max_int(horizon));
        let channels = interpreter.possible_channels(horizon, bits / horizon)?;
        let nodes = program.nodes().indices();
        let histories = nodes.map(|x| histories(&interpreter, x, &channels, horizon)).collect();
        let free =
            free_channels(program, horizon, interpreter.max_int(), &CancelToken::default()).ok()?;
        Some(Self { interpreter, horizon, channels, free, histories })
    }

    /// At the largest horizon up to `most` that `bits` affords.
    pub(crate) fn deepest(program: &Program, most: usize, bits: usize) -> Option<Self> {
        (2..=most).rev().find_map(|horizon| Self::new(program, horizon, bits))
    }

    /// About how many windows it would look at, if it tried every fate of every message.
    pub(crate) fn size(&self) -> usize {
        let fates = |history: &History| {
            history
                .node_trace
                .steps
                .iter()
                .map(|step| 3_usize.pow(step.sent.len() as u32))
                .product::<usize>()
        };
        self.histories
            .iter()
            .map(|histories| histories.iter().map(fates).sum())
            .fold(1, usize::saturating_mul)
    }

    pub(crate) fn horizon(&self) -> usize {
        self.horizon
    }

    /// Whether some history has an evaluation error, be it part of a window or not. The answers
    /// then mean nothing.
    pub(crate) fn meets_eval_error(&self) -> bool {
        self.histories.iter().flatten().any(|history| !history.eval_errors.is_empty())
    }

    /// Whether arithmetic fails in a causal prefix in which no value passes `max-int`.
    pub(crate) fn arithmetic_fails(&self) -> bool {
        self.prefixes().any(|parts| {
            let eval_errors =
                parts.iter().flat_map(|(history, _)| &history.eval_errors).collect_vec();
            let fails =
                !eval_errors.is_empty() && !eval_errors.contains(&&EvalErrorKind::PastMaxInt);
            fails && self.exists(trace(&parts, Semantics::Causal), Network::default(), &|_| true)
        })
    }

    pub(crate) fn prefix_traces(&self, semantics: Semantics, faults: Network) -> BTreeSet<Facts> {
        let mut found = BTreeSet::new();
        let program = self.interpreter.program();
        // A node whose crash is told may have fewer steps.
        let parts: Box<dyn Iterator<Item = _>> =
            if program.is_plain() { Box::new(self.prefixes()) } else { Box::new(self.windows()) };
        for mut trace in parts.map(|parts| trace(&parts, semantics)) {
            trace.link_notices(program);
            if trace
                .node_traces
                .iter()
                .any(|it| it.steps.len() < self.horizon && it.notices.is_empty())
            {
                continue;
            }
            let facts = facts_of(&trace);
            if !found.contains(&facts)
                && self.exists(trace, faults.on_windows(self.interpreter.program()), &|_| true)
            {
                found.insert(facts);
            }
        }
        found
    }

    pub(crate) fn outputs(&self, semantics: Semantics, scope: Scope) -> BTreeSet<Output> {
        let program = self.interpreter.program();
        let mut found = BTreeSet::new();
        for trace in self.lassos(scope.faults).map(|parts| trace(&parts, semantics)) {
            let output =
                trace.output(|relation| program.signature(relation).output, scope.per_node);
            if !found.contains(&output) && self.exists(trace, scope.faults, &|_| true) {
                found.insert(output);
            }
        }
        found
    }

    /// The table of verdicts in docs/semantics.md.
    pub(crate) fn answers(&self, scope: Scope) -> Answers {
        assert_eq!(scope.horizon, self.horizon);
        let [causal, sz] = [Semantics::Causal, Semantics::Sz].map(|s| self.outputs(s, scope));
        let (consistent, tolerant) = match causal.len() {
            0 => (Verdict::Unknown, Verdict::Unknown),
            1 if sz == causal && self.loose_outputs(scope) == causal => {
                (Verdict::Yes, Verdict::Yes)
            }
            1 if sz == causal => (Verdict::Yes, Verdict::Unknown),
            1 => (Verdict::Yes, Verdict::No),
            _ => (Verdict::No, Verdict::NotApplicable),
        };
        let properties = self.interpreter.program().properties().iter().map(|property| {
            match (property.claim, self.is_satisfied(property, scope.faults)) {
                (_, false) if property.mode.on_lassos() && causal.is_empty() => Verdict::Unknown,
                (Claim::Never, false) | (Claim::Sometimes, true) => Verdict::Yes,
                (Claim::Never, true) | (Claim::Sometimes, false) => Verdict::No,
            }
        });
        let properties = properties.collect();
        Answers { consistent, tolerant, causal, sz, properties }
    }

    fn loose_outputs(&self, scope: Scope) -> BTreeSet<Output> {
        let program = self.interpreter.program();
        let loose = program.without_stray_counters().unwrap_or(program.clone()).loosened();
        Self::new(&loose, self.horizon, usize::MAX).unwrap().outputs(Semantics::Sz, scope)
    }

    pub(crate) fn is_satisfied(&self, property: &Property, faults: Network) -> bool {
        self.is_satisfied_under(Semantics::Causal, property, faults)
    }

    pub(crate) fn is_satisfied_under(
        &self,
        semantics: Semantics,
        property: &Property,
        faults: Network,
    ) -> bool {
        let holds = |trace: &Trace| self.interpreter.satisfies(trace, property).found.is_some();
        // Arrivals only order steps, so what fails with every message in flight always fails.
        let witnesses = |parts: Vec<Part<'_>>| {
            let trace = trace(&parts, semantics);
            let faults = if trace.is_lasso() {
                faults
            } else {
                faults.on_windows(self.interpreter.program())
            };
            (property.is_at_cut() || holds(&trace)) && self.exists(trace, faults, &holds)
        };
        if property.mode.on_lassos() {
            self.lassos(faults).any(witnesses)
        } else if self.interpreter.program().is_plain() {
            self.prefixes().any(witnesses)
        } else {
            self.windows().any(witnesses)
        }
    }

    fn exists(&self, trace: Trace, faults: Network, wanted: &dyn Fn(&Trace) -> bool) -> bool {
        arrivals::any(&self.interpreter, &self.channels, &self.free, trace, faults, wanted)
    }

    fn prefixes(&self) -> impl Iterator<Item = Vec<Part<'_>>> {
        combine(self.histories.iter().map(|histories| {
            let whole =
                histories.iter().filter(|history| history.node_trace.steps.len() == self.horizon);
            whole.map(|history| (history, None)).collect()
        }))
    }

    /// Those in which nodes take different numbers of steps too.
    fn windows(&self) -> impl Iterator<Item = Vec<Part<'_>>> {
        combine(
            self.histories
                .iter()
                .map(|histories| histories.iter().map(|history| (history, None)).collect()),
        )
    }

    fn lassos(&self, faults: Network) -> impl Iterator<Item = Vec<Part<'_>>> {
        let nodes = self.interpreter.program().nodes();
        let parts = self.histories.iter().zip(nodes).map(move |(histories, node)| {
            let parts = histories.iter().flat_map(|history| {
                let starts = history.loop_starts(node.earliest_loop()).map(Some);
                let crash = (faults.crash > 0).then_some(None);
                starts.chain(crash).map(move |start| (history, start))
            });
            parts.collect()
        });
        let most = faults.crash.min(nodes.len() - 1);
        combine(parts).filter(move |parts| parts.iter().filter(|p| p.1.is_none()).count() <= most)
    }
}

/// One part for each node, such that whatever is received is sent.
fn combine<'a>(
    parts: impl Iterator<Item = Vec<Part<'a>>>,
) -> impl Iterator<Item = Vec<Part<'a>>> + 'a {
    parts.collect_vec().into_iter().multi_cartesian_product().filter(|parts| {
        let sent: Mask = parts.iter().fold(0, |mask, (history, _)| mask | history.sends);
        parts.iter().all(|(history, _)| history.receives & !sent == 0)
    })
}

fn trace(parts: &[Part<'_>], semantics: Semantics) -> Trace {
    let node_trace =
        |&(history, loop_start): &Part<'_>| NodeTrace { loop_start, ..history.node_trace.clone() };
    Trace { semantics, node_traces: parts.iter().map(node_trace).collect() }
}

pub(crate) fn facts_of(trace: &Trace) -> Facts {
    let facts =
        |node_trace: &NodeTrace| node_trace.steps.iter().map(|step| step.facts.clone()).collect();
    trace.node_traces.iter().map(facts).collect()
}
