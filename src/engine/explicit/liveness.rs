//! A search for one goal that needs a loop: the causal outputs, or a property of lassos.
//!
//! It visits all states, links them by the moves that could lie on a cycle, and reads the possible
//! endings off the fair components.

use std::collections::VecDeque;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::automata::Automata;
use super::cycles::{Edge, Ending, Graph, components};
use super::graph::Linking;
use super::judged::{Judged, View};
use super::player::Player;
use super::schedule::{Event, retrace, supplied};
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
use crate::model::trace::{Output, Trace};
use crate::program::Mode;

/// The ways of counting that are tried in turn while some ending has no run: the cap, and whether a
/// state covers only those with the same counts.
const COUNTINGS: [(u32, bool); 6] =
    [(2, false), (2, true), (6, false), (6, true), (30, false), (30, true)];

/// From how many components a run is sought for one output. More spares finer counts, and wastes
/// time on outputs that no run has.
const TRIES: usize = 8;

/// What it costs to find the component of an edge, and to replay a fact, in wires.
const WIRES_PER_EDGE: usize = 30;
const WIRES_PER_FACT: usize = 300;

pub(super) enum Finding {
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
    /// The outputs for which it has found a run, and the runs that it has not yet handed over.
    witnessed: FxHashSet<Output>,
    runs: VecDeque<Trace>,
    /// Once the walk has finished.
    analysis: Option<Analysis>,
}

struct Analysis {
    linking: Linking,
    /// Strongly connected components that are still to be judged.
    open: VecDeque<Vec<Edge>>,
    /// A fair component is known by its first state and its ending.
    seen: FxHashSet<(u32, Ending)>,
    /// Each with how often a run was sought for it.
    outputs: IndexMap<Output, usize, FxBuildHasher>,
    is_reported: bool,
}

impl Liveness {
    pub(super) fn new(search: &Search, question: Question) -> Self {
        let scope = Scope::new(search.program(), search.bounds.max_int, &[question.goal]);
        let walk = Walk::new(Space::new(Automata::new(scope), counting(0), question.faults));
        let (target, (witnessed, runs)) = (Target::new(search, question.goal), Default::default());
        Self { walk, question, target, precision: 0, witnessed, runs, analysis: None }
    }

    pub(super) fn advance(&mut self, search: &Search, known: &Known) -> Result<Finding, Stop> {
        if let Some(run) = self.runs.pop_front() {
            return Ok(Finding::Witness(run));
        }
        let Some(analysis) = &mut self.analysis else {
            match self.walk.advance(search, &|_, _, _, _| Vec::new())? {
                Progress::Going(_) => {}
                Progress::Finished => self.begin_analysis(search)?,
                Progress::TooLarge => return Ok(Finding::GivenUp),
            }
            return Ok(Finding::None);
        };
        let waiting = analysis.open.len() * analysis.open.back().map_or(0, |it| 50 + 16 * it.len());
        if analysis.linking.size() + waiting + 200 * analysis.seen.len() > search.settings.memory {
            return Ok(Finding::GivenUp);
        }
        if !analysis.linking.is_done() {
            match analysis.linking.advance(&mut self.walk, search.settings.threads) {
                Some(components) => analysis.open = components.into(),
                None => return Ok(Finding::GivenUp),
            }
        } else if let Some(component) = analysis.open.pop_front() {
            let Some(outputs) =
                analysis.judge(search, &mut self.walk, self.target.as_ref(), component)
            else {
                return Ok(Finding::None);
            };
            self.seek_runs(search, known, outputs)?;
        } else if !std::mem::replace(&mut analysis.is_reported, true) {
            // A stop may have cut the judging of an ending short.
            search.cancel.check()?;
            return Ok(Finding::Bound(analysis.outputs.keys().cloned().collect()));
        } else {
            let mut doubtful = analysis.outputs.keys().filter(|it| !self.witnessed.contains(it));
            if !doubtful.any(|it| known.is_wanted(it)) || self.precision + 1 == COUNTINGS.len() {
                return Ok(Finding::GivenUp);
            }
            self.refine(search);
        }
        Ok(Finding::None)
    }

