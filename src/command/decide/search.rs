//! Tries ever larger domains and runs on all targets, so that a small witness is found first.

use itertools::Itertools;

use super::ground::{Ground, Halt};
use super::runs::diffluent_input;
use super::simple::{Breach, Network};
use super::target::{Size, Target, targets};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Order};
use crate::limits::DECISION_SIZE;
use crate::program::Program;
use crate::query::check::{Confluence, confluence};
use crate::query::{Error, Options, Verdict};

#[derive(Debug)]
pub(crate) enum Decision {
    NotSimple(Vec<Breach>),
    /// With the largest size that had to be searched. There is none if no output depends on negated state.
    Confluent(Option<Size>),
    /// The network with an input, and what `check` finds on that.
    Diffluent(Program, Confluence),
    /// A limit was reached: this one, or else the one on size. There is no witness of the size that is `cleared`.
    Open {
        cleared: Option<Size>,
        stopped: Option<Stop>,
    },
}

impl Decision {
    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Self::Confluent(_) => Verdict::Yes,
            Self::Diffluent(..) => Verdict::No,
            Self::NotSimple(_) | Self::Open { .. } => Verdict::Unknown,
        }
    }
}

pub(super) fn decide(
    program: &Program,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Decision, Error> {
    let network = match Network::new(program) {
        Ok(network) => network,
        Err(breaches) => return Ok(Decision::NotSimple(breaches)),
    };
    let mut cleared = None;
    match search(&network, &mut cleared, options, cancel) {
        Err(Error::Stopped(stop)) => Ok(Decision::Open { cleared, stopped: Some(stop) }),
        other => other,
    }
}

fn search(
    network: &Network<'_>,
    cleared: &mut Option<Size>,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Decision, Error> {
    let mut open = Vec::new();
    targets(network, |target| {
        open.push(target);
        cancel.check().is_ok()
    });
    cancel.check()?;
    // A witness is easier to read if its values are no names of nodes.
    open.order_by_key(|it| it.state[0].args.iter().filter(|arg| arg.as_int().is_none()).count());
    let largest = open.iter().map(|it| it.bound).reduce(Size::max);
    let (mut size, mut is_cut_short) = (Size { values: 1, steps: 4 }, false);
    while !open.is_empty() {
        options.progress.report(&format!(
            "inputs with {} values, and runs of {} steps",
            size.values, size.steps
        ));
        let mut left = Vec::new();
        for target in open {
            let own = Size {
                values: size.values.min(target.bound.values),
                steps: size.steps.min(target.bound.steps),
            };
            if own.values >= target.own_values {
                match Ground::new(
                    network,
                    &target,
                    own.values,
                    DECISION_SIZE.max / own.steps.max(1),
                    cancel,
                ) {
                    Err(Halt::Stopped(stop)) => return Err(stop.into()),
                    Err(Halt::TooLarge) => {
                        is_cut_short = true;
                        continue;
                    }
                    Ok(ground) => {
                        if let Some(input) =
                            diffluent_input(&ground, target.node, own.steps, cancel)?
                        {
                            return confirm(network.program, &target, &input, options, cancel);
                        }
                    }
                }
            }
            left.extend((own != target.bound).then_some(target));
        }
        *cleared = if is_cut_short { *cleared } else { Some(size) };
        (open, size) = (
            left,
            Size {
                values: size.values + size.values.div_ceil(2),
                steps: size.steps + size.steps / 2,
            },
        );
    }
    Ok(if is_cut_short {
        Decision::Open { cleared: *cleared, stopped: None }
    } else {
        Decision::Confluent(largest)
    })
}

/// Has `check` show the diffluence again, by an argument of its own.
fn confirm(
    program: &Program,
    target: &Target,
    input: &[(NodeId, Fact)],
    options: &Options,
    cancel: &CancelToken,
) -> Result<Decision, Error> {
    let share = |node| {
        input
            .iter()
            .filter(|(at, _)| *at == node)
            .map(|(_, fact)| (None, fact.clone()))
            .collect_vec()
    };
    let witness = program.on_network(
        program.nodes().iter_enumerated().map(|(id, node)| (node.name, share(id))).collect(),
    );
    match confluence::judge(&witness, &Options { is_proof: true, ..options.clone() }, cancel)? {
        found @ Confluence::Diffluent(_) => Ok(Decision::Diffluent(witness, found)),
        _ => Err(Error::Internal(format!(
            "`check` does not confirm that {} is lost on\n{}",
            target.state[0],
            witness.input_blocks()
        ))),
    }
}
