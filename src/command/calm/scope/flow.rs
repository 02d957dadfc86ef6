//! Which values the rules can hold an input column against.
//!
//! Columns, variables and computed values fall into *classes*. Two are in one class if a value can
//! be copied from one to the other, or compared with it. In
//!
//! ```text
//! seen(v, a) <- Vote(v, a).
//! T(v)       <- seen(v, "yes").
//! ```
//!
//! the second columns of `Vote` and `seen` form a class, which has a test for "yes".

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::data::{Auxiliary, Ordered, Relation, Text, Value};
use crate::model::interpreter::constant;
use crate::program::{
    Comparator, Expr, Function, HeadTerm, Node, Program, Rule, RuleKind, Term, Var,
};

/// A relation and a position in it, from 0.
pub(super) type Column = (Relation, usize);

/// What the rules can find out about a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Test {
    /// Whether it is this one.
    Is(Value),
    /// Whether it is less than this one.
    Below(Value),
    /// Whether it is greater than this one.
    Above(Value),
    /// Whether it is among these, which one column of given facts has.
    Among(BTreeSet<Value>),
    /// Whether it names a node.
    IsNode,
    /// How it is ordered with the other values of its class.
    Order,
}

#[derive(Debug)]
pub(super) struct Flow {
    classes: UnionFind<usize>,
    columns: BTreeMap<Column, usize>,
    tests: Vec<(usize, Test)>,
    /// An operand, and what arithmetic or an aggregate makes of it.
    computed: Vec<(usize, usize)>,
    /// A computed value, and an integer in its expression.
    operands: Vec<(usize, i32)>,
    /// The variables of each rule, for each program.
    variables: Vec<Vec<IndexVec<Var, usize>>>,
    inputs: Vec<Column>,
}

impl Flow {
    /// Of a program, and then of its specification or its rewrite, which share columns by name.
    pub(super) fn new(programs: &[&Program]) -> Self {
        let inputs = programs[0].relations().iter().filter(|(_, signature)| signature.input);
        let inputs =
            inputs.flat_map(|(&relation, one)| (0..one.arity).map(move |at| (relation, at)));
        let mut flow = Self {
            classes: UnionFind::new_empty(),
            columns: BTreeMap::new(),
            tests: Vec::new(),
            computed: Vec::new(),
            operands: Vec::new(),
            variables: Vec::new(),
            inputs: inputs.collect(),
        };
        // Each program has tables of its own, so a value that only one of them lists is of another kind.
        let mut given = BTreeMap::<(usize, Column), BTreeSet<Value>>::new();
        for (number, program) in programs.iter().enumerate() {
            let variables = program.rules().iter().map(|rule| flow.add_rule(rule)).collect();
            flow.variables.push(variables);
            for (_, fact) in program.unwired().nodes().iter().flat_map(Node::given) {
                for (at, value) in fact.args.iter().enumerate() {
                    given.entry((number, (fact.relation, at))).or_default().insert(*value);
                }
            }
        }
        for column in flow.inputs.clone() {
            given.retain(|(_, other), _| *other != column);
            flow.column(column);
        }
        for (input, policy) in programs[0].policies() {
            for at in 0..programs[0].signature(input).arity {
                let [one, other] = [input, policy].map(|relation| flow.column((relation, at)));
                flow.classes.union(one, other);
            }
        }
        let given = given.into_iter().map(|((_, column), values)| (column, Test::Among(values)));
        let neighbor = programs.iter().any(|it| it.reads_neighbor()).then(Relation::neighbor);
        let nodes = [Relation::id(), Relation::node()]
            .into_iter()
            .chain(neighbor)
            .map(|one| ((one, 0), Test::IsNode));
        for (column, test) in given.chain(nodes) {
            let item = flow.column(column);
            flow.tests.push((item, test));
        }
        flow
    }

    /// The tests of the class of an input column. Sorted.
    pub(super) fn tests_of(&self, column: Column) -> Vec<&Test> {
        self.tests_at(self.columns[&column]).ordered().dedup().collect()
    }