    fn begin_analysis(&mut self, search: &Search) -> Result<(), Stop> {
        if let Some(target) = &mut self.target {
            self.walk.spent += target.refresh(&self.walk.space.automata, &search.cancel)?;
        }
        let (linking, (open, seen, outputs)) = (Linking::new(&mut self.walk), Default::default());
        self.analysis = Some(Analysis { linking, open, seen, outputs, is_reported: false });
        Ok(())
    }

    fn refine(&mut self, search: &Search) {
        self.precision += usize::from(self.walk.space.counting.cap > 0);
        self.analysis = None;
        let counting = counting(self.precision);
        if counting.is_strict() && self.walk.space.automata.scope.group.len() > 1 {
            self.walk = self.walk.without_symmetry();
            self.target = Target::new(search, self.question.goal);
        }
        self.walk.refine(counting);
    }

    /// Notes the output of each image of a fair component, and seeks a run for those that lack one.
    fn seek_runs(
        &mut self,
        search: &Search,
        known: &Known,
        (component, outputs): Fair,
    ) -> Result<(), Stop> {
        let Some(Analysis { linking, outputs: tries, .. }) = &mut self.analysis else {
            return Ok(());
        };
        let mut wanted = Vec::new();
        for output in outputs.iter().unique() {
            let tried = tries.entry(output.clone()).or_default();
            *tried += 1;
            wanted.extend((*tried <= TRIES && known.is_wanted(output)).then_some(output));
        }
        wanted.retain(|output| !self.witnessed.contains(output));
        if wanted.is_empty() {
            return Ok(());
        }
        let (space @ Space { automata, .. }, mut spent) = (&self.walk.space, 0);
        let (graph, home) =
            (Graph { space, states: &linking.states }, &linking.states[component[0].from as usize]);
        let cycle = graph.cycle(&component, &mut spent).unwrap_or_default();
        let cycle = cycle
            .iter()
            .map(|edge| Event::of(automata, graph.step(edge), graph.taken(edge), 0))
            .collect_vec();
        let renamed = |events: &[Event], renaming| Event::all_renamed(events, automata, renaming);
        let stem = supplied(
            automata,
            &renamed(&retrace(&self.walk, home.number).1, home.renaming),
            &cycle,
            &[],
        );
        for (renaming, output) in outputs.iter().enumerate().filter(|(_, it)| wanted.contains(it)) {
            let Some(stem) =
                stem.as_ref().filter(|_| !cycle.is_empty() && !self.witnessed.contains(output))
            else {
                continue;
            };
            let player = Player::new(search, automata, space.network);
            let Some(lasso) = player.lasso(&renamed(stem, renaming), &renamed(&cycle, renaming))?
            else {
                continue;
            };
            spent += lasso.size() * WIRES_PER_FACT;
            if search.output(self.question.goal, &lasso) == *output
                && search.objection(self.question, &lasso)?.is_none()
            {
                self.witnessed.insert(output.clone());
                self.runs.push_back(lasso);
            }
        }
        self.walk.spent += spent;
        Ok(())
    }
}

/// A fair component that meets the goal, and the output of its image under each renaming.
type Fair = (Vec<Edge>, Vec<Output>);

