//! A search for one goal that needs a loop: the causal outputs, or a property of lassos.
//!
//! It visits all states, links them by the moves that could lie on a cycle, and reads the possible
//! endings off the fair components.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::automata::Automata;
use super::cycles::{Edge, Ending, Graph, components};
use super::orbits::Group;
use super::schedule::{Event, Player, retrace, supplied};
use super::scope::Scope;
use super::space::Space;
use super::state::{CRASHED, Counting, State};
use super::target::{Demand, Target};
use super::walk::{Progress, Walk};
use crate::cancel::Stop;
use crate::data::NodeId;
use crate::encode::Question;
use crate::engine::Search;
use crate::engine::interface::Known;
use crate::ground::SymbolicRules;
use crate::model::trace::{Output, Trace};
use crate::pool;
use crate::program::{Components, Mode};

/// The ways of counting that are tried in turn while some ending has no run: the cap, and whether a
/// state covers only those with the same counts.
const COUNTINGS: [(u32, bool); 6] = [(2, false), (2, true), (6, false), (6, true), (30, false), (30, true)];

/// From how many components a run is sought for one output. More spares finer counts, and wastes
/// time on outputs that no run has.
const TRIES: usize = 8;

/// The states that one turn links, and that a thread takes at a time.
const LINKS_PER_TURN: usize = 4096;
const CHUNK: usize = 128;

/// What it costs to link a move, and to find the component of an edge, in wires.
const WIRES_PER_LINK: usize = 80;
const WIRES_PER_EDGE: usize = 30;

pub(super) enum News {
    None,
    Witness(Trace),
    /// No fair run that meets the goal has another output.
    Bound(Vec<Output>),
    GivenUp,
}

pub(super) struct Liveness {
    pub(super) walk: Walk,
    question: Question,
    target: Option<Target>,
    /// The position in [`COUNTINGS`].
    precision: usize,
    /// Once the walk has finished.
    analysis: Option<Analysis>,
}

#[derive(Default)]
struct Analysis {
    states: Vec<(u32, State)>,
    /// The moves whose node could come back to the state that they leave.
    cyclic: FixedBitSet,
    linked: usize,
    edges: Vec<Edge>,
    /// Strongly connected components that are still to be judged.
    open: VecDeque<Vec<Edge>>,
    /// A fair component is known by its first state and its ending.
    seen: FxHashSet<(u32, Ending)>,
    /// Each with how often a run was sought for it, or `None` once one was found.
    outputs: IndexMap<Output, Option<usize>, FxBuildHasher>,
    is_reported: bool,
}

impl Liveness {
    pub(super) fn new(search: &Search, question: Question) -> Self {
        let program = search.program();
        // Fairness is owed to each node and channel by name, so states are not merged with their images.
        let scope = Scope::new(program, search.bounds.max_int, &[question.goal], Group::trivial(program));
        let space = Space::new(Automata::new(scope), counting(0), question.faults);
        let target = Target::new(&space.automata, question.goal);
        Self { walk: Walk::new(space), question, target, precision: 0, analysis: None }
    }

    pub(super) fn advance(
        &mut self,
        search: &Search,
        rules: &SymbolicRules<'_>,
        known: &Known,
    ) -> Result<News, Stop> {
        let Some(analysis) = &mut self.analysis else {
            match self.walk.advance(search, rules, &|_, _, _, _| Vec::new())? {
                Progress::Going(_) => {}
                Progress::Finished => self.begin_analysis(search)?,
                Progress::TooLarge => return Ok(News::GivenUp),
            }
            return Ok(News::None);
        };
        if analysis.linked < analysis.states.len() {
            self.walk.spent += analysis.link(&self.walk, search.settings.threads);
            let fits = 100 * analysis.edges.len() + 200 * analysis.states.len() < search.settings.memory;
            return Ok(if fits { News::None } else { News::GivenUp });
        }
        if let Some(component) = analysis.open.pop_front() {
            return self.judge(search, &component, known);
        }
        if !std::mem::replace(&mut analysis.is_reported, true) {
            return Ok(News::Bound(analysis.outputs.keys().cloned().collect()));
        }
        let mut doubtful = analysis.outputs.iter().filter(|(_, tries)| tries.is_some());
        if !doubtful.any(|(output, _)| known.is_wanted(output)) || self.precision + 1 == COUNTINGS.len() {
            return Ok(News::GivenUp);
        }
        (self.precision, self.analysis) = (self.precision + 1, None);
        self.walk.restart(counting(self.precision));
        Ok(News::None)
    }

