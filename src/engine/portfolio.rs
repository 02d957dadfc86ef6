//! Lets the engines take turns on one query. Witnesses bound its answer from below and relaxations
//! from above, until the two meet.

use super::interface::{Answer, Engine, Entry, Known, Start, Turn, Validity};
use super::tally::Ending;
use super::{Query, Search, SearchError, Tally, Task};
use crate::cancel::Stop;
use crate::encode::Goal;
use crate::ground::Circuit;
use crate::model::trace::{Output, Semantics, Trace};

/// The most that one slice may spend. Less lets other questions in sooner, and costs more calls.
const MOST_PER_SLICE: usize = 4_000_000;

/// How far the search for a witness goes once no engine could prove that there is none. More finds
/// deeper ones, and delays the answer unknown.
const WITHOUT_HOPE: usize = 3_000_000;

pub(super) struct Portfolio<'a> {
    search: &'a Search,
    query: &'a Query,
    tally: &'a Tally,
    /// The engines that have not been started, in order.
    waiting: Vec<&'static Start>,
    /// Each with the effort for which the task has been charged.
    running: Vec<(Box<dyn Engine + 'a>, usize)>,
    circuit: Option<&'a Circuit>,
    /// How many attempts at grounding it has made.
    attempts: u32,
    known: Known,
    /// Of what all the bounds in `known` speak, and the kind of work that gave the last.
    bounded: (Validity, &'static str),
    /// All that an SZ lasso with the same faults could output, if that has come to light.
    sz_bound: Option<Vec<Output>>,
}

impl<'a> Portfolio<'a> {
    /// Adds witnesses to `tally` until it has `query.most`.
    pub(super) fn new(
        search: &'a Search,
        entries: &'static [Entry],
        query: &'a Query,
        tally: &'a Tally,
    ) -> Self {
        let goal = query.question.goal;
        assert!(
            query.question.faults.restart == 0 || search.program().restarts(),
            "the program is not prepared"
        );
        let asked = goal.property().map(|id| search.program().properties()[id].features());
        let features = [&search.features[..], &asked.unwrap_or_default()].concat();
        let handles = |entry: &&Entry| features.iter().copied().all(entry.handles);
        let only_output = (goal != Goal::Outputs).then(|| vec![Output::default()]);
        Self {
            search,
            query,
            tally,
            waiting: entries.iter().filter(handles).map(|entry| &entry.start).collect(),
            running: Vec::new(),
            circuit: None,
            attempts: 0,
            known: Known {
                excluded: query.besides.iter().cloned().collect(),
                candidates: query.among.clone().unwrap_or_default(),
                bounds: query.among.clone().or(only_output).into_iter().collect(),
                ..Known::default()
            },
            bounded: (Validity::ALL, "summary"),
            sz_bound: None,
        }
    }

    /// Works until the query is answered, or until no engine is due within its effort.
    pub(super) async fn run(mut self, task: &Task) -> Result<Ending, SearchError> {
        while self.tally.len() < self.query.most {
            let bound = self.known.bounds.last();
            if bound.is_some_and(|bound| !bound.iter().any(|it| self.known.is_wanted(it))) {
                return Ok(Ending { proof: Some(self.bounded), sz_bound: self.sz_bound });
            }
            self.search.cancel().check()?;
            let effort = self.effort();
            let turns = self.running.iter().map(|(engine, _)| engine.turn(&self.known));
            let next = turns.enumerate().filter_map(|(at, turn)| Some((at, turn?)));
            let next = next.filter(|(_, turn)| turn.due.max(turn.spent) <= effort);
            let next = next.min_by_key(|(_, turn)| turn.due);
            let due = next.map_or(effort, |(_, turn)| turn.due);
            if (due > 0 || next.is_none())
                && (self.start_engine()? || self.ground(task, due).await?)
            {
                continue;
            }
            match next {
                Some((at, turn)) => self.work(task, at, turn, effort).await?,
                None if effort == usize::MAX => {
                    return Err(SearchError::Internal("every engine has declined".into()));
                }
                None => break,
            }
        }
        Ok(Ending { proof: None, sz_bound: self.sz_bound })
    }

    /// How far an engine may go.
    fn effort(&self) -> usize {
        let is_assured = self.tally.len() >= self.query.assured;
        let effort = if is_assured { self.query.effort } else { usize::MAX };
        let mut engines = self.running.iter().map(|(engine, _)| engine);
        let has_hope = self.search.bounds.has_horizon()
            || !self.waiting.is_empty()
            || engines.any(|engine| engine.may_prove() && engine.turn(&self.known).is_some());
        if has_hope { effort } else { effort.min(WITHOUT_HOPE) }
    }

    /// Starts the first engine that has what it needs, if one is waiting.
    fn start_engine(&mut self) -> Result<bool, SearchError> {
        for at in 0..self.waiting.len() {
            let started = match (self.waiting[at], self.circuit) {
                (Start::OnProgram(start), _) => start(self.search, self.query)?,
                (Start::OnCircuit(start), Some(circuit)) => {
                    start(self.search, self.query, circuit)?
                }
                (Start::OnCircuit(_), None) => continue,
            };
            self.waiting.remove(at);
            started.iter().for_each(|engine| engine.announce(&mut self.known));
            self.running.extend(started.map(|engine| (engine, 0)));
            return Ok(true);
        }
        Ok(false)
    }

    /// Makes an attempt at the circuit, if an engine waits for it and the attempt is `due` first.
    async fn ground(&mut self, task: &Task, due: usize) -> Result<bool, SearchError> {
        let turn = self.search.grounding_due(self.attempts);
        if self.waiting.is_empty() || turn > due {
            return Ok(false);
        }
        task.spend(turn).await;
        self.circuit = self.search.try_grounding(self.attempts, self.query.question.semantics)?;
        self.attempts += 1;
        self.known.is_grounded = self.circuit.is_some();
        Ok(true)
    }

    async fn work(
        &mut self,
        task: &Task,
        at: usize,
        turn: Turn,
        effort: usize,
    ) -> Result<(), SearchError> {
        let (engine, charged) = &mut self.running[at];
        task.spend(turn.spent.saturating_sub(*charged)).await;
        *charged = turn.spent.max(*charged);
        let (name, budget) = (turn.name, effort.min(MOST_PER_SLICE));
        let witnesses = self.tally.len();
        let mut work = || engine.work(&self.known, budget);
        let answer = if turn.is_timed { self.search.profiler().time(name, work) } else { work() };
        if let Some(extent) = engine.extent() {
            self.search.profiler().report(Some(extent));
            let extents = self.running.iter().filter_map(|(engine, _)| engine.extent());
            self.tally.lock().extents = extents.collect();
        }
        match answer? {
            Answer::NotYet => {}
            Answer::Witness(output, witness) => {
                self.search.confirm(self.query.question, &witness)?;
                if output != self.search.output(self.query.question.goal, &witness) {
                    let cause = "a witness has another output than its model";
                    return Err(SearchError::Internal(cause.into()));
                }
                self.add(output, witness, name);
            }
            Answer::Candidate(output, run) => {
                self.known.candidates.extend(output);
                run.map_or(Ok(()), |run| self.consider(run, name))?;
            }
            Answer::Bound(outputs, validity) => self.bound(outputs, validity, name),
            Answer::Proof(validity) => self.bound(Vec::new(), validity, name),
        }
        if self.tally.len() > witnesses {
            task.pause().await;
        }
        Ok(())
    }

    /// Keeps `run` if it is a witness for a new output.
    fn consider(&mut self, run: Trace, by: &'static str) -> Result<(), Stop> {
        let question = self.query.question;
        let output = self.search.output(question.goal, &run);
        if !self.known.is_wanted(&output) || self.search.objection(question, &run)?.is_some() {
            return Ok(());
        }
        if run.horizon() > self.search.bounds.horizon {
            self.tally.lock().beyond.entry(output).or_insert(run);
        } else {
            self.add(output, run, by);
        }
        Ok(())
    }

    fn add(&mut self, output: Output, witness: Trace, by: &'static str) {
        self.known.excluded.insert(output.clone());
        self.tally.add(output, witness, by);
    }

    /// Keeps a bound that speaks of all the windows that the query asks about. The engine may have
    /// used the earlier bounds, so the new one holds only where they do.
    fn bound(&mut self, mut outputs: Vec<Output>, validity: Validity, by: &'static str) {
        let (validity, semantics) = (validity.and(self.bounded.0), self.query.question.semantics);
        outputs.retain(|output| self.known.is_wanted(output));
        if !validity.covers(self.search.bounds().horizon, semantics) {
            let mut found = self.tally.lock();
            if outputs.is_empty() && validity.covers(found.cleared, semantics) {
                found.cleared = validity.horizon;
            }
            return;
        }
        if validity.semantics == Semantics::Sz && validity.loose && self.query.among.is_none() {
            self.sz_bound = Some(self.known.excluded.iter().chain(&outputs).cloned().collect());
        }
        self.known.candidates.clone_from(&outputs);
        self.known.bounds.push(outputs);
        self.bounded = (validity, by);
    }
}
