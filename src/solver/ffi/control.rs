//! One clingo control object: grounding and solving.

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::ptr;
use std::sync::{Arc, OnceLock};

use clingo_sys as sys;

use super::observer::{self, Listener, Observed};
use super::{Numbers, checked, fetch, symbol};
use crate::asp::{Rules, Term};
use crate::cancel::{CancelToken, OnStop, Stop};
use crate::solver::{Failure, NO_EQUIVALENCES};

/// A control object with one solver thread; `--parallel-mode` can crash on an early cancel.
pub(crate) struct Control(Arc<Handle>);

struct Handle {
    control: *mut sys::clingo_control_t,
    /// clingo's callbacks point into it, so it is freed after the control.
    listener: Arc<Listener>,
}

// SAFETY: a control is tied to no thread. Only `Control` calls into it, by `&mut self`, except for
// `clingo_control_interrupt`, which is documented as thread-safe.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the last reference, and no search is open.
        unsafe { sys::clingo_control_free(self.control) }
    }
}

impl OnStop for Handle {
    /// Stops the current search, or else the next one.
    fn on_stop(&self, _: Stop) {
        // SAFETY: the control lives as long as its handle.
        unsafe { sys::clingo_control_interrupt(self.control) }
    }
}

/// How a search ended, if it was not stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// Every model was seen.
    Exhausted,
    /// The caller or the conflict limit ended it.
    Open,
}

fn c_string(text: impl Into<Vec<u8>>) -> Result<CString, Failure> {
    CString::new(text).map_err(|error| Failure::Clingo(error.to_string()))
}

impl Control {
    /// `arguments` are options of clingo's command line. Every control has [`NO_EQUIVALENCES`] too,
    /// and clingo refuses an option that is given twice.
    pub(crate) fn new(arguments: &[&str], cancel: &CancelToken) -> Result<Self, Failure> {
        // The symbols that clingo itself uses are made once, before any two threads meet.
        static FIRST_USE: OnceLock<Result<End, Failure>> = OnceLock::new();
        let first_use = FIRST_USE.get_or_init(|| {
            let mut control = Self::create(&[], &CancelToken::default())?;
            control.load(&mut Rules::default(), &mut Numbers::default())?;
            control.ground("{ a(\"\") }.", false)?;
            control.solve(&[], |model| model.shown().map(|_| ControlFlow::Continue(())))
        });
        first_use.clone()?;
        Self::create(arguments, cancel)
    }

    fn create(arguments: &[&str], cancel: &CancelToken) -> Result<Self, Failure> {
        let arguments = arguments.iter().copied().chain([NO_EQUIVALENCES]);
        let arguments: Vec<_> = arguments.map(c_string).collect::<Result<_, _>>()?;
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let listener = Arc::new(Listener::new(cancel.clone()));
        let data = Arc::as_ptr(&listener).cast_mut().cast();
        let _tables = symbol::reading();
        // SAFETY: the arguments outlive the call, and the listener outlives the control.
        let control = fetch(|out| unsafe {
            sys::clingo_control_new(
                pointers.as_ptr(),
                pointers.len(),
                Some(observer::log),
                data,
                20,
                out,
            )
        })?;
        let handle = Arc::new(Handle { control, listener });
        cancel.register(Arc::<Handle>::downgrade(&handle));
        Ok(Self(handle))
    }

    pub(super) fn raw(&mut self) -> *mut sys::clingo_control_t {
        self.0.control
    }

    pub(super) fn cancel(&self) -> &CancelToken {
        &self.0.listener.cancel
    }

    /// Grounds `text`. With `record`, the ground program is returned and not passed to the solver.
    pub(crate) fn ground(&mut self, text: &str, record: bool) -> Result<Vec<Observed>, Failure> {
        let (text, control, listener) = (c_string(text)?, self.0.control, &self.0.listener);
        let callbacks = observer::callbacks(record);
        let data = Arc::as_ptr(listener).cast_mut().cast();
        let base = sys::clingo_part { name: c"base".as_ptr(), params: ptr::null(), size: 0 };
        let _tables = symbol::adding();
        listener.cancel.check()?;
        // SAFETY: clingo copies the callbacks, and the other arguments outlive their use.
        let grounded = checked(unsafe {
            sys::clingo_control_register_observer(control, &raw const callbacks, record, data)
                && sys::clingo_control_add(control, base.name, ptr::null(), 0, text.as_ptr())
                && sys::clingo_control_ground(control, &raw const base, 1, None, ptr::null_mut())
        });
        listener.cancel.check()?;
        grounded.map_err(|failure| listener.explain(failure))?;
        Ok(listener.take_observed())
    }

