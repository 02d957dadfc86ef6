//! Facts that a caller gives as values. They are checked as the rows of a table are.

use itertools::Itertools;

use crate::data::{Fact, Text, Value};
use crate::limits::VALUE_DEPTH;
use crate::program::{ColumnType, Draft};
use crate::syntax::{Code, Diagnostic, Findings, Source, Sources, Span, counted};

/// Adds each list to `draft`, at its node or else at every node. Errors show a node or a fact as a
/// line of a text that `sources` gets.
pub(super) fn load_all(
    lists: &[(Option<Text>, Vec<Fact>)],
    draft: &mut Draft<'_>,
    sources: &mut Sources,
    errors: &mut Findings,
) {
    if lists.is_empty() {
        return;
    }
    // With no fact, an entry names its node, which is in the network even if its list is empty.
    let entries = lists.iter().flat_map(|(node, facts)| {
        node.map(|_| None).into_iter().chain(facts.iter().map(Some)).map(|fact| (*node, fact))
    });
    let mut lines = entries.clone().map(|(node, fact)| match fact {
        Some(fact) => fact.to_string(),
        None => node.into_iter().map(Value::Str).join(""),
    });
    let file = sources.add(Source::new("<facts>", lines.join("\n")));
    for ((node, fact), line) in entries.zip(sources[file].lines()) {
        let span = Span::new(file, line);
        errors.ok(match fact.map(|fact| check(draft, fact)) {
            None => node.into_iter().try_for_each(|name| draft.name_node(name, span)),
            Some(Ok(fact)) => draft.add_row(node, fact, span),
            Some(Err(error)) => Err(error.at(span)),
        });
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
