//! One search for all the goals that need no loop: evaluation errors, and properties of prefixes.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::automata::{Automata, Menu, Sight, Tokens};
use super::schedule::{Event, Player, retrace, supplied};
use super::scope::Scope;
use super::space::Space;
use super::state::{Counting, State};
use super::target::{Demand, Target};
use super::walk::{Progress, Walk};
use crate::cancel::Stop;
use crate::data::NodeId;
use crate::encode::{Goal, Question};
use crate::engine::Search;
use crate::model::Network;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Mode, Program};

/// What it costs to try an instance of a property, in wires.
const WIRES_PER_INSTANCE: usize = 3;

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

/// The last steps of a window that meets a goal, and the records that it needs.
type Ending = (Vec<Event>, Vec<u32>);

impl Safety {
    /// A search for all goals, or for one that such a search has `set_aside`.
    pub(super) fn new(search: &Search, set_aside: Option<Goal>) -> Self {
        let program = search.program();
        let goals = set_aside.map_or_else(|| Self::goals(program), |goal| vec![goal]);
        let automata = Automata::new(Scope::new(program, search.bounds.max_int, &goals));
        // In a window, a lost message is only slow, and so is a node that has crashed.
        let counting = Counting::new(1, false, false);
        let mut walk = Walk::new(Space::new(automata, counting, Network::default()));
        if set_aside.is_some() {
            walk.refine(counting);
        }
        let open = goals.into_iter().map(|goal| (goal, Target::new(program, goal)));
        Self { open: open.collect(), walk, has_error: false, is_complete: false }
    }

    pub(super) fn goals(program: &Program) -> Vec<Goal> {
        let mut goals = vec![Goal::Arithmetic, Goal::PastMaxInt];
        for (id, property) in program.properties().iter_enumerated() {
            if !property.mode.on_lassos() && property.assertion.is_none() {
                goals.push(Goal::Property(id));
                goals
                    .extend(property.body.has_arithmetic().then_some(Goal::PropertyArithmetic(id)));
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
                None => settled.push((self.open[at].0, Outcome::GivenUp)),
            }
        }
        self.open.retain(|(goal, _)| !settled.iter().any(|(other, _)| other == goal));
        self.has_error |= settled.iter().any(|(goal, _)| goal.property().is_none());
        let cap = self.walk.space.counting.cap;
        if is_unlike {
            self.walk = self.walk.without_symmetry();
            for (goal, target) in &mut self.open {
                *target = Target::new(search.program(), *goal);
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
        supplied(&events, &[], &records)
    }

    /// The window of some image of `events` that meets `goal`.
    fn witness(
        &self,
        search: &Search,
        goal: Goal,
        events: &[Event],
    ) -> Result<Option<Trace>, Stop> {
        let (automata, faults) = (&self.walk.space.automata, Network::default());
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

/// What the next steps from one state can show.
struct Inspection<'a> {
    space: &'a Space,
    state: &'a State,
    offer: &'a [&'a Menu],
    /// The watched facts that any of them has.
    visible: FixedBitSet,
}

impl<'a> Inspection<'a> {
    fn new(space: &'a Space, state: &'a State, offer: &'a [&'a Menu]) -> Self {
        let mut inspection = Self { space, state, offer, visible: FixedBitSet::new() };
        let mut visible = FixedBitSet::with_capacity(space.automata.watched.len());
        for (_, sight) in offer.iter().flat_map(|menu| inspection.sights(menu)) {
            if let Sight::View(view) = sight {
                visible.union_with(&space.automata.views[*view as usize]);
            }
        }
        inspection.visible = visible;
        inspection
    }

    fn sights(&self, menu: &'a Menu) -> impl Iterator<Item = &'a (Tokens, Sight)> + use<'a> {
        let (counting, words) = (self.space.counting, &self.state.words);
        menu.sights.iter().filter(move |(received, _)| counting.has_all(words, received))
    }

    /// A step of `node` whose sight is `wanted`.
    fn step(&self, node: NodeId, wanted: impl Fn(Sight) -> bool) -> Option<Event> {
        let (received, _) =
            self.sights(self.offer[node.index()]).find(|(_, sight)| wanted(*sight))?;
        Some(Event::receiving(node, received.clone()))
    }

    fn ending(&self, (goal, target): &(Goal, Option<Target>), spent: &mut usize) -> Option<Ending> {
        let (Space { automata, counting, .. }, words) = (self.space, &self.state.words);
        let Some(target) = target else {
            let error =
                if *goal == Goal::Arithmetic { Sight::BadArithmetic } else { Sight::PastMaxInt };
            let mut nodes = (0..self.offer.len()).map(NodeId::new);
            return Some((
                vec![nodes.find_map(|node| self.step(node, |it| it == error))?],
                Vec::new(),
            ));
        };
        if target.property.mode == Mode::Ever {
            let instances = target.instances(counting.tokens(words));
            let instance =
                instances.inspect(|_| *spent += WIRES_PER_INSTANCE).find(|instance| {
                    instance.iter().all(|demand| counting.has_all(words, &demand.present))
                })?;
            return Some((
                Vec::new(),
                instance.iter().flat_map(|it| &it.present).copied().collect(),
            ));
        }
        let step = |Demand { node, present, absent }: &Demand| {
            self.step(*node, |sight| {
                let Sight::View(view) = sight else { return false };
                let has = |fact: &u32| automata.views[view as usize][*fact as usize];
                present.iter().all(has) && !absent.iter().any(has)
            })
        };
        let instances = target.instances(self.visible.ones().map(|fact| fact as u32));
        let mut instances =
            instances.inspect(|_| *spent += WIRES_PER_INSTANCE).filter(|instance| {
                instance
                    .iter()
                    .flat_map(|demand| &demand.present)
                    .all(|fact| self.visible[*fact as usize])
            });
        Some((instances.find_map(|instance| instance.iter().map(step).collect())?, Vec::new()))
    }
}
