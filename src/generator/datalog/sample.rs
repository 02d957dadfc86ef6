//! A short run of a draft, which shows whether its last block is worth keeping.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxHasher;

use super::{LAST_EVENT, Size};
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::model::interpreter::Interpreter;
use crate::model::{StepInput, Stepper};
use crate::program::{Program, Rule};

/// The looks at its token that a run may take. Each stands for some thousand rows of a join.
const CHECKS: usize = 60;

/// What one round of all rules may cost a runtime with no indexes. More allows larger joins, which such a runtime
/// takes seconds over.
const MOST_NAIVE_WORK: usize = 300_000;

/// All that a run holds and sends, as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sample(u64);

impl Sample {
    /// The nodes go in lockstep, and each message takes one round. `None` if arithmetic fails, or a step is
    /// too large for a simple runtime.
    pub(super) fn of(program: &Program, size: Size) -> Option<Self> {
        let (most_facts, most_effort, rounds) = match size {
            Size::Rules => (200, 150_000, LAST_EVENT + 3),
            Size::Data => (2500, 1_500_000, 3),
            Size::Time => (30, 15_000, LAST_EVENT + 3),
            Size::Network => (80, 50_000, 4),
        };
        let (interpreter, cancel) = (
            Interpreter::new(program, program.default_max_int(rounds)),
            CancelToken::default().with_budget(CHECKS),
        );
        let mut memories: PerNode<Vec<Fact>> = program.nodes().iter().map(|_| Vec::new()).collect();
        let (mut inboxes, mut hasher) = (memories.clone(), FxHasher::default());
        for time in (0..rounds).map(Time::new) {
            let received: PerNode<_> = inboxes.iter_mut().map(std::mem::take).collect();
            for (node, memory) in memories.iter_mut_enumerated() {
                let step = interpreter
                    .try_step(node, time, memory, StepInput::receiving(&received[node]), &cancel)
                    .ok()?;
                (step.eval_errors.is_empty()
                    && step.facts.len() + step.sent.len() <= most_facts
                    && step.effort <= most_effort
                    && naive_work(program, node, &step.facts) <= MOST_NAIVE_WORK)
                    .then_some(())?;
                step.facts.iter().for_each(|fact| (time, node, fact).hash(&mut hasher));
                step.sent.into_iter().for_each(|message| inboxes[message.to].push(message.fact));
                *memory = step.memory;
            }
        }
        Some(Self(hasher.finish()))
    }

    /// With no `earlier` one, whether anything holds at all.
    pub(super) fn differs_from(self, earlier: Option<Self>) -> bool {
        self != earlier.unwrap_or_else(|| Self(FxHasher::default().finish()))
    }
}

/// About how many facts nested loops try, if they take the atoms of each rule in turn. An atom that shares a
/// variable with those before it is taken to match once.
fn naive_work(program: &Program, node: NodeId, facts: &[Fact]) -> usize {
    let sizes = facts.iter().chain(&program.nodes()[node].facts).map(|fact| fact.relation).counts();
    let of_rule = |rule: &Rule| {
        let (mut work, mut valuations, mut bound) = (0_usize, 1_usize, Vec::new());
        for atom in rule.body.atoms() {
            let tried = valuations.saturating_mul(sizes.get(&atom.relation).copied().unwrap_or(0));
            work = work.saturating_add(tried);
            if !atom.variables().any(|it| bound.contains(&it)) {
                valuations = valuations.max(tried);
            }
            bound.extend(atom.variables());
        }
        work
    };
    program.rules().iter().map(of_rule).fold(0, usize::saturating_add)
}
