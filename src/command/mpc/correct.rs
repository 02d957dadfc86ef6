//! `mpc correct`: parallel-correctness (survey, 4.1).

use std::path::PathBuf;

use clap::ValueHint;
use itertools::Itertools;

use super::minimal::Valuations;
use super::policy::{Evaluation, Policy};
use super::query::{Query, Union, loader, refusal, set, spelled};
use super::{Answer, Destination, negation, wire};
use crate::cancel::CancelToken;
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::status::Failure;
use crate::data::{Fact, Value};
use crate::limits::VALUATIONS;
use crate::load::{Loader, Origin};
use crate::program::Program;
use crate::query::conjunction::{Conjunction, Valuation, fact};
use crate::query::{Error, Verdict};
use crate::render::layout::{self, Document, some_of};
use crate::render::style;
use crate::render::verdicts::word;
use crate::syntax::{Diagnostic, Diagnostics, counted, listed};

/// Judge whether one round under a policy gives a query's answer, on every instance over the policy's values
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A union of conjunctive queries, which may have negation
    #[arg(value_name = "QUERY", value_hint = ValueHint::FilePath)]
    query: PathBuf,
    /// Nodes, `Value` facts and rules. A node is responsible for the facts that it derives
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    policy: PathBuf,
    /// Judge only the instance that has the facts of this file, and those of `--facts`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    instance: Option<PathBuf>,
    /// List the minimal valuations, each with the nodes at which its facts meet
    #[arg(long)]
    valuations: bool,
    /// Save a witness for `--instance`: as this `.ded` file, or in this folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    out: Option<PathBuf>,
}

/// A minimal valuation of a rule.
pub(super) struct Minimal<'a> {
    pub(super) rule: &'a Conjunction,
    pub(super) valuation: Valuation,
}

impl Args {
    pub(super) fn run(self, flags: &Flags, console: &Console) -> Result<Answer, Failure> {
        let (reading, cancel) = (&flags.reading, &flags.cancel);
        let [query, policy] = reading.finish_each([
            loader(&self.query),
            Loader::new().part(Origin::argument(&self.policy)),
        ])?;
        let query = Query::new(&query)?;
        let policy = Policy::new(&policy, &query, cancel)?;
        let instance = (self.instance.is_some() || flags.given.has("facts"))
            .then(|| self.instance(&query, &policy, flags))
            .transpose()?;
        let destination = Destination::new(self.out.as_deref(), "mpc correct", "instance")?;
        let union =
            (instance.is_none() || self.valuations).then(|| query.as_union()).transpose()?;
        let is_one = instance.is_some();
        let (evaluations, minimal) = console.working(&flags.options()?, |_| {
            let evaluations = match (instance, &union) {
                (Some(instance), _) => vec![policy.evaluate(&query, instance, cancel)?],
                (None, union) => union
                    .iter()
                    .map(|it| counterexamples(it, &policy, cancel))
                    .flatten_ok()
                    .try_collect()?,
            };
            Ok::<_, Failure>((
                evaluations,
                union
                    .as_ref()
                    .filter(|_| self.valuations)
                    .map(|it| minimal(it, &policy, cancel))
                    .transpose()?,
            ))
        })?;
        let failing = evaluations.iter().find(|it| !it.lost.is_empty() || !it.wrong.is_empty());
        destination.save(
            failing
                .map(|it| it.instance.iter().map(|fact| spelled(fact) + "\n").join(""))
                .as_deref(),
            console,
        )?;
        Ok(answer(&query, &policy, (&evaluations, is_one), minimal.as_deref()))
    }

    fn instance(
        &self,
        query: &Query,
        policy: &Policy,
        flags: &Flags,
    ) -> Result<Vec<Fact>, Failure> {
        let both = self
            .instance
            .iter()
            .fold(loader(&self.query), |loader, path| loader.part(Origin::argument(path)));
        let program = flags.reading.finish(&flags.reading.with_tables(both)?)?;
        let facts = program.nodes()[0].given().map(|(_, fact)| fact).collect_vec();
        let unread = facts.iter().find(|fact| !query.inputs.contains_key(&fact.relation));
        let cause = match unread {
            _ if program.rules().len() > query.program().rules().len()
                || program.declares_nodes()
                || !program.nodes()[0].timed.is_empty() =>
            {
                "an instance has only facts, with no node or step".to_owned()
            }
            Some(fact) => format!(
                "the instance has {fact}, but the query reads only {}",
                listed(query.inputs.keys(), "and")
            ),
            None if facts.is_empty() => "the instance has no facts".to_owned(),
            None => return policy.require_within(facts.iter(), "the instance").map(|()| facts),
        };
        Err(refusal(&program, None, cause, "list facts of the relations that the query reads")
            .into())
    }
}

