//! All runs within the bounds as one circuit, whose inputs are the faults.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::{self, Bounds, Fault};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, PerNode, Relation, Tuple};
use crate::ground::{Builder, Gates, Held, Input, Signal, Unroller};
use crate::model::Network;
use crate::program::{Feature, Lockstep, RuleKind, reachable};

/// The network of a lockstep program. Its one node sends nothing, and Molly's faults are its input.
pub(super) const NETWORK: Network = Network { lose: 0, crash: 0, restart: 0 };

pub(super) struct Runs {
    /// [`Input::Receipt`] reads the fault at that position of `faults`.
    pub(super) gates: Gates,
    pub(super) faults: Vec<Fault>,
    /// Indexed by [`Aim`].
    pub(super) aims: [Signal; 5],
}

/// What a run is sought for.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    /// At the end, one of the goals is in `pre` and not in `post`.
    Violation,
    /// Arithmetic fails, or a value passes `max_int`, in a rule that bears on `pre` or `post`.
    EvalError,
    /// At the end, one of the goals is in `pre`.
    GoalOwed,
    /// At the end, `pre` has a tuple.
    Owed,
    /// At the end, `pre` has a tuple that `post` lacks, be it a goal or not.
    Unmet,
}

/// Whether a lockstep program with this feature can be unrolled. Its messages have become memory.
fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | TimedInput => true,
        Messages | LooseChannels | Assertion | Compounds | ViewRules | Flying | Choice
        | Fairness | Serial | Queues | Lossy | Duplicating | Restarts | Replays | Detector
        | ReliableNodes => false,
    }
}

pub(super) fn unroll(
    lockstep: &Lockstep,
    bounds: Bounds,
    goals: &BTreeSet<Tuple>,
    max_int: u32,
    cancel: &CancelToken,
) -> Result<Runs, Stop> {
    assert_eq!(lockstep.program.unhandled(None, handles), None);
    let mut builder = Builder::default();
    let faults = bounds.faults(lockstep).map(|fault| cancel.check().map(|()| fault));
    let faults: Vec<_> = faults.try_collect()?;
    let inputs = faults.iter().enumerate().map(|(at, f)| (*f, builder.input(Input::Receipt(at))));
    let inputs = inputs.collect_vec();
    let notices = inputs.iter().flat_map(|(fault, signal)| {
        fault.notices(lockstep).into_iter().map(move |fact| (fact, *signal))
    });
    let timeline = Timeline {
        unroller: Unroller::new(&lockstep.program, max_int, cancel),
        needs: Needs::new(lockstep),
        notices: notices.collect(),
        cuts: cuts(lockstep, lockstep.last_read(bounds.eot), &inputs, &mut builder),
        eot: bounds.eot,
        lockstep,
    };
    let mut pass = timeline.pass(&mut builder, &[])?;
    for _ in &lockstep.foreseen {
        pass = timeline.pass(&mut builder, &pass.copies)?;
    }
    let owed = pass.last.iter().filter(|(fact, _)| fact.relation == Relation::pre());
    let owed = owed.map(|(fact, _)| fact.args.clone()).collect_vec();
    let last: FxHashMap<_, _> = pass.last.into_iter().collect();
    let holds = |relation, args: &Tuple| {
        last.get(&Fact { relation, args: args.clone() }).copied().unwrap_or(Signal::FALSE)
    };
    let is_owed = |tuple| [holds(Relation::pre(), tuple)];
    let is_unmet = |tuple| [holds(Relation::pre(), tuple), !holds(Relation::post(), tuple)];
    let aims = [
        builder.any(goals.iter().map(is_unmet)),
        pass.eval_error,
        builder.any(goals.iter().map(is_owed)),
        builder.any(owed.iter().map(is_owed)),
        builder.any(owed.iter().map(is_unmet)),
    ];
    let (gates, rename) = builder.finish(cancel)?;
    Ok(Runs { gates, faults, aims: aims.map(rename) })
}

