//! The conformance suite, built in so that an installed binary has it.

use super::plan::Source;
use super::session::Subject;
use crate::cli::status::Failure;
use crate::generator::Construct;
use crate::load::Loader;

macro_rules! suite {
    ($($name:literal $(($steps:literal, $most:literal))?)*) => {
        [$(($name, include_str!(concat!("../../../suite/", $name, ".ded")), &[$(($steps, $most))?])),*]
    };
}

/// A program's name and text. If it needs long runs, or is costly, then the steps that each node takes and
/// the most schedules, whatever the flags say.
type Entry = (&'static str, &'static str, &'static [(usize, usize)]);

/// The programs in `suite/`, from the simplest features on.
const PROGRAMS: &[Entry] = &suite! {
    "join" "union" "constants" "repeated-variable" "wildcard" "nullary" "strings" "id-and-node"
    "atom-patterns" "self-join" "cross-product" "index-keys" "long-body" "wide-tuples" "equal-looking-values" "like-names"
    "recursion" "mutual-recursion" "late-join" "non-linear" "recursion-ring" "recursion-with-tests"
    "recursion-from-everywhere" "nullary-recursion" "chain" "long-chain"(2, 1)
    "negation" "negated-wildcard" "strata" "no-positive-atom" "negated-atoms" "negation-after-recursion"
    "negated-patterns" "four-strata" "deep-strata"
    "comparisons" "string-order" "value-order" "arithmetic" "division" "remainder" "binding"
    "comparison-forms" "unicode-order" "integer-edges" "expressions" "constant-expressions"
    "expression-shapes" "long-strings"(4, 3) "similar-rules" "redundant-atoms"
    "count" "sum" "sum-by-key" "min-max" "empty-group" "aggregate-after-recursion"
    "aggregate-edges" "several-aggregates" "aggregate-chain" "many-facts"(2, 1)
    "next" "negation-through-time" "counter" "given-and-derived" "local-state" "timed-facts" "start"
    "next-together" "changing-input" "recursion-each-step" "same-size" "local-input"
    "message" "message-to-self" "message-to-nobody" "message-once" "messages-together"
    "negated-message" "request-reply" "message-and-derived"
    "addressees" "message-and-memory" "many-messages"(3, 4) "many-nodes"(3, 3) "derived-and-kept"
    "persistence" "deletion" "persisted-message" "keys"
    "aggregate-each-step" "aggregate-next" "aggregate-in-message" "persisted-aggregate"
    "idle"(600, 2) "late-message"(150, 4) "long-run"(1100, 1)
};

/// Each program, with the schedules of `source` unless it has its own.
pub(crate) fn subjects(source: &Source) -> Result<Vec<Subject>, Failure> {
    let subject = |&(name, text, own): &Entry| {
        let program = Loader::new().text(format!("suite/{name}.ded"), text).load()?;
        let mut source = source.clone();
        if let Source::Seeded { count, steps, .. } = &mut source {
            // One node with no messages has one schedule. A second shows what is left over from the first.
            let has_one = program.nodes().len() == 1 && !Construct::Messages.is_in(&program);
            let (own_steps, most) =
                own.first().copied().unwrap_or((*steps, if has_one { 2 } else { usize::MAX }));
            (*steps, *count) = (own_steps, most.min(*count));
        }
        Ok(Subject {
            name: name.to_owned(),
            program,
            source,
            is_heavy: own.first().is_some_and(|(_, most)| *most == 1),
        })
    };
    PROGRAMS.iter().map(subject).collect()
}
