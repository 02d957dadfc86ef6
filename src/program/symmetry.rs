//! Nodes that the rules and the input cannot tell apart.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Expr, Function, HeadTerm, Program, Rule, Term, Var};
use crate::data::{Fact, NodeId, PerNode, Relation, Value};
use crate::syntax::ast::Comparator;

/// Like nodes are not sought if nodes² × facts is larger, as each pair of nodes may read all facts.
const MOST_COMPARISONS: usize = 20_000_000;

/// A permutation of the nodes, which acts on their names wherever those stand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Renaming(pub(crate) PerNode<NodeId>);

impl Renaming {
    pub(crate) fn identity(program: &Program) -> Self {
        Self(program.nodes().indices().collect())
    }

    pub(crate) fn swap(program: &Program, one: NodeId, other: NodeId) -> Self {
        let mut swap = Self::identity(program);
        swap.0.swap(one, other);
        swap
    }

    pub(crate) fn node(&self, node: NodeId) -> NodeId {
        self.0[node]
    }

    fn value(&self, program: &Program, value: Value) -> Value {
        let name = |node: NodeId| program.nodes()[self.0[node]].value();
        value.mapped(&|leaf| program.node_id(leaf).map_or(leaf, name))
    }

    pub(crate) fn fact(&self, program: &Program, fact: &Fact) -> Fact {
        Fact::new(fact.relation, fact.args.iter().map(|value| self.value(program, *value)))
    }

    /// First `earlier`, and then this.
    pub(crate) fn after(&self, earlier: &Self) -> Self {
        Self(earlier.0.iter().map(|node| self.0[*node]).collect())
    }
}

impl Program {
    /// The classes of two or more *like* nodes: to swap two changes no input, and no value that a rule spells.
    /// Only the order of their names can tell them apart.
    pub(crate) fn like_nodes(&self) -> Vec<Vec<NodeId>> {
        if self.input_size().saturating_mul(self.nodes().len().pow(2)) > MOST_COMPARISONS {
            return Vec::new();
        }
        let named: FxHashSet<_> = self.rules().iter().flat_map(Rule::constants).collect();
        let mut classes: Vec<Vec<NodeId>> = Vec::new();
        for id in self.nodes().indices().filter(|id| !named.contains(&self.nodes()[*id].value())) {
            let is_like = |class: &&mut Vec<_>| {
                let swap = Renaming::swap(self, class[0], id);
                let mut compounds = named.iter().filter(|value| value.depth() > 0);
                self.keeps_input(&swap) && compounds.all(|value| swap.value(self, *value) == *value)
            };
            match classes.iter_mut().find(is_like) {
                Some(class) => class.push(id),
                None => classes.push(vec![id]),
            }
        }
        classes.retain(|class| class.len() > 1);
        classes
    }

    fn keeps_input(&self, renaming: &Renaming) -> bool {
        self.nodes().iter_enumerated().all(|(id, node)| {
            let image = &self.nodes()[renaming.node(id)];
            node.is_reliable == image.is_reliable
                && node.given().all(|(at, fact)| image.is_given(&(at, renaming.fact(self, &fact))))
        })
    }

