//! `mpc load`: runs a program in rounds, and counts the messages that each node receives in each (survey, section 3).

use itertools::Itertools;

use super::{Answer, wire};
use crate::cancel::CancelToken;
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::input::Paths;
use crate::cli::status::Failure;
use crate::data::PerNode;
use crate::model::interpreter::{EvalErrorKind, Interpreter};
use crate::model::trace::{Output, Semantics};
use crate::model::{Executor, Network};
use crate::program::Program;
use crate::query::check::Note;
use crate::query::{Error, Options, Verdict};
use crate::render::{layout, notes, style};
use crate::syntax::counted;

/// With no `--horizon`, a program that has not come to rest is stopped after so many rounds.
const ROUNDS: usize = 100;

/// Run a program in synchronous rounds, and give each node's load in each
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    files: Paths,
}

struct Run {
    /// For each round, how many copies each node receives.
    loads: Vec<PerNode<usize>>,
    /// The first of the rounds that repeat for ever, and the output. `None` if the run was cut off before that.
    end: Option<(usize, Output)>,
}

impl Args {
    pub(super) fn run(self, flags: &Flags, console: &Console) -> Result<Answer, Failure> {
        let program = self.files.load(&flags.reading)?;
        if program.is_serial() || program.choice_rules().next().is_some() {
            return Err(Failure::input(
                "in a round every message arrives and nothing is chosen, so `mpc load` takes no `#serial`, `choose` or optional rule",
            ));
        }
        let mut options = flags.options()?;
        options.horizon = if flags.given.has("horizon") { options.horizon } else { ROUNDS };
        let Run { mut loads, end } =
            console.working(&options, |options| run(&program, options, &flags.cancel))?;
        let is_silent = |round: &PerNode<usize>| round.iter().all(|load| *load == 0);
        let repeats_from = end
            .as_ref()
            .map(|(start, _)| *start)
            .filter(|start| !loads[*start..].iter().all(is_silent));
        while end.is_some() && repeats_from.is_none() && loads.pop_if(|it| is_silent(it)).is_some()
        {
        }

        let input = program
            .nodes()
            .iter()
            .flat_map(|node| node.given())
            .filter(|(_, fact)| is_data(&program, fact))
            .map(|(_, fact)| fact)
            .unique()
            .count();
        let most = loads.iter().flatten().copied().max().unwrap_or(0);
        let heading = format!(
            "{}   {} in all",
            counted(program.nodes().len(), "node"),
            counted(input, "input fact")
        );
        let head = ["round".to_owned(), "most".into(), "total".into(), "each node".into()]
            .map(style::heading);
        let rows = (1..).zip(&loads).map(|(number, round): (usize, _)| {
            let each = program
                .nodes()
                .iter()
                .zip(round)
                .map(|(node, load)| format!("{}:{load}", node.value()))
                .join(" ");
            [
                number.to_string(),
                round.iter().max().unwrap_or(&0).to_string(),
                round.iter().sum::<usize>().to_string(),
                each,
            ]
        });
        let ending = match (&end, repeats_from) {
            (None, _) => format!(
                "{} The run has not come to rest after {}; raise `--horizon`.",
                style::doubtful("Unknown."),
                counted(loads.len(), "round")
            ),
            (Some((_, output)), repeats) => {
                let again = repeats
                    .map(|start| {
                        format!(" From round {} on, the rounds repeat for ever.", start + 1)
                    })
                    .unwrap_or_default();
                format!(
                    "The largest load is {most}, and the output has {}.{again}",
                    counted(output.entries().len(), "fact")
                )
            }
        };
        let table = if loads.is_empty() {
            layout::paragraph("No message is sent.")
        } else {
            layout::table(&[head].into_iter().chain(rows).collect_vec())
        };
        let named = |round: &PerNode<usize>| {
            program
                .nodes()
                .iter()
                .map(|node| node.name.as_str())
                .zip(round.iter().copied())
                .collect()
        };
        Ok(Answer {
            holds: if end.is_some() { Verdict::Yes } else { Verdict::Unknown },
            text: layout::sections([
                layout::paragraph(&heading),
                table,
                layout::paragraph(&ending),
            ]),
            details: wire::Details::Load {
                rounds: loads.iter().map(named).collect(),
                max_load: most,
                repeats_from: repeats_from.map(|it| it + 1),
                input_facts: input,
                output: end.map(|(_, output)| (&output).into()),
            },
        })
    }
}

/// Whether a given fact is of the input. With no `#input`, all are.
fn is_data(program: &Program, fact: &crate::data::Fact) -> bool {
    program.is_input(fact.relation)
        || !program.is_wiring(fact.relation) && program.relations().values().all(|it| !it.input)
}

/// What the nodes send at one step arrives at their next, and is the load of one round.
fn run(program: &Program, options: &Options, cancel: &CancelToken) -> Result<Run, Failure> {
    let interpreter = Interpreter::new(program, options.max_int(program));
    let (mut executor, mut loads, mut failure) =
        (Executor::new(&interpreter, Network::default(), cancel), Vec::new(), None);
    let start = executor.rounds(&|_| true, &mut |executor, node| {
        if executor.time(node) == options.horizon {
            return Ok(false);
        }
        let taken = executor.step(node)?;
        loads.resize(
            taken.at.time.index() + 1,
            program.nodes().iter().map(|_| 0).collect::<PerNode<_>>(),
        );
        executor.trace()[taken.at]
            .sent
            .iter()
            .for_each(|message| loads[taken.at.time.index()][message.to] += 1);
        failure = failure.take().or(taken.eval_errors.into_iter().next());
        Ok(failure.is_none())
    })?;
    match failure {
        Some(error) if error.kind == EvalErrorKind::PastMaxInt => {
            let note = Note::PastMaxInt {
                semantics: Semantics::Causal,
                rule: error.span,
                max_int: interpreter.max_int(),
            };
            return Err(Failure::unknown(notes::sentence(program, options.horizon, &note)));
        }
        Some(error) => return Err(Error::arithmetic(program, &error).into()),
        None => {}
    }
    let mut trace = executor.into_trace();
    let end = start.map(|times| {
        trace
            .node_traces
            .iter_mut()
            .zip(&times)
            .for_each(|(own, time)| own.loop_start = Some(*time));
        (times[0].index(), trace.output(|relation| program.signature(relation).output, false))
    });
    Ok(Run { loads, end })
}
