//! Abstraction refinement: relaxations of growing precision, each of which has every window and
//! perhaps more. One that has no more outputs to offer gives a bound, and the next takes over.

use itertools::Itertools;

use super::instance::{Encoding, Instance, Offer};
use super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn};
use super::{Query, Search, SearchError};
use crate::encode::Goal;
use crate::encode::tuned::{Decomposition, Precision, summary};
use crate::ground::Circuit;
use crate::model::trace::{Output, Semantics};
use crate::program::Mode;

pub(super) const ENTRY: Entry = Entry { handles: summary::handles, start: Start::OnCircuit(start) };

/// The summaries of the program without the values that it only passes on.
pub(super) const BLURRED: Entry =
    Entry { handles: summary::handles, start: Start::OnProgram(start_blurred) };

/// A relaxation rests while this many of its offers have no witness. More lets a weak one go on to
/// a bound with many outputs, at the cost of the stronger ones.
const MOST_DOUBTS: usize = 32;

/// A summary of so many literals, most of which compare its snapshots, is first tried without those.
const LARGE_SUMMARY: usize = 200_000;

struct Refinement<'a> {
    /// Weakest first, each with the outputs that it has offered.
    relaxations: Vec<(Instance<'a>, Vec<Output>)>,
    /// What those that have been dropped had spent.
    spent: usize,
    decomposition: &'a Decomposition,
}

fn start<'a>(search: &'a Search, query: &'a Query, circuit: &'a Circuit) -> Started<'a> {
    relaxations(search, query, circuit, search.bounds.has_horizon())
}

fn start_blurred<'a>(search: &'a Search, query: &'a Query) -> Started<'a> {
    if !matches!(query.question.goal, Goal::Outputs | Goal::Property(_)) {
        return Ok(None);
    }
    let variant = || Some(Box::new(search.of_variant(&search.program().blurred()?, search.bounds)));
    let Some(blurred) = search.blurred.get_or_init(variant) else { return Ok(None) };
    // A value that passes the bound there does so here too, which is an evaluation error.
    let circuit = blurred.try_grounding(0, Semantics::Sz)?;
    circuit.map_or(Ok(None), |circuit| relaxations(blurred, query, circuit, false))
}

fn relaxations<'a>(
    search: &'a Search,
    query: &'a Query,
    circuit: &'a Circuit,
    has_time: bool,
) -> Started<'a> {
    let decomposition =
        || search.profiler().time("decomposition", || Decomposition::new(circuit, &search.cancel));
    let shared = &search.decompositions[usize::from(circuit.follows_values)];
    let decomposition = shared.get_or_init(decomposition).as_ref().map_err(Clone::clone)?;
    // The summary without causality has nothing to add to a bound that came from it.
    let summaries = [Semantics::Sz, query.question.semantics].into_iter().dedup();
    let summaries = summaries.skip(usize::from(query.among.is_some()));
    let horizon = search.bounds.horizon;
    let windows = [Precision::Flow, Precision::Counted, Precision::Ordered];
    let windows = windows.into_iter().filter(|_| has_time);
    let windows = windows.map(|precision| Encoding::Window { precision, horizon });
    let is_large = decomposition.size(true) >= LARGE_SUMMARY.max(4 * decomposition.size(false));
    let outline = (is_large && query.among.is_none()).then_some(Encoding::Outline(decomposition));
    let summaries = summaries.map(|semantics| Encoding::Summary(decomposition, semantics));
    // A summary reads a property with no mode at the end of a node's steps, which under SZ is not enough.
    let reads_any_step = query.question.semantics == Semantics::Sz
        && query
            .question
            .goal
            .property()
            .is_some_and(|id| search.program().properties()[id].mode == Mode::Now);
    let encodings = outline.into_iter().chain(summaries).filter(|_| !reads_any_step).chain(windows);
    let relaxation = |it| (Instance::new(search, circuit, query.question, it), Vec::new());
    Ok(Some(Box::new(Refinement {
        relaxations: encodings.map(relaxation).collect(),
        spent: 0,
        decomposition,
    })))
}

impl Refinement<'_> {
    /// When the next relaxation is due, and its place. Most effort goes to the *leader*, the weakest
    /// one whose offers all have a witness, since it could end the search alone.
    fn next(&self, known: &Known) -> Option<(usize, usize)> {
        let doubts = |offers: &[Output]| offers.iter().filter(|it| known.is_wanted(it)).count();
        let doubts = self.relaxations.iter().map(|(_, offers)| doubts(offers)).collect_vec();
        let leader = doubts.iter().position(|open| *open == 0).unwrap_or(doubts.len());
        let turns = self.relaxations.iter().enumerate().filter_map(|(at, (instance, _))| {
            let weight = match at.checked_sub(leader) {
                None if doubts[at] < MOST_DOUBTS => 2,
                Some(0) => 1,
                Some(1) => 6,
                _ => return None,
            };
            Some((instance.due().saturating_mul(weight), at))
        });
        turns.min()
    }
}

impl Engine for Refinement<'_> {
    fn announce(&self, known: &mut Known) {
        known.replaces_memory |= !self.decomposition.is_monotone();
    }

    fn turn(&self, known: &Known) -> Option<Turn> {
        let (due, at) = self.next(known)?;
        let spent: usize = self.relaxations.iter().map(|(instance, _)| instance.spent).sum();
        let (next, _) = &self.relaxations[at];
        let spent = (self.spent + spent - next.spent).saturating_add(next.due());
        Some(Turn { name: next.encoding.name(), spent, due, is_timed: true })
    }

    fn work(&mut self, known: &Known, budget: usize) -> Result<Answer, SearchError> {
        let Some((_, at)) = self.next(known) else { return Ok(Answer::NotYet) };
        let (instance, offers) = &mut self.relaxations[at];
        Ok(match instance.work(known, budget)? {
            Offer::Nothing => Answer::NotYet,
            Offer::Output(output, run) => {
                offers.push(output.clone());
                Answer::Candidate(Some(output), run.and_then(|mut run| run.pair().then_some(run)))
            }
            Offer::Exhausted => {
                let bound = Answer::Bound(std::mem::take(offers), instance.validity());
                self.spent += self.relaxations.drain(..=at).map(|(it, _)| it.spent).sum::<usize>();
                bound
            }
        })
    }
}
