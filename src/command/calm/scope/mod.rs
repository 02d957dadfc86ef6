//! What is judged: a program on every network, instance and distribution up to a size.

pub(crate) mod args;
mod columns;
pub(crate) mod distribution;
pub(crate) mod extent;
mod flow;
pub(super) mod graphs;
pub(super) mod horizon;
pub(super) mod instances;
pub(crate) mod policy;
pub(super) mod probe;
mod spec;
pub(super) mod symmetry;

use index_vec::IndexVec;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::columns::Columns;
use self::distribution::{Distribution, Distributions, everyone};
use self::extent::{Extent, Size, is_replaceable, power};
use self::flow::Flow;
use self::instances::{InstanceId, Instances};
use self::policy::{Placement, Policies};
use self::spec::Spec;
use super::notion::Notion;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Ordered};
use crate::limits::SCOPE_DISTRIBUTIONS;
use crate::model::interpreter::Interpreter;
use crate::model::trace::Output;
use crate::program::{Given, Node, Program};
use crate::query::{Encoding, Error, Options};
use crate::syntax::{Code, Diagnostic, Diagnostics};

index_vec::define_index_type! {
    /// A case's position in its scope.
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    pub(crate) struct CaseId = u32;
}

/// One instance on one network, which is the unit of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    pub(super) network: usize,
    pub(super) instance: InstanceId,
}

/// One distribution of one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub(super) case: CaseId,
    pub(super) distribution: Distribution,
}

/// What a scope was made from, as far as its networks and its extent do not show it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Context {
    /// `--values` was not given, so a yes must not depend on its default. Likewise for the others.
    pub(crate) default_values: bool,
    pub(crate) default_nodes: bool,
    pub(crate) default_horizon: bool,
    /// The file's nodes that the program names, and that `--nodes` has replaced.
    pub(crate) discarded: Vec<String>,
    /// The file has a `#never`, a `#sometimes` or a `#require`.
    pub(crate) has_properties: bool,
}

#[derive(Debug)]
pub(crate) struct Scope {
    pub(crate) extent: Extent,
    pub(crate) context: Context,
    pub(crate) columns: Columns,
    /// The horizon is the default, and more steps would matter.
    pub(super) is_shallow: bool,
    /// The program and the specification as they were given.
    source: Program,
    query: Option<Program>,
    /// A rewrite of the program, whose rules the values must reach too.
    peer: Option<Program>,
    flow: Flow,
    pub(super) policies: Policies,
    /// The largest network, with every possible fact at every node.
    fullest: Program,
    pub(crate) size: Size,
    /// With a `max_int` that is the same for every distribution.
    pub(crate) options: Options,
    /// The verdicts that decide the outcome. Sorted.
    pub(crate) required: Vec<Notion>,
    pub(super) asked_max_int: Option<u32>,
    /// The program on each network, the smallest first, with no input.
    pub(crate) networks: Vec<Program>,
    pub(super) interpreters: Vec<Interpreter>,
    pub(super) instances: Instances,
    /// All that must be searched: fewer facts first, and then fewer nodes.
    pub(super) cases: IndexVec<CaseId, Case>,
    spec: Option<Spec>,
}

impl Scope {
    pub(crate) fn new(
        program: &Program,
        spec: Option<&Program>,
        extent: Extent,
        required: Option<Vec<Notion>>,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        Self::build(program, (spec, None), extent, required, options, cancel)
    }

    /// A scope whose instances serve a rewrite of the program too.
    pub(crate) fn beside(
        [program, peer]: [&Program; 2],
        extent: Extent,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        Self::build(program, (None, Some(peer)), extent, None, options, cancel)
    }

