//! Facts from tables: CSV, its variants with `;` and tab, and Soufflé's `.facts`.

mod cells;
mod header;
mod rows;
mod shape;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::rows::{Row, Sheet};
use super::origin::{Origin, Provider};
use crate::cancel::CancelToken;
use crate::data::{Fact, Relation};
use crate::program::Draft;
use crate::syntax::{Code, Diagnostic, Findings, Sources};

/// A file with one fact of a relation in each row, for [`Loader::table`](super::Loader::table).
///
/// ```
/// use dedalus_sm::{Loader, Options, Table, check};
///
/// let edges = Table::new("R", "edges.csv").content("from;to\n1;2\n2;3\n").header(true);
/// let program = Loader::new().text("rules", "T(u, v) <- R(u, v).").table(edges).load()?;
/// assert!(check(&program, &Options::default())?.to_string().contains("T(2, 3)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Table {
    relation: String,
    origin: Origin,
    /// It is one of Soufflé's `.facts` files.
    verbatim: bool,
    by_node: bool,
    /// Its name ends in `.tsv` or `.facts`.
    tabbed: bool,
    /// None if the caller has not said.
    header: Option<bool>,
    separator: Option<char>,
}

impl Table {
    /// A table whose facts hold at every node.
    pub fn new(relation: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        let (relation, path): (String, PathBuf) = (relation.into(), path.into());
        let ends_in = |wanted| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
        let (verbatim, tabbed) = (ends_in("facts"), ends_in("facts") || ends_in("tsv"));
        let origin = Origin::File(path);
        Self { relation, origin, verbatim, tabbed, by_node: false, header: None, separator: None }
    }

    /// Reads `RELATION=FILE`, or `RELATION@=FILE` for a table whose first column names the node.
    pub(crate) fn argument(text: &str) -> Result<Self, &'static str> {
        let (target, path) = text.split_once('=').unwrap_or_default();
        let relation = target.strip_suffix('@').unwrap_or(target);
        if relation.is_empty() || path.is_empty() {
            return Err("write RELATION=FILE, or RELATION@=FILE if the first column is the node");
        }
        let table = Self::new(relation, path).by_node(relation != target);
        Ok(Self { origin: Origin::argument(Path::new(path)), ..table })
    }

    /// Reads `content` in place of the file, whose path then only names it.
    pub fn content(self, content: impl Into<Vec<u8>>) -> Self {
        Self { origin: Origin::memory(self.origin.name(), content), ..self }
    }

    /// Whether an extra first column names the node at which each fact holds.
    pub fn by_node(self, by_node: bool) -> Self {
        Self { by_node, ..self }
    }

    /// Whether to skip the first row. If this is not said, a first row that could be a header is
    /// refused.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Sets the separator. Without one, it is whichever of comma, semicolon and tab gives the
    /// relation's arity.
    pub fn separator(self, separator: impl Into<Option<char>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    pub(crate) fn relation(&self) -> &str {
        &self.relation
    }

    /// The table's rows, if they all have the shape that `relation` asks for. The errors of single
    /// rows add to `errors`.
    fn read<'a>(
        &'a self,
        (relation, arity): (Relation, usize),
        file: usize,
        sources: &'a Sources,
        cancel: &'a CancelToken,
        errors: &mut Findings,
    ) -> Result<Option<Reading<'a>>, Diagnostic> {
        let (text, width) = (sources[file].text(), arity + usize::from(self.by_node));
        let sheet = Sheet { file, text, separator: b',', width, verbatim: self.verbatim, cancel };
        let sheet = match self.separator {
            Some(separator) => Sheet { separator: separator_byte(separator)?, ..sheet },
            None => shape::find_separator(sheet, self.tabbed)?,
        };
        if !self.verbatim {
            shape::check_uncommented(sheet, self.header == Some(true))?;
        }
        let before = errors.len();
        for row in sheet.rows() {
            errors.ok(shape::check_row(sheet, &row, self));
        }
        if errors.len() > before {
            return Ok(None);
        }
        if !self.verbatim {
            shape::check_untitled(sheet)?;
            shape::check_untotalled(sheet)?;
        }
        Ok(Some(Reading { table: self, relation, sheet }))
    }
}

