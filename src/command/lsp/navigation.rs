//! From a name to its other places: definitions, references, renaming, and the outline.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::json;

use super::documents::Documents;
use super::protocol::{Location, Params, Position, Range, Reply};
use super::symbols::{Namespace, Occurrence, Role, Symbol, built_in};
use super::unit::{Member, Unit};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Relation, Text};
use crate::load::{Written, mentions};
use crate::program::queried_relation;
use crate::syntax::ast::StatementKind;
use crate::syntax::{Dialect, Span, is_name, printable};

/// Names that are keywords in some places.
const CONTEXTUAL: [&str; 7] = ["in", "flying", "mod", "next", "async", "notin", "include"];

impl Member {
    pub(super) fn occurrence_at(&self, cursor: Position) -> Option<Occurrence> {
        let is_at = self.is_at(cursor);
        self.unit.occurrences().iter().copied().find(|it| {
            let sign = usize::from(it.symbol.namespace == Namespace::Constants && !it.defines());
            is_at(Span { start: it.span.start - sign, ..it.span })
        })
    }

    /// Each rule and directive that gives a relation facts, and the first of its written facts.
    pub(super) fn definition(&self, cursor: Position) -> Reply {
        let (unit, is_at) = (&self.unit, self.is_at(cursor));
        if let Some((_, file)) = unit.written.includes.iter().find(|(path, _)| is_at(*path)) {
            return Ok(json!([unit.location(Span::new(*file, 0..0))]));
        }
        let Some(Occurrence { symbol, .. }) = self.occurrence_at(cursor) else {
            return Ok(json!(null));
        };
        let all =
            unit.occurrences().iter().copied().filter(|it| it.symbol == symbol && it.defines());
        let is_repeated = |it: &Occurrence| matches!(it.role, Role::Defines("given" | "variable"));
        let shown = all.unique_by(|it| (!is_repeated(it)).then_some(it.span));
        Ok(json!(shown.map(|it| unit.location(it.span)).collect_vec()))
    }

    pub(super) fn references(self, all: &Documents, at: &Params, cancel: &CancelToken) -> Reply {
        let Some(Occurrence { symbol, .. }) = self.occurrence_at(at.position) else {
            return Ok(json!(null));
        };
        let units = self.sharing(symbol, all, cancel).map_err(|stop| stop.to_string())?;
        Ok(json!(places(&units, |it| {
            it.symbol == symbol && (at.context.include_declaration || !it.defines())
        })))
    }

    pub(super) fn prepare_rename(&self, cursor: Position) -> Reply {
        Ok(json!(self.unit.location(self.renamed(cursor)?.span).range))
    }

    /// It refuses a renaming that could change the meaning of a program.
    pub(super) fn rename(self, all: &Documents, at: &Params, cancel: &CancelToken) -> Reply {
        let symbol = self.renamed(at.position)?.symbol;
        let name = match symbol.namespace {
            Namespace::Constants => at.new_name.strip_prefix('$').unwrap_or(&at.new_name),
            _ => &at.new_name,
        };
        if !is_name(name) || CONTEXTUAL.contains(&name) {
            return Err(format!("`{}` cannot be a name", printable(name)));
        }
        let new = Symbol { name: Text::from(name), ..symbol };
        let units = self.sharing(symbol, all, cancel).map_err(|stop| stop.to_string())?;
        let starts = |unit: &Unit, is_own: bool| {
            let found =
                unit.occurrences().iter().copied().filter(|it| (it.symbol == symbol) == is_own);
            found.map(|it| (unit.uris[it.span.file].clone(), it.span.start)).collect_vec()
        };
        let edited: BTreeSet<_> = units.iter().flat_map(|unit| starts(unit, true)).collect();
        for unit in &units {
            let root = unit.written.root.display();
            if starts(unit, false).iter().any(|start| edited.contains(start)) {
                return Err(format!(
                    "`{}` means something else in {root}; rename it there",
                    symbol.name
                ));
            }
            if !unit.written.is_whole && !matches!(symbol.namespace, Namespace::Variables(_)) {
                return Err(format!("mend the syntax of {root} first, since it may hide a use"));
            }
            if has_own_meaning(unit, new) {
                return Err(format!("`{name}` has a meaning of its own"));
            }
            if new != symbol && unit.occurrences().iter().any(|it| it.symbol == new) {
                return Err(format!("`{name}` is already in use in {root}"));
            }
        }
        let mut changes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for Location { uri, range } in places(&units, |it| it.symbol == symbol) {
            changes.entry(uri).or_default().push(json!({ "range": range, "newText": name }));
        }
        Ok(json!({ "changes": changes }))
    }

    fn renamed(&self, cursor: Position) -> Result<Occurrence, String> {
        let found = self.occurrence_at(cursor);
        let found = found.ok_or("only a relation, a constant or a variable can be renamed")?;
        match has_own_meaning(&self.unit, found.symbol) {
            true => Err(format!("`{}` has a meaning of its own", found.symbol.name)),
            false => Ok(found),
        }
    }

