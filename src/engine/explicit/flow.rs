//! Which moves a loop can have, given that it receives no more copies than it sends.
//!
//! Take a node that sends `m` at one step in two. A loop of only steps that receive `m` has as many
//! steps of each kind, so it receives two copies for each that it sends, and cannot go on for ever.
//!
//! The numbers of times that a loop takes each move are a *semiflow*: each local state is entered as
//! often as it is left, and each message is sent at least as often as it is received. Farkas's
//! algorithm lists the semiflows of least support, of which all others are sums.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::moves::Move;

/// With more rows than this, no move is ruled out. More proves more, in time that grows as its cube.
const MOST_ROWS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    Local(u32),
    Token(u32),
}

/// What a multiset of moves adds to each place. No entry is 0.
type Balance = BTreeMap<Place, i64>;

/// For each of `moves`, false only if no loop of such moves has it. A message that `repeats` needs no
/// send. Adds the rows tried to `tried`.
pub(super) fn recurrent(
    moves: &[&Move],
    repeats: &dyn Fn(u32) -> bool,
    tried: &mut usize,
) -> Vec<bool> {
    let scarce = scarce(moves, repeats);
    if scarce.is_empty() {
        return vec![true; moves.len()];
    }
    let mut balances = IndexSet::<Balance, FxBuildHasher>::default();
    let rows = moves.iter().map(|step| {
        let tokens =
            step.sent.iter().map(|it| (it, 1)).chain(step.received.iter().map(|it| (it, -1)));
        let tokens =
            tokens.filter(|(it, _)| scarce.contains(*it)).map(|(it, n)| (Place::Token(*it), n));
        let locals = [(Place::Local(step.from), -1), (Place::Local(step.next), 1)];
        balances.insert_full(sum(&mut tokens.chain(locals))).0
    });
    let rows = rows.collect_vec();
    // A surplus of copies is thrown away by a move of its own.
    balances.extend(scarce.iter().map(|token| sum(&mut [(Place::Token(*token), -1)].into_iter())));
    let used = support(balances.into_iter().collect(), tried);
    rows.into_iter().map(|row| used.as_ref().is_none_or(|used| used[row])).collect()
}

/// The messages that are received, but for those that a move could supply without end.
fn scarce(moves: &[&Move], repeats: &dyn Fn(u32) -> bool) -> FxHashSet<u32> {
    let mut scarce: FxHashSet<_> =
        moves.iter().flat_map(|step| &step.received).copied().filter(|it| !repeats(*it)).collect();
    loop {
        let before = scarce.len();
        for step in moves.iter().filter(|step| step.next == step.from) {
            if !step.received.iter().any(|token| scarce.contains(token)) {
                scarce.retain(|token| !step.sent.contains(token));
            }
        }
        if scarce.len() == before {
            return scarce;
        }
    }
}

fn sum(changes: &mut dyn Iterator<Item = (Place, i64)>) -> Balance {
    let mut balance = Balance::new();
    changes.for_each(|(place, change)| *balance.entry(place).or_default() += change);
    balance.retain(|_, change| *change != 0);
    balance
}

/// The rows that are part of some sum with no balance. `None` if the work grows too large.
fn support(balances: Vec<Balance>, tried: &mut usize) -> Option<FixedBitSet> {
    let singles =
        balances.into_iter().enumerate().map(|(at, it)| (it, FixedBitSet::from_iter([at])));
    let mut rows = singles.collect_vec();
    loop {
        (rows.len() <= MOST_ROWS).then_some(())?;
        let mut signs = BTreeMap::<Place, [usize; 2]>::new();
        for (place, change) in rows.iter().flat_map(|(balance, _)| balance) {
            signs.entry(*place).or_default()[usize::from(*change > 0)] += 1;
        }
        let Some((place, [losing, gaining])) =
            signs.into_iter().min_by_key(|(_, it)| it[0] * it[1])
        else {
            return Some(rows.iter().flat_map(|(_, support)| support.ones()).collect());
        };
        (losing * gaining <= 4 * MOST_ROWS).then_some(())?;
        let changing = rows.extract_if(.., |(balance, _)| balance.contains_key(&place));
        let (gains, losses): (Vec<_>, Vec<_>) =
            changing.partition(|(balance, _)| balance[&place] > 0);
        for ((gain, one), (loss, other)) in gains.iter().cartesian_product(&losses) {
            *tried += rows.len();
            let support: FixedBitSet = one.union(other).collect();
            if rows.iter().any(|(_, part)| part.is_subset(&support)) {
                continue;
            }
            let scaled = |balance: &Balance, by: i64| {
                balance.iter().map(|(place, change)| (*place, change * by)).collect_vec()
            };
            let both = [scaled(gain, -loss[&place]), scaled(loss, gain[&place])];
            let balance = sum(&mut both.into_iter().flatten());
            // This keeps the products of the next round far from overflow.
            balance.values().all(|change| change.abs() < 1 << 30).then_some(())?;
            rows.retain(|(_, whole)| !support.is_subset(whole));
            rows.push((balance, support));
        }
    }
}
