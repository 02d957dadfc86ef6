//! The columns that variables connect, and the values that stand in them.
//!
//! As in Molly, columns that share a variable or a comparison have one type. So do the columns of
//! `pre` and `post`. Unlike there, column 0 need be a string only where it must name a node.

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

use super::super::clauses::{Clauses, Timing};
use super::super::{CLOCK, CRASH, POST, PRE, build};
use crate::data::Text;
use crate::syntax::ast::{Atom, Expr, ExprKind, Literal};
use crate::syntax::{Code, Diagnostic, Findings, Span};

/// A place that holds values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Column(Text, usize),
    /// By the position of its rule.
    Variable(usize, Text),
    /// Both sides of a comparison, by its position in its rule.
    Comparison(usize, usize),
    Location(usize),
}

/// What the text says of a slot.
#[derive(Clone, Copy)]
enum Evidence {
    Integer,
    Node,
    Written(Text),
    Tested(Text),
}

/// What stands in one set of connected columns. Each span is the first of its kind.
#[derive(Default)]
pub(super) struct Class {
    integer: Option<Span>,
    /// Where it must name a node.
    pub(super) node: Option<Span>,
    /// The strings of facts and heads.
    pub(super) written: IndexMap<Text, Span>,
    /// The strings of bodies.
    pub(super) tested: IndexMap<Text, Span>,
}

pub(super) struct Columns {
    slots: IndexSet<Slot>,
    connected: UnionFind<usize>,
    /// By their representative in `connected`.
    classes: IndexMap<usize, Class>,
}

impl Columns {
    pub(super) fn new(clauses: &Clauses<'_>) -> Self {
        let mut survey = Survey::default();
        for (fact, _) in &clauses.facts {
            survey.atom(0, fact, Evidence::Written);
        }
        for (id, rule) in clauses.rules.iter().enumerate() {
            survey.atom(id, &rule.head, Evidence::Written);
            for (at, literal) in rule.written.iter().enumerate() {
                survey.literal(id, at, literal);
            }
            let addressee = (rule.timing == Timing::Async).then(|| &rule.head.args[0]);
            for place in [&rule.location].into_iter().chain(addressee) {
                survey.note(Slot::Location(id), Evidence::Node, place.span);
                survey.value(id, Slot::Location(id), place, Evidence::Tested);
            }
        }
        let pre = clauses.definitions().find(|atom| atom.relation.text == PRE);
        for at in 0..pre.map_or(0, |pre| pre.args.len()) {
            survey.connect(Slot::Column(PRE.into(), at), Slot::Column(POST.into(), at));
        }
        survey.finish()
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = &Class> {
        self.classes.values()
    }

    /// The class of a variable of the rule at position `rule`, if anything is known of it.
    pub(super) fn of_variable(&self, rule: usize, name: Text) -> Option<&Class> {
        let slot = self.slots.get_index_of(&Slot::Variable(rule, name))?;
        self.classes.get(&self.connected.find(slot))
    }

    pub(super) fn check_types(&self, errors: &mut Findings) {
        for class in self.classes() {
            let string = class.written.values().chain(class.tested.values()).next();
            let string = string.map(|span| (*span, "a string"));
            let string = string.or(class.node.map(|span| (span, "a node, which is a string")));
            if let Some((integer, (string, what))) = class.integer.zip(string) {
                let cause = "an integer and a string meet in one column or comparison";
                let remedy = "in Molly a column has one type, which its variables pass on: \
                              quote both values, or neither";
                let error = Diagnostic::new(Code::WrongValue, cause, remedy);
                errors.push(error.label(integer, "an integer").label(string, what));
            }
        }
    }
}

#[derive(Default)]
struct Survey {
    slots: IndexSet<Slot>,
    links: Vec<(usize, usize)>,
    evidence: Vec<(usize, Evidence, Span)>,
}

impl Survey {
    fn connect(&mut self, one: Slot, other: Slot) {
        self.links.push((self.slots.insert_full(one).0, self.slots.insert_full(other).0));
    }

    fn note(&mut self, slot: Slot, evidence: Evidence, span: Span) {
        self.evidence.push((self.slots.insert_full(slot).0, evidence, span));
    }

    fn literal(&mut self, rule: usize, at: usize, literal: &Literal) {
        match literal.atom() {
            Some(atom) => self.atom(rule, atom, Evidence::Tested),
            None => build::operands(literal).into_iter().for_each(|side| {
                self.value(rule, Slot::Comparison(rule, at), side, Evidence::Tested);
            }),
        }
    }

    fn atom(&mut self, rule: usize, atom: &Atom, string: fn(Text) -> Evidence) {
        for (at, arg) in atom.args.iter().enumerate() {
            let column = Slot::Column(atom.relation.text, at);
            if [CRASH, CLOCK].contains(&atom.relation.text.as_str()) {
                let built_in = if at < 2 { Evidence::Node } else { Evidence::Integer };
                self.note(column, built_in, arg.span);
            }
            self.value(rule, column, arg, string);
        }
    }

    /// `expr` stands in `slot`. `string` says whether a string is written or tested there.
    fn value(&mut self, rule: usize, slot: Slot, expr: &Expr, string: fn(Text) -> Evidence) {
        match &expr.kind {
            ExprKind::Name(name) => self.connect(slot, Slot::Variable(rule, *name)),
            ExprKind::Str(text) => self.note(slot, string(*text), expr.span),
            ExprKind::Int(_) | ExprKind::Range(..) => self.note(slot, Evidence::Integer, expr.span),
            ExprKind::Binary(left, _, right) => {
                self.note(slot, Evidence::Integer, expr.span);
                self.value(rule, slot, left, string);
                self.value(rule, slot, right, string);
            }
            ExprKind::Aggregate(function, over) => {
                if function.text == "count" || function.text == "sum" {
                    self.note(slot, Evidence::Integer, expr.span);
                }
                if function.text != "count" {
                    self.value(rule, slot, &over[0], string);
                }
            }
            ExprKind::Any | ExprKind::Const(_) => {}
        }
    }

    fn finish(self) -> Columns {
        let mut connected = UnionFind::new(self.slots.len());
        for (one, other) in self.links {
            connected.union(one, other);
        }
        let mut classes = IndexMap::<_, Class>::new();
        for (slot, evidence, span) in self.evidence {
            let class = classes.entry(connected.find_mut(slot)).or_default();
            match evidence {
                Evidence::Integer => class.integer.get_or_insert(span),
                Evidence::Node => class.node.get_or_insert(span),
                Evidence::Written(text) => class.written.entry(text).or_insert(span),
                Evidence::Tested(text) => class.tested.entry(text).or_insert(span),
            };
        }
        Columns { slots: self.slots, connected, classes }
    }
}
