//! `calm` on random programs: against `check` on each distribution, the CALM theorem, and itself
//! in shards.

mod naive;
mod networks;
mod programs;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use self::naive::Finding;
use self::programs::Subject;
use super::classes::Classes;
use super::notion::Notion::{self, *};
use super::part::Part;
use super::part::merge::merge;
use super::scope::Scope;
use super::verdicts::coverage::judge;
use super::verdicts::definitions::within;
use super::verdicts::{Findings, Witness};
use crate::cancel::CancelToken;
use crate::data::Ordered;
use crate::query::Verdict::{No, Yes};
use crate::query::{Error, Options};
use crate::testing::{assert_most_compared, parse, seeds};

impl Subject {
    fn scope(&self, threads: usize) -> Scope {
        let (program, spec) = (parse(&self.text), self.spec.as_deref().map(parse));
        let options = Options { threads, ..self.options.clone() };
        Scope::new(&program, spec.as_ref(), self.extent, None, &options, &CancelToken::default())
            .unwrap()
    }

    fn describe(&self) -> String {
        format!("{}\nspec: {:?}\n{:?}\n{:?}", self.text, self.spec, self.extent, self.options)
    }
}

/// The verdicts by their definitions, before any yes is taken back.
fn by_definition(subject: &Subject) -> Result<Findings, Error> {
    within(&Arc::new(subject.scope(1)), &CancelToken::default())
}

fn summary(findings: &Findings) -> BTreeMap<Notion, Finding> {
    let size = |Witness { program, .. }: &Witness| {
        let facts = program.nodes().iter().flat_map(|node| program.input_at(node));
        (facts.unique().count(), program.nodes().len())
    };
    let all = findings.judgements.iter();
    all.map(|(notion, one)| (*notion, (one.holds, one.witnesses.iter().map(size).max()))).collect()
}

/// Each notion that was decided, with whether it held.
fn decided(findings: &Findings) -> Vec<(Notion, bool)> {
    let decided = Notion::ALL.into_iter().filter(|one| [Yes, No].contains(&findings.holds(*one)));
    decided.map(|notion| (notion, findings.holds(notion) == Yes)).collect()
}

/// Returns what was decided.
fn agrees_with_check(subject: Subject) -> Vec<(Notion, bool)> {
    let about = subject.describe();
    let findings = match (by_definition(&subject), naive::findings(&subject)) {
        (Ok(findings), Ok(expected)) => {
            assert_eq!(summary(&findings), expected, "{about}");
            findings
        }
        // The search ends at an inconsistency, and arithmetic may fail only in a later case.
        (Ok(findings), Err(Error::Arithmetic(_))) if findings.holds(Consistent) == No => findings,
        (Err(Error::Arithmetic(_)), Err(Error::Arithmetic(_))) => return Vec::new(),
        (ours, theirs) => panic!("{:?} against {theirs:?} on\n{about}", ours.map(|f| summary(&f))),
    };
    assert_theorems(&findings, &about);
    decided(&findings)
}

/// Returns whether the premises of the CALM theorem held.
fn assert_theorems(findings: &Findings, about: &str) -> bool {
    let holds = |notion| findings.holds(notion) == Yes;
    if findings.scope.program().nodes().len() == 1 {
        // One node bears out no premise on networks.
        return false;
    }
    let is_calm = holds(NetworkIndependent) && holds(CoordinationFree);
    assert!(!is_calm || holds(Monotone), "against the CALM theorem:\n{about}");

    let classes = Classes::new(&findings.scope);
    for theorem in classes.theorems(holds(Computes)).filter(|one| one.premise.is_none_or(holds)) {
        let refuted = theorem.conclusions.iter().find(|one| findings.holds(**one) == No);
        assert_eq!(refuted, None, "against {theorem:?}:\n{about}");
    }
    is_calm
}

#[test]
fn protocols_get_the_verdicts_of_check_on_each_distribution() {
    let decided = seeds(20).map(programs::protocol).map(agrees_with_check).collect_vec();
    assert_most_compared(decided.iter().filter(|one| !one.is_empty()).count(), decided.len());
    let seen: BTreeSet<_> = decided.into_iter().flatten().collect_tree();
    assert!(seen.contains(&(Consistent, false)) && seen.contains(&(Tolerant, true)), "{seen:?}");
}

#[test]
fn transducers_get_the_verdicts_of_check_on_each_distribution() {
    let first = seeds(8).map(programs::transducer).map(agrees_with_check).collect_vec();
    assert_most_compared(first.iter().filter(|one| !one.is_empty()).count(), first.len());
    let mut seen: BTreeSet<_> = first.into_iter().flatten().collect_tree();
    // `check` on each distribution is slow, so of the later programs only those with a new verdict
    // get it.
    for subject in (0..300).map(programs::transducer) {
        if seen.len() == 2 * Notion::ALL.len() {
            return;
        }
        if decided(&by_definition(&subject).unwrap()).iter().any(|one| !seen.contains(one)) {
            seen.extend(agrees_with_check(subject));
        }
    }
    panic!("some verdict never held, or never failed: {seen:?}");
}

#[test]
fn what_needs_no_coordination_is_monotone() {
    let subjects = seeds(60).map(programs::transducer);
    let (mut tried, mut compared, mut calm) = (0, 0, 0);
    for subject in subjects {
        let findings = by_definition(&subject).unwrap();
        tried += 1;
        compared +=
            usize::from(decided(&findings).iter().any(|(one, _)| *one == NetworkIndependent));
        calm += usize::from(assert_theorems(&findings, &subject.describe()));
    }
    assert_most_compared(compared, tried);
    assert!(calm > 0, "no program met the premises of the CALM theorem");
}

#[test]
fn merged_shards_and_threads_give_the_witnesses_of_one_run() {
    let evidence = |result: Result<Findings, Error>| {
        let findings = result.map_err(|error| error.to_string())?;
        let witnesses = findings.judgements.values().flat_map(|one| &one.witnesses);
        let shown = |one: &Witness| (one.program.setting(), one.output.clone(), one.trace.clone());
        Ok::<_, String>((summary(&findings), witnesses.map(shown).collect_vec()))
    };
    let (cancel, mut compared, mut tried) = (CancelToken::default(), 0, 0);
    for seed in seeds(12) {
        for subject in [programs::protocol(seed), programs::transducer(seed)] {
            let (scope, shards, mut parts) = (subject.scope(2), 2 + seed % 3, Vec::new());
            for shard in (1..=shards).rev().map(|number| format!("{number}/{shards}")) {
                let part = Part::search(&scope, shard.parse().unwrap(), &cancel).unwrap();
                let saved = serde_json::to_string(&part).unwrap();
                parts.push((shard, serde_json::from_str(&saved).unwrap()));
            }
            let merged = evidence(merge(parts, None, &Options::default(), &cancel));
            (compared, tried) = (compared + usize::from(merged.is_ok()), tried + 1);
            assert_eq!(
                merged,
                evidence(judge(subject.scope(1), &cancel)),
                "{}",
                subject.describe()
            );
        }
    }
    assert_most_compared(compared, tried);
}
