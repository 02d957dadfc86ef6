//! A property in words, so that its author sees of which nodes and steps it speaks.

use indexmap::IndexMap;
use itertools::Itertools;

use super::schema;
use crate::data::Relation;
use crate::syntax::ast::{
    Atom, Claim, Comparator, Expr, ExprKind, Literal, LiteralKind, Mode, Property, Suffix,
};
use crate::syntax::{Sources, listed};

/// The node at which an atom is read.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    /// That of all the atoms without `@`.
    Shared,
    /// `@_`, at this offset.
    Any(usize),
    Variable(String),
    Constant(String),
}

pub(super) fn reading(sources: &Sources, property: &Property) -> String {
    let quoted =
        |literals: &[Literal]| listed(literals.iter().map(|it| sources.quote(it.span)), "and");
    if property.mode == Mode::Whenever {
        let (left, right) = (quoted(&property.body), quoted(&property.response));
        return format!(
            "in every causal run, a step with {left} is followed at its node, then or later, by one with {right}"
        );
    }
    let claim = match property.claim {
        Claim::Never => "no causal",
        Claim::Sometimes => "some causal",
    };
    if property.body.iter().any(Literal::is_global) {
        let frame = match property.mode {
            Mode::Ever => "has, among all that its nodes ever hold,",
            Mode::Finally => "has, among what its nodes end up holding for good,",
            Mode::Recurring => "has, among what its nodes hold again and again,",
            Mode::Now | Mode::Whenever => "has a moment, with one step of every node, at which",
        };
        return format!("{claim} run {frame} {}", quoted(&property.body));
    }
    let mut places: IndexMap<Place, Vec<(&Atom, bool)>> = IndexMap::new();
    let mut conditions = Vec::new();
    for literal in &property.body {
        match literal.atom() {
            Some(atom)
                if only_names_a_place(sources, property, literal) && atom.suffix.is_none() => {}
            Some(atom) => {
                let positive = matches!(literal.kind, LiteralKind::Positive(_));
                places.entry(place(sources, atom)).or_default().push((atom, positive));
            }
            None => conditions.push(sources.quote(literal.span)),
        }
    }
    let alone = places.len() == 1;
    let clauses = places.iter().map(|(place, atoms)| {
        format!("{} {}", place.subject(alone), predicate(sources, property.mode, atoms))
    });
    if places.is_empty() {
        return format!("{claim} run satisfies {}", listed(conditions, "and"));
    }
    let frame = match property.mode {
        Mode::Now if alone => format!("{claim} run has a step at which"),
        Mode::Now => format!("{claim} run has a moment at which"),
        _ => format!("there is {claim} run in which"),
    };
    let mut text = format!("{frame} {}", clauses.format(", and "));
    if !conditions.is_empty() {
        text += &format!(", with {}", listed(conditions, "and"));
    }
    if places.keys().tuple_combinations().any(|(a, b)| may_coincide(sources, property, a, b)) {
        text += " (the nodes need not differ)";
    }
    text
}

fn place(sources: &Sources, atom: &Atom) -> Place {
    match &atom.suffix {
        Some((Suffix::At(node), _)) => Place::of(sources, node),
        _ => Place::Shared,
    }
}

impl Place {
    fn of(sources: &Sources, node: &Expr) -> Self {
        match node.kind {
            ExprKind::Any => Self::Any(node.span.start),
            ExprKind::Name(name) => Self::Variable(name.to_string()),
            _ => Self::Constant(sources.quote(node.span)),
        }
    }

    fn subject(&self, alone: bool) -> String {
        match self {
            Self::Shared if alone => "one node".to_owned(),
            Self::Shared | Self::Any(_) => "some node".to_owned(),
            Self::Variable(name) => format!("some node {name}"),
            Self::Constant(name) => format!("node {name}"),
        }
    }
}

/// Whether `literal` is a `Node(x)` that "some node x" already says.
fn only_names_a_place(sources: &Sources, property: &Property, literal: &Literal) -> bool {
    let LiteralKind::Positive(Atom { relation, args, .. }) = &literal.kind else { return false };
    let [node] = args.as_slice() else { return false };
    let mut places =
        property.body.iter().filter_map(Literal::atom).map(|atom| place(sources, atom));
    schema::relation(&relation.text) == Relation::node()
        && places.contains(&Place::of(sources, node))
}

fn predicate(sources: &Sources, mode: Mode, atoms: &[(&Atom, bool)]) -> String {
    let text = |atom: &Atom| {
        let args = atom.args.iter().map(|arg| sources.quote(arg.span));
        format!("{}({})", atom.relation.text, args.format(", "))
    };
    let (held, lacked): (Vec<_>, Vec<_>) = atoms.iter().partition(|(_, positive)| *positive);
    let all = listed(held.iter().map(|(atom, _)| text(atom)), "and");
    let each = if held.len() > 1 { " (not necessarily together)" } else { "" };
    let holds = (!held.is_empty()).then(|| match mode {
        Mode::Now | Mode::Whenever => format!("holds {all}"),
        Mode::Ever => format!("holds {all} at some step{each}"),
        Mode::Finally => format!("ends up holding {all} for good"),
        Mode::Recurring => format!("holds {all} again and again{each}"),
    });
    let lacks = lacked.iter().map(|(atom, _)| {
        let open = atom.args.iter().any(|arg| matches!(arg.kind, ExprKind::Any));
        match (mode, text(atom)) {
            (Mode::Now, atom) if open => format!("holds no {atom}"),
            (Mode::Now | Mode::Whenever, atom) => format!("lacks {atom}"),
            (Mode::Ever, atom) => format!("never holds {atom}"),
            (Mode::Finally, atom) => format!("ends up without a lasting {atom}"),
            (Mode::Recurring, atom) => format!("from some step on never holds {atom}"),
        }
    });
    listed(holds.into_iter().chain(lacks), "and")
}

/// Whether no comparison plainly keeps the two places apart.
fn may_coincide(sources: &Sources, property: &Property, a: &Place, b: &Place) -> bool {
    let separates = |literal: &Literal| match &literal.kind {
        LiteralKind::Comparison(left, Comparator::Ne | Comparator::Lt | Comparator::Gt, right) => {
            let sides = [Place::of(sources, left), Place::of(sources, right)];
            sides.contains(a) && sides.contains(b)
        }
        _ => false,
    };
    !matches!((a, b), (Place::Constant(_), Place::Constant(_)))
        && !property.body.iter().any(separates)
}
