//! Whether a trace satisfies a property that has [`ViewRules`].

use itertools::Itertools;

use super::{Attempt, CutJudge, Instance, Interpreter, Literal, Satisfaction, Situation, facts_of};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Pattern, Relation, Time, Value};
use crate::model::trace::{Arrival, Clocks, Semantics, Step, StepId, Trace};
use crate::model::{StepInput, Transition};
use crate::program::{Mode, Program, Property, ViewRules};

/// Evaluates view rules.
pub(crate) struct ViewJudge(Interpreter);

impl ViewJudge {
    pub(crate) fn new(view: &ViewRules) -> Self {
        Self(Interpreter::new(&view.program, u32::MAX))
    }

    fn step(&self, view: &[Fact], cancel: &CancelToken) -> Result<Transition, Stop> {
        self.0.step_until(NodeId::new(0), Time::new(0), view, StepInput::none(), cancel)
    }

    /// Whether the located facts of `view` satisfy the property, and whether its arithmetic fails.
    pub(crate) fn judge(&self, view: &[Fact], cancel: &CancelToken) -> Result<(bool, bool), Stop> {
        let step = self.step(view, cancel)?;
        Ok((step.facts.binary_search(&ViewRules::goal()).is_ok(), !step.eval_errors.is_empty()))
    }

    pub(super) fn satisfaction(
        &self,
        view: &[Fact],
        step: &dyn Fn(Value) -> Option<Time>,
        cancel: &CancelToken,
    ) -> Result<Satisfaction, Stop> {
        let Transition { facts, eval_errors, .. } = self.step(view, cancel)?;
        let found =
            facts.binary_search(&ViewRules::goal()).is_ok().then(|| self.instance(facts, step));
        Ok(Satisfaction { found, eval_error: eval_errors.into_iter().next() })
    }

    /// What the goal rests on, down to the facts in view. `step` gives the step of a literal at a node.
    fn instance(&self, facts: Vec<Fact>, step: &dyn Fn(Value) -> Option<Time>) -> Instance {
        let (program, at) = (self.0.program(), StepId { node: NodeId::new(0), time: Time::new(0) });
        let mut trace = Trace::empty(program, Semantics::Causal);
        trace.node_traces[at.node].steps.push(Step { facts, ..Step::default() });
        let situation = Situation { program, trace: &trace, at };
        let (mut open, mut present, mut absent) = (vec![ViewRules::goal()], Vec::new(), Vec::new());
        while let Some(fact) = open.pop() {
            if !ViewRules::is_own(fact.relation) {
                present.push(Pattern::from(&fact));
                continue;
            }
            let mut attempts = program
                .rules()
                .iter()
                .map(|rule| situation.attempt(rule, &(&fact).into(), Value::Int(0), 1));
            if let Some(Attempt::Fires(mut ways)) =
                attempts.find(|it| matches!(it, Attempt::Fires(_)))
            {
                let premises = ways.swap_remove(0);
                // The literals of a group are also those of the goal.
                let is_new = |it: &Fact| !it.relation.name().starts_with("view:group");
                open.extend(premises.positive.into_iter().filter(is_new).rev());
                absent.extend(
                    premises.negative.into_iter().filter(|it| !ViewRules::is_own(it.relation)),
                );
            }
        }
        let literal = |(negated, Pattern { relation, args }): (bool, Pattern)| {
            let (node, step) = match args[0] {
                Some(Value::Tuple(place)) => (
                    Some(place.items()[0]),
                    place.items()[1].as_int().map(|it| Time::from_raw(it.cast_unsigned())),
                ),
                node => (node, node.and_then(step)),
            };
            Literal { negated, relation, args: args[1..].to_vec(), node, step }
        };
        let has_others = present.iter().any(|it| it.relation != Relation::id());
        let present = present.into_iter().filter(|it| !has_others || it.relation != Relation::id());
        let literals = present.map(|it| (false, it)).chain(absent.into_iter().map(|it| (true, it)));
        Instance { literals: literals.unique().map(literal).collect() }
    }
}

