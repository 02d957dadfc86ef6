//! One clingo control object: grounding and solving.

use std::ffi::{CStr, CString};
use std::ops::ControlFlow;
use std::ptr;
use std::sync::{Arc, OnceLock};

use clingo_sys as sys;

use super::observer::{self, Listener, Observed};
use super::search::{End, Model, Search};
use super::{checked, fetch, symbol};
use crate::asp::Term;
use crate::cancel::{CancelToken, Stop};
use crate::pool;
use crate::solver::{Failure, NO_EQUIVALENCES};

/// From this many statements on, a program's uninterruptible calls are abandonable. Below it they
/// take a fraction of a second; a lower number would start a thread for more of the short searches.
const LARGE: usize = 50_000;

/// A control object with one solver thread; `--parallel-mode` can crash on an early cancel.
pub(crate) struct Control {
    /// `None` once a call has been abandoned, which took the handle with it.
    handle: Option<Handle>,
    pub(super) cancel: CancelToken,
    /// How many statements it has been given. A text may ground to any number.
    pub(super) size: usize,
}

pub(super) struct Handle {
    pub(super) control: *mut sys::clingo_control_t,
    /// clingo's callbacks point into it, so it is freed after the control.
    listener: Arc<Listener>,
}

// SAFETY: a control is tied to no thread.
unsafe impl Send for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: nothing else owns the control, and no search is open.
        unsafe { sys::clingo_control_free(self.control) }
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take().filter(|_| self.size >= LARGE) {
            pool::abandonable(&self.cancel, Box::new(|| drop(handle))).ok();
        }
    }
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
            let raw = control.raw()?;
            // SAFETY: the backend belongs to the control.
            unsafe {
                let backend = fetch(|out| sys::clingo_control_backend(raw, out))?;
                checked(sys::clingo_backend_begin(backend) && sys::clingo_backend_end(backend))?;
            }
            control.ground("{ a(\"\") }.", false)?;
            control.solve(Vec::new(), &mut |model| model.shown().map(|_| ControlFlow::Continue(())))
        });
        first_use.clone()?;
        Self::create(arguments, cancel)
    }

    fn create(arguments: &[&str], cancel: &CancelToken) -> Result<Self, Failure> {
        let arguments = arguments.iter().copied().chain([NO_EQUIVALENCES]);
        let arguments: Vec<_> = arguments.map(c_string).collect::<Result<_, _>>()?;
        let words: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let listener = Arc::new(Listener { cancel: cancel.clone(), heard: Default::default() });
        let data = Arc::as_ptr(&listener).cast_mut().cast();
        let _tables = symbol::reading(cancel)?;
        // SAFETY: the arguments outlive the call, and the listener outlives the control.
        let control = fetch(|out| unsafe {
            sys::clingo_control_new(words.as_ptr(), words.len(), Some(observer::log), data, 20, out)
        })?;
        Ok(Self { handle: Some(Handle { control, listener }), cancel: cancel.clone(), size: 0 })
    }

    fn handle(&self) -> Result<&Handle, Stop> {
        // A call is abandoned at a stop, or else for lack of memory for its thread.
        self.handle.as_ref().ok_or_else(|| self.cancel.stopped().unwrap_or(Stop::Memory))
    }

    pub(super) fn raw(&mut self) -> Result<*mut sys::clingo_control_t, Stop> {
        Ok(self.handle()?.control)
    }

    /// Makes a call that clingo cannot interrupt, and that may open a search.
    pub(super) fn uninterruptible(
        &mut self,
        call: impl FnOnce(&Handle, &CancelToken) -> Result<Option<Search>, Failure> + Send + 'static,
    ) -> Result<Option<Search>, Failure> {
        if self.size < LARGE {
            return call(self.handle()?, &self.cancel);
        }
        self.handle()?;
        let handle = self.handle.take().expect("it was there just now");
        // If the pair is dropped, the search comes first, as it must.
        let call = move || (call(&handle, &handle.listener.cancel), handle);
        let (result, handle) = pool::abandonable(&self.cancel, Box::new(call))?;
        self.handle = Some(handle);
        result
    }

    /// Grounds `text`. With `record`, the ground program is returned and not passed to the solver.
    pub(crate) fn ground(&mut self, text: &str, record: bool) -> Result<Vec<Observed>, Failure> {
        let (text, listener) = (c_string(text)?, self.handle()?.listener.clone());
        listener.heard().statements = record.then(Vec::new);
        self.size = usize::MAX;
        let grounded = self.uninterruptible(move |Handle { control, listener }, cancel| {
            let (callbacks, data) =
                (observer::callbacks(), Arc::as_ptr(listener).cast_mut().cast());
            let base = sys::clingo_part { name: c"base".as_ptr(), params: ptr::null(), size: 0 };
            let _tables = symbol::adding(cancel)?;
            // SAFETY: clingo copies the callbacks, and the other arguments outlive their use.
            checked(unsafe {
                sys::clingo_control_register_observer(*control, &raw const callbacks, record, data)
                    && sys::clingo_control_add(*control, base.name, ptr::null(), 0, text.as_ptr())
                    && sys::clingo_control_ground(
                        *control,
                        &raw const base,
                        1,
                        None,
                        ptr::null_mut(),
                    )
            })?;
            Ok(None)
        });
        self.cancel.check()?;
        let mut heard = listener.heard();
        match grounded {
            Ok(_) => Ok(heard.statements.take().unwrap_or_default()),
            Err(Failure::Clingo(cause)) => {
                Err(Failure::Clingo(format!("{cause}\n{}", heard.messages)))
            }
            Err(stopped) => Err(stopped),
        }
    }

    /// Every atom that the grounder named, with its number if it has one and whether it is a fact.
    pub(crate) fn named_atoms(&mut self) -> Result<Vec<(Term, i32, bool)>, Failure> {
        let control = self.raw()?;
        let (mut named, _tables) = (Vec::new(), symbol::reading(&self.cancel)?);
        // SAFETY: the atoms belong to the control, and an iterator is read only while valid.
        unsafe {
            let atoms = fetch(|out| sys::clingo_control_symbolic_atoms(control, out))?;
            let mut at = fetch(|out| sys::clingo_symbolic_atoms_begin(atoms, ptr::null(), out))?;
            while fetch(|out| sys::clingo_symbolic_atoms_is_valid(atoms, at, out))? {
                self.cancel.check()?;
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
        let (value, control) = (c_string(value)?, self.raw()?);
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
        let (control, name) = (self.raw()?, c"solving.solvers.conflicts");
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
        assumed: Vec<i32>,
        visit: &mut dyn FnMut(&Model<'_>) -> Result<ControlFlow<()>, Failure>,
    ) -> Result<End, Failure> {
        self.cancel.check()?;
        // SAFETY: `run` closes the search, and until then nothing else uses the control.
        let search = self.uninterruptible(move |handle, cancel| unsafe {
            Search::open(handle.control, &assumed, cancel).map(Some)
        })?;
        search.expect("the call opens one").run(&self.cancel, visit)
    }
}
