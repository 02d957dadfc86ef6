//! The tuned search. Witnesses bound the answer from below and relaxations from above, and they
//! take turns until the bounds meet. Only the exact encoding at the full horizon is sure to end it.

#[cfg(test)]
mod tests;
mod turn;

use itertools::Itertools;

use self::turn::{EXPLORED_AT_ONCE, Turn};
use super::explore::{Exploration, Outcome};
use super::rung::{Encoding, Known, Offer, Rung};
use super::simulate::Simulation;
use super::{Query, Reliance, Search, SearchError, Tally};
use crate::encode::Goal;
use crate::encode::tuned::Precision;
use crate::ground::{Circuit, Signal};
use crate::model::trace::{Output, Semantics, Trace};

const FIRST_HORIZON: usize = 3;

/// Leaves the search open when no step can go on within `effort` units.
pub(super) fn find(
    search: &Search,
    circuit: &Circuit,
    query: &Query,
    tally: &Tally,
    effort: usize,
) -> Result<(), SearchError> {
    if is_ruled_out(search, circuit, query)? {
        tally.exhaust_relying_on(Reliance::Circuit, "grounding");
        return Ok(());
    }
    let mut squeeze = Squeeze::new(search, circuit, query, tally)?;
    while tally.len() < query.most {
        if squeeze
            .known
            .bounds
            .last()
            .is_some_and(|bound| !bound.iter().any(|output| squeeze.is_wanted(output)))
        {
            tally.exhaust_relying_on(squeeze.reliance, squeeze.bounded_by);
            break;
        }
        let (due, turn) = squeeze.whose_turn();
        match turn {
            _ if due > effort => break,
            Turn::Simulation => squeeze.simulate()?,
            Turn::Exploration => squeeze.explore()?,
            Turn::Exact => squeeze.solve_exactly()?,
            Turn::Relaxation(at) => squeeze.relax(at)?,
        }
    }
    Ok(())
}

fn is_ruled_out(search: &Search, circuit: &Circuit, query: &Query) -> Result<bool, SearchError> {
    let mut nodes = circuit.nodes.iter();
    Ok(match (query.question.goal, query.question.semantics) {
        (Goal::Arithmetic, _) => nodes.all(|node| node.bad_arithmetic == Signal::FALSE),
        (Goal::PastMaxInt, Semantics::Sz) => nodes.all(|node| node.past_max_int == Signal::FALSE),
        (Goal::PastMaxInt, Semantics::Causal) => {
            !circuit.may_causally_pass_max_int(search.bounds.horizon, &search.cancel)?
        }
        (Goal::Property(id), _) => circuit.queries[id].matches.is_empty(),
        (Goal::PropertyArithmetic(id), _) => circuit.queries[id].failures.is_empty(),
        (Goal::Outputs | Goal::Prefixes, _) => false,
    })
}

struct Relaxation<'a> {
    rung: Rung<'a>,
    /// What it has offered without a witness.
    doubts: Vec<Output>,
}

struct Squeeze<'a> {
    search: &'a Search,
    circuit: &'a Circuit,
    query: &'a Query,
    tally: &'a Tally,
    known: Known,
    /// The kind of work that gave the last of the bounds.
    bounded_by: &'static str,
    /// The most that any of the bounds relies on.
    reliance: Reliance,
    /// A relaxation has ended with offers that may be real.
    has_candidates: bool,
    simulation: Simulation<'a>,
    /// Until it has had its say.
    exploration: Option<Exploration<'a>>,
    /// At a horizon that grows.
    exact: Rung<'a>,
    /// Weakest first.
    ladder: Vec<Relaxation<'a>>,
}

impl<'a> Squeeze<'a> {
    fn new(
        search: &'a Search,
        circuit: &'a Circuit,
        query: &'a Query,
        tally: &'a Tally,
    ) -> Result<Self, SearchError> {
        let horizon = search.bounds.horizon;
        let relaxation = |encoding| Relaxation {
            rung: Rung::new(circuit, query.question, encoding),
            doubts: Vec::new(),
        };
        let windows = [Precision::Flow, Precision::Counted, Precision::Ordered];
        let ladder = windows.map(|precision| Encoding::Window { precision, horizon });
        let outline = search.outline(circuit)?;
        let summaries = [Semantics::Sz, query.question.semantics].into_iter().dedup();
        let summaries = summaries.skip(usize::from(query.among.is_some()));
        let ladder = summaries.map(|semantics| Encoding::Summary(outline, semantics)).chain(ladder);
        let first =
            Encoding::Window { precision: Precision::Paired, horizon: FIRST_HORIZON.min(horizon) };
        let only_answer = (query.question.goal != Goal::Outputs).then(|| vec![Output::default()]);
        Ok(Self {
            search,
            circuit,
            query,
            tally,
            known: Known {
                excluded: query.besides.iter().cloned().collect(),
                bounds: query.among.clone().or(only_answer).into_iter().collect(),
            },
            bounded_by: "summary",
            reliance: Reliance::Circuit,
            has_candidates: query.among.is_some(),
            simulation: Simulation::new(circuit, horizon),
            exploration: Exploration::new(circuit, query.question, search.bounds.per_node),
            exact: Rung::new(circuit, query.question, first),
            ladder: ladder.map(relaxation).collect(),
        })
    }

