//! Relations that are read or output, and can never hold a fact.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::data::Text;
use crate::program::graph::derivable;
use crate::program::molly::clauses::{Clause, Clauses, absolute_reads};
use crate::program::molly::{CLOCK, CRASH, POST, PRE};
use crate::syntax::ast::{Atom, LiteralKind, Name, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, is_misspelling};

impl Clauses<'_> {
    /// The positive atoms that read a relation which nothing starts: the first of each.
    pub(in crate::program::molly) fn undefined(&self) -> impl Iterator<Item = &Atom> {
        let started = self.started();
        let read = self.rules.iter().flat_map(Clause::positive_atoms);
        read.unique_by(|atom| atom.relation.text)
            .filter(move |atom| !started.contains(&atom.relation.text))
    }

    /// The relations that are built in, declared with `#input`, or given at a time that is read.
    fn given(&self) -> FxHashSet<Text> {
        let read: FxHashSet<_> =
            absolute_reads(&self.rules).map(|(atom, time)| (atom.relation.text, time)).collect();
        let facts = self.facts.iter().map(|(fact, time)| (fact.relation.text, *time));
        let facts = facts.filter(|fact| fact.1 >= 1 || read.contains(fact)).map(|(name, _)| name);
        let inputs = self.inputs.iter().map(|name| name.text);
        facts.chain(inputs).chain([CRASH, CLOCK].map(Text::from)).collect()
    }

    /// Those that are given, or that a rule derives from others. To keep a fact starts nothing.
    fn started(&self) -> FxHashSet<Text> {
        let starts = |rule: &&Clause| {
            rule.positive_atoms().all(|atom| atom.relation.text != rule.head.relation.text)
        };
        let mut started = self.given();
        started.extend(self.rules.iter().filter(starts).map(|rule| rule.head.relation.text));
        started
    }

    pub(in crate::program::molly) fn check_relations(&self, errors: &mut Findings) {
        let (started, judging) = (self.started(), self.judging_relations());
        let known = self.definitions().filter(|atom| started.contains(&atom.relation.text));
        let known = known.unique_by(|atom| atom.relation.text).collect_vec();
        let (mut told, before) = (FxHashSet::default(), errors.len());
        for rule in &self.rules {
            let head = rule.head.relation.text;
            let judges = judging.contains(&head) || head == PRE || head == POST;
            for literal in &rule.body {
                let Some(atom) = literal.atom() else { continue };
                let name = atom.relation.text;
                if started.contains(&name) || told.contains(&name) || errors.is_full() {
                    continue;
                }
                let alike = known.iter().filter(|known| known.args.len() == atom.args.len());
                let mut alike = alike.map(|known| known.relation.text.as_str());
                let near = alike.find(|known| is_misspelling(&name, known));
                // A library leaves an input optional by reading it only under `notin`, as a timer
                // does with the request to cancel it. It may keep that input, too.
                let is_optional = matches!(literal.kind, LiteralKind::Negative(_)) || name == head;
                if !is_optional || judges || near.is_some() {
                    told.insert(name);
                    errors.push(empty(atom, "is read, but no rule or fact starts it", near));
                }
            }
        }
        if errors.len() == before
            && let Some(atom) = self.stalled(&started)
        {
            errors.push(empty(atom, "comes only from rules that wait for each other", None));
        }
        self.check_directives(&judging, errors);
    }

    /// A read of a relation that has rules, none of which can be the first to fire.
    fn stalled(&self, started: &FxHashSet<Text>) -> Option<&Atom> {
        let needs = |rule: &Clause| {
            let read = rule.positive_atoms().map(|atom| atom.relation.text);
            (rule.head.relation.text, read.filter(|name| started.contains(name)).collect())
        };
        let rules = self.rules.iter().map(needs).collect_vec();
        let derivable = derivable(self.given().into_iter().collect(), &rules);
        let mut read = self.rules.iter().flat_map(Clause::positive_atoms);
        read.find(|it| {
            started.contains(&it.relation.text) && !derivable.contains(&it.relation.text)
        })
    }

    fn check_directives(&self, judging: &FxHashSet<Text>, errors: &mut Findings) {
        let derived: FxHashSet<_> = self.rules.iter().map(|rule| rule.head.relation.text).collect();
        let outputs = self.directives.iter().flat_map(|directive| match &directive.kind {
            StatementKind::Output(names) => names.as_slice(),
            _ => &[],
        });
        for &Name { text, span } in outputs {
            let (cause, remedy) = if !derived.contains(&text) {
                (format!("no rule derives the output `{text}`"), "add a rule for it, or remove it")
            } else if judging.contains(&text) {
                let cause = format!("the output `{text}` serves only `pre` and `post`");
                (cause, "no node holds it: name a relation of the protocol")
            } else {
                continue;
            };
            let known = derived.iter().map(|name| name.as_str());
            let error = Diagnostic::new(Code::UnderivedOutput, cause, remedy);
            errors.push(error.at(span).suggest(&text, known));
        }
    }
}

fn empty(atom: &Atom, why: &str, near: Option<&str>) -> Diagnostic {
    let Name { text, span } = atom.relation;
    let first = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None => "give it facts from time 1 on, or name the file that has them.".to_owned(),
    };
    let remedy =
        format!("{first} If it is meant to be empty, add `#input {text}/{};`", atom.args.len());
    Diagnostic::new(Code::EmptyRelation, format!("`{text}` {why}"), remedy).at(span)
}
