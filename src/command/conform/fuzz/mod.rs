//! One runtime on generated programs, up to the first that it does not get right.

mod reduce;

use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::reduce::{Reducer, Specimen};
use super::dialogue::Dialogue;
use super::plan::{Plan, Source};
use super::protocol::Request;
use super::runtime::{Breakdown, Runtime};
use super::session::{Campaign, Session};
use crate::cancel::CancelToken;
use crate::generator::{Case, Construct, load, random_case};
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::query::{Error, Options};

/// The most work of one program's schedules, as a plan counts it, and the most looks at a token that making
/// them may take. A program whose facts grow past that is passed over.
const MOST_WORK: usize = 250_000;
const CHECKS: usize = 20_000;

/// A program whose steps have more work than this, on average, gets longer for a reply.
const HEAVY: usize = 150;

/// After so many programs in a row that the runtime declines, no more are tried.
const MOST_DECLINED: usize = 500;

/// How long a failure is still shrunk once the time is up.
const OVERTIME: Duration = Duration::from_secs(2);

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub(super) enum Budget {
    Programs(usize),
    Time(Duration),
}

/// What the schedules of a generated program are planned by, whatever the flags say.
fn options_under(faults: Network) -> Options {
    Options { crash: faults.crash, restart: faults.restart, ..Options::default().bounded() }
}

pub(super) struct Fuzzer<'a> {
    pub(super) launch: &'a dyn Fn() -> Result<Runtime, Error>,
    pub(super) options: &'a Options,
    pub(super) cancel: &'a CancelToken,
}

impl Fuzzer<'_> {
    /// The same seed gives the same programs and schedules, to a runtime that supports the same.
    pub(super) fn run(&self, seed: u64, budget: Budget) -> Result<Session, Error> {
        let (mut runtime, mut campaign) =
            ((self.launch)()?, Campaign { seed, ..Campaign::default() });
        let mut session = Session::default();
        match self.search(&mut runtime, &mut campaign, budget) {
            Ok(None) => session.ending = runtime.close(&Request::End.line()).err(),
            Ok(Some((specimen, deadline))) => {
                drop(runtime);
                campaign.found_with = Some((
                    specimen.plan.program().rules().len(),
                    specimen.failure.execution.order.len(),
                ));
                let name = format!("fuzz-{seed}-{}", campaign.passed + 1);
                let mut reducer =
                    Reducer::new(self, &campaign.constructs, deadline.map(|it| it + OVERTIME));
                session.results.push(reducer.findings(&name, specimen));
                campaign.is_cut_short = reducer.is_late();
            }
            Err(breakdown) => session.ending = Some(breakdown),
        }
        Ok(Session { campaign: Some(campaign), ..session })
    }

    /// The first failure, and the moment at which the time is up.
    fn search(
        &self,
        runtime: &mut Runtime,
        campaign: &mut Campaign,
        budget: Budget,
    ) -> Result<Option<(Specimen, Option<Instant>)>, Breakdown> {
        let (count, deadline) = match budget {
            Budget::Programs(count) => (count, None),
            Budget::Time(time) => (usize::MAX, Instant::now().checked_add(time)),
        };
        campaign.constructs = self.supported(runtime)?;
        let mut random = ChaCha8Rng::seed_from_u64(campaign.seed);
        let (mut in_a_row, mut has_compared) = (0, false);
        while campaign.passed < count && deadline.is_none_or(|it| Instant::now() < it) {
            self.options.progress.report(&format!("program {}", campaign.passed + 1));
            let case = random_case(random.random(), &campaign.constructs);
            let plan = case.as_ref().and_then(|case| self.plan(case, random.random()));
            self.cancel.check().map_err(Breakdown::Stopped)?;
            let Some((case, plan)) = case.zip(plan) else { continue };
            let steps = plan.schedules.iter().map(Vec::len).sum::<usize>();
            runtime.is_heavy = plan.work > HEAVY * steps;
            let mut dialogue = Dialogue::new(&plan.interpreter, self.cancel, runtime);
            dialogue.deadline = deadline;
            let failure = plan.schedules.iter().find_map(|schedule| dialogue.play(schedule));
            (campaign.steps, has_compared) =
                (campaign.steps + dialogue.steps, has_compared || dialogue.has_compared);
            let observed = dialogue.observed;
            match failure {
                None => (campaign.passed, in_a_row) = (campaign.passed + 1, 0),
                Some(failure) => match failure.cause {
                    Err(stop @ Breakdown::Stopped(_)) => return Err(stop),
                    Err(refusal) if refusal.is_orderly() && in_a_row == MOST_DECLINED => {
                        return Err(refusal);
                    }
                    Err(refusal) if refusal.is_orderly() => {
                        (campaign.declined, in_a_row) = (campaign.declined + 1, in_a_row + 1)
                    }
                    _ => {
                        return Ok(Some((
                            Specimen {
                                statements: case.statements,
                                faults: case.faults,
                                plan,
                                failure,
                                observed,
                            },
                            deadline,
                        )));
                    }
                },
            }
        }
        if has_compared { Ok(None) } else { Err(Breakdown::NothingCompared) }
    }

    /// The constructs whose example the runtime takes, and the optional ones that it names.
    fn supported(&self, runtime: &mut Runtime) -> Result<Vec<Construct>, Breakdown> {
        let mut ask = |text| {
            let interpreter = Interpreter::new(
                &load(text, &Construct::ALL).expect("an example is well formed"),
                0,
            );
            let mut dialogue = Dialogue::new(&interpreter, self.cancel, runtime);
            dialogue
                .play(&[])
                .map_or(Ok(Vec::new()), |failure| failure.cause)
                .map(|_| dialogue.features)
        };
        let (named, mut supported) = (ask(Construct::PLAINEST)?, Vec::new());
        for construct in Construct::ALL {
            let is_supported = match construct.example().map(&mut ask) {
                None => named.iter().any(|name| name == construct.name()),
                Some(Err(refusal)) if refusal.is_orderly() => false,
                Some(taken) => taken.map(|_| true)?,
            };
            supported.extend(is_supported.then_some(construct));
        }
        Ok(supported)
    }

    /// `None` if arithmetic fails in a schedule, or they are too much work.
    fn plan(&self, Case { program, steps, faults, .. }: &Case, seed: u64) -> Option<Plan> {
        let is_open = Construct::Messages.is_in(program) || Construct::Choice.is_in(program);
        // A second schedule shows what is left over from the first.
        let source = Source::Random {
            count: if is_open && *steps <= 20 { 4 } else { 2 },
            steps: *steps,
            seed,
        };
        Plan::new(program, &source, &options_under(*faults), &self.cancel.with_budget(CHECKS))
            .ok()
            .filter(|plan| plan.work <= MOST_WORK)
    }
}
