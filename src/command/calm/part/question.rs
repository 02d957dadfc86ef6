//! All that decides the cases of a scope and what they show. A part carries it, so that a merge
//! needs no other file.

use serde::{Deserialize, Serialize};

use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion;
use crate::command::calm::scope::extent::Extent;
use crate::command::calm::scope::{Context, Scope};
use crate::program::{Interpretation, Program};
use crate::query::{Encoding, Error, Options, USUAL_HORIZON};
use crate::syntax::{Diagnostics, Source, Sources};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Question {
    program: Text,
    spec: Option<Text>,
    #[serde(flatten)]
    extent: Extent,
    pub(super) horizon: usize,
    max_int: Option<u32>,
    lose: usize,
    crash: usize,
    literal: bool,
    pub(super) cases: usize,
    /// A part without it is taken to have left to the default whatever has its default value.
    pub(super) context: Option<Context>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Text {
    /// The name and the text of each file.
    files: Vec<(String, String)>,
    /// The constants and the facts, whether they came from a file, a table or a flag.
    setting: String,
    #[serde(default)]
    interpretation: Interpretation,
}

/// Machines may keep the same files in different places.
impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|one| one.files.iter().map(|(_, text)| text));
        ours.eq(theirs)
            && self.setting == other.setting
            && self.interpretation == other.interpretation
    }
}

impl Text {
    fn of(program: &Program) -> Self {
        let files = program.sources().iter().map(|file| (file.name().into(), file.text().into()));
        Self {
            files: files.collect(),
            setting: program.setting(),
            interpretation: program.interpretation(),
        }
    }

    fn restore(&self) -> Result<Program, Diagnostics> {
        let mut sources = Sources::default();
        for (name, text) in &self.files {
            sources.add(Source::new(name, text.clone()));
        }
        Program::restore(sources, &self.setting, self.interpretation)
    }
}

impl Question {
    pub(super) fn of(scope: &Scope) -> Self {
        let Options { horizon, lose, crash, encoding, .. } = scope.options;
        Self {
            program: Text::of(scope.program()),
            spec: scope.spec().map(Text::of),
            extent: scope.extent,
            horizon,
            max_int: scope.asked_max_int,
            lose,
            crash,
            literal: encoding == Encoding::Literal,
            cases: scope.cases.len(),
            context: Some(scope.context.clone()),
        }
    }

    /// Of `options`, only those that change no answer are kept.
    pub(super) fn scope(
        &self,
        required: Vec<Notion>,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Scope, Error> {
        let Self { extent, horizon, max_int, lose, crash, .. } = *self;
        let encoding = if self.literal { Encoding::Literal } else { Encoding::Tuned };
        let options = Options { horizon, max_int, lose, crash, encoding, ..options.clone() };
        let spec = self.spec.as_ref().map(Text::restore).transpose()?;
        let program = self.program.restore()?;
        let mut scope =
            Scope::new(&program, spec.as_ref(), extent, Some(required), &options, cancel)?;
        scope.context = self.context.clone().unwrap_or(Context {
            default_values: extent.values == Extent::DEFAULT_VALUES,
            default_horizon: horizon == USUAL_HORIZON,
            ..scope.context.clone()
        });
        Ok(scope)
    }

    /// The first thing in which the questions differ.
    pub(super) fn difference(&self, other: &Self) -> Option<&'static str> {
        let [ours, theirs] = [self.extent, other.extent];
        let same = [
            (ours.values == theirs.values, "`--values`"),
            (ours.nodes == theirs.nodes, "`--nodes`"),
            (ours.max_facts == theirs.max_facts, "`--max-facts`"),
            (ours.topology == theirs.topology, "`--topology`"),
            (ours.policy == theirs.policy, "`--policy`"),
            (self.program == other.program, "program"),
            (self.spec == other.spec, "specification"),
            (self.horizon == other.horizon, "`--horizon`"),
            (self.max_int == other.max_int, "`--max-int`"),
            (self.lose == other.lose, "`--lose`"),
            (self.crash == other.crash, "`--crash`"),
            (self.literal == other.literal, "`--encoding`"),
            (self.context == other.context, "flags"),
            (self.cases == other.cases, "number of cases"),
        ];
        same.into_iter().find(|(same, _)| !same).map(|(_, what)| what)
    }
}
