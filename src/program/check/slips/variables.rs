//! Variables where a string, a constant or another variable was meant.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::domains::{Domain, Domains};
use super::kinds::{Inference, Kinds};
use super::{Column, Place, Subject, is_customary_variable, leaves, node_column, stem};
use crate::data::Text;
use crate::program::Atom;
use crate::syntax::ast::{Claim, ExprKind, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Span, is_misspelling};

/// A near name is sought among this many variables of a statement, which keeps the search linear.
const MOST_SEARCHED: usize = 200;

pub(super) fn check(
    subject: &Subject<'_>,
    domains: &Domains,
    inference: &Inference<'_>,
    errors: &mut Findings,
) {
    let clauses = subject.clauses.iter().enumerate();
    let clauses: FxHashMap<_, _> = clauses.map(|(index, clause)| (clause.span, index)).collect();
    for statement in subject.statements {
        let mut written = IndexMap::<Text, (Span, Vec<Place>)>::new();
        for (leaf, place) in leaves(statement) {
            if let ExprKind::Name(name) = leaf.kind {
                written.entry(name).or_insert((leaf.span, Vec::new())).1.push(place);
            }
        }
        let Some(&index) = clauses.get(&statement.span) else { continue };
        let clause = &subject.clauses[index];
        let kinds = inference.variables(clause);
        let sometimes =
            matches!(&statement.kind, StatementKind::Property(it) if it.claim == Claim::Sometimes);
        let mut paired = FxHashSet::default();
        for (var, name) in clause.body.variables.iter_enumerated() {
            let name = Text::from(name);
            let Some((span, places)) = written.get(&name) else { continue };
            if name.starts_with('_') || paired.contains(&name) {
                continue;
            }
            let (slot, kinds) = (domains.variable(index, var), kinds.of(var));
            let variable = Variable { subject, domains, name, places, slot, kinds, sometimes };
            let error = variable.as_constant().or_else(|| variable.as_string()).or_else(|| {
                let mut others = written.keys().take(MOST_SEARCHED).filter(|_| variable.is_lone());
                // Two columns of one atom are two things, whatever they are called.
                let atoms =
                    clause.body.positive.iter().filter(|atom| atom.variables().contains(&var));
                let beside =
                    atoms.flat_map(Atom::variables).map(|one| clause.body.variables[one].as_str());
                let beside = beside.collect_vec();
                let other = *others
                    .find(|other| misspells(&name, other) && !beside.contains(&other.as_str()))?;
                paired.insert(other);
                Some(variable.lone(format!("did you mean `{other}`? For any value, write `_`")))
            });
            error.into_iter().for_each(|error| errors.push(error.at(*span)));
        }
    }
}

/// One variable of a rule or a property.
struct Variable<'a> {
    subject: &'a Subject<'a>,
    domains: &'a Domains,
    name: Text,
    places: &'a [Place],
    slot: usize,
    kinds: Kinds,
    /// It is in a `#sometimes`, which a variable makes easier to satisfy than a string would.
    sometimes: bool,
}

