//! What a changed program must do to count as a repair.

use std::time::Duration;

use itertools::Itertools;

use super::probe::{Counterexample, Finding, Prober};
use crate::cancel::CancelToken;
use crate::model::trace::Output;
use crate::pool;
use crate::program::{Claim, Program, Property, PropertyId, Requirement, Rule, RuleOrigin};
use crate::query::check::{Subject, check_until};
use crate::query::{Error, Options, Progress, Report, Verdict};

/// The effort that goes into finding an output or a firing. If it runs out, the change is not settled.
const EFFORT: usize = 20_000_000;

/// The most outputs of a changed program that are looked for among the former ones.
const MOST_OUTPUTS: usize = 16;

pub(super) struct Obligations {
    original: Program,
    /// The required verdicts, those that held, and each `#sometimes` that was not seen to fail.
    subjects: Vec<Subject>,
    options: Options,
    /// Former outputs that are not empty.
    outputs: Vec<Output>,
    has_all_outputs: bool,
}

pub(super) enum Outcome {
    Met(Box<Report>),
    /// With the verdict that fails and a run that shows it, if the cause is one.
    Unmet(Option<(Subject, Counterexample)>),
    Open,
}

impl Obligations {
    pub(super) fn new(report: &Report, options: &Options) -> Self {
        let program = &report.program;
        let is_sometimes = |subject| matches!(subject, Subject::Property(id) if program.properties()[id].claim == Claim::Sometimes);
        let has_output = program.output_relations().next().is_some();
        let subjects = Subject::all(program).filter(|&subject| {
            let verdict = report.verdict(subject);
            let binds = report.questions.is_required(subject)
                || verdict == Verdict::Yes
                || verdict == Verdict::Unknown && is_sometimes(subject);
            binds && (has_output || matches!(subject, Subject::Property(_)))
        });
        let subjects = subjects.collect_vec();
        let options = Options {
            only: subjects.iter().map(|subject| subject.name(program)).collect(),
            require: Some(Requirement::USUAL.to_vec()),
            fail_fast: true,
            caveats: false,
            progress: Progress::default(),
            ..options.clone()
        };
        let outputs = report.causal.listed.iter().map(|it| it.output.clone());
        let outputs = outputs.filter(|it| !it.entries().is_empty()).collect();
        let has_all_outputs = !has_output || report.causal.complete && !report.causal.truncated;
        Self { original: program.clone(), subjects, options, outputs, has_all_outputs }
    }

    /// `report` is that of the original.
    pub(super) fn check(
        &self,
        program: &Program,
        report: &Report,
        timeout: Option<Duration>,
        cancel: &CancelToken,
    ) -> Result<Outcome, Error> {
        let work = |cancel: &CancelToken| {
            let checked = match check_until(program, &self.options, cancel) {
                Err(Error::Arithmetic(_)) => return Ok(Outcome::Unmet(None)),
                Err(Error::Stopped(_)) => return Ok(Outcome::Open),
                checked => checked?,
            };
            let holds = self.subjects.iter().all(|it| checked.verdict(*it) == Verdict::Yes);
            if checked.outcome() == Verdict::No {
                let shown =
                    checked.required().find_map(|it| Some((it, Counterexample::of(&checked, it)?)));
                return Ok(Outcome::Unmet(shown));
            } else if checked.outcome() != Verdict::Yes || !holds {
                return Ok(Outcome::Open);
            }
            let prober = Prober::new(report, EFFORT, cancel);
            let fires =
                self.altered(program).into_iter().map(|rules| fires(program, &rules, &prober));
            let mut findings =
                fires.chain(std::iter::once_with(|| self.gives_output(program, &prober)));
            Ok(match findings.find(|it| !matches!(it, Finding::Passes)) {
                None => Outcome::Met(Box::new(checked)),
                Some(Finding::Open) => Outcome::Open,
                Some(_) => Outcome::Unmet(None),
            })
        };
        match timeout {
            Some(timeout) => pool::with_timeout(cancel, timeout, work),
            None => work(cancel),
        }
    }

    /// Groups of rules of which one must fire: each rule of a former relation that is not as it was, and the
    /// rules that are left of a relation that has lost one.
    fn altered<'a>(&self, program: &'a Program) -> Vec<Vec<&'a Rule>> {
        let texts = |it: &Program| written(it).counts_by(|rule| it.quote(rule.span));
        let heads = |it: &Program| written(it).counts_by(|rule| rule.head.relation);
        let ([former, texts], [before, after]) =
            ([&self.original, program].map(texts), [&self.original, program].map(heads));
        let changed = written(program).filter(|rule| {
            let text = program.quote(rule.span);
            before.contains_key(&rule.head.relation) && texts.get(&text) > former.get(&text)
        });
        let fewer = written(program)
            .map(|rule| rule.head.relation)
            .unique()
            .filter(|it| after.get(it) < before.get(it));
        let left =
            fewer.map(|it| written(program).filter(|rule| rule.head.relation == it).collect());
        changed.map(|rule| vec![rule]).chain(left).collect()
    }

    /// Whether it still gives one of the former outputs that are not empty, if there was one.
    fn gives_output(&self, program: &Program, prober: &Prober) -> Finding {
        let shares = |program, outputs: &[Output]| {
            if outputs.is_empty() {
                return Finding::Fails(None);
            }
            let found = prober.outputs(program, Some(outputs), 1);
            match found.witnesses.is_empty() {
                false => Finding::Passes,
                true if found.exhausted => Finding::Fails(None),
                true => Finding::Open,
            }
        };
        match shares(program, &self.outputs) {
            _ if self.has_all_outputs && self.outputs.is_empty() => return Finding::Passes,
            Finding::Passes => return Finding::Passes,
            finding if self.has_all_outputs => return finding,
            _ => {}
        }
        let own = prober.outputs(program, None, MOST_OUTPUTS);
        let had_none = || {
            let former = prober.outputs(&self.original, None, 1);
            former.exhausted && former.witnesses.is_empty()
        };
        match shares(&self.original, &own.witnesses.into_keys().collect_vec()) {
            Finding::Passes => Finding::Passes,
            _ if self.outputs.is_empty() && had_none() => Finding::Passes,
            Finding::Fails(_) if own.exhausted => Finding::Fails(None),
            _ => Finding::Open,
        }
    }
}

fn written(program: &Program) -> impl Iterator<Item = &Rule> {
    program.rules().iter().filter(|rule| rule.origin == RuleOrigin::Written)
}

/// Whether one of the rules fires in some run.
fn fires(program: &Program, rules: &[&Rule], prober: &Prober) -> Finding {
    let mut finding = Finding::Fails(None);
    for rule in rules {
        let probed = program.with_properties([Property::firing(rule)]);
        match prober.judge(&probed, Subject::Property(PropertyId::new(0))) {
            Finding::Passes => return Finding::Passes,
            Finding::Open => finding = Finding::Open,
            Finding::Fails(_) => {}
        }
    }
    finding
}
