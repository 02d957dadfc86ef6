//! Passes ground rules straight to the solver, with no text and no grounder between.

use std::ptr;

use clingo_sys as sys;

use super::{Control, checked, fetch};
use crate::asp::{GroundStatement, Lit, Rules};
use crate::solver::Failure;

/// clingo's number for each of our atoms.
#[derive(Debug, Default)]
pub(crate) struct Numbers(Vec<u32>);

impl Numbers {
    fn atom(&self, lit: Lit) -> u32 {
        self.0[lit.atom() - 1]
    }

    pub(crate) fn literal(&self, lit: Lit) -> i32 {
        let atom = self.atom(lit).cast_signed();
        if lit.is_negated() { -atom } else { atom }
    }

    /// In the order of our atoms.
    pub(crate) fn all(&self) -> impl Iterator<Item = i32> {
        self.0.iter().map(|atom| atom.cast_signed())
    }
}

impl Control {
    /// Takes the pending statements of `rules`.
    pub(crate) fn load(&mut self, rules: &mut Rules, numbers: &mut Numbers) -> Result<(), Failure> {
        let (control, _tables) = (self.raw(), super::symbol::reading());
        // SAFETY: the backend belongs to the control, and is used only between begin and end.
        unsafe {
            let backend = fetch(|out| sys::clingo_control_backend(control, out))?;
            checked(sys::clingo_backend_begin(backend))?;
            while numbers.0.len() < rules.atoms() {
                numbers.0.push(fetch(|out| {
                    sys::clingo_backend_add_atom(backend, ptr::null_mut(), out)
                })?);
            }
            for statement in rules.take() {
                self.cancel().check()?;
                checked(add(backend, numbers, &statement))?;
            }
            checked(sys::clingo_backend_end(backend))
        }
    }
}

/// # Safety
/// `backend` has begun and not ended.
unsafe fn add(
    backend: *mut sys::clingo_backend_t,
    numbers: &Numbers,
    statement: &GroundStatement,
) -> bool {
    let literals = |body: &[Lit]| -> smallvec::SmallVec<[i32; 8]> {
        body.iter().map(|lit| numbers.literal(*lit)).collect()
    };
    let rule = |choice: bool, head: Option<Lit>, body: &[Lit]| {
        let (head, body) = (head.map(|head| numbers.atom(head)), literals(body));
        let head = head.as_slice();
        // SAFETY: both arrays outlive the call.
        unsafe {
            sys::clingo_backend_rule(
                backend,
                choice,
                head.as_ptr(),
                head.len(),
                body.as_ptr(),
                body.len(),
            )
        }
    };
    match statement {
        GroundStatement::Rule { head, body } => rule(false, *head, body),
        GroundStatement::Choice { head, body } => rule(true, Some(*head), body),
        GroundStatement::AtLeast { head, bound, among } => {
            let weigh = |literal| sys::clingo_weighted_literal { literal, weight: 1 };
            let among: Vec<_> = literals(among).into_iter().map(weigh).collect();
            let (head, bound) = (numbers.atom(*head), *bound as i32);
            // SAFETY: the head and the array outlive the call.
            unsafe {
                sys::clingo_backend_weight_rule(
                    backend,
                    false,
                    &raw const head,
                    1,
                    bound,
                    among.as_ptr(),
                    among.len(),
                )
            }
        }
        GroundStatement::Edge { from, to, body } => {
            let body = literals(body);
            // SAFETY: the array outlives the call.
            unsafe {
                sys::clingo_backend_acyc_edge(backend, from.0, to.0, body.as_ptr(), body.len())
            }
        }
        GroundStatement::Project(atom) => {
            let atom = numbers.atom(*atom);
            // SAFETY: the atom outlives the call.
            unsafe { sys::clingo_backend_project(backend, &raw const atom, 1) }
        }
    }
}
