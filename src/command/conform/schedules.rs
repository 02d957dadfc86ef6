//! The flags that choose schedules, for `conform` and `vectors`.

use clap::builder::RangedU64ValueParser;

use super::{Schedules, Scope};
use crate::limits::{HORIZON, Limit, SCHEDULES};
use crate::query::Options;

#[derive(Debug, clap::Args)]
pub(crate) struct Choice {
    /// How many schedules [default: 100 for `conform`, 10 for `vectors`]
    #[arg(short = 'n', long, value_name = "N", value_parser = up_to(SCHEDULES))]
    schedules: Option<usize>,
    /// How many steps each node takes in a schedule [default: the horizon]
    #[arg(long, value_name = "N", value_parser = up_to(HORIZON))]
    steps: Option<usize>,
    /// The same seed gives the same schedules
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn up_to(limit: Limit) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=limit.max as u64)
}

impl Choice {
    pub(crate) fn count(&self, by_default: usize) -> usize {
        self.schedules.unwrap_or(by_default)
    }

    pub(crate) fn seeded(&self, by_default: usize, options: &Options) -> Schedules {
        Schedules::Seeded(Scope {
            schedules: self.count(by_default),
            steps: self.steps.unwrap_or(options.horizon),
            seed: self.seed,
        })
    }
}
