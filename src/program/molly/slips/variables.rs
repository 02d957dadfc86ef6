//! Variables that were meant as a string, or as another variable.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::super::build;
use super::super::clauses::{Clause, Clauses};
use super::columns::{Class, Columns};
use crate::data::Text;
use crate::syntax::ast::Name;
use crate::syntax::{Code, Diagnostic, Findings, is_misspelling};

/// A near name is sought among this many variables of a rule, which keeps the search linear.
const MOST_SEARCHED: usize = 200;

impl Clauses<'_> {
    pub(super) fn check_variables(&self, columns: &Columns, errors: &mut Findings) {
        let strings = columns.classes().flat_map(|c| c.written.keys().chain(c.tested.keys()));
        let strings: FxHashSet<_> = strings.copied().collect();
        for (id, rule) in self.rules.iter().enumerate() {
            let names = rule.written_variables();
            let counts = names.iter().map(|name| name.text).counts();
            let used = used(rule);
            let mut paired = FxHashSet::default();
            for name in names.iter().unique_by(|name| name.text) {
                if name.text.starts_with('_') || used.contains(&name.text) {
                    continue;
                }
                let is_lone = counts[&name.text] == 1;
                let class = columns.of_variable(id, name.text);
                let string = class.and_then(|it| self.meant_string(name.text, it, &strings));
                if let Some(string) = string.filter(|_| is_lone || !is_short(&name.text)) {
                    errors.push(unquoted(name, string));
                } else if is_lone
                    && !paired.contains(&name.text)
                    && let Some(other) = misspelt(name, &names)
                {
                    paired.insert(other);
                    let cause = format!("the variable `{}` is used only once", name.text);
                    let remedy = format!("did you mean `{other}`? If not, write `_`");
                    errors.push(Diagnostic::new(Code::LoneVariable, cause, remedy).at(name.span));
                }
            }
        }
    }

    /// The string that a variable of `class` is named after, if it can take another value too.
    /// Variables are often named after nodes, as `C` is beside the node "C", so those do not count.
    fn meant_string(&self, name: Text, class: &Class, all: &FxHashSet<Text>) -> Option<Text> {
        let is_long = !is_short(&name);
        let mut own = class.written.keys().chain(class.tested.keys()).copied();
        let meant = own.find(|text| *text == name || (is_long && text.eq_ignore_ascii_case(&name)));
        let meant = meant.or((is_long && all.contains(&name)).then_some(name))?;
        let has_others = class.written.keys().any(|text| *text != meant);
        (has_others && !self.nodes.contains(&meant)).then_some(meant)
    }
}

/// The variables of the head and of the comparisons, whose values plainly matter.
fn used(rule: &Clause) -> FxHashSet<Text> {
    let tests = rule.written.iter().filter(|literal| literal.atom().is_none());
    let operands = rule.head.args.iter().chain(tests.flat_map(build::operands));
    operands.flat_map(build::variables).map(|name| name.text).collect()
}

fn unquoted(name: &Name, string: Text) -> Diagnostic {
    let cause = format!("`{}` is a variable, and matches more than \"{string}\"", name.text);
    let remedy = format!("write \"{string}\" for the string, or `_{}` for any value", name.text);
    Diagnostic::new(Code::LoneVariable, cause, remedy).at(name.span)
}

fn misspelt(name: &Name, names: &[Name]) -> Option<Text> {
    let mut others = names.iter().take(MOST_SEARCHED).map(|other| other.text);
    others.find(|other| root(&name.text) != root(other) && is_misspelling(&name.text, other))
}

/// What `Val`, `Val2` and `ValB` have in common. Such variables differ on purpose.
fn root(name: &str) -> &str {
    let stem = name.trim_matches(|c: char| c.is_numeric() || "'′_".contains(c));
    stem.strip_suffix(char::is_uppercase).filter(|root| !root.is_empty()).unwrap_or(stem)
}

/// Whether it is one letter, with or without a number.
fn is_short(name: &str) -> bool {
    name.chars().filter(|c| c.is_alphabetic()).nth(1).is_none()
}
