//! What one explicit search is about.

use rustc_hash::FxHashSet;

use super::orbits::Group;
use crate::data::{Auxiliary, Relation};
use crate::encode::Goal;
use crate::program::{Mode, Program};

#[derive(Clone)]
pub(super) struct Scope {
    /// Just the part that the goals depend on.
    pub(super) program: Program,
    pub(super) max_int: u32,
    /// The search is for loops. Otherwise it is for steps, and minds evaluation errors.
    pub(super) seeks_loops: bool,
    /// The relations that are read at single steps.
    pub(super) watched: FxHashSet<Relation>,
    /// Those of which it counts whether a fact has ever held.
    pub(super) recorded: FxHashSet<Relation>,
    pub(super) persisted: FxHashSet<Relation>,
    /// Those whose messages are on [links](super::links).
    pub(super) linked: FxHashSet<Relation>,
    /// Whether a step that only stores a message can be put off. That needs the next step to be free
    /// to receive it too, and to know the same whether it does or has stored it.
    pub(super) may_postpone: bool,
    pub(super) group: Group,
}

impl Scope {
    /// `goals` all need a loop, or none does.
    pub(super) fn new(program: &Program, max_int: u32, goals: &[Goal]) -> Self {
        let [mut watched, mut recorded, mut linked] = [(); 3].map(|()| FxHashSet::default());
        for goal in goals {
            if *goal == Goal::Outputs {
                watched.extend(program.output_relations());
            }
            if let Some(property) = goal.property().map(|id| &program.properties()[id]) {
                let read = if property.mode == Mode::Ever { &mut recorded } else { &mut watched };
                read.extend(property.reads());
                linked.extend(property.flying());
            }
        }
        let seeks_loops = goals.iter().any(|goal| goal.on_lassos(program));
        let mut read: FxHashSet<_> =
            watched.iter().chain(&recorded).chain(&linked).copied().collect();
        if seeks_loops {
            watched.extend(
                program.marked(|it| it.fair).flat_map(|it| [it, it.auxiliary(Auxiliary::Offered)]),
            );
            // Under `#serial` even a message that nothing reads takes a step, and an event may keep it waiting.
            let messages = program
                .relations()
                .iter()
                .filter(|(_, it)| it.marks.serial || it.message && program.is_serial());
            read.extend(messages.map(|(relation, _)| *relation).chain(watched.iter().copied()));
        }
        let program = program.essence(&read, !seeks_loops);
        linked.extend(program.marked(|it| it.queue.is_some()));
        let may_postpone = match seeks_loops {
            true => program.is_plain(),
            false => linked.is_empty() && !program.is_serial() && !program.restarts(),
        };
        let group = if linked.is_empty() {
            Group::of_like_nodes(&program)
        } else {
            Group::trivial(&program)
        };
        let persisted = program.persisted().collect();
        Self {
            program,
            max_int,
            seeks_loops,
            watched,
            recorded,
            persisted,
            linked,
            may_postpone,
            group,
        }
    }

    /// Whether the facts of `relation` that a node receives are kept for a restart.
    pub(super) fn logs(&self, relation: Relation) -> bool {
        self.program.restarts() && self.program.marks(relation).logged
    }

    /// Whether each message needs a step of its own, and must get one.
    pub(super) fn owes_steps(&self) -> bool {
        self.seeks_loops && self.program.is_serial()
    }

    pub(super) fn reads(&self, relation: Relation) -> bool {
        self.watched.contains(&relation) || self.recorded.contains(&relation)
    }
}
