//! The states of a network in which copies in flight are counted up to a cap.
//!
//! No rule can see that a message is *not* in flight, so more copies allow all that fewer do. A count that is too high
//! therefore gives every run and perhaps more, and one that is too low gives only runs that exist.

use std::ops::ControlFlow;
use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::model::interpreter::Interpreter;
use crate::model::{StepInput, Stepper};

/// A step of the interpreter costs about so many moves that are looked up.
const MOVES_PER_STEP: usize = 10;

pub(super) enum Halt {
    Stopped(Stop),
    /// The effort ran out, or a step has an evaluation error.
    Inconclusive,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

/// One node between two of its steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) node: NodeId,
    /// It stands still once all timed facts have come.
    pub(super) time: Time,
    pub(super) memory: Vec<Fact>,
    /// The output facts of its last step. Sorted.
    pub(super) outputs: Vec<Fact>,
    /// One that the step before had, and the last one lacks.
    pub(super) withdrawn: Option<Fact>,
}

/// A number of copies for each channel. It is 0 past the end.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts(Vec<u8>);

impl Counts {
    pub(super) fn at(&mut self, channel: usize) -> &mut u8 {
        self.0.resize(self.0.len().max(channel + 1), 0);
        &mut self.0[channel]
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        other
            .0
            .iter()
            .zip(self.0.iter().chain(std::iter::repeat(&0)))
            .all(|(theirs, ours)| ours >= theirs)
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    /// Positions in [`Space::locals`].
    pub(super) locals: PerNode<usize>,
    /// The copies that can be received.
    pub(super) copies: Counts,
    /// Under [`Counting::Both`]: no run with these steps leaves fewer.
    pub(super) fewest: Counts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counting {
    /// A count at the cap stands for any number, and stays there.
    Over,
    /// Copies past the cap are forgotten.
    Under,
    /// As `Over`, beside the fewest copies that may be left.
    Both,
}

/// One step of one node.
pub(super) struct Move {
    pub(super) node: NodeId,
    pub(super) received: Vec<usize>,
    pub(super) chosen: Vec<Fact>,
    next: usize,
    sent: Vec<usize>,
}

type Moves = Rc<[Rc<Move>]>;

pub(super) struct Visited {
    pub(super) state: State,
    /// The position of the state before, and the move from there.
    pub(super) origin: Option<(usize, Rc<Move>)>,
    /// A later one can do all that this one can, and leaves no more copies.
    is_covered: bool,
}

pub(super) struct Space<'a> {
    interpreter: Interpreter,
    cancel: &'a CancelToken,
    effort: usize,
    pub(super) cap: u8,
    pub(super) locals: IndexSet<Local, FxBuildHasher>,
    pub(super) channels: IndexSet<(NodeId, Fact), FxBuildHasher>,
    /// By a node's state and the channels that it receives on.
    moves: FxHashMap<(usize, Vec<usize>), Moves>,
}

impl<'a> Space<'a> {
    pub(super) fn new(interpreter: Interpreter, effort: usize, cancel: &'a CancelToken) -> Self {
        let (locals, channels, moves) = Default::default();
        Self { interpreter, cancel, effort, cap: 1, locals, channels, moves }
    }

    /// The state with these steps and memories, and with so many copies of these messages. What the program of
    /// this space lacks is left out.
    pub(super) fn state(
        &mut self,
        nodes: PerNode<(Time, &[Fact])>,
        in_flight: Vec<(NodeId, &Fact, usize)>,
    ) -> State {
        let program = self.interpreter.program();
        let is_known = |fact: &Fact| program.relations().contains_key(&fact.relation);
        let locals = nodes.into_iter_enumerated().map(|(node, (time, memory))| {
            let (time, memory) = (
                time.min(program.nodes()[node].earliest_loop()),
                memory.iter().filter(|it| is_known(it)).cloned().collect(),
            );
            self.locals
                .insert_full(Local { node, time, memory, outputs: Vec::new(), withdrawn: None })
                .0
        });
        let mut state = State {
            locals: locals.collect(),
            copies: Counts::default(),
            fewest: Counts::default(),
        };
        for (to, fact, copies) in in_flight.into_iter().filter(|(_, fact, _)| is_known(fact)) {
            *state.copies.at(self.channels.insert_full((to, fact.clone())).0) =
                u8::try_from(copies).unwrap_or(u8::MAX).min(self.cap);
        }
        state
    }

