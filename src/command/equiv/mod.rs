//! `equiv`: whether a rewrite keeps a program's causal outputs.

mod compare;
mod inputs;
pub(crate) mod report;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use clap::ValueHint;
use itertools::Itertools;

use self::compare::{Comparer, Finding};
use super::calm::args::refuse_tables_of_input;
use super::calm::scope::args::Ranges;
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::folder::{Folder, Results};
use crate::cli::status::{Failure, Status};
use crate::cli::{input, pictures, traces};
use crate::load::{Loader, Origin};
use crate::model::trace::wire;
use crate::program::{Interpretation, Program};
use crate::query::Options;
use crate::render::json;
use crate::syntax::{Dialect, listed};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm equiv server.ded split.ded
  dedalus-sm equiv join.ded partitioned.ded --values 2 --nodes 2
  dedalus-sm equiv spec.ded protocol.ded --refines --out witness
  dedalus-sm verify witness/lacks.ded --output witness/output.json";

/// Judge whether two programs have the same causal outputs, on their input or on every input within a scope
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The program, with its network and its input
    #[arg(value_name = "A", value_hint = ValueHint::FilePath)]
    first: PathBuf,
    /// Its rewrite, which may have another network
    #[arg(value_name = "B", value_hint = ValueHint::FilePath)]
    second: PathBuf,
    /// The language of both files [default: native]
    #[arg(long)]
    dialect: Option<Dialect>,
    /// Ask only that B has no output that A lacks
    #[arg(long)]
    refines: bool,
    #[command(flatten)]
    ranges: Ranges,
    /// Save a witness in DIR: both programs with the input, the run, and its output
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
}

/// What was asked, and what was found.
pub(crate) struct Findings {
    programs: [Program; 2],
    refines: bool,
    /// The inputs and the runs that a yes covers, in words.
    searched: String,
    finding: Finding,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let programs = self.load(flags)?;
        let results = Results::of("equiv", "ded")
            .titled(["gives", "lacks"])
            .with_extension("json")
            .titled(["run", "output"]);
        let folder =
            self.out.as_deref().map(|path| Folder::create_for(path, results)).transpose()?;
        let options = Options { progress: console.log(), ..flags.deepening_options()? };
        let (searched, finding) = console.working(&options, |options| {
            let comparer = Comparer::new(self.refines, options, &flags.cancel);
            match self.ranges.are_given() {
                true => inputs::in_scope(&programs, &self.ranges, &comparer),
                false => inputs::own(&programs, &comparer),
            }
        })?;
        let findings = Findings { programs, refines: self.refines, searched, finding };
        pictures::present(
            flags,
            console,
            || findings.text(),
            || findings.json(),
            || findings.page(),
        )?;
        if let Some(mut folder) = folder {
            if let Finding::Differs(found) = &findings.finding {
                folder.save("gives", "ded", found.giver.standalone())?;
                folder.save("lacks", "ded", found.other.standalone())?;
                traces::save(&mut folder, "run", &found.run)?;
                folder.save(
                    "output",
                    "json",
                    json::line(&wire::Output::from(&found.output)) + "\n",
                )?;
            }
            console.mention(folder.finish()?);
        }
        Ok(findings.finding.verdict().into())
    }

    fn load(&self, flags: &Flags) -> Result<[Program; 2], Failure> {
        let replaces_network = self.ranges.replaces_network();
        let loader = |path: &PathBuf| {
            let loader = flags.reading.with_tables(Loader::new().part(Origin::argument(path)))?;
            input::under(
                loader,
                self.dialect,
                Interpretation { replaces_network, ..Interpretation::default() },
            )
        };
        let programs = flags.reading.finish_each([loader(&self.first)?, loader(&self.second)?])?;
        require_same(&programs, "output", |it| it.output)?;
        if self.ranges.are_given() {
            require_same(&programs, "input", |it| it.input)?;
            refuse_tables_of_input(&programs[0], flags)?;
        }
        Ok(programs)
    }
}

fn require_same(
    programs: &[Program; 2],
    role: &str,
    has_role: fn(&crate::program::Signature) -> bool,
) -> Result<(), Failure> {
    let [first, second] = programs.each_ref().map(|program| {
        let relations = program.relations().iter().filter(|(_, signature)| has_role(signature));
        relations
            .map(|(relation, signature)| match program.column_types(*relation) {
                Some(types) if role == "input" && !types.is_empty() => {
                    format!(
                        "{relation}({})",
                        format!("{:?}", types.iter().format(", ")).to_lowercase()
                    )
                }
                _ => format!("{relation}/{}", signature.arity),
            })
            .collect_vec()
    });
    if first == second && !first.is_empty() {
        return Ok(());
    }
    let [first, second] = [first, second]
        .map(|all| if all.is_empty() { "nothing".to_owned() } else { listed(all, "and") });
    Err(Failure::input(format!(
        "the {role} of A is {first}, and that of B is {second}; name the same relations in the `#{role}` of both"
    )))
}
