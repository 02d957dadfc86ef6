//! `emit`: the literal rewrite, for a stock clingo, or a circuit, for a hardware model checker.

use std::io::IsTerminal;

use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::idle;
use crate::cli::input::Files;
use crate::cli::status::{Failure, Status};
use crate::encode::literal::{self, Names, rewrite};
use crate::encode::{Goal, Question};
use crate::model::trace::Semantics;
use crate::program::{Claim, Program, PropertyId};
use crate::query::Error;
use crate::query::circuit::aiger;
use crate::solver::{NO_EQUIVALENCES, ground_listing};
use crate::syntax::{listed, printable};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm emit program.ded --horizon 3 | clingo --eq=0 --project 0
  dedalus-sm emit program.ded --semantics sz --prefix --ground
  dedalus-sm emit program.ded --property 'two holders'
  dedalus-sm emit program.ded --format aiger > program.aig
  dedalus-sm emit transducer.ded --dialect transducer --format dedalus";

/// Print the thesis's rewrite as a program that a stock clingo solves, the safety properties as a circuit, or a transducer as Dedalus
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// Which rewrite: pure(P), or pure_SZ(P), in which a message may arrive in the past
    #[arg(long, default_value = "causal")]
    semantics: Semantics,
    /// Make the stable models prefixes, and not lassos
    #[arg(long)]
    prefix: bool,
    /// Keep only the models that satisfy this property's body. Its mode decides between lassos and prefixes
    #[arg(long, value_name = "NAME")]
    property: Option<String>,
    /// Print the ground program
    #[arg(long)]
    ground: bool,
    /// With `--format aiger`: count up to K copies of each message [default: as a short search finds a need]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(..64))]
    copies: Option<u32>,
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        if flags.display.format == Format::Dedalus {
            return console::print_data(program.with_written_properties()).map(|()| Status::Holds);
        }
        idle::refuse_faults(&flags.given, &program)?;
        let property = self.property.map(|name| property(&program, &name)).transpose()?;
        if flags.display.format == Format::Aiger {
            return emit_circuit(&program, property, self.copies, flags, console);
        }
        if let Some(property) = property {
            match program.properties()[property].mode.on_lassos() {
                true => flags.given.refuse(&["prefix"], "this property is judged on lassos")?,
                false => flags.given.refuse(
                    &idle::faults_unseen_on_prefixes(&program),
                    "this property is judged on prefixes, which cover every loss and crash",
                )?,
            }
        }
        let options = flags.options()?;
        let program = options.faults().prepare(&program);
        let goal = if self.prefix { Goal::Prefixes } else { Goal::Outputs };
        let goal = property.map_or(goal, Goal::Property);
        let question = Question::new(&program, self.semantics, options.faults(), goal);
        let text = console.working(&options, |options| {
            let (names, bounds) = (Names::new(&program), options.bounds(&program)?);
            let text = rewrite(&program, &names, bounds, question, &flags.cancel)?;
            if !self.ground {
                return Ok::<_, Error>(text.to_string());
            }
            options.progress.report("grounding");
            Ok(ground_listing(&text, &flags.cancel)?)
        })?;
        let text = format!(
            "% Solve with: clingo {NO_EQUIVALENCES} --project 0 FILE\n\
             % Without {NO_EQUIVALENCES}, clingo 5.4 to 5.8 can say UNSATISFIABLE where there is a model.\n\
             {text}"
        );
        console::print_data(match flags.display.format {
            Format::Json => crate::render::json::emission(&text) + "\n",
            _ => text,
        })?;
        Ok(Status::Holds)
    }
}

/// For the one `property`, or else for each `#never` of prefixes.
fn emit_circuit(
    program: &Program,
    property: Option<PropertyId>,
    copies: Option<u32>,
    flags: &Flags,
    console: &Console,
) -> Result<Status, Failure> {
    let fitting = program.properties().iter_enumerated().filter(|(id, it)| {
        it.claim == Claim::Never && !it.mode.on_lassos() && property.is_none_or(|only| only == *id)
    });
    let properties: Vec<_> = fitting.map(|(id, _)| id).collect();
    if properties.is_empty() {
        let lack = if property.is_some() { "this is none" } else { "the program has none" };
        return Err(Failure::input(format!(
            "a circuit is for `#never` properties with no mode or with `ever`, and {lack}"
        )));
    }
    if std::io::stdout().is_terminal() {
        return Err(Failure::input("a circuit is a binary file; send it to one with `> FILE.aig`"));
    }
    let circuit = console.working(&flags.options()?, |options| {
        aiger(program, &properties, copies, options, &flags.cancel)
    })?;
    console::print_data(circuit.file)?;
    circuit.caveats.iter().for_each(|caveat| console.mention(caveat));
    Ok(Status::Holds)
}

fn property(program: &Program, name: &str) -> Result<PropertyId, Failure> {
    if program
        .properties()
        .indices()
        .any(|id| program.unhandled(Some(id), literal::handles).is_some())
    {
        return Err(Failure::input(
            "`pre` and `post` are judged outside the ASP program; use `check`",
        ));
    }
    program.properties().position(|property| property.name == name).ok_or_else(|| {
        let known = program.properties().iter().map(|property| format!("`{}`", property.name));
        let known = Some(listed(known, "and")).filter(|known| !known.is_empty());
        let known = known.as_deref().unwrap_or("none");
        Failure::input(printable(&format!(
            "no property is named `{name}`; the program has {known}"
        )))
    })
}
