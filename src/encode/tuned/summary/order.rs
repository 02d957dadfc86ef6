//! Of two steps of one node, one comes first or they are the same, and monotone cells tell which.

use itertools::Itertools;

use super::snapshot::{Context, MonotoneCell, Snapshot};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::ground::Signal;

/// A part with at most this many snapshots has them all compared, and not only with those that
/// first set a cell. That rules out more, with rules for every pair.
const FEW: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Start,
    /// It is the first step to set this monotone cell.
    First(usize),
    /// It is there for one claim.
    Backing,
    Other,
}

pub(super) struct Member<'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) role: Role,
}

pub(super) fn compare<'a>(
    rules: &mut Rules,
    context: Context<'a>,
    monotone: &'a [MonotoneCell],
    members: &'a [Member<'a>],
    cancel: &CancelToken,
) -> Result<(), Stop> {
    let pair_of = |rules: &mut Rules, one: &'a Snapshot<'a>, other: &'a Snapshot<'a>| Pair {
        context,
        monotone,
        one,
        other,
        both: rules.all([one.taken, other.taken]),
    };
    let is_anchor = |member: &Member<'_>| matches!(member.role, Role::Start | Role::First(_));
    for (at, anchor) in members.iter().enumerate().filter(|(_, member)| is_anchor(member)) {
        for (_, other) in members.iter().enumerate().filter(|(other, _)| *other != at) {
            cancel.check()?;
            let pair = pair_of(rules, &anchor.snapshot, &other.snapshot);
            match anchor.role {
                Role::First(cell) => pair.by_cell(rules, monotone[cell]),
                _ => pair.after_start(rules),
            }
        }
    }
    if members.len() <= FEW {
        for (one, other) in members.iter().filter(|member| !is_anchor(member)).tuple_combinations()
        {
            let pair = pair_of(rules, &one.snapshot, &other.snapshot);
            let earlier = rules.choose([pair.both]);
            let later = rules.choose([pair.both, !earlier]);
            pair.place(rules, earlier, later);
        }
    }
    Ok(())
}

struct Pair<'a> {
    context: Context<'a>,
    monotone: &'a [MonotoneCell],
    one: &'a Snapshot<'a>,
    other: &'a Snapshot<'a>,
    /// Both are taken.
    both: Lit,
}

impl Pair<'_> {
    /// `one` is step 0.
    fn after_start(&self, rules: &mut Rules) {
        let earlier = if self.context.part.periods[0].single {
            rules.all([self.both, !self.other.periods[0]])
        } else {
            rules.choose([self.both])
        };
        self.place(rules, earlier, Lit::FALSE);
    }

    /// `one` is the first step to set `cell`.
    fn by_cell(&self, rules: &mut Rules, cell: MonotoneCell) {
        let (was_set, is_set) =
            (self.other.frame.get(cell.memory), self.other.frame.get(cell.next));
        let later = rules.all([self.both, !is_set]);
        if self.context.part.is_small() || self.context.parts.exposed[cell.memory.gate().index()] {
            self.place(rules, was_set, later);
        } else {
            let no_later = rules.all([self.both, is_set]);
            self.carry(rules, no_later, self.one, self.other, |cell| cell.next);
            self.carry(rules, later, self.other, self.one, |cell| cell.memory);
        }
    }

    /// Where both are taken, `one` is `earlier`, `later` or the same step.
    fn place(&self, rules: &mut Rules, earlier: Lit, later: Lit) {
        self.carry(rules, earlier, self.one, self.other, |cell| cell.memory);
        self.carry(rules, later, self.other, self.one, |cell| cell.memory);
        let same = rules.all([self.both, !earlier, !later]);
        let part = self.context.part;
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

    /// Where `condition` holds, each monotone cell that `from` sets shows in `to`.
    fn carry(
        &self,
        rules: &mut Rules,
        condition: Lit,
        from: &Snapshot<'_>,
        to: &Snapshot<'_>,
        shows: fn(&MonotoneCell) -> Signal,
    ) {
        for cell in self.monotone {
            rules.forbid([condition, from.frame.get(cell.next), !to.frame.get(shows(cell))]);
        }
    }
}