    /// How many input values it might take for a rule's body to match: as many as it has variables
    /// for, or as the largest integer that it holds a count, a sum or the like of them against.
    pub(super) fn demand(&self, program: usize, position: usize, rule: &Rule) -> usize {
        let find = |item: usize| self.classes.find(item);
        let inputs: BTreeSet<_> =
            self.inputs.iter().map(|one| find(self.columns[one])).collect_tree();
        let mut results = BTreeSet::new();
        let is_new = |results: &BTreeSet<usize>, &(from, to): &(usize, usize)| {
            (inputs.contains(&find(from)) || results.contains(&find(from)))
                && !results.contains(&find(to))
        };
        while let Some((_, to)) = self.computed.iter().find(|step| is_new(&results, step)) {
            results.insert(find(*to));
        }

        let variables = &self.variables[program][position];
        let columns = rule.body.atoms().flat_map(|atom| {
            (0..atom.args.len()).filter_map(|at| self.columns.get(&(atom.relation, at)).copied())
        });
        let own = self.computed.iter().filter(|(from, _)| variables.iter().any(|one| one == from));
        let read = variables.iter().copied().chain(columns).chain(own.map(|(_, to)| *to));
        let read = read.filter(|item| results.contains(&find(*item)));
        let largest = read.flat_map(|item| self.integers_at(item)).map(i32::unsigned_abs).max();
        let held = variables.iter().filter(|item| inputs.contains(&find(**item))).count();
        held.max(largest.unwrap_or(0) as usize)
    }

    /// Whether arithmetic, an aggregate or a tuple can put a new value into the class of an input column.
    pub(super) fn is_computed(&self, column: Column) -> bool {
        self.computed.iter().any(|(_, to)| self.classes.equiv(*to, self.columns[&column]))
    }

    /// Whether the rules can tell these nodes apart by their names: they spell one out, or order them.
    pub(super) fn tells_apart(&self, nodes: &[Text]) -> bool {
        let is_node = |value: Value| value.as_text().is_some_and(|name| nodes.contains(&name));
        self.tests.iter().any(|(item, test)| match test {
            Test::IsNode => self
                .tests_at(*item)
                .any(|it| matches!(it, Test::Order | Test::Below(_) | Test::Above(_))),
            _ => test.values().into_iter().flat_map(Value::leaves).any(is_node),
        })
    }

    /// Whether values can pass between two input columns.
    pub(super) fn links(&self, one: Column, other: Column) -> bool {
        self.classes.equiv(self.columns[&one], self.columns[&other])
    }

    fn tests_at(&self, item: usize) -> impl Iterator<Item = &Test> {
        let own = self.tests.iter().filter(move |(other, _)| self.classes.equiv(item, *other));
        own.map(|(_, test)| test)
    }

    fn integers_at(&self, item: usize) -> impl Iterator<Item = i32> {
        let tested = self.tests_at(item).flat_map(Test::values).filter_map(Value::as_int);
        let own = self.operands.iter().filter(move |(other, _)| self.classes.equiv(item, *other));
        tested.chain(own.map(|(_, number)| *number))
    }

    fn column(&mut self, (relation, at): Column) -> usize {
        let relation = match relation.as_auxiliary() {
            Some((Auxiliary::Assumed, negated)) => negated,
            _ => relation,
        };
        *self.columns.entry((relation, at)).or_insert_with(|| self.classes.new_set())
    }

    fn add_rule(&mut self, rule: &Rule) -> IndexVec<Var, usize> {
        let body = &rule.body;
        let variables: IndexVec<Var, _> =
            body.variables.iter().map(|_| self.classes.new_set()).collect();
        for atom in body.atoms() {
            for (at, term) in atom.args.iter().enumerate() {
                let column = self.column((atom.relation, at));
                self.put(*term, column, &variables);
            }
        }
        for binding in &body.bindings {
            let value = self.expression(&binding.value, &variables);
            self.classes.union(variables[binding.target], value);
        }
        for one in &body.comparisons {
            self.compare(&one.left, one.comparator, &one.right, &variables);
        }
        for (at, arg) in rule.head.args.iter().enumerate() {
            let column = self.column((rule.head.relation, at));
            match arg {
                HeadTerm::Term(term) => self.put(*term, column, &variables),
                HeadTerm::Aggregate(one)
                    if matches!(one.function, Function::Min | Function::Max) =>
                {
                    self.classes.union(column, variables[one.over[0]]);
                    self.tests.push((column, Test::Order));
                }
                HeadTerm::Aggregate(one) if one.function == Function::Set => {
                    one.over.iter().for_each(|var| _ = self.classes.union(column, variables[*var]));
                }
                HeadTerm::Aggregate(one) => {
                    self.computed.extend(one.over.iter().map(|var| (variables[*var], column)));
                }
            }
        }
        if let RuleKind::Asynchronous { addressee } = rule.kind {
            let item = self.classes.new_set();
            self.put(addressee, item, &variables);
            self.tests.push((item, Test::IsNode));
        }
        variables
    }

