//! Integers where strings are meant, and strings where integers are.

use index_vec::{IndexVec, index_vec};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::given::Contents;
use super::occurrences::{Slot, node_column};
use super::{Clause, Column, Subject};
use crate::data::{Ordered, Relation, Text, Value};
use crate::program::check::Checking;
use crate::program::{
    ColumnType, Comparator, Expr, Function, HeadTerm, Operation, RuleKind, Term, Var,
};
use crate::syntax::{Code, Diagnostic, Findings, Span};

/// What a column or a variable may hold.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Kinds {
    pub(super) int: bool,
    pub(super) string: bool,
}

impl Kinds {
    const INT: Self = Self { int: true, string: false };
    pub(super) const STRING: Self = Self { int: false, string: true };
    const BOTH: Self = Self { int: true, string: true };

    fn of(value: Value) -> Self {
        match value {
            Value::Int(_) => Self::INT,
            Value::Str(_) => Self::STRING,
            Value::Tuple(_) | Value::Set(_) => Self::BOTH,
        }
    }

    fn of_expr(expr: &Expr, variables: &Variables) -> Self {
        match *expr {
            Expr::Var(var) => variables[var],
            Expr::Const(value) => Self::of(value),
            Expr::Binary(..) | Expr::Apply(Operation::Has, _) => Self::INT,
            Expr::Apply(..) | Expr::Member(_) => Self::BOTH,
        }
    }

    fn of_term(term: Term, variables: &Variables) -> Self {
        match term {
            Term::Var(var) => variables[var],
            Term::Const(value) => Self::of(value),
            Term::Any => Self::BOTH,
        }
    }

    fn or(self, other: Self) -> Self {
        Self { int: self.int || other.int, string: self.string || other.string }
    }

    fn and(self, other: Self) -> Self {
        Self { int: self.int && other.int, string: self.string && other.string }
    }

    /// Whether one can only be an integer, and the other only a string.
    fn clashes(self, other: Self) -> bool {
        [(self, other), (other, self)].contains(&(Self::INT, Self::STRING))
    }
}

/// The kinds of each column: the least that are closed under the rules.
pub(super) struct Inference<'a> {
    subject: &'a Subject<'a>,
    columns: FxHashMap<Column, Kinds>,
    /// For a domain, a string in it that spells an integer.
    numerals: FxHashMap<usize, (Text, Span)>,
}

/// The kinds of the variables of one clause.
type Variables = IndexVec<Var, Kinds>;

impl<'a> Inference<'a> {
    pub(super) fn new(subject: &'a Subject<'a>) -> Self {
        let schema = &subject.scope.schema;
        let given = subject.given.columns.iter();
        let kinds =
            |it: &Contents| Kinds { int: it.integer.is_some(), string: !it.strings.is_empty() };
        let mut columns: FxHashMap<_, _> = given.map(|(&at, held)| (at, kinds(held))).collect();
        for (&relation, usage) in schema.relations.iter().filter(|(_, usage)| usage.is_open()) {
            columns.extend((0..usage.arity).map(|position| {
                let kinds = match schema.types.get(&relation).map(|types| types[position]) {
                    Some(ColumnType::Int) => Kinds::INT,
                    Some(ColumnType::String) => Kinds::STRING,
                    None => Kinds::BOTH,
                };
                ((relation, position), kinds)
            }));
        }
        let numerals = subject.domains.iter().filter_map(|(id, domain)| {
            let mut strings = domain.tested.iter().chain(&domain.supplied);
            strings.find(|(text, _)| is_numeral(text)).map(|(&text, &span)| (id, (text, span)))
        });
        let mut this = Self { subject, columns, numerals: numerals.collect() };
        this.close();
        this
    }

    fn close(&mut self) {
        let clauses = &self.subject.clauses;
        let readers = clauses.iter().enumerate().flat_map(|(index, clause)| {
            clause.body.positive.iter().map(move |atom| (atom.relation, index))
        });
        let readers = readers.into_group_map();
        let mut pending: IndexSet<usize> = (0..clauses.len()).rev().collect();
        while let Some(index) = pending.pop() {
            let Some(rule) = clauses[index].rule else { continue };
            let variables = self.variables(&clauses[index]);
            for (position, arg) in rule.head.args.iter().enumerate() {
                let derived = match arg {
                    HeadTerm::Term(term) => Kinds::of_term(*term, &variables),
                    HeadTerm::Aggregate(aggregate) => match aggregate.function {
                        Function::Min | Function::Max => variables[aggregate.over[0]],
                        Function::Count | Function::Sum => Kinds::INT,
                        Function::Set => Kinds::BOTH,
                    },
                };
                let kinds = self.columns.entry((rule.head.relation, position)).or_default();
                if kinds.or(derived) != *kinds {
                    *kinds = kinds.or(derived);
                    pending.extend(readers.get(&rule.head.relation).into_iter().flatten());
                }
            }
        }
    }

    fn column(&self, column: Column) -> Kinds {
        self.columns.get(&column).copied().unwrap_or_default()
    }

    pub(super) fn variables(&self, clause: &Clause<'_>) -> Variables {
        let mut variables = index_vec![Kinds::BOTH; clause.body.variables.len()];
        for atom in &clause.body.positive {
            for (position, arg) in atom.args.iter().enumerate() {
                if let Term::Var(var) = *arg {
                    let held = self.column(clause.column(atom.relation, position));
                    variables[var] = variables[var].and(held);
                }
            }
        }
        for binding in &clause.body.bindings {
            variables[binding.target] = Kinds::of_expr(&binding.value, &variables);
        }
        variables
    }