    fn build(
        program: &Program,
        (spec, peer): (Option<&Program>, Option<&Program>),
        extent: Extent,
        required: Option<Vec<Notion>>,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let refuse = |error| Diagnostics::one(program.sources().clone(), error);
        require_input(program).map_err(refuse)?;
        let required = requirements(required, spec.is_some()).map_err(refuse)?;
        let default_nodes = extent.nodes.is_none() && !program.declares_nodes();
        let extent = Extent {
            nodes: extent.nodes.or(default_nodes.then_some(extent.topology.usual_nodes())),
            ..extent
        };
        let flow = Flow::new(&[program].into_iter().chain(spec).chain(peer).collect_vec());
        policy::require_held_values(program, &flow).map_err(refuse)?;
        let mut size = extent.measure(program, &flow).map_err(refuse)?;
        let networks = extent.networks(program, &flow).map_err(refuse)?;
        let context = Context {
            default_nodes,
            discarded: extent.discarded(program),
            has_properties: !program.properties().is_empty() || program.required().is_some(),
            ..Context::default()
        };
        let largest = &networks[networks.len() - 1];

        let (columns, query) = (extent.columns(program, &flow), spec.cloned());
        let facts = columns.facts();
        let with_all = |node: &Node| (node.name, always(&facts).chain(node.given()).collect());
        let fullest = largest.on_network(largest.nodes().iter().map(with_all).collect());
        let max_int = options.max_int(&fullest);
        let spec = spec.map(|query| Spec::new(query, largest, max_int.max(options.max_int(query))));
        let spec = spec.transpose()?;

        let programs =
            [largest].into_iter().chain(spec.iter().map(Spec::program)).chain(peer).collect_vec();
        let interchangeable = match options.encoding {
            Encoding::Tuned => symmetry::interchangeable_values(&programs, extent.values),
            Encoding::Literal => Vec::new(),
        };
        let instances = Instances::new(facts, size.largest, &interchangeable, cancel)?;
        let policies = extent.policies(program, &flow);
        if extent.policy.is_some() {
            recount(&mut size, &instances, &policies, cancel)?;
            if size.networks.iter().any(|(_, count)| *count > SCOPE_DISTRIBUTIONS.max) {
                return Err(refuse(Diagnostic::limit(
                    "this scope",
                    SCOPE_DISTRIBUTIONS,
                    "lower `--values`, `--nodes` or `--max-facts`",
                ))
                .into());
            }
        }
        Ok(Self {
            peer: peer.cloned(),
            policies,
            extent,
            context,
            columns,
            is_shallow: false,
            source: program.clone(),
            query,
            flow,
            fullest,
            size,
            options: Options { max_int: Some(max_int), ..options.clone() },
            required,
            asked_max_int: options.max_int,
            interpreters: networks.iter().map(|one| Interpreter::new(one, max_int)).collect(),
            cases: cases(networks.len(), &instances),
            networks,
            instances,
            spec,
        })
    }

    /// The options as they were asked, at another horizon.
    fn options_at(&self, horizon: usize) -> Options {
        Options { horizon, max_int: self.asked_max_int, ..self.options.clone() }
    }

    /// The size that the scope would have on another extent, unless that is past a limit.
    pub(super) fn size_on(&self, extent: Extent) -> Option<Size> {
        extent.count(&self.source, &self.flow).ok()
    }

    /// The same question on another extent, unless that is past a limit or the work is stopped.
    pub(super) fn resized(&self, extent: Extent, cancel: &CancelToken) -> Option<Self> {
        self.rebuilt(extent, &self.options, cancel).ok()
    }

    fn rebuilt(
        &self,
        extent: Extent,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let required = Some(self.required.clone());
        let scope = Self::build(
            &self.source,
            (self.query.as_ref(), self.peer.as_ref()),
            extent,
            required,
            options,
            cancel,
        )?;
        Ok(Self { context: self.context.clone(), ..scope })
    }

    /// Whether other networks could be searched, with the program meaning the same on them.
    pub(crate) fn takes_nodes(&self) -> bool {
        self.context.discarded.is_empty()
            && (self.extent.nodes.is_some() || is_replaceable(&self.source))
    }

    /// The possible facts and those of their policy, with fewer values if there would be more than `most`.
    pub(super) fn facts_up_to(&self, most: usize) -> Vec<Fact> {
        let with = |values| Extent { values, ..self.extent }.columns(&self.source, &self.flow);
        let fitting = (2..=self.extent.values).rev().map(with).find(|one| one.count() <= most);
        self.policies.extend(&fitting.unwrap_or_else(|| with(1)).facts())
    }

    /// The verdicts that are given.
    pub(super) fn notions(&self) -> Vec<Notion> {
        Notion::ALL
            .into_iter()
            .chain(self.required.iter().copied().filter(|it| *it == Notion::Confluent))
            .collect()
    }

    /// One of each class of instances, the smallest first.
    pub(crate) fn placements(&self) -> impl Iterator<Item = Placement> {
        self.instances.representatives.iter().map(|id| self.placement(*id))
    }

    pub(super) fn placement(&self, instance: InstanceId) -> Placement {
        self.policies.place(&self.instances.facts_of(instance).cloned().collect_vec())
    }

