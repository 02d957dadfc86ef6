//! The Dedalus rules that stand for a transducer's queries.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Query, Role, Translator};
use crate::data::{Relation, Text};
use crate::syntax::Span;
use crate::syntax::ast::{
    Atom, Expr, ExprKind, Literal, LiteralKind, Name, Persisted, Rule, RuleOrigin, Statement,
    StatementKind, Suffix,
};

impl Translator<'_> {
    /// Whether the answers of the query are needed within the transition, so that its rules stay as they are.
    fn is_helper(&self, query: Query, relation: Text) -> bool {
        let is_read = |head: &Atom| self.read.contains(&head.relation.text);
        self.queries.get(&(query, relation)).is_some_and(is_read)
            || query.role() == Role::Memory && self.queries.contains_key(&(Query::Delete, relation))
    }

    pub(super) fn rule(&self, rule: Rule) -> Rule {
        let Some((query, relation)) =
            Query::of(&rule.head.relation.text).filter(|(query, of)| !self.is_helper(*query, *of))
        else {
            return rule;
        };
        let spell = |spans: &mut dyn Iterator<Item = Span>| {
            spans.map(|span| self.sources.quote(span)).join(", ")
        };
        let (body, written) = (spell(&mut rule.body.iter().map(|it| it.span)), rule.body.len());
        let mut rule = self.acting(query, relation, rule);
        let (suffix, addressee) = match &rule.head.suffix {
            Some((Suffix::To(to), _)) => {
                let to =
                    to.name().map_or_else(|| self.sources.quote(to.span), |name| name.to_string());
                (format!(" | {to}"), to)
            }
            _ => ("@next".to_owned(), String::new()),
        };
        let guard = if rule.body.len() > written {
            format!(", Neighbor({addressee})")
        } else {
            String::new()
        };
        rule.translation = Some(format!(
            "{relation}({}){suffix} <- {body}{guard}",
            spell(&mut rule.head.args.iter().map(|it| it.span))
        ));
        rule
    }

    /// A rule for the answer of a query, as one that keeps or sends that answer.
    fn acting(&self, query: Query, relation: Text, mut rule: Rule) -> Rule {
        let span = rule.head.relation.span;
        rule.head.relation.text = relation;
        if query != Query::Send {
            rule.head.suffix = Some((Suffix::Next, span));
            return rule;
        }
        let is_epidemic = self.is_epidemic == Some(true);
        let addressee =
            if is_epidemic { fresh_variable(&rule, span) } else { rule.head.args.remove(0) };
        // An addressee that the body does not bind must stay unsafe.
        if is_epidemic || self.is_routed && addressee.name().is_none_or(|it| binds(&rule, it)) {
            let atom = Atom {
                relation: Name { text: Relation::neighbor().name().into(), span },
                args: vec![addressee.clone()],
                suffix: None,
            };
            rule.body.push(Literal { kind: LiteralKind::Positive(atom), span });
        }
        rule.head.suffix = Some((Suffix::To(addressee), span));
        rule
    }

    /// The statements that carry a relation from one transition to the next. They have the span of its declaration.
    pub(super) fn upkeep(&self, relation: Text, role: Role, span: Span) -> Vec<Statement> {
        let Some((query, head)) =
            role.query().and_then(|query| Some((query, self.queries.get(&(query, relation))?)))
        else {
            return Vec::new();
        };
        let atom = |suffix: &str| {
            let args = (1..=head.args.len())
                .map(|at| Expr::leaf(ExprKind::Name(format!("x{at}").into()), span));
            Atom {
                relation: Name { text: format!("{relation}{suffix}").into(), span },
                args: args.collect(),
                suffix: None,
            }
        };
        let rule = |body: Vec<LiteralKind>| {
            let body = body.into_iter().map(|kind| Literal { kind, span }).collect();
            StatementKind::Rule(self.acting(
                query,
                relation,
                Rule::new(atom(""), body, RuleOrigin::Generated),
            ))
        };
        let (old, answer) =
            (LiteralKind::Positive(atom("")), LiteralKind::Positive(atom(query.suffix())));
        let kinds = if role == Role::Memory && self.queries.contains_key(&(Query::Delete, relation))
        {
            // A fact that is both inserted and deleted stays as it was.
            let spared = LiteralKind::Negative(atom(Query::Delete.suffix()));
            [[answer.clone(), spared.clone()], [old.clone(), spared], [old, answer]]
                .map(|body| rule(body.into()))
                .into()
        } else {
            let kept = (role != Role::Message).then(|| {
                StatementKind::Persist(vec![Persisted {
                    name: Name { text: relation, span },
                    columns: None,
                }])
            });
            self.is_helper(query, relation)
                .then(|| rule(vec![answer]))
                .into_iter()
                .chain(kept)
                .collect_vec()
        };
        kinds.into_iter().map(|kind| Statement { kind, span }).collect()
    }
}

fn binds(rule: &Rule, variable: Text) -> bool {
    use LiteralKind::{Equation, Member, Positive};
    let binding = rule
        .body
        .iter()
        .filter(|it| matches!(it.kind, Positive(_) | Equation(..) | Member(true, ..)));
    binding.flat_map(Literal::operands).flat_map(Expr::names).any(|name| name.text == variable)
}

/// It is too short to be taken for a misspelling of another.
fn fresh_variable(rule: &Rule, span: Span) -> Expr {
    let operands = rule.body.iter().flat_map(Literal::operands).chain(&rule.head.args);
    let taken: FxHashSet<_> =
        operands.flat_map(Expr::names).map(|name| name.text.to_lowercase()).collect();
    let mut names = ["y".to_owned()].into_iter().chain((1..).map(|number| format!("y{number}")));
    let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
    Expr::leaf(ExprKind::Name(name.into()), span)
}