    /// Every atom that the grounder named, with its number if it has one and whether it is a fact.
    pub(crate) fn named_atoms(&mut self) -> Result<Vec<(Term, i32, bool)>, Failure> {
        let control = self.raw();
        let (mut named, _tables) = (Vec::new(), symbol::reading());
        // SAFETY: the atoms belong to the control, and an iterator is read only while valid.
        unsafe {
            let atoms = fetch(|out| sys::clingo_control_symbolic_atoms(control, out))?;
            let mut at = fetch(|out| sys::clingo_symbolic_atoms_begin(atoms, ptr::null(), out))?;
            while fetch(|out| sys::clingo_symbolic_atoms_is_valid(atoms, at, out))? {
                self.cancel().check()?;
                named.push((
                    symbol::term(fetch(|out| sys::clingo_symbolic_atoms_symbol(atoms, at, out))?)?,
                    fetch(|out| sys::clingo_symbolic_atoms_literal(atoms, at, out))?,
                    fetch(|out| sys::clingo_symbolic_atoms_is_fact(atoms, at, out))?,
                ));
                at = fetch(|out| sys::clingo_symbolic_atoms_next(atoms, at, out))?;
            }
        }
        Ok(named)
    }

    /// Sets an entry of the configuration, such as `solve.solve_limit`.
    pub(crate) fn configure(&mut self, name: &CStr, value: &str) -> Result<(), Failure> {
        let (value, control) = (c_string(value)?, self.raw());
        // SAFETY: the configuration belongs to the control, and both strings outlive the calls.
        unsafe {
            let all = fetch(|out| sys::clingo_control_configuration(control, out))?;
            let root = fetch(|out| sys::clingo_configuration_root(all, out))?;
            let key = fetch(|out| sys::clingo_configuration_map_at(all, root, name.as_ptr(), out))?;
            checked(sys::clingo_configuration_value_set(all, key, value.as_ptr()))
        }
    }

    /// How many conflicts the last search met.
    pub(crate) fn conflicts(&mut self) -> Result<usize, Failure> {
        let (control, name) = (self.raw(), c"solving.solvers.conflicts");
        // SAFETY: no search is open, and the statistics belong to the control.
        unsafe {
            let all = fetch(|out| sys::clingo_control_statistics(control, out))?;
            let root = fetch(|out| sys::clingo_statistics_root(all, out))?;
            let key = fetch(|out| sys::clingo_statistics_map_at(all, root, name.as_ptr(), out))?;
            Ok(fetch(|out| sys::clingo_statistics_value_get(all, key, out))? as usize)
        }
    }

    /// Shows `visit` one model after another.
    pub(crate) fn solve(
        &mut self,
        assumptions: &[i32],
        mut visit: impl FnMut(&Model<'_>) -> Result<ControlFlow<()>, Failure>,
    ) -> Result<End, Failure> {
        self.cancel().check()?;
        let (control, mode) = (self.raw(), sys::clingo_solve_mode_e_clingo_solve_mode_yield);
        let (assumed, count) = (assumptions.as_ptr(), assumptions.len());
        // SAFETY: the assumptions outlive the search, which `Search` closes before we return.
        let mut search = Search(fetch(|out| unsafe {
            let _tables = symbol::reading();
            sys::clingo_control_solve(control, mode, assumed, count, None, ptr::null_mut(), out)
        })?);
        while let Some(model) = search.next_model()? {
            if visit(&model)?.is_break() {
                return Ok(End::Open);
            }
            self.cancel().check()?;
        }
        // SAFETY: the search is open.
        let result = fetch(|out| unsafe { sys::clingo_solve_handle_get(search.0, out) })?;
        // An interrupted search may also claim to be exhausted, which must not pass for a proof.
        self.cancel().check()?;
        if result & sys::clingo_solve_result_e_clingo_solve_result_interrupted != 0 {
            return Err(Failure::Clingo("the search was interrupted".into()));
        }
        let exhausted = result & sys::clingo_solve_result_e_clingo_solve_result_exhausted != 0;
        Ok(if exhausted { End::Exhausted } else { End::Open })
    }
}

struct Search(*mut sys::clingo_solve_handle_t);

impl Search {
    /// The next call frees the model, so the model borrows the search mutably.
    fn next_model(&mut self) -> Result<Option<Model<'_>>, Failure> {
        // SAFETY: the search is open.
        let model = fetch(|out| unsafe {
            sys::clingo_solve_handle_resume(self.0) && sys::clingo_solve_handle_model(self.0, out)
        })?;
        Ok((!model.is_null()).then_some(Model(model, PhantomData)))
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        // SAFETY: the search is open, and is not used again.
        unsafe { sys::clingo_solve_handle_close(self.0) };
    }
}

pub(crate) struct Model<'search>(*const sys::clingo_model_t, PhantomData<&'search Search>);

impl Model<'_> {
    pub(crate) fn is_true(&self, literal: i32) -> Result<bool, Failure> {
        // SAFETY: the model is current.
        fetch(|out| unsafe { sys::clingo_model_is_true(self.0, literal, out) })
    }

    /// The atoms that `#show` selects.
    pub(crate) fn shown(&self) -> Result<Vec<Term>, Failure> {
        let shown = sys::clingo_show_type_e_clingo_show_type_shown;
        let _tables = symbol::reading();
        // SAFETY: the model is current, and the buffer has the size that clingo asked for.
        unsafe {
            let count = fetch(|out| sys::clingo_model_symbols_size(self.0, shown, out))?;
            let mut symbols = vec![0; count];
            checked(sys::clingo_model_symbols(self.0, shown, symbols.as_mut_ptr(), count))?;
            symbols.into_iter().map(|shown| symbol::term(shown)).collect()
        }
    }
}
