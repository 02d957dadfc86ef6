//! The relations: their arities, and what the program does with each.

use std::collections::BTreeMap;

use super::constants::Constants;
use super::{Checking, one_of};
use crate::data::{Ordered, Relation};
use crate::limits;
use crate::program::{ColumnType, Signature};
use crate::syntax::ast::{
    Atom, Form, Input, Literal, LiteralKind, Mark, Name, Persisted, Rule, Statement, StatementKind,
};
use crate::syntax::{Code, Diagnostic, Findings, Span, counted};

/// What the program does with one relation.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) arity: usize,
    /// Where the arity was fixed. A built-in relation has no such place.
    pub(super) origin: Option<Span>,
    pub(super) derived: bool,
    pub(super) given: bool,
    pub(super) timed: bool,
    pub(super) input: bool,
    pub(super) negated: bool,
    /// The first place where a rule or a property reads it.
    pub(super) read: Option<Span>,
}

impl Usage {
    /// Whether it is an input whose facts are not known, and so may hold any value.
    pub(super) fn is_open(&self) -> bool {
        !self.given && (self.input || !self.derived)
    }
}

pub(super) struct Schema {
    pub(super) relations: BTreeMap<Relation, Usage>,
    /// What `#output` names, which the rest of the program need not.
    pub(super) outputs: BTreeMap<Relation, Span>,
    /// The types that `#input` gives.
    pub(super) types: BTreeMap<Relation, Vec<ColumnType>>,
}

/// The relation that `name` spells.
pub(super) fn relation(name: &str) -> Relation {
    if name == "All" { Relation::node() } else { Relation::new(name) }
}

impl Schema {
    pub(super) fn new(statements: &[Statement], errors: &mut Findings) -> Self {
        let built_in = |arity, timed| Usage { arity, timed, given: true, ..Usage::default() };
        let relations = [
            (Relation::id(), built_in(1, false)),
            (Relation::node(), built_in(1, false)),
            (Relation::start(), built_in(0, true)),
        ];
        let relations = relations.into_iter().collect_tree();
        let mut schema = Self { relations, outputs: BTreeMap::new(), types: BTreeMap::new() };
        statements.iter().for_each(|statement| schema.declare(statement, errors));
        statements.iter().for_each(|statement| schema.refer(&statement.kind, errors));
        schema
    }

    /// The first pass: the statements that fix an arity.
    fn declare(&mut self, statement: &Statement, errors: &mut Findings) {
        for fact in statement.facts() {
            let usage = self.define(&fact.relation, fact.args.len(), errors);
            usage.given = true;
            usage.timed |= fact.suffix.is_some();
        }
        match &statement.kind {
            StatementKind::Rule(rule) => {
                if rule.form != Form::Deletion {
                    self.define(&rule.head.relation, rule.head.args.len(), errors).derived = true;
                }
                rule.body.iter().for_each(|literal| self.read(literal, errors));
            }
            StatementKind::Input(inputs) => {
                for Input { name, arity, types } in inputs {
                    let arity = usize::try_from(*arity).unwrap_or(usize::MAX);
                    self.define(name, arity, errors).input = true;
                    types.iter().for_each(|types| _ = errors.ok(self.declare_types(name, types)));
                }
            }
            StatementKind::Marks(Mark::Detector, names) => {
                for name in names {
                    let usage = self.define(name, 1, errors);
                    (usage.derived, usage.given) = (true, true);
                }
            }
            StatementKind::Output(names) => {
                self.outputs.extend(names.iter().map(|name| (relation(&name.text), name.span)));
            }
            _ => {}
        }
    }

    /// The second pass: the statements that speak only of known relations.
    fn refer(&mut self, statement: &StatementKind, errors: &mut Findings) {
        match statement {
            StatementKind::Persist(items) => {
                for Persisted { name, columns } in items {
                    if let Some(usage) = self.known(name, errors) {
                        self.define(name, columns.as_ref().map_or(usage.arity, Vec::len), errors)
                            .derived = true;
                    }
                }
            }
            StatementKind::Rule(Rule { head, form: Form::Deletion, .. }) => {
                let Some(_) = self.known(&head.relation, errors) else { return };
                self.define(&head.relation, head.args.len(), errors);
            }
            StatementKind::Marks(_, names) => {
                names.iter().for_each(|name| _ = self.known(name, errors))
            }
            StatementKind::Property(property) => {
                for literal in property.literals() {
                    if literal.atom().and_then(|atom| self.known(&atom.relation, errors)).is_some()
                    {
                        self.read(literal, errors);
                    }
                }
            }
            _ => {}
        }
    }

    fn declare_types(&mut self, name: &Name, types: &[Name]) -> Checking<()> {
        let types = types.iter().map(column_type).collect::<Checking<Vec<_>>>()?;
        let relation = relation(&name.text);
        // Another arity has been reported.
        if types.len() != self.relations[&relation].arity {
            return Ok(());
        }
        let first = self.types.entry(relation).or_insert_with(|| types.clone());
        if *first == types {
            return Ok(());
        }
        let cause = format!("`{relation}` is declared with other types elsewhere");
        let remedy = format!("keep this, or `{}`", ColumnType::declaration(relation, first));
        Err(Diagnostic::new(Code::Duplicate, cause, remedy).at(name.span))
    }

