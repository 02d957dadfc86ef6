//! Facts that a caller gives as values. They are checked as the rows of a table are.

use itertools::Itertools;

use crate::data::{Fact, Text};
use crate::limits::VALUE_DEPTH;
use crate::program::{ColumnType, Draft};
use crate::syntax::{Code, Diagnostic, Findings, Source, Sources, Span, counted};

/// Adds each fact to `draft`, at its node or else at every node. Errors show it as a line of a
/// text that `sources` gets.
pub(super) fn load_all(
    facts: &[(Option<Text>, Fact)],
    draft: &mut Draft<'_>,
    sources: &mut Sources,
    errors: &mut Findings,
) {
    if facts.is_empty() {
        return;
    }
    let text = facts.iter().map(|(_, fact)| fact).join("\n");
    let file = sources.add(Source::new("<facts>", text));
    for ((node, fact), line) in facts.iter().zip(sources[file].lines()) {
        let span = Span::new(file, line);
        let added = check(draft, fact).map_err(|error| error.at(span));
        errors.ok(added.and_then(|fact| draft.add_row(*node, fact, span)));
        if errors.is_full() || !errors.goes_on(1) {
            return;
        }
    }
}

fn check(draft: &mut Draft<'_>, fact: &Fact) -> Result<Fact, Diagnostic> {
    let (relation, arity) = draft.table_relation(fact.relation())?;
    if fact.args.len() != arity {
        let cause = format!("`{relation}` takes {}", counted(arity, "argument"));
        return Err(Diagnostic::new(Code::Arity, cause, "give the fact a value for each"));
    }
    if fact.args.iter().any(|value| value.depth() > VALUE_DEPTH.max) {
        return Err(Diagnostic::limit("this fact", VALUE_DEPTH, "nest its values less"));
    }
    let types = draft.column_types(relation).unwrap_or_default();
    match types.iter().zip(&fact.args).find(|(it, value)| ColumnType::of(**value) != Some(**it)) {
        None => Ok(fact.under(relation)),
        Some((declared, value)) => {
            let cause = format!("`#input` declares the column of `{value}` as `{declared}`");
            let remedy = "give a value of that type, or change the declaration";
            Err(Diagnostic::new(Code::WrongValue, cause, remedy))
        }
    }
}
