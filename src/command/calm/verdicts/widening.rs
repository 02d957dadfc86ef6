//! Finds a larger scope with few facts, for what the default values and nodes do not reach.
//!
//! A rule for triangles fires on no input over two values, so a yes says nothing of it. Three
//! values reach it, and the instances with at most four facts are few enough to search as well.

use crate::cancel::{CancelToken, Stop};
use crate::command::calm::scope::Scope;
use crate::command::calm::scope::extent::Extent;
use crate::command::calm::scope::probe::{self, MOST_FACTS, Probe};

/// The most values and nodes that are tried. No more would fit into [`MOST_DISTRIBUTIONS`].
const MOST_VALUES: usize = 7;
const MOST_NODES: usize = 4;

/// On one network. More would settle more, but a search that nobody asked for should be quick.
const MOST_DISTRIBUTIONS: usize = 20_000;

/// What a scope leaves out of a program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reach {
    /// No input in scope matches these.
    pub(super) unmatched: Vec<Probe>,
    /// Those of them that more values or nodes do match, where no flag fixes that number.
    pub(super) woken: Vec<Probe>,
    /// The extent that matches all those.
    pub(crate) enough: Option<Extent>,
    /// Those that may need more values than were tried.
    pub(crate) remote: Vec<Probe>,
}

pub(crate) fn reach(scope: &Scope, cancel: &CancelToken) -> Result<Reach, Stop> {
    let (extent, context) = (scope.extent, &scope.context);
    if scope.instances.searched.len() > MOST_FACTS {
        return Ok(Reach::default());
    }
    let of_spec = scope.spec().into_iter().flat_map(|spec| Probe::all(spec, true));
    let probes = Probe::all(scope.program(), false).chain(of_spec).collect();
    let unmatched = probe::unmatched(scope, &scope.instances.searched, probes, cancel)?;

    let has_values = context.default_values && !scope.columns.are_none();
    let values = (extent.values + 1..=MOST_VALUES).filter(|_| has_values);
    let nodes = extent.nodes.filter(|_| context.default_nodes).unwrap_or(MOST_NODES);
    let larger = (values.map(|values| Extent { values, ..extent }))
        .chain((nodes + 1..=MOST_NODES).map(|nodes| Extent { nodes: Some(nodes), ..extent }));
    let (mut left, mut enough, mut tried) = (unmatched.clone(), extent, extent.values);
    for larger in larger {
        if left.is_empty() {
            break;
        }
        cancel.check()?;
        let Some(wider) = scope.resized(Extent { max_facts: Some(0), ..larger }, cancel) else {
            continue;
        };
        if wider.columns.count() > MOST_FACTS {
            continue;
        }
        tried = tried.max(larger.values);
        let count = left.len();
        left = probe::unmatched(&wider, &wider.columns.facts(), left, cancel)?;
        if left.len() < count {
            enough.values = enough.values.max(larger.values);
            enough.nodes = enough.nodes.max(larger.nodes);
        }
    }
    let woken = unmatched.iter().copied().filter(|probe| !left.contains(probe)).collect();
    left.retain(|probe| has_values && probe.demand(scope) > tried);
    Ok(Reach { unmatched, woken, enough: (enough != extent).then_some(enough), remote: left })
}

/// The scope of `extent` with enough facts for each value to occur, and one more if they are few
/// enough. `None` if that is too much to search.
pub(crate) fn with_few_facts(scope: &Scope, extent: Extent, cancel: &CancelToken) -> Option<Scope> {
    [extent.values + 1, extent.values].into_iter().find_map(|facts| {
        let max_facts = Some(extent.max_facts.map_or(facts, |asked| asked.min(facts)));
        let extent = Extent { max_facts, ..extent };
        let size = scope.size_on(extent)?;
        let fits = size.networks.iter().all(|(_, count)| *count <= MOST_DISTRIBUTIONS);
        fits.then(|| scope.resized(extent, cancel))?
    })
}
