//! Checks that a step leads from a listed state into the invariant.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::invariant::{Invariant, Key, Sent, State, Token};
use super::queues::Queues;
use super::stepping::Effect;
use crate::data::{NodeId, Ordered};

impl Invariant<'_> {
    /// Whether a step of `node` from a listed `state` leads into the invariant. The step
    /// takes the counted tokens `received` and the queued tokens `forced`, and leaves the queues as `left`.
    pub(super) fn stays(
        &self,
        state: &State,
        node: NodeId,
        (received, forced, left): (&[u32], &BTreeSet<u32>, &Queues),
        effect: &Effect,
    ) -> bool {
        let (program, State { key, tokens }) = (self.claims.program, state);
        let is_duplicating = |token: &u32| program.marks(self.fact_of(*token).relation).duplicating;
        let is_many = |token: u32| tokens.iter().filter(|it| **it == token).count() >= self.many;
        let is_received =
            |fact: &u32| received.iter().any(|token| self.tokens[*token as usize].fact == *fact);
        // If the step only stores its receipts, `state` stands for the result too, as the module explains.
        let may_store =
            !program.is_serial() && self.claims.faults.restart == 0 && self.queued.is_empty();
        if may_store
            && effect.added.as_ref().is_some_and(|added| added.iter().all(is_received))
            && effect.sent.iter().all(|sent| {
                self.is_ignored(&key.locals, *sent) || self.number(*sent).is_some_and(is_many)
            })
        {
            return true;
        }
        let is_queued = |Sent { fact, is_held, .. }: &Sent| {
            !is_held
                && fact.is_some_and(|it| self.queued.contains(&self.facts[it as usize].relation))
        };
        effect.targets.iter().any(|target| {
            let mut next = State {
                key: Key { locals: key.locals.clone(), queues: left.clone(), ..*key },
                tokens: tokens.clone(),
            };
            next.key.locals[node.index()] = *target;
            for token in received.iter().filter(|token| !is_many(**token) && !is_duplicating(token))
            {
                next.tokens.remove(next.tokens.partition_point(|it| it < token));
            }
            next.tokens.retain(|token| {
                let Token { node: to, fact, is_held } = self.tokens[*token as usize];
                to != node
                    || !self.is_ignored(&next.key.locals, Sent { node, fact: Some(fact), is_held })
            });
            let repeats = forced
                .iter()
                .filter(|token| is_duplicating(token))
                .map(|token| self.message(node, self.fact_of(*token)));
            let mut counted =
                effect.sent.iter().copied().filter(|sent| !is_queued(sent)).chain(repeats);
            let queued = effect
                .sent
                .iter()
                .filter(|sent| is_queued(sent) && !self.is_ignored(&key.locals, **sent));
            let queued: Option<Vec<_>> = queued.map(|sent| self.number(*sent)).collect();
            counted.all(|sent| self.add(&mut next, sent).is_some())
                && queued.is_some_and(|queued| self.stays_after_losses(next, node, &queued))
        })
    }

    /// Whether `state` is listed once `sender` has put some of `sent` into their queues, and has lost the others.
    fn stays_after_losses(&self, state: State, sender: NodeId, sent: &[u32]) -> bool {
        if sent.is_empty() {
            return self.is_listed(&state);
        }
        let may_lose = |token: &&u32| {
            self.tokens[**token as usize].node != sender
                && !self.claims.program.marks(self.fact_of(**token).relation).lossy
        };
        let room = self.claims.faults.lose.saturating_sub(state.key.lost);
        sent.iter().filter(may_lose).powerset().take_while(|lost| lost.len() <= room).all(|lost| {
            let (mut next, mut batches) = (state.clone(), BTreeMap::<_, Vec<_>>::new());
            next.key.lost += lost.len();
            for token in sent.iter().filter(|token| !lost.contains(token)).ordered() {
                batches.entry(self.queue_of(sender, *token)).or_default().push(*token);
            }
            for (name, batch) in batches {
                let runs =
                    next.key.queues.remove(&name).into_iter().flatten().chain([(batch, Some(1))]);
                next.key.queues.insert(name, self.with_queue_rules(|rules| rules.joined(runs)));
            }
            self.is_listed(&next)
        })
    }
}
