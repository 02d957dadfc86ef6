//! Which values can meet.
//!
//! Columns and variables are in one *domain* if a rule or a property copies, joins or compares their
//! values. With `won(c) <- vote(_, c), not Banned(c).`, the columns of `won` and `Banned` and the
//! second of `vote` are one. Direction is ignored, so that the work is linear. A domain may
//! therefore have strings that some of its columns never hold, but it lacks none.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::given::Strings;
use super::{Clause, Column, Subject, node_column};
use crate::data::{Relation, Text, Value};
use crate::program::{Comparator, Expr, Function, HeadTerm, RuleKind, Term, Var};
use crate::syntax::Span;

#[derive(Default)]
pub(super) struct Domain {
    /// The strings that facts, tables and heads put in it.
    pub(super) supplied: Strings,
    /// The strings that bodies look for in it.
    pub(super) tested: Strings,
    /// It has a column of an input whose facts are not known yet.
    pub(super) open: bool,
}

/// Columns and variables are numbered together, as the *slots* of a union-find structure.
pub(super) struct Domains {
    first_column: FxHashMap<Relation, usize>,
    /// For each clause.
    first_variable: Vec<usize>,
    sets: UnionFind<usize>,
    /// By the slot that represents each.
    domains: BTreeMap<usize, Domain>,
    /// The domains that are supplied with each string.
    suppliers: OnceCell<FxHashMap<Text, Vec<usize>>>,
}

impl Domains {
    pub(super) fn new(subject: &Subject<'_>) -> Self {
        let mut slots = 0;
        let mut take = |count: usize| {
            slots += count;
            slots - count
        };
        let relations = &subject.scope.schema.relations;
        let first_column =
            relations.iter().map(|(&name, usage)| (name, take(usage.arity))).collect();
        let first_variable =
            subject.clauses.iter().map(|it| take(it.body.variables.len())).collect();
        let sets = UnionFind::new(slots);
        let (domains, suppliers) = Default::default();
        let mut this = Self { first_column, first_variable, sets, domains, suppliers };

        let mut constants = Vec::new();
        for (index, clause) in subject.clauses.iter().enumerate() {
            this.link(index, clause, &mut constants);
        }
        for slot in 0..slots {
            this.domains.entry(this.sets.find_mut(slot)).or_default();
        }
        for (&column, contents) in &subject.given.columns {
            let supplied = &mut this.at_mut(this.column(column)).supplied;
            for (&text, &span) in &contents.strings {
                supplied.entry(text).or_insert(span);
            }
        }
        for Constant { slot, value, span, tested } in constants {
            let domain = this.at_mut(slot);
            let strings = if tested { &mut domain.tested } else { &mut domain.supplied };
            if let Value::Str(text) = value {
                strings.entry(text).or_insert(span);
            }
        }
        for (&relation, usage) in relations.iter().filter(|(_, usage)| usage.is_open()) {
            for position in 0..usage.arity {
                this.at_mut(this.column((relation, position))).open = true;
            }
        }
        this
    }

    /// Joins the slots that a clause connects, and lists the constants that it puts beside them.
    fn link(&mut self, index: usize, clause: &Clause<'_>, constants: &mut Vec<Constant>) {
        let term = |expr: &Expr| match *expr {
            Expr::Var(var) => Term::Var(var),
            Expr::Const(value) => Term::Const(value),
            Expr::Binary(..) => Term::Any,
        };
        let mut links = Vec::new();
        for atom in clause.body.atoms() {
            for (position, &arg) in atom.args.iter().enumerate() {
                links.push((
                    self.column(clause.column(atom.relation, position)),
                    arg,
                    atom.span,
                    true,
                ));
            }
        }
        for binding in &clause.body.bindings {
            let slot = self.variable(index, binding.target);
            links.push((slot, term(&binding.value), binding.span, false));
        }
        let comparisons = clause.body.comparisons.iter();
        for test in
            comparisons.filter(|it| matches!(it.comparator, Comparator::Eq | Comparator::Ne))
        {
            if let (Expr::Var(var), other) | (other, Expr::Var(var)) = (&test.left, &test.right) {
                links.push((self.variable(index, *var), term(other), test.span, true));
            }
        }
        if let Some(rule) = clause.rule {
            for (position, arg) in rule.head.args.iter().enumerate() {
                let arg = match arg {
                    HeadTerm::Term(term) => *term,
                    HeadTerm::Aggregate(aggregate) => match aggregate.function {
                        Function::Min | Function::Max => Term::Var(aggregate.over[0]),
                        Function::Count | Function::Sum => Term::Any,
                    },
                };
                links.push((self.column((rule.head.relation, position)), arg, rule.span, false));
            }
            if let RuleKind::Asynchronous { addressee } = rule.kind {
                links.push((self.column(node_column()), addressee, rule.span, false));
            }
        }
        for (slot, term, span, tested) in links {
            match term {
                Term::Var(var) => drop(self.sets.union(slot, self.variable(index, var))),
                Term::Const(value) => constants.push(Constant { slot, value, span, tested }),
                Term::Any => {}
            }
        }
    }

    pub(super) fn column(&self, (relation, position): Column) -> usize {
        self.first_column[&relation] + position
    }

    pub(super) fn variable(&self, clause: usize, var: Var) -> usize {
        self.first_variable[clause] + var.index()
    }

    /// A number that the slots of one domain share.
    pub(super) fn id(&self, slot: usize) -> usize {
        self.sets.find(slot)
    }

    pub(super) fn at(&self, slot: usize) -> &Domain {
        &self.domains[&self.id(slot)]
    }

    fn at_mut(&mut self, slot: usize) -> &mut Domain {
        self.domains.entry(self.sets.find(slot)).or_default()
    }

    pub(super) fn supplied_with(&self, text: Text) -> impl Iterator<Item = &Domain> {
        let suppliers = self.suppliers.get_or_init(|| {
            let mut suppliers = FxHashMap::<_, Vec<_>>::default();
            for (id, domain) in self.iter() {
                domain
                    .supplied
                    .keys()
                    .for_each(|text| suppliers.entry(*text).or_default().push(id));
            }
            suppliers
        });
        suppliers.get(&text).into_iter().flatten().map(|id| &self.domains[id])
    }

    pub(super) fn has_nodes(&self, slot: usize) -> bool {
        self.sets.equiv(slot, self.column(node_column()))
    }

    /// Each domain, with its [`Self::id`].
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &Domain)> {
        self.domains.iter().map(|(&id, domain)| (id, domain))
    }
}

/// A value that a clause spells out.
struct Constant {
    slot: usize,
    value: Value,
    span: Span,
    tested: bool,
}