    /// Permuting the nodes renames them in `facts` too, so one distribution stands for others only if those name none.
    pub(super) fn distributions<'a>(
        &self,
        case: Case,
        facts: impl Iterator<Item = &'a Fact>,
    ) -> Distributions {
        let network = &self.networks[case.network];
        let mut values = facts.flat_map(|fact| &fact.args).flat_map(|value| value.leaves());
        let interchangeable = self.options.encoding == Encoding::Tuned
            && symmetry::has_interchangeable_nodes(network)
            && values.all(|value| network.node_id(value).is_none());
        Distributions::new(network.nodes().len(), interchangeable)
    }

    /// What [`Self::max_int`] would be at another horizon.
    pub(super) fn max_int_at(&self, horizon: usize) -> u32 {
        self.options_at(horizon).max_int(&self.fullest)
    }

    /// The program on the largest network, with no input.
    pub(crate) fn program(&self) -> &Program {
        &self.networks[self.networks.len() - 1]
    }

    pub(crate) fn spec(&self) -> Option<&Program> {
        self.spec.as_ref().map(Spec::program)
    }

    pub(super) fn max_int(&self) -> u32 {
        self.options.max_int.expect("`new` sets it")
    }

    /// Whether the site's distribution is one of its case.
    pub(super) fn contains(&self, site: &Site) -> bool {
        let (case, holders) = (self.cases[site.case], &site.distribution.0);
        let possible = 1..=everyone(self.networks[case.network].nodes().len());
        holders.len() == self.slots_in(case) && holders.iter().all(|set| possible.contains(set))
    }

    pub(super) fn facts_in(&self, case: Case) -> usize {
        self.instances.get(case.instance).len()
    }

    pub(super) fn slots_in(&self, case: Case) -> usize {
        self.extent.policy.map_or(self.facts_in(case), |_| self.placement(case.instance).slots)
    }

    /// Within the limits, it does not overflow.
    pub(super) fn distributions_in(&self, case: Case) -> u64 {
        let holders = everyone(self.networks[case.network].nodes().len());
        u64::from(holders).pow(self.slots_in(case) as u32)
    }

    /// The program with the instance given to its nodes.
    pub(super) fn distributed(&self, case: Case, distribution: &Distribution) -> Program {
        self.placement(case.instance).distribute(distribution, &self.networks[case.network])
    }

    /// What the specification answers, if there is one.
    pub(super) fn expected(&self, instance: InstanceId) -> Result<Option<Output>, Error> {
        let facts = || self.instances.facts_of(instance).cloned().collect_vec();
        self.spec.as_ref().map(|spec| spec.answer(&facts())).transpose()
    }
}

/// Under a policy, the distributions of an instance depend on its values.
fn recount(
    size: &mut Size,
    instances: &Instances,
    policies: &Policies,
    cancel: &CancelToken,
) -> Result<(), Stop> {
    size.networks.iter_mut().for_each(|(_, count)| *count = 0);
    for id in (0..size.instances).map(InstanceId::new) {
        cancel.check()?;
        let slots = policies.place(&instances.facts_of(id).cloned().collect_vec()).slots;
        size.networks.iter_mut().for_each(|(nodes, count)| {
            *count = count.saturating_add(power(everyone(*nodes).into(), slots))
        });
    }
    Ok(())
}

fn cases(networks: usize, instances: &Instances) -> IndexVec<CaseId, Case> {
    let size = |id: &InstanceId| instances.get(*id).len();
    let by_size = instances.representatives.chunk_by(|left, right| size(left) == size(right));
    let pairs = by_size.flat_map(|same_size| (0..networks).cartesian_product(same_size));
    pairs.map(|(network, &instance)| Case { network, instance }).collect()
}

fn requirements(asked: Option<Vec<Notion>>, has_spec: bool) -> Result<Vec<Notion>, Diagnostic> {
    let usual = [Notion::Consistent, Notion::DistributionIndependent];
    let usual = usual.into_iter().chain(has_spec.then_some(Notion::Computes)).collect();
    let required = asked.filter(|asked| !asked.is_empty()).unwrap_or(usual);
    if required.contains(&Notion::Computes) && !has_spec {
        let cause = "`computes` is required, but there is no query to compute";
        return Err(Diagnostic::new(Code::WrongValue, cause, "give one with `--spec FILE`"));
    }
    Ok(required.into_iter().ordered().dedup().collect())
}

fn always<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> impl Iterator<Item = Given> {
    facts.into_iter().map(|fact| (None, fact.clone()))
}

fn require_input(program: &Program) -> Result<(), Diagnostic> {
    if program.relations().values().any(|signature| signature.input) {
        return Ok(());
    }
    let given = program.relations().iter().filter(|(relation, signature)| {
        !signature.derived && !signature.output && !relation.is_built_in()
    });
    let given = given.map(|(relation, signature)| format!("{relation}/{}", signature.arity));
    let example = Some(given.take(4).join(", ")).filter(|names| !names.is_empty());
    let remedy = format!("name them, as in `#input {}.`", example.as_deref().unwrap_or("R/2, S/1"));
    Err(Diagnostic::new(Code::WrongValue, "the program has no input relations to vary", remedy))
}
