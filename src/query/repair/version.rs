//! A program with its text, and the program that an edit of that text gives.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::path::Path;
use std::vec;

use itertools::Itertools;

use crate::data::Ordered;
use crate::program::{Draft, Program, Role};
use crate::syntax::ast::{self, Statement, StatementKind};
use crate::syntax::{self, Dialect, Findings, Source, Sources, Span, printable};

/// Puts `text` in the place of `span`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Edit {
    pub(super) span: Span,
    pub(super) text: String,
}

#[derive(Clone)]
pub(super) struct Version {
    pub(super) program: Program,
    pub(super) statements: Vec<Statement>,
}

impl Edit {
    pub(super) fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    pub(super) fn insertion(file: usize, at: usize, text: impl Into<String>) -> Self {
        Self::new(Span::new(file, at..at), text)
    }
}

impl Version {
    /// `None` for a program in Molly's dialect, whose rules are not those of its text.
    pub(super) fn of(program: &Program) -> Option<Self> {
        (program.dialect() == Dialect::Native).then(|| read(program, &[], None))?
    }

    /// `None` if the new text is no program. The edits do not overlap, and leave the properties alone.
    pub(super) fn edited(&self, edits: &[Edit]) -> Option<Self> {
        read(&self.program, edits, None)
    }

    /// Whether a command would take this text, in which a likely slip is an error.
    pub(super) fn has_no_slip(&self) -> bool {
        read(&self.program, &[], Some(Role::Program)).is_some()
    }

    /// The written rules, each with its span.
    pub(super) fn rules(&self) -> impl Iterator<Item = (Span, &ast::Rule)> + Clone {
        self.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::Rule(rule) => Some((statement.span, rule)),
            _ => None,
        })
    }

    /// Takes out a statement, and its line if nothing else is there.
    pub(super) fn removal(&self, span: Span) -> Edit {
        let text = self.program.sources()[span.file].text();
        let start = text[..span.start].trim_end_matches([' ', '\t']).len();
        let rest = text[span.end..].trim_start_matches([' ', '\t', '\r']);
        let is_alone = (start == 0 || text[..start].ends_with('\n')) && rest.starts_with('\n');
        let end = if is_alone { text.len() - rest.len() + 1 } else { span.end };
        Edit::new(Span::new(span.file, start..end), "")
    }

    /// Adds `lines` after the statement at `span`, and after a comment that ends its line.
    pub(super) fn below(&self, span: Span, lines: &[String]) -> Edit {
        let source = &self.program.sources()[span.file];
        let text =
            lines.iter().map(|it| format!("{}{}", line_end(source), self.ended(it, span))).join("");
        let end = source.line_bytes(span.end).end.max(span.end);
        let is_comment = source.text()[span.end..end].trim_start().starts_with("//");
        Edit::insertion(span.file, if is_comment { end } else { span.end }, text)
    }

    /// Adds `line` just before `span`, in the file of the statement `like`.
    pub(super) fn above(&self, span: Span, line: &str, like: Span) -> Edit {
        let end = line_end(&self.program.sources()[span.file]);
        Edit::insertion(span.file, span.start, self.ended(line, like) + end)
    }

    /// `line` with the terminator of the statement `like`, since a file has only one.
    pub(super) fn ended(&self, line: &str, like: Span) -> String {
        match line.strip_suffix('.').filter(|_| !line.starts_with("//")) {
            Some(open) if self.program.sources().text(like).ends_with(';') => format!("{open};"),
            _ => line.to_owned(),
        }
    }
}

/// Adds the statements of the next file, and those of each file that it is the first to include.
fn splice(sources: &Sources, files: &mut Files, statements: &mut Vec<Statement>) {
    let Some((file, own)) = files.next() else { return };
    let folder = Path::new(sources[file].name()).parent().unwrap_or(Path::new(""));
    for statement in own {
        let StatementKind::Include(path) = &statement.kind else {
            statements.push(statement);
            continue;
        };
        let included = folder.join(printable(&path.text));
        if files.peek().is_some_and(|(next, _)| Path::new(sources[*next].name()) == included) {
            splice(sources, files, statements);
        }
    }
}

/// The statements of each file, in the order in which the files were opened.
type Files = Peekable<vec::IntoIter<(usize, Vec<Statement>)>>;

fn line_end(source: &Source) -> &'static str {
    if source.text().contains("\r\n") { "\r\n" } else { "\n" }
}

/// Reads the edited text of `program` with its constants, and with the rows of its tables.
fn read(program: &Program, edits: &[Edit], role: Option<Role>) -> Option<Version> {
    let (mut sources, mut parsed) = (Sources::default(), Vec::new());
    let errors = &mut Findings::default();
    for (file, source) in program.sources().iter().enumerate() {
        let mut text = source.text().to_owned();
        let own = edits.iter().filter(|edit| edit.span.file == file).ordered_by_key(|it| it.span);
        for Edit { span, text: new } in own.collect_vec().into_iter().rev() {
            text.replace_range(span.start..span.end, new);
        }
        sources.add(Source::new(source.name(), text));
        parsed.push((file, syntax::parse(file, &sources[file], errors)));
    }
    let (mut files, mut statements) = (parsed.into_iter().peekable(), Vec::new());
    while files.peek().is_some() {
        splice(&sources, &mut files, &mut statements);
    }
    // A tuple or a set cannot be overridden, and follows from the other constants.
    let constants = program.constants_shared_with(program).into_iter();
    let constants = constants.filter(|(_, value)| !value.starts_with(['(', '{']));
    let mut overrides = BTreeMap::new();
    for (name, value) in constants {
        overrides.insert(name.to_string(), value);
    }
    let mut draft = Draft::new(&sources, &statements, &overrides, errors);
    for node in program.nodes().iter().filter(|_| program.table_facts().is_some()) {
        draft.name_node(node.name, Span::default()).ok()?;
        for fact in node.facts.iter().filter(|fact| !fact.relation.is_built_in()) {
            if draft.table_relation(fact.relation.name()).is_ok() {
                draft.add_row(Some(node.name), fact.clone(), Span::default()).ok()?;
            }
        }
    }
    let edited = draft.check(role, errors).program()?;
    let names = |it: &Program| it.nodes().iter().map(|node| node.name).collect_vec();
    (names(&edited) == names(program)).then_some(Version { program: edited, statements })
}
