//! Judges a final output.

use super::findings::{Doubt, Finding, Judgement, Subject};
use crate::cancel::CancelToken;
use crate::model::trace::{Output, Semantics, Trace};
use crate::pool;
use crate::program::Program;
use crate::query::models::{Models, Selection, models, with_output};
use crate::query::{Error, Options};

/// How many of the allowed outputs a rejected one is compared with.
const COMPARED: usize = 8;

/// Judges whether some lasso within the horizon has exactly this output.
///
/// The verdict is unknown if there is no lasso at all, or if a limit is reached.
///
/// # Errors
///
/// If arithmetic fails in some run, or an option is out of range.
pub fn verify_output(
    program: &Program,
    output: &Output,
    semantics: Semantics,
    options: &Options,
) -> Result<Judgement, Error> {
    pool::supervise(&options.limits, |cancel| judge(program, output, semantics, options, cancel))
}

pub(super) fn judge(
    program: &Program,
    output: &Output,
    semantics: Semantics,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Judgement, Error> {
    let per_node = output.entries().first().map_or(options.per_node, |(node, _)| node.is_some());
    let options = &Options { per_node, ..options.bounded() };
    let mut found = with_output(program, options, semantics, output, cancel)?;
    let finding = match (found.traces.pop(), doubt(&found)) {
        (Some(lasso), _) => Finding::Accepted(lasso.into()),
        (None, Some(doubt)) => Finding::Unknown(doubt),
        (None, None) => {
            let some = Selection { semantics, prefix: false, most: COMPARED, count_only: false };
            let allowed = models(program, options, some, cancel)?.traces.into_iter();
            let with_its_output = |lasso: Trace| {
                (lasso.output(|relation| program.signature(relation).output, per_node), lasso)
            };
            let nearest = allowed.map(with_its_output).min_by_key(|(one, _)| distance(one, output));
            let under_sz = match semantics {
                Semantics::Causal => with_output(program, options, Semantics::Sz, output, cancel)?,
                _ => Models::default(),
            };
            Finding::NoSuchOutput { nearest, under_sz: under_sz.traces.into_iter().next() }
        }
    };
    let (program, subject) = (program.clone(), Subject::Output(output.clone()));
    let (horizon, unreceived) = (options.horizon, Vec::new());
    Ok(Judgement {
        program,
        subject,
        semantics,
        horizon,
        finding,
        unreceived,
        is_decided: false,
        properties: None,
    })
}

fn doubt(found: &Models) -> Option<Doubt> {
    found.stopped.map(Doubt::Stopped).or_else(|| found.notes.first().cloned().map(Doubt::Note))
}

fn distance(one: &Output, other: &Output) -> usize {
    let shared = one.entries().iter().filter(|entry| other.entries().binary_search(entry).is_ok());
    one.entries().len() + other.entries().len() - 2 * shared.count()
}
