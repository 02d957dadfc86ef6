//! The answers of the main job in a form that can be compared, whatever found them.

use std::collections::BTreeSet;

use crate::model::Network;
use crate::model::trace::{Output, Semantics};
use crate::query::{Encoding, Options, Report, Verdict};

/// All that the answers depend on, besides the program.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub(crate) horizon: usize,
    pub(crate) faults: Network,
    pub(crate) per_node: bool,
}

impl Scope {
    pub(crate) fn new(horizon: usize) -> Self {
        Self { horizon, faults: Network::default(), per_node: false }
    }

    /// The options that list every output.
    pub(crate) fn options(self, encoding: Encoding) -> Options {
        let Self { horizon, faults: Network { lose, crash, restart }, per_node } = self;
        Options {
            horizon,
            lose,
            crash,
            restart,
            per_node,
            encoding,
            max_outputs: 0,
            ..Options::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Answers {
    pub(crate) consistent: Verdict,
    pub(crate) tolerant: Verdict,
    pub(crate) causal: BTreeSet<Output>,
    pub(crate) sz: BTreeSet<Output>,
    /// In the program's order.
    pub(crate) properties: Vec<Verdict>,
}

impl From<&Report> for Answers {
    fn from(report: &Report) -> Self {
        let outputs = |semantics| report.outputs(semantics).map(|(o, _)| o.clone()).collect();
        Self {
            consistent: report.consistent(),
            tolerant: report.tolerant(),
            causal: outputs(Semantics::Causal),
            sz: outputs(Semantics::Sz),
            properties: report.properties().map(|(_, holds, _)| holds).collect(),
        }
    }
}
