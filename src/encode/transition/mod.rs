//! The whole network as one sequential circuit, for IC3 and for hardware model checkers.
//!
//! In each cycle, any nodes take a step, each with any of the messages that are in flight to it. A
//! channel counts its copies up to a cap, and then stays full. So the circuit has every causal
//! window, and more if a run needs a full channel to run dry.

mod aiger;

use itertools::Itertools;

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Relation};
use crate::encode::Goal;
use crate::ground::{Circuit, Input, NodeCircuit, Signal, body_instances};
use crate::judge::certificate::wire::Atom;
use crate::logic::{Aig, Bit, Logic};
use crate::model::trace::wire;
use crate::program::{Mode, Program, PropertyId};

pub(crate) struct System {
    pub(crate) aig: Aig,
    /// All are false at the start.
    pub(crate) latches: Vec<Latch>,
    pub(crate) choices: PerNode<Choices>,
    /// The next step of some node has an evaluation error, or a value that the circuit lacks.
    pub(crate) error: Bit,
    /// For each goal on a property that it was made for: the next steps meet it.
    pub(crate) goals: Vec<Bit>,
}

pub(crate) struct Latch {
    pub(crate) atom: Atom,
    pub(crate) now: Bit,
    pub(crate) next: Bit,
}

/// The inputs that say whether a node takes a step, and which messages it then receives.
pub(crate) struct Choices {
    pub(crate) steps: Bit,
    pub(crate) receipts: Vec<(Fact, Bit)>,
}

impl Latch {
    /// Whether a state can do no less if this is set.
    pub(crate) fn only_enables(&self) -> bool {
        matches!(self.atom, Atom::Copies(..) | Atom::Held(..))
    }
}

/// One node's next step.
struct Step {
    gates: Vec<Bit>,
    is_taken: Bit,
}

impl Step {
    fn of(&self, signal: Signal) -> Bit {
        self.gates[signal.gate().index()].is(!signal.is_negated())
    }
}

impl System {
    /// `circuit` has all memory in cells, and is the same at every horizon. Each of `goals` is on a
    /// property of prefixes of `program`. `cap` says how many copies are counted.
    pub(crate) fn new(
        circuit: &Circuit,
        program: &Program,
        goals: &[Goal],
        cap: &dyn Fn(Relation) -> u32,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let (aig, latches, choices, goals_met) = Default::default();
        let mut system = Self { aig, latches, choices, error: Bit::FALSE, goals: goals_met };
        let levels = circuit.channels.iter().map(|channel| {
            let (to, fact) = (name(circuit, channel.to), wire::Fact(channel.fact.clone()));
            let levels = 1..=cap(channel.fact.relation) + 1;
            levels
                .map(|level| system.latch(Atom::Copies(to.clone(), fact.clone(), level)))
                .collect_vec()
        });
        let levels = levels.collect_vec();
        let steps = circuit.nodes.indices().map(|id| system.add_node(circuit, id, &levels, cancel));
        let steps: PerNode<_> = steps.collect::<Result<_, _>>()?;
        for (channel, levels) in circuit.channels.iter().zip(&levels) {
            let Self { aig, latches, .. } = &mut system;
            let sends = channel
                .senders
                .iter()
                .map(|(by, signal)| aig.and(steps[*by].is_taken, steps[*by].of(*signal)));
            for send in sends.collect_vec() {
                for (at, level) in levels.iter().enumerate().rev() {
                    let below =
                        at.checked_sub(1).map_or(Bit::TRUE, |below| latches[levels[below]].next);
                    let rises = aig.and(below, send);
                    latches[*level].next = aig.or(latches[*level].next, rises);
                }
            }
        }
        let ids = goals.iter().filter_map(|goal| goal.property()).unique().collect_vec();
        let ever =
            ids.iter().map(|id| &program.properties()[*id]).filter(|it| it.mode == Mode::Ever);
        let recorded = ever.flat_map(|it| it.body.atoms()).map(|atom| atom.relation).collect_vec();
        let mut facts = Vec::new();
        for (id, node) in circuit.nodes.iter_enumerated() {
            for (fact, signal) in &node.facts {
                let (holds, is_given) =
                    (steps[id].of(*signal), is_given(&circuit.program, id, fact));
                let mut held = holds;
                if recorded.contains(&fact.relation) && !is_given {
                    let at = system.latch(Atom::Held(name(circuit, id), wire::Fact(fact.clone())));
                    let is_new = system.aig.and(steps[id].is_taken, holds);
                    held = system.latches[at].now;
                    system.latches[at].next = system.aig.or(held, is_new);
                }
                facts.push((id, fact, holds, held));
            }
        }
        for goal in goals {
            let Some(id) = goal.property() else { continue };
            let met = system.property(program, id, *goal != Goal::Property(id), &facts, cancel)?;
            system.goals.push(met);
        }
        Ok(system)
    }

