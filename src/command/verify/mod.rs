//! Whether a logged execution, or a final output, is allowed.

pub(super) mod args;
mod blame;
mod coverage;
mod decide;
mod delivery;
mod diagnosis;
mod findings;
mod guessing;
pub(super) mod json;
mod output;
mod problem;
mod reconstruction;
mod soft_constraints;
mod solving;
mod text;
mod witness;

pub use self::decide::verify;
pub use self::findings::Judgement;
pub use self::output::verify_output;
