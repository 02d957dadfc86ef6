//! The whole network as one sequential circuit, for IC3 and for hardware model checkers.
//!
//! In each cycle, any nodes take a step, each with any of the messages that are in flight to it. A
//! channel counts its copies up to a cap, and then stays full. So the circuit has every causal
//! window, and more if a run needs a full channel to run dry. It also has more where the program
//! has queues, replays, notices or `flying`: [`System::looseness`] says how.

mod aiger;
mod goals;

use itertools::Itertools;

use crate::cancel::{CancelToken, Stop};
use crate::data::{Auxiliary, Fact, NodeId, PerNode, Relation};
use crate::encode::Goal;
use crate::ground::{Channel, Circuit, Input, NodeCircuit, Signal};
use crate::judge::certificate::wire::Atom;
use crate::logic::{Aig, Bit, Logic};
use crate::model::Network;
use crate::model::trace::wire;
use crate::program::{Feature, Program, ViewRules};

/// More restarts than this are not counted, and then any number may happen.
const MOST_RESTARTS: usize = 64;

#[derive(Default)]
pub(crate) struct System {
    pub(crate) aig: Aig,
    /// All are false at the start.
    pub(crate) latches: Vec<Latch>,
    pub(crate) choices: PerNode<Choices>,
    /// The inputs that crash a node, or that settle whether a message is flying, each with its name.
    other_inputs: Vec<(String, Bit)>,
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

/// The inputs that say whether a node takes a step, and what it then receives and chooses.
pub(crate) struct Choices {
    pub(crate) steps: Bit,
    pub(crate) receipts: Vec<Alternative>,
    pub(crate) chosen: Vec<Alternative>,
}

/// A receipt or a choice that a step may have.
pub(crate) struct Alternative {
    pub(crate) fact: Fact,
    input: Bit,
    /// Its input is set, and neither an earlier event of the step nor the number of restarts rules it out.
    pub(crate) is_taken: Bit,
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
    /// By slot of its inbox.
    received: Vec<Bit>,
}

impl Step {
    fn of(&self, signal: Signal) -> Bit {
        self.gates[signal.gate().index()].is(!signal.is_negated())
    }
}

/// The positions of the latches that all nodes share.
struct Shared {
    /// For each channel: at least one copy is in flight, at least two, and so on.
    levels: Vec<Vec<usize>>,
    /// `None` if they are not counted.
    restarts: Option<Vec<usize>>,
    crashed: PerNode<Bit>,
}

impl System {
    pub(crate) fn handles(feature: Feature) -> bool {
        use Feature::*;
        feature.is_plain()
            || matches!(
                feature,
                ViewRules
                    | Flying
                    | Choice
                    | Fairness
                    | Serial
                    | Queues
                    | Lossy
                    | Duplicating
                    | Restarts
                    | Replays
                    | Detector
                    | ReliableNodes
            )
    }

    /// How the circuit of a program with this feature allows more than the program does, if it does.
    pub(crate) fn looseness(feature: Feature) -> Option<&'static str> {
        match feature {
            Feature::Queues => Some("The circuit keeps no order in a `#fifo` queue."),
            Feature::Replays => {
                Some("After a restart, the circuit lets each replay arrive any number of times.")
            }
            Feature::Detector => Some(
                "The circuit lets the notice of a crash arrive any number of times, and still reads the next step of a node that has crashed.",
            ),
            Feature::Flying => Some(
                "Where a message could be lost, is received, or has more copies than are counted, the circuit may take it to be flying or not.",
            ),
            _ => None,
        }
    }