    /// A latch that keeps its value, by its position.
    fn latch(&mut self, atom: Atom) -> usize {
        let now = self.aig.variable();
        self.latches.push(Latch { atom, now, next: now });
        self.latches.len() - 1
    }

    /// `levels` has the latches of each channel.
    fn add_node(
        &mut self,
        circuit: &Circuit,
        id: NodeId,
        levels: &[Vec<usize>],
        cancel: &CancelToken,
    ) -> Result<Step, Stop> {
        let node @ NodeCircuit { inbox, cells, next, .. } = &circuit.nodes[id];
        let last = circuit.program.nodes()[id].earliest_loop().raw();
        let taken =
            (1..=last).map(|count| self.latch(Atom::Steps(name(circuit, id), count))).collect_vec();
        let cells = cells
            .iter()
            .map(|fact| self.latch(Atom::Memory(name(circuit, id), wire::Fact(fact.clone()))));
        let cells = cells.collect_vec();
        let Self { aig, latches, .. } = self;
        let receipts = inbox
            .iter()
            .map(|it| (circuit.channels[*it].fact.clone(), aig.variable()))
            .collect_vec();
        let in_flight = inbox.iter().map(|channel| latches[levels[channel.index()][0]].now);
        let received = in_flight
            .zip(&receipts)
            .map(|(has, (_, is_chosen))| aig.and(has, *is_chosen))
            .collect_vec();
        let reached = [Bit::TRUE]
            .into_iter()
            .chain(taken.iter().map(|it| latches[*it].now))
            .chain([Bit::FALSE]);
        let reached = reached.collect_vec();
        let times = reached
            .iter()
            .tuple_windows()
            .map(|(this, later)| aig.and(*this, !*later))
            .collect_vec();
        let gates = node.gates.translate(aig, cancel, &mut |aig, input| match input {
            Input::Phase(phases) => aig.any(&phases.ones().map(|phase| times[phase]).collect_vec()),
            Input::Memory(cell) => latches[cells[*cell]].now,
            Input::Receipt(slot) => received[*slot],
        })?;
        let step = Step { gates, is_taken: aig.variable() };
        self.error =
            aig.any(&[self.error, step.of(node.bad_arithmetic), step.of(node.past_max_int)]);
        let counts = taken.iter().copied().zip(reached);
        for (latch, value) in
            cells.into_iter().zip(next.iter().map(|it| step.of(*it))).chain(counts)
        {
            latches[latch].next = aig.choose(step.is_taken, value, latches[latch].now);
        }
        for (channel, received) in inbox.iter().zip(received) {
            let leaves = aig.and(step.is_taken, received);
            for (level, above) in levels[channel.index()].iter().tuple_windows() {
                let stays = aig.and(latches[*level].now, !leaves);
                latches[*level].next = aig.or(latches[*above].now, stays);
            }
        }
        self.choices.push(Choices { steps: step.is_taken, receipts });
        Ok(step)
    }

    /// `facts` has each fact with its node, whether it holds at the next step, and whether it has held.
    fn property(
        &mut self,
        program: &Program,
        id: PropertyId,
        seeks_failure: bool,
        facts: &[(NodeId, &Fact, Bit, Bit)],
        cancel: &CancelToken,
    ) -> Result<Bit, Stop> {
        let property = &program.properties()[id];
        let value = |at: usize| if property.mode == Mode::Ever { facts[at].3 } else { facts[at].2 };
        let instances = body_instances(
            program,
            &property.body,
            &mut facts.iter().map(|it| (it.0, it.1)),
            cancel,
        )?;
        let instances = instances.iter().filter(|instance| instance.failed == seeks_failure);
        let met = instances.map(|it| {
            self.aig.all(&it.readings.iter().map(|(at, is)| value(*at).is(*is)).collect_vec())
        });
        let met = met.collect_vec();
        Ok(self.aig.any(&met))
    }
}

fn name(circuit: &Circuit, node: NodeId) -> wire::Name {
    circuit.program.nodes()[node].name.as_str().into()
}

fn is_given(program: &Program, node: NodeId, fact: &Fact) -> bool {
    !program.signature(fact.relation).derived
        && program.nodes()[node].facts.binary_search(fact).is_ok()
}
