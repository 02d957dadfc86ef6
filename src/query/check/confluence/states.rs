//! Confluence by a visit of all states, with an ever larger cap on the copies that are counted.
//!
//! A yes counts too many copies on the way to each state, and too few from there to each fact. A no does the opposite:
//! its two runs are real, and the fact stays out of reach even with too many.

use std::ops::ControlFlow::{Break, Continue};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::space::{Counting, Counts, Halt, Space, State, Visited};
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::judge::try_replay;
use crate::model::interpreter::Interpreter;
use crate::model::{Executor, Network};
use crate::program::Feature;
use crate::query::check::findings::{Argument, Confluence, Diffluence, Holding};

const CAPS: [u8; 8] = [1, 2, 3, 4, 8, 16, 32, 64];

/// After so many states that seem stuck and are not, the cap is raised. More tries find more witnesses under a low cap,
/// and each costs a search.
const MOST_FALSE_ALARMS: usize = 16;

/// A node and one of its output facts.
type Goal = (NodeId, Fact);

/// For each memory of all nodes, the copies with which every goal can be reached.
type Hopeful = FxHashMap<PerNode<usize>, Vec<Counts>>;

pub(super) struct States<'a> {
    /// Of the whole program. The space has only what the output needs.
    interpreter: &'a Interpreter,
    space: Space<'a>,
    cancel: &'a CancelToken,
}

impl<'a> States<'a> {
    pub(super) fn new(
        interpreter: &'a Interpreter,
        effort: usize,
        cancel: &'a CancelToken,
    ) -> Self {
        let program = interpreter.program();
        // Under `#serial`, a choice that nothing reads can still keep a message out of a step.
        let part = match program.is_serial() && program.uses(Feature::Choice) {
            true => program.clone(),
            false => program.slice(&program.needed_by(program.output_relations())),
        };
        Self {
            interpreter,
            space: Space::new(Interpreter::new(&part, interpreter.max_int()), effort, cancel),
            cancel,
        }
    }

    pub(super) fn judge(mut self) -> Result<Confluence, Halt> {
        for cap in CAPS {
            self.space.cap = cap;
            if let Some(found) = self.under_cap()? {
                return Ok(found);
            }
        }
        Err(Halt::Inconclusive)
    }

    fn under_cap(&mut self) -> Result<Option<Confluence>, Halt> {
        let program = self.interpreter.program();
        let start = self
            .space
            .state(program.nodes().iter().map(|_| (Time::new(0), &[][..])).collect(), Vec::new());
        let mut withdrawn = None;
        let (all, _) = self.space.search(start, Counting::Both, &mut |space, state| {
            withdrawn = state
                .locals
                .iter()
                .map(|it| &space.locals[*it])
                .find_map(|it| Some((it.node, it.withdrawn.clone()?)));
            if withdrawn.is_some() { Break(()) } else { Continue(()) }
        })?;
        if let Some((node, fact)) = withdrawn {
            let run = self.run_to(&all, all.len() - 1)?.map(Executor::into_trace);
            return Ok(run.map(|run| Confluence::Withdrawn(Holding { node, fact, run }.into())));
        }
        if program.can_repeat_any_run() {
            return Ok(Some(Confluence::Confluent(Argument::Monotone)));
        }
        // Each goal, with the first state that has it.
        let (mut goals, mut seen) = (IndexMap::new(), FxHashSet::default());
        for (at, visited) in all.iter().enumerate() {
            for local in visited
                .state
                .locals
                .iter()
                .filter(|it| seen.insert(**it))
                .map(|it| &self.space.locals[*it])
            {
                local
                    .outputs
                    .iter()
                    .for_each(|fact| _ = goals.entry((local.node, fact.clone())).or_insert(at));
            }
        }
        let (mut hopeful, mut false_alarms) = (Hopeful::default(), 0);
        for (at, visited) in all.iter().enumerate() {
            for goal in self.out_of_reach(&visited.state, &goals, &mut hopeful)? {
                if let Some(found) = self.refute(&all, [goals[&goal], at], goal)? {
                    return Ok(Some(Confluence::Diffluent(found.into())));
                }
                false_alarms += 1;
                if false_alarms == MOST_FALSE_ALARMS {
                    return Ok(None);
                }
            }
        }
        match false_alarms {
            // The space has no order in its queues, so a way to a goal may be none.
            0 if program.uses(Feature::Queues) => Err(Halt::Inconclusive),
            0 => Ok(Some(Confluence::Confluent(Argument::States))),
            _ => Ok(None),
        }
    }

