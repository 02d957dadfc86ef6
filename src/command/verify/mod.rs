//! Whether a logged execution, or a final output, is allowed.

pub(crate) mod args;
mod blame;
mod diagnosis;
mod findings;
mod gaps;
mod guessing;
mod inquiry;
mod loops;
mod output;
mod post;
mod prefix;
mod reconstruction;
pub(crate) mod report;
mod solving;
mod wishes;
mod witness;

use std::sync::{Arc, Mutex, PoisonError};

pub use self::findings::Judgement;
pub(crate) use self::findings::{Doubt, Fault, Finding, Flaw, Rejection, Subject};
use self::inquiry::Inquiry;
pub use self::output::verify_output;
use crate::cancel::supervise;
use crate::log::Log;
use crate::model::trace::Semantics;
use crate::query::{Error, Options};

/// Judges whether some run of the log's program starts as the log says.
///
/// Of the `options`, it reads the horizon, `max_int` and the limits. If a limit is reached, the
/// verdict is unknown. So it is if only steps after a node's last line explain the log, unless the
/// log is [partial](Log::partial) or [complete](Log::complete).
///
/// ```
/// use dedalus_sm::{Log, Options, Program, Semantics, Verdict, verify};
///
/// let program = Program::parse("hello() | x <- Start(), Id(x). #node a.")?;
/// let log = Log::parse(
///     &program,
///     r#"{"node": "a", "step": 1, "received": [["hello"]]}
///        {"node": "a", "step": 2, "received": [["hello"]]}"#,
/// )?;
/// let judgement = verify(&log, Semantics::Causal, &Options::default())?;
/// assert_eq!(judgement.accepted(), Verdict::No, "{judgement}");
/// assert_eq!(judgement.first_unexplained(), Some(("a", 2)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If arithmetic fails in the logged run, or an option is out of range.
pub fn verify(log: &Log, semantics: Semantics, options: &Options) -> Result<Judgement, Error> {
    let options = &options.bounded();
    options.bounds(&log.program)?;
    let horizon = options.horizon.max(log.longest());
    // A rejection stands, even if the search for a better account of it is stopped.
    let so_far = Arc::new(Mutex::new(None));
    let work = {
        let (log, options, so_far) = (log.clone(), options.clone(), so_far.clone());
        move |cancel| {
            let keep = |rejection: &Rejection| {
                *so_far.lock().unwrap_or_else(PoisonError::into_inner) = Some(rejection.clone());
            };
            let interpreter = &inquiry::interpreter(&log, options.max_int, horizon);
            let (log, options, cancel) = (&log, &options, &cancel);
            Inquiry { log, interpreter, semantics, horizon, options, cancel, overruns: true }
                .judge(&keep)
        }
    };
    let finding = match supervise(&options.limits, work) {
        Ok(Ok(finding)) => finding,
        Ok(Err(Error::Stopped(stop))) | Err(stop) => {
            let rejection = so_far.lock().unwrap_or_else(PoisonError::into_inner).take();
            rejection.map_or(Finding::Unknown(Doubt::Stopped(stop)), Finding::from)
        }
        Ok(Err(error)) => return Err(error),
    };
    let (program, subject) = (log.program.clone(), Subject::Log(log.clone()));
    Ok(Judgement { program, subject, semantics, horizon, max_int: options.max_int, finding })
}