impl Interpreter {
    pub(super) fn satisfies_view_rules(
        &self,
        trace: &Trace,
        property: &Property,
        rules: &ViewRules,
        cancel: &CancelToken,
    ) -> Result<Satisfaction, Stop> {
        // A step may need a message that its own node sends later, so an SZ window cannot end at the cut.
        if let Some(judge) = CutJudge::new(&self.program, trace, property)
            .filter(|_| trace.semantics == Semantics::Sz && !trace.is_lasso())
        {
            let length = |node: NodeId| trace.node_traces[node].steps.len();
            return Ok(judge
                .first(&length, &mut Clocks::new(trace), usize::MAX, cancel)?
                .unwrap_or_default());
        }
        let Some(view) = view(&self.program, trace, property) else {
            return Ok(Satisfaction::default());
        };

        let step = |name| {
            Some(
                trace.last_step(self.program.node_id(name).filter(|_| property.is_at_cut())?)?.time,
            )
        };
        ViewJudge::new(rules).satisfaction(&view, &step, cancel)
    }
}

/// The facts of the relations `reads` at one step, with the input.
pub(super) fn held<'a>(
    program: &'a Program,
    trace: &'a Trace,
    reads: &'a [Relation],
    at: StepId,
) -> impl Iterator<Item = &'a Fact> {
    let node = &program.nodes()[at.node];
    let listed = reads.iter().flat_map(move |it| {
        facts_of(&node.facts, *it).iter().chain(facts_of(&trace[at].facts, *it))
    });
    listed.chain(node.timed_at(at.time.index()).filter(move |fact| reads.contains(&fact.relation)))
}

/// The located facts that `property` reads. `None` if it is read at a cut, and the last steps are none.
fn view(program: &Program, trace: &Trace, property: &Property) -> Option<Vec<Fact>> {
    let (reads, lasso) = (property.reads().unique().collect_vec(), trace.is_lasso());
    let held = |at: StepId| held(program, trace, &reads, at);
    let mut view = Vec::new();
    for (node, node_trace) in trace.node_traces.iter_enumerated() {
        let name = trace.name(node);
        let steps = node_trace.steps.indices().map(|time| StepId { node, time });
        let looping = steps.clone().filter(|at| trace.in_loop(*at));
        let facts = match property.mode {
            Mode::Now => {
                let last = trace
                    .last_step(node)
                    .filter(|last| !lasso && trace.reached_from(*last).next().is_none())?;
                let sent = steps.filter(|at| *at < last).flat_map(|at| &trace[at].sent);
                let flying = sent.filter(|message| message.arrives == Arrival::InFlight);
                view.extend(
                    flying.map(|message| ViewRules::flying(trace.name(message.to), &message.fact)),
                );
                held(last).collect_vec()
            }
            Mode::Ever => steps.flat_map(held).collect(),
            Mode::Recurring => looping.flat_map(held).collect(),
            Mode::Finally => {
                let counts = looping.clone().flat_map(|at| held(at).unique()).counts();
                let length = looping.count();
                counts
                    .into_iter()
                    .filter(|(_, count)| *count == length)
                    .map(|(fact, _)| fact)
                    .collect()
            }
            Mode::Whenever => {
                let Some(start) = node_trace.loop_start else { continue };
                let location = |at: StepId| ViewRules::step(name, at.time);
                for at in steps.clone() {
                    view.extend(held(at).map(|fact| ViewRules::located(location(at), fact)));
                    let later = steps.clone().filter(|later| later.time >= at.time.min(start));
                    view.extend(
                        later.map(|later| ViewRules::follows(location(at), location(later))),
                    );
                }
                continue;
            }
        };
        view.extend(facts.into_iter().map(|fact| ViewRules::located(name, fact)));
    }
    Some(super::sorted(view))
}
