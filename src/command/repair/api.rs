//! `repair` for the library's callers.

use std::fmt;

use super::{patch, text, wire};
use crate::pool;
use crate::program::Program;
use crate::query::repair::{self, Ending};
use crate::query::{Error, Options, Verdict};
use crate::render::style;

/// How many repairs of one size are looked for, where more than the best is shown.
pub(super) const ALTERNATIVES: usize = 5;

/// What [`repair`] finds. `Display` shows the best repair in words, and then as a diff.
pub struct Repairs {
    pub(super) search: repair::Repairs,
    /// One for each repair that was found.
    pub(super) diffs: Vec<String>,
}

/// Looks for the smallest changes to the program's text after which all that is required holds. It
/// stops after 60 seconds unless it is given a timeout, and it changes no file.
///
/// ```
/// use dedalus_sm::{Options, Program, Verdict, check, repair};
///
/// let rules = "A() | x <- Id(x). B() | x <- Id(x). T() <- A(), B(). #persist T. #output T.";
/// let repairs = repair(&Program::parse(rules)?, &Options::default())?;
/// let (diff, mended) = repairs.iter().next().unwrap();
/// assert!(diff.contains("#persist"));
/// assert_eq!(check(mended, &Options::default())?.outcome(), Verdict::Yes);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`check`](crate::check), and if the program is not native or `confluent` is required.
pub fn repair(program: &Program, options: &Options) -> Result<Repairs, Error> {
    let work = |cancel: &_| repair::repair(program, options, ALTERNATIVES, cancel);
    pool::supervise(&options.limits, work).map(Repairs::new)
}

impl Repairs {
    pub(super) fn new(search: repair::Repairs) -> Self {
        let diffs =
            search.found.iter().map(|it| patch::diff(&search.report.program, &it.report.program));
        Self { diffs: diffs.collect(), search }
    }

    /// `Yes` if there is a repair, or nothing fails. `No` if no change that it tries is a repair.
    pub fn outcome(&self) -> Verdict {
        match self.search.ending {
            Ending::NothingFails | Ending::Mended => Verdict::Yes,
            Ending::Exhausted => Verdict::No,
            Ending::Unsettled => Verdict::Unknown,
        }
    }

    /// The repairs, the best first: each as a unified diff, with the program that it gives.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Program)> {
        let programs = self.search.found.iter().map(|found| &found.report.program);
        self.diffs.iter().map(String::as_str).zip(programs)
    }

    /// The result as one line in the format `dedalus-repair/1`.
    pub fn to_json(&self) -> String {
        wire::json(&self.search, self.diffs.clone())
    }
}

impl fmt::Display for Repairs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&style::plain(text::account(&self.search)))?;
        // The program's comments may hold anything, and this may go to a terminal.
        let mut lines = self.diffs.iter().take(1).flat_map(|diff| diff.lines());
        lines.try_for_each(|line| write!(out, "\n{}", crate::syntax::printable(line)))
    }
}

impl fmt::Debug for Repairs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Repairs").field("diffs", &self.diffs).finish_non_exhaustive()
    }
}
