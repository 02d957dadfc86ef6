//! Whether a logged execution, or a final output, is allowed.

pub(super) mod args;
mod blame;
mod coverage;
mod decide;
mod delivery;
mod diagnosis;
mod draining;
mod findings;
mod gaps;
mod guessing;
pub(super) mod json;
mod order;
mod output;
mod problem;
mod properties;
mod reconstruction;
mod rejection;
mod remarks;
mod run;
mod soft_constraints;
mod solving;
mod text;
mod unreceived;
mod witness;

#[cfg(test)]
pub(crate) use self::decide::fits_by_gaps;
pub use self::decide::verify;
pub(super) use self::decide::verify_log;
pub use self::findings::Judgement;
pub use self::output::verify_output;
