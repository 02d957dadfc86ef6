//! Confluence on one input (thesis, 4.5): an output fact that some run gives a node can still be reached there after
//! any other run. "Confluence" in `docs/shortcuts.md` has the arguments.
//!
//! The cheapest way comes first: the shape of the rules, then the few `states` of a small network, then the `engines`,
//! and last the states again with no bound on the effort.

mod engines;
mod space;
mod states;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use self::space::Halt;
use self::states::States;
use super::every_run::within_default_timeout;
use super::findings::{Argument, Confluence, Holding};
use crate::cancel::{CancelToken, Stop};
use crate::model::interpreter::Interpreter;
use crate::model::{Network, random};
use crate::program::Program;
use crate::query::{Error, Options};

/// The moves that are tried before the engines get their turn. More settles larger networks with shorter witnesses, and
/// delays those that only the engines settle.
const FIRST_EFFORT: usize = 200_000;

/// The random runs in which a withdrawn output is sought, and their steps.
const RUNS: (u64, usize) = (20, 30);

/// Whether the rules alone show that the program is confluent, on every input.
pub(crate) fn is_evident(program: &Program) -> bool {
    program.shrinking(program.output_relations()).is_none() && program.can_repeat_any_run()
}

pub(crate) fn refuse_faults(options: &Options) -> Result<(), Error> {
    match options.faults() == Network::default() {
        true => Ok(()),
        false => Err(Error::Option("confluence is defined for runs with no fault; leave out `--lose`, `--crash` and `--restart`".into())),
    }
}

/// It is about every run, whatever the horizon of the options.
pub(crate) fn judge(
    program: &Program,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Confluence, Error> {
    refuse_faults(options)?;
    if is_evident(program) {
        return Ok(Confluence::Confluent(Argument::Monotone));
    }
    options.progress.report("confluence");
    within_default_timeout(options, cancel, |cancel| {
        search(&program.with_properties([]), options, cancel)
    })
}

fn search(program: &Program, options: &Options, cancel: &CancelToken) -> Result<Confluence, Error> {
    let interpreter = &Interpreter::new(program, options.bounded().max_int(program));
    let visit = |effort| match States::new(interpreter, effort, cancel).judge() {
        Ok(found) => Ok(Some(found)),
        Err(Halt::Stopped(stop)) => Err(stop),
        Err(Halt::Inconclusive) => Ok(None),
    };
    if let Some(found) = visit(FIRST_EFFORT)? {
        return Ok(found);
    }
    let found = match program.shrinking(program.output_relations()) {
        None => engines::judge(interpreter, options, cancel)?,
        Some(_) => withdrawal(interpreter, cancel)?.map(|it| Confluence::Withdrawn(it.into())),
    };
    match found {
        Some(found) => Ok(found),
        None => Ok(visit(usize::MAX)?.unwrap_or(Confluence::Open)),
    }
}

/// A random run that takes an output fact back.
fn withdrawal(interpreter: &Interpreter, cancel: &CancelToken) -> Result<Option<Holding>, Stop> {
    for seed in 0..RUNS.0 {
        let run = random::run(interpreter, seed, RUNS.1, Network::default(), cancel)?;
        let lost = run.trace.node_traces.iter_enumerated().find_map(|(node, own)| {
            own.steps.iter().tuple_windows().find_map(|(before, after)| {
                let mut outputs = before
                    .facts
                    .iter()
                    .filter(|fact| interpreter.program().signature(fact.relation).output);
                Some((node, outputs.find(|fact| after.facts.binary_search(fact).is_err())?.clone()))
            })
        });
        if let Some((node, fact)) = lost.filter(|_| run.eval_error.is_none()) {
            return Ok(Some(Holding { node, fact, run: run.trace }));
        }
    }
    Ok(None)
}
