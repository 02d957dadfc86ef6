//! Help while writing: hover, completion and formatting.

use itertools::Itertools;
use serde_json::json;

use super::navigation::{arities, signature};
use super::protocol::{Position, Range, Reply};
use super::symbols::{Namespace, Occurrence, Role, Symbol, built_in};
use super::unit::Member;
use crate::data::Relation;
use crate::syntax::{self, DIRECTIVES, Dialect, Findings, is_name};

const KEYWORDS: [&str; 7] = ["not", "ever", "finally", "recurring", "flying", "in", "mod"];

impl Member {
    pub(super) fn hover(&self, cursor: Position) -> Reply {
        let Some(Occurrence { symbol, span, .. }) = self.occurrence_at(cursor) else {
            return Ok(json!(null));
        };
        let own =
            self.unit.occurrences().iter().copied().filter(|it| it.symbol == symbol).collect_vec();
        let text = match (symbol.namespace, own.iter().find(|it| it.defines())) {
            (Namespace::Relations, _) => self.describe(symbol, &own),
            (Namespace::Constants, Some(it)) => self.unit.written.sources.quote(it.statement),
            _ => return Ok(json!(null)),
        };
        let contents = json!({ "kind": "plaintext", "value": text });
        Ok(json!({ "contents": contents, "range": self.unit.location(span).range }))
    }

    /// The arity, the kind and the stratum of the relation that has these occurrences.
    fn describe(&self, Symbol { name, .. }: Symbol, own: &[Occurrence]) -> String {
        let relation = Relation::new(&name);
        let is_built_in = built_in(&self.unit.written).iter().any(|(it, _)| *it == relation);
        let roles = own.iter().sorted_by_key(|it| !it.defines()).filter_map(|it| match it.role {
            Role::Defines(kind) | Role::Marks(kind) => Some(kind).filter(|it| !it.is_empty()),
            Role::Reads => None,
        });
        let kinds = match roles.unique().join(", ") {
            _ if is_built_in => "built in".to_owned(),
            none if none.is_empty() => "no rule or fact gives it".to_owned(),
            kinds => kinds,
        };
        let stratum = match self.inspection.strata.as_ref().map(|strata| strata.get(&relation)) {
            None => "Its stratum is known once the errors are mended.".to_owned(),
            Some(None) => "Stratum 0: its facts are there when a step begins.".to_owned(),
            Some(Some(stratum)) => format!("Stratum {stratum}."),
        };
        format!("{}: {kinds}\n{stratum}", signature(name, &arities(own)))
    }

    /// All that could stand for the word before the cursor. The editor picks those that match it.
    pub(super) fn completion(&self, cursor: Position) -> Reply {
        // The protocol's numbers for a function, a variable, a keyword and a constant.
        let (relation, variable, keyword, constant) = (3, 6, 14, 21);
        let (source, is_at) = (self.source(), self.is_at(cursor));
        let end = cursor.offset(source);
        let before = source.text()[..end].trim_end_matches(|c| is_name(&format!("x{c}x")));
        let sign = before.chars().last().filter(|c| "#$".contains(*c));
        let range = Range::of(source, before.len() - usize::from(sign.is_some())..end);
        // The word that is being typed is no name to offer.
        let others =
            self.unit.occurrences().iter().copied().filter(|it| !is_at(it.span)).collect_vec();
        let mut arities = arities(&others);
        let mut items = Vec::new();
        for Symbol { namespace, name } in others.iter().map(|it| it.symbol).unique() {
            items.extend(match (namespace, sign) {
                (Namespace::Constants, Some('$') | None) => Some((format!("${name}"), constant)),
                (Namespace::Relations, None) => Some((name.to_string(), relation)),
                (Namespace::Variables(of), None) if is_at(of) => Some((name.to_string(), variable)),
                _ => None,
            });
        }
        let words = match (sign, self.unit.written.dialect) {
            (Some('#'), _) => DIRECTIVES.split(' ').collect(),
            (Some(_), _) => Vec::new(),
            (None, Dialect::Molly) => vec!["notin", "next", "async"],
            (None, _) => KEYWORDS.into_iter().chain(["next"]).collect(),
        };
        items.extend(words.into_iter().map(|word| (word.to_owned(), keyword)));
        for (name, arity) in built_in(&self.unit.written).into_iter().filter(|_| sign.is_none()) {
            arities.insert(name.name().into(), arity);
            items.push((name.to_string(), relation));
        }
        let items = items.into_iter().unique().map(|(label, kind)| {
            let mut item =
                json!({ "label": label, "kind": kind, "textEdit": { "range": range, "newText": label } });
            if kind == relation {
                item["detail"] = signature(label.as_str().into(), &arities).into();
            }
            item
        });
        Ok(items.collect())
    }

    /// A file that does not parse is left alone. Its errors are marked already.
    pub(super) fn formatting(&self) -> Reply {
        let (source, dialect) = (self.source(), self.unit.written.dialect);
        let text = syntax::format(dialect, self.file, source, &mut Findings::default());
        let edit = text.filter(|text| text != source.text()).map(
            |text| json!({ "range": Range::of(source, 0..source.text().len()), "newText": text }),
        );
        Ok(edit.into_iter().collect())
    }
}