/// An instance against soundness and one against completeness, as far as there are any.
pub(super) fn counterexamples(
    union: &Union<'_>,
    policy: &Policy,
    cancel: &CancelToken,
) -> Result<Vec<Evaluation>, Failure> {
    let mut lost = None;
    for rule in &union.rules {
        let mut valuations = Valuations::new(union, rule, &policy.values, cancel)?;
        let mut named = rule.positive.iter().flat_map(|it| &it.args).filter_map(|it| {
            if let crate::program::Term::Const(value) = it { Some(value) } else { None }
        });
        if named.any(|it| policy.values.binary_search(it).is_err()) || !valuations.has_any()? {
            let cause = format!(
                "this rule fires on no instance over the policy's values {{{}}}",
                some_of(&policy.values, ", ", 8)
            );
            return Err(refusal(
                union.query.program(),
                rule.head.span,
                cause,
                "add `Value` facts to the policy",
            )
            .into());
        }
        if lost.is_none() && union.negation().is_none() {
            policy.facts.iter().for_each(|own| valuations.exclude_within(own));
            lost = valuations.minimal(&[])?.map(|it| rule.body(&it));
        }
    }
    let [wrong, lost] = match union.negation() {
        None => [None, lost],
        Some(_) => require_few(union, policy)
            .map_err(Failure::from)
            .and_then(|()| Ok(negation::counterexamples(union, policy, cancel)?))?,
    };
    let mut evaluations = Vec::new();
    for (instance, is_lost) in [(wrong, false), (lost, true)]
        .into_iter()
        .filter_map(|(instance, is_lost)| Some((instance?, is_lost)))
    {
        let found = policy.evaluate(union.query, instance, cancel)?;
        if if is_lost { &found.lost } else { &found.wrong }.is_empty() {
            return Err(Error::Internal(format!(
                "one round is right on the witness {}",
                set(&found.instance)
            ))
            .into());
        }
        evaluations.push(found);
    }
    Ok(evaluations)
}

fn require_few(union: &Union<'_>, policy: &Policy) -> Result<(), Diagnostics> {
    let counts = union.rules.iter().map(|rule| {
        rule.variables
            .iter()
            .fold(policy.facts.len(), |count, _| count.saturating_mul(policy.values.len()))
    });
    match counts.fold(0, usize::saturating_add) <= VALUATIONS.max {
        true => Ok(()),
        false => Err(Diagnostics::one(
            policy.program.sources().clone(),
            Diagnostic::limit("this query", VALUATIONS, "give the policy fewer values"),
        )),
    }
}

pub(super) fn minimal<'a>(
    union: &'a Union<'a>,
    policy: &Policy,
    cancel: &CancelToken,
) -> Result<Vec<Minimal<'a>>, Failure> {
    union.require_positive("the notion of a minimal valuation")?;
    require_few(union, policy)?;
    let mut all = Vec::new();
    for rule in &union.rules {
        for valuation in
            Conjunction::completions(&rule.open(), |_| &policy.values).filter(|it| rule.passes(it))
        {
            if union.shortcut(rule, &valuation, cancel)?.is_none() {
                all.push(Minimal { rule, valuation });
            }
        }
    }
    Ok(all)
}

impl Minimal<'_> {
    /// Such as "x = 1, y = 2".
    pub(super) fn assignment(&self) -> String {
        self.rule
            .variables
            .iter()
            .zip(&self.valuation)
            .map(|(name, value)| format!("{name} = {value}"))
            .join(", ")
    }

    fn meets_at(&self, policy: &Policy) -> Vec<Value> {
        let body = self.rule.body(&self.valuation);
        let nodes = policy.program.nodes().iter().zip(&policy.facts);
        nodes
            .filter(|(_, own)| body.iter().all(|fact| own.binary_search(fact).is_ok()))
            .map(|(node, _)| node.value())
            .collect()
    }
}

