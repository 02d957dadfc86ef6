//! clingo's callbacks. Grounding ignores interrupts, but ends when an observer reports an error.

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

use clingo_sys as sys;

use super::{copied, items};
use crate::cancel::CancelToken;
use crate::solver::Failure;

/// A statement of the ground program, over clingo's atom numbers.
#[derive(Clone, Debug)]
pub(crate) enum Observed {
    Rule { choice: bool, head: Vec<u32>, body: Vec<i32> },
    Weighted { choice: bool, head: Vec<u32>, bound: i32, body: Vec<(i32, i32)> },
    Project(Vec<u32>),
}

/// What the callbacks of one control share.
pub(super) struct Listener {
    pub(super) cancel: CancelToken,
    messages: Mutex<Vec<String>>,
    observed: Mutex<Vec<Observed>>,
}

impl Listener {
    pub(super) fn new(cancel: CancelToken) -> Self {
        Self { cancel, messages: Mutex::default(), observed: Mutex::default() }
    }

    /// Adds what clingo logged, which is where it says what is wrong with a program.
    pub(super) fn explain(&self, failure: Failure) -> Failure {
        let Failure::Clingo(summary) = failure else { return failure };
        let messages = self.messages.lock().unwrap_or_else(PoisonError::into_inner);
        Failure::Clingo(format!("{summary}\n{}", messages.concat()))
    }

    pub(super) fn take_observed(&self) -> Vec<Observed> {
        std::mem::take(&mut self.observed.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn observe<const RECORD: bool>(&self, statement: impl FnOnce() -> Observed) -> bool {
        if self.cancel.check().is_err() {
            let code = sys::clingo_error_e_clingo_error_runtime as sys::clingo_error_t;
            // SAFETY: the message is a C string.
            unsafe { sys::clingo_set_error(code, c"stopped".as_ptr()) };
            return false;
        }
        if RECORD {
            self.observed.lock().unwrap_or_else(PoisonError::into_inner).push(statement());
        }
        true
    }
}

pub(super) fn callbacks(record: bool) -> sys::clingo_ground_program_observer {
    // SAFETY: every field is an optional function pointer, for which all zeros is `None`.
    let mut callbacks: sys::clingo_ground_program_observer = unsafe { std::mem::zeroed() };
    if record {
        callbacks.rule = Some(rule::<true>);
        callbacks.weight_rule = Some(weight_rule);
        callbacks.project = Some(project);
    } else {
        callbacks.rule = Some(rule::<false>);
    }
    callbacks
}

// In every callback, `data` is the control's `Listener`, and the arrays are valid during the call.

pub(super) unsafe extern "C" fn log(
    _: sys::clingo_warning_t,
    text: *const c_char,
    data: *mut c_void,
) {
    // SAFETY: see above.
    let (listener, text) = unsafe { (&*data.cast::<Listener>(), copied(text)) };
    listener.messages.lock().unwrap_or_else(PoisonError::into_inner).push(text);
}

unsafe extern "C" fn rule<const RECORD: bool>(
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
    listener.observe::<RECORD>(|| Observed::Rule {
        choice,
        head: head.to_vec(),
        body: body.to_vec(),
    })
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
    let body = body.iter().map(|item| (item.literal, item.weight)).collect();
    listener.observe::<true>(|| Observed::Weighted { choice, head: head.to_vec(), bound, body })
}

unsafe extern "C" fn project(atoms: *const u32, size: usize, data: *mut c_void) -> bool {
    // SAFETY: see above.
    let (listener, atoms) = unsafe { (&*data.cast::<Listener>(), items(atoms, size)) };
    listener.observe::<true>(|| Observed::Project(atoms.to_vec()))
}
