//! Strings that match nothing and are nearly something else.

use std::cell::LazyCell;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Subject;
use super::domains::{Domain, look_alikes};
use super::given::Strings;
use super::occurrences::{Slot, node_column};
use crate::data::{Ordered, Text, Value};
use crate::program::{Comparator, Expr, RuleKind, Term};
use crate::syntax::ast::{NodeName, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Span, Spellings, is_misspelling, nearest, stem};

pub(super) fn check(subject: &Subject<'_>, errors: &mut Findings) {
    check_nodes(subject, subject.domains.at(Slot::Column(node_column())), errors);
    check_blocks(subject, errors);
    check_constants(subject, errors);
    for (_, domain) in subject.domains.iter() {
        let before = errors.len();
        check_tests(domain, errors);
        if errors.len() == before {
            check_look_alikes(subject, domain, errors);
            check_quotes(subject, domain, errors);
            check_untested(subject, domain, errors);
        }
    }
}

/// A string that meets the nodes, as an addressee or in a join, but misspells one.
fn check_nodes(subject: &Subject<'_>, domain: &Domain, errors: &mut Findings) {
    let nodes = || subject.given.nodes().keys().map(Text::as_str);
    let addressees = subject.rules().filter_map(|rule| match rule.kind {
        RuleKind::Asynchronous { addressee: Term::Const(value) } => value.as_text(),
        _ => None,
    });
    let addressees: FxHashSet<_> = addressees.collect();
    let spellings = spellings(subject.given.nodes());
    for (&text, &span) in domain.supplied.iter().filter(|(text, _)| !subject.is_node(**text)) {
        // A rule that names its addressee does nothing else, so even `node4` for `node3` is a slip.
        let in_series = || nodes().find(|node| stem(node) == stem(&text) && stem(node) != *node);
        let named = || nearest(&text, nodes()).or_else(in_series);
        let near = spellings.misspelt_by(&text).next().map(|(node, _)| node);
        let near = near.or_else(|| addressees.contains(&text).then(named)?);
        if let Some(near) = near {
            let [text, near] = [&*text, near].map(quoted);
            let cause = format!("{text} is no node, but is nearly the node {near}");
            let remedy = format!(
                "write {near}, or declare `#node {text}.`; to drop a message, send it to a name \
                 that is unlike any node"
            );
            errors.push(Diagnostic::new(Code::Misspelt, cause, remedy).at(span));
        }
    }
}

/// `#node sever { … }` beside `#node server, a.` makes one more node, and gives it the facts.
fn check_blocks(subject: &Subject<'_>, errors: &mut Findings) {
    let (mut listed, mut in_blocks) = (IndexSet::new(), IndexMap::new());
    for statement in subject.statements {
        let StatementKind::Nodes { names, facts } = &statement.kind else { continue };
        for NodeName { stem: written, .. } in names {
            let Ok(Value::Str(name)) = subject.scope.constants.value(written) else { continue };
            if facts.is_empty() {
                listed.insert(name);
            } else {
                in_blocks.entry(name).or_insert(written.span);
            }
        }
    }
    for (name, &span) in in_blocks.iter().filter(|(name, _)| !listed.contains(*name)) {
        let is_near = |other: &&Text| stem(name) != stem(other) && is_misspelling(name, other);
        if let Some(near) = listed.iter().find(is_near) {
            let [name, near] = [name, near].map(|text| quoted(text));
            let cause = format!("this makes a new node {name}, which is nearly the node {near}");
            let remedy =
                format!("write {near}; if it is another node, list it too: `#node {name}.`");
            errors.push(Diagnostic::new(Code::Misspelt, cause, remedy).at(span));
        }
    }
}

fn check_tests(domain: &Domain, errors: &mut Findings) {
    let unmatched = domain.tested.iter().filter(|(text, _)| !domain.supplied.contains_key(*text));
    let supplied = LazyCell::new(|| spellings(&domain.supplied));
    for (text, &span) in unmatched {
        // An input may bring any word, but hardly one that garbles another.
        let mut near = supplied.misspelt_by(text);
        if let Some((near, place)) = near.find(|(other, _)| !domain.open || is_garbled(text, other))
        {
            let [text, near] = [text.as_str(), near].map(quoted);
            let cause = format!("{text} matches nothing here, but is nearly {near}");
            let remedy = format!(
                "spell both alike; if they differ on purpose, give the fact `Sought({text}).` and \
                 join with `Sought(v)` here"
            );
            let error = Diagnostic::new(Code::Misspelt, cause, remedy).at(span);
            errors.push(error.label(place, format!("this has {near}")));
        }
    }
}

