//! The steps of one node, each held to what the log says of it.

use itertools::{EitherOrBoth, Itertools};

use super::{Excerpt, Form, Receipt, StepAtoms};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
use crate::encode::tuned::Frame;
use crate::ground::{ChannelId, Circuit, Input, NodeCircuit, Signal};
use crate::log::Entry;
use crate::model::trace::{Semantics, StepId};

pub(super) struct NodeTrace<'a> {
    pub(super) id: NodeId,
    pub(super) circuit: &'a Circuit,
    pub(super) node: &'a NodeCircuit,
    /// What it can receive: the circuit's inbox, then the open facts that this lacks.
    pub(super) inbox: Vec<(&'a Fact, Option<ChannelId>)>,
    /// The slot of the inbox, if any, that each of the first memory cells stands for.
    open: Vec<Option<usize>>,
    pub(super) steps: Vec<Step<'a>>,
    /// What the last step leaves.
    pub(super) memory: Vec<Lit>,
    /// Each step past the log's end sends something, or changes the node's state.
    pub(super) busy: Vec<Lit>,
    /// All its steps can be taken.
    pub(super) done: Lit,
}

pub(super) struct Step<'a> {
    pub(super) entry: &'a Entry,
    pub(super) atoms: StepAtoms,
    pub(super) frame: Frame,
    /// What must hold before it is done.
    pub(super) needs: Vec<Lit>,
    /// Its facts may include some that the circuit lacks.
    pub(super) inexact: Lit,
    /// It follows a restart.
    pub(super) restarts: Lit,
}

/// What a gate's input is to the encoding.
pub(super) enum Source<'a> {
    Phase(&'a fixedbitset::FixedBitSet),
    Memory(usize),
    Slot(usize),
    Choice(usize),
    Nothing,
}

impl<'a> NodeTrace<'a> {
    pub(super) fn new(
        rules: &mut Rules,
        excerpt: &'a Excerpt<'_>,
        (circuit, open): (&'a Circuit, &'a [Fact]),
        id: NodeId,
        escaped: Lit,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let node = &circuit.nodes[id];
        let channels = node.inbox.iter().map(|id| (&circuit.channels[*id].fact, Some(*id)));
        let mut inbox = channels.collect_vec();
        let sendable: rustc_hash::FxHashSet<_> = inbox.iter().map(|(fact, _)| *fact).collect();
        let slot = |fact| {
            (!sendable.contains(fact)).then(|| {
                inbox.push((fact, None));
                inbox.len() - 1
            })
        };
        let (open, memory) = (open.iter().map(slot).collect(), vec![Lit::FALSE; node.next.len()]);
        let (steps, busy) = (Vec::new(), Vec::new());
        let mut node_trace =
            Self { id, circuit, node, inbox, open, steps, memory, busy, done: Lit::TRUE };
        for (at, entry) in excerpt.entries(id) {
            cancel.check()?;
            node_trace.add(rules, excerpt, at, entry, escaped);
        }
        Ok(node_trace)
    }