/// The `<cut>` facts of each time before `end`, from time 1.
fn cuts(
    lockstep: &Lockstep,
    end: usize,
    inputs: &[(Fault, Signal)],
    builder: &mut Builder,
) -> Vec<Held> {
    let inputs: FxHashMap<_, _> = inputs.iter().copied().collect();
    let input = |fault| inputs.get(&fault).copied().unwrap_or(Signal::FALSE);
    let mut down: PerNode<_> = lockstep.nodes.iter().map(|_| Signal::FALSE).collect();
    let at = |time| {
        for (node, down) in down.iter_mut_enumerated() {
            *down = builder.any([[*down], [input(Fault::Crash { time, node })]]);
        }
        let links = iproduct!(down.indices(), down.indices()).filter(|(from, to)| from != to);
        let links = links.map(|(from, to)| {
            let cut = builder.any([[down[from]], [input(Fault::Omission { time, from, to })]]);
            (fault::cut(lockstep, from, to), cut)
        });
        links.filter(|(_, cut)| *cut != Signal::FALSE).collect()
    };
    (1..end).map(at).collect()
}

struct Timeline<'a> {
    lockstep: &'a Lockstep,
    unroller: Unroller<'a>,
    needs: Needs,
    notices: Held,
    cuts: Vec<Held>,
    eot: usize,
}

/// One unrolling from time 1 to the end.
struct Pass {
    last: Held,
    /// What the next pass should foresee.
    copies: Held,
    eval_error: Signal,
}

impl Timeline<'_> {
    fn pass(&self, builder: &mut Builder, foreseen: &[(Fact, Signal)]) -> Result<Pass, Stop> {
        let (mut last, mut copies, mut memory) = (Held::new(), Held::new(), Held::new());
        let (mut eval_errors, last_read) = (Vec::new(), self.lockstep.last_read(self.eot));
        for time in 1..=self.eot {
            let read = self.lockstep.foreseen.iter().any(|read| read.time == time);
            let Needs { ever, throughout } = &self.needs;
            let needed = if time == self.eot || read { ever } else { throughout };
            let notices = self.notices.iter().take_while(|_| needed.contains(&Relation::crash()));
            let inputs =
                notices.chain(foreseen).chain(self.cuts.get(time - 1).into_iter().flatten());
            let given = self.lockstep.given(time).map(|fact| (fact, Signal::TRUE));
            let input = given.chain(inputs.cloned()).chain(memory);
            let step = self.unroller.step(builder, input, |kind, head| match kind {
                RuleKind::Deductive => needed.contains(&head),
                RuleKind::Inductive | RuleKind::Asynchronous { addressee: _ } => {
                    time < last_read && ever.contains(&head)
                }
            })?;
            copies.extend(self.copies(time, &step.facts));
            eval_errors.push([step.eval_error]);
            (last, memory) = (step.facts, step.memory);
        }
        copies.extend(self.copies(self.eot + 1, &memory));
        Ok(Pass { last, copies, eval_error: builder.any(eval_errors) })
    }

    /// What rules read of `held`, which holds at `time`, with an absolute time.
    fn copies(&self, time: usize, held: &Held) -> Held {
        let reads = self.lockstep.foreseen.iter().filter(|read| read.time == time);
        let copied = iproduct!(reads, held).filter(|(read, (f, _))| f.relation == read.original);
        let copies = copied.map(|(read, (fact, signal))| {
            (Fact { relation: read.copy, args: fact.args.clone() }, *signal)
        });
        copies.collect()
    }
}

/// The relations that bear on `pre` and `post` at the end of time.
struct Needs {
    ever: FxHashSet<Relation>,
    /// Those that a later time depends on.
    throughout: FxHashSet<Relation>,
}

impl Needs {
    fn new(lockstep: &Lockstep) -> Self {
        let rules = || lockstep.program.rules().iter();
        let reads =
            || rules().flat_map(|rule| rule.body.atoms().map(move |atom| (rule, atom.relation)));
        let copies = lockstep.foreseen.iter().map(|read| (read.copy, read.original));
        let edges =
            reads().map(|(rule, read)| (rule.head.relation, read)).chain(copies).collect_vec();
        let ever = reachable(vec![Relation::pre(), Relation::post()], edges.clone());
        let kept = reads().filter(|(rule, _)| {
            rule.kind == RuleKind::Inductive && ever.contains(&rule.head.relation)
        });
        Self { throughout: reachable(kept.map(|(_, read)| read).collect(), edges), ever }
    }
}