    /// This unit, and each other one that includes a file in which one of these has the symbol.
    fn sharing(
        self,
        symbol: Symbol,
        all: &Documents,
        cancel: &CancelToken,
    ) -> Result<Vec<Unit>, Stop> {
        if matches!(symbol.namespace, Namespace::Variables(_)) {
            return Ok(vec![self.unit]);
        }
        let mut others = Vec::new();
        for root in all.all(&self.unit.written.paths[self.file], cancel)? {
            cancel.check()?;
            if mentions(&root, all, "include") {
                others.push(Unit::read(all, &root, cancel)?);
            }
        }
        let (mut units, mut open) = (Vec::new(), vec![self.unit]);
        while let Some(unit) = open.pop() {
            let own = unit.occurrences().iter().copied().filter(|it| it.symbol == symbol);
            for file in own.map(|it| it.span.file).unique() {
                let name =
                    unit.written.paths[file].file_name().unwrap_or_default().to_string_lossy();
                open.extend(others.extract_if(.., |other| {
                    // An error may have hidden the `#include` of a file that it names.
                    let Written { root, paths, is_whole, .. } = &other.written;
                    other.file(&unit.uris[file]).is_some()
                        || !is_whole
                            && paths.iter().chain([root]).any(|it| mentions(it, all, &name))
                }));
            }
            units.push(unit);
        }
        Ok(units)
    }

    /// The relations at their first definitions in this file, and its constants, nodes and properties.
    pub(super) fn outline(&self) -> Reply {
        // The protocol's numbers for a module, a property, a function and a constant.
        let (nodes, property, relation, constant) = (2, 7, 12, 14);
        let (written, mut entries) = (&self.unit.written, Vec::new());
        let occurrences = self.unit.occurrences();
        let arities = arities(occurrences);
        let own = occurrences.iter().filter(|it| it.span.file == self.file && it.defines());
        for Occurrence { symbol, span, statement, .. } in own.unique_by(|it| it.symbol) {
            let (name, kind) = match symbol.namespace {
                Namespace::Relations => (signature(symbol.name, &arities), relation),
                Namespace::Constants => (format!("${}", symbol.name), constant),
                Namespace::Variables(_) => continue,
            };
            // The span of a block ends before its facts.
            entries.push((
                *span,
                if span.end <= statement.end { *statement } else { *span },
                name,
                kind,
            ));
        }
        for statement in written.statements.iter().filter(|it| it.span.file == self.file) {
            let (end, kind) = match &statement.kind {
                StatementKind::Property(it) => (it.name.map(|name| name.span.end), property),
                StatementKind::Nodes { .. } => (None, nodes),
                _ => continue,
            };
            let title = Span { end: end.unwrap_or(statement.span.end - 1), ..statement.span };
            entries.push((title, statement.span, written.sources.quote(title), kind));
        }
        entries.sort();
        let range = |span: Span| Range::of(self.source(), span.start..span.end);
        let entries = entries.into_iter().map(|(title, whole, name, kind)| {
            json!({ "name": name, "kind": kind, "range": range(whole), "selectionRange": range(title) })
        });
        Ok(entries.collect())
    }
}

/// The arity of each relation, as its first use has it.
pub(super) fn arities(occurrences: &[Occurrence]) -> BTreeMap<Text, usize> {
    occurrences.iter().rev().filter_map(|it| Some((it.symbol.name, it.arity?))).collect()
}

/// Such as `vote/2`.
pub(super) fn signature(name: Text, arities: &BTreeMap<Text, usize>) -> String {
    arities.get(&name).map_or(name.to_string(), |arity| format!("{name}/{arity}"))
}

fn places(units: &[Unit], is_wanted: impl Fn(&Occurrence) -> bool) -> BTreeSet<Location> {
    let spans = |unit: &Unit| {
        unit.occurrences().iter().copied().filter(&is_wanted).map(|it| it.span).collect()
    };
    units.iter().flat_map(|unit| unit.locations(spans(unit))).collect()
}

/// Whether the language reads something into this name.
fn has_own_meaning(unit: &Unit, Symbol { namespace, name }: Symbol) -> bool {
    let relation = Relation::new(&name);
    let is_special = match unit.written.dialect {
        Dialect::Molly => [Relation::pre(), Relation::post()].contains(&relation),
        Dialect::Transducer => queried_relation(&name).is_some(),
        Dialect::Native => false,
    } || unit.written.has_policy && name.starts_with(Relation::POLICY_PREFIX);
    match namespace {
        Namespace::Relations => {
            is_special || built_in(&unit.written).iter().any(|(own, _)| *own == relation)
        }
        Namespace::Variables(_) => {
            unit.written.dialect == Dialect::Molly && name.starts_with(char::is_lowercase)
        }
        Namespace::Constants => false,
    }
}
