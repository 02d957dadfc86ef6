//! The statements of a Molly program, checked for what both translations assume.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::build::{self, frozen, time_of};
use super::escapes::unescape;
use super::{CLOCK, CRASH, NODE, POST, PRE};
use crate::data::{Relation, Text};
use crate::program::{Program, reachable};
use crate::syntax::ast::{
    Atom, Expr, Literal, LiteralKind, Name, Rule, RuleOrigin, Statement, StatementKind, Suffix,
};
use crate::syntax::{Code, Diagnostic, Findings, Sources, Span, counted};

/// A program in Molly's dialect. Every atom has a column 0, and every fact a time.
pub(crate) struct Clauses<'a> {
    pub(super) sources: &'a Sources,
    pub(super) nodes: &'a [Text],
    pub(super) rules: Vec<Clause>,
    pub(super) facts: Vec<(Atom, i64)>,
    /// `#output`, `#require` and `#only`, which Molly lacks and `check` can use.
    pub(super) directives: Vec<Statement>,
    /// The relations that `#input` allows to be empty.
    pub(super) inputs: Vec<Name>,
}

pub(super) struct Clause {
    /// It has no suffix.
    pub(super) head: Atom,
    pub(super) timing: Timing,
    /// The only suffixes are absolute times, and wildcards under `notin` are spelled `_`.
    pub(super) body: Vec<Literal>,
    /// The body with the names of those wildcards.
    pub(super) written: Vec<Literal>,
    /// Column 0 of the first body atom: where the rule fires.
    pub(super) location: Expr,
    /// It fires also where `location` is no node, as it only serves a rule that does.
    pub(super) is_auxiliary: bool,
    pub(super) span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    Now,
    Next,
    Async,
}

impl<'a> Clauses<'a> {
    /// The clauses, if they are well formed, safe and stratified. `nodes` are distinct.
    pub(crate) fn new(
        sources: &'a Sources,
        nodes: &'a [Text],
        statements: Vec<Statement>,
        errors: &mut Findings,
    ) -> Option<Self> {
        let (rules, facts, directives, inputs) = Default::default();
        let mut clauses = Self { sources, nodes, rules, facts, directives, inputs };
        for statement in statements {
            errors.ok(clauses.add(statement));
        }
        // Checked once as they stand, so that no error is told of a rule that a translation adds.
        clauses.plain(errors).map(|_| clauses)
    }

    /// The clauses as they stand, with column 0 as a plain value.
    pub(crate) fn plain(&self, errors: &mut Findings) -> Option<Program> {
        let rules = self.rules.iter().map(Clause::untranslated);
        let facts = self.facts.iter().map(|(fact, _)| build::fact(fact.clone()));
        build::checked(self.sources, &rules.chain(facts).collect_vec(), errors)
    }

    fn add(&mut self, statement: Statement) -> Result<(), Diagnostic> {
        match statement.kind {
            StatementKind::Rule(rule) => self.rules.push(Clause::new(rule, statement.span)?),
            StatementKind::Fact(mut fact) => {
                check_head(&fact)?;
                fact.args.iter_mut().try_for_each(unescape)?;
                let time = time_of(&fact).ok_or_else(|| {
                    let remedy = "add `@1`, and keep the fact with an `@next` rule";
                    misplaced("a fact needs the time at which it holds", remedy).at(statement.span)
                })?;
                if let Some(name) = fact.args.iter().flat_map(Expr::names).next() {
                    let remedy = format!("write \"{}\" if it is a string", name.text);
                    return Err(misplaced("a fact has no variables", &remedy).at(name.span));
                }
                self.facts.push((Atom { suffix: None, ..fact }, time));
            }
            StatementKind::Output(_) | StatementKind::Require(_) | StatementKind::Only(_) => {
                self.directives.push(statement);
            }
            StatementKind::Input(inputs) => self.inputs.extend(inputs.iter().map(|it| it.name)),
            _ => {
                let remedy = "it takes only `#input`, `#output`, `#require` and `#only`; `--nodes` \
                              names the nodes";
                let cause = "Molly's dialect has no such directive";
                return Err(misplaced(cause, remedy).at(statement.span));
            }
        }
        Ok(())
    }

