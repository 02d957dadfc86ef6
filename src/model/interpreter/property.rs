//! Whether a trace satisfies the body of a property.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::join::{Meter, Outermost, Scope};
use super::plan::{Plan, Probe};
use super::sorted;
use super::table::Layout;
use super::valuation::{Valuation, value_of};
use super::view::View;
use super::{EvalError, Interpreter};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Auxiliary, NodeId, Relation, Time, Value};
use crate::model::trace::{Clocks, StepId, Trace};
use crate::program::{Atom, Body, Mode, Property};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Satisfaction {
    pub(crate) found: Option<Instance>,
    /// An arithmetic error in a valuation that satisfies the rest of the body.
    pub(crate) eval_error: Option<EvalError>,
}

/// The steps of a trace at which a property may be read, and their order.
pub(crate) struct Moments<'a> {
    pub(crate) has: &'a dyn Fn(StepId) -> bool,
    pub(crate) clocks: Clocks<'a>,
}

/// The atoms of a satisfied body: the positive ones, then the negated ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Instance {
    pub(crate) literals: Vec<Literal>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Literal {
    pub(crate) negated: bool,
    pub(crate) relation: Relation,
    /// `None` is a `_` under `not`.
    pub(crate) args: Vec<Option<Value>>,
    /// The node's name. Molly's `pre` and `post` are at no node.
    pub(crate) node: Option<Value>,
    /// The chosen step, or the first that will do. `None` if the literal speaks of many steps.
    pub(crate) step: Option<Time>,
}

impl fmt::Display for Instance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.literals.iter().format(", "))
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let not = if self.negated { "not " } else { "" };
        let args = self.args.iter().map(|arg| arg.map_or("_".into(), |value| value.to_string()));
        if let Some((Auxiliary::Flying, relation)) = self.relation.as_auxiliary() {
            write!(out, "{not}flying {relation}({})", args.format(", "))?;
            return self.node.map_or(Ok(()), |node| write!(out, " to {node}"));
        }
        write!(out, "{not}{}({})", self.relation, args.format(", "))?;
        self.node.map_or(Ok(()), |node| write!(out, " at {node}"))?;
        self.step.map_or(Ok(()), |step| write!(out, ":{step}"))
    }
}

impl Interpreter {
    /// [`Self::try_satisfies`], for work that cannot be stopped.
    pub(crate) fn satisfies(&self, trace: &Trace, property: &Property) -> Satisfaction {
        let found = self.try_satisfies(trace, property, &CancelToken::default());
        found.expect("the default token never stops")
    }

    /// Looks for a valuation of the body in the view of `trace`, which must pass its replay.
    pub(crate) fn try_satisfies(
        &self,
        trace: &Trace,
        property: &Property,
        cancel: &CancelToken,
    ) -> Result<Satisfaction, Stop> {
        self.satisfies_at(
            trace,
            property,
            Moments { has: &|_| true, clocks: Clocks::new(trace) },
            cancel,
        )
    }

    /// The same at some `moments` only. They mean nothing to a property with view rules.
    pub(crate) fn satisfies_at<'a>(
        &'a self,
        trace: &'a Trace,
        property: &'a Property,
        Moments { has, mut clocks }: Moments<'a>,
        cancel: &'a CancelToken,
    ) -> Result<Satisfaction, Stop> {
        let lasso = trace.is_lasso();
        if property.mode.on_lassos() && !lasso {
            return Ok(Satisfaction::default());
        }
        if let Some(assertion) = &property.assertion {
            return Ok(self.judge(trace, assertion).into());
        }
        if let Some(rules) = &property.view_rules {
            return self.satisfies_view_rules(trace, property, rules, cancel);
        }
        let mut layout = Layout::default();
        let mut search = Search::new(self, (trace, has), property, Meter::new(cancel), &mut layout);
        let lives = |&node: &NodeId| !lasso || trace.node_traces[node].loop_start.is_some();
        let nodes = trace.node_traces.indices().filter(lives).collect_vec();
        if property.reads_one_step() {
            search.each_step(&layout, &nodes, &mut clocks);
        } else {
            search.all_steps(&layout, &nodes, &mut clocks);
        }
        search.meter.rows().map(|_| search.result)
    }
}

/// One step for each node that a valuation reads. Empty unless the mode is `Now`.
type Chosen = BTreeMap<NodeId, Time>;

struct Search<'a> {
    interpreter: &'a Interpreter,
    trace: &'a Trace,
    /// The steps that count.
    has: &'a dyn Fn(StepId) -> bool,
    property: &'a Property,
    plan: Plan,
    /// One for each of [`Body::atoms`].
    probes: Vec<Probe>,
    fallible: bool,
    meter: Meter<'a>,
    result: Satisfaction,
}

impl<'a> Search<'a> {
    fn new(
        interpreter: &'a Interpreter,
        (trace, has): (&'a Trace, &'a dyn Fn(StepId) -> bool),
        property: &'a Property,
        meter: Meter<'a>,
        layout: &mut Layout,
    ) -> Self {
        let mut body = property.body.clone();
        let probes = body.atoms().map(|atom| Probe::ground(atom, layout)).collect();
        if property.mode == Mode::Now {
            // They are read once steps are chosen.
            body.negative.clear();
        }
        let wanted = body.variables.indices().collect_vec();
        let plan = Plan::new(&interpreter.program, &body, &wanted, None, layout);
        let (fallible, result) = (body.has_arithmetic(), Satisfaction::default());
        Self { interpreter, trace, has, property, plan, probes, fallible, meter, result }
    }