    fn is_wanted(&self, output: &Output) -> bool {
        !self.known.excluded.contains(output)
            && self.known.bounds.last().is_none_or(|bound| bound.contains(output))
    }

    fn add(&mut self, output: Output, witness: Trace, by: &'static str) {
        self.known.excluded.insert(output.clone());
        self.tally.add(output, witness, by);
    }

    /// Keeps `trace` if it is a witness for a new output.
    fn consider(&mut self, trace: Trace, by: &'static str) {
        let output = self.search.output(self.query.question.goal, &trace);
        if self.is_wanted(&output) && self.search.objection(self.query.question, &trace).is_none() {
            self.add(output, trace, by);
        }
    }

    fn simulate(&mut self) -> Result<(), SearchError> {
        let (search, question) = (self.search, self.query.question);
        let lasso = question.goal.on_lassos(search.program());
        let known = self.tally.len();
        let run = search.profiler.time("simulation", || {
            self.simulation.run(question.semantics, lasso, &search.cancel)
        })?;
        if let Some(trace) = run {
            self.consider(trace, "simulation");
        }
        // Unless outputs are wanted, every run is replayed to see whether it meets the goal.
        self.simulation.settle(self.tally.len() > known, question.goal != Goal::Outputs);
        Ok(())
    }

    fn explore(&mut self) -> Result<(), SearchError> {
        let Some(mut exploration) = self.exploration.take() else { return Ok(()) };
        let (search, name) = (self.search, "exploration");
        let outcome =
            search.profiler.time(name, || exploration.work(EXPLORED_AT_ONCE, &search.cancel))?;
        match outcome {
            Outcome::Open => self.exploration = Some(exploration),
            Outcome::Bound(outputs) => {
                self.has_candidates = true;
                self.bound(outputs, name, Reliance::Circuit);
            }
            Outcome::Reached(mut trace) => {
                if trace.pair() {
                    self.consider(trace, name);
                }
            }
            Outcome::TooLarge => {}
        }
        Ok(())
    }

    fn solve_exactly(&mut self) -> Result<(), SearchError> {
        let (search, name) = (self.search, self.exact.encoding.name());
        let offer = search.profiler.time(name, || self.exact.work(search, &self.known))?;
        let larger = self.larger_exact();
        match offer {
            Offer::Output(output, Some(witness)) => {
                search.confirm(self.query.question, &witness)?;
                if output != search.output(self.query.question.goal, &witness) {
                    return Err(SearchError::Internal(
                        "a witness has another output than its model".into(),
                    ));
                }
                self.add(output, witness, name);
            }
            Offer::Exhausted => match larger {
                Some(larger) => self.exact = larger,
                None => self.bound(Vec::new(), name, Reliance::Counts),
            },
            // A window at a small horizon is one at a larger, so a hard proof there can be dropped.
            _ => {
                if let Some(larger) = larger.filter(|larger| self.exact.spent / 8 > larger.size()) {
                    self.exact = larger;
                }
            }
        }
        Ok(())
    }

    fn larger_exact(&self) -> Option<Rung<'a>> {
        let Encoding::Window { precision, horizon } = self.exact.encoding else { return None };
        let larger = self.search.bounds.horizon.min(horizon + (horizon / 3).max(1));
        (larger > horizon).then(|| {
            let mut rung = Rung::new(
                self.circuit,
                self.query.question,
                Encoding::Window { precision, horizon: larger },
            );
            rung.spent = self.exact.spent;
            rung
        })
    }

    fn relax(&mut self, at: usize) -> Result<(), SearchError> {
        let (search, name) = (self.search, self.ladder[at].rung.encoding.name());
        match search.profiler.time(name, || self.ladder[at].rung.work(search, &self.known))? {
            Offer::Nothing => {}
            Offer::Output(output, trace) => {
                if let Some(mut trace) = trace
                    && trace.pair()
                {
                    self.consider(trace, name);
                }
                self.ladder[at].doubts.push(output);
            }
            Offer::Exhausted => {
                let doubts = std::mem::take(&mut self.ladder[at].doubts);
                if matches!(self.ladder[at].rung.encoding, Encoding::Summary(_, Semantics::Sz)) {
                    self.share_summary(&doubts);
                }
                let reliance = self.ladder[at].rung.encoding.reliance();
                self.ladder.drain(..=at);
                self.has_candidates = true;
                self.bound(doubts, name, reliance);
            }
        }
        Ok(())
    }

    /// The summary ignores causality, so what it has not ruled out bounds the SZ outputs as well,
    /// unless it was told of a bound that holds only for causal ones.
    fn share_summary(&self, offers: &[Output]) {
        if !self.known.bounds.is_empty() {
            return;
        }
        let outputs = self.known.excluded.iter().chain(offers).unique().cloned();
        self.tally.lock().sz_bound = Some(outputs.collect());
    }

    /// Every output that is still wanted is one of `outputs`.
    fn bound(&mut self, mut outputs: Vec<Output>, by: &'static str, reliance: Reliance) {
        self.reliance = self.reliance.max(reliance);
        outputs.retain(|output| self.is_wanted(output));
        self.known.bounds.push(outputs);
        self.bounded_by = by;
    }
}
