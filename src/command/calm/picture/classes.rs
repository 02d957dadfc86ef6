//! The syntactic classes, and what the papers prove for each.

use super::{datalog, transducer};
use crate::command::calm::Notion;
use crate::data::Relation;
use crate::model::Network;
use crate::program::Program;
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Positive,
    Oblivious,
    Inflationary,
    SemiPositive,
    SemiConnected,
}

impl Class {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Positive => "positive",
            Self::Oblivious => "oblivious",
            Self::Inflationary => "inflationary",
            Self::SemiPositive => "semi-positive",
            Self::SemiConnected => "semi-connected",
        }
    }
}

/// What keeps a program out of a class, or out of a theorem's reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breach {
    Negation(Span),
    Aggregate(Span),
    Arithmetic(Span),
    Constant(Span),
    /// A relation with a fact that holds at one step only.
    Timed(Relation),
    /// A relation with a given fact that names a value which an instance may name too.
    Given(Relation),
    /// It reads `Id` or `Node` for more than a broadcast.
    ReadsNetwork(Span),
    /// The rule picks its addressee.
    Addressed(Span),
    /// The rule sends to its own node too.
    SendsToItself(Span),
    /// The nodes are given different facts, or a fact or a rule names one.
    UnequalNodes,
    /// A memory or output relation that may lose a fact.
    Shrinks(Relation),
    /// Read without time, this negation lies on a cycle.
    Unstratified(Span),
    /// The rule is not connected, and what it derives leads to a negation.
    Disconnected(Span),
    /// Messages may be lost, or nodes may crash.
    Faults,
}

#[derive(Clone, Debug)]
pub(crate) struct Membership {
    pub(crate) class: Class,
    /// Why the program is outside the class, if it is.
    pub(crate) breach: Option<Breach>,
    /// Empty outside the class.
    pub(crate) theorems: Vec<Theorem>,
}

/// If the premise holds at all sizes, so do the conclusions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Theorem {
    pub(crate) premise: Option<Notion>,
    pub(crate) conclusions: &'static [Notion],
    pub(crate) source: &'static str,
    /// Why it says nothing of this program, if so.
    pub(crate) obstacle: Option<Breach>,
}

const DATALOG: &str = "survey, Section 5.3";

pub(super) fn of_program(program: &Program, faults: Network) -> Vec<Membership> {
    use Notion::{Consistent, CoordinationFree, DistributionIndependent, NetworkIndependent};
    let [mut positive, semi_positive, semi_connected] =
        of_datalog(program, Some(NetworkIndependent));
    if positive.breach.is_none() {
        let has_faults = faults != Network::default();
        let obstacle = datalog::arithmetic(program).or(has_faults.then_some(Breach::Faults));
        let cron = theorem(Some(Consistent), &[Notion::Tolerant], "thesis, Theorem 6.1", obstacle);
        positive.theorems.insert(0, cron);
    }
    let calm = theorem(
        Some(NetworkIndependent),
        &[CoordinationFree, Notion::Monotone],
        "thesis, Proposition 3.18 and Theorem 3.20",
        transducer::unlike_transducer(program),
    );
    let growth =
        theorem(Some(DistributionIndependent), &[Notion::Sound], "thesis, Section 3.4.2", None);
    vec![
        positive,
        member(Class::Oblivious, transducer::oblivious(program), calm),
        member(Class::Inflationary, transducer::inflationary(program), growth),
        semi_positive,
        semi_connected,
    ]
}

pub(super) fn of_query(query: &Program) -> Vec<Membership> {
    of_datalog(query, None).into()
}

/// `premise` is what makes the program's output a query, unless it is one already.
fn of_datalog(program: &Program, premise: Option<Notion>) -> [Membership; 3] {
    let gives = |conclusions, obstacle| theorem(premise, conclusions, DATALOG, obstacle);
    let names_values = datalog::names_values(program);
    [
        member(Class::Positive, datalog::positive(program), gives(&[Notion::Monotone], None)),
        member(
            Class::SemiPositive,
            datalog::semi_positive(program),
            gives(&[Notion::DistinctMonotone], names_values),
        ),
        member(
            Class::SemiConnected,
            datalog::semi_connected(program),
            gives(&[Notion::DisjointMonotone], names_values),
        ),
    ]
}

fn theorem(
    premise: Option<Notion>,
    conclusions: &'static [Notion],
    source: &'static str,
    obstacle: Option<Breach>,
) -> Theorem {
    Theorem { premise, conclusions, source, obstacle }
}

fn member(class: Class, breach: Option<Breach>, theorem: Theorem) -> Membership {
    Membership {
        class,
        breach,
        theorems: breach.is_none().then_some(theorem).into_iter().collect(),
    }
}
