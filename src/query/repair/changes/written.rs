//! One rule as it is written, and the edits that keep it free of lone variables.

use itertools::Itertools;

use super::{COMMON, Change, Size};
use crate::data::{Relation, Text};
use crate::query::repair::version::{Edit, Version};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, Literal, Name, Rule, Suffix};

pub(super) struct Written<'a> {
    pub(super) version: &'a Version,
    pub(super) span: Span,
    pub(super) rule: &'a Rule,
    /// Each occurrence of a variable.
    occurrences: Vec<Name>,
}

impl<'a> Written<'a> {
    pub(super) fn new(version: &'a Version, span: Span, rule: &'a Rule) -> Self {
        let operands = rule.body.iter().flat_map(Literal::operands);
        let exprs = rule.head.args.iter().chain(addressee(rule)).chain(operands);
        Self { version, span, rule, occurrences: exprs.flat_map(Expr::names).collect() }
    }

    pub(super) fn relation(&self) -> Relation {
        Relation::new(&self.rule.head.relation.text)
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = Text> {
        self.occurrences.iter().map(|name| name.text).unique()
    }

    pub(super) fn quote(&self, span: Span) -> String {
        self.version.program.quote(span)
    }

    /// Makes `edit`, whose text has the variables `added`. A variable that it leaves alone in the body
    /// becomes `_`. `None` if it leaves one alone in the head.
    pub(super) fn change(
        &self,
        edit: Edit,
        added: &[Text],
        size: Size,
        mut instruction: String,
    ) -> Option<Change> {
        let is_gone =
            |name: &&Name| edit.span.start <= name.span.start && name.span.end <= edit.span.end;
        let (gone, kept): (Vec<&Name>, Vec<&Name>) = self.occurrences.iter().partition(is_gone);
        let body = self.rule.body.first()?.span.start;
        let mut edits = vec![edit];
        for variable in gone.iter().map(|name| name.text).unique().filter(|it| !added.contains(it))
        {
            if let Ok(lone) = kept.iter().filter(|name| name.text == variable).exactly_one() {
                edits.push((lone.span.start >= body).then(|| Edit::new(lone.span, "_"))?);
                instruction += &format!(", and write `_` for the other `{variable}`");
            }
        }
        Some(Change { edits, site: self.span, instruction, size, rarity: COMMON })
    }

    /// Writes `text` for `part` of the literal or head at `whole`.
    pub(super) fn replace(
        &self,
        whole: Span,
        part: Span,
        text: &str,
        added: &[Text],
    ) -> Option<Change> {
        let source = self.version.program.sources()[whole.file].text();
        let new = [&source[whole.start..part.start], text, &source[part.end..whole.end]].concat();
        let new = crate::syntax::printable(&new.split_whitespace().join(" "));
        let instruction = format!("write `{new}` for `{}`", self.quote(whole));
        self.change(Edit::new(part, text), added, Size::Token, instruction)
    }

    /// Adds `literals` to the end of the body.
    pub(super) fn add(&self, literals: &str, size: Size) -> Option<Change> {
        let end = self.rule.body.last()?.span.end;
        let edit = Edit::insertion(self.span.file, end, format!(", {literals}"));
        self.change(edit, &[], size, format!("add `{literals}`"))
    }

    /// The head without its suffix. One with no arguments may have no brackets.
    pub(super) fn head(&self) -> Option<Span> {
        let (head, text) = (&self.rule.head, self.version.program.sources()[self.span.file].text());
        let last = head.args.last().map_or(head.relation.span, |arg| arg.span).end;
        let next = head.suffix.as_ref().map_or(self.rule.body.first()?.span, |(_, span)| *span);
        let end = text.get(last..next.start)?.find(')').map_or(last, |at| last + at + 1);
        Some(Span { end, ..head.relation.span })
    }
}

/// The `y` of `| y`.
pub(super) fn addressee(rule: &Rule) -> Option<&Expr> {
    match &rule.head.suffix {
        Some((Suffix::To(to), _)) => Some(to),
        _ => None,
    }
}