    /// False only if no rule can depend on the order of the names of the like `nodes`.
    pub(crate) fn may_order(&self, nodes: &[NodeId]) -> bool {
        let names = nodes.iter().map(|node| self.nodes()[*node].value()).collect_vec();
        let mut columns = self.columns_given(&names);
        columns.extend(self.marked(|it| it.detector).map(|relation| (relation, 0)));
        loop {
            let known = columns.len();
            for rule in self.rules() {
                let named = named_variables(rule, &columns, &names);
                let is_named = |expr: &Expr| has_name(expr, &named, &names);
                let mut orders = rule.body.comparisons.iter();
                if orders.any(|it| {
                    !matches!(it.comparator, Comparator::Eq | Comparator::Ne)
                        && (is_named(&it.left) || is_named(&it.right))
                }) {
                    return true;
                }
                for (column, term) in rule.head.args.iter().enumerate() {
                    match term {
                        HeadTerm::Term(Term::Var(var)) if named.contains(var) => {
                            columns.insert((rule.head.relation, column));
                        }
                        HeadTerm::Term(Term::Const(value)) if is_named(&Expr::Const(*value)) => {
                            columns.insert((rule.head.relation, column));
                        }
                        HeadTerm::Term(_) => {}
                        HeadTerm::Aggregate(aggregate) => match aggregate.function {
                            Function::Min | Function::Max if named.contains(&aggregate.over[0]) => {
                                return true;
                            }
                            Function::Set
                                if aggregate.over.iter().any(|var| named.contains(var)) =>
                            {
                                columns.insert((rule.head.relation, column));
                            }
                            Function::Min
                            | Function::Max
                            | Function::Count
                            | Function::Sum
                            | Function::Set => {}
                        },
                    }
                }
            }
            if columns.len() == known {
                return false;
            }
        }
    }

    /// The columns in which some given fact has one of `values`.
    fn columns_given(&self, values: &[Value]) -> FxHashSet<(Relation, usize)> {
        let timed = self.nodes().iter().flat_map(|node| &node.timed).map(|(_, fact)| fact);
        let facts = self.nodes().iter().flat_map(|node| &node.facts).chain(timed);
        let columns = facts.flat_map(|fact| {
            let columns =
                fact.args.iter().positions(|value| value.leaves().any(|it| values.contains(&it)));
            columns.map(|column| (fact.relation, column))
        });
        columns.collect()
    }
}

/// Whether the value of `expr` may have one of `names` in it, as those of the `named` variables may.
fn has_name(expr: &Expr, named: &[Var], names: &[Value]) -> bool {
    !matches!(expr, Expr::Binary(..))
        && expr.parts().any(|part| match part {
            Expr::Var(var) => named.contains(var),
            Expr::Const(value) => value.leaves().any(|leaf| names.contains(&leaf)),
            Expr::Binary(..) | Expr::Apply(..) | Expr::Member(_) => false,
        })
}

/// The variables that may take one of `names` from one of `columns`, or from a constant.
fn named_variables(
    rule: &Rule,
    columns: &FxHashSet<(Relation, usize)>,
    names: &[Value],
) -> Vec<Var> {
    let mut named = Vec::new();
    for atom in &rule.body.positive {
        for (column, term) in atom.args.iter().enumerate() {
            if let Term::Var(var) = term
                && columns.contains(&(atom.relation, column))
            {
                named.push(*var);
            }
        }
    }
    for binding in &rule.body.bindings {
        if has_name(&binding.value, &named, names) {
            named.push(binding.target);
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use crate::testing::parse;

    #[test]
    fn like_nodes_have_like_input_and_no_rule_names_them() {
        let rows: [(&str, &[&[usize]]); 5] = [
            ("T(x) <- Id(x).", &[&[0, 1, 2]]),
            (r#"T() <- Id("a")."#, &[&[1, 2]]),
            ("T(x) <- R(x). R(b).", &[&[0, 2]]),
            ("T(x) <- R(x). #node c { R(1)@3. }", &[&[0, 1]]),
            ("T(x) <- R(x). #node a { R(b). } #node b { R(c). } #node c { R(a). }", &[]),
        ];
        for (text, expected) in rows {
            assert_eq!(parse(&format!("#node a, b, c. {text}")).like_nodes(), expected, "{text}");
        }
    }

    #[test]
    fn a_name_is_ordered_wherever_it_flows() {
        let rows = [
            ("T(min<y>) <- m(y).", true),
            ("T(z) <- m(y), z = y, R(v), z < v.", true),
            ("T(count<y>) <- m(y), Id(x), x != y.", false),
            ("T(max<v, y>) <- m(y), R(v), v > 0.", false),
        ];
        for (rule, expected) in rows {
            let program = parse(&format!("#node a, b. R(1). {rule} m(x) | y <- Id(x), Node(y)."));
            assert_eq!(program.may_order(&program.like_nodes()[0]), expected, "{rule}");
        }
    }
}
