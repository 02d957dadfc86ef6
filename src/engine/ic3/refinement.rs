//! Runs IC3 on a rough circuit, and makes that finer wherever a counterexample is no real run.
//!
//! At first a channel only says whether its message was ever sent, and rules that compute make only
//! the values that a few random runs have shown. A path that takes a message too often gets its
//! relation counted. A run that makes another value adds that value.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::{Frames, Progress};
use super::lifting::{Cube, Schedule};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Ordered, Relation, Value};
use crate::encode::transition::System;
use crate::encode::{Goal, Question};
use crate::engine::Search;
use crate::ground::{Circuit, Extras};
use crate::judge::certificate::wire::{Atom, Clauses, Form, Invariant};
use crate::limits::HORIZON;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace, wire};
use crate::model::{Executor, Network, random};
use crate::program::{Program, Renaming};

/// The checks of the token that grounding may make at first. Each failure multiplies them by 4.
const FIRST_BUDGET: usize = 200_000;

/// What a unit of effort pays for, in such checks.
const CHECKS_PER_UNIT: usize = 5;

/// How many random runs each search for values takes, and their steps. More spares refinements, and delays
/// each circuit.
const RUNS: u64 = 6;
const STEPS: usize = 24;

/// Beyond these it gives up: each copy, and each step up to the last timed fact, takes a latch.
const MOST_COPIES: u32 = 64;
const MOST_TIMED_STEPS: usize = 256;

pub(in crate::engine) enum Outcome {
    Open,
    /// No causal window meets a goal or has an evaluation error.
    Proved(Invariant),
    Reached(Trace),
    GivenUp,
}

pub(in crate::engine) struct Refinement<'a> {
    search: &'a Search,
    goals: Vec<Goal>,
    faults: Network,
    reads: FxHashSet<Relation>,
    /// For the part of the program that the goals depend on.
    interpreter: Interpreter,
    /// How many copies are counted of each relation's messages, if not `usual_cap`.
    caps: BTreeMap<Relation, u32>,
    pub(in crate::engine) usual_cap: u32,
    /// What rules that can fail may derive. `None` for all that they could with negation ignored.
    pub(in crate::engine) values: Option<FxHashSet<Fact>>,
    frames: Option<Frames>,
    budget: usize,
    seeds: u64,
    spent: usize,
}

impl<'a> Refinement<'a> {
    /// None of `goals` needs a loop.
    pub(in crate::engine) fn new(search: &'a Search, goals: Vec<Goal>, faults: Network) -> Self {
        let (program, ids) =
            (search.program(), goals.iter().filter_map(|goal| goal.property()).unique());
        let properties = ids.map(|id| program.properties()[id].clone()).collect_vec();
        let reads = properties.iter().flat_map(|it| it.reads().chain(it.flying())).collect();
        // The circuit lists the input that properties read.
        let essence = program.essence(&reads, true).with_properties(properties);
        let (interpreter, (caps, values, frames)) =
            (Interpreter::new(&essence, search.bounds.max_int), Default::default());
        Self {
            search,
            goals,
            faults,
            reads,
            interpreter,
            caps,
            usual_cap: 0,
            values,
            frames,
            budget: FIRST_BUDGET,
            seeds: 0,
            spent: 0,
        }
    }

    pub(in crate::engine) fn spent(&self) -> usize {
        self.spent + self.frames.as_ref().map_or(0, Frames::spent)
    }

    pub(in crate::engine) fn depth(&self) -> Option<usize> {
        self.frames.as_ref().map(Frames::depth)
    }

    /// Works for about `effort` units.
    pub(in crate::engine) fn work(&mut self, effort: usize) -> Result<Outcome, Stop> {
        let until = self.spent() + effort;
        while self.spent() < until {
            self.search.cancel.check()?;
            let Ok(progress) = self.frames.as_mut().map(Frames::advance).transpose() else {
                return self.search.cancel.check().map(|()| Outcome::GivenUp);
            };
            let outcome = match progress {
                None => self.build()?,
                Some(Progress::Going) => Outcome::Open,
                Some(Progress::Proved(cubes)) => Outcome::Proved(self.invariant(&cubes)),
                Some(Progress::Reached(path)) => self.examine(&path)?,
            };
            if !matches!(outcome, Outcome::Open) {
                return Ok(outcome);
            }
        }
        Ok(Outcome::Open)
    }

