//! Columns of two types, variables that were meant as something else, and strings that match nothing.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::data::{Relation, Text, Value};
use crate::program::check::slips::{Domain, Domains, Place, Slot, Variables, look_alikes};
use crate::program::molly::clauses::{Clauses, Timing};
use crate::program::molly::{CLOCK, CRASH, PRE, build};
use crate::syntax::ast::{Atom, Statement};
use crate::syntax::{Code, Diagnostic, Findings, is_misspelling, is_short};

impl Clauses<'_> {
    pub(in crate::program::molly) fn check_values(&self, errors: &mut Findings) {
        let rules = self.rules.iter().map(|it| it.translated(it.head.clone(), it.written.clone()));
        let facts = self.facts.iter().map(|(fact, _)| build::fact(fact.clone()));
        let statements = rules.chain(facts).collect_vec();
        let domains = self.domains(&statements);
        domains.iter().for_each(|(_, domain)| _ = errors.ok(check_type(domain)));
        let strings = domains.iter().flat_map(|(_, domain)| domain.strings());
        let strings = strings.map(|(text, _)| text).collect();
        statements.iter().for_each(|it| self.check_variables(it, &domains, &strings, errors));
        if errors.is_empty() {
            domains.iter().for_each(|(_, domain)| self.check_strings(domain, errors));
        }
    }

    /// The columns of `pre` and `post` have the same types, and so have a rule's location and its
    /// addressee. Unlike in Molly, column 0 need be a string only where it must name a node.
    fn domains(&self, statements: &[Statement]) -> Domains {
        let column = |atom: &Atom, at| (Relation::new(&atom.relation.text), at);
        let pre = self.definitions().find(|atom| atom.relation.text == PRE);
        let columns = 0..pre.map_or(0, |pre| pre.args.len());
        let mut alike =
            columns.map(|at| [(Relation::pre(), at), (Relation::post(), at)]).collect_vec();
        let mut required = Vec::new();
        for rule in &self.rules {
            let first = rule.atoms().next().filter(|_| !build::is_any(&rule.location));
            let sent = (rule.timing == Timing::Async).then_some(&rule.head);
            alike.extend(first.zip(sent).map(|(first, sent)| [column(first, 0), column(sent, 0)]));
            required.extend(first.into_iter().chain(sent).map(|atom| (atom, 0)));
        }
        // `crash` and `clock` have two nodes and a time.
        let is_built_in = |atom: &&Atom| [CRASH, CLOCK].contains(&atom.relation.text.as_str());
        let atoms = self.definitions().chain(self.rules.iter().flat_map(|rule| rule.atoms()));
        required.extend(atoms.filter(is_built_in).cartesian_product(0..3));
        let mut domains = Domains::molly(statements, &alike);
        for (atom, at) in required {
            let domain = domains.at_mut(Slot::Column(column(atom, at)));
            let first = if at < 2 { &mut domain.node } else { &mut domain.integer };
            first.get_or_insert(atom.args[at].span);
        }
        domains
    }

    fn check_variables(
        &self,
        statement: &Statement,
        domains: &Domains,
        strings: &FxHashSet<Text>,
        errors: &mut Findings,
    ) {
        let (variables, mut paired) = (Variables::of(statement), FxHashSet::default());
        for (&name, (span, places)) in &variables.0 {
            // The value of a variable in a head or a comparison plainly matters.
            if name.starts_with('_') || !places.iter().all(|it| matches!(it, Place::Argument(_))) {
                continue;
            }
            let (is_lone, domain) =
                (places.len() == 1, domains.at(Slot::Variable(statement.span, name)));
            let string = self.meant_string(name, domain, strings);
            let (cause, remedy) = if let Some(string) =
                string.filter(|_| is_lone || !is_short(&name))
            {
                let cause = format!("`{name}` is a variable, and matches more than \"{string}\"");
                (cause, format!("write \"{string}\" for the string, or `_{name}` for any value"))
            } else if is_lone
                && !paired.contains(&name)
                && let Some(other) = variables.near(name).next()
            {
                paired.insert(other);
                let cause = format!("the variable `{name}` is used only once");
                (cause, format!("did you mean `{other}`? If not, write `_`"))
            } else {
                continue;
            };
            errors.push(Diagnostic::new(Code::LoneVariable, cause, remedy).at(*span));
        }
    }

    /// The string that a variable of `domain` is named after, if it can take another value too.
    /// Variables are often named after nodes, as `C` is beside the node "C", so those do not count.
    fn meant_string(&self, name: Text, domain: &Domain, all: &FxHashSet<Text>) -> Option<Text> {
        let (is_long, mut own) = (!is_short(&name), domain.strings().map(|(text, _)| text));
        let meant = own.find(|text| *text == name || (is_long && text.eq_ignore_ascii_case(&name)));
        let meant = meant.or((is_long && all.contains(&name)).then_some(name))?;
        let has_others = domain.supplied.keys().any(|text| *text != meant);
        (has_others && !self.nodes.contains(&meant)).then_some(meant)
    }

    fn check_strings(&self, domain: &Domain, errors: &mut Findings) {
        if let Some(group) = look_alikes(&domain.strings().collect()).first() {
            let [one, other] = [group[0].0, group[1].0].map(Value::Str);
            let cause = format!("the strings {one} and {other} look alike, but differ");
            let remedy = "spell one value the same way throughout, and two values visibly apart";
            let error = Diagnostic::new(Code::LookAlike, cause, remedy);
            return errors.push(error.at(group[0].1).at(group[1].1));
        }
        let has_nodes = domain.node.is_some();
        for (&text, &span) in &domain.tested {
            if domain.supplied.contains_key(&text) || (has_nodes && self.nodes.contains(&text)) {
                continue;
            }
            let near = domain.supplied.keys().copied().find(|it| is_misspelling(&text, it));
            if let Some(near) = near.or_else(|| self.near_node(text).filter(|_| has_nodes)) {
                let cause = format!("no fact or head puts \"{text}\" in this column");
                let remedy = format!(
                    "did you mean `{}`? If not, drop what can never match",
                    Value::Str(near)
                );
                errors.push(Diagnostic::new(Code::WrongValue, cause, remedy).at(span));
            }
        }
    }
}

fn check_type(domain: &Domain) -> Result<(), Diagnostic> {
    let string = domain.strings().next().map(|(_, span)| (span, "a string"));
    let string = string.or(domain.node.map(|span| (span, "a node, which is a string")));
    let Some((integer, (string, what))) = domain.integer.zip(string) else { return Ok(()) };
    let cause = "an integer and a string meet in one column or comparison";
    let remedy = "in Molly a column has one type, which its variables pass on: quote both values, or neither";
    let error = Diagnostic::new(Code::WrongValue, cause, remedy);
    Err(error.label(integer, "an integer").label(string, what))
}
