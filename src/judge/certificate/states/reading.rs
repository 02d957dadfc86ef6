//! Reads the lists of a certificate into an [`Invariant`], and refuses those that are malformed.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::invariant::{CRASHED, Ignored, Invariant, Key, Local, State, Token, logged};
use super::queues::Queues;
use crate::data::NodeId;
use crate::judge::certificate::wire::{self, States};
use crate::judge::certificate::{Claims, Objection, refuted};

impl<'a> Invariant<'a> {
    pub(super) fn new(claims: &'a Claims<'a>, listed: &'a States) -> Result<Self, Objection> {
        let (facts, tokens, ignored, locals, states, by_key, having) = Default::default();
        let queued = claims
            .program
            .marked(|it| it.queue.is_some())
            .chain(claims.properties.iter().flat_map(|it| it.flying()))
            .collect();
        let has_logs =
            claims.faults.restart > 0 || listed.facts.iter().any(|fact| logged(&fact.0).is_some());
        let many = usize::from(listed.copies) + 1;
        let mut this = Self {
            claims,
            many,
            facts,
            tokens,
            ignored,
            locals,
            states,
            by_key,
            having,
            queued,
            has_logs,
        };
        listed.facts.iter().try_for_each(|fact| claims.fits(&fact.0))?;
        let fact_numbers =
            listed.facts.iter().map(|fact| this.facts.insert_full(&fact.0).0 as u32).collect_vec();
        let facts_of = |numbers: &[u32]| resolve(numbers, &fact_numbers, "a fact");
        let mut token_numbers = Vec::new();
        for wire::Token { node, fact, held } in &listed.tokens {
            let token =
                Token { node: claims.node(node)?, fact: facts_of(&[*fact])?[0], is_held: *held };
            token_numbers.push(this.tokens.insert_full(token).0 as u32);
        }
        for wire::Ignored { memory, messages } in &listed.ignored {
            let [memory, messages]: [FixedBitSet; 2] = [facts_of(memory)?, facts_of(messages)?]
                .map(|it| it.into_iter().map(|it| it as usize).collect());
            this.ignored.push(Ignored { memory, messages });
        }
        let mut local_numbers = Vec::new();
        for wire::Local { node, step, memory, ignored: number } in &listed.locals {
            let (node, memory) =
                (claims.node(node)?, facts_of(memory)?.into_iter().dedup().collect());
            let local = Local { node, step: *step, memory, ignored: *number as usize };
            if local.ignored >= this.ignored.len() {
                return malformed("a set of ignored facts");
            }
            local_numbers.push(this.locals.insert_full(local).0 as u32);
        }
        this.having = vec![Vec::new(); this.locals.len()];
        for (at, (own, held)) in listed.states.iter().enumerate() {
            claims.cancel.check()?;
            let (own, tokens) = (
                resolve(own, &local_numbers, "a local state")?,
                resolve(held, &token_numbers, "a token")?,
            );
            this.add_state(
                &own,
                tokens,
                listed.networks.get(at).unwrap_or(&wire::Network::default()),
                &token_numbers,
            )?;
        }
        this.check_ignored().map(|()| this)
    }

    fn add_state(
        &mut self,
        own: &[u32],
        tokens: Vec<u32>,
        network: &wire::Network,
        token_numbers: &[u32],
    ) -> Result<(), Objection> {
        let mut locals = vec![CRASHED; self.claims.program.nodes().len()];
        for local in own {
            if std::mem::replace(&mut locals[self.locals[*local as usize].node.index()], *local)
                != CRASHED
            {
                return refuted("a state does not have one local state for each node".into());
            }
            self.having[*local as usize].push(self.states.len());
        }
        let mut queues = Queues::new();
        for wire::Queue { from, runs } in &network.queues {
            let runs = runs
                .iter()
                .map(|(batch, count)| Ok((resolve(batch, token_numbers, "a token")?, *count)));
            let runs: Vec<_> = runs.collect::<Result<_, Objection>>()?;
            let sender = from
                .as_deref()
                .map(|name| self.claims.node(name))
                .transpose()?
                .unwrap_or(NodeId::new(0));
            let queued = runs.iter().flat_map(|(batch, _)| batch);
            let name =
                queued.clone().map(|token| self.queue_of(sender, *token)).all_equal_value().ok();
            self.queued.extend(queued.map(|token| self.fact_of(*token).relation).collect_vec());
            let is_sound = runs.iter().all(|(batch, count)| !batch.is_empty() && *count != Some(0));
            if name.filter(|_| is_sound).is_none_or(|name| queues.insert(name, runs).is_some()) {
                return Err(Objection::Malformed(
                    "a queue is empty, is listed twice, or has the messages of several".into(),
                ));
            }
        }
        let key = Key {
            locals,
            lost: network.lost as usize,
            restarts: network.restarts as usize,
            queues,
        };
        self.by_key.entry(key.clone()).or_default().push(self.states.len());
        self.states.push(State { key, tokens });
        Ok(())
    }

    /// Refuses to ignore a queued or logged message. Even if no rule reads it, it holds up its queue, or
    /// comes again after a restart.
    fn check_ignored(&self) -> Result<(), Objection> {
        let memory = self
            .ignored
            .iter()
            .flat_map(|it| it.memory.ones())
            .map(|it| self.facts[it])
            .filter(|it| logged(it).is_some());
        let messages =
            self.ignored.iter().flat_map(|it| it.messages.ones()).map(|it| self.facts[it]);
        let mut needed = memory.chain(
            messages.filter(|fact| self.queued.contains(&fact.relation) || self.is_logged(fact)),
        );
        needed.next().map_or(Ok(()), |fact| refuted(format!("{fact} cannot be ignored")))
    }
}

fn malformed<T>(what: &str) -> Result<T, Objection> {
    Err(Objection::Malformed(format!("it names {what} that it does not list")))
}

/// What each of `numbers` stands for in `table`, sorted.
fn resolve(numbers: &[u32], table: &[u32], what: &str) -> Result<Vec<u32>, Objection> {
    let resolved: Option<Vec<_>> =
        numbers.iter().map(|it| table.get(*it as usize).copied()).collect();
    resolved.map_or_else(|| malformed(what), |all| Ok(all.into_iter().sorted_unstable().collect()))
}
