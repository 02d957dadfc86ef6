//! Lists the distinct traces of prefixes.

use std::ops::ControlFlow;

use super::{Search, SearchError, literal};
use crate::asp::{Lit, Rules};
use crate::data::Time;
use crate::encode::tuned::{Precision, Shape, Window, pose};
use crate::encode::{Goal, Question};
use crate::ground::Circuit;

use crate::model::trace::{Semantics, Trace};
use crate::solver::Solver;

impl Search {
    /// Shows `visit` one replayed prefix for each trace, until it breaks.
    pub(crate) fn prefixes(
        &self,
        semantics: Semantics,
        mut visit: impl FnMut(Trace) -> ControlFlow<()>,
    ) -> Result<(), SearchError> {
        let question = Question { semantics, faults: self.window_faults(), goal: Goal::Prefixes };
        let mut confirmed = |trace: Trace| self.confirm(question, &trace).map(|()| visit(trace));
        match self.settings.is_literal {
            false => self.paired_prefixes(self.circuit()?, question, &mut confirmed),
            true => self
                .profiler()
                .time("literal encoding", || literal::enumerate(self, question, &mut confirmed)),
        }
    }

    fn paired_prefixes(
        &self,
        circuit: &Circuit,
        question: Question,
        visit: &mut dyn FnMut(Trace) -> Result<ControlFlow<()>, SearchError>,
    ) -> Result<(), SearchError> {
        let (program, horizon) = (self.program(), self.bounds.horizon);
        let mut rules = Rules::default();
        let shape = Shape::new(program, question, horizon, Precision::Paired);
        let mut window = Window::new(&mut rules, circuit, shape, &self.cancel)?;
        pose(&mut rules, circuit, &mut window, question.goal, false);
        // With nothing to project on, clingo would tell all models apart.
        rules.project(Lit::TRUE);
        for (id, node) in circuit.nodes.iter_enumerated() {
            // A node that has crashed takes fewer steps, and one that restarts may hold the same facts.
            let is_cut_short = question.faults.crash > 0;
            for time in (0..horizon).map(Time::new) {
                let marks = [window.live(id, time), window.restarts(id, time)];
                marks
                    .into_iter()
                    .filter(|lit| lit.atom() != Lit::TRUE.atom())
                    .for_each(|lit| rules.project(lit));
            }
            for (_, signal) in
                node.facts.iter().filter(|(fact, _)| program.signature(fact.relation).derived)
            {
                self.cancel.check()?;
                for time in (0..horizon).map(Time::new) {
                    let holds = window.holds(&mut rules, id, time, *signal);
                    let holds = if is_cut_short {
                        rules.all([holds, window.live(id, time)])
                    } else {
                        holds
                    };
                    rules.project(holds);
                }
            }
        }
        let mut result = Ok(());
        Solver::new(rules, &self.cancel)?.enumerate(|model| {
            visit(window.trace(|lit| model[lit])).unwrap_or_else(|error| {
                result = Err(error);
                ControlFlow::Break(())
            })
        })?;
        result
    }
}
