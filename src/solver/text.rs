//! Grounds and solves programs with variables.

use std::ops::ControlFlow;

use super::ffi::Control;
use super::{Failure, listing};
use crate::asp::{Term, Text};
use crate::cancel::CancelToken;

/// Shows `visit` the shown atoms of one model for each value of the projected atoms, until it
/// breaks.
pub(crate) fn enumerate(
    program: &Text,
    cancel: &CancelToken,
    mut visit: impl FnMut(Vec<Term>) -> ControlFlow<()>,
) -> Result<(), Failure> {
    let mut control = Control::new(&["--models=0", "--project=project", "--warn=none"], cancel)?;
    control.ground(&program.to_string(), false)?;
    control.solve(Vec::new(), &mut |model| Ok(visit(model.shown()?))).map(drop)
}

/// The ground program, as text that clingo reads again.
pub(crate) fn ground_listing(program: &Text, cancel: &CancelToken) -> Result<String, Failure> {
    let text = program.to_string();
    let mut control = Control::new(&["--warn=none"], cancel)?;
    let statements = control.ground(&text, true)?;
    let shows = text.lines().filter(|line| line.starts_with("#show"));
    Ok(listing::print(&control.named_atoms()?, &statements, shows))
}
