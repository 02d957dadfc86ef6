//! Reads a transducer's schema, and refuses what does not fit it.

use super::{Query, Role, Translator};
use crate::data::{Relation, Text};
use crate::syntax::ast::{Atom, Declaration, Form, Literal, Name, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Span};

fn refusal(span: Span, cause: impl Into<String>, remedy: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Transducer, cause.into(), remedy.into()).at(span)
}

impl Translator<'_> {
    pub(super) fn declare(
        &mut self,
        Statement { kind, span }: &Statement,
    ) -> Result<(), Diagnostic> {
        let (role, names) = match kind {
            StatementKind::Input(inputs) => {
                (Role::Input, inputs.iter().map(|it| it.name).collect())
            }
            StatementKind::Output(names) => (Role::Output, names.clone()),
            StatementKind::Transducer(Declaration::Messages(names)) => {
                (Role::Message, names.clone())
            }
            StatementKind::Transducer(Declaration::Memory(names)) => (Role::Memory, names.clone()),
            StatementKind::Transducer(manner) => {
                let is_epidemic = matches!(manner, Declaration::Epidemic);
                return match self.is_epidemic.replace(is_epidemic) == Some(!is_epidemic) {
                    true => Err(refusal(
                        *span,
                        "a transducer is epidemic or addressing, and not both",
                        "keep one",
                    )),
                    false => Ok(()),
                };
            }
            _ => return Ok(()),
        };
        for name in names {
            self.refuse_own_neighbor(&name)?;
            let (first, place) = *self.roles.entry(name.text).or_insert((role, *span));
            if first != role {
                let cause = format!(
                    "`{}` is in both `{}` and `{}`",
                    name.text,
                    first.directive(),
                    role.directive()
                );
                return Err(refusal(name.span, cause, "give each its own name")
                    .label(place, "the other one"));
            }
        }
        Ok(())
    }

    fn role(&self, name: Text) -> Option<Role> {
        self.roles.get(&name).map(|(role, _)| *role)
    }

    /// Refuses what a transducer cannot have, and notes its queries.
    pub(super) fn admit(&mut self, statement: &Statement) -> Result<(), Diagnostic> {
        for Atom { relation, .. } in statement.facts() {
            let filled = match self.role(relation.text) {
                Some(role) => role.query(),
                None => Query::of(&relation.text).map(|it| it.0),
            };
            if let Some(query) = filled {
                let cause = format!(
                    "only input is given, and the relations of `{}` start empty",
                    query.role().directive()
                );
                return Err(refusal(
                    relation.span,
                    cause,
                    format!("give an input relation, and read it in a `{}` rule", query.suffix()),
                ));
            }
            self.refuse_own_neighbor(relation)?;
        }
        let rule = match &statement.kind {
            StatementKind::Rule(rule) => rule,
            StatementKind::Persist(_) => {
                return Err(refusal(
                    statement.span,
                    "a transducer has no `#persist`",
                    "declare the relation with `#memory`, and fill it by an `_ins` rule",
                ));
            }

            _ => return Ok(()),
        };
        let Name { text: name, span } = rule.head.relation;
        self.refuse_own_neighbor(&rule.head.relation)?;
        self.read.extend(rule.body.iter().filter_map(Literal::atom).map(|it| it.relation.text));
        if rule.head.suffix.is_some() || rule.form == Form::Deletion {
            let remedy = "end the relation's name with `_out`, `_ins`, `_del` or `_snd`; or leave out `--dialect transducer`";
            return Err(refusal(
                rule.head.suffix.as_ref().map_or(span, |it| it.1),
                "the head of a transducer's rule has no `@next`, `|` or `not`",
                remedy,
            ));
        }
        if let Some(role) = self.role(name) {
            let remedy = role.query().map_or("choose another name".to_owned(), |query| {
                format!("write `{name}{}`", query.suffix())
            });
            return Err(refusal(
                span,
                format!("`{name}` is in `{}`, so it is no helper", role.directive()),
                remedy,
            ));
        }
        let Some((query, relation)) = Query::of(&name) else { return Ok(()) };
        if self.role(relation) != Some(query.role()) {
            let directive = query.role().directive();
            let known = self
                .roles
                .iter()
                .filter(|(_, it)| it.0 == query.role())
                .map(|(name, _)| name.as_str());
            let remedy =
                format!("add `{directive} {relation}.`, or choose another name for a helper");
            return Err(refusal(span, format!("`{relation}` is not in `{directive}`"), remedy)
                .suggest(&relation, known));
        }
        match (query, self.is_epidemic) {
            (Query::Send, None) => {
                return Err(refusal(
                    span,
                    "nothing says where a message goes",
                    "add `#epidemic.` to send it to every neighbour, or `#addressing.` to send it to the node in its first column",
                ));
            }
            (Query::Send, Some(false)) if rule.head.args.is_empty() => {
                return Err(refusal(
                    span,
                    "this message has no addressee",
                    format!("write `{name}(y)`, or use `#epidemic`"),
                ));
            }
            _ => {}
        }
        self.queries.entry((query, relation)).or_insert_with(|| rule.head.clone());
        Ok(())
    }

    fn refuse_own_neighbor(&self, name: &Name) -> Result<(), Diagnostic> {
        match Relation::new(&name.text) == Relation::neighbor() {
            true => Err(Diagnostic::new(
                Code::BuiltIn,
                "in a transducer, `Neighbor` is built in, so it cannot be given or derived",
                "choose another name; `#edge` gives the graph",
            )
            .at(name.span)),
            false => Ok(()),
        }
    }

    /// A declared relation that nothing fills is likely misspelt, and so is a transducer with no output.
    pub(super) fn require_queries(&self) -> Result<(), Diagnostic> {
        for (name, (role, span)) in &self.roles {
            if let Some(query) =
                role.query().filter(|query| !self.queries.contains_key(&(*query, *name)))
            {
                let remedy = format!("add one, or remove `{name}` from `{}`", role.directive());
                return Err(refusal(
                    *span,
                    format!("no rule has the head `{name}{}`", query.suffix()),
                    remedy,
                ));
            }
        }
        match self.roles.values().any(|(role, _)| *role == Role::Output) {
            true => Ok(()),
            false => Err(Diagnostic::new(
                Code::Transducer,
                "the transducer has no output",
                "add `#output T.` and a rule for `T_out`; or leave out `--dialect transducer`",
            )),
        }
    }
}
