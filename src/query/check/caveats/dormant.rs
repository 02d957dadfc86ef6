//! Finds the rules that can fire at no step: within the horizon, if there is one.
//!
//! A rule can fire exactly if `#sometimes` holds of its body. Runs settle that for most rules, and
//! the solver is asked only about the rest.

use crate::cancel::CancelToken;
use crate::data::Order;
use crate::encode::{Goal, Question};
use crate::engine::Query;

use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Feature, Program, Property, Rule, RuleId, RuleOrigin, derivable};
use crate::query::Options;
use crate::query::check::{Note, Report, Subject, Verdict};

/// The search's units for all rules together. More find more dormant rules, and delay the report.
const EFFORT: usize = 200_000;

/// Whether, with this feature, every fact is still given or derived by a rule whose body holds.
fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
        | LooseChannels | Assertion | Compounds | ViewRules | Flying | Choice | Fairness
        | Serial | Queues | Lossy | Duplicating | Restarts | Replays | ReliableNodes => true,
        Detector => false,
    }
}

pub(super) fn note(
    interpreter: &Interpreter,
    runs: &[Trace],
    options: &Options,
    has_horizon: bool,
    cancel: &CancelToken,
) -> Option<Note> {
    let program = interpreter.program();
    program.unhandled(None, handles).is_none().then_some(())?;
    let (open, starved) = split_by_input(program);
    let mut dormant = starved.clone();
    let probe = |id: RuleId| (id, Property::firing(&program.rules()[id]));
    let mut open: Vec<_> = open.into_iter().map(probe).collect();
    let settles_all = |trace: &Trace| {
        open.retain(|(_, probe)| interpreter.satisfies(trace, probe).found.is_none());
        open.is_empty() || cancel.check().is_err()
    };
    if !runs.iter().any(settles_all) {
        let (rules, probes): (Vec<_>, Vec<_>) = open.into_iter().unzip();
        let probed = program.with_properties(probes);
        let refuted = match has_horizon {
            true => refuted(&probed, options, cancel),
            false => refuted(
                &probed.with_bounded_counters(),
                &Options { horizon: usize::MAX, ..options.clone() },
                cancel,
            ),
        };
        let refuted = refuted.unwrap_or_default();
        dormant.extend(rules.into_iter().zip(refuted).filter_map(|(id, no)| no.then_some(id)));
    }
    // A rule that the user did not write is dormant only if one that it serves is.
    dormant.retain(|&id| program.rules()[id].origin == RuleOrigin::Written);
    dormant.order();
    let all_starved = dormant.iter().all(|rule| starved.contains(rule));
    let note = match (all_starved, has_horizon) {
        (true, _) => Note::Starved,
        (false, true) => Note::Dormant,
        (false, false) => Note::Unused,
    };
    (!dormant.is_empty()).then(|| note(dormant))
}

/// Drops the rules that fire in an SZ-model which fails the check. The report shows them at work.
pub(super) fn drop_shown(notes: &mut Vec<Note>, report: &Report) {
    let fails = report.tolerant == Verdict::No && report.questions.is_required(Subject::Tolerant);
    let pair = report.counterexample.iter().filter(|_| fails).map(|[_, sz]| &sz.witness);
    let witnesses = report.properties.iter().filter_map(|judged| judged.witness.as_ref());
    let shown: Vec<_> = pair.chain(witnesses.filter(|it| it.semantics == Semantics::Sz)).collect();
    let program = &report.program;
    notes.retain_mut(|note| {
        let (Note::Dormant(rules) | Note::Unused(rules)) = note else { return true };
        // A property derives nothing, so no bound on values applies.
        let interpreter = Interpreter::new(program, u32::MAX);
        rules.retain(|&rule| {
            let probe = Property::firing(&program.rules()[rule]);
            shown.iter().all(|sz| interpreter.satisfies(sz, &probe).found.is_none())
        });
        !rules.is_empty()
    });
}

/// For each property, whether little effort proves that no prefix satisfies it.
fn refuted(program: &Program, options: &Options, cancel: &CancelToken) -> Option<Vec<bool>> {
    let search = options.modest_search(program, cancel.clone()).ok()?;
    let effort = EFFORT / program.properties().len();
    let refuted = program.properties().indices().map(|id| {
        let goal = Goal::Property(id);
        let question = Question::new(program, Semantics::Causal, options.faults(), goal);
        search.find_within(&Query::new(question, 1), effort).is_ok_and(|found| found.exhausted)
    });
    Some(refuted.collect())
}

/// The rules whose positive atoms all read relations that could have a fact, and the others.
fn split_by_input(program: &Program) -> (Vec<RuleId>, Vec<RuleId>) {
    let given = program.nodes().iter().flat_map(|node| {
        let firsts = node.facts.chunk_by(|a, b| a.relation == b.relation).map(|facts| &facts[0]);
        firsts.chain(node.timed.iter().map(|(_, fact)| fact))
    });
    let needs = |rule: &Rule| Vec::from_iter(rule.body.positive.iter().map(|atom| atom.relation));
    let rules =
        Vec::from_iter(program.rules().iter().map(|rule| (rule.head.relation, needs(rule))));
    let inhabited = derivable(given.map(|fact| fact.relation).collect(), &rules);
    let is_fed = |id: &RuleId| rules[id.index()].1.iter().all(|need| inhabited.contains(need));
    program.rules().indices().partition(is_fed)
}
