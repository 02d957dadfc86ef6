//! Relations that can have no facts, and facts that misspell their relation.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Role, Subject};
use crate::data::Relation;
use crate::program::check::schema::{Schema, Usage};
use crate::program::graph::{Graph, derivable};
use crate::program::{Rule, RuleKind};
use crate::syntax::{Code, Diagnostic, Findings, Span, Spellings, nearest, stem};

pub(super) fn check(subject: &Subject<'_>, role: Role, errors: &mut Findings) {
    let schema = &subject.scope.schema;
    // A message may cause its own sending in an SZ-model, so such a cycle needs nothing to start it.
    let unstarted = unstarted(subject, |rule| !matches!(rule.kind, RuleKind::Asynchronous { .. }));
    let is_empty = |relation: &Relation| match schema.relations.get(relation) {
        Some(usage) => {
            !(usage.given || usage.input || usage.derived) || unstarted.contains(relation)
        }
        None => true,
    };
    let filled = || schema.relations.keys().filter(|it| !is_empty(it)).map(|it| it.name());

    for (&output, &span) in &schema.outputs {
        let usage = schema.relations.get(&output).copied().unwrap_or_default();
        if !usage.derived || unstarted.contains(&output) {
            let derived = filled().filter(|name| schema.usage(name).is_some_and(|it| it.derived));
            let near = nearest(output.name(), derived.take_while(|_| !errors.is_full()));
            errors.push(underived_output(output, &usage, near).at(span));
        }
    }
    for (&relation, usage) in schema.relations.iter().filter(|(relation, _)| is_empty(relation)) {
        let Some(span) = usage.read else { continue };
        if schema.outputs.contains_key(&relation) || (role == Role::Specification && !usage.derived)
        {
            continue;
        }
        let near = nearest(relation.name(), filled().take_while(|_| !errors.is_full()));
        // An input such as `not Refuses()` is a switch, and leaving it off is no slip.
        let is_switch = usage.arity == 0
            && usage.negated
            && relation.name().starts_with(char::is_uppercase)
            && near.is_none();
        if !is_switch {
            errors.push(empty_relation(relation, usage, near).at(span));
        }
    }
    if errors.is_empty() {
        check_unread(subject, schema, errors);
    }
}

/// The relations on a cycle of `cyclic` rules that no fact and no other rule starts, as with
/// `held()@next <- held().` alone. What merely depends on such a cycle is not among them.
fn unstarted(subject: &Subject<'_>, cyclic: fn(&Rule) -> bool) -> FxHashSet<Relation> {
    let components = Graph::positive(subject.rules().filter(|rule| cyclic(rule))).components();
    let needs = |rule| components.recursive_reads(rule).filter(|_| cyclic(rule)).collect();
    let rules = subject.rules().map(|rule| (rule.head.relation, needs(rule))).collect_vec();
    let given = subject.scope.schema.relations.iter().filter(|(_, it)| it.given || it.input);
    let started = derivable(given.map(|(relation, _)| *relation).collect(), &rules);
    rules.iter().map(|(head, _)| *head).filter(|head| !started.contains(head)).collect()
}

fn underived_output(output: Relation, usage: &Usage, near: Option<&str>) -> Diagnostic {
    let cause = match usage.derived {
        true => format!("rules only keep the output `{output}`, and none derives a first fact"),
        false => format!("no rule derives the output `{output}`"),
    };
    let remedy = match near {
        Some(near) => format!("did you mean `{near}`? If not, add a rule for `{output}`"),
        None if usage.given || usage.input => {
            "input is no part of an output: copy it to an output relation with a rule, or remove \
             it from `#output`"
                .to_owned()
        }
        None => "add a rule for it, or remove it from `#output`".to_owned(),
    };
    Diagnostic::new(Code::UnderivedOutput, cause, remedy)
}

