//! Lets a yes stand only if the search covered what it speaks of.
//!
//! The verdicts come in as the definitions give them within the scope. A yes that rests on too
//! little is settled on a wider scope, or becomes unknown. A no has a witness, and stays.

use std::sync::Arc;

use super::definitions::within;
use super::widening::{self, Reach};
use super::{Basis, Findings, Gap};
use crate::cancel::CancelToken;
use crate::command::calm::classes::Classes;
use crate::command::calm::notion::Notion::{self, *};
use crate::command::calm::scope::Scope;
use crate::command::calm::scope::extent::Extent;
use crate::query::{Error, Verdict};

/// Each implies those after it.
const CLASSES: [Notion; 3] = [Monotone, DistinctMonotone, DisjointMonotone];

/// Searches all of `scope`, and lets stand what that has earned.
pub(crate) fn judge(scope: Scope, cancel: &CancelToken) -> Result<Findings, Error> {
    qualify(within(&Arc::new(scope), cancel)?, cancel)
}

pub(crate) fn qualify(mut findings: Findings, cancel: &CancelToken) -> Result<Findings, Error> {
    let (scope, classes) = (findings.scope.clone(), Classes::new(&findings.scope));
    let has_yes =
        [Consistent, Confluent].into_iter().any(|one| findings.holds(one) == Verdict::Yes);
    let reach = if has_yes { reach(&mut findings, cancel) } else { Reach::default() };
    findings.dormant =
        reach.unmatched.iter().copied().filter(|one| one.failing.is_none()).collect();
    let discarded = (!scope.context.discarded.is_empty()).then_some(Gap::DiscardedNodes);
    let empty = findings.is_always_empty.then_some(Gap::EmptyOutput { enough: reach.enough });
    discarded.iter().for_each(|gap| findings.withhold(scope.notions(), gap));
    // Confluence is about every run.
    findings.withhold(Notion::ALL.into_iter().filter(|_| scope.is_shallow), &Gap::Horizon);
    empty.iter().for_each(|gap| findings.withhold(scope.notions(), gap));
    for class in CLASSES {
        support(&mut findings, &classes, class);
    }
    widen(&mut findings, &reach, cancel)?;
    if let Some(&probe) = reach.remote.first() {
        findings.withhold(scope.notions(), &Gap::Unreached { probe, enough: None });
    }
    beyond_scope(&mut findings, &classes);
    if scope.networks.len() == 1 {
        findings.withhold([NetworkIndependent], &Gap::OneNetwork);
    }
    findings.withhold(untested(&findings), &Gap::NothingToLose);
    refute_on_one_node(&mut findings, cancel)?;
    Ok(findings)
}

/// If the premise of a theorem holds in the scope though a conclusion fails, the premise must fail
/// at some larger size. Coordination-freeness does not count: it fails only up to the horizon.
fn beyond_scope(findings: &mut Findings, classes: &Classes) {
    let is_refuted =
        |one: &&Notion| **one != CoordinationFree && findings.holds(**one) == Verdict::No;
    let clashes = classes.theorems(false).filter_map(|theorem| {
        let premise = theorem.premise.filter(|one| findings.holds(*one) == Verdict::Yes)?;
        Some((theorem.source, premise, *theorem.conclusions.iter().find(is_refuted)?))
    });
    for (source, premise, conclusion) in clashes.collect::<Vec<_>>() {
        // The monotone classes are judged on one network, whatever the others do.
        let resting = Notion::ALL.into_iter().filter(|one| {
            *one == premise || premise != NetworkIndependent && one.premises().any(|p| p == premise)
        });
        findings.withhold(resting, &Gap::Refuted { source, premise, conclusion });
    }
}

