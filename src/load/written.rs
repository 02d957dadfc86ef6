//! A program as it is written, for an editor: as much of it as can be read, in the dialect that
//! its text shows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use rustc_hash::FxHashSet;

use super::Loader;
use super::origin::{Origin, Provider};
use super::reader::{self, Files};
use crate::cancel::Stop;
use crate::data::Relation;
use crate::limits::FILE_SIZE;
use crate::program::{Clauses, Interpretation, Program};
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::{Diagnostics, Dialect, Findings, Sources, Span};

/// A file, and all that it includes.
pub(crate) struct Written {
    pub(crate) root: PathBuf,
    pub(crate) dialect: Dialect,
    /// It reads `policy_R` for an input R, and leaves that to `calm --policy`.
    pub(crate) has_policy: bool,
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
    /// None if there are errors, and if the text leaves its nodes or its policy to the command line.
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
        let has_policy = reads_policy(&statements);
        Ok(Self {
            root: root.into(),
            dialect,
            has_policy,
            sources,
            paths,
            includes,
            statements,
            is_whole,
        })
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
            let (transducer, policy) = (self.dialect == Dialect::Transducer, self.has_policy);
            let loader = loader.under(Interpretation { transducer, policy, ..Default::default() });
            let analysis = loader.analyse(provider, errors);
            let strata = analysis.partial.stratum_numbers();
            (analysis.diagnostics, analysis.partial.program().filter(|_| !policy), strata)
        };
        if let Some(stop) = errors.stop() {
            return Err(stop);
        }
        Ok(Inspection { errors: (!errors.is_empty()).then_some(errors), program, strata })
    }
}

fn reads_policy(statements: &[Statement]) -> bool {
    let (mut inputs, mut given, mut read) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for statement in statements {
        given.extend(statement.facts().iter().map(|fact| fact.relation.text));
        match &statement.kind {
            StatementKind::Input(all) => inputs.extend(all.iter().map(|it| it.name.text)),
            StatementKind::Rule(rule) => {
                given.insert(rule.head.relation.text);
                read.extend(rule.body.iter().filter_map(|it| Some(it.atom()?.relation.text)));
            }
            _ => {}
        }
    }
    given.extend(&inputs);
    let mut policies = inputs.iter().map(|input| Relation::new(input).policy().name().into());
    policies.any(|policy| read.contains(&policy) && !given.contains(&policy))
}

/// Whether the file has `word` anywhere, even if it is not all text. That is much quicker to tell
/// than what it includes.
pub(crate) fn mentions(path: &Path, provider: &dyn Provider, word: &str) -> bool {
    let bytes = Origin::File(path.into()).bytes(provider, FILE_SIZE, None);
    bytes.is_ok_and(|bytes| UTF_8.decode(&bytes).0.contains(word))
}
