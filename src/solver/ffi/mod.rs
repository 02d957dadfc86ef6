//! Safe wrappers for the parts of clingo's C API that we call.
//!
//! It calls `clingo-sys`, since the wrappers of the `clingo` crate are unsound for a logger or an
//! observer with state, and cannot interrupt a search from another thread.
#![allow(unsafe_code, reason = "the one module that calls clingo")]

mod backend;
mod control;
mod observer;
mod search;
mod symbol;

use std::ffi::{CStr, c_char};

use clingo_sys as sys;

pub(super) use self::backend::Numbers;
pub(super) use self::control::Control;
pub(super) use self::observer::{Body, Observed};
pub(super) use self::search::End;
use super::Failure;
use crate::cancel::Stop;

/// Turns the result of a call into an error. The message is copied at once, since the next call
/// overwrites it.
fn checked(succeeded: bool) -> Result<(), Failure> {
    if succeeded {
        return Ok(());
    }
    // SAFETY: both read this thread's last error, and the message is null or a C string.
    let (code, message) =
        unsafe { (sys::clingo_error_code(), copied(sys::clingo_error_message())) };
    if code as u32 == sys::clingo_error_e_clingo_error_bad_alloc {
        return Err(Stop::Memory.into());
    }
    Err(Failure::Clingo(message))
}

/// Calls a function that writes its result through a pointer.
fn fetch<T: Default>(call: impl FnOnce(*mut T) -> bool) -> Result<T, Failure> {
    let mut result = T::default();
    checked(call(&raw mut result))?;
    Ok(result)
}

/// # Safety
/// `text` is null or a C string.
unsafe fn copied(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: by the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// # Safety
/// `start` points to `length` items that outlive `'a`, or `length` is 0.
unsafe fn items<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: by the caller's promise; clingo may pass null for an empty array.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}