    pub(super) fn source<'b>(&self, input: &'b Input) -> Source<'b> {
        match input {
            Input::Phase(phases) => Source::Phase(phases),
            Input::Receipt(slot) => Source::Slot(*slot),
            Input::Choice(at) => Source::Choice(*at),
            Input::Memory(cell) => match self.open.get(*cell) {
                None => Source::Memory(*cell),
                Some(slot) => slot.map_or(Source::Nothing, Source::Slot),
            },
        }
    }

    /// The memory cells that are no open facts, and what sets each.
    pub(super) fn cells(&self) -> impl Iterator<Item = (usize, Signal)> + use<'a> {
        self.node.next.iter().copied().enumerate().skip(self.open.len())
    }

    fn add(
        &mut self,
        rules: &mut Rules,
        excerpt: &Excerpt<'_>,
        at: StepId,
        entry: &'a Entry,
        escaped: Lit,
    ) {
        let (node, causal) = (self.node, excerpt.semantics == Semantics::Causal);
        let is_switched = excerpt.form == Form::Relaxed && !entry.is_blank();
        let switch = |rules: &mut Rules| if is_switched { rules.choose([]) } else { Lit::TRUE };
        let receipt = |&(fact, _): &(&Fact, _)| {
            let logged = entry.received.as_ref().map(|all| all.binary_search(fact).is_ok());
            let received = match logged.filter(|_| excerpt.form != Form::Relaxed) {
                Some(logged) if causal || !logged => Lit::constant(logged),
                _ if causal => rules.choose([]),
                _ => rules.atom(),
            };
            Receipt { fact: fact.clone(), received, required: switch(rules) }
        };
        let receipts = self.inbox.iter().map(receipt).collect_vec();

        let program = excerpt.program;
        let restarts = match entry.line {
            _ if at.time == 0 || program.is_reliable(at.node) => Lit::FALSE,
            Some(_) => Lit::constant(entry.restarted),
            None => rules.choose([Lit::constant(excerpt.spare.restart > 0)]),
        };
        let choices = node
            .choices
            .iter()
            .map(|fact| if *fact == Fact::start() { restarts } else { rules.choose([]) })
            .collect_vec();
        let events = node
            .facts
            .iter()
            .filter(|(fact, _)| program.marks(fact.relation).serial)
            .map(|(_, signal)| *signal);
        let observed = node.facts.iter().filter(|(fact, _)| {
            entry.facts.is_some() && excerpt.log.observed.contains(&fact.relation)
        });
        let roots = (self.cells().map(|(_, next)| next).chain([node.past_max_int]))
            .chain(node.sends.iter().map(|(_, send)| *send))
            .chain(events.clone())
            .chain(observed.clone().map(|(_, signal)| *signal));
        let (mut frame, phase) = (Frame::default(), node.clock.phase(self.steps.len()));
        frame.extend(rules, &node.gates, roots, |_, input| match self.source(input) {
            Source::Phase(phases) => Lit::constant(phases[phase]),
            Source::Memory(cell) => self.memory[cell],
            Source::Slot(slot) => receipts[slot].received,
            Source::Choice(at) => choices[at],
            Source::Nothing => Lit::FALSE,
        });

        let mut claims = Vec::new();
        if let Some(logged) = &entry.received {
            let possible = receipts.iter().map(|one| (&one.fact, one.received)).sorted_unstable();
            claims.extend(same(possible, logged.iter().filter(|fact| excerpt.covers(fact))));
        }
        if let Some(logged) = &entry.facts {
            let possible = observed.map(|(fact, signal)| (fact, frame.get(*signal)));
            claims.extend(same(possible, logged.iter().filter(|fact| excerpt.covers(fact))));
        }
        if let Some(logged) = &entry.sent {
            let channel = |id: ChannelId| &self.circuit.channels[id];
            let possible = (node.sends.iter())
                .map(|&(id, send)| ((channel(id).to, &channel(id).fact), frame.get(send)));
            let logged = logged.iter().filter(|one| excerpt.covers(&one.fact));
            claims.extend(same(possible, logged.map(|one| (one.to, &one.fact))));
        }

        let done = if causal { rules.atom() } else { Lit::TRUE };
        let passes = frame.get(node.past_max_int);
        match excerpt.form {
            Form::Exact | Form::Tentative => rules.forbid([passes, done]),
            Form::Relaxed => rules.allow(escaped, [passes, done]),
        }
        // A step whose receipts are not logged may get a fact that the circuit does not know.
        let gets_unknown = rules.choose([escaped, Lit::constant(entry.received.is_none())]);
        let justified = rules.define([[!gets_unknown], [escaped]]);
        let before = self.steps.last().map_or(Lit::FALSE, |step| step.inexact);
        let inexact =
            rules.define([[before, Lit::TRUE], [gets_unknown, Lit::TRUE], [passes, escaped]]);
        let taken = if excerpt.form == Form::Tentative { rules.choose([]) } else { Lit::TRUE };
        let enforced = switch(rules);
        claims.iter().for_each(|claim| rules.forbid([taken, enforced, !inexact, !*claim]));

        if program.is_serial() {
            let events = receipts
                .iter()
                .map(|receipt| receipt.received)
                .chain(events.map(|event| frame.get(event)));
            let is_crowded = rules.at_least(2, events);
            rules.forbid([is_crowded, !inexact]);
        }
        if excerpt.goes_on(self.id)
            && excerpt.counts_copies()
            && at.time >= excerpt.log.length(self.id)
        {
            let ticks = Lit::constant(!node.clock.stands_at(self.steps.len()));
            let cells = self.cells().map(|(cell, next)| (self.memory[cell], next));
            let busy = frame.busy(rules, node, &[ticks], cells);
            // The double negation keeps being busy from supporting anything.
            self.busy.push(!rules.all([!busy]));
        }
        self.cells().for_each(|(cell, next)| self.memory[cell] = frame.get(next));
        let needs = vec![std::mem::replace(&mut self.done, done), taken, justified];
        let choices =
            node.choices.iter().cloned().zip(choices).filter(|(fact, _)| *fact != Fact::start());
        let choices = choices.merge([(Fact::start(), restarts)]).collect();
        let atoms = StepAtoms { at, done, enforced, claims, receipts, choices };
        self.steps.push(Step { entry, atoms, frame, needs, inexact, restarts });
    }

    pub(super) fn finish(self, rules: &mut Rules, form: Form) -> Vec<StepAtoms> {
        rules.forbid([!self.done, Lit::constant(form != Form::Tentative)]);
        for step in self.steps.iter().filter(|step| step.atoms.done != Lit::TRUE) {
            rules.rule(step.atoms.done, step.needs.iter().copied());
        }
        self.steps.into_iter().map(|step| step.atoms).collect()
    }
}

/// The literals that all hold just if, of what is `possible`, exactly the `logged` holds. Both are
/// sorted.
fn same<T: Ord>(
    possible: impl Iterator<Item = (T, Lit)>,
    logged: impl Iterator<Item = T>,
) -> impl Iterator<Item = Lit> {
    let claims = possible.merge_join_by(logged, |(one, _), other| one.cmp(other));
    let claims = claims.map(|pair| match pair {
        EitherOrBoth::Both((_, lit), _) => lit,
        EitherOrBoth::Left((_, lit)) => !lit,
        EitherOrBoth::Right(_) => Lit::FALSE,
    });
    claims.filter(|claim| *claim != Lit::TRUE)
}
