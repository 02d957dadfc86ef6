//! Passes ground rules straight to the solver, with no text and no grounder between.

use std::ptr;

use clingo_sys as sys;

use super::{Control, checked, fetch, symbol};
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
        // To begin, clingo reopens the whole program of the search before.
        // SAFETY: the backend belongs to the control.
        self.uninterruptible(|handle, cancel| unsafe {
            let _tables = symbol::reading(cancel)?;
            let backend = fetch(|out| sys::clingo_control_backend(handle.control, out))?;
            checked(sys::clingo_backend_begin(backend)).map(|()| None)
        })?;
        let (control, _tables) = (self.raw()?, symbol::reading(&self.cancel)?);
        // SAFETY: the backend has begun, and is not used after its end.
        unsafe {
            let backend = fetch(|out| sys::clingo_control_backend(control, out))?;
            while numbers.0.len() < rules.atoms() {
                let atom = fetch(|out| sys::clingo_backend_add_atom(backend, ptr::null_mut(), out));
                numbers.0.push(atom?);
            }
            for statement in rules.take() {
                self.cancel.check()?;
                self.size = self.size.saturating_add(1);
                checked(add(backend, numbers, &statement))?;
            }
            checked(sys::clingo_backend_end(backend))
        }
    }
}

/// # Safety
/// `to` has begun and not ended.
unsafe fn add(to: *mut sys::clingo_backend_t, numbers: &Numbers, what: &GroundStatement) -> bool {
    let literals = |body: &[Lit]| -> smallvec::SmallVec<[i32; 8]> {
        body.iter().map(|lit| numbers.literal(*lit)).collect()
    };
    // SAFETY: every array outlives the call that takes it.
    unsafe {
        let rule = |choice: bool, head: Option<Lit>, body: &[Lit]| {
            let (head, body) = (head.map(|head| numbers.atom(head)), literals(body));
            let head = head.as_slice();
            sys::clingo_backend_rule(
                to,
                choice,
                head.as_ptr(),
                head.len(),
                body.as_ptr(),
                body.len(),
            )
        };
        match what {
            GroundStatement::Rule { head, body } => rule(false, *head, body),
            GroundStatement::Choice { head, body } => rule(true, Some(*head), body),
            GroundStatement::AtLeast { head, bound, among } => {
                let weigh = |literal| sys::clingo_weighted_literal { literal, weight: 1 };
                let among: Vec<_> = literals(among).into_iter().map(weigh).collect();
                let (head, bound, start) = (&numbers.atom(*head), *bound as i32, among.as_ptr());
                sys::clingo_backend_weight_rule(to, false, head, 1, bound, start, among.len())
            }
            GroundStatement::Edge { from: source, to: target, body } => {
                let body = literals(body);
                sys::clingo_backend_acyc_edge(to, source.0, target.0, body.as_ptr(), body.len())
            }
            GroundStatement::Project(atom) => {
                sys::clingo_backend_project(to, &numbers.atom(*atom), 1)
            }
        }
    }
}