    /// The heads, and then the facts.
    pub(super) fn definitions(&self) -> impl Iterator<Item = &Atom> {
        self.rules.iter().map(|rule| &rule.head).chain(self.facts.iter().map(|(fact, _)| fact))
    }

    /// `roots`, and the relations that they depend on through the rules that `follow` picks.
    pub(super) fn upstream(
        &self,
        roots: impl IntoIterator<Item = Text>,
        follow: impl Fn(&Clause) -> bool,
    ) -> FxHashSet<Text> {
        let rules = self.rules.iter().filter(|rule| follow(rule));
        let edges = rules.flat_map(|rule| {
            rule.atoms().map(|atom| (rule.head.relation.text, atom.relation.text))
        });
        reachable(roots.into_iter().collect(), edges.collect())
    }

    /// `<node>(n)` for each node.
    pub(super) fn node_facts(&self) -> impl Iterator<Item = Statement> {
        let span = Span::default();
        let fact = move |name: &Text| build::atom(NODE, [build::string(*name, span)], span);
        self.nodes.iter().map(fact).map(build::fact)
    }

    /// The facts of `p@k`, for each `p(…)@k` that is given and that one of `rules` reads.
    pub(super) fn frozen_facts<'r>(
        &self,
        rules: impl IntoIterator<Item = &'r Clause>,
    ) -> impl Iterator<Item = Statement> {
        let read: FxHashSet<_> =
            absolute_reads(rules).map(|(atom, time)| (atom.relation.text, time)).collect();
        let facts = self.facts.iter();
        let facts = facts.filter(move |(fact, time)| read.contains(&(fact.relation.text, *time)));
        facts.map(|(fact, time)| build::fact(build::renamed(fact, &frozen(fact, *time))))
    }

    /// Whether the program has `pre` and `post`. It is an error to have one, or two that differ in
    /// width, since no run could then fail.
    pub(super) fn has_assertion(&self) -> Result<bool, Diagnostic> {
        let find = |name| self.definitions().find(|atom| atom.relation.text == name);
        let lone = |atom: &Atom, lacking| {
            let cause = format!("the program has `{}`, but no `{lacking}`", atom.relation.text);
            let remedy = format!("add rules for `{lacking}`, or name the file that has them");
            Diagnostic::new(Code::Assertion, cause, remedy).at(atom.relation.span)
        };
        match (find(PRE), find(POST)) {
            (None, None) => Ok(false),
            (Some(pre), None) => Err(lone(pre, POST)),
            (None, Some(post)) => Err(lone(post, PRE)),
            (Some(pre), Some(post)) if pre.args.len() == post.args.len() => Ok(true),
            (Some(pre), Some(post)) => {
                let cause = "`pre` and `post` differ in width, so no tuple can be in both";
                let error = Diagnostic::new(Code::Assertion, cause, "give them the same columns");
                Err([post, pre].iter().fold(error, |error, atom| {
                    error.label(atom.relation.span, counted(atom.args.len(), "column"))
                }))
            }
        }
    }
}

/// Each `p` and `k` of which one of `rules` reads `p(…)@k`, with its first atom.
pub(super) fn absolute_reads<'r>(
    rules: impl IntoIterator<Item = &'r Clause>,
) -> impl Iterator<Item = (&'r Atom, i64)> {
    let atoms = rules.into_iter().flat_map(Clause::atoms);
    let reads = atoms.filter_map(|atom| Some((atom, time_of(atom)?)));
    reads.unique_by(|(atom, time)| (atom.relation.text, *time))
}