    /// The states that can be reached, the nearest first, without those that an earlier one covers. If `visit` breaks at
    /// one, that is the last, and the flag is true.
    pub(super) fn search(
        &mut self,
        start: State,
        counting: Counting,
        visit: &mut dyn FnMut(&Self, &State) -> ControlFlow<()>,
    ) -> Result<(Vec<Visited>, bool), Halt> {
        let mut uncovered = FxHashMap::from_iter([(start.locals.clone(), vec![0])]);
        let mut all = vec![Visited { state: start, origin: None, is_covered: false }];
        if visit(self, &all[0].state).is_break() {
            return Ok((all, true));
        }
        let covers = |one: &State, other: &State| {
            one.copies.covers(&other.copies) && other.fewest.covers(&one.fewest)
        };
        let mut at = 0;
        while at < all.len() {
            let state = all[at].state.clone();
            for node in state.locals.indices().filter({
                let is_covered = all[at].is_covered;
                move |_| !is_covered
            }) {
                let waiting = state
                    .copies
                    .0
                    .iter()
                    .positions(|count| *count > 0)
                    .filter(|it| self.channels[*it].0 == node)
                    .collect_vec();
                let most = if self.interpreter.program().is_serial() { 1 } else { waiting.len() };
                for received in waiting.into_iter().powerset().take_while(|it| it.len() <= most) {
                    for step in self.moves(state.locals[node], received)?.iter() {
                        let next = self.after(&state, step, counting);
                        let peers = uncovered.entry(next.locals.clone()).or_default();
                        self.spend(1 + peers.len() / MOVES_PER_STEP)?;
                        if peers.iter().any(|peer| covers(&all[*peer].state, &next)) {
                            continue;
                        }
                        peers.retain(|peer| {
                            all[*peer].is_covered = covers(&next, &all[*peer].state);
                            !all[*peer].is_covered
                        });
                        peers.push(all.len());
                        let ends = visit(self, &next).is_break();
                        all.push(Visited {
                            state: next,
                            origin: Some((at, step.clone())),
                            is_covered: false,
                        });
                        if ends {
                            return Ok((all, true));
                        }
                    }
                }
            }
            at += 1;
        }
        Ok((all, false))
    }

    fn spend(&mut self, effort: usize) -> Result<(), Halt> {
        self.effort = self.effort.checked_sub(effort).ok_or(Halt::Inconclusive)?;
        Ok(self.cancel.check()?)
    }

    fn after(&self, state: &State, step: &Move, counting: Counting) -> State {
        let (program, mut next) = (self.interpreter.program(), state.clone());
        let marks = |channel: usize| program.marks(self.channels[channel].1.relation);
        next.locals[step.node] = step.next;
        for &channel in &step.received {
            let (copies, repeats) = (next.copies.at(channel), marks(channel).duplicating);
            *copies -= u8::from(!repeats && (*copies < self.cap || counting == Counting::Under));
            if counting == Counting::Both {
                // All copies may arrive together, unless a step takes one message. What has arrived may be repeated.
                let fewest = next.fewest.at(channel);
                *fewest = if repeats {
                    1
                } else if program.is_serial() {
                    fewest.saturating_sub(1)
                } else {
                    0
                };
            }
        }
        for &channel in &step.sent {
            let add = |count: &mut u8| *count = self.cap.min(*count + 1);
            add(next.copies.at(channel));
            if counting == Counting::Both && !marks(channel).lossy {
                add(next.fewest.at(channel));
            }
        }
        next
    }

    /// The steps that a node can take with these receipts: one for each choice.
    fn moves(&mut self, local: usize, received: Vec<usize>) -> Result<Moves, Halt> {
        let key = (local, received);
        if let Some(known) = self.moves.get(&key) {
            return Ok(known.clone());
        }
        let Local { node, time, memory, outputs: before, .. } = self.locals[local].clone();
        let mut facts = key.1.iter().map(|channel| self.channels[*channel].1.clone()).collect_vec();
        facts.sort_unstable();
        let program = self.interpreter.program().clone();
        let choices = match program.choice_rules().next() {
            Some(_) => self.interpreter.every_choice(
                (node, time),
                &memory,
                StepInput::receiving(&facts),
                self.cancel,
            )?,
            None => vec![Vec::new()],
        };
        let mut moves = Vec::new();
        for chosen in choices {
            self.spend(MOVES_PER_STEP)?;
            let step = self.interpreter.try_step(
                node,
                time,
                &memory,
                StepInput { received: &facts, chosen: &chosen },
                self.cancel,
            )?;
            if program.is_serial() && program.events(&facts, &step.facts) > 1 {
                continue;
            }
            if !step.eval_errors.is_empty() {
                return Err(Halt::Inconclusive);
            }
            let outputs = step
                .facts
                .into_iter()
                .filter(|fact| program.signature(fact.relation).output)
                .collect_vec();
            let withdrawn =
                before.iter().find(|fact| outputs.binary_search(fact).is_err()).cloned();
            let time = (time + 1).min(program.nodes()[node].earliest_loop());
            let next = self
                .locals
                .insert_full(Local { node, time, memory: step.memory, outputs, withdrawn })
                .0;
            let sent = step
                .sent
                .into_iter()
                .map(|it| self.channels.insert_full((it.to, it.fact)).0)
                .collect();
            moves.push(Rc::new(Move { node, received: key.1.clone(), chosen, next, sent }));
        }
        Ok(self.moves.entry(key).or_insert(moves.into()).clone())
    }
}
