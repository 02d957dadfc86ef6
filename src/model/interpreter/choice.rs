//! Which of the facts that a rule offers hold.

use indexmap::IndexMap;

use super::rule::STRATIFIED;
use super::{Interpreter, sorted};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Time, Tuple};
use crate::model::StepInput;
use crate::program::Rule;

/// Is given a choice rule and the rows that it offers, sorted, and keeps those that hold.
pub(super) type Picker<'a> = dyn FnMut(&Rule, &mut Vec<Tuple>) + 'a;

/// Whether the sorted `facts` have this row of the rule.
pub(super) fn is_listed(facts: &[Fact], rule: &Rule, row: &Tuple) -> bool {
    facts.binary_search(&Fact { relation: rule.head.relation, args: row.clone() }).is_ok()
}

/// The `offers` in groups. Each of an optional rule is a group of its own.
fn groups(rule: &Rule, offers: Vec<Tuple>) -> impl Iterator<Item = Vec<Tuple>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for row in offers {
        let group = rule.choice.as_ref().and_then(|choice| choice.group(&row));
        groups.entry(group.unwrap_or_else(|| row.clone())).or_default().push(row);
    }
    groups.into_values()
}

/// Keeps the offers that hold by [`StepInput::chosen`].
pub(super) fn keep_chosen(chosen: &[Fact], rule: &Rule, offers: &mut Vec<Tuple>) {
    let picked = groups(rule, std::mem::take(offers)).filter_map(|mut group| {
        let at = group.iter().position(|row| is_listed(chosen, rule, row));
        Some(group.swap_remove(at.or((!rule.is_optional()).then_some(0))?))
    });
    offers.extend(picked);
}

impl Interpreter {
    /// The facts that are chosen at a step, with `Start()` if `input` has a restart. `pick` is shown
    /// each group with its rule, and gives the position of the fact that holds. Only an optional one, which
    /// is a group of its own, may have none.
    pub(crate) fn choose(
        &self,
        (node, time): (NodeId, Time),
        memory: &[Fact],
        input: StepInput<'_>,
        pick: &mut dyn FnMut(&Rule, &[Tuple]) -> Option<usize>,
        cancel: &CancelToken,
    ) -> Result<Vec<Fact>, Stop> {
        let mut chosen = Vec::from_iter(input.restarts(time).then(Fact::start));
        // Several optional rules may offer one fact, which is decided once.
        let mut decided = IndexMap::new();
        let mut picker = |rule: &Rule, offers: &mut Vec<Tuple>| {
            for mut group in groups(rule, std::mem::take(offers)) {
                let fact = |row: &Tuple| Fact { relation: rule.head.relation, args: row.clone() };
                let at = *decided.entry(fact(&group[0])).or_insert_with(|| pick(rule, &group));
                if let Some(row) =
                    at.or((!rule.is_optional()).then_some(0)).map(|at| group.swap_remove(at))
                {
                    chosen.push(fact(&row));
                    offers.push(row);
                }
            }
        };
        let held = self.load_input(node, time, memory, &input);
        self.step_under((None, STRATIFIED), node, held, &mut picker, cancel)?;
        Ok(sorted(chosen))
    }

    /// Each result that [`Self::choose`] can have, whatever `#serial` says.
    pub(crate) fn every_choice(
        &self,
        at: (NodeId, Time),
        memory: &[Fact],
        input: StepInput<'_>,
        cancel: &CancelToken,
    ) -> Result<Vec<Vec<Fact>>, Stop> {
        // For each group so far, which of its alternatives is taken, and how many it has.
        let (mut path, mut all) = (Vec::<(usize, usize)>::new(), Vec::new());
        loop {
            cancel.check()?;
            let mut depth = 0;
            let mut pick = |rule: &Rule, group: &[Tuple]| {
                if depth == path.len() {
                    path.push((0, group.len() + usize::from(rule.is_optional())));
                }
                depth += 1;
                path[depth - 1].0.checked_sub(usize::from(rule.is_optional()))
            };
            all.push(self.choose(at, memory, input.clone(), &mut pick, cancel)?);
            while path.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
            let Some((taken, _)) = path.last_mut() else { return Ok(all) };
            *taken += 1;
        }
    }
}
