//! Slips: programs that are well formed, but very likely say something else than was meant.
//!
//! A slip tends to make a rule fire never or always, and a property then holds for no good reason.
//! So each is an error. Each is drawn narrowly, and its message says how to write either meaning.

mod domains;
mod facts;
mod given;
mod kinds;
mod relations;
mod strings;
mod variables;

use rustc_hash::FxHashSet;

use self::domains::Domains;
pub(super) use self::given::{Given, written_strings};
use super::Scope;
use crate::data::{Relation, Text};
use crate::program::{Body, Property, Rule};
use crate::syntax::ast::{Expr, ExprKind, LiteralKind, Statement, StatementKind, Suffix};
use crate::syntax::{Findings, Span};

/// An argument of a relation.
type Column = (Relation, usize);

/// `Id` and `Node` count as one column, which holds the nodes.
fn column(relation: Relation, position: usize) -> Column {
    (if relation == Relation::id() { Relation::node() } else { relation }, position)
}

fn node_column() -> Column {
    (Relation::node(), 0)
}

/// What a text is read for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Program,
    /// A query over the input of a program, which it reads without declaring it.
    Specification,
}

/// A rule or a property.
#[derive(Clone, Copy)]
struct Clause<'a> {
    body: &'a Body,
    /// None for a property, whose atoms have their location as an extra first argument.
    rule: Option<&'a Rule>,
    span: Span,
}

impl Clause<'_> {
    /// The column that an atom of `relation` in this body reads with its argument at `position`.
    fn column(&self, relation: Relation, position: usize) -> Column {
        let position = position.checked_sub(usize::from(self.rule.is_none()));
        position.map_or_else(node_column, |position| column(relation, position))
    }
}

/// A program with no other error, as the search for slips sees it.
pub(super) struct Subject<'a> {
    scope: &'a Scope<'a>,
    statements: &'a [Statement],
    clauses: Vec<Clause<'a>>,
    given: &'a Given,
    /// The strings that the program's own text has, as opposed to its tables.
    written: FxHashSet<Text>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        scope: &'a Scope<'a>,
        statements: &'a [Statement],
        rules: &'a [Rule],
        properties: &'a [Property],
        given: &'a Given,
    ) -> Self {
        let rules = rules.iter().map(|it| Clause { body: &it.body, rule: Some(it), span: it.span });
        let properties =
            properties.iter().map(|it| Clause { body: &it.body, rule: None, span: it.span });
        let written = written_strings(&scope.constants, statements).collect();
        Self { scope, statements, clauses: rules.chain(properties).collect(), given, written }
    }

    pub(super) fn check(&self, role: Role, errors: &mut Findings) {
        relations::check(self, role, errors);
        facts::check(self, errors);
        let domains = Domains::new(self);
        let kinds = kinds::Inference::new(self, &domains);
        variables::check(self, &domains, &kinds, errors);
        // A slip above leaves a column without the values that it was meant to have.
        if errors.is_empty() {
            kinds.check(errors);
            strings::check(self, &domains, errors);
        }
    }

    fn rules(&self) -> impl Iterator<Item = &'a Rule> + Clone {
        self.clauses.iter().filter_map(|clause| clause.rule)
    }

    fn is_node(&self, name: Text) -> bool {
        self.given.has(node_column(), name)
    }
}

/// Where a value or a variable stands in a rule or a property.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Head,
    Addressee,
    /// After `@` in a property.
    Location,
    /// In an atom of the body.
    Argument(Column),
    /// One side of a comparison.
    Compared,
    /// One side of a `=` whose other side is a bare name.
    Equated,
    /// Inside arithmetic or an aggregate.
    Operand,
}

/// The values and variables of a rule or a property, in the order in which they are written.
fn leaves(statement: &Statement) -> Vec<(&Expr, Place)> {
    fn add<'a>(leaves: &mut Vec<(&'a Expr, Place)>, expr: &'a Expr, place: Place) {
        match &expr.kind {
            ExprKind::Binary(left, _, right) => {
                add(leaves, left, Place::Operand);
                add(leaves, right, Place::Operand);
            }
            ExprKind::Aggregate(_, over) => {
                leaves.extend(over.iter().map(|item| (item, Place::Operand)));
            }
            _ => leaves.push((expr, place)),
        }
    }
    let mut leaves = Vec::new();
    let body = match &statement.kind {
        StatementKind::Rule(rule) => {
            rule.head.args.iter().for_each(|arg| add(&mut leaves, arg, Place::Head));
            if let Some((Suffix::To(addressee), _)) = &rule.head.suffix {
                add(&mut leaves, addressee, Place::Addressee);
            }
            &rule.body
        }
        StatementKind::Property(property) => &property.body,
        _ => return leaves,
    };
    let equated = |other: &Expr| match other.kind {
        ExprKind::Name(_) => Place::Equated,
        _ => Place::Compared,
    };
    for literal in body {
        match &literal.kind {
            LiteralKind::Positive(atom) | LiteralKind::Negative(atom) => {
                let relation = super::schema::relation(&atom.relation.text);
                for (position, arg) in atom.args.iter().enumerate() {
                    add(&mut leaves, arg, Place::Argument(column(relation, position)));
                }
                if let Some((Suffix::At(node), _)) = &atom.suffix {
                    add(&mut leaves, node, Place::Location);
                }
            }
            LiteralKind::Comparison(left, _, right) => {
                add(&mut leaves, left, Place::Compared);
                add(&mut leaves, right, Place::Compared);
            }
            LiteralKind::Equation(left, right) => {
                add(&mut leaves, left, equated(right));
                add(&mut leaves, right, equated(left));
            }
        }
    }
    leaves
}

/// A name without the digits and primes that end it.
fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_numeric() || "'′_".contains(c))
}

/// Whether the name is one of `u` to `z`, in either case, which are variables by custom.
fn is_customary_variable(name: &str) -> bool {
    matches!(stem(name).as_bytes(), [b'u'..=b'z' | b'U'..=b'Z'])
}