    /// A body that reads one step need not join the facts of different steps.
    fn each_step(&mut self, layout: &Layout, nodes: &[NodeId], clocks: &mut Clocks<'_>) {
        for &node in nodes {
            let given = self.interpreter.given_view(layout, &[node]);
            for time in self.times(node) {
                let mut view = View::new(layout, &given);
                view.add_step(self.interpreter, self.trace, StepId { node, time });
                if self.search(&view, Some(time), clocks).is_break() || self.meter.rows().is_err() {
                    return;
                }
            }
        }
    }

    fn times(&self, node: NodeId) -> Vec<Time> {
        let times = self.trace.node_traces[node].steps.indices();
        times.filter(|&time| (self.has)(StepId { node, time })).collect()
    }

    fn all_steps(&mut self, layout: &Layout, nodes: &[NodeId], clocks: &mut Clocks<'_>) {
        let (trace, mode) = (self.trace, self.property.mode);
        let given = self.interpreter.given_view(layout, nodes);
        let mut view = View::new(layout, &given);
        for &node in nodes {
            let node_trace = &trace.node_traces[node];
            if mode == Mode::Finally {
                node_trace.ultimate().for_each(|fact| view.add(trace.name(node), fact, None));
                continue;
            }
            let steps = self.times(node).into_iter().map(|time| StepId { node, time });
            for at in steps.filter(|&at| mode != Mode::Recurring || trace.in_loop(at)) {
                view.add_step(self.interpreter, trace, at);
            }
        }
        let _ = self.search(&view, None, clocks);
    }

    /// Breaks when there is nothing more to find. `only` is the view's step, if it has just one.
    fn search(
        &mut self,
        view: &View<'_>,
        only: Option<Time>,
        clocks: &mut Clocks<'_>,
    ) -> ControlFlow<()> {
        let mut result = std::mem::take(&mut self.result);
        let mut flow = ControlFlow::Continue(());
        self.plan.run(
            Scope::new(view.given, &view.held, &self.meter),
            Outermost::All,
            |valuation, failure| {
                let is_news = if failure.is_some() {
                    result.eval_error.is_none()
                } else {
                    result.found.is_none()
                };
                if is_news && let Some(chosen) = self.choose(view, valuation, only, clocks) {
                    match failure {
                        Some(failure) => result.eval_error = Some(failure.at(self.property.span)),
                        None => result.found = self.instance(view, valuation, &chosen),
                    }
                }
                if result.found.is_some() && (result.eval_error.is_some() || !self.fallible) {
                    flow = ControlFlow::Break(());
                }
                flow
            },
        );
        self.result = result;
        flow
    }

    /// Each atom with its probe, and whether it is negated.
    fn atoms(&self) -> impl Iterator<Item = (&Atom, &Probe, bool)> {
        let body: &Body = &self.property.body;
        let atoms = body.atoms().zip(&self.probes).enumerate();
        atoms.map(|(position, (atom, probe))| (atom, probe, position >= body.positive.len()))
    }

    fn location(&self, atom: &Atom, valuation: &Valuation) -> Option<NodeId> {
        self.interpreter.program.node_id(value_of(atom.args[0], valuation)?)
    }

    /// Causally unordered steps at which all the literals hold.
    fn choose(
        &self,
        view: &View<'_>,
        valuation: &Valuation,
        only: Option<Time>,
        clocks: &mut Clocks<'_>,
    ) -> Option<Chosen> {
        if self.property.mode != Mode::Now {
            return Some(Chosen::new());
        }
        // `None` stands for all of a node's steps.
        let mut candidates: BTreeMap<NodeId, Option<Vec<Time>>> = BTreeMap::new();
        let all = |node: NodeId| match only {
            Some(time) => vec![time],
            None => self.times(node),
        };
        for (atom, probe, negated) in self.atoms() {
            let node = self.location(atom, valuation)?;
            let times = candidates.entry(node).or_default();
            let Some(rows) = probe.rows(view.given, &view.held, valuation) else { continue };
            let holds: Option<Vec<_>> = rows.map(|row| view.times(probe.slot, row)).collect();
            match holds.map(|holds| sorted(holds.concat())) {
                None if negated => return None,
                None => {}
                Some(holds) if times.is_none() && !negated => *times = Some(holds),
                Some(holds) => {
                    let times = times.get_or_insert_with(|| all(node));
                    times.retain(|time| holds.binary_search(time).is_ok() != negated);
                }
            }
        }
        let candidates = candidates.into_iter();
        let candidates = candidates.map(|(node, times)| (node, times.unwrap_or_else(|| all(node))));
        let chosen = clocks.unordered(&candidates.collect_vec())?;
        Some(chosen.into_iter().map(|at| (at.node, at.time)).collect())
    }

    fn instance(
        &self,
        view: &View<'_>,
        valuation: &Valuation,
        chosen: &Chosen,
    ) -> Option<Instance> {
        let literals = self.atoms().map(|(atom, probe, negated)| {
            let node = self.location(atom, valuation)?;
            let mut step = chosen.get(&node).copied();
            let args = if negated {
                atom.args[1..].iter().map(|&term| value_of(term, valuation)).collect()
            } else {
                let times = |row| view.times(probe.slot, row);
                let mut rows = probe.rows(view.given, &view.held, valuation)?;
                let row = rows
                    .find(|row| step.zip(times(row)).is_none_or(|(at, all)| all.contains(&at)))?;
                step = step.or_else(|| times(row)?.first().copied());
                row[1..].iter().copied().map(Some).collect()
            };
            let (relation, node) = (atom.relation, Some(self.trace.name(node)));
            Some(Literal { negated, relation, args, node, step })
        });
        Some(Instance { literals: literals.collect::<Option<_>>()? })
    }
}
