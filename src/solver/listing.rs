//! Prints the ground program that clingo's grounder made.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ffi::{Body, Observed};
use crate::asp::Term;

/// `named` has each atom with its number and whether it is a fact. The grounder's own atoms come
/// out as `aux(N)`.
pub(super) fn print<'a>(
    named: &[(Term, i32, bool)],
    statements: &[Observed],
    shows: impl Iterator<Item = &'a str>,
) -> String {
    let names =
        Names(named.iter().map(|(atom, number, _)| (number.unsigned_abs(), atom)).collect());
    let facts = named.iter().filter(|(.., is_fact)| *is_fact);
    let stated: FxHashSet<u32> =
        facts.clone().map(|(_, number, _)| number.unsigned_abs()).collect();
    let rules = statements.iter().filter(|statement| {
        !matches!(statement, Observed::Rule { choice: false, head, body: Body::All(_) }
            if head.len() == 1 && stated.contains(&head[0]))
    });
    let lines =
        facts.map(|(atom, ..)| format!("{atom}.")).chain(rules.map(|rule| names.statement(rule)));
    lines.chain(shows.map(str::to_owned)).map(|line| line + "\n").collect()
}

struct Names<'a>(FxHashMap<u32, &'a Term>);

impl Names<'_> {
    fn atom(&self, number: u32) -> String {
        self.0.get(&number).map_or_else(|| format!("aux({number})"), ToString::to_string)
    }

    fn literal(&self, number: i32) -> String {
        let sign = if number < 0 { "not " } else { "" };
        format!("{sign}{}", self.atom(number.unsigned_abs()))
    }

    fn rule(&self, choice: bool, head: &[u32], body: &str) -> String {
        let head = head.iter().map(|atom| self.atom(*atom)).join("; ");
        let head = if choice { format!("{{ {head} }}") } else { head };
        match (head.is_empty(), body.is_empty()) {
            (true, _) => format!(":- {body}."),
            (false, true) => format!("{head}."),
            (false, false) => format!("{head} :- {body}."),
        }
    }

    fn statement(&self, statement: &Observed) -> String {
        match statement {
            Observed::Rule { choice, head, body: Body::All(body) } => {
                self.rule(*choice, head, &body.iter().map(|lit| self.literal(*lit)).join(", "))
            }
            Observed::Rule { choice, head, body: Body::AtLeast(bound, body) } => {
                // The position keeps two elements of one weight apart.
                let elements = body.iter().enumerate().format_with("; ", |(at, one), put| {
                    put(&format_args!("{},{at} : {}", one.weight, self.literal(one.literal)))
                });
                self.rule(*choice, head, &format!("{bound} <= #sum {{ {elements} }}"))
            }
            Observed::Project(atoms) => {
                atoms.iter().map(|atom| format!("#project {}.", self.atom(*atom))).join("\n")
            }
        }
    }
}
