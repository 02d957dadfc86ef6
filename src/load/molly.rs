//! Files in Molly's dialect to a program, for either of its two meanings.

use itertools::Itertools;

use super::Loader;
use super::reader::Reader;
use crate::data::Text;
use crate::limits;
use crate::program::{Clauses, Lockstep, unescaped};
use crate::syntax::{Code, Diagnostic, Diagnostics, Dialect, Findings, Sources};

const USE_MOLLY: &str = "add `--dialect molly` and `--nodes a,b,c`, or use `dedalus-sm faults` for \
                         Molly's own failure model";

impl Loader {
    /// Reads the files in Molly's dialect, and runs them on these nodes. Column 0 becomes the
    /// location, and `pre` and `post` become a property of lassos.
    ///
    /// ```
    /// let rules = r#"got(To)@async :- ping(From, To); ping("a", "b")@1;"#;
    /// assert!(dedalus_sm::Loader::new().text("ping", rules).molly(["a", "b"]).load().is_ok());
    /// ```
    pub fn molly(mut self, nodes: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        // Molly writes the names into facts, where backslashes are escapes.
        let plain = |name: &str| unescaped(name).unwrap_or_else(|| name.into());
        self.molly = Some(nodes.into_iter().map(|name| plain(name.as_ref())).unique().collect());
        self
    }

    /// Reads the files for Molly's synchronous model, on the nodes of [`Self::molly`].
    pub(crate) fn load_lockstep(&self) -> Result<Lockstep, Diagnostics> {
        self.translate(|clauses, errors| clauses.lockstep(errors))
    }

    pub(super) fn translate<T>(
        &self,
        translation: impl FnOnce(Clauses<'_>, &mut Findings) -> Option<T>,
    ) -> Result<T, Diagnostics> {
        let (mut sources, mut errors) = (Sources::default(), Findings::default());
        let statements =
            Reader::new(Dialect::Molly, &mut sources, &mut errors).read_all(&self.parts);
        errors.end_reading();
        let nodes = self.molly.as_deref().unwrap_or_default();
        let clauses = Clauses::new(&sources, nodes, statements, &mut errors);
        if clauses.is_none() {
            return Err(refusal(Dialect::Molly, sources, errors));
        }
        let translated = clauses.and_then(|clauses| {
            errors.ok(self.check_settings(nodes).and_then(|()| clauses.require_nodes()))?;
            translation(clauses, &mut errors)
        });
        translated.ok_or_else(|| Diagnostics::new(sources, errors))
    }

    fn check_settings(&self, nodes: &[Text]) -> Result<(), Diagnostic> {
        if nodes.len() > limits::NODES.max {
            return Err(Diagnostic::limit("`--nodes`", limits::NODES, "use fewer nodes"));
        }
        if self.constants.is_empty() && self.tables.is_empty() {
            return Ok(());
        }
        let cause = "Molly's dialect has no constants, and takes no tables";
        let remedy = "drop `--const` and `--facts`, and give the facts in one more file";
        Err(Diagnostic::new(Code::Dialect, cause, remedy))
    }
}

/// `errors`, unless the files are plainly not in the dialect that was `expected`.
pub(super) fn refusal(expected: Dialect, sources: Sources, errors: Findings) -> Diagnostics {
    let (cause, remedy) = match expected {
        Dialect::Native => ("this is Molly's dialect", USE_MOLLY),
        Dialect::Molly => (
            "this is the native language, and Molly's dialect is expected",
            "use `dedalus-sm check` without `--dialect molly`; `--lose` and `--crash` add faults",
        ),
    };
    let other = if expected == Dialect::Molly { Dialect::Native } else { Dialect::Molly };
    match (other.telltale(&sources), expected.telltale(&sources)) {
        (Some(span), None) => {
            Diagnostics::one(sources, Diagnostic::new(Code::Dialect, cause, remedy).at(span))
        }
        _ => Diagnostics::new(sources, errors),
    }
}
