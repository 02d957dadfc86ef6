//! How a command ends.

use std::fmt::Display;

use crate::cancel::Stop;
use crate::query::{Error, Verdict};
use crate::render::{notes, style};
use crate::syntax::Diagnostics;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Holds = 0,
    Counterexample = 1,
    BadInput = 2,
    Unknown = 3,
    Internal = 70,
}

impl Status {
    /// An abandoned call of clingo may still be running, so C++'s static destructors must not. Nothing
    /// is lost, because the console flushes whatever it writes.
    pub(crate) fn exit(self) -> ! {
        signal_hook::low_level::exit(self as i32)
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Yes => Self::Holds,
            Verdict::No | Verdict::NotApplicable => Self::Counterexample,
            Verdict::Unknown => Self::Unknown,
        }
    }
}

/// Why a command has no result.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) status: Status,
    /// Whole lines, as they are to be shown.
    pub(crate) text: String,
}

impl Failure {
    pub(crate) fn input(cause: impl Display) -> Self {
        Self::labelled(Status::BadInput, style::bad("error"), cause)
    }

    pub(crate) fn unknown(cause: impl Display) -> Self {
        Self::labelled(Status::Unknown, style::doubtful("unknown"), cause)
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        let plea =
            "This is a fault of dedalus-sm. Please report it, with the program and the command.";
        Self { status: Status::Internal, text: format!("{cause}\n{plea}\n") }
    }

    fn labelled(status: Status, label: String, cause: impl Display) -> Self {
        Self { status, text: format!("{label}: {cause}\n") }
    }

    /// Bad input, in a text that has its own label.
    fn rendered(text: impl Display) -> Self {
        Self { status: Status::BadInput, text: format!("{}\n", text.to_string().trim_end()) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Arithmetic(errors) | Error::Input(errors) => errors.into(),
            Error::Option(cause) => Self::input(cause),
            Error::Stopped(stop) => stop.into(),
            Error::Internal(_) => Self::internal(error),
        }
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::unknown(notes::limit(stop))
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::rendered(diagnostics.colored())
    }
}

impl From<clap::Error> for Failure {
    fn from(refusal: clap::Error) -> Self {
        Self::rendered(refusal.render().ansi())
    }
}
