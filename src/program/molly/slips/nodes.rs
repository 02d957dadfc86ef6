//! Locations that are not among the nodes. No rule fires there, and a message to one vanishes.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::Text;
use crate::program::molly::build;
use crate::program::molly::clauses::{Clause, Clauses, Timing};
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{Code, Diagnostic, Findings, Span, is_misspelling};

/// A relation, and a position in it.
type Column = (Text, usize);

impl Clauses<'_> {
    /// Refuses a program with no `--nodes`, and guesses them.
    pub(crate) fn require_nodes(&self) -> Result<(), Diagnostic> {
        if !self.nodes.is_empty() {
            return Ok(());
        }
        let places = strings(self.homes().chain(self.addressees()));
        let remedy = match places.iter().map(|(name, _)| name).join(",").as_str() {
            "" => "name them, as in `--nodes a,b,c`".to_owned(),
            guess => format!("name them; the facts suggest `--nodes {guess}`"),
        };
        Err(Diagnostic::new(Code::WrongValue, "a Molly program does not list its nodes", remedy))
    }

    /// Refuses a location that is nearly a node, or at which a rule was meant to fire.
    pub(in crate::program::molly) fn check_locations(&self, errors: &mut Findings) {
        let mut told: FxHashSet<_> = self.nodes.iter().copied().collect();
        let mut refuse = |places: Vec<(Text, Span)>, always: bool, effect: &str| {
            for (name, span) in places {
                if told.contains(&name) || errors.is_full() {
                    continue;
                }
                let remedy = match self.near_node(name) {
                    Some(near) => format!("did you mean \"{near}\"? If not, add it to `--nodes`"),
                    None if always => "add it to `--nodes`, or take this out".to_owned(),
                    None => continue,
                };
                told.insert(name);
                let cause = format!("\"{name}\" is not among the nodes, so {effect}");
                errors.push(Diagnostic::new(Code::UnlistedNode, cause, remedy).at(span));
            }
        };
        refuse(strings(self.starting_points()), true, "no rule fires there");
        refuse(strings(self.homes()), false, "no node has this fact");
        refuse(strings(self.addressees()), false, "any message to it vanishes");
    }

    /// The node that `name` may misspell. Many nodes have one letter for a name, so one character
    /// more or less counts there too, as in "cc" for "c".
    pub(super) fn near_node(&self, name: Text) -> Option<Text> {
        let adds_to = |long: &str, short: &str| {
            (long.chars().count(), short.chars().count()) == (2, 1) && long.contains(short)
        };
        self.nodes.iter().copied().find(|node| {
            is_misspelling(&name, node) || adds_to(&name, node) || adds_to(node, &name)
        })
    }

    /// The locations that rules spell out, and those of the facts that a rule's first atom reads.
    ///
    /// Molly needs a fact to find the types of a relation that has none, so its users add one such
    /// as `watch("test", "test")@1`. A relation of which no fact names a node is left out.
    fn starting_points(&self) -> impl Iterator<Item = &Expr> {
        let firsts = self.rules.iter().filter(|rule| !build::is_any(&rule.location));
        let firsts = firsts.filter_map(|rule| rule.atoms().next());
        let firsts: FxHashSet<_> = firsts.map(|atom| atom.relation.text).collect();
        let nodes: FxHashSet<_> = self.nodes.iter().collect();
        let is_node = |arg: &Expr| matches!(&arg.kind, ExprKind::Str(name) if nodes.contains(name));
        let facts = || self.facts.iter().map(|(fact, _)| fact);
        let in_use = facts().filter(|fact| fact.args.iter().any(is_node));
        let in_use: FxHashSet<_> = in_use.map(|fact| fact.relation.text).collect();
        let read = &firsts & &in_use;
        let homes = facts().filter(move |fact| read.contains(&fact.relation.text));
        homes.map(|fact| &fact.args[0]).chain(self.rules.iter().map(|rule| &rule.location))
    }

    /// Column 0 of each fact.
    fn homes(&self) -> impl Iterator<Item = &Expr> {
        self.facts.iter().map(|(fact, _)| &fact.args[0])
    }

    /// The arguments of heads and facts from which a value can reach column 0 of an `@async` head.
    fn addressees(&self) -> Vec<&Expr> {
        let mut writers = FxHashMap::<Column, Vec<_>>::default();
        let facts = self.facts.iter().map(|(fact, _)| (fact, None));
        for (atom, rule) in facts.chain(self.rules.iter().map(|rule| (&rule.head, Some(rule)))) {
            for (at, arg) in atom.args.iter().enumerate() {
                writers.entry((atom.relation.text, at)).or_default().push((arg, rule));
            }
        }
        let sends = self.rules.iter().filter(|rule| rule.timing == Timing::Async);
        let mut found = sends.map(|rule| (&rule.head.args[0], Some(rule))).collect_vec();
        let mut next = 0;
        while let Some(&(arg, rule)) = found.get(next) {
            let source = rule.and_then(|rule| source(rule, arg));
            found.extend(source.and_then(|column| writers.remove(&column)).unwrap_or_default());
            next += 1;
        }
        found.into_iter().map(|(arg, _)| arg).collect()
    }
}

/// The first column from which `rule` takes the value of `arg`.
fn source(rule: &Clause, arg: &Expr) -> Option<Column> {
    rule.positive_atoms().find_map(|atom| {
        Some((atom.relation.text, atom.args.iter().position(|other| build::same(other, arg))?))
    })
}

/// Each string among `args`, with its first place.
fn strings<'a>(args: impl IntoIterator<Item = &'a Expr>) -> Vec<(Text, Span)> {
    let strings = args.into_iter().filter_map(|arg| match arg.kind {
        ExprKind::Str(name) => Some((name, arg.span)),
        _ => None,
    });
    strings.unique_by(|(name, _)| *name).collect()
}
