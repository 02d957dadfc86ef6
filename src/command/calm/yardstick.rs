//! What every distribution of a case is held against.

use super::Notion::{self, *};
use super::scope::CaseId;
use crate::model::trace::{Output, Semantics};
use crate::query::{Report, Verdict};

pub(super) struct Yardstick {
    pub(super) case: CaseId,
    /// A causal output of the central distribution, if it has one.
    pub(super) output: Option<Output>,
    /// The answer of the specification, if there is one.
    pub(super) expected: Option<Output>,
}

impl Yardstick {
    /// What the report of one distribution says of each notion. Its properties are soundness.
    pub(super) fn verdicts(&self, report: &Report) -> Vec<(Notion, Verdict)> {
        let gives_only = |output: &Output| {
            let all_agree = report.outputs(Semantics::Causal).all(|(other, _)| other == output);
            if all_agree { report.consistent } else { Verdict::No }
        };
        let mut verdicts = vec![(Consistent, report.consistent), (Tolerant, report.tolerant)];
        verdicts.extend(self.output.iter().map(|one| (DistributionIndependent, gives_only(one))));
        verdicts.extend(self.expected.iter().map(|one| (Computes, gives_only(one))));
        verdicts.extend(report.properties.iter().map(|one| (Sound, one.holds)));
        verdicts
    }
}
