//! How a program's names and values are spelled in ASP, and read back.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::asp::{Term, visible};
use crate::data::{Fact, Ordered, Relation, Text, Value};
use crate::program::{Body, Program, Property, Rule};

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

/// The functions around the list of a tuple and of a set, whose names are in the order of those.
pub(super) const TUPLE: &str = "columns";
pub(super) const SET: &str = "set";

/// `kind((a,(b,0)))`. clingo compares such lists item by item, and a prefix comes first.
pub(super) fn compound(kind: &str, items: Vec<Term>) -> Term {
    let list = items.into_iter().rfold(Term::Int(0), |rest, item| Term::tuple([item, rest]));
    Term::apply(kind, [list])
}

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
            Value::Tuple(inner) => {
                compound(TUPLE, inner.items().iter().map(|it| self.term(*it)).collect())
            }
            Value::Set(inner) => {
                compound(SET, inner.items().iter().map(|it| self.term(*it)).collect())
            }
        }
    }

    pub(super) fn value(&self, term: &Term) -> Option<Value> {
        match term {
            Term::Int(number) => Some(Value::Int(*number)),
            Term::Str(spelled) => self.strings.get(spelled).copied().map(Value::Str),
            Term::Function(name, args) => {
                let (mut list, mut items) = (args.first()?, Vec::new());
                while let Some(("", [item, rest])) = list.as_function() {
                    items.push(self.value(item)?);
                    list = rest;
                }
                Some(if name == SET { Value::set(items) } else { Value::tuple(&items) })
            }
            Term::Var(_) => None,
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
    let nodes = program.nodes().iter();
    let facts =
        nodes.flat_map(|node| node.facts.iter().chain(node.timed.iter().map(|(_, fact)| fact)));
    let values = facts.flat_map(|fact| fact.args.iter().copied());
    let values = values.chain(program.rules().iter().flat_map(Rule::constants));
    let values = values
        .chain(program.properties().iter().flat_map(Property::bodies).flat_map(Body::constants));
    values.flat_map(Value::leaves).filter_map(Value::as_text).collect_tree()
}
