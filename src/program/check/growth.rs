//! Finds the head columns whose values could grow without end within one horizon.
//!
//! Values flow from the columns of positive atoms through variables to the columns of heads. A
//! flow *creates* if it passes arithmetic, `sum` or `count`; all others only copy. So values
//! without end need a cycle that creates. One that passes an inductive rule and no message takes
//! a step of one node each round, and the horizon ends it. On every other, the creating flows are
//! marked. A flow into a tuple or a set creates too, and is marked on any cycle, since a value that
//! is as deep as the horizon is long could not be written out. Negation and comparisons only remove facts, and are ignored.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::data::Relation;
use crate::program::{
    Aggregate, Atom, Components, Function, HeadTerm, Rule, RuleId, RuleKind, Signature, Term, Var,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Column(Relation, usize),
    Variable(RuleId, Var),
}

struct Flow {
    rule: RuleId,
    from: Holder,
    to: Holder,
    /// Whether it brings a head's column a value that the rule made.
    creates: Made,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Made {
    Nothing,
    Number,
    Compound,
}

/// Sets [`Rule::growing`] and [`Rule::counting`].
pub(super) fn mark_growing(
    rules: &mut IndexVec<RuleId, Rule>,
    relations: &BTreeMap<Relation, Signature>,
) {
    let mut flows = Vec::new();
    rules.iter_enumerated().for_each(|(id, rule)| add_flows(id, rule, relations, &mut flows));
    let ends = |flow: &Flow| (flow.from, flow.to);
    let all = Components::new(flows.iter().map(ends));
    let deductive = flows.iter().filter(|flow| rules[flow.rule].kind == RuleKind::Deductive);
    let deductive = Components::new(deductive.map(ends));
    let sent =
        flows.iter().filter(|flow| matches!(rules[flow.rule].kind, RuleKind::Asynchronous { .. }));
    let with_message: FxHashSet<_> =
        sent.filter_map(|flow| all.shared(flow.from, flow.to)).collect();

    for &Flow { rule, from, to, creates } in
        flows.iter().filter(|flow| flow.creates != Made::Nothing)
    {
        let grows = creates == Made::Compound && all.shared(from, to).is_some()
            || deductive.shared(from, to).is_some()
            || all.shared(from, to).is_some_and(|component| with_message.contains(&component));
        let (Holder::Column(_, column), Rule { growing, counting, .. }) = (to, &mut rules[rule])
        else {
            continue;
        };
        for (columns, applies) in [(growing, grows), (counting, all.shared(from, to).is_some())] {
            columns.extend((applies && columns.last() != Some(&column)).then_some(column));
        }
    }
}

fn add_flows(
    id: RuleId,
    rule: &Rule,
    relations: &BTreeMap<Relation, Signature>,
    flows: &mut Vec<Flow>,
) {
    let body = &rule.body;
    let variable = |var| Holder::Variable(id, var);
    let mut flow = |from, to, creates| flows.push(Flow { rule: id, from, to, creates });

    // A relation that heads no rule holds only its given values.
    let given = body.positive.iter().filter(|atom| !relations[&atom.relation].derived);
    let bounded: FxHashSet<Var> = given.flat_map(Atom::variables).collect();
    for atom in &body.positive {
        for (column, term) in atom.args.iter().enumerate() {
            if let Term::Var(var) = term
                && !bounded.contains(var)
            {
                flow(Holder::Column(atom.relation, column), variable(*var), Made::Nothing);
            }
        }
    }

    let mut made: IndexVec<Var, Made> = index_vec![Made::Nothing; body.variables.len()];
    for binding in &body.bindings {
        made[binding.target] = match &binding.value {
            value if value.nests() => Made::Compound,
            value if value.is_arithmetic() => Made::Number,
            value => {
                value.variables().iter().map(|source| made[*source]).max().unwrap_or(Made::Nothing)
            }
        };
        for source in binding.value.variables() {
            flow(variable(source), variable(binding.target), Made::Nothing);
        }
    }

    for (column, term) in rule.head.args.iter().enumerate() {
        let (sources, totals) = match term {
            HeadTerm::Term(Term::Var(var)) => (std::slice::from_ref(var), Made::Nothing),
            HeadTerm::Term(_) => continue,
            HeadTerm::Aggregate(Aggregate { function, over }) => match function {
                Function::Count | Function::Sum => (over.as_slice(), Made::Number),
                Function::Set => (over.as_slice(), Made::Compound),
                Function::Min | Function::Max => (&over[..1], Made::Nothing),
            },
        };
        for &source in sources {
            let to = Holder::Column(rule.head.relation, column);
            flow(variable(source), to, totals.max(made[source]));
        }
    }
}
