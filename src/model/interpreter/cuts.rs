//! Reads a property of the whole network at each cut of a trace.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::sorted;
use super::view_rules::held;
use super::{Satisfaction, ViewJudge};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Relation, Time};
use crate::model::trace::{Arrival, Clocks, Message, StepId, Trace};
use crate::program::{Program, Property, ViewRules};

pub(crate) struct CutJudge<'a> {
    program: &'a Program,
    trace: &'a Trace,
    judge: ViewJudge,
    reads: Vec<Relation>,
    /// The messages that `flying` reads, but for those that are lost.
    messages: Vec<(StepId, &'a Message)>,
    /// The views that do not satisfy the property.
    harmless: FxHashSet<Vec<Fact>>,
    /// The steps, facts and messages that have been looked at.
    effort: usize,
}

impl<'a> CutJudge<'a> {
    /// `None` unless the property is read at a cut.
    pub(crate) fn new(program: &'a Program, trace: &'a Trace, property: &Property) -> Option<Self> {
        let rules = property.view_rules.as_ref().filter(|_| property.is_at_cut())?;
        let flying = property.flying().collect_vec();
        let messages = trace
            .messages()
            .filter(|(_, it)| it.arrives != Arrival::Lost && flying.contains(&it.fact.relation));
        let (reads, harmless) = (property.reads().unique().collect(), FxHashSet::default());
        Some(Self {
            program,
            trace,
            judge: ViewJudge::new(rules),
            reads,
            messages: messages.collect(),
            harmless,
            effort: 0,
        })
    }

    /// The first cut under `clocks` that satisfies the property or fails its arithmetic, among each node's
    /// steps before `length`. `None` if `most` effort does not settle that.
    pub(crate) fn first(
        mut self,
        length: &dyn Fn(NodeId) -> usize,
        clocks: &mut Clocks<'_>,
        most: usize,
        cancel: &CancelToken,
    ) -> Result<Option<Satisfaction>, Stop> {
        let mut cut: Vec<StepId> = Vec::new();
        // The step to try next, for the first node that the cut lacks.
        let mut next = StepId { node: NodeId::new(0), time: Time::new(0) };
        while self.effort < most {
            cancel.check()?;
            self.effort += 1 + cut.len();
            if cut.len() == self.trace.node_traces.len() {
                let found = self.at(&cut, cancel)?;
                if found != Satisfaction::default() {
                    return Ok(Some(found));
                }
            } else {
                let after = cut.iter().filter_map(|at| clocks.latest(next.node, *at)).max();
                next.time = next.time.max(after.map_or(Time::new(0), |time| time + 1));
                // If a step of the cut comes before this one, it comes before the node's later ones too.
                if next.time < length(next.node) && !cut.iter().any(|at| clocks.reaches(*at, next))
                {
                    cut.push(next);
                    next = StepId { node: next.node + 1, time: Time::new(0) };
                    continue;
                }
            }
            let Some(last) = cut.pop() else { return Ok(Some(Satisfaction::default())) };
            next = StepId { time: last.time + 1, ..last };
        }
        Ok(None)
    }

    fn at(&mut self, cut: &[StepId], cancel: &CancelToken) -> Result<Satisfaction, Stop> {
        let Self { program, trace, .. } = *self;
        let time = |node: NodeId| cut[node.index()].time;
        let located = cut.iter().flat_map(|&at| {
            held(program, trace, &self.reads, at)
                .map(move |fact| ViewRules::located(trace.name(at.node), fact))
        });
        let flying = self.messages.iter().filter(|(from, message)| {
            from.time < time(from.node)
                && message.arrival().is_none_or(|to| to.time > time(to.node))
        });
        let flying =
            flying.map(|(_, message)| ViewRules::flying(trace.name(message.to), &message.fact));
        let view = sorted(located.chain(flying));
        self.effort += view.len() + self.messages.len();
        if self.harmless.contains(&view) {
            return Ok(Satisfaction::default());
        }
        let found =
            self.judge.satisfaction(&view, &|name| program.node_id(name).map(time), cancel)?;
        if found == Satisfaction::default() {
            self.harmless.insert(view);
        }
        Ok(found)
    }
}
