//! The syntax tree. It admits more than the language does, so that the checker can say why a
//! construct is out of place.

use std::sync::Arc;

use super::{Code, Diagnostic, Span};
use crate::data::Text;
use crate::limits;

/// What the grammar reads at once, and the unit of error recovery.
#[allow(clippy::large_enum_variant, reason = "only one exists at a time")]
pub(crate) enum Phrase {
    Statement(Statement),
    /// `#node a, b {`.
    Open(Vec<NodeName>),
    Close,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    /// With its terminator. That of a block ends at the `{`.
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum StatementKind {
    Fact(Atom),
    Rule(Rule),
    Property(Property),
    Const(Name, Expr),
    Include(Name),
    Input(Vec<Input>),
    Nodes {
        names: Vec<NodeName>,
        facts: Vec<Atom>,
    },
    Output(Vec<Name>),
    Persist(Vec<Persisted>),
    /// A directive that says something of each relation that it names.
    Marks(Mark, Vec<Name>),
    Reliable(Vec<NodeName>),
    Require(Vec<Name>),
    Only(Vec<Question>),
    /// Paths such as `a -- b -- c`.
    Edges(Vec<Vec<NodeName>>),
    Transducer(Declaration),
}

/// A directive that only a transducer has.
#[derive(Clone, Debug)]
pub(crate) enum Declaration {
    Epidemic,
    Addressing,
    Messages(Vec<Name>),
    Memory(Vec<Name>),
}

impl Statement {
    /// The fact that this is, or the facts of its block.
    pub(crate) fn facts(&self) -> &[Atom] {
        match &self.kind {
            StatementKind::Fact(fact) => std::slice::from_ref(fact),
            StatementKind::Nodes { facts, .. } => facts,
            _ => &[],
        }
    }
}

/// `R/2` or `R(string, int)` in an `#input`.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(crate) name: Name,
    pub(crate) arity: i64,
    pub(crate) types: Option<Vec<Name>>,
}

/// `log`, or `log(i, _)`, in a `#persist`.
#[derive(Clone, Debug)]
pub(crate) struct Persisted {
    pub(crate) name: Name,
    pub(crate) columns: Option<Vec<Expr>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Fair,
    Serial,
    Fifo,
    Lossy,
    Duplicating,
    Durable,
    Logged,
    Detector,
}

/// An item of `#only`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Question {
    /// A bare word.
    Verdict(Name),
    /// A string.
    Property(Name),
}

/// A name, or the content of a string that serves as one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name {
    pub(crate) text: Text,
    pub(crate) span: Span,
}

/// `a`, or `w[1..3]`.
#[derive(Clone, Debug)]
pub(crate) struct NodeName {
    pub(crate) stem: Expr,
    pub(crate) numbers: Option<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) head: Atom,
    pub(crate) body: Vec<Literal>,
    pub(crate) origin: RuleOrigin,
    pub(crate) form: Form,
    /// Those of its block, if it stands in one.
    pub(crate) nodes: Option<Arc<[NodeName]>>,
    /// If it was translated, its native text, without the full stop.
    pub(crate) translation: Option<String>,
}

/// How the head of a rule is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    /// In braces.
    Optional,
    /// After `not`.
    Deletion,
}

impl Rule {
    /// A plain rule for all nodes.
    pub(crate) fn new(head: Atom, body: Vec<Literal>, origin: RuleOrigin) -> Self {
        Self { head, body, origin, form: Form::Plain, nodes: None, translation: None }
    }
}

/// Where a rule comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleOrigin {
    /// The user wrote it, in either dialect.
    Written,
    /// It is the rule that `#persist` stands for, and has the span of the directive.
    Persist,
    /// A translation from another dialect added it. It has the span of what it serves.
    Generated,
    /// It has the body and the span of a written rule, and an auxiliary relation in its head.
    Auxiliary,
}

#[derive(Clone, Debug)]
pub(crate) struct Property {
    pub(crate) claim: Claim,
    pub(crate) name: Option<Name>,
    pub(crate) mode: Mode,
    pub(crate) body: Vec<Literal>,
    /// The right side of a `#whenever`.
    pub(crate) response: Vec<Literal>,
}

impl Property {
    /// All its literals, those inside aggregates too.
    pub(crate) fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.body
            .iter()
            .chain(&self.response)
            .flat_map(|literal| std::iter::once(literal).chain(literal.inner()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    Never,
    Sometimes,
}

/// Which facts of a node are in a property's view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Those of one chosen step. The steps chosen at the nodes that a valuation reads are causally
    /// unordered.
    Now,
    /// Those of any step.
    Ever,
    /// Those of every step of the loop.
    Finally,
    /// Those of any step of the loop.
    Recurring,
    /// Those of each step of a node that has a loop, step by step. A `#whenever` is a `#never` of a
    /// step that gets no response.
    Whenever,
}

#[derive(Clone, Debug)]
pub(crate) struct Literal {
    pub(crate) kind: LiteralKind,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum LiteralKind {
    Positive(Atom),
    Negative(Atom),
    Comparison(Expr, Comparator, Expr),
    /// `=`, which binds or compares.
    Equation(Expr, Expr),
    /// `flying A@y`, or with `false` its negation.
    Flying(bool, Atom),
    /// `v in s`, or with `false` its negation.
    Member(bool, Expr, Expr),
    /// `result = sum<b, x>{ body }`.
    Aggregate {
        result: Expr,
        function: Expr,
        body: Vec<Literal>,
    },
}

impl Literal {
    pub(crate) fn atom(&self) -> Option<&Atom> {
        match &self.kind {
            LiteralKind::Positive(atom)
            | LiteralKind::Negative(atom)
            | LiteralKind::Flying(_, atom) => Some(atom),
            LiteralKind::Comparison(..)
            | LiteralKind::Equation(..)
            | LiteralKind::Member(..)
            | LiteralKind::Aggregate { .. } => None,
        }
    }

