//! `mpc transfer`: whether every policy that is parallel-correct for one query is so for another (survey, 4.2).
//!
//! That is so exactly if the facts of each minimal valuation of the second are among those of a minimal valuation of the
//! first (Proposition 4.13). If some are not, a policy keeps just these apart: each node is spared one of them.
//!
//! The proposition takes for granted that a policy has values enough. A triangle covers an edge only with a third value.

use std::path::PathBuf;

use clap::ValueHint;
use itertools::Itertools;

use super::correct::Minimal;
use super::minimal::Valuations;
use super::query::{Query, Union, VALUE, loader, refusal, set, spelled, unused};
use super::{Answer, Destination, wire};
use crate::cancel::CancelToken;
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::status::Failure;
use crate::data::{Fact, Ordered, Relation, Value};
use crate::query::conjunction::{Valuation, up_to_renaming};
use crate::query::{Error, Verdict};
use crate::render::verdicts::word;
use crate::render::{layout, style};
use crate::syntax::Diagnostics;

/// Judge whether every policy that is parallel-correct for one query is so for another
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The query for which the facts were distributed
    #[arg(value_name = "QUERY", value_hint = ValueHint::FilePath)]
    from: PathBuf,
    /// The query that is to run on the same distribution
    #[arg(value_name = "QUERY2", value_hint = ValueHint::FilePath)]
    to: PathBuf,
    /// Save a policy that is correct for the first alone: as this `.ded` file, or in this folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    out: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, flags: &Flags, console: &Console) -> Result<Answer, Failure> {
        let [from, to] = flags.reading.finish_each([loader(&self.from), loader(&self.to)])?;
        let [from, to] = [Query::new(&from)?, Query::new(&to)?];
        to.require_arities(from.program())?;
        let unions = [generic(&from)?, generic(&to)?];
        let destination = Destination::new(self.out.as_deref(), "mpc transfer", "policy")?;
        let Coverage { gap: found, least_values } =
            console.working(&flags.options()?, |_| coverage(&unions, &flags.cancel))?;
        let policy = found.as_ref().map(|it| policy(&unions, it));
        destination.save(policy.as_deref(), console)?;

        let (holds, [first, second]) =
            (if found.is_some() { Verdict::No } else { Verdict::Yes }, [from.name(), to.name()]);
        let reason = match &found {
            None => {
                let size = least_values.map(|count| format!(" with {count} values or more"));
                let size = size.unwrap_or_default();
                format!(
                    "every policy{size} that is parallel-correct for {first} is so for {second}"
                )
            }
            Some(it) => format!(
                "no minimal valuation of {first} requires all of {}, as {} of {second} does",
                set(&it.rule.body(&it.valuation)),
                it.assignment()
            ),
        };
        let shown = policy.as_ref().map(|text| {
            layout::paragraph(&style::heading(format!(
                "A policy that is correct for {first}, and not for {second}"
            ))) + &text.into()
        });
        let text = layout::sections([
            layout::table(&[["transfers".to_owned(), word(holds), reason]]),
            shown.unwrap_or_default(),
        ]);
        Ok(Answer {
            holds,
            text,
            details: wire::Details::Transfer {
                valuation: found.map(|it| wire::Valuation::new(it.rule, &it.valuation, None)),
                policy,
                least_values,
            },
        })
    }
}

/// The query as one whose valuations can be renamed.
pub(super) fn generic(query: &Query) -> Result<Union<'_>, Diagnostics> {
    let union = query.as_union()?;
    union.require_positive("Proposition 4.13")?;
    match union.rules.iter().flat_map(|rule| &rule.tests).find(|it| it.is_order()) {
        Some(test) => Err(refusal(
            query.program(),
            test.span,
            "Proposition 4.13 is about queries that compare by `==` and `!=` alone",
            "remove this comparison",
        )),
        None => Ok(union),
    }
}

