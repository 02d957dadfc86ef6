//! `diff` for the library's callers.

use std::fmt;

use super::closest::{Closest, closest};
use crate::cancel::Stop;
use crate::model::trace::Trace;
use crate::pool;
use crate::program::Program;
use crate::query::explanations::Form;
use crate::query::{Error, Options, Verdict};
use crate::render::style;

/// What [`diff`] finds. `Display` shows the two runs side by side, with the cause of their difference.
#[derive(Debug)]
pub struct Difference(Closest);

/// Finds the closest two runs with different outputs: two causal ones if there are such, and
/// otherwise a causal one and an SZ-model.
///
/// ```
/// use dedalus_sm::{Options, Program, Verdict, diff};
///
/// let rules = "A() | x <- Id(x). B() | x <- Id(x). T() <- A(), B(). #persist T. #output T.";
/// let found = diff(&Program::parse(rules)?, &Options::default())?;
/// assert_eq!((found.differ(), found.runs().is_some()), (Verdict::Yes, true));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`check`](crate::check).
pub fn diff(program: &Program, options: &Options) -> Result<Difference, Error> {
    if !options.only.is_empty() {
        return Err(Error::Option("`diff` is about the outputs, and takes no `only`".into()));
    }
    let work = |cancel: &_| closest(program, options, Form::Page, cancel);
    pool::supervise(&options.limits, work).map(Difference)
}

impl Difference {
    /// Whether there are two such runs.
    pub fn differ(&self) -> Verdict {
        self.0.differ()
    }

    /// The two runs. The first is causal.
    pub fn runs(&self) -> Option<&[Trace; 2]> {
        self.0.pair.as_ref()
    }

    /// The limit that ended the work, if one did. The runs may then not be the closest.
    pub fn stopped(&self) -> Option<Stop> {
        self.0.stopped.or(self.0.report.stopped)
    }

    /// The result as one line in the format `dedalus-diff/1`.
    pub fn to_json(&self) -> String {
        self.0.json()
    }

    /// The two runs as an SVG document, if there are any.
    pub fn to_svg(&self) -> Option<String> {
        self.0.page().svg()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&style::plain(self.0.styled()))
    }
}