    pub(super) fn check(&self, errors: &mut Findings) {
        self.check_tables(errors);
        if !errors.is_empty() {
            return;
        }
        for clause in &self.subject.clauses {
            let variables = self.variables(clause);
            errors.ok(self.check_atoms(clause, &variables));
            errors.ok(self.check_comparisons(clause, &variables));
            errors.ok(self.check_addressee(clause, &variables));
        }
    }

    /// Digits in a table are integers, unless they meet strings of digits, which they may be too.
    fn check_tables(&self, errors: &mut Findings) {
        for table in &self.subject.given.undeclared {
            let integers = table.types.iter().positions(|kind| *kind == ColumnType::Int);
            let doubts = integers
                .filter_map(|at| Some((at, self.numeral(Slot::Column((table.relation, at)))?)));
            let doubts = doubts.collect_vec();
            let Some(&(position, (text, span))) = doubts.first() else { continue };
            let mut as_strings = table.types.clone();
            doubts.iter().for_each(|&(at, _)| as_strings[at] = ColumnType::String);
            let what = if self.subject.is_node(text) { "node" } else { "string" };
            let cause = format!(
                "argument {} of `{}` could be integers, or strings like the {what} \"{text}\"",
                position + 1,
                table.relation
            );
            let remedy = format!(
                "declare `{}` for strings, or `{}` for integers",
                ColumnType::declaration(table.relation, &as_strings),
                ColumnType::declaration(table.relation, &table.types)
            );
            let error = Diagnostic::new(Code::TableCell, cause, remedy).at(table.first_row);
            errors.push(error.label(span, format!("the {what} \"{text}\"")));
        }
    }

    fn numeral(&self, slot: Slot) -> Option<(Text, Span)> {
        self.numerals.get(&self.subject.domains.id(slot)?).copied()
    }

    /// An integer never matches a string. That is a slip if the strings there spell integers.
    fn check_atoms(&self, clause: &Clause<'_>, variables: &Variables) -> Checking<()> {
        // A variable that joins an integer with a string has no kind in the end, so the atoms are
        // compared with the first column that binds it.
        let mut first = FxHashMap::default();
        for (index, atom) in clause.body.atoms().enumerate() {
            for (position, &arg) in atom.args.iter().enumerate() {
                let column = clause.column(atom.relation, position);
                let held = self.column(column);
                let sought = match arg {
                    Term::Var(var) if index < clause.body.positive.len() => {
                        let before = *first.entry(var).or_insert(held);
                        first.insert(var, before.and(held));
                        before
                    }
                    _ => Kinds::of_term(arg, variables),
                };
                if let Some((text, _)) =
                    self.numeral(Slot::Column(column)).filter(|_| held.clashes(sought))
                {
                    return Err(unequal(text, column.0).at(atom.span));
                }
            }
        }
        Ok(())
    }

    fn check_comparisons(&self, clause: &Clause<'_>, variables: &Variables) -> Checking<()> {
        for test in &clause.body.comparisons {
            let sides = [&test.left, &test.right];
            if !Kinds::of_expr(sides[0], variables).clashes(Kinds::of_expr(sides[1], variables)) {
                continue;
            }
            let mut constant_first =
                sides.into_iter().ordered_by_key(|it| matches!(it, Expr::Var(_)));
            let numeral = constant_first.find_map(|side| match *side {
                Expr::Var(var) => Some(self.numeral(clause.slot(var))?.0),
                Expr::Const(value) => value.as_text().filter(|text| is_numeral(text)),
                Expr::Binary(..) | Expr::Apply(..) | Expr::Member(_) => None,
            });
            let outcome = match test.comparator {
                Comparator::Eq | Comparator::Ne if numeral.is_none() => continue,
                Comparator::Eq | Comparator::Ne => "they are never equal",
                _ => "every integer sorts before every string",
            };
            let cause = format!("this compares an integer with a string, and {outcome}");
            let example = numeral.map_or("100", |text| text.as_str());
            return Err(Diagnostic::new(Code::IntString, cause, one_kind(example)).at(test.span));
        }
        Ok(())
    }

    fn check_addressee(&self, clause: &Clause<'_>, variables: &Variables) -> Checking<()> {
        let Some(RuleKind::Asynchronous { addressee }) = clause.rule.map(|rule| rule.kind) else {
            return Ok(());
        };
        let kinds = Kinds::of_term(addressee, variables);
        let is_open = self.subject.domains.at(Slot::Column(node_column())).open;
        if !kinds.int || (kinds.string && is_open) {
            return Ok(());
        }
        self.subject.given.nodes().keys().find(|name| is_numeral(name)).map_or(Ok(()), |node| {
            let cause =
                format!("this sends to an integer, but a node such as \"{node}\" is a string");
            let remedy = format!(
                "write the addressee as \"{node}\", or declare its table's column as `string`; \
                 a message to an integer is dropped"
            );
            Err(Diagnostic::new(Code::IntString, cause, remedy).at(clause.span))
        })
    }
}

fn is_numeral(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn unequal(numeral: Text, relation: Relation) -> Diagnostic {
    let cause =
        format!("in `{relation}`, this matches an integer with a string, and they are never equal");
    Diagnostic::new(Code::IntString, cause, one_kind(&numeral))
}

fn one_kind(example: &str) -> String {
    format!(
        "write both as integers, like {example}, or both as strings, like \"{example}\"; \
         for a table, `#input R(int, string).` says which"
    )
}
