//! One search for all the goals that need no loop: evaluation errors, and properties of prefixes.

use itertools::Itertools;

use super::automata::Automata;
use super::inspection::Inspection;
use super::player::Player;
use super::schedule::{Event, retrace, supplied};
use super::scope::Scope;
use super::space::Space;
use super::state::Counting;
use super::target::Target;
use super::walk::{Progress, Walk};
use crate::cancel::Stop;
use crate::encode::{Goal, Question};
use crate::engine::Search;
use crate::model::Network;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Program};

#[derive(Clone, Debug)]
pub(super) enum Outcome {
    Reached(Trace),
    /// No causal window meets the goal, at any horizon.
    Unreachable,
    /// It takes finer counts than the other goals do, and so a search of its own.
    SetAside,
    GivenUp,
}

pub(super) struct Safety {
    pub(super) walk: Walk,
    /// The goals with no outcome yet.
    open: Vec<(Goal, Option<Target>)>,
    /// Some step has an evaluation error, and what follows it has not been explored.
    has_error: bool,
    is_complete: bool,
}

impl Safety {
    /// A search for all goals, or for one that such a search has `set_aside`.
    pub(super) fn new(search: &Search, faults: Network, set_aside: Option<Goal>) -> Self {
        let program = search.program();
        let goals = set_aside.map_or_else(|| Self::goals(program), |goal| vec![goal]);
        let automata = Automata::new(Scope::new(program, search.bounds.max_int, &goals));

        let counting = Counting::new(1, false, false);
        let mut walk = Walk::new(Space::new(automata, counting, faults));
        if set_aside.is_some() {
            walk.refine(counting);
        }
        let open = goals.into_iter().map(|goal| (goal, Target::new(search, goal)));
        Self { open: open.collect(), walk, has_error: false, is_complete: false }
    }

    pub(super) fn goals(program: &Program) -> Vec<Goal> {
        let mut goals = vec![Goal::Arithmetic, Goal::PastMaxInt];
        for (id, property) in program.properties().iter_enumerated() {
            if !property.mode.on_lassos() && property.assertion.is_none() {
                goals.push(Goal::Property(id));
                goals.extend(property.can_fail().then_some(Goal::PropertyArithmetic(id)));
            }
        }
        goals
    }

    /// Explores one batch of states, and returns the goals that this has settled.
    pub(super) fn advance(&mut self, search: &Search) -> Result<Vec<(Goal, Outcome)>, Stop> {
        for target in self.open.iter_mut().filter_map(|(_, target)| target.as_mut()) {
            self.walk.spent += target.refresh(&self.walk.space.automata, &search.cancel)?;
        }
        let open = &self.open;
        let progress = self.walk.advance(search, &|space, state, offer, spent| {
            let inspection = Inspection::new(space, state, offer);
            open.iter().positions(|goal| inspection.ending(goal, spent).is_some()).collect()
        })?;
        let met = match progress {
            Progress::Going(met) => met,
            Progress::TooLarge => return Ok(self.end(|_| Outcome::GivenUp)),
            Progress::Finished => {
                self.is_complete = true;
                // A value may pass the bound after arithmetic has failed.
                let hides = !self.open.iter().any(|(goal, _)| *goal == Goal::Arithmetic);
                return Ok(self.end(|goal| match goal {
                    Goal::PastMaxInt if hides => Outcome::GivenUp,
                    _ => Outcome::Unreachable,
                }));
            }
        };
        let (mut settled, mut is_rough, mut is_unlike) = (Vec::new(), false, false);
        // A `#sometimes` mostly gets its witness from another engine, and should not slow a proof.
        let claim = |goal: Goal| goal.property().map(|id| search.program().properties()[id].claim);
        let is_proving = self.open.iter().any(|(goal, _)| claim(*goal) == Some(Claim::Never));
        for (at, number) in met {
            let Some(events) = self.events(at, number) else {
                match self.open[at].0 {
                    goal if is_proving && claim(goal) == Some(Claim::Sometimes) => {
                        settled.push((goal, Outcome::SetAside));
                    }
                    _ => is_rough = true,
                }
                continue;
            };
            match self.witness(search, self.open[at].0, &events)? {
                Some(witness) => settled.push((self.open[at].0, Outcome::Reached(witness))),
                None if self.walk.space.automata.scope.group.is_approximate => is_unlike = true,
                // A run of many on a link may have stood for another number.
                None if self.walk.space.has_links() => is_rough = true,
                None => settled.push((self.open[at].0, Outcome::GivenUp)),
            }
        }
        self.open.retain(|(goal, _)| !settled.iter().any(|(other, _)| other == goal));
        self.has_error |= settled.iter().any(|(goal, _)| goal.property().is_none());
        let cap = self.walk.space.counting.cap;
        if is_unlike {
            self.walk = self.walk.without_symmetry();
            for (goal, target) in &mut self.open {
                *target = Target::new(search, *goal);
            }
        } else if is_rough && cap < Counting::MOST {
            self.walk.refine(Counting::new((2 * cap + 1).min(Counting::MOST), false, false));
        } else if is_rough {
            settled.extend(self.end(|_| Outcome::GivenUp));
        }
        Ok(settled)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.open.is_empty()
    }

    /// Whether it has met every state of every run, and no evaluation error.
    pub(super) fn is_proof(&self) -> bool {
        self.is_complete && !self.has_error
    }

    fn end(&mut self, outcome: impl Fn(Goal) -> Outcome) -> Vec<(Goal, Outcome)> {
        self.open.drain(..).map(|(goal, _)| (goal, outcome(goal))).collect()
    }

    /// The events of a window in which the state `number` meets an open goal, if counts allow one.
    fn events(&self, at: usize, number: u32) -> Option<Vec<Event>> {
        let space = &self.walk.space;
        let (state, mut events) = retrace(&self.walk, number);
        let offer = space.offer(&state, &mut Vec::new()).ok()?;
        let (last, records) =
            Inspection::new(space, &state, &offer).ending(&self.open[at], &mut 0)?;
        events.extend(last);
        supplied(&space.automata, &events, &[], &records)
    }

    /// The window of some image of `events` that meets `goal`.
    fn witness(
        &self,
        search: &Search,
        goal: Goal,
        events: &[Event],
    ) -> Result<Option<Trace>, Stop> {
        let (automata, faults) = (&self.walk.space.automata, self.walk.space.network);
        let question = Question { semantics: Semantics::Causal, faults, goal };
        for renaming in 0..automata.scope.group.len() {
            let events = Event::all_renamed(events, automata, renaming);
            if let Some(window) = Player::new(search, automata, faults).window(&events)?
                && search.objection(question, &window)?.is_none()
            {
                return Ok(Some(window));
            }
        }
        Ok(None)
    }
}