/// The constants of both queries, and then so many other values.
fn values(unions: &[Union<'_>; 2], count: usize) -> (Vec<Value>, Vec<Value>) {
    let constants = unions.iter().flat_map(Union::constants).ordered().dedup().collect_vec();
    let fresh = (1..).map(Value::Int).filter(|it| !constants.contains(it)).take(count).collect();
    (constants, fresh)
}

pub(super) struct Coverage<'a> {
    /// A minimal valuation of the second query that none of the first covers.
    pub(super) gap: Option<Minimal<'a>>,
    /// If some cover has values that the covered valuation lacks: how many a policy needs for all covers.
    pub(super) least_values: Option<usize>,
}

pub(super) fn coverage<'a>(
    unions @ [from, to]: &'a [Union<'a>; 2],
    cancel: &CancelToken,
) -> Result<Coverage<'a>, Failure> {
    let (constants, fresh) = values(unions, from.variables() + to.variables());
    let domain = constants.iter().chain(&fresh).copied().ordered().collect_vec();
    for union in unions {
        for rule in &union.rules {
            if !Valuations::new(union, rule, &domain, cancel)?.has_any()? {
                return Err(refusal(
                    union.query.program(),
                    rule.head.span,
                    "this rule fires on no instance",
                    "correct its comparisons",
                )
                .into());
            }
        }
    }
    let mut covering: Vec<_> =
        from.rules.iter().map(|rule| Valuations::new(from, rule, &domain, cancel)).try_collect()?;
    let mut least_values = None;
    for rule in &to.rules {
        for valuation in up_to_renaming(rule.variables.len(), &constants, &fresh).map(Into::into) {
            cancel.check()?;
            if !rule.passes(&valuation) || to.shortcut(rule, &valuation, cancel)?.is_some() {
                continue;
            }
            let body = rule.body(&valuation);
            let cover: Result<_, Error> = covering
                .iter_mut()
                .map(|it| it.minimal(&body))
                .process_results(|all| all.flatten().next());
            let Some(cover) = cover? else {
                return Ok(Coverage { gap: Some(Minimal { rule, valuation }), least_values: None });
            };
            let count = |values: &Valuation| values.iter().chain(&constants).unique().count();
            if count(&cover) > count(&valuation) {
                least_values = least_values.max(Some(count(&cover)));
            }
        }
    }
    Ok(Coverage { gap: None, least_values })
}

/// It has values enough for every rule of both queries to fire.
pub(super) fn policy(unions @ [from, to]: &[Union<'_>; 2], found: &Minimal<'_>) -> String {
    let (body, queries) = (found.rule.body(&found.valuation), [from.query, to.query]);
    let unequal = unions
        .iter()
        .flat_map(|it| &it.rules)
        .filter(|rule| !rule.tests.is_empty())
        .map(|rule| rule.variables.len());
    let (constants, fresh) = values(unions, unequal.max().unwrap_or(1));
    let values =
        constants.into_iter().chain(fresh).chain(found.valuation.iter().copied()).ordered().dedup();
    let spared =
        |relation: Relation| Relation::new(&unused(&format!("Spared{relation}"), &queries));
    let nodes = (1..).zip(&body).map(|(number, fact)| {
        format!("#node k{number} {{ {} }}", spelled(&fact.under(spared(fact.relation))))
    });
    let rules =
        queries.iter().flat_map(|it| &it.inputs).ordered().dedup().map(|(&relation, &arity)| {
            let args = (1..=arity).map(|at| format!("x{at}")).collect_vec();
            let unless = body
                .iter()
                .any(|fact| fact.relation == relation)
                .then(|| format!("not {}({})", spared(relation), args.join(", ")));
            let literals = args.iter().map(|it| format!("{VALUE}({it})")).chain(unless).join(", ");
            format!(
                "{relation}({}){}{literals}.",
                args.join(", "),
                if literals.is_empty() { "" } else { " <- " }
            )
        });
    let values = values.map(|value| spelled(&Fact::new(Relation::new(VALUE), [value]))).join(" ");
    [values].into_iter().chain(nodes).chain(rules).map(|line| line + "\n").collect()
}
