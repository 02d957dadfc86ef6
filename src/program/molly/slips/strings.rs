//! Strings that match nothing, and are nearly something else.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::clauses::Clauses;
use super::columns::{Class, Columns};
use crate::data::{Text, Value, appearance};
use crate::syntax::{Code, Diagnostic, Findings, is_misspelling};

impl Clauses<'_> {
    pub(super) fn check_strings(&self, columns: &Columns, errors: &mut Findings) {
        for class in columns.classes() {
            let look_alike = look_alike(class);
            let misspelt = class.tested.iter().filter_map(|(&text, &span)| {
                let meant = Value::Str(self.meant(class, text)?);
                let cause = format!("no fact or head puts \"{text}\" in this column");
                let remedy = format!("did you mean `{meant}`? If not, drop what can never match");
                Some(Diagnostic::new(Code::WrongValue, cause, remedy).at(span))
            });
            match look_alike {
                Some(error) => errors.push(error),
                None => misspelt.for_each(|error| errors.push(error)),
            }
        }
    }

    /// What `tested` misspells, if `class` never holds it.
    fn meant(&self, class: &Class, tested: Text) -> Option<Text> {
        let holds_nodes = class.node.is_some();
        if class.written.contains_key(&tested) || (holds_nodes && self.nodes.contains(&tested)) {
            return None;
        }
        let near = class.written.keys().copied().find(|text| is_misspelling(&tested, text));
        near.or_else(|| self.near_node(tested).filter(|_| holds_nodes))
    }
}

/// Two strings that differ only in how their accents or spaces are encoded.
fn look_alike(class: &Class) -> Option<Diagnostic> {
    let strings = || class.written.iter().chain(&class.tested).unique_by(|(text, _)| **text);
    if strings().all(|(text, _)| text.is_ascii()) {
        return None;
    }
    let mut seen = FxHashMap::default();
    strings().find_map(|(text, span)| {
        let (first, place) = seen.insert(appearance(text), (*text, *span))?;
        let (one, other) = (Value::Str(first), Value::Str(*text));
        let cause = format!("the strings {one} and {other} look alike, but differ");
        let remedy = "spell one value the same way throughout, and two values visibly apart";
        Some(Diagnostic::new(Code::LookAlike, cause, remedy).at(*span).at(place))
    })
}