impl Variable<'_> {
    fn is_lone(&self) -> bool {
        self.places.len() == 1
    }

    fn lone(&self, remedy: String) -> Diagnostic {
        let cause = format!("the variable `{}` is used only once", self.name);
        Diagnostic::new(Code::LoneVariable, cause, remedy)
    }

    fn as_constant(&self) -> Option<Diagnostic> {
        let name = self.name;
        self.subject.scope.constants.get(name)?;
        // `votes(n), n > 1` is ordinary beside a constant `n`, and so is a join with `Size($size)`.
        let only_joins = || {
            !is_short(&name)
                && self.columns().count() == self.places.len()
                && !self
                    .columns()
                    .any(|column| self.is_namesake(column) || self.is_given_as(column))
        };
        (self.is_lone() || only_joins()).then(|| {
            let cause = format!("`{name}` is a variable here, and not the constant");
            let other =
                if self.is_lone() { "`_` for any value" } else { "another name for a variable" };
            let remedy = format!("write `${name}` for the constant, or {other}");
            Diagnostic::new(Code::BareConstant, cause, remedy)
        })
    }

    /// Whether a fact puts the constant of this name in the column.
    fn is_given_as(&self, column: Column) -> bool {
        self.subject.given.constants.contains(&(column, self.name))
    }

    fn is_namesake(&self, (relation, _): Column) -> bool {
        relation.name().to_lowercase() == self.name.to_lowercase()
    }

    fn as_string(&self) -> Option<Diagnostic> {
        let name = self.name;
        if self.places == [Place::Equated] && !is_customary_variable(&name) {
            let remedy =
                format!("did you mean the string \"{name}\"? As it is, the `=` always holds");
            return Some(self.lone(remedy));
        }
        let other = if self.is_lone() { "For any value, write `_`" } else { "If not, rename it" };
        self.may_be_string().then(|| {
            let cause = format!("`{name}` is a variable here, but a string elsewhere");
            let remedy = format!("did you mean the string \"{name}\"? {other}");
            Diagnostic::new(Code::BareString, cause, remedy)
        })
    }

    fn may_be_string(&self) -> bool {
        let Self { subject, name, .. } = *self;
        if is_customary_variable(&name) || self.places.contains(&Place::Operand) {
            return false;
        }
        let domain = self.domain();
        let is_held = domain.supplied.contains_key(&name) || domain.tested.contains_key(&name);
        let is_written = subject.written.contains(&name);
        if !(is_held || is_written) || self.is_ordinary() {
            return false;
        }
        // Nodes and variables alike are called `a` or `p1`, so such a name must stand just where the
        // string is given.
        if is_short(&name) {
            let is_given = self.columns().any(|column| subject.given.has(column, name))
                || (self.places == [Place::Location] && subject.is_node(name));
            return self.is_lone() && (is_given || (self.sometimes && is_held));
        }
        if subject.is_node(name) {
            // A variable that a relation binds and something uses is named after its role.
            let names_a_node = |place: &Place| match *place {
                Place::Argument(column) => column == node_column(),
                _ => matches!(place, Place::Addressee | Place::Location),
            };
            return is_held && (self.is_lone() || self.places.iter().all(names_a_node));
        }
        let in_head = self.places.iter().any(|it| matches!(it, Place::Head | Place::Addressee));
        if is_held {
            return is_written || !in_head;
        }
        self.kinds.string
            && !self.domains.has_nodes(self.slot)
            && (self.is_lone() || self.has_alternative() || (!in_head && !domain.tested.is_empty()))
    }

    /// Whether it is named after its relation, as in `Server(server)`, or can take no value but its
    /// own name, so that both readings agree.
    fn is_ordinary(&self) -> bool {
        let Self { subject, name, .. } = *self;
        let holds_only_it = |column: Column| {
            let contents = subject.given.columns.get(&column);
            !subject.scope.schema.relations[&column.0].derived
                && contents
                    .is_some_and(|it| it.kinds == Kinds::STRING && it.strings.keys().eq([&name]))
        };
        let domain = self.domain();
        self.columns().any(|column| self.is_namesake(column) || holds_only_it(column))
            || (self.kinds == Kinds::STRING && !domain.open && domain.supplied.keys().eq([&name]))
    }

    /// Whether its name is listed beside a value that it can take, as "yes" is beside "no".
    fn has_alternative(&self) -> bool {
        let own = self.domain();
        let mut others = self.domains.supplied_with(self.name);
        others.any(|other| other.supplied.keys().any(|text| own.supplied.contains_key(text)))
    }

    fn domain(&self) -> &Domain {
        self.domains.at(self.slot)
    }

    fn columns(&self) -> impl Iterator<Item = Column> {
        self.places.iter().filter_map(|place| match place {
            Place::Argument(column) => Some(*column),
            _ => None,
        })
    }
}

fn is_short(name: &str) -> bool {
    stem(name).chars().nth(1).is_none()
}

/// `id` and `id2`, or `val` and `valA`, differ on purpose. So do `new` and `now`: variables are
/// often that short, and one changed letter then makes another word.
fn misspells(a: &str, b: &str) -> bool {
    let root = |name| {
        let stem = stem(name);
        stem.strip_suffix(char::is_uppercase).filter(|root| !root.is_empty()).unwrap_or(stem)
    };
    let are_short_words =
        a.len() == 3 && strsim::hamming(&a.to_lowercase(), &b.to_lowercase()) == Ok(1);
    root(a) != root(b) && !are_short_words && is_misspelling(a, b)
}
