//! Files in Molly's dialect to a program, for either of its two meanings.

use itertools::Itertools;

use super::{Loader, Provider, dialect, reader};
use crate::data::Text;
use crate::limits;
use crate::program::{Clauses, Lockstep, unescaped};
use crate::syntax::{Code, Diagnostic, Diagnostics, Dialect, Findings};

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
    pub(crate) fn lockstep_from(
        &self,
        provider: &dyn Provider,
        errors: Findings,
    ) -> Result<Lockstep, Diagnostics> {
        self.translate(provider, errors, |clauses, errors| clauses.lockstep(errors))
    }

    #[cfg(test)]
    pub(crate) fn load_lockstep(&self) -> Result<Lockstep, Diagnostics> {
        self.lockstep_from(&super::Disk, Findings::default())
    }

    pub(super) fn translate<T>(
        &self,
        provider: &dyn Provider,
        mut errors: Findings,
        translation: fn(Clauses<'_>, &mut Findings) -> Option<T>,
    ) -> Result<T, Diagnostics> {
        let (sources, statements) =
            reader::read(Dialect::Molly, &self.parts, provider, &mut errors);
        let nodes = self.molly.as_deref().unwrap_or_default();
        let clauses = Clauses::new(&sources, nodes, statements, &mut errors);
        if clauses.is_none() {
            return Err(dialect::refusal(Dialect::Molly, Diagnostics::new(sources, errors)));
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
        if self.constants.is_empty() && self.tables.is_empty() && self.facts.is_empty() {
            return Ok(());
        }
        let cause = "Molly's dialect has no constants, and takes no tables";
        let remedy = "drop `--const` and `--facts`, and give the facts in one more file";
        Err(Diagnostic::new(Code::Dialect, cause, remedy))
    }
}