    /// `circuit` has all memory in cells, and is the same at every horizon. Each of `goals` is on a
    /// property of prefixes of `program`. `cap` says how many copies are counted.
    pub(crate) fn new(
        circuit: &Circuit,
        program: &Program,
        goals: &[Goal],
        faults: Network,
        cap: &dyn Fn(Relation) -> u32,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let (mut system, Network { lose, crash, restart }) =
            (Self { error: Bit::FALSE, ..Self::default() }, faults);
        let levels = circuit.channels.iter().map(|channel| {
            let (to, fact) = (name(circuit, channel.to), wire::Fact(channel.fact.clone()));
            let cap = if program.marks(channel.fact.relation).duplicating {
                0
            } else {
                cap(channel.fact.relation)
            };
            (1..=cap + 1)
                .map(|level| system.latch(Atom::Copies(to.clone(), fact.clone(), level)))
                .collect_vec()
        });
        let levels = levels.collect_vec();
        let restarts = (restart <= MOST_RESTARTS).then(|| {
            (1..=restart as u32).map(|count| system.latch(Atom::Restarts(count))).collect()
        });
        let shared = Shared { levels, restarts, crashed: system.add_crashes(circuit, crash) };
        let steps = circuit.nodes.indices().map(|id| system.add_node(circuit, id, &shared, cancel));
        let steps: PerNode<_> = steps.collect::<Result<_, _>>()?;
        let mut flying = Vec::new();
        for (channel, levels) in circuit.channels.iter().zip(&shared.levels) {
            for (by, signal) in &channel.senders {
                let send = system.aig.and(steps[*by].is_taken, steps[*by].of(*signal));
                system.count(levels, send);
            }
            if program.flying().contains(&channel.fact.relation) {
                let may_be_lost =
                    Bit::TRUE.is(lose > 0 || program.marks(channel.fact.relation).lossy);
                flying.push(system.flying(
                    program,
                    channel,
                    levels,
                    [may_be_lost, steps[channel.to].received[channel.slot]],
                ));
            }
        }
        system.add_goals((circuit, &steps), (program, goals), &flying, cancel)?;
        Ok(system)
    }

    /// A latch that keeps its value, by its position.
    fn latch(&mut self, atom: Atom) -> usize {
        let now = self.aig.variable();
        self.latches.push(Latch { atom, now, next: now });
        self.latches.len() - 1
    }

    fn other_input(&mut self, name: String) -> Bit {
        let input = self.aig.variable();
        self.other_inputs.push((name, input));
        input
    }

    /// Raises the count that `levels` will have in the next cycle, where `rises` holds.
    fn count(&mut self, levels: &[usize], rises: Bit) {
        let Self { aig, latches, .. } = self;
        for (at, level) in levels.iter().enumerate().rev() {
            let below = at.checked_sub(1).map_or(Bit::TRUE, |below| latches[levels[below]].next);
            let is_reached = aig.and(below, rises);
            latches[*level].next = aig.or(latches[*level].next, is_reached);
        }
    }

    /// Lets up to `most` nodes crash, one in a cycle, and gives whether each has.
    fn add_crashes(&mut self, circuit: &Circuit, most: usize) -> PerNode<Bit> {
        let (nodes, most) = (circuit.program.nodes(), most.min(circuit.nodes.len() - 1));
        let latches = nodes.iter_enumerated().map(|(id, node)| {
            (most > 0 && !node.is_reliable).then(|| self.latch(Atom::Crashed(name(circuit, id))))
        });
        let latches: PerNode<_> = latches.collect();
        let crashed: PerNode<_> =
            latches.iter().map(|it| it.map_or(Bit::FALSE, |it| self.latches[it].now)).collect();
        let mut is_barred = self.aig.at_least(most, &crashed.raw);
        for (node, latch) in
            nodes.iter().zip(latches).filter_map(|(node, latch)| Some((node, latch?)))
        {
            let input = self.other_input(format!("{} crashes", node.value()));
            let crashes = self.aig.and(input, !is_barred);
            self.latches[latch].next = self.aig.or(self.latches[latch].now, crashes);
            is_barred = self.aig.or(is_barred, input);
        }
        crashed
    }

    /// The fact that says that the channel's message is flying, and where it holds. A counted copy may be
    /// gone where one of `doubts` holds, or where the channel is full.
    fn flying(
        &mut self,
        program: &Program,
        channel: &Channel,
        levels: &[usize],
        doubts: [Bit; 2],
    ) -> (Fact, Bit) {
        let to = program.nodes()[channel.to].value();
        let is_gone = self.other_input(format!("{} to {to} is gone", channel.fact));
        let may_be_gone =
            self.aig.any(&[doubts[0], doubts[1], self.latches[levels[levels.len() - 1]].now]);
        let is_gone = self.aig.and(is_gone, may_be_gone);
        (ViewRules::flying(to, &channel.fact), self.aig.and(self.latches[levels[0]].now, !is_gone))
    }

    /// An input for each of `facts`. Of those that are events, only the first that is set counts: `has_event`
    /// says that an earlier one is.
    fn options<'a>(
        &mut self,
        facts: impl Iterator<Item = (&'a Fact, bool)>,
        has_event: &mut Bit,
    ) -> Vec<Alternative> {
        let options = facts.map(|(fact, is_event)| {
            let input = self.aig.variable();
            let is_taken = if is_event { self.aig.and(input, !*has_event) } else { input };
            *has_event = self.aig.or(*has_event, if is_event { input } else { Bit::FALSE });
            Alternative { fact: fact.clone(), input, is_taken }
        });
        options.collect()
    }

