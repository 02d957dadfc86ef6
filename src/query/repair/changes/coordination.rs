//! Holds a negation or an aggregate back until the messages that it depends on have all arrived.
//!
//! A message relation is *sealed*: each node tells each other what it will send of it, and the
//! addressee waits until it has heard from all, and has all that they listed. A node knows what it will
//! send at its first step, or else once the messages that its own sends depend on are sealed.
//!
//! For `vote(v) | y <- mine(v), Node(y).` and `lost() <- not vote(1).`, the second rule gets the guard
//! `vote_sealed()`, and these rules are added, with a `#persist` for what they collect:
//!
//! ```text
//! vote_due(y, v)            <- mine(v), Node(y).
//! vote_list(x, set<v1>) | y <- Start(), vote_due(y, v1), Id(x).
//! vote_none(x) | y          <- Start(), Node(y), not vote_due(y, _), Id(x).
//! vote_got(v1)              <- vote(v1).
//! vote_open()               <- Node(x), not vote_list(x, _), not vote_none(x).
//! vote_open()               <- vote_list(_, s), v1 in s, not vote_got(v1).
//! vote_sealed()@next        <- Id(_), not vote_open().
//! ```

use itertools::Itertools;

use super::written::{Written, addressee};
use super::{Change, RARER, Size};
use crate::data::{Relation, Text};
use crate::query::repair::version::Version;
use crate::syntax::ast::{ExprKind, Literal, LiteralKind, Rule};
use crate::syntax::{Span, listed};

