//! What a caller may choose about an analysis.

use std::fmt;
use std::sync::Arc;

use crate::cancel::Limits;
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::{Program, Requirement};

const NO_HORIZON: usize = usize::MAX;

/// The horizon of what needs one, when none is given. Most small protocols come to rest within it.
pub(crate) const USUAL_HORIZON: usize = 10;

/// The steps that a changed program gets beyond those of the run that failed. More lets a slower fix show
/// that it works, and makes each search dearer.
pub(super) const EXTRA_STEPS: usize = 4;

/// The bounds of an analysis, and how it is run. Start from [`Options::default`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The most steps that a node takes. The default, `usize::MAX`, sets no bound: [`check`](crate::query::check())
    /// is then about every run, and what needs a horizon takes 10.
    pub horizon: usize,
    /// Try ever larger horizons, up to `horizon`, until a required verdict fails or a limit is
    /// reached. With a `horizon` of 10,000 or more, that is to ask about every run.
    pub deepen: bool,
    /// The models on which the properties are judged. Under [`Semantics::Sz`] a message may arrive in the past.
    pub semantics: Semantics,
    /// How the models are found. The answers do not depend on it.
    pub encoding: Encoding,
    /// How many threads may work side by side. Unless a limit is reached, the report does not depend on it.
    pub threads: usize,
    /// The most outputs to list for each semantics; 0 lists all. It never changes a verdict.
    pub max_outputs: usize,
    /// Whether an output keeps which node holds each fact.
    pub per_node: bool,
    /// How far values that could grow without end are followed. By default, nodes × horizon
    /// beyond the largest constant. With no horizon, the default is raised while short runs pass it.
    pub max_int: Option<u32>,
    /// How many messages may be lost.
    pub lose: usize,
    /// How many nodes may crash.
    pub crash: usize,
    /// How often nodes may restart, in all.
    pub restart: usize,
    /// The only questions to ask, in place of those that `#only` names: `consistent`, `tolerant`,
    /// `properties`, `confluent`, and properties by name. The others are unknown, and do not decide the outcome.
    pub only: Vec<String>,
    /// Stop at the first required failure that has a witness. With several threads, what else has
    /// been settled by then may differ from run to run.
    pub fail_fast: bool,
    /// When to give up.
    pub limits: Limits,
    /// Where to say what is being worked on.
    pub progress: Progress,
    /// The verdicts that decide [`Report::outcome`](crate::query::Report::outcome), in place of those
    /// that the program names.
    pub(crate) require: Option<Vec<Requirement>>,
    /// Whether `check` looks for the notes that prevent a wrong reading.
    pub(crate) caveats: bool,
    /// Only the required questions are asked, and only a proof for every run gives a yes.
    pub(crate) is_proof: bool,
    /// The report gets a certificate.
    pub(crate) certifies: bool,
    /// With no horizon, the search for causal outputs goes on when two have been found.
    pub(crate) needs_all_outputs: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            horizon: NO_HORIZON,
            deepen: false,
            semantics: Semantics::Causal,
            encoding: Encoding::Tuned,
            threads: 1,
            max_outputs: 16,
            per_node: false,
            max_int: None,
            lose: 0,
            crash: 0,
            restart: 0,
            only: Vec::new(),
            fail_fast: false,
            limits: Limits::default(),
            progress: Progress::default(),
            require: None,
            caveats: true,
            is_proof: false,
            certifies: false,
            needs_all_outputs: false,
        }
    }
}

impl Options {
    pub(crate) fn has_horizon(&self) -> bool {
        self.horizon != NO_HORIZON
    }

    /// The same options, at the usual horizon if they have none.
    pub(crate) fn bounded(&self) -> Self {
        let horizon = if self.has_horizon() { self.horizon } else { USUAL_HORIZON };
        Self { horizon, ..self.clone() }
    }

    pub(crate) fn is_literal(&self) -> bool {
        self.encoding == Encoding::Literal
    }

    pub(crate) fn faults(&self) -> Network {
        Network { lose: self.lose, crash: self.crash, restart: self.restart }
    }

    /// How far this program's values are followed.
    pub(crate) fn max_int(&self, program: &Program) -> u32 {
        let max_int = self.max_int.unwrap_or_else(|| program.default_max_int(self.horizon));
        max_int.min(i32::MAX.unsigned_abs())
    }
}

/// How the program is put to clingo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Witnesses from below and relaxations from above, until they meet.
    Tuned,
    /// pure(P) and pure_SZ(P) as the thesis writes them, with no shortcut. For small horizons.
    Literal,
}

/// Receives a short line whenever the work turns to something new. The default discards it.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(&str) + Send + Sync>);

impl Progress {
    /// `report` may be called from any thread.
    pub fn new(report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(report))
    }

    pub(crate) fn report(&self, activity: &str) {
        (self.0)(activity);
    }
}

impl Default for Progress {
    fn default() -> Self {
        Self::new(|_| {})
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Progress")
    }
}
