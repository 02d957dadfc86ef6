//! What a witness shows, in words and as a program.

use itertools::Itertools;

use crate::command::calm::notion::Notion;
use crate::command::calm::verdicts::{Findings, Judgement, Witness};
use crate::data::Fact;
use crate::program::{Feature, Program};
use crate::query::{Options, Verdict};
use crate::render::outputs;

/// The failures that have a witness of their own.
pub(super) fn failures(findings: &Findings) -> impl Iterator<Item = (Notion, &Judgement)> {
    let failed = findings.judgements.iter().filter(|(_, one)| one.holds == Verdict::No);
    failed.map(|(notion, one)| (*notion, one)).filter(|(notion, _)| !is_borrowed(findings, *notion))
}

/// Whether `notion` is coordination-freeness, and fails only because soundness does.
pub(super) fn is_borrowed(findings: &Findings, notion: Notion) -> bool {
    notion == Notion::CoordinationFree && findings.is_only_unsound
}

pub(super) fn claim(notion: Notion, judgement: &Judgement) -> String {
    let fact = judgement.fact.as_ref().map_or("a fact".to_owned(), Fact::to_string);
    match notion {
        Notion::Consistent => "two causal runs on one distribution give different outputs".into(),
        Notion::Tolerant => "an SZ-model gives an output that no causal run gives".into(),
        Notion::DistributionIndependent => "two distributions of one instance disagree".into(),
        Notion::NetworkIndependent => "two networks disagree on one instance".into(),
        Notion::Sound => format!("a node holds {fact}, which is not in the output"),
        Notion::CoordinationFree => "one instance needs a message on every distribution".into(),
        Notion::Monotone => format!("more facts take {fact} away"),
        Notion::DistinctMonotone => format!("facts that each have a new value take {fact} away"),
        Notion::DisjointMonotone => format!("facts with only new values take {fact} away"),
        Notion::Confluent => {
            let node = judgement.node.map(|it| it.to_string()).unwrap_or_default();
            match judgement.holds {
                Verdict::No => format!("{node} holds {fact} in run 1, and never can after run 2"),
                _ => format!("it needs outputs that stay, and {node} can withdraw {fact}"),
            }
        }
        Notion::Computes => "a causal output is not the specification's answer".into(),
    }
}

/// What each witness is called.
pub(super) fn titles(notion: Notion) -> &'static [&'static str] {
    match notion {
        Notion::Consistent
        | Notion::DistributionIndependent
        | Notion::NetworkIndependent
        | Notion::Confluent => &["run 1", "run 2"],
        Notion::Tolerant => &["causal", "SZ"],
        Notion::Monotone | Notion::DistinctMonotone | Notion::DisjointMonotone => &["I", "I ∪ J"],
        Notion::Sound | Notion::CoordinationFree | Notion::Computes => &["run"],
    }
}

/// What the witness's input and output do not say.
pub(super) fn addendum(notion: Notion, judgement: &Judgement) -> Option<String> {
    match notion {
        Notion::Computes => {
            let expected = judgement.expected.as_ref()?;
            Some(format!("The specification answers {}.", outputs::set(expected)))
        }
        Notion::CoordinationFree => {
            let fact = judgement.fact.as_ref()?;
            Some(match judgement.witnesses[0].program.nodes().len() {
                1 => format!(
                    "With no message received, the node does not come to hold {fact} within the \
                     horizon. What it sends to itself counts as a message, so let it also derive \
                     those facts by a deductive rule."
                ),
                _ => format!(
                    "With no message received, no node comes to hold {fact} within the horizon. \
                     Every other distribution of these facts leaves out some of the output too."
                ),
            })
        }
        _ => None,
    }
}

/// Such as "n1 {R(1)}, n2 {}", with the edges if the network has its own.
pub(crate) fn input(program: &Program) -> String {
    let mut nodes = program
        .nodes()
        .iter()
        .map(|node| format!("{} {{{}}}", node.value(), program.input_at(node).format(", ")));
    nodes.join(", ") + &program.edge_list().map(|edges| format!(" on {edges}")).unwrap_or_default()
}

pub(super) fn output(witness: &Witness) -> String {
    witness.output.as_ref().map_or("not found again in time".to_owned(), outputs::set)
}

/// The title and the text of a program for each witness, on which `check` shows the same.
pub(crate) fn witness_files(findings: &Findings) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (notion, judgement) in failures(findings) {
        let shares_input =
            matches!(notion, Notion::Consistent | Notion::Tolerant | Notion::Confluent);
        let witnesses =
            &judgement.witnesses[..if shares_input { 1 } else { judgement.witnesses.len() }];
        for (number, witness) in (1..).zip(witnesses) {
            let title =
                if witnesses.len() > 1 { format!("{notion} {number}") } else { notion.to_string() };
            let flags = if notion == Notion::Confluent {
                "--require confluent".into()
            } else {
                flags(&findings.scope.options, witness)
            };
            let comments = [
                Some(format!("Not {notion}: {}.", claim(notion, judgement))),
                (!shares_input).then(|| format!("The output is {}.", output(witness))),
                addendum(notion, judgement),
                Some(format!("To see it: dedalus-sm check FILE {flags}")),
            ];
            let comments = comments.into_iter().flatten().map(|line| format!("// {line}\n"));
            let early = judgement.fact.as_ref().filter(|_| notion == Notion::Sound);
            let never = early.map(|fact| format!("\n#never \"sound\": {}.\n", as_atom(fact)));
            let (program, never) = (witness.program.standalone(), never.unwrap_or_default());
            files.push((title, format!("{}\n{program}{never}", comments.format(""))));
        }
    }
    files
}

fn flags(options: &Options, witness: &Witness) -> String {
    let grows = witness.program.uses(Feature::GrowingValues);
    let flags = [
        Some(format!("--horizon {}", options.horizon)),
        options.max_int.filter(|_| grows).map(|most| format!("--max-int {most}")),
        (options.lose > 0).then(|| format!("--lose {}", options.lose)),
        (options.crash > 0).then(|| format!("--crash {}", options.crash)),
    ];
    flags.into_iter().flatten().join(" ")
}

fn as_atom(fact: &Fact) -> String {
    format!("{}({})", fact.relation, fact.args.iter().map(|value| value.literal()).format(", "))
}
