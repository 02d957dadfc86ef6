//! `calm` for the library's callers.

use std::fmt;
use std::num::NonZeroUsize;

use clap::ValueEnum;

use super::notion::Notion;
use super::report;
use super::scope::Scope;
use super::scope::args::Ranges;
use super::scope::extent::Extent;
use super::scope::graphs::Topology;
use super::scope::policy::Policy;
use super::verdicts::Findings;
use super::verdicts::coverage::judge;
use crate::cancel::{CancelToken, Stop};
use crate::data::Relation;
use crate::load::{Disk, Loader};
use crate::model::trace::Semantics;
use crate::pool;
use crate::program::{Interpretation, Program};
use crate::query::check::confluence;
use crate::query::{Error, Options, Verdict};
use crate::render::style;
use crate::syntax::{self, Dialect, listed, printable};

/// The inputs and networks that [`calm`] takes. Each default is that of the command's flag.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CalmOptions {
    /// The facts of the `#input` relations range over the integers from 1 to this.
    pub values: Option<NonZeroUsize>,
    /// The networks have from 1 to so many nodes.
    pub nodes: Option<NonZeroUsize>,
    /// The graphs of those networks.
    pub topology: Option<Topology>,
    /// An input has at most so many facts.
    pub max_facts: Option<usize>,
    /// Only the distributions that a policy of this kind gives are taken.
    pub policy: Option<Policy>,
    /// The Datalog query that the program should compute.
    pub spec: Option<Loader>,
    /// The query may recurse through negation, and has the well-founded semantics.
    pub well_founded: bool,
    /// The verdicts that decide the outcome, by the names that [`CalmReport::verdicts`] gives them.
    pub require: Vec<String>,
}

/// What [`calm`] finds. `Display` shows it as the command does.
#[derive(Debug)]
pub struct CalmReport(Findings);

/// Judges a program on every input, every distribution of it and every network within a scope.
///
/// ```
/// use dedalus_sm::{CalmOptions, Options, Program, Verdict, calm};
///
/// // A node that has not yet heard of any fact of R says that R is empty.
/// let rules = "#input R/1. #output Empty. #persist seen, Empty.
///              seen() | y <- R(_), Node(y). Empty() <- Id(_), not seen().";
/// let report = calm(&Program::parse(rules)?, &CalmOptions::default(), &Options::default())?;
/// assert!(report.verdicts().any(|it| it == ("consistent".into(), Verdict::Yes)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the program has no `#input`, the scope is too large or does not fit it, or the query cannot be read.
/// A transducer, and a program that reads `policy_R`, must come from [`Loader::for_calm`].
pub fn calm(
    program: &Program,
    scope: &CalmOptions,
    options: &Options,
) -> Result<CalmReport, Error> {
    let (theirs, ours) = (program.interpretation(), scope.interpretation());
    let has_policies =
        program.relations().keys().any(|it| it.name().starts_with(Relation::POLICY_PREFIX));
    let is_unrouted = program.dialect() == Dialect::Transducer && program.edges().is_none();
    if has_policies && theirs.policy != ours.policy
        || is_unrouted && theirs.replaces_network != ours.replaces_network
    {
        let cause = "this program means something else in this scope, so it must be read for it";
        return Err(Error::Option(cause.into()));
    }
    if program.dialect() == Dialect::Molly {
        return Err(Error::Option("`calm` does not read Molly's dialect".into()));
    }
    if let Some(name) = program.tabled_inputs().next() {
        let cause = format!("the scope varies the facts of `{name}` itself, so give it none");
        return Err(Error::Option(cause));
    }
    if options.per_node || !options.only.is_empty() || options.semantics != Semantics::Causal {
        return Err(Error::Option(
            "`calm` takes none of `per_node`, `only` and `semantics`".into(),
        ));
    }
    options.bounds(program)?;
    let required = scope.require.iter().map(|name| notion(name)).collect::<Result<Vec<_>, _>>()?;
    let required = (!required.is_empty()).then_some(required);
    pool::supervise(&options.limits, |cancel| {
        let spec = scope.query(program, cancel)?;
        let (bounded, is_default) = (options.bounded(), !options.has_horizon());
        let scope = scope.scope(program, spec.as_ref(), required, &bounded, is_default, cancel)?;
        Ok(CalmReport(judge(scope.deepened(cancel)?, cancel)?))
    })
}

