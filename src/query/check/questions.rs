//! Which questions are asked, and which of them decide the outcome.

use std::collections::BTreeSet;

use crate::model::trace::Semantics;
use crate::program::{Asked, Program, PropertyId, Requirement};
use crate::query::{Error, Options};

/// What one verdict is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Consistent,
    Tolerant,
    Property(PropertyId),
    /// It is asked only if it is required.
    Confluent,
}

impl Subject {
    pub(crate) fn requirement(self) -> Requirement {
        match self {
            Self::Consistent => Requirement::Consistent,
            Self::Tolerant => Requirement::Tolerant,
            Self::Property(_) => Requirement::Properties,
            Self::Confluent => Requirement::Confluent,
        }
    }

    /// As `--only` takes it.
    pub(crate) fn name(self, program: &Program) -> String {
        match self {
            Self::Consistent | Self::Tolerant | Self::Confluent => {
                self.requirement().word().to_owned()
            }
            Self::Property(id) => program.properties()[id].name.clone(),
        }
    }

    /// Every usual question of the program, in the order of a report.
    pub(crate) fn all(program: &Program) -> impl Iterator<Item = Self> + use<> {
        let properties = (0..program.properties().len()).map(PropertyId::new).map(Self::Property);
        [Self::Consistent, Self::Tolerant].into_iter().chain(properties)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Questions {
    pub(crate) not_asked: BTreeSet<Subject>,
    /// The kinds of which each question that is asked decides the outcome. Sorted.
    pub(crate) required: Vec<Requirement>,
}

impl Questions {
    /// Refuses a choice that would pass for want of anything to judge.
    pub(in crate::query) fn new(program: &Program, options: &Options) -> Result<Self, Error> {
        let required =
            options.require.as_deref().or(program.required()).unwrap_or(&Requirement::USUAL);
        let required: Vec<_> =
            Requirement::ALL.into_iter().filter(|kind| required.contains(kind)).collect();
        refuse_nothing(program, &required, "require", &|name| {
            let span = program.requiring(name).filter(|_| options.require.is_none())?;
            let (file, line) = program.sources().place(span);
            Some(format!("`#require` ({file}, line {line})"))
        })?;
        let mut questions = Self { not_asked: BTreeSet::new(), required };
        let named = options.only.iter().map(|list| resolve(program, list));
        let named = named.collect::<Result<Vec<_>, _>>()?.concat();
        match program.only() {
            _ if !named.is_empty() => questions.restrict(program, &named, None)?,
            Some(only) => questions.restrict(program, only, Some("`#only`"))?,
            None => {}
        }
        let mut asked = program
            .properties()
            .iter_enumerated()
            .filter(|(id, _)| questions.is_asked(Subject::Property(*id)));
        if options.semantics == Semantics::Sz && !asked.any(|(_, it)| it.assertion.is_none()) {
            let cause = "`--semantics sz` says how `#never`, `#sometimes` and `#whenever` are judged, and none is asked here. `tolerant` is the verdict on the outputs of SZ-models";
            return Err(Error::Option(cause.into()));
        }
        if options.is_proof {
            let needs_consistent = questions.is_required(Subject::Tolerant);
            let is_needed = |it: &Subject| {
                questions.is_required(*it) || *it == Subject::Consistent && needs_consistent
            };
            let others: Vec<_> =
                Subject::all(program).filter(|subject| !is_needed(subject)).collect();
            questions.not_asked.extend(others);
        }
        Ok(questions)
    }

    pub(crate) fn is_asked(&self, subject: Subject) -> bool {
        match subject {
            Subject::Confluent => self.required.contains(&Requirement::Confluent),
            _ => !self.not_asked.contains(&subject),
        }
    }

    pub(crate) fn omits_a_property(&self) -> bool {
        self.not_asked.iter().any(|subject| matches!(subject, Subject::Property(_)))
    }

    pub(crate) fn is_required(&self, subject: Subject) -> bool {
        self.is_asked(subject) && self.required.contains(&subject.requirement())
    }

    /// `directive` names what made the choice, unless the flag did.
    fn restrict(
        &mut self,
        program: &Program,
        only: &[Asked],
        directive: Option<&str>,
    ) -> Result<(), Error> {
        let names = |kind| only.contains(&Asked::Verdict(kind));
        let kinds: Vec<_> = Requirement::ALL.into_iter().filter(|kind| names(*kind)).collect();
        refuse_nothing(program, &kinds, "only", &|_| directive.map(str::to_owned))?;
        for subject in Subject::all(program) {
            let is_asked = names(subject.requirement())
                || match subject {
                    Subject::Consistent => names(Requirement::Tolerant),
                    Subject::Tolerant | Subject::Confluent => false,
                    Subject::Property(id) => only.contains(&Asked::Property(id)),
                };
            self.not_asked.extend((!is_asked).then_some(subject));
        }
        let mut asked = Requirement::ALL.to_vec();
        asked.retain(|kind| {
            Subject::all(program).any(|one| one.requirement() == *kind && self.is_asked(one))
        });
        let confluent = (names(Requirement::Confluent) || self.is_asked(Subject::Confluent))
            .then_some(Requirement::Confluent);
        self.required.retain(|kind| asked.contains(kind));
        if self.required.is_empty() {
            self.required = asked;
        }
        self.required.extend(confluent);
        Ok(())
    }
}

/// The questions that a list with commas names. A property's name may have commas of its own, so at
/// each place the longest name wins.
fn resolve(program: &Program, list: &str) -> Result<Vec<Asked>, Error> {
    let pieces: Vec<_> = list.split(',').collect();
    let (mut rest, mut asked) = (&pieces[..], Vec::new());
    while !rest.is_empty() {
        let named = |count: usize| {
            let name = rest[..count].join(",");
            program.asked(&name).or_else(|_| program.asked(name.trim()))
        };
        let count = (2..=rest.len()).rfind(|count| named(*count).is_ok()).unwrap_or(1);
        asked.extend(named(count).map_err(|cause| Error::Option(format!("`--only`: {cause}")))?);
        rest = &rest[count..];
    }
    Ok(asked)
}

/// Refuses a kind of verdict that has nothing to judge. To name all three is to name whatever the
/// program has, so then one is enough. `directive` says where a kind was named, unless by the flag.
fn refuse_nothing(
    program: &Program,
    named: &[Requirement],
    flag: &str,
    directive: &dyn Fn(&str) -> Option<String>,
) -> Result<(), Error> {
    let is_empty = |requirement: &&Requirement| match requirement {
        Requirement::Properties => program.properties().is_empty(),
        Requirement::Consistent | Requirement::Tolerant | Requirement::Confluent => {
            program.output_relations().next().is_none()
        }
    };
    let empty: Vec<_> = named.iter().filter(is_empty).collect();
    let (name, lack, remedy) = match empty[..] {
        [] => return Ok(()),
        [_, _, _] if named == Requirement::USUAL => {
            let cause = "there is nothing to judge: the program has no rule and no property. Name \
                         the file with its rules too";
            return Err(Error::Option(cause.into()));
        }
        _ if named == Requirement::USUAL => return Ok(()),
        [kind @ Requirement::Properties, ..] => (kind.word(), "`#never` or `#sometimes`", "them"),
        [kind, ..] => (kind.word(), "output", "its rules"),
    };
    let asker = directive(name).unwrap_or_else(|| format!("`--{flag}`"));
    let verb = if flag == "only" { "ask" } else { flag };
    Err(Error::Option(format!(
        "{asker} asks for `{name}`, but the program has no {lack}. Name the file with {remedy} \
         too, or {verb} only other verdicts"
    )))
}
