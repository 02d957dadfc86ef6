//! What the reports of several commands share. It words results, and never solves or steps.
//!
//! Text is built with ANSI styles in it. Whoever writes it out strips them if colour is not wanted.

mod account;
pub(crate) mod cause;
pub(crate) mod confluence;
pub(crate) mod contrast;
pub(crate) mod diagram;
pub(crate) mod difference;
pub(crate) mod json;
pub(crate) mod layout;
mod markup;
pub(crate) mod narration;
pub(crate) mod notes;
pub(crate) mod outline;
pub(crate) mod outputs;
pub(crate) mod overtaking;
pub(crate) mod page;
mod pivot;
pub(crate) mod provenance;
pub(crate) mod style;
pub(crate) mod timeline;
mod trace;
pub(crate) mod verdicts;
pub(crate) mod wire;
