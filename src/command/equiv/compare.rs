//! Compares the causal outputs of two programs, each on one or more inputs.

use std::collections::BTreeMap;

use crate::cancel::{CancelToken, Stop};

use crate::model::trace::{Output, Trace};
use crate::program::{Program, Requirement};
use crate::query::check::check_until;
use crate::query::{Error, Options, Progress, Verdict};
use crate::render::notes;

#[derive(Debug)]
pub(super) enum Finding {
    /// With whether some output has a fact.
    Agrees {
        has_facts: bool,
    },
    Differs(Box<Difference>),
    /// Why that is not known, and the limit if it is one.
    Open(String, Option<Stop>),
}

#[derive(Debug)]
pub(super) struct Difference {
    /// 0 if A gives the output, and 1 if B does.
    pub(super) side: usize,
    /// Both have their input.
    pub(super) giver: Program,
    pub(super) other: Program,
    pub(super) output: Output,
    pub(super) run: Trace,
    /// All that the other gives, in runs of any length.
    pub(super) others: Vec<Output>,
}

impl Finding {
    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Self::Agrees { .. } => Verdict::Yes,
            Self::Differs(_) => Verdict::No,
            Self::Open(..) => Verdict::Unknown,
        }
    }

    /// The finding on both inputs. The earlier difference or doubt stays.
    pub(super) fn and(self, later: Self) -> Self {
        match (self, later) {
            (Self::Agrees { has_facts: one }, Self::Agrees { has_facts: other }) => {
                Self::Agrees { has_facts: one || other }
            }
            (found @ Self::Differs(_), _)
            | (_, found @ (Self::Differs(_) | Self::Open(_, Some(_))))
            | (found @ Self::Open(..), _)
            | (_, found) => found,
        }
    }
}

/// The outputs of one program, each with the input and the run that give it.
struct Listing {
    found: BTreeMap<Output, (usize, Trace)>,
    /// Why there may be more.
    doubt: Option<Finding>,
}

pub(super) struct Comparer<'a> {
    refines: bool,
    pub(super) options: Options,
    pub(super) cancel: &'a CancelToken,
}

impl<'a> Comparer<'a> {
    pub(super) fn new(refines: bool, options: &Options, cancel: &'a CancelToken) -> Self {
        let horizon = if options.deepen { Options::default().horizon } else { options.horizon };
        Self { refines, options: Options { horizon, deepen: false, ..options.clone() }, cancel }
    }

    /// Each side is one program on some inputs, and has the outputs of them all. With a horizon, an output that only one
    /// side has within it is sought in the other's runs of any length, since a rewrite often takes more steps.
    pub(super) fn compare(&self, sides: [&[Program]; 2], threads: usize) -> Result<Finding, Error> {
        let options = Options { threads, ..self.options.clone() };
        let mut listings = [self.list(0, sides[0], &options)?, self.list(1, sides[1], &options)?];
        let mut finding = Finding::Agrees {
            has_facts: listings[1].found.keys().any(|it| !it.entries().is_empty()),
        };
        for (side, other) in [(1, 0), (0, 1)].into_iter().take(if self.refines { 1 } else { 2 }) {
            let extra = |theirs: &Listing| {
                listings[side].found.iter().find(|(output, _)| !theirs.found.contains_key(output))
            };
            if extra(&listings[other]).is_some() {
                let unbounded = Options { horizon: Options::default().horizon, ..options.clone() };
                let longer = options
                    .has_horizon()
                    .then(|| self.list(other, sides[other], &unbounded))
                    .transpose()?;
                let theirs = longer.as_ref().unwrap_or(&listings[other]);
                match (extra(theirs), &theirs.doubt) {
                    (None, _) => {}
                    (Some(_), Some(Finding::Open(cause, stop))) => {
                        finding = finding.and(Finding::Open(cause.clone(), *stop))
                    }
                    (Some((output, (input, run))), _) => {
                        let (giver, others) =
                            (sides[side][*input].clone(), theirs.found.keys().cloned().collect());
                        let other = sides[other][0].clone();
                        return Ok(Finding::Differs(
                            Difference {
                                side,
                                giver,
                                other,
                                output: output.clone(),
                                run: run.clone(),
                                others,
                            }
                            .into(),
                        ));
                    }
                }
            }
        }
        let needed = listings.iter_mut().skip(usize::from(self.refines));
        Ok(needed.filter_map(|it| it.doubt.take()).fold(finding, Finding::and))
    }

    fn list(&self, side: usize, programs: &[Program], options: &Options) -> Result<Listing, Error> {
        let options = Options {
            only: vec![Requirement::Consistent.word().to_owned()],
            require: Some(vec![Requirement::Consistent]),
            max_outputs: 0,
            needs_all_outputs: true,
            caveats: false,
            progress: Progress::default(),
            ..options.clone()
        };
        let mut listing = Listing { found: BTreeMap::new(), doubt: None };
        for (input, program) in programs.iter().enumerate() {
            let report = check_until(&program.with_properties([]), &options, self.cancel)?;
            if listing.doubt.is_none()
                && (!report.causal.complete || report.causal.listed.is_empty())
            {
                let note =
                    report.notes.first().map(|note| notes::sentence(program, report.horizon, note));
                let cause = report
                    .stopped
                    .map(notes::limit)
                    .or(note)
                    .map(|cause| format!(": {cause}"))
                    .unwrap_or_default();
                listing.doubt = Some(Finding::Open(
                    format!("not all outputs of {} are known{cause}", ["A", "B"][side]),
                    report.stopped,
                ));
            }
            report
                .causal
                .listed
                .into_iter()
                .for_each(|it| _ = listing.found.entry(it.output).or_insert((input, it.witness)));
            if report.stopped.is_some() {
                break;
            }
        }
        Ok(listing)
    }
}
