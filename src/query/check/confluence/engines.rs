//! Confluence by the engines of `prove`, for a program that withdraws no output.
//!
//! If all fair runs give each node one output, it is confluent, provided that any run can go on fairly. If two differ, the one that
//! lacks a fact is taken as far as its lasso goes, and the engines are asked to prove that the fact never comes.

use itertools::Itertools;

use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Ordered, PerNode};
use crate::judge::try_replay;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Arrival, Trace};
use crate::program::{Choice, Program, Requirement};
use crate::query::check::check_until;
use crate::query::check::findings::{Argument, Confluence, Diffluence, Holding};
use crate::query::{Error, Options, Report, Verdict};

/// How many of the facts that one run lacks are tried. Each takes a proof of its own.
const MOST_TRIED: usize = 4;

pub(super) fn judge(
    interpreter: &Interpreter,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Option<Confluence>, Error> {
    let program = interpreter.program();
    let report = prove(program, Requirement::Consistent, options, cancel)?;
    let Some([first, second]) = &report.counterexample else {
        // An event that must be chosen may keep every message out for good. Such a run has no fair end.
        let mut forced =
            program.choice_rules().filter(|(_, choice)| matches!(choice, Choice::One(_)));
        let may_starve = forced.any(|(rule, _)| program.marks(rule.head.relation).serial);
        return Ok((report.outcome() == Verdict::Yes && !may_starve)
            .then_some(Confluence::Confluent(Argument::Consistent)));
    };
    for (has, lacks) in [(first, second), (second, first)] {
        let [run, stuck] = [has, lacks].map(|it| as_prefix(program, &it.witness));
        for trace in [&run, &stuck] {
            let replayed = try_replay(
                &Interpreter::new(program, report.max_int),
                trace,
                Network::default(),
                cancel,
            )?;
            replayed.map_err(|violation| {
                Error::Internal(format!("a lasso is no prefix: {violation:?}"))
            })?;
        }
        let beyond =
            has.witness.output_beyond(&lacks.output, |it| program.signature(it).output, true);
        for (node, fact) in beyond.take(MOST_TRIED) {
            let rest = continued(&Interpreter::new(program, report.max_int), &stuck, (node, fact));
            // The node that sends what is in flight runs the rules too, and their arithmetic may fail there.
            match prove(&rest, Requirement::Properties, options, cancel) {
                Ok(proof) if proof.outcome() == Verdict::Yes => {
                    let holding = Holding { node, fact: fact.clone(), run };
                    return Ok(Some(Confluence::Diffluent(Diffluence { holding, stuck }.into())));
                }
                Ok(_) | Err(Error::Arithmetic(_)) => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(None)
}

fn prove(
    program: &Program,
    required: Requirement,
    given: &Options,
    cancel: &CancelToken,
) -> Result<Report, Error> {
    let options = Options {
        per_node: true,
        max_outputs: 1,
        is_proof: true,
        caveats: false,
        require: Some(vec![required]),
        threads: given.threads,
        max_int: given.max_int,
        limits: given.limits.clone(),
        progress: given.progress.clone(),
        ..Options::default()
    };
    let report = check_until(program, &options, cancel)?;
    report.stopped.map_or(Ok(report), |stop| Err(stop.into()))
}

/// The steps of a lasso with no loop, at the end of which all that may be lost is.
fn as_prefix(program: &Program, lasso: &Trace) -> Trace {
    let mut prefix = lasso.clone();
    for own in &mut prefix.node_traces {
        own.loop_start = None;
        for message in own.steps.iter_mut().flat_map(|step| &mut step.sent) {
            if message.arrives == Arrival::InFlight && program.marks(message.fact.relation).lossy {
                message.arrives = Arrival::Lost;
            }
        }
    }
    prefix
}

fn continued(interpreter: &Interpreter, run: &Trace, goal: (NodeId, &Fact)) -> Program {
    let program = interpreter.program();
    let states: PerNode<_> = (run.node_traces.iter_enumerated())
        .map(|(node, own)| {
            let steps = own.steps.iter_enumerated();
            (
                own.steps.next_idx(),
                steps.fold(Vec::new(), |memory, (time, step)| {
                    interpreter.step(node, time, &memory, step.input()).memory
                }),
            )
        })
        .collect();
    let flying = run
        .messages()
        .filter(|(_, it)| it.arrives == Arrival::InFlight)
        .map(|(_, it)| (it.to, it.fact.clone()));
    let received = run
        .steps()
        .flat_map(|(at, step)| step.received.iter().map(move |fact| (at.node, fact.clone())));
    let repeatable = received.filter(|(_, fact)| program.marks(fact.relation).duplicating).unique();
    program.continued(&states, &flying.chain(repeatable).ordered().collect_vec(), goal)
}
