//! Variables where a string, a constant or another variable was meant.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::domains::Domain;
use super::kinds::{Inference, Kinds};
use super::occurrences::{Place, Slot, Variables, node_column};
use super::{Column, Subject};
use crate::data::Text;
use crate::program::Atom;
use crate::syntax::ast::{Claim, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, is_customary_variable, is_short};

pub(super) fn check(subject: &Subject<'_>, inference: &Inference<'_>, errors: &mut Findings) {
    let clauses = subject.clauses.iter().into_group_map_by(|it| it.span);
    let statements = subject
        .statements
        .iter()
        .flat_map(|it| clauses.get(&it.span).into_iter().flatten().map(move |clause| (it, clause)));
    // A property with view rules has a variable in several clauses.
    let mut seen = FxHashSet::default();
    for (statement, clause) in statements {
        if !errors.goes_on(1) {
            continue;
        }
        let (body, written, kinds) =
            (clause.body, Variables::of(statement), inference.variables(clause));
        let sometimes =
            matches!(&statement.kind, StatementKind::Property(it) if it.claim == Claim::Sometimes);
        let mut paired = FxHashSet::default();
        for (var, name) in body.variables.iter_enumerated() {
            let name = Text::from(name);
            let Some((span, places)) = written.0.get(&name) else { continue };
            if name.starts_with('_')
                || paired.contains(&name)
                || !seen.insert((statement.span, name))
            {
                continue;
            }
            let (slot, kinds) = (Slot::Variable(statement.span, name), kinds[var]);
            let variable = Variable { subject, name, places, slot, kinds, sometimes };
            // Two columns of one atom are two things, whatever they are called.
            let is_beside = |other: Text| {
                let atoms = body.positive.iter().filter(|atom| atom.variables().contains(&var));
                atoms.flat_map(Atom::variables).any(|one| body.variables[one] == *other)
            };
            let error = variable.as_constant().or_else(|| variable.as_string()).or_else(|| {
                let mut near = variable.is_lone().then(|| written.near(name))?;
                let other = near.find(|&it| !are_short_words(&name, &it) && !is_beside(it))?;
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
    name: Text,
    places: &'a [Place],
    slot: Slot,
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
            && subject.domains.id(self.slot) != subject.domains.id(Slot::Column(node_column()))
            && (self.is_lone() || self.has_alternative() || (!in_head && !domain.tested.is_empty()))
    }

    /// Whether it is named after its relation, as in `Server(server)`, or can take no value but its
    /// own name, so that both readings agree.
    fn is_ordinary(&self) -> bool {
        let Self { subject, name, .. } = *self;
        let holds_only_it = |column: Column| {
            let contents = subject.given.columns.get(&column);
            !subject.scope.schema.relations[&column.0].derived
                && contents.is_some_and(|it| it.integer.is_none() && it.strings.keys().eq([&name]))
        };
        let domain = self.domain();
        self.columns().any(|column| self.is_namesake(column) || holds_only_it(column))
            || (self.kinds == Kinds::STRING && !domain.open && domain.supplied.keys().eq([&name]))
    }

    /// Whether its name is listed beside a value that it can take, as "yes" is beside "no".
    fn has_alternative(&self) -> bool {
        let own = self.domain();
        let mut others = self.subject.domains.supplied_with(self.name);
        others.any(|other| other.supplied.keys().any(|text| own.supplied.contains_key(text)))
    }

    fn domain(&self) -> &Domain {
        self.subject.domains.at(self.slot)
    }

    fn columns(&self) -> impl Iterator<Item = Column> {
        self.places.iter().filter_map(|place| match place {
            Place::Argument(column) => Some(*column),
            _ => None,
        })
    }
}

/// `new` and `now` differ on purpose: variables are often that short, and one changed letter then
/// makes another word.
fn are_short_words(a: &str, b: &str) -> bool {
    a.len() == 3 && strsim::hamming(&a.to_lowercase(), &b.to_lowercase()) == Ok(1)
}
