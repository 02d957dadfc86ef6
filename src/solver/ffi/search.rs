//! One search of a control object, and its models.

use std::ops::ControlFlow;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use clingo_sys as sys;

use super::{checked, fetch, symbol};
use crate::asp::Term;
use crate::cancel::{CancelToken, OnStop, Stop};
use crate::solver::Failure;

/// How a search ended, if it was not stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// Every model was seen.
    Exhausted,
    /// The caller or the conflict limit ended it.
    Open,
}

pub(super) struct Search {
    handle: *mut sys::clingo_solve_handle_t,
    interrupter: Arc<Interrupter>,
}

/// The control, for as long as its search is open. At other times an interrupt is not safe: clasp's
/// `SolveData::interrupt` reads the last search without a lock, while an update may be freeing it.
struct Interrupter(Mutex<Option<*mut sys::clingo_control_t>>);

// SAFETY: a search is tied to no thread.
unsafe impl Send for Search {}
// SAFETY: any thread may interrupt an open search.
unsafe impl Send for Interrupter {}
// SAFETY: as above.
unsafe impl Sync for Interrupter {}

impl OnStop for Interrupter {
    fn on_stop(&self, _: Stop) {
        if let Some(control) = *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            // SAFETY: the search stays open while the lock is held.
            unsafe { sys::clingo_control_interrupt(control) }
        }
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        *self.interrupter.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
        // SAFETY: the search is open, and is not used again.
        unsafe { sys::clingo_solve_handle_close(self.handle) };
    }
}

impl Search {
    /// Preprocesses the program. The search itself waits for [`Self::run`].
    ///
    /// # Safety
    /// `control` outlives the search, and has no other use until then.
    pub(super) unsafe fn open(
        control: *mut sys::clingo_control_t,
        assumed: &[i32],
        cancel: &CancelToken,
    ) -> Result<Self, Failure> {
        let (start, count) = (assumed.as_ptr(), assumed.len());
        let mode = sys::clingo_solve_mode_e_clingo_solve_mode_yield;
        let _tables = symbol::reading(cancel)?;
        // SAFETY: by the caller's promise; clingo copies the assumptions.
        let handle = fetch(|out| unsafe {
            sys::clingo_control_solve(control, mode, start, count, None, ptr::null_mut(), out)
        })?;
        Ok(Self { handle, interrupter: Arc::new(Interrupter(Mutex::new(Some(control)))) })
    }

    pub(super) fn run(
        self,
        cancel: &CancelToken,
        visit: &mut dyn FnMut(&Model<'_>) -> Result<ControlFlow<()>, Failure>,
    ) -> Result<End, Failure> {
        cancel.register(Arc::<Interrupter>::downgrade(&self.interrupter));
        loop {
            // SAFETY: the search is open.
            let model = fetch(|out| unsafe {
                sys::clingo_solve_handle_resume(self.handle)
                    && sys::clingo_solve_handle_model(self.handle, out)
            })?;
            if model.is_null() {
                break;
            }
            if visit(&Model(model, cancel))?.is_break() {
                return Ok(End::Open);
            }
            cancel.check()?;
        }
        // SAFETY: the search is open.
        let result = fetch(|out| unsafe { sys::clingo_solve_handle_get(self.handle, out) })?;
        // An interrupted search may also claim to be exhausted, which must not pass for a proof.
        cancel.check()?;
        if result & sys::clingo_solve_result_e_clingo_solve_result_interrupted != 0 {
            return Err(Failure::Clingo("the search was interrupted".into()));
        }
        let exhausted = result & sys::clingo_solve_result_e_clingo_solve_result_exhausted != 0;
        Ok(if exhausted { End::Exhausted } else { End::Open })
    }
}

/// The search frees a model when it goes on, so a visitor only borrows one.
pub(crate) struct Model<'a>(*const sys::clingo_model_t, &'a CancelToken);

impl Model<'_> {
    pub(crate) fn is_true(&self, literal: i32) -> Result<bool, Failure> {
        // SAFETY: the model is current.
        fetch(|out| unsafe { sys::clingo_model_is_true(self.0, literal, out) })
    }

    /// The atoms that `#show` selects.
    pub(crate) fn shown(&self) -> Result<Vec<Term>, Failure> {
        let shown = sys::clingo_show_type_e_clingo_show_type_shown;
        let _tables = symbol::reading(self.1)?;
        // SAFETY: the model is current, and the buffer has the size that clingo asked for.
        unsafe {
            let count = fetch(|out| sys::clingo_model_symbols_size(self.0, shown, out))?;
            let mut symbols = vec![0; count];
            checked(sys::clingo_model_symbols(self.0, shown, symbols.as_mut_ptr(), count))?;
            symbols.into_iter().map(|shown| symbol::term(shown)).collect()
        }
    }
}
