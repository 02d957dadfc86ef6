//! Checks an invariant of states, one local state at a time.
//!
//! A listed state stands for each real state that differs from it only in these ways: it has fewer tokens,
//! fewer lossy messages in its queues, or more faults behind it; and it has some of what its nodes ignore.
//!
//! With no `#serial`, restart or queue, some of the messages may also be in the memory of their addressee,
//! and no longer in flight. A step cannot tell a fact that it remembers from one that it receives, so each
//! step of such a state is also one of the listed state.
//!
//! For example, let `vote` be persisted, and let the listed state have `vote(a)` and `vote(b)` in flight to
//! a node that acts only on both. It also stands for the state in which the node remembers `vote(a)`. If the
//! node receives `vote(b)` there, it does just what it does on receiving both votes in the listed state.

mod faults;
mod invariant;
mod queues;
mod reading;
mod stepping;
mod successors;
mod views;

use itertools::Itertools;

use self::invariant::{Invariant, Key, includes};
use self::queues::Queues;
use self::stepping::{Moves, Stepping};
use self::views::{NextStep, Views};
use super::wire::States;
use super::{Claims, Mapper, Objection, refuted};
use crate::data::{Fact, NodeId, Ordered};

/// The result of checking one local state.
pub(crate) struct Part(Result<LocalViews, Objection>);

/// What the steps from one local state show to the properties.
#[derive(Default)]
struct LocalViews {
    views: Vec<Vec<Fact>>,
    /// The steps that its node can take next, each with the position of its global state. They number the
    /// views as `views` does.
    steps: Vec<(usize, NextStep)>,
}

/// Checks that the invariant has the start, that nothing leaves it, and that no state of it breaks a property.
pub(super) fn check(
    claims: &Claims<'_>,
    states: &States,
    map: &Mapper<'_>,
) -> Result<(), Objection> {
    let invariant = Invariant::new(claims, states)?;
    let is_fresh = |local: &u32| {
        invariant
            .locals
            .get_index(*local as usize)
            .is_some_and(|it| it.step == 0 && it.memory.is_empty())
    };
    let is_start = |Key { locals, lost, restarts, queues }: &Key| {
        locals.iter().all(is_fresh) && lost + restarts + queues.len() == 0
    };
    if !invariant.states.iter().any(|state| is_start(&state.key)) {
        return refuted("the start is not in the invariant".into());
    }
    let (mut views, mut next_steps) = (Views::default(), vec![Vec::new(); invariant.states.len()]);
    let parts = map(invariant.locals.len(), &|local| Part(invariant.check_local(local)));
    for (Part(part), local) in parts.into_iter().zip(&invariant.locals) {
        let LocalViews { views: own, steps } = part?;
        let own = own.into_iter().map(|view| views.insert_full((local.node, view)).0).collect_vec();
        for (state, (view, left)) in steps {
            next_steps[state].push((own[view], left));
        }
    }
    invariant.check_properties(&views, &next_steps)
}

impl Invariant<'_> {
    /// The messages to `node` among `tokens`.
    fn inbox(&self, node: NodeId, tokens: impl Iterator<Item = u32>) -> Vec<u32> {
        tokens.filter(|token| self.is_message_to(node, *token)).sorted_unstable().dedup().collect()
    }

    /// Checks that each step, restart and crash from one local state, in each state that has it, stays in the invariant.
    fn check_local(&self, number: usize) -> Result<LocalViews, Objection> {
        let (claims, local) = (self.claims, &self.locals[number]);
        let (node, name) = (local.node, claims.name(local.node));
        let in_queues = |queues: &Queues| {
            self.inbox(node, queues.values().flatten().flat_map(|(batch, _)| batch).copied())
        };
        let inboxes = self.having[number]
            .iter()
            .map(|at| (self.inbox(node, self.states[*at].tokens.iter().copied()), *at));
        // The largest come first, since the moves for one inbox serve for each part of it.
        let inboxes =
            inboxes.sorted_unstable_by_key(|(inbox, _)| usize::MAX - inbox.len()).collect_vec();
        if inboxes.is_empty() {
            return Ok(Default::default());
        }
        let all = inboxes.iter().flat_map(|(inbox, at)| {
            inbox.iter().copied().chain(in_queues(&self.states[*at].key.queues))
        });
        let mut stepping = Stepping::new(self, local, all.collect_tree())?;
        let (mut known, mut next_steps) = (Vec::<Moves>::new(), Vec::new());
        for (inbox, at) in inboxes {
            let state = &self.states[at];
            self.check_faults(state, local)?;
            let receipts = self.with_queue_rules(|rules| rules.receipts(&state.key.queues, node));
            for (forced, left) in receipts
                .ok_or_else(|| Objection::TooLarge(format!("the queues to {name} are too long")))?
            {
                claims.cancel.check()?;
                let place = known
                    .iter()
                    .position(|it| it.forced == forced && includes(&it.inbox, &inbox))
                    .unwrap_or(known.len());
                if place == known.len() {
                    known.push(stepping.moves(&inbox, &forced)?);
                }
                let (Moves { steps, views, failures, .. }, has) =
                    (&known[place], |received: &&Vec<u32>| includes(&inbox, received));
                if failures.iter().any(|received| has(&received)) {
                    return refuted(format!(
                        "a step of {name} in the invariant has an evaluation error"
                    ));
                }
                for (ways, effect) in steps {
                    let stays = |received: &[u32]| {
                        self.stays(state, node, (received, &forced, &left), effect)
                    };
                    if let Some(received) =
                        ways.iter().filter(has).find(|received| !stays(received))
                    {
                        let facts =
                            received.iter().chain(&forced).map(|token| self.fact_of(*token));
                        return refuted(format!(
                            "a step of {name} that receives {{{}}} leaves the invariant",
                            facts.format(", ")
                        ));
                    }
                }
                let seen =
                    views.iter().filter(|(ways, _)| ways.iter().any(|received| has(&received)));
                next_steps.extend(seen.map(|(_, view)| (at, (*view as usize, in_queues(&left)))));
            }
        }
        Ok(LocalViews { views: Vec::from_iter(stepping.views), steps: next_steps })
    }
}