    /// Whether a copy of the channel's message could arrive at a step at which its node `restarts` or not.
    /// The second is the latch of the node's log, if it keeps one.
    fn in_flight(
        &mut self,
        circuit: &Circuit,
        channel: &Channel,
        counted: Bit,
        restarts: Bit,
        shared: &Shared,
    ) -> (Bit, Option<usize>) {
        let (program, marks) = (&circuit.program, circuit.program.marks(channel.fact.relation));
        let about = marks.detector.then(|| program.node_id(channel.fact.args[0])).flatten();
        let in_flight = about.map_or(counted, |node| shared.crashed[node]);
        if !marks.logged || restarts == Bit::FALSE {
            return (in_flight, None);
        }
        let logged = channel.fact.under(channel.fact.relation.auxiliary(Auxiliary::Logged));
        let log = self.latch(Atom::Memory(name(circuit, channel.to), wire::Fact(logged)));
        let is_replayed = self.aig.and(restarts, self.latches[log].now);
        (self.aig.or(in_flight, is_replayed), Some(log))
    }

    fn add_node(
        &mut self,
        circuit: &Circuit,
        id: NodeId,
        shared: &Shared,
        cancel: &CancelToken,
    ) -> Result<Step, Stop> {
        let (program, node @ NodeCircuit { inbox, cells, next, choices, .. }) =
            (&circuit.program, &circuit.nodes[id]);
        let last = program.nodes()[id].earliest_loop().raw();
        let taken =
            (1..=last).map(|count| self.latch(Atom::Steps(name(circuit, id), count))).collect_vec();
        let cells = cells
            .iter()
            .map(|fact| self.latch(Atom::Memory(name(circuit, id), wire::Fact(fact.clone()))));
        let (cells, mut has_event) = (cells.collect_vec(), Bit::FALSE);
        let receipts = self.options(
            inbox.iter().map(|it| (&circuit.channels[*it].fact, program.is_serial())),
            &mut has_event,
        );
        let mut chosen = self.options(
            choices.iter().map(|it| (it, program.marks(it.relation).serial)),
            &mut has_event,
        );
        if let Some((at, levels)) = node.restart().zip(shared.restarts.as_ref()) {
            // It is counted even if the node takes no step, since a property may read that step.
            let is_spent = levels.last().map_or(Bit::TRUE, |top| self.latches[*top].next);
            chosen[at].is_taken = self.aig.and(chosen[at].input, !is_spent);
            self.count(levels, chosen[at].is_taken);
        }
        let restarts = node.restart().map_or(Bit::FALSE, |at| chosen[at].is_taken);
        let (mut received, mut logs) = (Vec::new(), Vec::new());
        for (channel, option) in inbox.iter().zip(&receipts) {
            let counted = self.latches[shared.levels[channel.index()][0]].now;
            let (in_flight, log) =
                self.in_flight(circuit, &circuit.channels[*channel], counted, restarts, shared);
            received.push(self.aig.and(in_flight, option.is_taken));
            logs.push(log);
        }
        let Self { aig, latches, .. } = self;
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
            Input::Choice(at) => chosen[*at].is_taken,
        })?;
        let steps = aig.variable();
        let step = Step { gates, is_taken: aig.and(steps, !shared.crashed[id]), received };
        self.error =
            aig.any(&[self.error, step.of(node.bad_arithmetic), step.of(node.past_max_int)]);
        let counts = taken.iter().copied().zip(reached);
        for (latch, value) in
            cells.into_iter().zip(next.iter().map(|it| step.of(*it))).chain(counts)
        {
            latches[latch].next = aig.choose(step.is_taken, value, latches[latch].now);
        }
        for (channel, received, log) in itertools::izip!(inbox, &step.received, logs) {
            let (leaves, levels) =
                (aig.and(step.is_taken, *received), &shared.levels[channel.index()]);
            for (level, above) in levels.iter().tuple_windows() {
                let stays = aig.and(latches[*level].now, !leaves);
                latches[*level].next = aig.or(latches[*above].now, stays);
            }
            if let Some(log) = log {
                let is_replayed = aig.and(restarts, latches[log].now);
                levels.iter().for_each(|level| {
                    latches[*level].next = aig.or(latches[*level].next, is_replayed)
                });
                latches[log].next = aig.or(latches[log].now, leaves);
            }
        }
        self.choices.push(Choices { steps, receipts, chosen });
        Ok(step)
    }
}

fn name(circuit: &Circuit, node: NodeId) -> wire::Name {
    circuit.program.nodes()[node].name.as_str().into()
}