/// Adds the facts of the tables to `draft`, and their text to `sources`.
pub(super) fn load_all(
    tables: &[Table],
    provider: &dyn Provider,
    draft: &mut Draft<'_>,
    sources: &mut Sources,
    errors: &mut Findings,
) {
    let mut files = Vec::new();
    for table in tables {
        let Some(relation) = errors.ok(draft.table_relation(&table.relation)) else { continue };
        let file = errors.ok(table.origin.read(provider, sources, None));
        files.extend(file.map(|file| (table, relation, file)));
    }
    let size = files.iter().map(|(.., file)| sources[*file].text().len()).sum();
    let (cancel, mut readings) = (errors.token_for(size).clone(), Vec::new());
    for (table, relation, file) in files {
        let reading = table.read(relation, file, sources, &cancel, errors);
        readings.extend(errors.ok(reading).flatten());
    }
    let mut doubts = header::doubts(&readings, draft.strings());
    for (position, reading) in readings.iter().enumerate() {
        errors.ok(doubts.remove(&position).map_or_else(|| reading.add_to(draft), Err));
    }
    errors.goes_on(size);
}

/// A table whose rows all have the right width.
struct Reading<'a> {
    table: &'a Table,
    relation: Relation,
    sheet: Sheet<'a>,
}

impl Reading<'_> {
    /// The rows below the header.
    fn facts(&self) -> impl Iterator<Item = Row> {
        self.sheet.rows().skip(usize::from(self.table.header == Some(true)))
    }

    fn may_have_header(&self) -> bool {
        self.table.header.is_none() && !self.table.verbatim
    }

    fn add_to(&self, draft: &mut Draft<'_>) -> Result<(), Diagnostic> {
        let Some(first) = self.facts().next() else { return self.check_empty(draft) };
        let types = match draft.column_types(self.relation) {
            Some(declared) => declared.to_vec(),
            None => {
                let types = cells::infer_types(self)?;
                draft.assume_types(self.relation, types.clone(), first.span);
                types
            }
        };
        let named = usize::from(self.table.by_node);
        for Row { cells, span, .. } in self.facts() {
            let (node, args) = cells.split_at(named);
            let args = args.iter().zip(&types).zip(named + 1..);
            let args = args.map(|((cell, &kind), column)| cells::value(cell, kind, column));
            let fact = args.process_results(|args| Fact::new(self.relation, args));
            let node = node.first().map(|name| name.as_str().into());
            draft.add_row(node, fact.map_err(|error| error.at(span))?, span)?;
        }
        Ok(())
    }

    /// An export that failed leaves an empty file. A header shows that it did not, and Soufflé
    /// writes an empty relation that way.
    fn check_empty(&self, draft: &Draft<'_>) -> Result<(), Diagnostic> {
        let Self { table, relation, sheet } = self;
        if sheet.rows().next().is_some() {
            return Ok(());
        }
        if table.header == Some(true) {
            let cause = format!("{} has no rows, not even its header", table.origin.name());
            let remedy = "check that it was saved whole, or leave it out of `--header`";
            return Err(Diagnostic::new(Code::EmptyTable, cause, remedy));
        }
        if table.verbatim || draft.is_input(*relation) {
            return Ok(());
        }
        let cause = format!("{} has no rows, so nothing gives `{relation}`", table.origin.name());
        let arity = sheet.width - usize::from(table.by_node);
        let remedy = format!(
            "check that it was saved whole; if it may be empty, declare `#input {relation}/{arity}.`"
        );
        Err(Diagnostic::new(Code::EmptyTable, cause, remedy))
    }
}

fn separator_byte(separator: char) -> Result<u8, Diagnostic> {
    let usable = |byte: &u8| byte.is_ascii() && !b"\"\r\n".contains(byte);
    u8::try_from(separator).ok().filter(usable).ok_or_else(|| {
        let remedy = "give `--separator` an ASCII character other than a quote or a line end";
        let cause = format!("{separator:?} cannot separate cells");
        Diagnostic::new(Code::TableSeparator, cause, remedy)
    })
}
