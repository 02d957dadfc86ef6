//! Runs `check` on one distribution after another, all within one time limit.

use std::time::{Duration, Instant};

use crate::cancel::Limits;
use crate::program::Program;
use crate::query::{Error, Options, Progress, Report, check};

/// What the witnesses get, when the search has left them less.
const OVERTIME: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub(super) struct Checker {
    options: Options,
    start: Instant,
}

impl Checker {
    pub(super) fn new(options: &Options) -> Self {
        let options = Options {
            threads: 1,
            max_outputs: 2,
            progress: Progress::default(),
            require: None,
            caveats: false,
            ..options.clone()
        };
        Self { options, start: Instant::now() }
    }

    /// The limits, with the time that is left.
    pub(super) fn limits(&self) -> Limits {
        let limits = &self.options.limits;
        let timeout = limits.timeout.map(|all| all.saturating_sub(self.start.elapsed()));
        Limits { timeout, ..limits.clone() }
    }

    /// A failure that was found in time is shown, even if the search was `stopped` later.
    pub(super) fn with_overtime(&self, stopped: bool) -> Self {
        let left = self.limits();
        let limits = match stopped {
            true => Limits { timeout: Some(OVERTIME), cancel: Default::default(), ..left },
            false => Limits { timeout: left.timeout.map(|left| left.max(OVERTIME)), ..left },
        };
        Self::new(&Options { limits, ..self.options.clone() })
    }

    pub(super) fn check(&self, program: &Program) -> Result<Report, Error> {
        let options = Options { limits: self.limits(), ..self.options.clone() };
        check(program, &options).map_err(|error| match error {
            Error::Arithmetic(text) => Error::Arithmetic(format!(
                "{}\n\nThis happens on the input\n{}",
                text.trim_end(),
                program.input_blocks()
            )),
            other => other,
        })
    }
}
