//! What `calm` finds: from the tally of a search to the verdicts and their witnesses.

pub(super) mod coverage;
pub(super) mod definitions;
mod monotony;
pub(crate) mod widening;
mod witness;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::notion::Notion;
use super::scope::Scope;
use super::scope::extent::Extent;
use super::scope::probe::Probe;
use crate::cancel::Stop;
use crate::data::{Fact, Value};
use crate::model::trace::{Output, Trace};
use crate::program::Program;
use crate::query::Verdict;
use crate::query::check::Note;

#[derive(Debug)]
pub(crate) struct Findings {
    pub(crate) scope: Arc<Scope>,
    /// A second scope that was searched, with more values or nodes but few facts.
    pub(crate) wider: Option<Arc<Scope>>,
    /// One for each notion of the scope.
    pub(crate) judgements: BTreeMap<Notion, Judgement>,
    /// If coordination-freeness fails, that is only because soundness does, and it has that
    /// witness.
    pub(crate) is_only_unsound: bool,
    /// Some of the rules that fire on no input in scope. Empty unless the program is consistent or confluent.
    pub(crate) dormant: Vec<Probe>,
    /// The program computes a query, and its answer is empty on every instance in scope.
    pub(crate) is_always_empty: bool,
    /// How many distributions went to `check`. It may differ from run to run.
    pub(crate) checked: usize,
    /// The limit that ended the search, if one did.
    pub(crate) stopped: Option<Stop>,
}

#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub(crate) holds: Verdict,
    pub(crate) basis: Basis,
    /// For a no: one, or the two that disagree.
    pub(crate) witnesses: Vec<Witness>,
    /// The output fact that comes too early, cannot come without a message, or is lost.
    pub(crate) fact: Option<Fact>,
    /// Against confluence: the node that may hold that fact.
    pub(crate) node: Option<Value>,
    /// What the specification answers on the witness.
    pub(crate) expected: Option<Output>,
    /// For an unknown that no premise or limit explains.
    pub(crate) doubt: Option<Doubt>,
}

/// What a verdict rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    Search,
    /// No J has a fact with an argument, and the definition of the class admits no other.
    Definition,
    /// No pair in scope could refute the class, but the theorem with this source gives it.
    Theorem(&'static str),
    /// No pair in scope could refute the class. `coverage` leaves no such yes.
    Nothing,
    /// It holds within the scope, but is unknown for this reason.
    Lacking(Gap),
}

/// Why a search that found no failure has not earned a yes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// There was no second network to compare with.
    OneNetwork,
    /// `--nodes` has replaced nodes that the program names.
    DiscardedNodes,
    /// No horizon was given, and more steps go on mattering.
    Horizon,
    /// The output is empty on every instance. `enough` would make more rules fire.
    EmptyOutput { enough: Option<Extent> },
    /// No instance that the class lets one extend has any output.
    NothingToLose,
    /// No input in scope matches the probe. One of `enough` does, but that is too much to search.
    Unreached { probe: Probe, enough: Option<Extent> },
    /// The conclusion of a theorem fails, so its premise does on some larger scope.
    Refuted { source: &'static str, premise: Notion, conclusion: Notion },
    /// The parts that were merged do not cover the SZ-models with no lasso.
    OnlyLassos,
    /// A limit was reached before it was known what the scope covers.
    Stopped,
}

/// One distribution. It lacks its trace, and perhaps its output, only if a limit was reached.
#[derive(Clone, Debug)]
pub(crate) struct Witness {
    /// With the input at its nodes.
    pub(crate) program: Program,
    pub(crate) output: Option<Output>,
    /// A lasso with that output, or against soundness a prefix. It has been replayed.
    pub(crate) trace: Option<Trace>,
}

/// The first distribution on which `check` says unknown, and why.
#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    pub(crate) program: Program,
    pub(crate) notes: Vec<Note>,
}

impl From<Verdict> for Judgement {
    fn from(holds: Verdict) -> Self {
        let (witnesses, fact, node, expected, doubt) = Default::default();
        Self { holds, basis: Basis::Search, witnesses, fact, node, expected, doubt }
    }
}

impl Findings {
    pub(crate) fn holds(&self, notion: Notion) -> Verdict {
        self.judgements.get(&notion).map_or(Verdict::NotApplicable, |it| it.holds)
    }

    pub(super) fn judgement(&mut self, notion: Notion) -> &mut Judgement {
        self.judgements.get_mut(&notion).expect("each notion is judged")
    }

    /// Makes each of `notions` that is a yes unknown.
    pub(super) fn withhold(&mut self, notions: impl IntoIterator<Item = Notion>, gap: &Gap) {
        for notion in notions {
            if self.holds(notion) == Verdict::Yes {
                let basis = Basis::Lacking(gap.clone());
                *self.judgement(notion) = Judgement { basis, ..Verdict::Unknown.into() };
            }
        }
    }

    /// The required verdicts as one. One that does not apply fails.
    pub(crate) fn outcome(&self) -> Verdict {
        let any = |verdict| self.scope.required.iter().any(|one| self.holds(*one) == verdict);
        if any(Verdict::No) || any(Verdict::NotApplicable) {
            Verdict::No
        } else if any(Verdict::Unknown) {
            Verdict::Unknown
        } else {
            Verdict::Yes
        }
    }
}