/// `goto("ilde")` in one head, where other heads have the "idle" that bodies look for.
fn check_untested(subject: &Subject<'_>, domain: &Domain, errors: &mut Findings) {
    if domain.tested.is_empty() {
        return;
    }
    // Data may well have both `carl` and `carol`.
    let is_data = |text| {
        let mut holders =
            subject.given.columns.iter().filter(|(_, it)| it.strings.contains_key(text));
        holders.any(|((relation, _), _)| !subject.scope.schema.relations[relation].derived)
    };
    let untested = domain.supplied.iter().filter(|(text, _)| {
        subject.written.contains(*text) && !domain.tested.contains_key(*text) && !is_data(*text)
    });
    let tested = LazyCell::new(|| spellings(&domain.tested));
    for (text, &span) in untested {
        let near = tested.misspelt_by(text).find(|(other, _)| {
            domain.supplied.contains_key(&Text::from(other))
                && (is_garbled(text, other) || text.eq_ignore_ascii_case(other))
        });
        if let Some((near, place)) = near {
            let [text, near] = [text.as_str(), near].map(quoted);
            let cause = format!("nothing looks for {text}, which is nearly {near}");
            let remedy = format!(
                "spell both alike; if they differ on purpose, name {text} in a body or a property"
            );
            let error = Diagnostic::new(Code::Misspelt, cause, remedy).at(span);
            errors.push(error.label(place, format!("this looks for {near}")));
        }
    }
}

/// Whether two near words differ by swapped letters, or by one that is dropped from the middle.
/// Words that differ on purpose tend to do so in another way, as `prepare` and `prepared` do.
fn is_garbled(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    a.chars().ordered().eq(b.chars().ordered())
        || (long.len() >= 5
            && long.len() == short.len() + 1
            && !long.starts_with(short)
            && !long.ends_with(short))
}

/// `$mode == "fsat"`, where the constant is "fast" and no comparison asks for that.
fn check_constants(subject: &Subject<'_>, errors: &mut Findings) {
    let tests = subject.clauses.iter().flat_map(|clause| &clause.body.comparisons);
    let tests = tests.filter(|test| matches!(test.comparator, Comparator::Eq | Comparator::Ne));
    let tests = tests.filter_map(|test| match (&test.left, &test.right) {
        (&Expr::Const(Value::Str(a)), &Expr::Const(Value::Str(b))) => Some((a, b, test.span)),
        _ => None,
    });
    let (equal, unequal): (Vec<_>, Vec<_>) = tests.partition(|(a, b, _)| a == b);
    let matched: FxHashSet<_> = equal.into_iter().map(|(text, ..)| text).collect();
    for (a, b, span) in unequal {
        if is_misspelling(&a, &b) && !matched.contains(&a) && !matched.contains(&b) {
            let cause =
                format!("this compares {} with {}, which is nearly it", quoted(&a), quoted(&b));
            let remedy = "spell both alike; if they differ on purpose, make them differ more";
            errors.push(Diagnostic::new(Code::Misspelt, cause, remedy).at(span));
        }
    }
}

/// Strings that differ only in how their accents or spaces are encoded, as those of two files may.
fn check_look_alikes(subject: &Subject<'_>, domain: &Domain, errors: &mut Findings) {
    for alike in look_alikes(&domain.supplied) {
        let mut pairs = alike.into_iter().tuple_windows();
        if let Some((a, b)) = pairs.find(|(a, b)| !are_told_apart(subject, [a.0, b.0])) {
            let texts = [a.0, b.0].map(|text| quoted(&text));
            let cause = format!("the strings {} and {} look alike, but differ", texts[0], texts[1]);
            let remedy = "spell both alike; if they differ on purpose, give both to one relation \
                          in the program, with the escapes shown here";
            let error = Diagnostic::new(Code::LookAlike, cause, remedy).at(a.1);
            errors.push(if a.1 == b.1 { error } else { error.label(b.1, "the other one") });
        }
    }
}

/// Whether the program gives both strings to one column, and shows how they differ by an escape.
fn are_told_apart(subject: &Subject<'_>, pair: [Text; 2]) -> bool {
    let sources = subject.scope.sources;
    let is_escaped = |span: &Span| sources.has(*span) && sources.text(*span).contains("\\u");
    subject.given.columns.values().any(|contents| {
        let spans = pair.map(|text| contents.strings.get(&text));
        pair.iter().all(|text| subject.written.contains(text))
            && spans.iter().all(Option::is_some)
            && spans.into_iter().flatten().any(is_escaped)
    })
}

/// Quotes are part of a cell in a `.facts` file, so `"ann"` there is not the `ann` of elsewhere.
fn check_quotes(subject: &Subject<'_>, domain: &Domain, errors: &mut Findings) {
    let supplied = &domain.supplied;
    let doubt = supplied.iter().find_map(|(&text, &span)| {
        let inner = Text::from_existing(text.strip_prefix('"')?.strip_suffix('"')?)?;
        let place = *supplied.get(&inner)?;
        let is_undeclared =
            subject.given.undeclared.iter().any(|it| it.first_row.file == span.file);
        (is_undeclared && place.file != span.file).then_some((inner, span, place))
    });
    if let Some((inner, span, place)) = doubt {
        let cause = format!("the quotes are part of this cell, so it is not {}", quoted(&inner));
        let remedy = "if they only enclose it, name the file `.tsv`; if they are meant, declare the \
                      columns, as in `#input R(string).`";
        let error = Diagnostic::new(Code::LookAlike, cause, remedy).at(span);
        errors.push(error.label(place, "this has it without quotes"));
    }
}

fn spellings(strings: &Strings) -> Spellings<Span> {
    Spellings::new(strings.iter().map(|(text, span)| (text.as_str(), *span)))
}

fn quoted(text: &str) -> String {
    Value::from(text).literal()
}
