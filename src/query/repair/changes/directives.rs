//! Changes that persist a relation, make it durable, or put messages in a queue.

use itertools::Itertools;

use super::written::Written;
use super::{COMMON, Change, RARER, Size};
use crate::data::Relation;
use crate::model::Network;
use crate::program::RuleKind;
use crate::query::repair::version::{Edit, Version};
use crate::syntax::Span;
use crate::syntax::ast::{Mark, Statement, StatementKind};

struct Editor<'a> {
    version: &'a Version,
    rules: &'a [Written<'a>],
}

/// For the relations that `rules` derive.
pub(super) fn all(version: &Version, rules: &[Written<'_>], faults: Network) -> Vec<Change> {
    let (editor, program) = (Editor { version, rules }, &version.program);
    let relations = rules.iter().map(Written::relation).unique().collect_vec();
    let such = |test: &dyn Fn(Relation) -> bool| {
        relations.iter().copied().filter(|it| test(*it)).collect_vec()
    };
    let persisted = program.persisted().collect_vec();
    let is_memory = |relation| {
        program
            .rules()
            .iter()
            .any(|it| it.head.relation == relation && it.kind == RuleKind::Inductive)
    };
    let volatile = such(&|it| faults.restart > 0 && is_memory(it) && !program.marks(it).durable);
    let messages = such(&|it| program.signature(it).message && !program.marks(it).duplicating);
    let unpersisted = such(&|it| !persisted.contains(&it));
    let received = such(&|it| unpersisted.contains(&it) && program.signature(it).message);
    let each = |all: &[Relation]| all.iter().map(|it| vec![*it]).collect_vec();
    let pairs = |all: &[Relation]| all.iter().copied().combinations(2).collect_vec();

    let is_persist = |it: &StatementKind| matches!(it, StatementKind::Persist(_));
    let is_durable = |it: &StatementKind| matches!(it, StatementKind::Marks(Mark::Durable, _));
    let durable = [each(&volatile), pairs(&volatile), vec![volatile]].concat().into_iter();
    let persist = [each(&unpersisted), vec![received]].concat().into_iter();
    let queues = [each(&messages), pairs(&messages), vec![messages]].concat().into_iter();
    let durable = durable.filter_map(|them| editor.list("#durable", &is_durable, &them));
    let persist = persist.filter_map(|them| editor.list("#persist", &is_persist, &them));
    durable.chain(persist).chain(queues.filter_map(|them| editor.queue(&them))).collect()
}

impl Editor<'_> {
    /// Adds `relations` to the last directive of a kind, or else writes one.
    fn list(
        &self,
        word: &str,
        is_own: &dyn Fn(&StatementKind) -> bool,
        relations: &[Relation],
    ) -> Option<Change> {
        let names = relations.iter().map(|it| it.name()).join(", ");
        let Some(Statement { span, .. }) =
            self.version.statements.iter().rfind(|it| is_own(&it.kind))
        else {
            return self.directive(&format!("{word} {names}."), relations);
        };
        let edit = Edit::insertion(span.file, span.end - 1, format!(", {names}"));
        let instruction = format!("add `{names}` to `{word}`");
        (!relations.is_empty()).then(|| change(vec![edit], *span, instruction, relations))
    }

    /// Makes one queue of `relations`, and of the queues that they are in.
    fn queue(&self, relations: &[Relation]) -> Option<Change> {
        let mut names = relations.iter().map(|it| it.name().to_owned()).collect_vec();
        let queues = self.version.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::Marks(Mark::Fifo, members) => {
                Some((statement.span, members.iter().map(|it| it.text.to_string()).collect_vec()))
            }
            _ => None,
        });
        let joined =
            queues.filter(|(_, members)| members.iter().any(|it| names.contains(it))).collect_vec();
        names = joined
            .iter()
            .flat_map(|(_, members)| members)
            .chain(&names)
            .unique()
            .cloned()
            .collect();
        let text = format!("#fifo {}.", names.join(", "));
        let Some(((first, members), others)) = joined.split_first() else {
            return self.directive(&text, relations);
        };
        let edits = others.iter().map(|(span, _)| self.version.removal(*span));
        let edits = [Edit::new(*first, self.version.ended(&text, *first))]
            .into_iter()
            .chain(edits)
            .collect();
        let instruction = format!("make one queue, `{text}`");
        (members.len() < names.len()).then(|| change(edits, *first, instruction, &relations[1..]))
    }

    /// A new directive stands with those that open the file. It blames the first rule of its first relation.
    fn directive(&self, text: &str, relations: &[Relation]) -> Option<Change> {
        use StatementKind::{Marks, Nodes, Output, Persist, Rule};
        let site = self.rules.iter().find(|it| Some(&it.relation()) == relations.first())?.span;
        let own = self.version.statements.iter().filter(|it| it.span.file == site.file);
        let first = own.clone().find(|it| matches!(it.kind, Rule(_) | Nodes { .. }))?.span;
        let mut opening = own.filter(|it| it.span.end <= first.start);
        let source = &self.version.program.sources()[site.file];
        let last = opening.rfind(|it| matches!(it.kind, Output(_) | Persist(_) | Marks(..)));
        let edit = match last.filter(|it| source.line(it.span.end) < source.line(first.start)) {
            Some(last) => self.version.below(last.span, &[text.to_owned()]),
            None => self.version.above(first, text, site),
        };
        Some(change(vec![edit], site, format!("add `{text}`"), relations))
    }
}

fn change(edits: Vec<Edit>, site: Span, instruction: String, relations: &[Relation]) -> Change {
    let size = if relations.len() <= 1 { Size::Mark } else { Size::Literal };
    Change {
        edits,
        site,
        instruction,
        size,
        rarity: if size == Size::Mark { COMMON } else { RARER },
    }
}
