//! clingo's symbols: the lock on their tables, and their copies as terms.

use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError, TryLockResult};
use std::thread;
use std::time::Duration;

use clingo_sys as sys;

use super::{checked, copied, fetch, items};
use crate::asp::Term;
use crate::cancel::{CancelToken, Stop};
use crate::solver::Failure;

/// All controls share tables of symbols. clingo 5.6 reads an entry after it has unlocked its table
/// (`UniqueConstruct` in symbol.cc), when another thread's insertion may have freed it.
static TABLES: RwLock<()> = RwLock::new(());

/// How long a thread sleeps before it tries the lock again. Less hands it over sooner, and spins more.
const RETRY: Duration = Duration::from_micros(200);

/// To be held by a call that may make new symbols.
pub(super) fn adding(cancel: &CancelToken) -> Result<RwLockWriteGuard<'static, ()>, Stop> {
    acquire(cancel, || TABLES.try_write())
}

/// To be held by a call that may look up symbols that exist.
pub(super) fn reading(cancel: &CancelToken) -> Result<RwLockReadGuard<'static, ()>, Stop> {
    acquire(cancel, || TABLES.try_read())
}

/// Waits for the lock or a stop, since another thread may ground for minutes. The wait spends none
/// of the token's budget, which would make results depend on timing.
fn acquire<G>(cancel: &CancelToken, attempt: fn() -> TryLockResult<G>) -> Result<G, Stop> {
    loop {
        cancel.stopped().map_or(Ok(()), Err)?;
        match attempt() {
            Ok(guard) => return Ok(guard),
            Err(TryLockError::Poisoned(guard)) => return Ok(guard.into_inner()),
            Err(TryLockError::WouldBlock) => thread::sleep(RETRY),
        }
    }
}

/// # Safety
/// `symbol` came from clingo, which never frees one.
pub(super) unsafe fn term(symbol: sys::clingo_symbol_t) -> Result<Term, Failure> {
    // SAFETY: the symbol is valid, and each accessor is called on its own type.
    unsafe {
        match sys::clingo_symbol_type(symbol) as u32 {
            sys::clingo_symbol_type_e_clingo_symbol_type_number => {
                fetch(|out| sys::clingo_symbol_number(symbol, out)).map(Term::Int)
            }
            sys::clingo_symbol_type_e_clingo_symbol_type_string => {
                Ok(Term::Str(copied(fetch(|out| sys::clingo_symbol_string(symbol, out))?)))
            }
            sys::clingo_symbol_type_e_clingo_symbol_type_function => {
                let name = copied(fetch(|out| sys::clingo_symbol_name(symbol, out))?);
                let (mut args, mut count) = (std::ptr::null(), 0);
                checked(sys::clingo_symbol_arguments(symbol, &raw mut args, &raw mut count))?;
                let args = items(args, count).iter().map(|arg| term(*arg));
                Ok(Term::Function(name, args.collect::<Result<_, _>>()?))
            }
            _ => Err(Failure::Clingo("#inf or #sup in a model".into())),
        }
    }
}

#[test]
fn a_thread_that_waits_for_the_tables_can_be_stopped() {
    let cancel = CancelToken::default();
    let _held = adding(&cancel).unwrap();
    thread::scope(|scope| {
        let reader = scope.spawn(|| reading(&cancel).err());
        let writer = scope.spawn(|| adding(&cancel).err());
        thread::sleep(50 * RETRY);
        cancel.cancel(Stop::Cancelled);
        assert_eq!([reader, writer].map(|it| it.join().unwrap()), [Some(Stop::Cancelled); 2]);
    });
}
