//! The conformance suite, built in so that an installed binary has it.

macro_rules! suite {
    ($($name:literal)*) => {
        [$(($name, include_str!(concat!("../../../suite/", $name, ".ded")))),*]
    };
}

/// The name and the text of each program in `suite/`, from the simplest features on.
pub(crate) const PROGRAMS: &[(&str, &str)] = &suite! {
    "join" "union" "constants" "repeated-variable" "wildcard" "nullary" "strings" "id-and-node"
    "recursion" "mutual-recursion"
    "negation" "negated-wildcard" "strata" "no-positive-atom"
    "comparisons" "string-order" "value-order" "arithmetic" "division" "remainder" "binding"
    "count" "sum" "sum-by-key" "min-max" "empty-group" "aggregate-after-recursion"
    "next" "negation-through-time" "counter" "given-and-derived" "local-state" "timed-facts" "start"
    "message" "message-to-self" "message-to-nobody" "message-once" "messages-together"
    "negated-message" "request-reply" "message-and-derived"
    "persistence" "deletion" "persisted-message"
    "aggregate-each-step" "aggregate-next" "aggregate-in-message" "persisted-aggregate"
};
