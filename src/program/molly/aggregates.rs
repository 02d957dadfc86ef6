//! Molly's aggregates, as rules whose aggregates have the native meaning.
//!
//! Molly gathers the matches of all aggregate rules of a head in one table, at the time and place
//! of the head, and aggregates that table. So the rules of one head share their matches, and so do
//! all who send to one addressee:
//!
//! ```text
//! c(N, count<X>) :- p(N, X);       <c_matches>(N, X) :- p(N, X);
//! c(N, count<X>) :- q(N, X);       <c_matches>(N, X) :- q(N, X);
//!                                  c(N, count<X>) :- <c_matches>(N, X);
//! ```
//!
//! Each aggregate ranges over the distinct tuples of all the head's aggregated columns:
//!
//! ```text
//! s(N, count<W>, sum<V>)           s(N, count<W, V>, sum<V, W>)
//! ```

use std::collections::HashMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::build;
use super::clauses::{Clause, Clauses, Timing, not_local};
use crate::data::{Order, Text};
use crate::syntax::ast::{Atom, Expr, ExprKind};
use crate::syntax::{Code, Diagnostic, Findings};

/// Molly keeps up to this many variables of a rule, with those for time, in the order in which they
/// occur. It puts more in the order of a hash of their names.
const MOST_IN_ORDER: usize = 4;

impl Clauses<'_> {
    pub(super) fn lower_aggregates(&mut self, errors: &mut Findings) {
        let aggregating = self.rules.iter().filter(|rule| rule.aggregates());
        let heads = aggregating.into_group_map_by(|rule| rule.head.relation.text);
        for rule in self.rules.iter().filter(|rule| rule.aggregates()) {
            errors.ok(check_sharing(heads[&rule.head.relation.text][0], rule));
        }
        let reads = self.rules.iter().flat_map(Clause::atoms);
        for atom in self.definitions().chain(reads).unique_by(|atom| atom.relation.text) {
            errors.ok(check_name(atom, &heads));
        }
        let sizes: FxHashMap<_, _> = heads.into_iter().map(|(name, it)| (name, it.len())).collect();
        for rule in std::mem::take(&mut self.rules) {
            if rule.aggregates() && (sizes[&rule.head.relation.text] > 1 || rule.merges_senders()) {
                self.rules.extend(rule.split());
            } else {
                self.rules.push(rule);
            }
        }
        self.rules.iter_mut().for_each(|rule| range_over_tuples(&mut rule.head));
    }

    /// Refuses the aggregates over what several messages bring at one tick.
    pub(super) fn check_sent_aggregates(&self, errors: &mut Findings) {
        let aggregating = || self.rules.iter().filter(|rule| rule.aggregates());
        let sizes = aggregating().counts_by(|rule| rule.head.relation.text);
        for rule in aggregating().filter(|rule| rule.timing == Timing::Async) {
            if sizes[&rule.head.relation.text] > 1 || rule.merges_senders() {
                let cause = "this aggregate is taken at the addressee, over all that arrives at \
                             one tick";
                let why = "aggregate in a rule of its own: at the sender before it sends, or at \
                           the addressee over what it has kept";
                errors.push(not_local(cause, why).at(rule.head.relation.span));
            }
        }
    }
}

impl Clause {
    fn aggregates(&self) -> bool {
        self.head.args.iter().any(is_aggregate)
    }

    /// The head's columns that are no aggregates.
    fn group(&self) -> impl Iterator<Item = &Expr> {
        self.head.args.iter().filter(|arg| !is_aggregate(arg))
    }

    /// Whether several nodes may send to one group.
    fn merges_senders(&self) -> bool {
        self.timing == Timing::Async
            && !matches!(self.location.kind, ExprKind::Str(_))
            && !self.group().any(|arg| build::same(arg, &self.location))
    }

    /// A rule that gathers the matches, and one that aggregates them.
    fn split(self) -> [Self; 2] {
        let Atom { relation, args, .. } = &self.head;
        let matches = |head: &Atom| {
            let group = head.args.iter().filter(|arg| !is_aggregate(arg));
            let columns = group.chain(aggregated(head)).cloned();
            build::atom(&format!("<{}_matches>", relation.text), columns, relation.span)
        };
        // The first rule does the arithmetic of the head.
        let args = args.iter().enumerate().map(|(at, arg)| match arg.kind {
            ExprKind::Binary(..) => build::variable(&format!("<{at}>"), arg.span),
            _ => arg.clone(),
        });
        let head = build::atom(&relation.text, args, relation.span);
        let (read, gathered) = (matches(&head), matches(&self.head));
        let total = Self::auxiliary(head, read, self.span);
        [Self { head: gathered, ..self }, total]
    }