    fn begin_analysis(&mut self, search: &Search) -> Result<(), Stop> {
        let automata = &self.walk.space.automata;
        if let Some(target) = &mut self.target {
            self.walk.spent += target.refresh(automata, &search.cancel)?;
        }
        let locals = Components::new(automata.moves.iter().map(|step| (step.from, step.next)).unique());
        let cyclic = automata.moves.iter().positions(|it| locals.shared(it.from, it.next).is_some());
        let (states, cyclic) = (self.walk.store.states(), cyclic.collect());
        self.analysis = Some(Analysis { states, cyclic, ..Analysis::default() });
        Ok(())
    }

    fn judge(&mut self, search: &Search, component: &[Edge], known: &Known) -> Result<News, Stop> {
        let Some(analysis) = &mut self.analysis else { return Ok(News::None) };
        let Walk { space, spent, .. } = &mut self.walk;
        let graph = Graph { space, states: &analysis.states };
        let fair = graph.fair_part(component, spent);
        if fair.len() < component.len() {
            components(&fair).into_iter().for_each(|part| analysis.open.push_front(part));
            return Ok(News::None);
        }
        let ending = graph.ending(component);
        if !analysis.seen.insert((component[0].from, ending.clone())) {
            return Ok(News::None);
        }
        let (output, limits) = match &self.target {
            Some(target) => meeting(target, graph.state(&component[0]), &ending),
            None => {
                let further = ending.sometimes.difference(&ending.always).map(|it| vec![(it as u32, true)]);
                (Some(output(search, &space.automata, &ending)), further.collect())
            }
        };
        // A run that keeps to the steps with, or without, some facts has another ending.
        for limit in limits {
            let keeps = |edge: &&Edge| {
                limit.iter().all(|&(fact, holds)| {
                    space.automata.watched[fact].0 != graph.node(edge) || graph.view(edge)[fact as usize] == holds
                })
            };
            *spent += component.len() * WIRES_PER_EDGE;
            analysis.open.extend(components(&component.iter().filter(keeps).copied().collect_vec()));
        }
        let waiting = analysis.open.len() * (component.len() * 12 + 50);
        if waiting + analysis.seen.len() * 200 > search.settings.memory {
            return Ok(News::GivenUp);
        }
        let Some(output) = output else { return Ok(News::None) };
        let is_wanted = known.is_wanted(&output);
        let tries = analysis.outputs.entry(output.clone()).or_insert(Some(0));
        let Some(tried) = tries.filter(|tried| is_wanted && *tried < TRIES) else { return Ok(News::None) };
        *tries = Some(tried + 1);
        let Some(cycle) = graph.cycle(component, spent) else { return Ok(News::None) };
        let (space, number) = (&self.walk.space, analysis.states[component[0].from as usize].0);
        let step = |edge: &Edge| Event::of(&space.automata, &space.automata.moves[edge.by as usize], 0);
        let cycle = cycle.iter().map(step).collect_vec();
        let Some(stem) = supplied(&retrace(&self.walk, number).1, &cycle, &[]) else { return Ok(News::None) };
        let lasso = Player::new(search, &space.automata, space.network).lasso(&stem, &cycle)?;
        let Some(lasso) = lasso else { return Ok(News::None) };
        self.walk.spent += lasso.size() * WIRES_PER_LINK;
        if search.output(self.question.goal, &lasso) != output || search.objection(self.question, &lasso)?.is_some() {
            return Ok(News::None);
        }
        analysis.outputs.insert(output, None);
        Ok(News::Witness(lasso))
    }
}

