//! The questions that `calm` answers.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// A claim about every input in a scope. Each comes after its premise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Notion {
    Consistent,
    Tolerant,
    DistributionIndependent,
    NetworkIndependent,
    Sound,
    CoordinationFree,
    Monotone,
    DistinctMonotone,
    DisjointMonotone,
    Computes,
    Confluent,
}

impl Notion {
    /// All but `Confluent`, which is judged only if it is required.
    pub(crate) const ALL: [Self; 10] = [
        Self::Consistent,
        Self::Tolerant,
        Self::DistributionIndependent,
        Self::NetworkIndependent,
        Self::Sound,
        Self::CoordinationFree,
        Self::Monotone,
        Self::DistinctMonotone,
        Self::DisjointMonotone,
        Self::Computes,
    ];

    /// What must hold for this to have a meaning.
    pub(crate) fn premise(self) -> Option<Self> {
        match self {
            Self::Consistent | Self::Computes | Self::Confluent => None,
            Self::Tolerant | Self::DistributionIndependent => Some(Self::Consistent),
            Self::NetworkIndependent | Self::Sound | Self::CoordinationFree => {
                Some(Self::DistributionIndependent)
            }
            Self::Monotone | Self::DistinctMonotone | Self::DisjointMonotone => {
                Some(Self::NetworkIndependent)
            }
        }
    }

    /// Its premise, the premise of that, and so on.
    pub(crate) fn premises(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.premise(), |premise| premise.premise())
    }
}

impl fmt::Display for Notion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.to_possible_value().unwrap_or_default().get_name())
    }
}