impl Clause {
    fn new(Rule { mut head, mut body, .. }: Rule, span: Span) -> Result<Self, Diagnostic> {
        let timing = timing(head.suffix.take())?;
        body.iter().filter_map(Literal::atom).try_for_each(check_atom)?;
        check_head(&head)?;
        for operand in head.args.iter_mut().chain(body.iter_mut().flat_map(build::operands_mut)) {
            operand.names().into_iter().try_for_each(check_variable)?;
            unescape(operand)?;
        }
        for atom in body.iter_mut().filter_map(build::atom_mut) {
            // Molly reads `@next` and `@async` in a body as if they were not there.
            if time_of(atom).is_none() {
                self::timing(atom.suffix.take())?;
            }
        }
        let first = body.iter().find_map(Literal::atom).ok_or_else(|| {
            let remedy = "add one: a rule fires at the node in column 0 of its first atom";
            misplaced("this body has no atom", remedy).at(span)
        })?;
        let (location, written) = (first.args[0].clone(), body.clone());
        let mut clause = Self { head, timing, body, written, location, is_auxiliary: false, span };
        clause.spell_wildcards()?;
        clause.check_own_absence()?;
        Ok(clause)
    }

    /// `head :- read;`, on behalf of the rule at `span`.
    pub(super) fn auxiliary(head: Atom, read: Atom, span: Span) -> Self {
        let (location, body) = (read.args[0].clone(), vec![build::positive(read)]);
        let (timing, written) = (Timing::Now, body.clone());
        Self { head, timing, body, written, location, is_auxiliary: true, span }
    }

    /// Molly does not check strata, so its users write `p(X) :- q(X), notin p(X);`.
    fn check_own_absence(&self) -> Result<(), Diagnostic> {
        let is_head = |atom: &Atom| {
            (atom.relation.text, atom.args.len()) == (self.head.relation.text, self.head.args.len())
                && atom.suffix.is_none()
                && atom.args.iter().zip(&self.head.args).all(|(one, other)| build::same(one, other))
        };
        let negates_head =
            |it: &&Literal| matches!(&it.kind, LiteralKind::Negative(atom) if is_head(atom));
        match self.body.iter().find(negates_head).filter(|_| self.timing == Timing::Now) {
            Some(literal) => {
                let cause = "this rule derives a fact only if that same fact is absent";
                let remedy =
                    "drop this `notin`: to derive a fact that already holds changes nothing";
                Err(Diagnostic::new(Code::Unstratified, cause, remedy).at(literal.span))
            }
            None => Ok(()),
        }
    }

    pub(super) fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.body.iter().filter_map(Literal::atom)
    }

    pub(super) fn positive_atoms(&self) -> impl Iterator<Item = &Atom> {
        let positive = |literal: &&Literal| matches!(literal.kind, LiteralKind::Positive(_));
        self.body.iter().filter(positive).filter_map(Literal::atom)
    }

    /// How often the variable occurs.
    pub(super) fn occurrences(&self, name: Text) -> usize {
        let operands = self.head.args.iter().chain(self.body.iter().flat_map(Literal::operands));
        operands.flat_map(Expr::names).filter(|other| other.text == name).count()
    }

    /// The body over one database of all nodes' facts: it reads `p@k` for `p(…)@k`, and fires only
    /// at a node. An addressee must be a node too.
    pub(super) fn global_body(&self) -> Vec<Literal> {
        let mut body = self.body.clone();
        for atom in body.iter_mut().filter_map(build::atom_mut) {
            if let Some(time) = time_of(atom) {
                *atom = build::renamed(atom, &frozen(atom, time));
            }
        }
        let addressee = (self.timing == Timing::Async).then(|| &self.head.args[0]);
        let location = (!self.is_auxiliary).then_some(&self.location);
        let nodes = location.into_iter().chain(addressee).filter(|at| !build::is_any(at));
        body.extend(nodes.map(|at| build::positive(build::atom(NODE, [at.clone()], at.span))));
        body
    }

    fn untranslated(&self) -> Statement {
        let mut body = self.global_body();
        for (literal, written) in body.iter_mut().zip(&self.body) {
            if let Some((atom, written)) = build::atom_mut(literal).zip(written.atom()) {
                atom.relation = written.relation;
            }
        }
        let head = match self.timing {
            Timing::Now => self.head.clone(),
            Timing::Next | Timing::Async => build::suffixed(self.head.clone(), Suffix::Next),
        };
        self.translated(head, body)
    }

    /// The native rule that stands for this one. It counts as written if its relation was.
    pub(super) fn translated(&self, head: Atom, body: Vec<Literal>) -> Statement {
        let is_added = Relation::new(&head.relation.text).is_auxiliary();
        let origin = if is_added { RuleOrigin::Generated } else { RuleOrigin::Written };
        Statement { kind: StatementKind::Rule(Rule::new(head, body, origin)), span: self.span }
    }
}