    /// The goals to which no way is found from the state, with the fewest copies that it may have.
    fn out_of_reach(
        &mut self,
        state: &State,
        goals: &IndexMap<Goal, usize>,
        hopeful: &mut Hopeful,
    ) -> Result<Vec<Goal>, Halt> {
        let start = State {
            locals: state.locals.clone(),
            copies: state.fewest.clone(),
            fewest: Counts::default(),
        };
        let mut met = FxHashSet::default();
        let (visited, has_all) =
            self.space.search(start, Counting::Under, &mut |space, state| {
                met.extend(state.locals.iter().copied());
                let held: usize =
                    state.locals.iter().map(|it| space.locals[*it].outputs.len()).sum();
                let is_known = hopeful
                    .get(&state.locals)
                    .is_some_and(|all| all.iter().any(|it| state.copies.covers(it)));
                if is_known || held == goals.len() { Break(()) } else { Continue(()) }
            })?;
        if has_all {
            for State { locals, copies, .. } in
                path(&visited, visited.len() - 1).skip(1).map(|it| &it.state)
            {
                hopeful.entry(locals.clone()).or_default().push(copies.clone());
            }
            return Ok(Vec::new());
        }
        let locals = met.into_iter().map(|it| &self.space.locals[it]);
        let reached: FxHashSet<_> =
            locals.flat_map(|it| it.outputs.iter().map(|fact| (it.node, fact))).collect();
        Ok(goals.keys().filter(|(node, fact)| !reached.contains(&(*node, fact))).cloned().collect())
    }

    /// The witness, if real runs lead to both states, and the second provably never reaches the goal.
    fn refute(
        &mut self,
        all: &[Visited],
        [has, lacks]: [usize; 2],
        (node, fact): Goal,
    ) -> Result<Option<Diffluence>, Halt> {
        let Some((run, stuck)) = self.run_to(all, has)?.zip(self.run_to(all, lacks)?) else {
            return Ok(None);
        };
        let nodes = stuck.nodes().map(|it| (stuck.time(it), &stuck.memory(it)[..]));
        let in_flight = stuck.nodes().flat_map(|to| {
            let sent =
                stuck.in_flight().to(to).iter().map(move |(fact, copies)| (to, fact, copies.len()));
            sent.chain(stuck.repeatable(to).map(move |fact| (to, fact, 1)))
        });
        let end = self.space.state(nodes.collect(), in_flight.collect());
        let (_, may_come) = self.space.search(end, Counting::Over, &mut |space, state| {
            if space.locals[state.locals[node]].outputs.contains(&fact) {
                Break(())
            } else {
                Continue(())
            }
        })?;
        Ok((!may_come).then(|| Diffluence {
            holding: Holding { node, fact, run: run.into_trace() },
            stuck: stuck.into_trace(),
        }))
    }

    /// The run that takes the moves to a state and leaves the fewest copies in flight, if there are copies enough for it.
    fn run_to(
        &self,
        all: &[Visited],
        at: usize,
    ) -> Result<Option<Executor<'a, Interpreter>>, Halt> {
        let mut moves = path(all, at).filter_map(|it| Some(&it.origin.as_ref()?.1)).collect_vec();
        moves.reverse();
        let last: FxHashMap<_, _> = moves
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.received.iter().map(move |channel| (*channel, at)))
            .collect();
        let mut run = Executor::new(self.interpreter, Network::default(), self.cancel);
        for (at, step) in moves.into_iter().enumerate() {
            for channel in &step.received {
                let (to, fact) = &self.space.channels[*channel];
                if run.deliver(*to, fact, None).is_err() {
                    return Ok(None);
                }
                while last[channel] == at
                    && run.in_flight().to(*to).contains_key(fact)
                    && run.deliver(*to, fact, None).is_ok()
                {}
            }
            run.choose(step.node, step.chosen.iter().cloned());
            run.step(step.node)?;
        }
        // A trace has a step of every node.
        for node in run.nodes().filter(|node| run.time(*node) == 0).collect_vec() {
            run.step(node)?;
        }
        let copies = run
            .nodes()
            .flat_map(|to| run.in_flight().to(to))
            .flat_map(|(fact, copies)| copies.iter().map(|copy| (fact.clone(), *copy)));
        for (fact, copy) in copies.collect_vec() {
            // Only a lossy one can be lost.
            _ = run.lose(&fact, copy);
        }
        let replayed = try_replay(self.interpreter, run.trace(), Network::default(), self.cancel)?;
        Ok(replayed.is_ok().then_some(run))
    }
}

/// The state at this position, the one before it, and so on.
fn path(all: &[Visited], at: usize) -> impl Iterator<Item = &Visited> {
    std::iter::successors(Some(&all[at]), |it| Some(&all[it.origin.as_ref()?.0]))
}