    /// Refuses a fact with a value of another type than `#input` gives its column.
    pub(super) fn check_types(&self, constants: &Constants, fact: &Atom) -> Checking<()> {
        let relation = relation(&fact.relation.text);
        let Some(types) = self.types.get(&relation) else { return Ok(()) };
        for (arg, &declared) in fact.args.iter().zip(types) {
            if constants
                .first_value(arg)
                .is_some_and(|value| ColumnType::of(value) != Some(declared))
            {
                let cause =
                    format!("`#input` declares this column of `{relation}` as `{declared}`");
                let remedy = "give a value of that type, or change the declaration";
                return Err(Diagnostic::new(Code::WrongValue, cause, remedy).at(arg.span));
            }
        }
        Ok(())
    }

    fn read(&mut self, literal: &Literal, errors: &mut Findings) {
        let Some(atom) = literal.atom() else { return };
        let usage = self.mention(&atom.relation, atom.args.len(), errors);
        usage.read.get_or_insert(atom.relation.span);
        usage.negated |= matches!(literal.kind, LiteralKind::Negative(_));
    }

    /// A mention that gives the relation facts.
    fn define(&mut self, name: &Name, arity: usize, errors: &mut Findings) -> &mut Usage {
        let built_in = self.usage(&name.text).filter(|usage| usage.origin.is_none());
        if built_in.is_some() {
            errors.push(redefined(&name.text).at(name.span));
        }
        self.mention(name, built_in.map_or(arity, |usage| usage.arity), errors)
    }

    fn mention(&mut self, name: &Name, arity: usize, errors: &mut Findings) -> &mut Usage {
        let first = Usage { arity, origin: Some(name.span), ..Usage::default() };
        let usage = self.relations.entry(relation(&name.text)).or_insert(first);
        if arity > limits::ARITY.max && usage.origin == first.origin {
            let remedy = "split it into several relations that share a key";
            errors.push(Diagnostic::limit("this relation", limits::ARITY, remedy).at(name.span));
        } else if arity != usage.arity {
            errors.push(wrong_arity(name, arity, usage));
        }
        usage
    }

    fn known(&self, name: &Name, errors: &mut Findings) -> Option<Usage> {
        let usage = self.usage(&name.text);
        if usage.is_none() {
            errors.push(self.unknown(&name.text, !errors.is_full()).at(name.span));
        }
        usage
    }

    fn unknown(&self, name: &str, suggest: bool) -> Diagnostic {
        let cause = format!("no rule or fact has the relation `{name}`");
        let remedy = format!("use it in a rule, or declare it with its arity: `#input {name}/1.`");
        let known = self.relations.keys().map(|known| known.name()).take_while(|_| suggest);
        Diagnostic::new(Code::UnknownName, cause, remedy).suggest(name, known)
    }

    /// Notes that a table gives facts of `name`. Returns the relation and its arity.
    pub(super) fn give(&mut self, name: &str) -> Checking<(Relation, usize)> {
        match self.relations.get_mut(&relation(name)) {
            Some(usage) if usage.origin.is_some() => {
                usage.given = true;
                Ok((relation(name), usage.arity))
            }
            Some(_) => Err(redefined(name)),
            None => Err(self.unknown(name, true)),
        }
    }

    pub(super) fn usage(&self, name: &str) -> Option<Usage> {
        self.relations.get(&relation(name)).copied()
    }

    pub(super) fn is_read(&self, relation: Relation) -> bool {
        self.relations[&relation].read.is_some()
    }

    /// The signatures, but for what they say of messages.
    pub(super) fn signatures(&self) -> BTreeMap<Relation, Signature> {
        let signature = |(&relation, &Usage { arity, derived, input, .. }): (&Relation, &Usage)| {
            let output = derived && self.outputs.is_empty();
            (relation, Signature { arity, derived, input, output, ..Signature::default() })
        };
        let mut signatures: BTreeMap<_, _> = self.relations.iter().map(signature).collect_tree();
        for &output in self.outputs.keys() {
            signatures.entry(output).or_default().output = true;
        }
        signatures
    }
}

fn column_type(name: &Name) -> Checking<ColumnType> {
    let remedy = "a column is `int` or `string`; `#input R/2.` leaves the types open";
    one_of(&[ColumnType::Int, ColumnType::String], name, "type", remedy)
}

fn redefined(name: &str) -> Diagnostic {
    let cause = format!("`{name}` is built in, so it cannot be given or derived");
    Diagnostic::new(Code::BuiltIn, cause, "choose another name; `#node` declares the nodes")
}

fn wrong_arity(name: &Name, arity: usize, usage: &Usage) -> Diagnostic {
    let (here, there) = (counted(arity, "argument"), counted(usage.arity, "argument"));
    let Some(origin) = usage.origin else {
        let cause = format!("`{}` is built in, and takes {there}", name.text);
        let remedy = "write `Id(x)`, `Node(y)` or `Start()`, or choose another name";
        return Diagnostic::new(Code::Arity, cause, remedy).label(name.span, here);
    };
    let cause = format!("`{}` has {here} here, but {} elsewhere", name.text, usage.arity);
    let remedy = "a relation has one arity; `_` fills an argument that does not matter";
    Diagnostic::new(Code::Arity, cause, remedy).label(name.span, here).label(origin, there)
}