    /// The literals inside an aggregate.
    pub(crate) fn inner(&self) -> &[Self] {
        if let LiteralKind::Aggregate { body, .. } = &self.kind { body } else { &[] }
    }

    /// Whether it is `flying` or an aggregate, which speak of the whole network.
    pub(crate) fn is_global(&self) -> bool {
        matches!(self.kind, LiteralKind::Flying(..) | LiteralKind::Aggregate { .. })
    }

    /// Its expressions, without those inside an aggregate.
    pub(crate) fn operands(&self) -> Vec<&Expr> {
        match &self.kind {
            LiteralKind::Positive(atom)
            | LiteralKind::Negative(atom)
            | LiteralKind::Flying(_, atom) => atom.args.iter().collect(),
            LiteralKind::Comparison(left, _, right)
            | LiteralKind::Equation(left, right)
            | LiteralKind::Member(_, left, right) => vec![left, right],
            LiteralKind::Aggregate { result, .. } => vec![result],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub(crate) relation: Name,
    pub(crate) args: Vec<Expr>,
    pub(crate) suffix: Option<(Suffix, Span)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Suffix {
    /// `@next` on a head, `@3` on a fact, `@x` in a property.
    At(Expr),
    /// `•`.
    Next,
    /// `| y`.
    To(Expr),
}

impl Suffix {
    /// Whether this is `@next` or `•`.
    pub(crate) fn is_next(&self) -> bool {
        match self {
            Self::At(at) => at.name().is_some_and(|name| name == "next"),
            Self::Next => true,
            Self::To(_) => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparator {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// `/` and `mod` truncate. The least integer `/ -1` overflows, and `mod -1` is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
}

/// An expression, no deeper than [`limits::NESTING`].
#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
    depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Int(i64),
    Str(Text),
    /// A variable in a rule, and a string in a fact.
    Name(Text),
    /// `$n`.
    Const(Text),
    Any,
    Binary(Box<Expr>, Operator, Box<Expr>),
    Range(Box<Expr>, Box<Expr>),
    Aggregate(Name, Vec<Expr>),
    /// Two or more items.
    Tuple(Vec<Expr>),
    Set(Vec<Expr>),
}

impl Expr {
    pub(crate) fn new(kind: ExprKind, span: Span) -> Result<Self, Diagnostic> {
        let depth = match &kind {
            ExprKind::Binary(left, _, right) => left.depth.max(right.depth) + 1,
            ExprKind::Range(low, high) => low.depth.max(high.depth),
            ExprKind::Tuple(items) | ExprKind::Set(items) => {
                items.iter().map(|item| item.depth).max().unwrap_or(0) + 1
            }
            _ => 0,
        };
        if depth > limits::NESTING.max {
            return Err(too_deep().at(span));
        }
        Ok(Self { kind, span, depth })
    }

    /// A value or a variable.
    pub(crate) fn leaf(kind: ExprKind, span: Span) -> Self {
        Self { kind, span, depth: 0 }
    }

    /// The bare name that this is, if it is one.
    pub(crate) fn name(&self) -> Option<Text> {
        match self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// Each occurrence of a bare name in it.
    pub(crate) fn names(&self) -> Vec<Name> {
        match &self.kind {
            ExprKind::Name(text) => vec![Name { text: *text, span: self.span }],
            ExprKind::Binary(left, _, right) | ExprKind::Range(left, right) => {
                [left.names(), right.names()].concat()
            }
            ExprKind::Aggregate(_, items) | ExprKind::Tuple(items) | ExprKind::Set(items) => {
                items.iter().flat_map(Self::names).collect()
            }
            ExprKind::Int(_) | ExprKind::Str(_) | ExprKind::Const(_) | ExprKind::Any => Vec::new(),
        }
    }

    /// `-self`. The sign of a literal is folded into it.
    pub(crate) fn negated(self, span: Span) -> Result<Self, Diagnostic> {
        let kind = match self.kind {
            ExprKind::Int(number) if number >= 0 => ExprKind::Int(-number),
            _ => {
                let zero = Self::new(ExprKind::Int(0), span)?;
                ExprKind::Binary(Box::new(zero), Operator::Sub, Box::new(self))
            }
        };
        Self::new(kind, span)
    }

    /// `(self)`.
    pub(crate) fn bracketed(self, span: Span) -> Self {
        Self { span, ..self }
    }
}

pub(super) fn too_deep() -> Diagnostic {
    Diagnostic::limit("this expression", limits::NESTING, "name its parts with `x = …`")
}

pub(crate) fn huge_integer() -> Diagnostic {
    let remedy =
        format!("integers run from {} to {}; quote it to make a string", i32::MIN, i32::MAX);
    Diagnostic::new(Code::Number, "this integer does not fit in 32 bits", remedy)
}