    /// The circuit as it now is, unless none can be made.
    pub(in crate::engine) fn into_system(mut self) -> Result<Option<System>, Stop> {
        while self.frames.is_none() && matches!(self.build()?, Outcome::Open) {}
        Ok(self.frames.map(|frames| frames.system))
    }

    fn build(&mut self) -> Result<Outcome, Stop> {
        let (search, program) = (self.search, self.interpreter.program());
        if program.nodes().iter().any(|node| node.earliest_loop() > MOST_TIMED_STEPS) {
            return Ok(Outcome::GivenUp);
        }
        let limited = search.cancel.with_budget(self.budget);
        let extras = Extras { values: self.values.as_ref(), has_all_cells: true, counts: None };
        let circuit = Circuit::with(program, HORIZON.max, search.bounds.max_int, &limited, extras);
        let cap = |relation| self.caps.get(&relation).copied().unwrap_or(self.usual_cap);
        let is_fit =
            |it: &Circuit| it.is_closed() && (self.values.is_some() || !it.may_pass_max_int());
        let circuit = circuit.ok().filter(is_fit);
        let system = circuit.and_then(|it| {
            System::new(&it, search.program(), &self.goals, self.faults, &cap, &limited).ok()
        });
        search.cancel.check()?;
        if let Some(system) = system {
            let renamings = renamings(program, &system);
            self.frames = Some(Frames::new(system, renamings, &search.cancel.child()));
            return Ok(Outcome::Open);
        }
        self.spent += self.budget / CHECKS_PER_UNIT;
        if self.values.is_none() && program.rules().iter().any(|rule| rule.can_fail()) {
            self.add_random_values(&search.cancel)?;
        } else if self.budget * BYTES_PER_CHECK > search.settings.memory {
            return Ok(Outcome::GivenUp);
        } else {
            self.budget *= 4;
        }
        Ok(Outcome::Open)
    }

    fn add_random_values(&mut self, cancel: &CancelToken) -> Result<(), Stop> {
        for seed in self.seeds..self.seeds + RUNS {
            let run = random::run(&self.interpreter, seed, STEPS, self.faults, cancel)?;
            self.add_values(&run.trace, Vec::new());
        }
        self.seeds += RUNS;
        Ok(())
    }

    /// Adds the values of `run` and of the `memories` that it ends with. False if none is new.
    fn add_values(&mut self, run: &Trace, memories: Vec<Fact>) -> bool {
        let rules = self.interpreter.program().rules().iter();
        let computed: FxHashSet<_> =
            rules.filter(|rule| rule.can_fail()).map(|rule| rule.head.relation).collect();
        let facts = run
            .steps()
            .flat_map(|(_, step)| step.facts.iter().chain(step.sent.iter().map(|it| &it.fact)));
        let values = self.values.get_or_insert_default();
        let known = values.len();
        values.extend(
            facts.cloned().chain(memories).filter(|fact| computed.contains(&fact.relation)),
        );
        self.spent += run.size();
        values.len() > known
    }

    /// Ends with a real run, or makes the circuit finer.
    fn examine(&mut self, path: &[Schedule]) -> Result<Outcome, Stop> {
        let search = self.search;
        (self.spent, self.frames) = (self.spent(), None);
        let (run, memories) = match play(&self.interpreter, path, self.faults, &search.cancel)? {
            Ok(played) => played,
            Err(relation) => {
                let cap = self.caps.entry(relation).or_insert(self.usual_cap);
                *cap = 2 * *cap + 1;
                return Ok(if *cap < MOST_COPIES { Outcome::Open } else { Outcome::GivenUp });
            }
        };
        if let Ok((window, _)) = play(&search.interpreter, path, self.faults, &search.cancel)? {
            for &goal in &self.goals {
                let question = Question { semantics: Semantics::Causal, faults: self.faults, goal };
                if search.objection(question, &window)?.is_none() {
                    return Ok(Outcome::Reached(window));
                }
            }
        }
        if self.values.is_none() || !self.add_values(&run, memories) {
            return Ok(Outcome::GivenUp);
        }
        self.add_random_values(&search.cancel).map(|()| Outcome::Open)
    }

