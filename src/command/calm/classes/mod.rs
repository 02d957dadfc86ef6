//! What the text of a program shows, with no search: its syntactic classes, what the papers prove
//! for each, and its points of order.

mod datalog;
pub(super) mod order;
mod transducer;

use std::fmt;

use serde::Serialize;

use super::notion::Notion::{self, *};
use super::scope::Scope;
use crate::model::Network;
use crate::program::Program;
use crate::syntax::{Span, listed};

/// What keeps a program out of a class, or out of a theorem's reach, in words.
type Breach = Option<String>;

pub(crate) struct Classes {
    pub(crate) of_program: Vec<Class>,
    /// Empty without a stratified specification.
    pub(crate) of_spec: Vec<Class>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Class {
    #[serde(skip)]
    pub(crate) name: &'static str,
    pub(crate) member: bool,
    /// Why not, in words.
    pub(crate) reason: Option<String>,
    /// Those that apply.
    pub(crate) theorems: Vec<Theorem>,
    /// For each theorem of the class that does not apply, why not, in words.
    #[cfg_attr(test, schemars(skip_serializing_if = "added_later"))]
    pub(crate) obstacles: Vec<String>,
}

/// If the premise holds at all sizes, so do the conclusions. Without a premise, they hold of the
/// specification's query.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Theorem {
    pub(crate) premise: Option<Notion>,
    pub(crate) conclusions: &'static [Notion],
    pub(crate) source: &'static str,
}

impl Classes {
    pub(crate) fn new(scope: &Scope) -> Self {
        let (program, options) = (scope.program(), &scope.options);
        let has_faults = scope.options.faults() != Network::default();
        let faults = has_faults.then(|| "the papers have no lost messages or crashes".into());
        let cron = Theorem::new(Some(Consistent), &[Tolerant], "thesis, Theorem 6.1");
        let positive = Class::new("positive", datalog::positive(program))
            .with(cron, datalog::arithmetic(program).or(faults));
        let source = "thesis, Proposition 3.18 and Theorem 3.20";
        let calm = Theorem::new(Some(NetworkIndependent), &[CoordinationFree, Monotone], source);
        let oblivious = Class::new("oblivious", transducer::oblivious(program))
            .with(calm, transducer::unlike_transducer(program));
        let growth = Theorem::new(Some(DistributionIndependent), &[Sound], "thesis, Section 3.4.2");
        let inflationary =
            Class::new("inflationary", transducer::inflationary(program)).with(growth, None);
        let mut of_program = of_datalog(program, positive, Some(NetworkIndependent));
        of_program.splice(1..1, [oblivious, inflationary]);
        let unplain = (!options.faults().prepare(program).is_plain())
            .then_some("the papers have no choices, restarts or directives on delivery");
        if let Some(cause) = unplain
            .or(scope.extent.policy.map(|_| "it is about every distribution, with no policy"))
        {
            of_program =
                of_program.into_iter().map(|class| class.without_theorems(cause)).collect();
        }
        let of_spec =
            |spec| of_datalog(spec, Class::new("positive", datalog::positive(spec)), None);
        Self {
            of_program,
            of_spec: scope
                .spec()
                .filter(|spec| !spec.interpretation().well_founded)
                .map(of_spec)
                .unwrap_or_default(),
        }
    }

    /// Those that apply to the program, and if it `computes` the specification, to that.
    pub(crate) fn theorems(&self, computes: bool) -> impl Iterator<Item = &Theorem> {
        let of_spec = self.of_spec.iter().filter(move |_| computes);
        self.of_program.iter().chain(of_spec).flat_map(|class| &class.theorems)
    }
}

/// `premise` is what makes the program's output a query, unless it is one already.
fn of_datalog(program: &Program, positive: Class, premise: Option<Notion>) -> Vec<Class> {
    let gives = |conclusions| Theorem::new(premise, conclusions, "survey, Section 5.3");
    let names_values = datalog::names_values(program);
    vec![
        positive.with(gives(&[Monotone]), None),
        Class::new("semi-positive", datalog::semi_positive(program))
            .with(gives(&[DistinctMonotone]), names_values.clone()),
        Class::new("semi-connected", datalog::semi_connected(program))
            .with(gives(&[DisjointMonotone]), names_values),
    ]
}

impl Class {
    fn new(name: &'static str, reason: Breach) -> Self {
        Self { name, member: reason.is_none(), reason, theorems: Vec::new(), obstacles: Vec::new() }
    }

    fn without_theorems(mut self, cause: &str) -> Self {
        std::mem::take(&mut self.theorems)
            .into_iter()
            .fold(self, |class, theorem| class.with(theorem, Some(cause.into())))
    }

    /// Adds a theorem on the members of the class.
    fn with(mut self, theorem: Theorem, obstacle: Breach) -> Self {
        let conclusions = listed(theorem.conclusions, "and");
        match obstacle {
            _ if !self.member => {}
            Some(cause) => {
                self.obstacles.push(format!("no theorem on {conclusions} applies: {cause}"))
            }
            None => self.theorems.push(theorem),
        }
        self
    }
}

impl Theorem {
    fn new(premise: Option<Notion>, conclusions: &'static [Notion], source: &'static str) -> Self {
        Self { premise, conclusions, source }
    }
}

impl fmt::Display for Theorem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (conclusions, source) = (listed(self.conclusions, "and"), self.source);
        match self.premise {
            Some(premise) => write!(out, "if {premise}, then {conclusions} ({source})"),
            None => write!(out, "the query is {conclusions} ({source})"),
        }
    }
}

/// Such as "line 8 has an aggregate".
fn line(program: &Program, span: Span, does: &str) -> String {
    format!("{} {does}", program.cite(span))
}