fn notion(name: &str) -> Result<Notion, Error> {
    Notion::from_str(name, false).map_err(|_| {
        let known = listed(Notion::value_variants(), "and");
        Error::Option(format!("`require` takes {known}, and not `{}`", printable(name)))
    })
}

impl Loader {
    /// Reads the program as [`calm`] needs it in this scope: with `policy_R` built in if there is a
    /// policy, and with a transducer's messages kept to the edges of the scope's networks.
    pub fn for_calm(self, scope: &CalmOptions) -> Self {
        let transducer = self.interpretation().transducer;
        self.under(Interpretation { transducer, ..scope.interpretation() })
    }
}

impl CalmOptions {
    fn ranges(&self) -> Ranges {
        let Self { values, nodes, topology, max_facts, .. } = *self;
        Ranges { values, nodes, topology, max_facts }
    }

    pub(super) fn interpretation(&self) -> Interpretation {
        let (replaces_network, policy) = (self.ranges().replaces_network(), self.policy.is_some());
        Interpretation { replaces_network, policy, ..Interpretation::default() }
    }

    /// Reads the specification. A constant that both declare has the program's value.
    pub(super) fn query(
        &self,
        program: &Program,
        cancel: &CancelToken,
    ) -> Result<Option<Program>, Error> {
        let Some(spec) = self.spec.clone() else {
            let refusal =
                Error::Option("`well_founded` is about a `spec`, and there is none".into());
            return if self.well_founded { Err(refusal) } else { Ok(None) };
        };
        let load = |loader: &Loader| {
            let loaded = loader.load_from(&Disk, syntax::Findings::until(cancel));
            let remedy = "break the cycle; or, if it passes only negations, add `--well-founded`";
            loaded
                .map_err(|errors| Error::from(errors.advising(syntax::Code::Unstratified, remedy)))
        };
        let reading =
            Interpretation { well_founded: self.well_founded, ..Interpretation::default() };
        let loader = spec.specification().under(reading);
        let shared = load(&loader)?.constants_shared_with(program).into_iter();
        load(&shared.fold(loader, |it, (name, value)| it.constant(name.as_str(), value))).map(Some)
    }

    /// With `default_horizon`, the scope raises that of `options` while a verdict could change.
    pub(super) fn scope(
        &self,
        program: &Program,
        spec: Option<&Program>,
        required: Option<Vec<Notion>>,
        options: &Options,
        default_horizon: bool,
        cancel: &CancelToken,
    ) -> Result<Scope, Error> {
        let extent = self.ranges().extent(std::slice::from_ref(program));
        let extent = Extent { policy: self.policy, ..extent };
        let mut scope = Scope::new(program, spec, extent, required, options, cancel)?;
        if scope.required.contains(&Notion::Confluent) {
            confluence::refuse_faults(options)?;
        }
        scope.context.default_values = self.values.is_none();
        scope.context.default_horizon = default_horizon;
        Ok(scope)
    }
}

impl CalmReport {
    /// The required verdicts as one: `No` if any fails or does not apply, else `Unknown` if any is.
    pub fn outcome(&self) -> Verdict {
        self.0.outcome()
    }

    /// Each verdict with its name, such as `coordination-free`.
    pub fn verdicts(&self) -> impl Iterator<Item = (String, Verdict)> {
        self.0.scope.notions().into_iter().map(|notion| (notion.to_string(), self.0.holds(notion)))
    }

    /// The limit that ended the search, if one did.
    pub fn stopped(&self) -> Option<Stop> {
        self.0.stopped
    }

    /// The report as one line in the format `dedalus-calm/1`.
    pub fn to_json(&self) -> String {
        report::json(&self.0, false)
    }

    /// The runs that show a failure, as an SVG document. None if there are none.
    pub fn to_svg(&self) -> Option<String> {
        report::page(&self.0).svg()
    }
}

impl fmt::Display for CalmReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&style::plain(report::styled(&self.0, false)))
    }
}