impl Analysis {
    /// Adds the edges of some more states, and returns the wires that this took.
    fn link(&mut self, Walk { space, store, .. }: &Walk, threads: usize) -> usize {
        let end = self.states.len().min(self.linked + LINKS_PER_TURN);
        let chunks = pool::map(threads, (end - self.linked).div_ceil(CHUNK), &|chunk| {
            let (mut edges, mut inboxes) = (Vec::new(), Vec::new());
            for from in (self.linked + chunk * CHUNK..end).take(CHUNK) {
                let state = &self.states[from].1;
                let offer = space.offer(state, &mut inboxes).expect("each state was expanded");
                let moves = offer.iter().flat_map(|menu| space.enabled(state, menu));
                for (by, step) in moves.filter(|(by, _)| self.cyclic[*by as usize]) {
                    let next = space.after_step(state, step, 0);
                    let to = if next.key == state.key && space.counting.covers(&state.words, &next.words) {
                        from
                    } else {
                        let cover = store.cover(&next, &mut 0).expect("each successor is covered");
                        self.states.partition_point(|(number, _)| *number < cover)
                    };
                    edges.push(Edge { from: from as u32, to: to as u32, by });
                }
            }
            edges
        });
        let before = self.edges.len();
        self.edges.extend(chunks.into_iter().flatten());
        let mut spent = (end - self.linked + self.edges.len() - before) * WIRES_PER_LINK;
        self.linked = end;
        if end == self.states.len() {
            spent += self.edges.len() * WIRES_PER_EDGE;
            self.open = components(&std::mem::take(&mut self.edges)).into();
        }
        spent
    }
}

fn counting(precision: usize) -> Counting {
    let (cap, is_strict) = COUNTINGS[precision];
    Counting::new(cap, true, is_strict)
}

fn output(search: &Search, automata: &Automata, ending: &Ending) -> Output {
    let program = search.program();
    let facts = ending.always.ones().map(|fact| automata.watched[fact as u32]);
    let facts = facts.map(|(node, fact)| (node, &automata.facts[fact]));
    let facts = facts.filter(|(_, fact)| program.signature(fact.relation).derived);
    let name = |node: NodeId| search.bounds.per_node.then(|| program.nodes()[node].name);
    Output::new(facts.map(|(node, fact)| (name(node), fact.clone())))
}

/// The empty output if `ending` meets the property. Otherwise, the ways in which a part of its
/// component could: each lists facts that must be at all steps of their node, or at none.
fn meeting(
    target: &Target,
    state: &State,
    Ending { always, sometimes }: &Ending,
) -> (Option<Output>, Vec<Vec<(u32, bool)>>) {
    let is_finally = target.property.mode == Mode::Finally;
    let mut limits = Vec::new();
    for instance in target.instances(sometimes.ones().map(|fact| fact as u32)) {
        let is_possible = |Demand { node, present, absent }: &Demand| {
            state.key[node.index()] != CRASHED
                && present.iter().all(|fact| sometimes[*fact as usize])
                && !absent.iter().any(|fact| always[*fact as usize])
        };
        if !instance.iter().all(is_possible) {
            continue;
        }
        let unmet = instance.iter().flat_map(|it| if is_finally { &it.present } else { &it.absent });
        let unmet = unmet.filter(|fact| sometimes[**fact as usize] && !always[**fact as usize]);
        let limit = unmet.map(|fact| (*fact, is_finally)).collect_vec();
        if limit.is_empty() {
            return (Some(Output::default()), Vec::new());
        }
        limits.push(limit);
    }
    (None, limits.into_iter().unique().collect())
}
