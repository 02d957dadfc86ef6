//! A program as it is written, for an editor: as much of it as can be read, in the dialect that
//! its text shows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Loader;
use super::origin::{Origin, Provider};
use super::reader::{self, Files};
use crate::cancel::Stop;
use crate::data::Relation;
use crate::limits::FILE_SIZE;
use crate::program::{Clauses, Program};
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::{Diagnostics, Dialect, Findings, Sources, Span};

/// A file, and all that it includes.
pub(crate) struct Written {
    root: PathBuf,
    pub(crate) dialect: Dialect,
    pub(crate) sources: Sources,
    /// For each of the sources.
    pub(crate) paths: Vec<PathBuf>,
    /// The path of each `#include` by which a file is first read, and that file.
    pub(crate) includes: Vec<(Span, usize)>,
    /// Those that are well formed.
    pub(crate) statements: Vec<Statement>,
    /// Every file was read, and every statement is well formed.
    pub(crate) is_whole: bool,
}

/// What the checker says of it.
pub(crate) struct Inspection {
    pub(crate) errors: Option<Diagnostics>,
    /// None if there are errors, and for Molly's dialect, whose text does not name the nodes.
    pub(crate) program: Option<Program>,
    /// As [`Program::stratum_numbers`]. None if the errors leave them in doubt.
    pub(crate) strata: Option<BTreeMap<Relation, usize>>,
}

impl Written {
    /// `errors` starts empty, and may stop the reading.
    pub(crate) fn read(
        root: &Path,
        provider: &dyn Provider,
        errors: Findings,
    ) -> Result<Self, Stop> {
        let read = |dialect| {
            let mut errors = errors.clone();
            let files =
                reader::read_files(dialect, &[Origin::File(root.into())], provider, &mut errors);
            errors.stop().map_or(Ok((files, errors.is_empty())), Err)
        };
        let native = read(Dialect::Native)?;
        let is_transducer = |it: &Statement| matches!(it.kind, StatementKind::Transducer(_));
        let Files { sources, statements, .. } = &native.0;
        let dialect = match Dialect::spelling_of(sources) {
            Dialect::Native if statements.iter().any(is_transducer) => Dialect::Transducer,
            Dialect::Native if super::dialect::like_molly(sources, statements).is_some() => {
                Dialect::Molly
            }
            dialect => dialect,
        };
        let (Files { sources, paths, includes, statements }, is_whole) =
            if dialect == Dialect::Molly { read(dialect)? } else { native };
        Ok(Self { root: root.into(), dialect, sources, paths, includes, statements, is_whole })
    }

    pub(crate) fn inspect(
        &self,
        provider: &dyn Provider,
        mut errors: Findings,
    ) -> Result<Inspection, Stop> {
        let loader = Loader::new().file(&self.root);
        let (errors, program, strata) = if self.dialect == Dialect::Molly {
            // Only what both meanings of the dialect ask, on any nodes.
            let (sources, all) = reader::read(self.dialect, &loader.parts, provider, &mut errors);
            let plain =
                Clauses::new(&sources, &[], all, &mut errors).and_then(|it| it.plain(&mut errors));
            (Diagnostics::new(sources, errors), None, plain.map(|it| it.stratum_numbers()))
        } else {
            let loader =
                if self.dialect == Dialect::Transducer { loader.transducer() } else { loader };
            let analysis = loader.analyse(provider, errors);
            let strata = analysis.partial.stratum_numbers();
            (analysis.diagnostics, analysis.partial.program(), strata)
        };
        if let Some(stop) = errors.stop() {
            return Err(stop);
        }
        Ok(Inspection { errors: (!errors.is_empty()).then_some(errors), program, strata })
    }
}

/// Whether the file's text has `word` anywhere. That is much quicker to tell than what it includes.
pub(crate) fn mentions(path: &Path, provider: &dyn Provider, word: &str) -> bool {
    let text = Origin::File(path.into()).text(provider, FILE_SIZE, &mut Sources::default(), None);
    text.is_ok_and(|text| text.contains(word))
}
