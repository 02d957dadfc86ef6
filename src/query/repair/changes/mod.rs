//! The small changes to a program's text that might mend it. None touches a property, a fact, an
//! input or an output declaration, or what the program says of its network's faults.

mod coordination;
mod directives;
mod guards;
mod literals;
mod sorts;
mod written;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::sorts::Sorts;
use self::written::Written;
use super::version::{Edit, Version};
use crate::cancel::CancelToken;
use crate::data::{Order, Ordered, Relation};
use crate::model::Network;
use crate::model::trace::Trace;
use crate::query::check::Subject;
use crate::syntax::Span;

#[derive(Clone, Debug)]
pub(super) struct Change {
    pub(super) edits: Vec<Edit>,
    /// The rule or the directive that it blames.
    pub(super) site: Span,
    /// What to do, in the imperative: "add `not voted()`".
    pub(super) instruction: String,
    pub(super) size: Size,
    /// How unlikely the slip is that it undoes, from [`COMMON`] up.
    pub(super) rarity: usize,
}

const COMMON: usize = 0;
const RARER: usize = 1;
const RARE: usize = 2;

/// How much a change alters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    /// One more relation in a directive.
    Mark,
    /// One variable, constant or operator.
    Token,
    /// One literal more or fewer, or several relations in a directive.
    Literal,
    /// An atom with a comparison, or a whole rule fewer.
    Clause,
    Coordination,
}

/// The failure that the changes are meant to remove.
pub(super) struct Context<'a> {
    pub(super) version: &'a Version,
    pub(super) failed: &'a [Subject],
    pub(super) faults: Network,
    /// Runs of this version that fail.
    pub(super) bad: &'a [Trace],
    pub(super) good: Vec<&'a Trace>,
    pub(super) cancel: &'a CancelToken,
}

impl Context<'_> {
    /// Up to `most` changes, smallest first. Where there are more, the likelier are kept.
    pub(super) fn changes(&self, most: usize) -> Vec<Change> {
        let (version, relevant) = (self.version, self.relevant());
        let runs = self.bad.iter().chain(self.good.iter().copied()).collect_vec();
        let [fine, coarse] = [None, Some(&runs[..])].map(|runs| Sorts::new(version, runs));
        let rules = version.rules().map(|(span, rule)| Written::new(version, span, rule));
        let rules = rules.filter(|rule| relevant.contains(&rule.relation())).collect_vec();
        let mut changes = directives::all(version, &rules, self.faults);
        if self.failed.iter().any(|it| !matches!(it, Subject::Property(_))) {
            changes.extend(coordination::all(version, &rules));
        }
        let rules = || rules.iter().take_while(|_| self.cancel.stopped().is_none());
        let likeliest = |make: &dyn Fn(&Written<'_>) -> Scored| {
            rules().flat_map(make).ordered_by_key(|(score, _)| *score).collect_vec()
        };
        let local = [&fine, &coarse]
            .into_iter()
            .flat_map(|sorts| rules().flat_map(move |rule| literals::all(rule, sorts)));
        let local =
            local.unique_by(|it| it.edits.clone()).ordered_by_key(|it| it.rarity).collect_vec();
        // The coarse guards are many, and are made only if they are reached.
        let guards = [fine, coarse]
            .into_iter()
            .flat_map(|it| likeliest(&|rule| guards::all(rule, &it, self)));
        let others = local.into_iter().interleave(guards.map(|(_, change)| change));
        let changes = changes.into_iter().chain(others).unique_by(|change| change.edits.clone());
        let mut changes = changes.take(most).collect_vec();
        changes.order_by_key(|change| change.size);
        changes
    }

    /// The relations that a failed verdict depends on.
    fn relevant(&self) -> FxHashSet<Relation> {
        let program = &self.version.program;
        let read = self.failed.iter().flat_map(|subject| match subject {
            Subject::Property(id) => {
                let property = &program.properties()[*id];
                property.reads().chain(property.flying()).collect_vec()
            }
            _ => program.output_relations().collect_vec(),
        });
        program.needed_by(read)
    }
}

/// Each change with a number that is larger the less likely it is to be the fix.
type Scored = Vec<(usize, Change)>;