fn timing(suffix: Option<(Suffix, Span)>) -> Result<Timing, Diagnostic> {
    match suffix {
        None => Ok(Timing::Now),
        Some((suffix, _)) if suffix.is_next() => Ok(Timing::Next),
        Some((Suffix::At(at), _)) if at.name() == Some("async".into()) => Ok(Timing::Async),
        Some((_, span)) => {
            let remedy = "a head takes `@next` or `@async`, and a fact or a body atom a time: `@1`";
            Err(misplaced("this cannot follow the atom", remedy).at(span))
        }
    }
}

fn check_variable(Name { text, span }: Name) -> Result<(), Diagnostic> {
    let (code, cause, remedy) = match text.as_str() {
        "NRESERVED" | "MRESERVED" => (
            Code::BuiltIn,
            format!("`{text}` is the variable that Molly adds to each rule for the time"),
            "choose another name; to know the time, count it with an `@next` rule",
        ),
        _ if text.starts_with(char::is_lowercase) => (
            Code::WrongValue,
            format!("`{text}` is neither a variable nor a string"),
            "start a variable with a capital, and put a string in double quotes",
        ),
        _ => return Ok(()),
    };
    Err(Diagnostic::new(code, cause, remedy).at(span))
}

/// Checks a head or a fact.
fn check_head(atom: &Atom) -> Result<(), Diagnostic> {
    if atom.relation.text == CLOCK {
        let cause = "`clock` is built in, and in Molly its facts decide where rules fire";
        let error = Diagnostic::new(Code::BuiltIn, cause, "choose another name");
        return Err(error.at(atom.relation.span));
    }
    check_atom(atom)
}

fn check_atom(atom: &Atom) -> Result<(), Diagnostic> {
    let name = atom.relation.text;
    let (code, cause, remedy) = match (name.as_str(), atom.args.len()) {
        (CRASH | CLOCK, 3) => return Ok(()),
        (CRASH | CLOCK, _) => (
            Code::Arity,
            format!("`{name}` is built in, and has 3 columns"),
            "write `crash(Observer, Node, Time)` or `clock(From, To, SendTime)`",
        ),
        ("Id" | "Node" | "All" | "Start", _) => {
            (Code::BuiltIn, format!("`{name}` is a reserved name"), "spell it in lower case")
        }
        ("include", 0) => (
            Code::Syntax,
            "`include` takes a path in double quotes".to_owned(),
            r#"write `include "file.ded";`"#,
        ),
        (_, 0) => (
            Code::Arity,
            format!("`{name}` has no column here"),
            "column 0 of every relation is a location",
        ),
        _ => return Ok(()),
    };
    Err(Diagnostic::new(code, cause, remedy).at(atom.relation.span))
}

fn misplaced(cause: &str, remedy: &str) -> Diagnostic {
    Diagnostic::new(Code::Misplaced, cause, remedy)
}

pub(super) fn reads_clock(atom: &Atom) -> Diagnostic {
    let why = "nodes share no clock, and a message may take any time";
    not_local("this rule reads `clock`", why).at(atom.relation.span)
}

pub(super) fn not_local(cause: &str, why: &str) -> Diagnostic {
    let cause = format!("{cause}, which has no meaning on an asynchronous network");
    Diagnostic::new(Code::NotLocal, cause, format!("{why}; `dedalus-sm faults` runs it as it is"))
}
