//! What one explicit search is about.

use rustc_hash::FxHashSet;

use super::orbits::Group;
use crate::data::Relation;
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
    pub(super) group: Group,
}

impl Scope {
    /// `goals` all need a loop, or none does.
    pub(super) fn new(program: &Program, max_int: u32, goals: &[Goal]) -> Self {
        let (mut watched, mut recorded) = (FxHashSet::default(), FxHashSet::default());
        for goal in goals {
            if *goal == Goal::Outputs {
                watched.extend(program.output_relations());
            }
            if let Some(property) = goal.property().map(|id| &program.properties()[id]) {
                let read = if property.mode == Mode::Ever { &mut recorded } else { &mut watched };
                read.extend(property.body.atoms().map(|atom| atom.relation));
            }
        }
        let seeks_loops = goals.iter().any(|goal| goal.on_lassos(program));
        let program = program.essence(&watched.union(&recorded).copied().collect(), !seeks_loops);
        let (persisted, group) = (program.persisted().collect(), Group::of_like_nodes(&program));
        Self { program, max_int, seeks_loops, watched, recorded, persisted, group }
    }

    pub(super) fn reads(&self, relation: Relation) -> bool {
        self.watched.contains(&relation) || self.recorded.contains(&relation)
    }
}