    /// Where Molly's table of matches has the aggregated variables. `None` if Molly cannot run the
    /// rule, since it has `@next`, or a constant or arithmetic in its head.
    fn layout(&self) -> Option<Layout> {
        let group = self.group().map(Expr::name);
        let group: Vec<_> = group.collect::<Option<_>>().filter(|_| self.timing != Timing::Next)?;
        let in_body = self.atoms().flat_map(|atom| &atom.args).flat_map(Expr::names);
        let others = in_body.map(|name| name.text).unique().filter(|name| !group.contains(name));
        let mut others = others.collect_vec();
        let is_sent = self.timing == Timing::Async;
        // A message has the time of its sending as one more column.
        others.extend(is_sent.then(|| Text::from("<sent>")));
        let is_hashed =
            others.len() > 1 && group.iter().unique().count() + others.len() + 1 > MOST_IN_ORDER;
        if is_hashed {
            others.order();
        }
        let columns = group.iter().chain(&others).collect_vec();
        let positions = aggregated(&self.head).flat_map(Expr::names);
        let positions = positions.map(|name| columns.iter().position(|it| **it == name.text));
        let (positions, width) = (positions.collect(), columns.len());
        Some(Layout { width, positions, hashed: is_hashed.then_some(others) })
    }
}

/// Two rules with one layout surely fill the table of matches alike.
#[derive(PartialEq, Eq)]
struct Layout {
    width: usize,
    positions: Vec<Option<usize>>,
    /// The variables outside the group, if their names decide their order.
    hashed: Option<Vec<Text>>,
}

fn check_sharing(first: &Clause, rule: &Clause) -> Result<(), Diagnostic> {
    let shape = |rule: &Clause| (rule.group().count(), aggregated(&rule.head).count());
    let layouts = first.layout().zip(rule.layout());
    if shape(first) == shape(rule) && layouts.is_none_or(|(one, other)| one == other) {
        return Ok(());
    }
    let cause = format!(
        "Molly pools the matches of the aggregate rules for `{}`, and the variables of these two \
         do not line up",
        rule.head.relation.text
    );
    let remedy = "to pool them, derive one relation with plain rules and aggregate that; to keep \
                  them apart, give each rule a head of its own";
    let error = Diagnostic::new(Code::Misplaced, cause, remedy).at(rule.head.relation.span);
    Err(error.label(first.head.relation.span, "the first rule"))
}

fn check_name(atom: &Atom, heads: &HashMap<Text, Vec<&Clause>>) -> Result<(), Diagnostic> {
    let name = atom.relation.text;
    let Some(head) = name.strip_suffix("_vars").filter(|it| heads.contains_key(&Text::from(it)))
    else {
        return Ok(());
    };
    let cause = format!("`{name}` is Molly's name for the matches that `{head}` aggregates");
    Err(Diagnostic::new(Code::BuiltIn, cause, "choose another name").at(atom.relation.span))
}

fn is_aggregate(arg: &Expr) -> bool {
    matches!(arg.kind, ExprKind::Aggregate(..))
}

/// What the aggregates of `head` range over, in order.
fn aggregated(head: &Atom) -> impl Iterator<Item = &Expr> {
    head.args.iter().flat_map(|arg| match &arg.kind {
        ExprKind::Aggregate(_, over) => over.as_slice(),
        _ => &[],
    })
}

/// Makes `count` and `sum` tell apart the values of every aggregate of `head`.
fn range_over_tuples(head: &mut Atom) {
    let all = aggregated(head).cloned().collect_vec();
    for arg in &mut head.args {
        if let ExprKind::Aggregate(function, over) = &mut arg.kind
            && (function.text == "count" || function.text == "sum")
        {
            for variable in &all {
                if !over.iter().any(|other| build::same(other, variable)) {
                    over.push(variable.clone());
                }
            }
        }
    }
}
