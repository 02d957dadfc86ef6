//! Program to ASP. It does not know clingo's API.
//!
//! [`literal`] is the specification, and [`tuned`] must give the same answers.

pub(crate) mod literal;
pub(crate) mod observed;
mod question;
pub(crate) mod transition;
pub(crate) mod tuned;

pub(crate) use self::question::{Bounds, Goal, Question};
