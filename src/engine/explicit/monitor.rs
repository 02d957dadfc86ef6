//! Answers a goal on a `#whenever` by a search of the program with its monitor.

use super::super::interface::{Answer, Engine, Extent, Known, Started, Turn};
use super::super::{Search, SearchError};
use crate::encode::{Goal, Question};
use crate::program::{Program, PropertyId};

struct Monitored<'a> {
    /// The program without the monitor.
    program: &'a Program,
    engine: Box<dyn Engine + 'a>,
    seeks_lasso: bool,
}

/// The property's arithmetic is that of a monitor which forgets no request. So a proof that no rule fails will do for it.
pub(super) fn start<'a>(search: &'a Search, question: Question, id: PropertyId) -> Started<'a> {
    let (program, seeks_lasso) = (search.program(), question.goal == Goal::Property(id));
    let variant =
        || {
            Box::new(search.of_variant(
                &program.monitoring(&program.properties()[id], seeks_lasso),
                search.bounds,
            ))
        };
    let monitored = search.monitored[id][usize::from(seeks_lasso)].get_or_init(variant);
    let goal = if seeks_lasso { Goal::Property(PropertyId::new(0)) } else { Goal::Arithmetic };
    let engine = super::engine(
        monitored,
        Question::new(monitored.program(), question.semantics, question.faults, goal),
    );
    Ok(engine.map(|engine| Box::new(Monitored { program, engine, seeks_lasso }) as _))
}

impl Engine for Monitored<'_> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        self.engine.turn(known)
    }

    fn work(&mut self, known: &Known, budget: usize) -> Result<Answer, SearchError> {
        Ok(match self.engine.work(known, budget)? {
            Answer::Candidate(_, Some(mut lasso)) if self.seeks_lasso => {
                for step in
                    lasso.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps)
                {
                    step.facts.retain(|fact| self.program.relations().contains_key(&fact.relation));
                }
                Answer::Candidate(None, Some(lasso))
            }
            Answer::Candidate(..) => Answer::NotYet,
            answer => answer,
        })
    }

    fn extent(&self) -> Option<Extent> {
        self.engine.extent()
    }
}
