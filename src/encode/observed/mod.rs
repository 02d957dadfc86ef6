//! Ground rules whose stable models are the runs that fit a part of a log.
//!
//! The *exact* form has the windows of a given size, and its models are witnesses. The *relaxed*
//! form also sums up all later steps of each node, so if it has no model, no number of steps helps.
//! `docs/verify.md` argues both.

mod channel;
mod excerpt;
mod future;
mod node_trace;
mod queue;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::channel::Channel;
pub(crate) use self::excerpt::{Excerpt, Form, InFlight};
use self::node_trace::NodeTrace;
use self::queue::Queues;
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Ordered, PerNode};
use crate::model::Network;
use crate::model::trace::{Arrival, StepId};
use crate::program::Feature;

/// What a step is given, as a [`StepInput`](crate::model::StepInput) has it.
#[derive(Clone)]
pub(crate) struct Inputs {
    pub(crate) received: Vec<Fact>,
    pub(crate) chosen: Vec<Fact>,
}

/// What may become of a message.
pub(crate) struct Fate {
    pub(crate) from: StepId,
    pub(crate) to: NodeId,
    pub(crate) fact: Fact,
    pub(crate) arrives: Arrival,
    pub(crate) holds: Lit,
}

pub(crate) struct Encoding {
    /// The steps of each node, from the excerpt's start.
    pub(crate) steps: PerNode<Vec<StepAtoms>>,
    /// Empty if [copies are counted](Excerpt::counts_copies).
    pub(crate) fates: Vec<Fate>,
    /// For an addressee and a fact, whether each message whose arrival is open is sent.
    pub(crate) copies: FxHashMap<(NodeId, Fact), Vec<Lit>>,
    /// Some value is past those that were grounded, so any message may arrive from then on.
    pub(crate) escaped: Lit,
}

/// In the relaxed form the switches are free, so that a search can tell which one cannot be on.
pub(crate) struct StepAtoms {
    pub(crate) at: StepId,
    /// The step is taken, after all that it waits for. Under SZ nothing waits.
    pub(crate) done: Lit,
    /// The switch that makes all of `claims` hold.
    pub(crate) enforced: Lit,
    /// What the log says of the step.
    pub(crate) claims: Vec<Lit>,
    pub(crate) receipts: Vec<Receipt>,
    /// Sorted, with `Start()` for a restart.
    choices: Vec<(Fact, Lit)>,
}

pub(crate) struct Receipt {
    pub(crate) fact: Fact,
    pub(crate) received: Lit,
    /// The switch that makes the receipt need a message.
    pub(crate) required: Lit,
}

/// Whether the logs of a program with this feature can be encoded.
fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
        | Compounds | Choice | Serial | Queues | Lossy | Duplicating | Restarts | Replays
        | Detector | ReliableNodes => true,
        // No prefix is unfair.
        Fairness => true,
        LooseChannels | Assertion | ViewRules | Flying => false,
    }
}