    fn invariant(&self, cubes: &[Cube]) -> Invariant {
        let latches = self.frames.iter().flat_map(|frames| &frames.system.latches);
        let literals = |cube: &Cube| {
            cube.iter()
                .map(|it| (it.latch() as i32 + 1) * if it.value() { -1 } else { 1 })
                .collect()
        };
        let clauses = Clauses {
            atoms: latches.map(|it| it.atom.clone()).collect(),
            clauses: cubes.iter().map(literals).collect(),
        };
        Invariant {
            reads: self.reads.iter().map(ToString::to_string).ordered().collect(),
            form: Form::Clauses(clauses),
        }
    }
}

/// About the memory that grounding takes for each check of the token.
const BYTES_PER_CHECK: usize = 500;

/// The window of `path` with all that its nodes end up remembering, or else the relation of the
/// first message that is received though no copy is left. In the last cycle every node takes a step.
fn play(
    interpreter: &Interpreter,
    path: &[Schedule],
    faults: Network,
    cancel: &CancelToken,
) -> Result<Result<(Trace, Vec<Fact>), Relation>, Stop> {
    let mut executor = Executor::new(interpreter, faults, cancel);
    for (cycle, schedule) in path.iter().enumerate() {
        let stepping = schedule.iter().filter(|(_, steps, _)| *steps || cycle + 1 == path.len());
        for (node, _, [received, chosen]) in stepping.clone() {
            executor.choose(*node, chosen.iter().cloned());
            if chosen.contains(&Fact::start()) {
                // It is refused before step 0, where it would change nothing.
                _ = executor.restart(*node);
            }
            if let Some(fact) =
                received.iter().find(|fact| executor.deliver(*node, fact, None).is_err())
            {
                return Ok(Err(fact.relation));
            }
        }
        for (node, ..) in stepping {
            executor.step(*node)?;
        }
    }
    let memories = executor.nodes().flat_map(|node| executor.memory(node).clone()).collect();
    Ok(Ok((executor.into_trace(), memories)))
}

/// For each swap of two like nodes that are neighbours in their class, what it makes of each latch.
fn renamings(program: &Program, system: &System) -> Vec<Vec<Option<u32>>> {
    let atoms = system.latches.iter().map(|latch| &latch.atom);
    let places: BTreeMap<_, _> = atoms.clone().zip(0..).collect_tree();
    let pairs =
        program.like_nodes().into_iter().flat_map(|class| class.into_iter().tuple_windows());
    let swaps = pairs.map(|(one, other)| {
        let swap = Renaming::swap(program, one, other);
        let fact = |fact: &wire::Fact| wire::Fact(swap.fact(program, &fact.0));
        let names: FxHashMap<_, _> = [(one, other), (other, one)]
            .map(|(from, to)| (program.nodes()[from].value(), program.nodes()[to].name.as_str()))
            .into_iter()
            .collect();
        let node = |name: &wire::Name| {
            names.get(&Value::from(&**name)).map_or(name.clone(), |it| (*it).into())
        };
        let images = atoms.clone().map(|atom| match atom {
            Atom::Steps(at, count) => Atom::Steps(node(at), *count),
            Atom::Memory(at, it) => Atom::Memory(node(at), fact(it)),
            Atom::Copies(to, it, count) => Atom::Copies(node(to), fact(it), *count),
            Atom::Held(at, it) => Atom::Held(node(at), fact(it)),
            Atom::Crashed(at) => Atom::Crashed(node(at)),
            Atom::Restarts(count) => Atom::Restarts(*count),
        });
        images.map(|image| places.get(&image).copied()).collect()
    });
    swaps.collect()
}
