//! The literal rewrite as text.

use crate::cancel::supervise;
use crate::encode::literal::{Names, rewrite};
use crate::encode::{Goal, Question};
use crate::model::trace::Semantics;
use crate::program::{Program, PropertyId};
use crate::query::{Error, Options};
use crate::solver::{NO_EQUIVALENCES, ground_listing};

/// Which program to print.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Emission {
    pub(crate) semantics: Semantics,
    /// The program whose stable models are prefixes, and not lassos.
    pub(crate) prefix: bool,
    /// Keep only the models that satisfy this property's body. Its mode overrides `prefix`.
    pub(crate) property: Option<PropertyId>,
    pub(crate) ground: bool,
}

pub(crate) fn emit(
    program: &Program,
    options: &Options,
    emission: Emission,
) -> Result<String, Error> {
    let Emission { semantics, prefix, property, ground } = emission;
    let goal = property.map_or(if prefix { Goal::Prefixes } else { Goal::Outputs }, Goal::Property);
    let question = Question::new(program, semantics, options.faults(), goal);
    let head = format!(
        "% Solve with: clingo {NO_EQUIVALENCES} --project 0 FILE\n\
         % Without {NO_EQUIVALENCES}, clingo 5.4 to 5.8 can say UNSATISFIABLE where there is a model.\n"
    );
    let bounds = options.bounds(program)?;
    let (program, progress) = (program.clone(), options.progress.clone());
    supervise(&options.limits, move |cancel| {
        let text = rewrite(&program, &Names::new(&program), bounds, question, &cancel)?;
        if !ground {
            return Ok(format!("{head}{text}"));
        }
        progress.report("grounding");
        Ok(head + &ground_listing(&text, &cancel)?)
    })?
}