fn verdict(holds: bool) -> Verdict {
    if holds { Verdict::Yes } else { Verdict::No }
}

/// The `evaluations` are counterexamples, unless there `is_one` instance to judge.
fn answer(
    query: &Query,
    policy: &Policy,
    (evaluations, is_one): (&[Evaluation], bool),
    minimal: Option<&[Minimal<'_>]>,
) -> Answer {
    let wrong = evaluations.iter().find_map(|it| it.wrong.first());
    let lost = evaluations.iter().find_map(|it| it.lost.first());
    let holds = verdict(wrong.or(lost).is_none());
    let extent = if is_one { "on this instance" } else { "on every instance over these values" };
    let unsound = wrong.map(|fact| format!("a node answers {fact}, which is not in the answer"));
    let incomplete = lost.map(|fact| format!("no node answers {fact}"));
    let mut rows = vec![[
        "parallel-correct".to_owned(),
        word(holds),
        incomplete
            .clone()
            .or(unsound.clone())
            .unwrap_or(format!("one round gives the answer {extent}")),
    ]];
    if query.program().uses(crate::program::Feature::Negation) || wrong.is_some() {
        rows.push([
            "sound".into(),
            word(verdict(wrong.is_none())),
            unsound.unwrap_or("no node answers a wrong fact".into()),
        ]);
        rows.push([
            "complete".into(),
            word(verdict(lost.is_none())),
            incomplete.unwrap_or("some node answers each fact".into()),
        ]);
    }
    let heading = format!(
        "{}   {}   values {}",
        style::heading(query.name()),
        counted(policy.facts.len(), "node"),
        some_of(&policy.values, ", ", 8)
    );
    let unnamed = query.inputs.keys().filter(|it| !policy.program.relations().contains_key(it));
    let notes = layout::notes(unnamed.map(|it| {
        format!("The policy does not name `{it}`, so no node is responsible for its facts.")
    }));
    let valuations = minimal.map(|all| {
        let rows = all.iter().map(|it| {
            let nodes = Some(it.meets_at(policy))
                .filter(|nodes| !nodes.is_empty())
                .map_or(style::bad("none"), |nodes| some_of(&nodes, ", ", 4));
            [
                it.assignment(),
                fact(&it.rule.head, &it.valuation).to_string(),
                it.rule.body(&it.valuation).iter().join(", "),
                nodes,
            ]
        });
        layout::table(
            &[["minimal valuation", "derives", "requires", "meets at"].map(style::heading)]
                .into_iter()
                .chain(rows)
                .collect_vec(),
        )
    });
    let sections = [layout::paragraph(&heading), layout::table(&rows)]
        .into_iter()
        .chain(evaluations.iter().map(|it| table(&policy.program, it)));
    let details = wire::Details::Correct {
        sound: verdict(wrong.is_none()).into(),
        complete: verdict(lost.is_none()).into(),
        values: policy.values.clone(),
        instances: evaluations.iter().map(|it| wire::Instance::new(&policy.program, it)).collect(),
        valuations: minimal.map(|all| {
            all.iter()
                .map(|it| wire::Valuation::new(it.rule, &it.valuation, Some(it.meets_at(policy))))
                .collect()
        }),
    };
    Answer { holds, text: layout::sections(sections.chain(valuations).chain([notes])), details }
}

/// The whole instance, and then the nodes that are given some of it.
fn table(policy: &Program, found: &Evaluation) -> Document {
    let nodes = policy.nodes().iter().zip(&found.local).filter(|(_, (share, _))| !share.is_empty());
    let nodes =
        nodes.map(|(node, (share, answer))| [node.value().to_string(), set(share), set(answer)]);
    let head = [
        ["", "has", "answers"].map(style::heading),
        ["instance".to_owned(), set(&found.instance), set(&found.answer)],
    ];
    layout::table(&head.into_iter().chain(nodes).collect_vec())
}