fn empty_relation(relation: Relation, usage: &Usage, near: Option<&str>) -> Diagnostic {
    let cause = match usage.derived {
        true => {
            format!("`{relation}` is read, but rules only keep it, and nothing gives a first fact")
        }
        false => format!("`{relation}` is read, but never derived or given"),
    };
    let first = match near {
        None if relation.name().starts_with(Relation::POLICY_PREFIX) => {
            "for an input relation, `calm --policy` builds it in.".into()
        }
        Some(near) => format!("did you mean `{near}`?"),
        None => "give it facts or a rule.".into(),
    };
    let remedy =
        format!("{first} If it may be empty, declare `#input {relation}/{}.`", usage.arity);
    Diagnostic::new(Code::EmptyRelation, cause, remedy)
}

/// `Egde(2, 3).` beside `Edge(1, 2).`: facts that go nowhere, under nearly the name of a relation
/// that is read.
fn check_unread(subject: &Subject<'_>, schema: &Schema, errors: &mut Findings) {
    // With no `#output`, whatever is derived is an output. It goes nowhere only as far as the
    // properties are concerned.
    let has_properties = subject.clauses.iter().any(|clause| clause.rule.is_none());
    let is_output = |relation, usage: &Usage| {
        schema.outputs.contains_key(relation)
            || (schema.outputs.is_empty() && usage.derived && !has_properties)
    };
    // `voters(count<v>) <- voter(v).`
    let aggregated = subject.rules().filter(|rule| rule.head.has_aggregate());
    let aggregated: FxHashSet<_> = aggregated.map(|rule| rule.head.relation).collect();
    let unread = schema.relations.iter().filter(|&(relation, usage)| {
        usage.read.is_none()
            && !usage.input
            && !is_output(relation, usage)
            && !aggregated.contains(relation)
    });
    let unread: Vec<(Relation, usize, Span)> =
        unread.filter_map(|(&name, usage)| Some((name, usage.arity, usage.origin?))).collect();
    if unread.is_empty() {
        return;
    }
    let unstarted = unstarted(subject, |_| true);
    let used = schema.relations.iter().filter(|(other, usage)| {
        (usage.read.is_some() || schema.outputs.contains_key(*other)) && !other.is_built_in()
    });
    let used = Spellings::new(used.map(|(other, usage)| (other.name(), (*other, usage.arity))));
    let deductive = subject.rules().filter(|rule| rule.kind == RuleKind::Deductive);
    let reads =
        deductive.flat_map(|rule| rule.body.atoms().map(|it| (rule.head.relation, it.relation)));
    let reads: FxHashSet<_> = reads.collect();
    for (relation, arity, span) in unread {
        let name = relation.name();
        // `acks(x) <- ack(x).` names one thing after another.
        let is_named_after =
            |other: Relation| reads.contains(&(relation, other)) && name.contains(other.name());
        let is_meant = |&(other, other_arity): &(Relation, usize)| {
            other_arity == arity
                && (!are_kin(name, other.name()) && !is_named_after(other)
                    || unstarted.contains(&other))
        };
        if let Some((near, _)) = used.misspelt_by(name).find(|(_, other)| is_meant(other)) {
            let cause = format!("nothing reads `{name}`, which is nearly `{near}`");
            let keep = match schema.relations[&relation].derived {
                true => format!("name it in `#output {name}.`"),
                false => format!("declare `#input {name}/{arity}.`"),
            };
            let remedy = format!("write `{near}`; if it is another relation, {keep}");
            errors.push(Diagnostic::new(Code::Misspelt, cause, remedy).at(span));
        }
    }
}

/// Whether two relations are named as `Edge` and `edge`, `ack` and `ack2`, or `vote`, `voter` and
/// `voted` are: alike on purpose.
fn are_kin(a: &str, b: &str) -> bool {
    let (a, b) = (stem(a).to_lowercase(), stem(b).to_lowercase());
    let is_form = |a: &str, b: &str| {
        let root = a.strip_suffix('e').unwrap_or(a);
        matches!(b.strip_prefix(root), Some("ed" | "er")) || (a, b) == ("send", "sent")
    };
    a == b || is_form(&a, &b) || is_form(&b, &a)
}
