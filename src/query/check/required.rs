//! The verdicts that decide the outcome.

use crate::program::{Program, Requirement};
use crate::query::{Error, Options};

const ALL: [Requirement; 3] =
    [Requirement::Consistent, Requirement::Tolerant, Requirement::Properties];

/// Sorted.
pub(super) fn of(program: &Program, options: &Options) -> Vec<Requirement> {
    let named = options.require.as_deref().or(program.required()).unwrap_or(&ALL);
    ALL.into_iter().filter(|requirement| named.contains(requirement)).collect()
}

/// Refuses a verdict that would pass for want of anything to judge. To require all three is to
/// require whatever the program has, so then one is enough.
pub(super) fn refuse_nothing(program: &Program, options: &Options) -> Result<(), Error> {
    let required = of(program, options);
    let is_empty = |requirement: &&Requirement| match requirement {
        Requirement::Properties => program.properties().is_empty(),
        Requirement::Consistent | Requirement::Tolerant => {
            program.output_relations().next().is_none()
        }
    };
    let empty: Vec<_> = required.iter().filter(is_empty).collect();
    let (name, lack, remedy) = match empty[..] {
        [] => return Ok(()),
        [_, _, _] => {
            let cause = "there is nothing to judge: the program has no rule and no property. Name \
                         the file with its rules too";
            return Err(Error::Option(cause.into()));
        }
        _ if required == ALL => return Ok(()),
        [Requirement::Properties, ..] => ("properties", "`#never` or `#sometimes`", "them"),
        [Requirement::Consistent, ..] => ("consistent", "output", "its rules"),
        [Requirement::Tolerant, ..] => ("tolerant", "output", "its rules"),
    };
    let asker = match program.requiring(name).filter(|_| options.require.is_none()) {
        Some(span) => {
            let (file, line) = program.sources().place(span);
            format!("`#require` ({file}, line {line})")
        }
        None => "`--require`".to_owned(),
    };
    Err(Error::Option(format!(
        "{asker} asks for `{name}`, but the program has no {lack}. Name the file with {remedy} \
         too, or require only other verdicts"
    )))
}
