//! Each verdict in words, and the outcome that they add up to.

use super::{evidence, scope};
use crate::command::calm::notion::Notion;
use crate::command::calm::verdicts::{Basis, Findings, Gap};
use crate::query::Verdict;
use crate::syntax::listed;

/// What stands beside the verdict.
pub(super) fn reason(findings: &Findings, notion: Notion) -> String {
    let judgement = &findings.judgements[&notion];
    let premise = notion.premise().filter(|premise| findings.holds(*premise) != Verdict::Yes);
    match (judgement.holds, &judgement.basis, premise) {
        (_, Basis::Lacking(gap), _) => lack(gap).to_owned(),
        (_, Basis::Definition, _) => {
            "by definition: J leaves out facts with no arguments, and the input has no others"
                .into()
        }
        (_, Basis::Theorem(source), _) => {
            format!("by its class ({source}); no pair in scope tests it")
        }
        (Verdict::Yes, ..) => format!("{}{}", meaning(notion), proviso(findings, notion)),
        (Verdict::No, ..) if evidence::is_borrowed(findings, notion) => {
            "it is not sound".to_owned()
        }
        (Verdict::No, ..) => evidence::claim(notion, judgement),
        (Verdict::NotApplicable, ..) if notion == Notion::Confluent => {
            evidence::claim(notion, judgement)
        }
        (_, _, Some(premise)) => format!("needs {premise}"),
        (Verdict::NotApplicable, ..) => "needs `--spec`".to_owned(),
        (Verdict::Unknown, ..) => "not settled".to_owned(),
    }
}

/// What a yes would be taken to cover, and does not.
fn proviso(findings: &Findings, notion: Notion) -> String {
    let scope = &findings.scope;
    let nodes = scope.program().nodes().len();
    match notion {
        Notion::NetworkIndependent => {
            format!(", on {} of 1 to {nodes} nodes", scope.extent.topology.networks())
        }
        Notion::DistributionIndependent if nodes == 1 => ", as there is only one node".into(),
        _ if notion.premise() == Some(Notion::NetworkIndependent)
            && scope.size.networks.len() == 1 =>
        {
            ", on this network".into()
        }
        _ => String::new(),
    }
}

/// A note says more.
fn lack(gap: &Gap) -> &'static str {
    match gap {
        Gap::OneNetwork => "there is one network, so nothing was compared",
        Gap::DiscardedNodes => "the program names nodes that these networks lack",
        Gap::Horizon => "more steps could change it",
        Gap::EmptyOutput { .. } => "the output is empty on every input",
        Gap::NothingToLose => "no instance that was extended has an output to lose",
        Gap::Unreached { .. } => "the scope does not reach every rule",
        Gap::Refuted { .. } => "a theorem shows a failure beyond the scope",
        Gap::OnlyLassos => "these parts miss the SZ-models with no lasso; run the shards again",
        Gap::Stopped => "not settled",
    }
}

fn meaning(notion: Notion) -> &'static str {
    match notion {
        Notion::Consistent => "all causal runs on one distribution give one output",
        Notion::Tolerant => "so does every SZ-model",
        Notion::DistributionIndependent => "where the facts start makes no difference",
        Notion::NetworkIndependent => "nor does the network",
        Notion::Sound => "no node ever holds a wrong output fact",
        Notion::CoordinationFree => "each instance has a distribution that needs no message",
        Notion::Monotone => "more facts never take an output fact away",
        Notion::DistinctMonotone => "facts that each have a new value take none away",
        Notion::DisjointMonotone => "facts with only new values take none away",
        Notion::Confluent => "every output fact stays within reach, in runs of any length",
        Notion::Computes => "every causal output is the specification's answer",
    }
}

/// What follows the word for the outcome.
pub(super) fn outcome(findings: &Findings) -> String {
    let required = &findings.scope.required;
    let with =
        |verdict| listed(required.iter().filter(|one| findings.holds(**one) == verdict), "and");
    let result = match findings.outcome() {
        Verdict::Yes => format!("within the scope: {}", scope::searched(findings)),
        Verdict::Unknown => format!("on {}", with(Verdict::Unknown)),
        _ if required.iter().any(|one| findings.holds(*one) == Verdict::No) => {
            format!("on {}", with(Verdict::No))
        }
        _ => format!("on {}, for want of a premise", with(Verdict::NotApplicable)),
    };
    format!("{result}. The exit status is decided by {}.", listed(required, "and"))
}