    fn put(&mut self, term: Term, column: usize, variables: &IndexVec<Var, usize>) {
        match term {
            Term::Var(var) => _ = self.classes.union(column, variables[var]),
            Term::Const(value) => self.tests.push((column, Test::Is(value))),
            Term::Any => {}
        }
    }

    fn compare(
        &mut self,
        left: &Expr,
        comparator: Comparator,
        right: &Expr,
        variables: &IndexVec<Var, usize>,
    ) {
        use Comparator::{Eq, Ge, Gt, Le, Lt, Ne};
        let [left, right] = [left, right].map(folded);
        let (left, right) = (&*left, &*right);
        let (other, test) = match (left, comparator, right) {
            (other, Lt | Ge, Expr::Const(value)) | (Expr::Const(value), Gt | Le, other) => {
                (other, Test::Below(*value))
            }
            (other, Gt | Le, Expr::Const(value)) | (Expr::Const(value), Lt | Ge, other) => {
                (other, Test::Above(*value))
            }
            _ => {
                let [one, other] = [left, right].map(|side| self.expression(side, variables));
                self.classes.union(one, other);
                self.tests.extend((!matches!(comparator, Eq | Ne)).then_some((one, Test::Order)));
                return;
            }
        };
        let item = self.expression(other, variables);
        self.tests.push((item, test));
    }

    fn expression(&mut self, expr: &Expr, variables: &IndexVec<Var, usize>) -> usize {
        let expr = &*folded(expr);
        if let Expr::Var(var) = expr {
            return variables[*var];
        }
        let item = self.classes.new_set();
        if let Expr::Const(value) = expr {
            self.tests.push((item, Test::Is(*value)));
        }
        self.computed.extend(expr.variables().into_iter().map(|var| (variables[var], item)));
        // A tuple or a set is in one class with its parts.
        if expr.parts().any(|part| matches!(part, Expr::Apply(..) | Expr::Member(_))) {
            for part in expr.parts() {
                match part {
                    Expr::Var(var) => _ = self.classes.union(item, variables[*var]),
                    Expr::Const(value) => self.tests.push((item, Test::Is(*value))),
                    Expr::Binary(..) | Expr::Apply(..) | Expr::Member(_) => {}
                }
            }
        }
        let mut open = vec![expr];
        while let Some(part) = open.pop() {
            match part {
                Expr::Binary(left, _, right) => open.extend([&**left, &**right]),
                Expr::Const(Value::Int(number)) => self.operands.push((item, *number)),
                Expr::Const(value) => self.tests.extend(
                    value.leaves().filter(|leaf| leaf != value).map(|leaf| (item, Test::Is(leaf))),
                ),
                Expr::Var(_) => {}
                Expr::Member(set) => open.push(set),
                Expr::Apply(_, operands) => open.extend(operands),
            }
        }
        item
    }
}

/// `$k + 4` is a constant like any other.
fn folded(expr: &Expr) -> Cow<'_, Expr> {
    constant(expr).map_or(Cow::Borrowed(expr), |value| Cow::Owned(Expr::Const(value)))
}

impl Test {
    /// The values that it spells out.
    pub(super) fn values(&self) -> Vec<Value> {
        match self {
            Self::Is(value) | Self::Below(value) | Self::Above(value) => vec![*value],
            Self::Among(values) => values.iter().copied().collect(),
            Self::IsNode | Self::Order => Vec::new(),
        }
    }
}
