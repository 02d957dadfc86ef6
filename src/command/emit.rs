//! `emit`: the literal rewrite, for a stock clingo.

use crate::cli::console::{self, Console};
use crate::cli::flags::{Flags, Format};
use crate::cli::input::Files;
use crate::cli::status::{Failure, Status};
use crate::encode::literal::{self, Names, rewrite};
use crate::encode::{Goal, Question};
use crate::model::trace::Semantics;
use crate::program::{Program, PropertyId};
use crate::query::Error;
use crate::solver::{NO_EQUIVALENCES, ground_listing};
use crate::syntax::{listed, printable};

const EXAMPLES: &str = "\
Examples:
  dedalus-sm emit program.ded --horizon 3 | clingo --eq=0 --project 0
  dedalus-sm emit program.ded --semantics sz --prefix --ground
  dedalus-sm emit program.ded --property 'two holders'";

/// Print the thesis's rewrite as a program that a stock clingo solves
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
}

impl Args {
    pub(crate) fn run(self, flags: &Flags, console: &Console) -> Result<Status, Failure> {
        let program = self.files.load(&flags.reading)?;
        let property = self.property.map(|name| property(&program, &name)).transpose()?;
        if let Some(property) = property {
            match program.properties()[property].mode.on_lassos() {
                true => flags.given.refuse(&["prefix"], "this property is judged on lassos")?,
                false => flags.given.refuse(
                    &["lose", "crash"],
                    "this property is judged on prefixes, which cover every loss and crash",
                )?,
            }
        }
        let options = flags.options()?;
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
