//! How a program's names and values are spelled in ASP, and read back.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::asp::{Term, visible};
use crate::data::{Fact, Relation, Text, Value};
use crate::program::{self, Body, Expr, HeadTerm, Program, RuleKind};

/// `name` in the letters that clingo allows. Different names stay different.
pub(super) fn identifier(name: &str) -> String {
    let spell = |c: char| match c {
        '\'' => "''".to_owned(),
        _ if c.is_ascii_alphanumeric() || c == '_' => c.to_string(),
        _ => format!("'{:x}'", c as u32),
    };
    name.chars().map(spell).collect()
}

/// The predicate for `relation` in a role such as `cand`. No fixed name starts like one of these.
pub(super) fn predicate(role: &str, relation: Relation) -> String {
    format!("{role}_{}", identifier(relation.name()))
}

/// The role of a relation itself, and of its facts as terms.
pub(super) const PLAIN: &str = "r";

pub(crate) struct Names {
    spellings: FxHashMap<Text, String>,
    strings: FxHashMap<String, Text>,
    relations: FxHashMap<String, Relation>,
}

impl Names {
    pub(crate) fn new(program: &Program) -> Self {
        let strings = strings(program);
        // Escapes could make two strings alike, or change their order. Numbers prevent both.
        let numbered = strings.iter().any(|text| visible(text) != text.as_str());
        let spell = |(rank, text): (usize, &Text)| match numbered {
            true => (*text, format!("{rank:09} {}", visible(text))),
            false => (*text, text.to_string()),
        };
        let spellings: FxHashMap<_, _> = strings.iter().enumerate().map(spell).collect();
        Self {
            strings: spellings.iter().map(|(text, spelled)| (spelled.clone(), *text)).collect(),
            spellings,
            relations: program.relations().keys().map(|r| (predicate(PLAIN, *r), *r)).collect(),
        }
    }

    pub(super) fn term(&self, value: Value) -> Term {
        match value {
            Value::Int(number) => Term::Int(number),
            Value::Str(text) => Term::Str(self.spellings[&text].clone()),
        }
    }

    pub(super) fn value(&self, term: &Term) -> Option<Value> {
        match term {
            Term::Int(number) => Some(Value::Int(*number)),
            Term::Str(spelled) => self.strings.get(spelled).copied().map(Value::Str),
            _ => None,
        }
    }

    pub(super) fn fact(&self, term: &Term) -> Option<Fact> {
        let (name, args) = term.as_function()?;
        let args: Option<Vec<_>> = args.iter().map(|arg| self.value(arg)).collect();
        Some(Fact::new(*self.relations.get(name)?, args?))
    }
}

/// Every string that a model can hold: no rule makes a new one.
fn strings(program: &Program) -> BTreeSet<Text> {
    let mut values = Vec::new();
    let mut terms = Vec::new();
    for node in program.nodes() {
        let facts = node.facts.iter().chain(node.timed.iter().map(|(_, fact)| fact));
        values.extend(facts.flat_map(|fact| &fact.args));
    }
    for rule in program.rules() {
        if let RuleKind::Asynchronous { addressee } = rule.kind {
            terms.push(addressee);
        }
        terms.extend(rule.head.args.iter().filter_map(|arg| match arg {
            HeadTerm::Term(term) => Some(*term),
            HeadTerm::Aggregate(_) => None,
        }));
    }
    let properties = program.properties().iter().map(|property| &property.body);
    for body in program.rules().iter().map(|rule| &rule.body).chain(properties) {
        terms.extend(body.atoms().flat_map(|atom| &atom.args));
        expression_constants(body, &mut values);
    }
    values.extend(terms.into_iter().filter_map(|term| match term {
        program::Term::Const(value) => Some(value),
        _ => None,
    }));
    let text = |value| if let Value::Str(text) = value { Some(text) } else { None };
    values.into_iter().filter_map(text).collect()
}

fn expression_constants(body: &Body, values: &mut Vec<Value>) {
    let compared = body.comparisons.iter().flat_map(|c| [&c.left, &c.right]);
    let mut open: Vec<&Expr> = body.bindings.iter().map(|b| &b.value).chain(compared).collect();
    while let Some(expr) = open.pop() {
        match expr {
            Expr::Var(_) => {}
            Expr::Const(value) => values.push(*value),
            Expr::Binary(left, _, right) => open.extend([&**left, &**right]),
        }
    }
}
