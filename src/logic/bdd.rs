//! Reduced ordered binary decision diagrams, for many small problems that are each thrown away.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Aig, Bit, Logic, plain_and};

/// `high` is never negated. Node 0 is the constant, whose variable comes after all others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    variable: u32,
    low: Bit,
    high: Bit,
}

/// Once it is full its new functions mean nothing. So it answers questions only through
/// [`Self::split`], [`Self::cubes`] and [`Self::least_models`], which then give `None`.
pub(crate) struct Bdd {
    nodes: IndexSet<Node, FxBuildHasher>,
    conjunctions: FxHashMap<(Bit, Bit), Bit>,
    variables: u32,
    capacity: usize,
}

/// The variables that must be true and those that must be false, each in order. The rest are free.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cube {
    pub(crate) ones: Vec<usize>,
    pub(crate) zeros: Vec<usize>,
}

impl Logic for Bdd {
    fn variable(&mut self) -> Bit {
        self.variables += 1;
        self.node(self.variables - 1, Bit::FALSE, Bit::TRUE)
    }

    fn and(&mut self, left: Bit, right: Bit) -> Bit {
        if let Some(plain) = plain_and(left, right) {
            return plain;
        }
        let key = (left.min(right), left.max(right));
        if let Some(known) = self.conjunctions.get(&key) {
            return *known;
        }
        if self.is_full() {
            return Bit::FALSE;
        }
        let (variable, [low_left, high_left], [low_right, high_right]) = self.branches(left, right);
        let (low, high) = (self.and(low_left, low_right), self.and(high_left, high_right));
        let result = self.node(variable, low, high);
        self.conjunctions.insert(key, result);
        result
    }
}

impl Bdd {
    /// It is full after `capacity` conjunctions of nodes.
    pub(crate) fn new(capacity: usize) -> Self {
        let constant = Node { variable: u32::MAX, low: Bit::TRUE, high: Bit::TRUE };
        let nodes = [constant].into_iter().collect();
        Self { nodes, conjunctions: FxHashMap::default(), variables: 0, capacity }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.size() >= self.capacity
    }

    /// The conjunctions of nodes so far.
    pub(crate) fn size(&self) -> usize {
        self.conjunctions.len()
    }

    /// The function of a gate. `known` has that of some nodes, and gets those that it needs. Any
    /// other variable of `aig` becomes a new one here.
    pub(crate) fn import(&mut self, aig: &Aig, bit: Bit, known: &mut [Option<Bit>]) -> Bit {
        let function = known[bit.node()].unwrap_or_else(|| match aig.operands(bit.node()) {
            None if bit.node() == 0 => Bit::TRUE,
            None => self.variable(),
            Some([left, right]) => match self.import(aig, left, known) {
                Bit::FALSE => Bit::FALSE,
                left => {
                    let right = self.import(aig, right, known);
                    self.and(left, right)
                }
            },
        });
        known[bit.node()].insert(function).is(!bit.is_negated())
    }

    /// The values that `functions` take together where `within` holds, each as the set of those
    /// that are true, and with where they take it. `None` if there are more than `most`.
    pub(crate) fn split(
        &mut self,
        within: Bit,
        functions: &[Bit],
        most: usize,
    ) -> Option<Vec<(FixedBitSet, Bit)>> {
        let mut parts = Vec::new();
        let mut open = vec![(FixedBitSet::with_capacity(functions.len()), within, 0)];
        open.retain(|_| within != Bit::FALSE);
        while let Some((mut values, mut guard, from)) = open.pop() {
            for (at, function) in functions.iter().enumerate().skip(from) {
                let holds = self.and(guard, *function);
                if holds != Bit::FALSE {
                    if holds != guard {
                        open.push((values.clone(), self.and(guard, !*function), at + 1));
                    }
                    values.insert(at);
                    guard = holds;
                }
            }
            parts.push((values, guard));
            if parts.len() + open.len() > most || self.is_full() {
                return None;
            }
        }
        (!self.is_full()).then_some(parts)
    }

    /// Prime implicants whose union is `function`. `None` if it takes more than `most`.
    pub(crate) fn cubes(&mut self, function: Bit, most: usize) -> Option<Vec<Cube>> {
        let mut cubes = Vec::new();
        self.cover(function, function, &mut Cube::default(), &mut cubes, most)?;
        (!self.is_full()).then_some(cubes)
    }

    /// The sets of true variables that satisfy `function`, while no part of them does.
    pub(crate) fn least_models(&mut self, function: Bit, most: usize) -> Option<Vec<Vec<usize>>> {
        let mut models: Vec<_> =
            self.cubes(function, most)?.into_iter().map(|it| it.ones).collect();
        models.sort_unstable_by_key(Vec::len);
        let mut least: Vec<Vec<usize>> = Vec::new();
        for model in models {
            if !least.iter().any(|part| part.iter().all(|one| model.contains(one))) {
                least.push(model);
            }
        }
        Some(least)
    }

    /// Minato and Morreale's recursion: adds cubes, each after `prefix`, whose union lies between
    /// `lower` and `upper`, and returns that union.
    fn cover(
        &mut self,
        lower: Bit,
        upper: Bit,
        prefix: &mut Cube,
        cubes: &mut Vec<Cube>,
        most: usize,
    ) -> Option<Bit> {
        if lower == Bit::FALSE {
            return Some(Bit::FALSE);
        }
        if self.is_full() || cubes.len() >= most {
            return None;
        }
        if upper == Bit::TRUE {
            cubes.push(prefix.clone());
            return Some(Bit::TRUE);
        }
        let (variable, [lower_0, lower_1], [upper_0, upper_1]) = self.branches(lower, upper);
        let (only_0, only_1) = (self.and(lower_0, !upper_1), self.and(lower_1, !upper_0));
        prefix.zeros.push(variable as usize);
        let low = self.cover(only_0, upper_0, prefix, cubes, most)?;
        prefix.zeros.pop();
        prefix.ones.push(variable as usize);
        let high = self.cover(only_1, upper_1, prefix, cubes, most)?;
        prefix.ones.pop();
        let (left_0, left_1) = (self.and(lower_0, !low), self.and(lower_1, !high));
        let (left, shared) = (self.or(left_0, left_1), self.and(upper_0, upper_1));
        let both = self.cover(left, shared, prefix, cubes, most)?;
        let (low, high) = (self.or(low, both), self.or(high, both));
        Some(self.node(variable, low, high))
    }

    /// The first variable of either function, and each function with it false and true.
    fn branches(&self, left: Bit, right: Bit) -> (u32, [Bit; 2], [Bit; 2]) {
        let [one, other] = [left, right].map(|bit| self.nodes[bit.node()]);
        let variable = one.variable.min(other.variable);
        let branches = |bit: Bit, node: Node| match node.variable == variable {
            true => [node.low, node.high].map(|branch| branch.is(!bit.is_negated())),
            false => [bit; 2],
        };
        (variable, branches(left, one), branches(right, other))
    }

    fn node(&mut self, variable: u32, low: Bit, high: Bit) -> Bit {
        if low == high {
            return low;
        }
        let is_plain = !high.is_negated();
        let node = Node { variable, low: low.is(is_plain), high: high.is(is_plain) };
        Bit::of_node(self.nodes.insert_full(node).0).is(is_plain)
    }
}
