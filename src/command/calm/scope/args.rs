//! The flags that give a scope.

use std::num::NonZeroUsize;

use super::extent::Extent;
use super::graphs::Topology;
use crate::program::Program;

#[derive(Debug, clap::Args)]
pub(crate) struct Ranges {
    /// Let the facts of the `#input` relations range over the integers 1..K, and over what the
    /// rules compare them with [default: 2, and more with few facts if a rule needs them]
    #[arg(long, value_name = "K")]
    pub(crate) values: Option<NonZeroUsize>,
    /// Take the networks of 1 to N nodes [default: the file's network; if it has none, 2 for complete ones, 4 for rings, and else 3]
    #[arg(long, value_name = "N")]
    pub(crate) nodes: Option<NonZeroUsize>,
    /// The graphs of those networks [default: connected for a transducer or a program that reads `Neighbor`, and else complete]
    #[arg(long)]
    pub(crate) topology: Option<Topology>,
    /// Take only the instances with at most N facts
    #[arg(long, value_name = "N")]
    pub(crate) max_facts: Option<usize>,
}

impl Ranges {
    pub(crate) fn are_given(&self) -> bool {
        self.values.is_some() || self.max_facts.is_some() || self.replaces_network()
    }

    pub(crate) fn replaces_network(&self) -> bool {
        self.nodes.is_some() || self.topology.is_some()
    }

    pub(crate) fn extent(&self, programs: &[Program]) -> Extent {
        Extent {
            values: self.values.map_or(Extent::DEFAULT_VALUES, NonZeroUsize::get),
            nodes: self.nodes.map(NonZeroUsize::get).or(self.topology.map(Topology::usual_nodes)),
            topology: self.topology.unwrap_or(Topology::usual_for(programs)),
            max_facts: self.max_facts,
            policy: None,
        }
    }
}