/// A program whose output depends on the distribution or the network computes no query. It still
/// has one output on one node, and if more input takes some of that away, it is not monotone.
fn refute_on_one_node(findings: &mut Findings, cancel: &CancelToken) -> Result<(), Error> {
    let extent = findings.scope.extent;
    let is_moot = findings.holds(Consistent) == Verdict::Yes
        && findings.holds(Monotone) == Verdict::NotApplicable
        && extent.nodes.is_some();
    let alone =
        is_moot.then(|| findings.scope.resized(Extent { nodes: Some(1), ..extent }, cancel));
    let Some(Some(alone)) = alone else { return Ok(()) };
    let found = within(&Arc::new(alone), cancel)?;
    for class in CLASSES.into_iter().filter(|class| found.holds(*class) == Verdict::No) {
        *findings.judgement(class) = found.judgements[&class].clone();
    }
    Ok(())
}

/// If a limit is reached first, no yes stands.
fn reach(findings: &mut Findings, cancel: &CancelToken) -> Reach {
    widening::reach(&findings.scope, cancel).unwrap_or_else(|stop| {
        findings.stopped = findings.stopped.or(Some(stop));
        findings.withhold(findings.scope.notions(), &Gap::Stopped);
        Reach::default()
    })
}

/// The monotone classes that hold only since no instance that was extended has any output.
fn untested(findings: &Findings) -> Vec<Notion> {
    CLASSES.into_iter().filter(|one| findings.judgements[one].basis == Basis::Nothing).collect()
}

/// Gives an untested class another reason to hold, if there is one.
fn support(findings: &mut Findings, classes: &Classes, class: Notion) {
    if !untested(findings).contains(&class) {
        return;
    }
    let scope = &findings.scope;
    let theorem = classes.theorems(findings.holds(Computes) == Verdict::Yes).find(|theorem| {
        theorem.conclusions.iter().any(|one| CLASSES.contains(one) && *one <= class)
    });
    let basis = match theorem {
        _ if scope.columns.are_none() && class != Monotone => Basis::Definition,
        // There are no other instances.
        _ if scope.columns.are_none() && scope.size.largest == scope.columns.count() => {
            Basis::Search
        }
        Some(theorem) => Basis::Theorem(theorem.source),
        None => return,
    };
    findings.judgement(class).basis = basis;
}

/// Searches a wider scope, if that can reach more of the program or test a monotone class.
fn widen(findings: &mut Findings, reach: &Reach, cancel: &CancelToken) -> Result<(), Error> {
    let scope = findings.scope.clone();
    let can_test = scope.context.default_values && !untested(findings).is_empty();
    let values = scope.extent.values + usize::from(can_test);
    let extent = match reach.enough {
        _ if scope.notions().iter().all(|one| findings.holds(*one) != Verdict::Yes) => {
            return Ok(());
        }
        Some(enough) => Extent { values: enough.values.max(values), ..enough },
        // The query is read from the smallest network.
        None if can_test => Extent { values, nodes: scope.extent.nodes.map(|_| 1), ..scope.extent },
        None => return Ok(()),
    };
    let Some(wider) = widening::with_few_facts(&scope, extent, cancel).map(Arc::new) else {
        if let Some(&probe) = reach.woken.first() {
            findings.withhold(scope.notions(), &Gap::Unreached { probe, enough: reach.enough });
        }
        return Ok(());
    };
    let found = within(&wider, cancel)?;
    findings.dormant.retain(|probe| !reach.woken.contains(probe));
    for notion in scope.notions() {
        let theirs = &found.judgements[&notion];
        let is_moot = notion.premises().any(|one| findings.holds(one) == Verdict::No);
        let ours = &findings.judgements[&notion];
        let replaces = match theirs.holds {
            Verdict::Yes => ours.basis == Basis::Nothing,
            _ => ours.holds == Verdict::Yes,
        };
        if is_moot {
            *findings.judgement(notion) = Verdict::NotApplicable.into();
        } else if replaces {
            *findings.judgement(notion) = theirs.clone();
            if notion == CoordinationFree {
                findings.is_only_unsound = found.is_only_unsound;
            }
        }
    }
    findings.checked += found.checked;
    findings.stopped = findings.stopped.or(found.stopped);
    findings.wider = Some(wider);
    Ok(())
}
