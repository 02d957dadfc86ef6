//! Finds the ground instances of a body.

use index_vec::index_vec;
use smallvec::{SmallVec, smallvec};

use super::expr::{self, Valuation};
use super::plan::{Action, Plans, Probe};
use super::table::{FactId, Table};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Tuple, Value};
use crate::program::{Atom, Body, Term};

pub(super) type Matched = SmallVec<[FactId; 4]>;

/// A new fact, and the position of the positive atom that it must match.
pub(super) type Seed = (usize, FactId);

/// A valuation that matches the positive atoms, and that no comparison refutes.
#[derive(Clone, Debug)]
pub(super) struct Instance {
    pub(super) valuation: Valuation,
    /// The fact of each positive atom.
    pub(super) matched: Matched,
    /// Some expression was undefined.
    pub(super) failed: bool,
}

/// What tells an instance from the others of its body: its facts, and the members that it takes of sets.
pub(super) type Identity = (Matched, Box<[Option<Value>]>);

impl Instance {
    pub(super) fn identity(&self, body: &Body) -> Identity {
        let members = body.bindings.iter().filter(|binding| binding.set().is_some());
        (self.matched.clone(), members.map(|binding| self.valuation[binding.target]).collect())
    }
}

impl Probe {
    /// `None` if the key is undefined.
    fn rows<'t>(&self, table: &'t Table<'_>, valuation: &Valuation) -> Option<&'t [FactId]> {
        let key: Option<Tuple> =
            self.key.iter().map(|part| expr::evaluate(part, valuation)).collect();
        Some(table.lookup(self.index, key?))
    }
}

impl Plans<'_> {
    /// All instances, or with a seed, those that have that fact at that position.
    pub(super) fn join(
        &self,
        table: &Table<'_>,
        seed: Option<Seed>,
        cancel: &CancelToken,
    ) -> Result<Vec<Instance>, Stop> {
        cancel.check()?;
        let actions = seed.map_or(&self.whole, |(position, _)| &self.seeded[position]);
        let current = Instance {
            valuation: index_vec![None; self.body.variables.len()],
            matched: smallvec![seed.map_or(FactId::new(0), |(_, fact)| fact); self.body.positive.len()],
            failed: false,
        };
        let mut join = Join { body: self.body, table, cancel, current, found: Vec::new() };
        join.run(actions, false)?;
        Ok(join.found)
    }

    /// The published facts that the instance needs to be absent.
    pub(super) fn blockers<'t>(
        &'t self,
        table: &'t Table<'_>,
        instance: &'t Instance,
    ) -> impl Iterator<Item = FactId> + 't {
        self.negated
            .iter()
            .filter_map(|probe| probe.rows(table, &instance.valuation))
            .flatten()
            .copied()
    }
}

struct Join<'a> {
    body: &'a Body,
    table: &'a Table<'a>,
    cancel: &'a CancelToken,
    current: Instance,
    found: Vec<Instance>,
}

impl Join<'_> {
    fn run(&mut self, actions: &[Action], failed: bool) -> Result<(), Stop> {
        let Some((action, rest)) = actions.split_first() else {
            self.found.push(Instance { failed, ..self.current.clone() });
            return Ok(());
        };
        let value = |expr| expr::evaluate(expr, &self.current.valuation);
        match action {
            Action::Bind(at) => {
                let binding = &self.body.bindings[*at];
                let value = value(binding.set().unwrap_or(&binding.value));
                if let Some(set) = value.filter(|_| binding.set().is_some()) {
                    return set.members().iter().try_for_each(|member| {
                        self.cancel.check()?;
                        self.current.valuation[binding.target] = Some(*member);
                        self.run(rest, failed)
                    });
                }
                self.current.valuation[binding.target] = value;
                self.run(rest, failed || value.is_none())
            }
            Action::Compare(at) => {
                let comparison = &self.body.comparisons[*at];
                match value(&comparison.left).zip(value(&comparison.right)) {
                    None => self.run(rest, true),
                    Some((left, right)) if expr::compare(left, comparison.comparator, right) => {
                        self.run(rest, failed)
                    }
                    Some(_) => Ok(()),
                }
            }
            Action::Match { position, probes, binds } => {
                let seed = [self.current.matched[*position]];
                let rows =
                    probes.iter().find_map(|probe| probe.rows(self.table, &self.current.valuation));
                for row in rows.unwrap_or(&seed) {
                    self.cancel.check()?;
                    let (atom, fact) = (&self.body.positive[*position], self.table.fact(*row));
                    if unify(atom, binds, fact, &mut self.current.valuation) {
                        self.current.matched[*position] = *row;
                        self.run(rest, failed)?;
                    }
                }
                Ok(())
            }
        }
    }
}

fn unify(atom: &Atom, binds: &[bool], fact: &Fact, valuation: &mut Valuation) -> bool {
    itertools::izip!(&atom.args, binds, &fact.args).all(|(term, binds, value)| match term {
        Term::Var(var) if *binds => {
            valuation[*var] = Some(*value);
            true
        }
        Term::Any => true,
        _ => expr::term(*term, valuation) == Some(*value),
    })
}