impl Analysis {
    /// Leaves for later the parts of `component` that may be fair, or have other endings.
    fn judge(
        &mut self,
        search: &Search,
        walk: &mut Walk,
        target: Option<&Target>,
        component: Vec<Edge>,
    ) -> Option<Fair> {
        let Walk { space, spent, .. } = walk;
        let component = match component.iter().any(|edge| edge.renaming != 0) {
            true => self.linking.lift(space, &component),
            false => component,
        };
        let graph = Graph { space, states: &self.linking.states };
        let fair = graph.fair_part(&component, spent);
        if fair.len() < component.len() {
            components(&fair).into_iter().for_each(|part| self.open.push_front(part));
            return None;
        }
        let ending = graph.ending(&component);
        self.seen.insert((component[0].from, ending.clone())).then_some(())?;
        let (is_met, limits) = match target {
            Some(Target { judged: Some(judged), property, .. }) => {
                judging(judged, property.mode, space, graph.state(&component[0]), &ending)
            }
            Some(target) => meeting(target, graph.state(&component[0]), &ending),
            None => {
                let Automata { watched, facts, scope, .. } = &space.automata;
                let is_output =
                    |it: &u32| scope.program.signature(facts[watched[*it].1].relation).output;
                (true, ending.passing().filter(is_output).map(|it| vec![(it, true)]).collect())
            }
        };
        // A run that keeps to the steps with, or without, some facts has another ending.
        for limit in limits {
            let keeps = |edge: &&Edge| {
                limit.iter().all(|&(fact, holds)| {
                    space.automata.watched[fact].0 != graph.node(edge)
                        || graph.view(edge)[fact as usize] == holds
                })
            };
            *spent += component.len() * WIRES_PER_EDGE;
            self.open.extend(components(&component.iter().filter(keeps).copied().collect_vec()));
        }
        let outputs = (0..space.automata.scope.group.len()).map(|renaming| match target {
            Some(_) => Output::default(),
            None => output(search, &space.automata, &ending, renaming),
        });
        is_met.then(|| (component, outputs.collect()))
    }
}

fn counting(precision: usize) -> Counting {
    let (cap, is_strict) = COUNTINGS[precision];
    Counting::new(cap, true, is_strict)
}

fn output(search: &Search, automata: &Automata, ending: &Ending, renaming: usize) -> Output {
    let (program, Automata { watched, facts, scope, .. }) = (search.program(), automata);
    let always = ending
        .always
        .ones()
        .map(|fact| watched[watched.image(fact as u32, renaming, &scope.group)]);
    let derived = always.filter(|(_, fact)| {
        let signature = program.signature(facts[*fact].relation);
        signature.derived && signature.output
    });
    let name = |node: NodeId| search.bounds.per_node.then(|| program.nodes()[node].name);
    Output::new(derived.map(|(node, fact)| (name(node), facts[fact].clone())))
}

/// Whether `ending` meets the property. If not, the ways in which a part of its component could:
/// each lists facts that must be at all steps of their node, or at none.
fn meeting(
    target: &Target,
    state: &State,
    Ending { always, sometimes }: &Ending,
) -> (bool, Vec<Vec<(u32, bool)>>) {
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
        let unmet =
            instance.iter().flat_map(|it| if is_finally { &it.present } else { &it.absent });
        let unmet = unmet.filter(|fact| sometimes[**fact as usize] && !always[**fact as usize]);
        let limit = unmet.map(|fact| (*fact, is_finally)).collect_vec();
        if limit.is_empty() {
            return (true, Vec::new());
        }
        limits.push(limit);
    }
    (false, limits.into_iter().unique().collect())
}

/// As [`meeting`], for a property with view rules. Any fact that they read may make the difference.
fn judging(
    judged: &Judged,
    mode: Mode,
    space: &Space,
    state: &State,
    ending: &Ending,
) -> (bool, Vec<Vec<(u32, bool)>>) {
    let (is_finally, is_read) =
        (mode == Mode::Finally, |it: &u32| judged.reads_watched(&space.automata, *it));
    let in_view = if is_finally { &ending.always } else { &ending.sometimes };
    let view = View {
        watched: in_view.ones().map(|it| it as u32).filter(is_read).collect(),
        tokens: Vec::new(),
        crashed: space
            .locals(state)
            .iter()
            .positions(|local| *local == CRASHED)
            .map(NodeId::new)
            .collect(),
    };
    match judged.is_met(&space.automata, &view) {
        true => (true, Vec::new()),
        false => {
            (false, ending.passing().filter(is_read).map(|it| vec![(it, is_finally)]).collect())
        }
    }
}
