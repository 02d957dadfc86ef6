//! clingo's callbacks. Grounding ignores interrupts, but ends when an observer reports an error.

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use clingo_sys as sys;

use super::{copied, items};
use crate::cancel::CancelToken;

/// A statement of the ground program, over clingo's atom numbers.
pub(crate) enum Observed {
    Rule { choice: bool, head: Vec<u32>, body: Body },
    Project(Vec<u32>),
}

pub(crate) enum Body {
    All(Vec<i32>),
    /// The weights of the true literals reach the bound.
    AtLeast(i32, Vec<sys::clingo_weighted_literal>),
}

/// What the callbacks of one control share.
pub(super) struct Listener {
    pub(super) cancel: CancelToken,
    pub(super) heard: Mutex<Heard>,
}

#[derive(Default)]
pub(super) struct Heard {
    /// What clingo logged, which is where it says what is wrong with a program.
    pub(super) messages: String,
    /// `None` unless the ground program is recorded.
    pub(super) statements: Option<Vec<Observed>>,
}

impl Listener {
    pub(super) fn heard(&self) -> MutexGuard<'_, Heard> {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn observe(&self, statement: impl FnOnce() -> Observed) -> bool {
        if self.cancel.check().is_err() {
            let code = sys::clingo_error_e_clingo_error_runtime as sys::clingo_error_t;
            // SAFETY: the message is a C string.
            unsafe { sys::clingo_set_error(code, c"stopped".as_ptr()) };
            return false;
        }
        if let Some(statements) = &mut self.heard().statements {
            statements.push(statement());
        }
        true
    }
}

pub(super) fn callbacks() -> sys::clingo_ground_program_observer {
    sys::clingo_ground_program_observer {
        rule: Some(rule),
        weight_rule: Some(weight_rule),
        project: Some(project),
        // SAFETY: every field is an optional function pointer, for which all zeros is `None`.
        ..unsafe { std::mem::zeroed() }
    }
}

// In every callback, `data` is the control's `Listener`, and the arrays are valid during the call.

pub(super) unsafe extern "C" fn log(
    _: sys::clingo_warning_t,
    text: *const c_char,
    data: *mut c_void,
) {
    // SAFETY: see above.
    let (listener, text) = unsafe { (&*data.cast::<Listener>(), copied(text)) };
    listener.heard().messages += &text;
}

unsafe extern "C" fn rule(
    choice: bool,
    head: *const u32,
    head_size: usize,
    body: *const i32,
    body_size: usize,
    data: *mut c_void,
) -> bool {
    // SAFETY: see above.
    let (listener, head, body) =
        unsafe { (&*data.cast::<Listener>(), items(head, head_size), items(body, body_size)) };
    listener.observe(|| Observed::Rule { choice, head: head.into(), body: Body::All(body.into()) })
}

unsafe extern "C" fn weight_rule(
    choice: bool,
    head: *const u32,
    head_size: usize,
    bound: i32,
    body: *const sys::clingo_weighted_literal,
    body_size: usize,
    data: *mut c_void,
) -> bool {
    // SAFETY: see above.
    let (listener, head, body) =
        unsafe { (&*data.cast::<Listener>(), items(head, head_size), items(body, body_size)) };
    let body = || Body::AtLeast(bound, body.into());
    listener.observe(|| Observed::Rule { choice, head: head.into(), body: body() })
}

unsafe extern "C" fn project(atoms: *const u32, size: usize, data: *mut c_void) -> bool {
    // SAFETY: see above.
    let (listener, atoms) = unsafe { (&*data.cast::<Listener>(), items(atoms, size)) };
    listener.observe(|| Observed::Project(atoms.to_vec()))
}
