//! Files to a checked program, or to JSON values. Their bytes come from a [`Provider`].

mod dialect;
mod disk;
mod facts;
mod journal;
mod json;
mod layout;
mod molly;
mod origin;
mod reader;
mod table;
#[cfg(test)]
mod tests;
mod written;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use self::disk::{Disk, is_program, programs_under, was_read};
pub(crate) use self::journal::Journal;
pub(crate) use self::json::JsonFile;
pub(crate) use self::layout::Layout;
pub(crate) use self::origin::{Origin, Provider};
pub use self::table::Table;
pub(crate) use self::written::{Inspection, Written, mentions};
use crate::data::{Fact, Text};
use crate::program::{Draft, Interpretation, Partial, Program, Role};
use crate::syntax::ast::Statement;
use crate::syntax::{Diagnostics, Dialect, Findings};

impl Program {
    /// Checks the program in `text`. Its includes are relative to the working directory.
    ///
    /// ```
    /// use dedalus_sm::Program;
    ///
    /// assert!(Program::parse("T(u) | y <- R(u), Node(y). R(1). #node a, b.").is_ok());
    /// let errors = Program::parse("T(u) <- not R(u).").unwrap_err();
    /// assert!(errors.to_string().contains("nothing gives `u` a value"));
    /// ```
    pub fn parse(text: &str) -> Result<Self, Diagnostics> {
        Loader::new().text("<text>", text).load()
    }

    /// Reads and checks the program in a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Loader::new().file(path).load()
    }
}

/// Reads several files as one program, with other constants or with tables of facts.
///
/// ```
/// let program = dedalus_sm::Loader::new()
///     .text("rules", "ping() | y <- Node(y).")
///     .text("network", "#const n = 2. #node w[1..$n].")
///     .constant("n", "5")
///     .load()?;
/// # Ok::<(), dedalus_sm::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    parts: Vec<Origin>,
    constants: BTreeMap<String, String>,
    tables: Vec<Table>,
    /// Each list with its node, unless every node has it.
    facts: Vec<(Option<Text>, Vec<Fact>)>,
    /// The nodes, if the files are in Molly's dialect.
    molly: Option<Vec<Text>>,
    role: Role,
    interpretation: Interpretation,
}

impl Loader {
    /// A loader with nothing to read yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file. One that was already added or included is not read again.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.part(Origin::File(path.as_ref().to_owned()))
    }

    /// Adds a string, or the bytes of a file. Diagnostics call it `name`, and its includes are
    /// relative to the working directory.
    pub fn text(self, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        self.part(Origin::memory(name, text))
    }

    pub(crate) fn part(mut self, origin: Origin) -> Self {
        self.parts.push(origin);
        self
    }

    /// Overrides a `#const`, which must be declared. `value` is an integer or a string in double
    /// quotes; the quotes are optional if the constant is declared as a string.
    pub fn constant(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.constants.insert(name.into(), value.into());
        self
    }

    /// Adds a table of facts. The program must give its relation an arity.
    pub fn table(mut self, table: Table) -> Self {
        self.tables.push(table);
        self
    }

    /// Gives facts to one node, or with `None` to every node. The program must give their
    /// relations an arity. If it has no `#node`, the nodes are those that are named here.
    ///
    /// ```
    /// use dedalus_sm::{Fact, Loader};
    ///
    /// let facts: Vec<Fact> = serde_json::from_str(r#"[["R", 1], ["R", "one"]]"#)?;
    /// let program = Loader::new().text("rules", "T(x) <- R(x).").facts(Some("a"), facts).load()?;
    /// assert!(program.node_names().eq(["a"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn facts(mut self, node: Option<&str>, facts: impl IntoIterator<Item = Fact>) -> Self {
        let facts = Vec::from_iter(facts);
        self.facts
            .extend((node.is_some() || !facts.is_empty()).then(|| (node.map(Text::from), facts)));
        self
    }

    /// Reads the files as a relational transducer, whose heads end in `_out`, `_ins`, `_del` and `_snd`.
    ///
    /// ```
    /// let rules = "#epidemic. #output T. #message U. U_snd(x) <- Id(x). T_out(x) <- U(x). #edge a -- b.";
    /// assert!(dedalus_sm::Loader::new().text("hello", rules).transducer().load().is_ok());
    /// ```
    pub fn transducer(mut self) -> Self {
        self.interpretation.transducer = true;
        self
    }

    pub(crate) fn interpretation(&self) -> Interpretation {
        self.interpretation
    }

    pub(crate) fn under(self, interpretation: Interpretation) -> Self {
        Self { interpretation, ..self }
    }

    /// Reads the files as a query, which may use the input of a program without declaring it.
    pub(crate) fn specification(self) -> Self {
        Self { role: Role::Specification, ..self }
    }

    /// Reads everything, and checks the program. A likely slip, such as a misspelt relation, is an
    /// error too.
    pub fn load(&self) -> Result<Program, Diagnostics> {
        self.load_from(&Disk, Findings::default())
    }

    /// Loads the files that `provider` serves. `errors` starts empty, and may stop the reading.
    pub(crate) fn load_from(
        &self,
        provider: &dyn Provider,
        errors: Findings,
    ) -> Result<Program, Diagnostics> {
        if self.molly.is_some() {
            return self.translate(provider, errors, |clauses, errors| clauses.located(errors));
        }
        let Analysis { statements, partial, diagnostics } = self.analyse(provider, errors);
        // A text that may be Molly's is told so, in place of the slips that it has as a native one.
        if partial.is_well_formed()
            && self.tables.is_empty()
            && self.facts.is_empty()
            && let Some(error) = dialect::like_molly(diagnostics.sources(), &statements)
        {
            return Err(Diagnostics::one(diagnostics.sources().clone(), error));
        }
        partial.program().ok_or_else(|| dialect::refusal(Dialect::Native, diagnostics))
    }

    /// Reads the files as a native program, as far as they can be read.
    pub(crate) fn analyse(&self, provider: &dyn Provider, mut errors: Findings) -> Analysis {
        let (sources, statements) =
            reader::read(Dialect::Native, &self.parts, provider, &mut errors);
        let statements = self.interpretation.translate(&sources, statements, &mut errors);
        let mut draft = Draft::new(&sources, &statements, &self.constants, &mut errors)
            .under(self.interpretation);
        let mut with_tables = sources.clone();
        table::load_all(&self.tables, provider, &mut draft, &mut with_tables, &mut errors);
        facts::load_all(&self.facts, &mut draft, &mut with_tables, &mut errors);
        let partial = draft.check(Some(self.role), &mut errors);
        Analysis { statements, partial, diagnostics: Diagnostics::new(with_tables, errors) }
    }
}

/// All that could be read of a text, and all that is wrong with it.
pub(crate) struct Analysis {
    /// Those that are well formed, with their spans.
    pub(crate) statements: Vec<Statement>,
    pub(crate) partial: Partial,
    pub(crate) diagnostics: Diagnostics,
}