/// For each rule that is not monotone, and for all of them at once.
pub(super) fn all(version: &Version, rules: &[Written<'_>]) -> Vec<Change> {
    let waiting = rules.iter().map(|rule| (rule, awaited(version, rule.rule)));
    let waiting = waiting.filter(|(_, messages)| !messages.is_empty()).collect_vec();
    let groups = waiting.chunks(1).chain((waiting.len() > 1).then_some(&waiting[..]));
    groups
        .cartesian_product([false, true])
        .filter_map(|(group, keeps)| hold_back(version, group, keeps))
        .collect()
}

/// With `keeps`, the messages themselves are persisted, and not only a record of them.
fn hold_back(
    version: &Version,
    rules: &[(&Written<'_>, Vec<Text>)],
    keeps: bool,
) -> Option<Change> {
    let (mut edits, mut lines, mut sealed) = (Vec::new(), Vec::new(), Vec::new());
    for (rule, messages) in rules {
        let guards = messages.iter().map(|message| format!("{message}_sealed()")).join(", ");
        edits.extend(rule.add(&guards, Size::Coordination)?.edits);
        for message in messages {
            seal(version, *message, keeps, &mut Vec::new(), (&mut sealed, &mut lines))?;
        }
    }
    let (site, last) =
        (rules[0].0.span, version.rules().filter(|(_, it)| it.nodes.is_none()).last()?.0);
    edits.push(version.below(last, &lines));
    let messages =
        rules.iter().flat_map(|(_, messages)| messages).unique().map(|it| format!("`{it}`"));
    let others =
        rules[1..].iter().map(|(rule, _)| format!("that of {}", version.program.cite(rule.span)));
    let held = listed(["this rule".to_owned()].into_iter().chain(others), "and");
    let instruction =
        format!("hold {held} back until every {} has arrived", listed(messages, "and"));
    Some(Change { edits, site, instruction, size: Size::Coordination, rarity: RARER })
}

/// The messages behind what the rule negates, or behind all that it reads if it aggregates.
fn awaited(version: &Version, rule: &Rule) -> Vec<Text> {
    let aggregates = rule.head.args.iter().any(|arg| matches!(arg.kind, ExprKind::Aggregate(..)));
    let read =
        rule.body.iter().filter(|it| aggregates || matches!(it.kind, LiteralKind::Negative(_)));
    messages_behind(version, read.filter_map(Literal::atom).map(|it| it.relation.text).collect())
}

/// The messages from which a node derives `relations`, with no other message in between.
fn messages_behind(version: &Version, mut relations: Vec<Text>) -> Vec<Text> {
    let mut done = 0;
    while let Some(&relation) = relations.get(done) {
        let local = rules_of(version, relation).filter(|(_, it)| addressee(it).is_none());
        let read =
            local.flat_map(|(_, it)| &it.body).filter_map(Literal::atom).map(|it| it.relation.text);
        relations = relations.into_iter().chain(read).unique().collect();
        done += 1;
    }
    relations.retain(|it| rules_of(version, *it).any(|(_, rule)| addressee(rule).is_some()));
    relations.into_iter().unique().collect()
}

fn rules_of(version: &Version, relation: Text) -> impl Iterator<Item = (Span, &Rule)> {
    version.rules().filter(move |(_, rule)| rule.head.relation.text == relation)
}

/// Adds the lines that derive `m_sealed()`. `None` if the message depends on itself: `path` has those that
/// wait for it.
fn seal(
    version: &Version,
    m: Text,
    keeps: bool,
    path: &mut Vec<Text>,
    (sealed, lines): (&mut Vec<Text>, &mut Vec<String>),
) -> Option<()> {
    if sealed.contains(&m) {
        return Some(());
    }
    (!path.contains(&m)).then(|| path.push(m))?;
    let program = &version.program;
    let (mut due, mut read) = (Vec::new(), Vec::new());
    for (_, rule) in rules_of(version, m) {
        let Some(to) = addressee(rule) else { continue };
        rule.nodes.is_none().then_some(())?;
        let args = [to].into_iter().chain(&rule.head.args).map(|arg| program.quote(arg.span));
        let body = rule.body.iter().map(|literal| program.quote(literal.span));
        due.push(format!("{m}_due({}) <- {}.", args.format(", "), body.format(", ")));
        read.extend(rule.body.iter().filter_map(Literal::atom).map(|it| it.relation.text));
    }
    let earlier = messages_behind(version, read);
    earlier.iter().try_for_each(|it| seal(version, *it, keeps, path, (sealed, lines)))?;
    let ready = match earlier.is_empty() {
        true => "Start()".to_owned(),
        false => earlier.iter().map(|it| format!("{it}_sealed()")).join(", "),
    };
    let arity = program.signature(Relation::new(&m)).arity;
    let values = (1..=arity).map(|column| format!("v{column}")).join(", ");
    let is_persisted = program.persisted().contains(&Relation::new(&m));
    let got = if keeps || is_persisted { m.to_string() } else { format!("{m}_got") };
    let kept = [format!("{m}_due"), format!("{m}_list"), format!("{m}_none")];
    let kept = kept.into_iter().chain((!is_persisted).then(|| got.clone()));
    lines.push(String::new());
    lines.push(format!(
        "// Each node lists the `{m}` that it sends. `{m}_sealed` says that all have arrived."
    ));
    lines.push(format!("#persist {}.", kept.format(", ")));
    lines.extend(due);
    let (list, listed, missing) = match arity {
        0 => {
            (format!("{m}_list(x) | y <- {ready}, {m}_due(y), Id(x)."), "x", format!("{m}_list(_)"))
        }
        _ => (
            format!("{m}_list(x, set<{values}>) | y <- {ready}, {m}_due(y, {values}), Id(x)."),
            "x, _",
            format!(
                "{m}_list(_, s), {} in s",
                if arity == 1 { values.clone() } else { format!("({values})") }
            ),
        ),
    };
    lines.push(list);
    lines.push(format!(
        "{m}_none(x) | y <- {ready}, Node(y), not {m}_due(y{}), Id(x).",
        ", _".repeat(arity)
    ));
    lines.extend((m != got.as_str()).then(|| format!("{got}({values}) <- {m}({values}).")));
    lines.push(format!("{m}_open() <- Node(x), not {m}_list({listed}), not {m}_none(x)."));
    lines.push(format!("{m}_open() <- {missing}, not {got}({values})."));
    lines.push(format!("{m}_sealed()@next <- Id(_), not {m}_open()."));
    sealed.extend(path.pop());
    Some(())
}
