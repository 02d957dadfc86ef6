//! What the next steps from one state can show.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;

use super::judged::{Judged, View};
use super::links::Taking;
use super::moves::{Menu, Needs, Observation};
use super::schedule::{Event, EventKind};
use super::space::Space;
use super::state::State;
use super::target::{Demand, Target};
use crate::data::NodeId;
use crate::encode::Goal;
use crate::program::Mode;

/// What it costs to try an instance of a property, and to look up a view, in wires.
const WIRES_PER_INSTANCE: usize = 3;
const WIRES_PER_VIEW: usize = 100;

/// The last events of a window that meets a goal, and the records that it needs.
pub(super) type Ending = (Vec<Event>, Vec<u32>);

pub(super) struct Inspection<'a> {
    space: &'a Space,
    state: &'a State,
    /// The menu and the takings of each node that lives.
    nodes: Vec<(&'a Menu, Vec<Taking>)>,
    /// The watched facts that any next step has.
    visible: FixedBitSet,
}

impl<'a> Inspection<'a> {
    pub(super) fn new(space: &'a Space, state: &'a State, offer: &'a [&'a Menu]) -> Self {
        // Where there are too many takings, the walk gives up.
        let nodes =
            offer.iter().map(|menu| (*menu, space.takings(state, menu.node).unwrap_or_default()));
        let mut inspection =
            Self { space, state, nodes: nodes.collect(), visible: FixedBitSet::new() };
        let mut visible = FixedBitSet::with_capacity(space.automata.watched.len());
        for (_, _, observation) in offer.iter().flat_map(|menu| inspection.observations(menu.node))
        {
            if let Observation::View(view) = observation {
                visible.union_with(&space.automata.views[view as usize]);
            }
        }
        inspection.visible = visible;
        inspection
    }

    fn observations(&self, node: NodeId) -> impl Iterator<Item = (&Needs, &Taking, Observation)> {
        self.nodes.iter().filter(move |(menu, _)| menu.node == node).flat_map(
            move |(menu, takings)| {
                takings.iter().flat_map(move |taking| {
                    let observations = menu.observations.iter().filter(move |(it, _)| {
                        self.space.allows(self.state, [&it.received, &it.refused], taking)
                    });
                    observations.map(move |(needs, observation)| (needs, taking, *observation))
                })
            },
        )
    }

    /// A step of `node` whose observation is `wanted`.
    fn step(&self, node: NodeId, wanted: impl Fn(Observation) -> bool) -> Option<Event> {
        let (needs, taking, _) =
            self.observations(node).find(|(.., observation)| wanted(*observation))?;
        Some(step(node, needs, taking))
    }

    pub(super) fn ending(
        &self,
        (goal, target): &(Goal, Option<Target>),
        spent: &mut usize,
    ) -> Option<Ending> {
        let (Space { automata, counting, .. }, words) = (self.space, &self.state.words);
        let Some(target) = target else {
            let error = if *goal == Goal::Arithmetic {
                Observation::BadArithmetic
            } else {
                Observation::PastMaxInt
            };
            let step =
                self.nodes.iter().find_map(|(menu, _)| self.step(menu.node, |it| it == error))?;
            return Some((vec![step], Vec::new()));
        };
        match (&target.judged, target.property.mode) {
            (Some(judged), Mode::Ever) => {
                *spent += WIRES_PER_VIEW;
                let view = View {
                    tokens: counting
                        .tokens(words)
                        .filter(|it| judged.reads_token(automata, *it))
                        .collect(),
                    ..View::default()
                };
                return judged.is_met(automata, &view).then(|| (Vec::new(), view.tokens));
            }
            (Some(judged), _) => return Some((self.cut(judged, spent)?, Vec::new())),
            (None, Mode::Ever) => {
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
            (None, _) => {}
        }
        let step = |Demand { node, present, absent }: &Demand| {
            self.step(*node, |observation| {
                let Observation::View(view) = observation else { return false };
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

    /// One step of every node that together meet the goal, and then the losses that this needs.
    fn cut(&self, judged: &Judged, spent: &mut usize) -> Option<Vec<Event>> {
        let automata = &self.space.automata;
        (self.nodes.len() == self.space.nodes()).then_some(())?;
        let options = self.nodes.iter().map(|(Menu { node, .. }, _)| {
            let mut options = IndexMap::new();
            for (needs, taking, observation) in self.observations(*node) {
                let Observation::View(view) = observation else { continue };
                let watched = automata.views[view as usize]
                    .ones()
                    .map(|it| it as u32)
                    .filter(|it| judged.reads_watched(automata, *it));
                let flying = taking.left.items().map(|(_, token)| token);
                let flying = flying.filter(|it| {
                    automata.tokens[*it].node == *node && judged.reads_token(automata, *it)
                });
                options
                    .entry((watched.collect_vec(), flying.sorted_unstable().dedup().collect_vec()))
                    .or_insert((*node, needs, taking));
            }
            options.into_iter().collect_vec()
        });
        let options = options.collect_vec();
        for cut in options.iter().map(|it| it.iter()).multi_cartesian_product() {
            let flying = cut.iter().flat_map(|((_, flying), _)| flying).copied().collect_vec();
            let mut view = View {
                watched: cut.iter().flat_map(|((watched, _), _)| watched).copied().collect(),
                ..View::default()
            };
            for lost in flying.iter().copied().filter(|it| automata.tokens[*it].is_lossy).powerset()
            {
                (!judged.is_stopped()).then_some(())?;
                *spent += WIRES_PER_VIEW;
                view.tokens = flying.iter().copied().filter(|it| !lost.contains(it)).collect();
                if judged.is_met(automata, &view) {
                    let steps =
                        cut.iter().map(|(_, (node, needs, taking))| step(*node, needs, taking));
                    return Some(
                        steps
                            .chain([Event {
                                lost: lost.into(),
                                ..Event::new(NodeId::new(0), EventKind::Loss)
                            }])
                            .collect(),
                    );
                }
            }
        }
        None
    }
}

fn step(node: NodeId, needs: &Needs, taking: &Taking) -> Event {
    Event { needs: needs.clone(), taken: taking.taken.clone(), ..Event::new(node, EventKind::Step) }
}
