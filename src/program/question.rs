//! The questions that `#require`, `#only` and their flags can name.

use index_vec::IndexSlice;

use super::{Program, Property, PropertyId};
use crate::syntax::ast::{Name, Question, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, closest, printable};

/// A verdict that may decide the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Requirement {
    Consistent,
    Tolerant,
    Properties,
    Confluent,
}

impl Requirement {
    pub(crate) const ALL: [Self; 4] =
        [Self::Consistent, Self::Tolerant, Self::Properties, Self::Confluent];
    /// Those that are judged, and required, unless something says otherwise.
    pub(crate) const USUAL: [Self; 3] = [Self::Consistent, Self::Tolerant, Self::Properties];

    /// As the directives and flags take it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Consistent => "consistent",
            Self::Tolerant => "tolerant",
            Self::Properties => "properties",
            Self::Confluent => "confluent",
        }
    }
}

/// An item of `#only` or `--only`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Asked {
    Verdict(Requirement),
    Property(PropertyId),
}

type Properties = IndexSlice<PropertyId, [Property]>;

impl Program {
    /// What `#only` names, each once and in the order written, if the directive is there.
    pub(crate) fn only(&self) -> Option<&[Asked]> {
        self.0.only.as_deref()
    }

    /// What `name` asks in `--only`. That is both a verdict and a property if the property has the
    /// verdict's word as its name. The error is a sentence with the nearest name.
    pub(crate) fn asked(&self, name: &str) -> Result<Vec<Asked>, String> {
        let verdict = verdict(name).map(Asked::Verdict);
        let asked: Vec<_> = verdict.into_iter().chain(property(self.properties(), name)).collect();
        if !asked.is_empty() {
            return Ok(asked);
        }
        let known =
            Requirement::ALL.into_iter().map(|kind| kind.word()).chain(names(self.properties()));
        let near = closest(name, known).unwrap_or_default();
        Err(format!(
            "no verdict or property is named \"{}\"; the nearest is \"{near}\"",
            printable(name)
        ))
    }
}

fn verdict(word: &str) -> Option<Requirement> {
    Requirement::ALL.into_iter().find(|kind| kind.word() == word)
}

fn property(properties: &Properties, name: &str) -> Option<Asked> {
    let name = printable(name);
    properties.position(|property| property.name == name).map(Asked::Property)
}

fn names(properties: &Properties) -> impl Iterator<Item = &str> {
    properties.iter().map(|property| property.name.as_str())
}

/// What `#require` names, in the order of [`Requirement`].
pub(super) fn required(
    statements: &[Statement],
    errors: &mut Findings,
) -> Option<Vec<Requirement>> {
    let names = statements.iter().flat_map(|statement| match &statement.kind {
        StatementKind::Require(names) => names.as_slice(),
        _ => &[],
    });
    let remedy = "`#require` takes `consistent`, `tolerant`, `properties` and `confluent`";
    let named: Vec<_> = names.filter_map(|name| errors.ok(verdict_at(name, remedy))).collect();
    let all = Requirement::ALL.into_iter();
    (!named.is_empty()).then(|| all.filter(|verdict| named.contains(verdict)).collect())
}

/// See [`Program::only`].
pub(super) fn only(
    statements: &[Statement],
    properties: &Properties,
    errors: &mut Findings,
) -> Option<Vec<Asked>> {
    let questions = statements.iter().flat_map(|statement| match &statement.kind {
        StatementKind::Only(questions) => questions.as_slice(),
        _ => &[],
    });
    // A property that has an error is missing from `properties`, and its name would seem unknown.
    let has_all = errors.is_empty();
    let remedy = "`#only` takes `consistent`, `tolerant`, `properties`, `confluent`, and a property's name in \
                  double quotes";
    let mut asked = Vec::new();
    for question in questions {
        let found = match question {
            Question::Verdict(word) => errors.ok(verdict_at(word, remedy)).map(Asked::Verdict),
            Question::Property(name) => property(properties, &name.text).or_else(|| {
                if has_all {
                    errors.push(unknown_property(name, properties));
                }
                None
            }),
        };
        asked.extend(found.filter(|found| !asked.contains(found)));
    }
    (!asked.is_empty()).then_some(asked)
}

fn verdict_at(word: &Name, remedy: &str) -> Result<Requirement, Diagnostic> {
    verdict(&word.text).ok_or_else(|| {
        let cause = format!("`{}` is no verdict", word.text);
        Diagnostic::new(Code::WrongValue, cause, remedy).at(word.span)
    })
}

fn unknown_property(name: &Name, properties: &Properties) -> Diagnostic {
    let remedy = match closest(&name.text, names(properties)) {
        _ if verdict(&name.text).is_some() => "write a verdict without quotes".to_owned(),
        Some(near) => format!("the nearest name is \"{near}\""),
        None => format!("name one so: `#never \"{}\": …`", name.text),
    };
    let cause = format!("no property is named \"{}\"", name.text);
    Diagnostic::new(Code::UnknownName, cause, remedy).at(name.span)
}
