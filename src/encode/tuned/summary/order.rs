//! Of two steps of one node, one comes first or they are the same, and latches tell which.

use itertools::Itertools;

use super::snapshot::{Latch, Scene, Snapshot};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::ground::Signal;

/// A part with at most this many snapshots has them all compared, and not only with the firsts.
const FEW: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Start,
    /// It is the first step to set this latch.
    First(usize),
    /// It is there for one claim.
    Backing,
    Other,
}

pub(super) struct Member<'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) role: Role,
}

pub(super) fn compare(
    rules: &mut Rules,
    scene: Scene<'_>,
    latches: &[Latch],
    members: &[Member<'_>],
    cancel: &CancelToken,
) -> Result<(), Stop> {
    let is_anchor = |member: &Member<'_>| matches!(member.role, Role::Start | Role::First(_));
    for (at, anchor) in members.iter().enumerate().filter(|(_, member)| is_anchor(member)) {
        for (_, other) in members.iter().enumerate().filter(|(other, _)| *other != at) {
            cancel.check()?;
            let pair = Pair::new(rules, scene, latches, &anchor.snapshot, &other.snapshot);
            match anchor.role {
                Role::First(latch) => pair.by_latch(rules, latches[latch]),
                _ => pair.after_start(rules),
            }
        }
    }
    if members.len() <= FEW {
        for (one, other) in members.iter().filter(|member| !is_anchor(member)).tuple_combinations()
        {
            let pair = Pair::new(rules, scene, latches, &one.snapshot, &other.snapshot);
            let earlier = rules.choose([pair.both]);
            let later = rules.choose([pair.both, !earlier]);
            pair.place(rules, earlier, later);
        }
    }
    Ok(())
}

struct Pair<'a> {
    scene: Scene<'a>,
    latches: &'a [Latch],
    one: &'a Snapshot<'a>,
    other: &'a Snapshot<'a>,
    /// Both are taken.
    both: Lit,
}

impl<'a> Pair<'a> {
    fn new(
        rules: &mut Rules,
        scene: Scene<'a>,
        latches: &'a [Latch],
        one: &'a Snapshot<'a>,
        other: &'a Snapshot<'a>,
    ) -> Self {
        Self { scene, latches, one, other, both: rules.all([one.taken, other.taken]) }
    }

    /// `one` is step 0.
    fn after_start(&self, rules: &mut Rules) {
        let earlier = if self.scene.part.periods[0].single {
            rules.all([self.both, !self.other.periods[0]])
        } else {
            rules.choose([self.both])
        };
        self.place(rules, earlier, Lit::FALSE);
    }

    /// `one` is the first step to set `latch`.
    fn by_latch(&self, rules: &mut Rules, latch: Latch) {
        let (was_set, is_set) =
            (self.other.frame.get(latch.memory), self.other.frame.get(latch.next));
        let later = rules.all([self.both, !is_set]);
        if self.scene.part.is_small() || self.scene.outline.exposed[latch.memory.gate().index()] {
            self.place(rules, was_set, later);
        } else {
            let no_later = rules.all([self.both, is_set]);
            self.carry(rules, no_later, self.one, self.other, |latch| latch.next);
            self.carry(rules, later, self.other, self.one, |latch| latch.memory);
        }
    }

    /// Where both are taken, `one` is `earlier`, `later` or the same step.
    fn place(&self, rules: &mut Rules, earlier: Lit, later: Lit) {
        self.carry(rules, earlier, self.one, self.other, |latch| latch.memory);
        self.carry(rules, later, self.other, self.one, |latch| latch.memory);
        let same = rules.all([self.both, !earlier, !later]);
        let part = self.scene.part;
        for input in part.cells.iter().chain(&part.slots).map(|(_, gate)| Signal::from(*gate)) {
            if let Some((one, other)) = self.one.frame.find(input).zip(self.other.frame.find(input))
            {
                rules.require_same(&[same], one, other);
            }
        }
        for (one, other) in self.one.periods.iter().zip(&self.other.periods) {
            rules.require_same(&[same], *one, *other);
        }
    }

    /// Where `condition` holds, each latch that `from` sets shows in `to`.
    fn carry(
        &self,
        rules: &mut Rules,
        condition: Lit,
        from: &Snapshot<'_>,
        to: &Snapshot<'_>,
        shows: fn(&Latch) -> Signal,
    ) {
        for latch in self.latches {
            rules.forbid([condition, from.frame.get(latch.next), !to.frame.get(shows(latch))]);
        }
    }
}
