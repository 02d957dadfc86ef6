//! Reads the final output that a runtime gave.

use itertools::Itertools;

use super::names::{Names, Refusal};
use crate::load::{JsonFile, Origin};
use crate::model::trace::{Output, wire};
use crate::program::Program;
use crate::syntax::Diagnostics;

impl Output {
    /// Reads a JSON list of facts such as `[["T", 1]]`, or of pairs of a node and a fact.
    ///
    /// # Errors
    ///
    /// If the text is no such list, or has a fact of no output relation of `program`.
    pub fn parse(program: &Program, text: &str) -> Result<Self, Diagnostics> {
        Self::read(program, &Origin::memory("<output>", text))
    }

    pub(crate) fn read(program: &Program, origin: &Origin) -> Result<Self, Diagnostics> {
        let file = JsonFile::read(origin)?;
        let output = Self::from(file.value::<wire::Output>()?);
        let start = file.source().text().find('[').unwrap_or(0);
        let checked = check(Names(program), &output);
        checked.map_err(|Refusal { cause, remedy }| file.error(start..start, cause, remedy))?;
        Ok(output)
    }
}

fn check(names: Names<'_>, output: &Output) -> Result<(), Refusal> {
    if !output.entries().iter().map(|(node, _)| node.is_some()).all_equal() {
        return Err(Refusal::new("only some facts have a node", "give one to all, or to none"));
    }
    for (node, fact) in output.entries() {
        node.map(|node| names.node(&node)).transpose()?;
        names.check(fact)?;
        if !names.0.signature(fact.relation).output {
            let cause = format!("{} is no output relation", fact.relation);
            return Err(Refusal::new(cause, "leave its facts out, or name it in `#output`"));
        }
    }
    Ok(())
}