impl Encoding {
    pub(crate) fn new(
        rules: &mut Rules,
        excerpt: &Excerpt<'_>,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        assert_eq!(excerpt.program.unhandled(None, handles), None);
        let (circuit, open) = &excerpt.ground(cancel)?;
        let escaped = if excerpt.form == Form::Relaxed { rules.atom() } else { Lit::FALSE };
        let node_trace =
            |node| NodeTrace::new(rules, excerpt, (circuit, open), node, escaped, cancel);
        let mut node_traces: PerNode<_> = circuit.nodes.indices().map(node_trace).try_collect()?;
        let futures: PerNode<_> = node_traces
            .iter()
            .map(|node_trace| future::summarize(rules, excerpt, node_trace, escaped))
            .collect();
        let crashes = crashes(rules, excerpt, &node_traces);
        let unlogged =
            node_traces.iter().flat_map(|it| &it.steps).filter(|step| step.entry.line.is_none());
        rules.require_at_most(excerpt.spare.restart, unlogged.map(|step| step.restarts));
        let (mut fates, mut copies, mut losses) = (Vec::new(), FxHashMap::default(), Vec::new());
        for node in circuit.nodes.indices() {
            let mut queues = Queues::new(excerpt.spare.lose > 0);
            for slot in 0..node_traces[node].inbox.len() {
                cancel.check()?;
                let channel =
                    Channel::new(rules, excerpt, &node_traces, &futures, (node, slot), escaped);
                let is_notice = excerpt.program.marks(channel.fact.relation).detector;
                let about = channel
                    .fact
                    .args
                    .first()
                    .filter(|_| is_notice)
                    .and_then(|name| excerpt.program.node_id(*name));
                let notice =
                    about.filter(|about| *about != node).map_or(Lit::FALSE, |about| crashes[about]);
                let left = match excerpt.counts_copies() {
                    true => channel.deliver_causally(rules, &mut node_traces),
                    false => channel.deliver_by_choice(
                        rules,
                        &mut node_traces,
                        notice,
                        &mut queues,
                        &mut fates,
                    ),
                };
                let sent = channel.copies.iter().map(|(_, sent)| *sent).collect();
                copies.insert((node, channel.fact.clone()), sent);
                if let Some(future) = &futures[node] {
                    rules.rule(future.receives[slot], [left]);
                    rules.rule(future.receives[slot], [channel.sent_later]);
                }
            }
            losses.extend(queues.finish(rules, escaped));
        }
        rules.require_at_most(excerpt.spare.lose, losses);
        if let Some(allowed) = excerpt.drained {
            drain(rules, excerpt, allowed, &fates, &crashes);
        }
        let steps = node_traces
            .into_iter()
            .map(|node_trace| node_trace.finish(rules, excerpt.form))
            .collect();
        Ok(Self { steps, fates, copies, escaped })
    }

    /// What `node` is given at each of its steps in a model.
    pub(crate) fn inputs(&self, node: NodeId, holds: impl Fn(Lit) -> bool) -> Vec<Inputs> {
        let inputs = |step: &StepAtoms| {
            let receipts = step.receipts.iter().filter(|receipt| holds(receipt.received));
            let chosen =
                step.choices.iter().filter(|(_, lit)| holds(*lit)).map(|(fact, _)| fact.clone());
            Inputs {
                received: receipts.map(|receipt| receipt.fact.clone()).ordered().collect(),
                chosen: chosen.collect(),
            }
        };
        self.steps[node].iter().map(inputs).collect()
    }
}

/// Lets no message stay in flight or be lost, beyond what is `allowed`.
fn drain(
    rules: &mut Rules,
    excerpt: &Excerpt<'_>,
    allowed: Network,
    fates: &[Fate],
    crashes: &PerNode<Lit>,
) {
    let open = fates.iter().filter(|fate| !matches!(fate.arrives, Arrival::At(_)));
    let open = open.map(|fate| (fate.from, fate.to, &fate.fact, fate.holds));
    let logged = excerpt
        .log
        .entries()
        .flat_map(|(from, entry)| entry.sent.iter().flatten().map(move |sent| (from, sent)));
    let stated =
        logged.filter(|(_, sent)| matches!(sent.arrives, Some(Arrival::InFlight | Arrival::Lost)));
    let mut losses = Vec::new();
    for (from, to, fact, holds) in
        open.chain(stated.map(|(from, sent)| (from, sent.to, &sent.fact, Lit::TRUE)))
    {
        let is_missed = rules.all([
            holds,
            !crashes[to],
            Lit::constant(!excerpt.program.marks(fact.relation).lossy),
        ]);
        rules.forbid([is_missed, Lit::constant(from.node == to)]);
        losses.push(is_missed);
    }
    rules.require_at_most(allowed.lose, losses);
    rules.require_at_most(allowed.crash, crashes.iter().copied());
}

/// For each node, that it crashes after all its steps, where a detector or a drained network shows that. A node that would
/// crash sooner may as well take idle steps first.
fn crashes(
    rules: &mut Rules,
    excerpt: &Excerpt<'_>,
    node_traces: &PerNode<NodeTrace<'_>>,
) -> PerNode<Lit> {
    let is_told = excerpt.program.uses(Feature::Detector) || excerpt.drained.is_some();
    let crashes = |it: &NodeTrace<'_>| {
        rules.choose([it.done, Lit::constant(is_told && !excerpt.program.is_reliable(it.id))])
    };
    let crashes: PerNode<_> = node_traces.iter().map(crashes).collect();
    rules.require_at_most(excerpt.spare.crash.min(crashes.len() - 1), crashes.iter().copied());
    crashes
}
