//! The inputs on which two programs are compared: their own, or all within a scope.
//!
//! On the same nodes, each distribution is an input by itself. On other nodes no distribution of one corresponds to a
//! distribution of the other, so each program has the outputs of all its distributions of an instance.

use itertools::Itertools;

use super::compare::{Comparer, Finding};
use crate::cli::status::Failure;
use crate::command::calm::report::{discarded, ranges};
use crate::command::calm::scope::Scope;
use crate::command::calm::scope::args::Ranges;
use crate::command::calm::scope::distribution::{Distribution, Distributions};
use crate::command::calm::scope::extent::Extent;
use crate::command::calm::scope::policy::Placement;
use crate::command::calm::verdicts::widening::{reach, with_few_facts};
use crate::data::Ordered;
use crate::pool;
use crate::program::{Node, Program};
use crate::query::Error;
use crate::syntax::counted;

/// How many distributions are compared side by side. More keeps threads busier, and does more work past a difference.
const BATCH: usize = 16;

fn runs(comparer: &Comparer<'_>) -> String {
    match comparer.options.has_horizon() {
        true => format!("up to {} a node", counted(comparer.options.horizon, "step")),
        false => "in every run".to_owned(),
    }
}

pub(super) fn own(
    programs: &[Program; 2],
    comparer: &Comparer<'_>,
) -> Result<(String, Finding), Failure> {
    let mut finding = comparer
        .compare(programs.each_ref().map(std::slice::from_ref), comparer.options.threads)?;
    let lacks_input = |program: &Program| {
        let given =
            program.nodes().iter().flat_map(Node::given).map(|(_, it)| it.relation).collect_vec();
        program.relations().iter().any(|(relation, it)| it.input && !given.contains(relation))
    };
    if matches!(finding, Finding::Agrees { has_facts: false }) && programs.iter().any(lacks_input) {
        let cause = "an `#input` relation has no facts and the output is empty, so nothing was compared; give facts, or `--values 2`";
        finding = Finding::Open(cause.into(), None);
    }
    Ok((format!("their own input, {}", runs(comparer)), finding))
}

pub(super) fn in_scope(
    programs: &[Program; 2],
    flags: &Ranges,
    comparer: &Comparer<'_>,
) -> Result<(String, Finding), Failure> {
    let ([first, second], cancel) = (programs, comparer.cancel);
    let scopes = |extent| {
        let scope = |pair| Scope::beside(pair, extent, &comparer.options.bounded(), cancel);
        Ok::<_, Failure>([scope([first, second])?, scope([second, first])?])
    };
    let extent = flags.extent(programs);
    let mut asked = scopes(extent)?;
    if let Some(cause) = asked.iter().find_map(discarded) {
        return Err(Failure::input(cause));
    }
    let (mut searched, mut finding) = (describe(&asked), compare(&asked, comparer)?);
    // A yes must not rest on the default number of values.
    asked.iter_mut().for_each(|scope| scope.context.default_values = flags.values.is_none());
    if let Finding::Agrees { .. } = finding
        && flags.values.is_none()
    {
        let reaches = [reach(&asked[0], cancel)?, reach(&asked[1], cancel)?];
        let needed = reaches.iter().filter_map(|it| it.enough).collect_vec();
        // Two programs may part only where one more value meets the others, though every rule fires without it.
        let one_more = extent.values + usize::from(!asked[0].columns.are_none());
        let values = needed.iter().map(|it| it.values).fold(one_more, usize::max);
        let grown = reaches.iter().zip(&asked).filter_map(|(reach, scope)| {
            reach.enough?.nodes.filter(|nodes| Some(*nodes) > scope.extent.nodes)
        });
        let more_nodes = grown.max();
        let can_grow = asked.iter().all(|it| it.context.default_nodes);
        let nodes = more_nodes.filter(|_| can_grow);
        let wider = Extent { values, nodes: nodes.or(asked[0].extent.nodes), ..asked[0].extent };
        let wider = (wider != asked[0].extent).then(|| with_few_facts(&asked[0], wider, cancel));
        if let Some(Some(wider)) = &wider {
            let wider = scopes(Extent { nodes: nodes.or(extent.nodes), ..wider.extent })?;
            (searched, finding) = (
                format!("{searched}; and {}", describe(&wider)),
                finding.and(compare(&wider, comparer)?),
            );
        }
        let is_short = matches!(wider, Some(None)) && !needed.is_empty() || more_nodes != nodes;
        if is_short || reaches.iter().any(|it| !it.remote.is_empty()) {
            let cause = "some rule needs more values or nodes than the scope has; give `--values` and `--nodes`";
            finding = finding.and(Finding::Open(cause.into(), None));
        }
    }
    if let Finding::Agrees { has_facts: false } = finding {
        finding = Finding::Open(
            "the output is empty on every input in scope, so nothing was compared".into(),
            None,
        );
    }
    Ok((format!("{searched}; {}", runs(comparer)), finding))
}

fn have_same_nodes([first, second]: &[Scope; 2]) -> bool {
    let names = |it: &Program| it.nodes().iter().map(Node::value).ordered().collect_vec();
    first.networks.iter().map(names).eq(second.networks.iter().map(names))
}

fn describe(scopes: &[Scope; 2]) -> String {
    let [first, second] = scopes.each_ref().map(|scope| ranges(scope, None));
    if have_same_nodes(scopes) {
        first
    } else {
        format!(
            "for A {first}, and for B {second}, with the outputs of all distributions taken together"
        )
    }
}

fn compare(scopes: &[Scope; 2], comparer: &Comparer<'_>) -> Result<Finding, Error> {
    let mut finding = Finding::Agrees { has_facts: false };
    let mut is_over = |found: Finding| {
        finding = std::mem::replace(&mut finding, Finding::Agrees { has_facts: false }).and(found);
        matches!(finding, Finding::Differs(_) | Finding::Open(_, Some(_)))
    };
    'instances: for (number, placement) in (1..).zip(scopes[0].placements()) {
        comparer
            .options
            .progress
            .report(&format!("instance {number}, with {}", counted(placement.facts.len(), "fact")));
        if !have_same_nodes(scopes) {
            let sides = [
                distributed(&scopes[0], &placement, comparer)?,
                distributed(&scopes[1], &placement, comparer)?,
            ];
            if is_over(comparer.compare([&sides[0], &sides[1]], 1)?) {
                break;
            }
            continue;
        }
        for networks in scopes[0].networks.iter().zip(&scopes[1].networks).map(<[_; 2]>::from) {
            let mut test = |batch: &[Distribution]| {
                let findings = pool::map(comparer.options.threads, batch.len(), &|at| {
                    let [first, second] = networks.map(|network| {
                        [placement.distribute(&batch[at].renumbered(networks[0], network), network)]
                    });
                    comparer.compare([&first, &second], 1)
                });
                findings.into_iter().process_results(|mut all| all.any(&mut is_over))
            };
            if Distributions::new(networks[0].nodes().len(), false).any_batch(
                placement.slots,
                BATCH,
                &mut test,
            )? {
                break 'instances;
            }
        }
    }
    Ok(finding)
}

/// The program with each distribution of an instance, on each of its networks.
fn distributed(
    scope: &Scope,
    placement: &Placement,
    comparer: &Comparer<'_>,
) -> Result<Vec<Program>, Error> {
    let mut all = Vec::new();
    for network in &scope.networks {
        Distributions::new(network.nodes().len(), false).any(
            placement.slots,
            &mut |distribution| {
                all.push(placement.distribute(distribution, network));
                Ok(comparer.cancel.check().map(|()| false)?)
            },
        )?;
    }
    Ok(all)
}
