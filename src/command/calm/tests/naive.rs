//! The verdicts as the manual defines them: `check` on every distribution, written out as text,
//! with no symmetry, no prefilter and no early end.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::programs::Subject;
use crate::command::calm::notion::Notion::{self, *};
use crate::data::{Fact, NodeId, Time, Value};
use crate::model::StepInput;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Output, Semantics};
use crate::program::Program;
use crate::query::Verdict::{self, No, NotApplicable, Unknown, Yes};
use crate::query::{Error, Options, Report, check};
use crate::testing::parse;

type Facts = BTreeSet<Fact>;

/// The facts and the nodes of a witness.
pub(super) type Size = (usize, usize);

/// A verdict, and for a no the size of its smallest witness.
pub(super) type Finding = (Verdict, Option<Size>);

/// One instance on one network.
struct Case {
    instance: Facts,
    nodes: usize,
    /// Each distribution as text, and what `check` says of it.
    runs: Vec<(String, Report)>,
}

impl Case {
    fn outputs(&self) -> impl Iterator<Item = Facts> {
        self.runs.iter().flat_map(|(_, report)| outputs(report))
    }

    /// Q(I), if the case is distribution-independent.
    fn query(&self) -> Facts {
        self.outputs().next().unwrap()
    }

    fn reports(&self) -> impl Iterator<Item = &Report> {
        self.runs.iter().map(|(_, report)| report)
    }
}

pub(super) fn findings(subject: &Subject) -> Result<BTreeMap<Notion, Finding>, Error> {
    let options = &Options { max_outputs: 0, ..subject.options.clone() };
    let cases = cases(subject, options)?;
    let mut found = BTreeMap::<_, Finding>::new();
    for notion in Notion::ALL {
        let each = |case: &Case| {
            let verdict = judge(notion, case, &cases, subject, options);
            (verdict, (verdict == No).then_some((case.instance.len(), case.nodes)))
        };
        let finding = match notion.premise().map_or(Yes, |premise| found[&premise].0) {
            Yes if notion == Computes && subject.spec.is_none() => (NotApplicable, None),
            Yes => {
                let (verdicts, sizes): (Vec<_>, Vec<_>) = cases.iter().map(each).unzip();
                (all(verdicts), sizes.into_iter().flatten().min())
            }
            Unknown => (Unknown, None),
            No | NotApplicable => (NotApplicable, None),
        };
        let is_up_to_soundness = notion == CoordinationFree && finding.0 == Yes;
        found.insert(notion, if is_up_to_soundness { found[&Sound] } else { finding });
    }
    Ok(found)
}

fn judge(notion: Notion, case: &Case, cases: &[Case], of: &Subject, options: &Options) -> Verdict {
    let holds = |holds: bool| if holds { Yes } else { No };
    let consistent = all(case.reports().map(Report::consistent));
    match notion {
        Consistent => consistent,
        Confluent => unreachable!("it is not among all notions"),
        Tolerant => all(case.reports().map(Report::tolerant)),
        DistributionIndependent => holds(case.outputs().all_equal()),
        NetworkIndependent => {
            let mut smaller = cases.iter().filter(|other| other.nodes < case.nodes);
            holds(smaller.all(|one| one.instance != case.instance || one.query() == case.query()))
        }
        Sound => all(case.runs.iter().map(|(text, _)| soundness(text, &case.query(), options))),
        CoordinationFree => {
            holds(case.reports().any(|one| case.query().is_subset(&alone(&one.program, options))))
        }
        Monotone | DistinctMonotone | DisjointMonotone => {
            let mut parts = cases.iter().filter(|part| extends(notion, part, case));
            holds(parts.all(|part| part.query().is_subset(&case.query())))
        }
        Computes => {
            let facts = case.instance.iter().map(|fact| format!("{fact}.")).join(" ");
            let query =
                format!("#input E/2, F/0. #output T. {} {facts}", of.spec.as_ref().unwrap());
            let answer = outputs(&check(&parse(&query), options).unwrap()).next().unwrap();
            all([holds(case.outputs().all(|output| output == answer)), consistent])
        }
    }
}

/// Whether `whole` is I ∪ J for the I of `part` and a J that `notion` speaks of.
fn extends(notion: Notion, part: &Case, whole: &Case) -> bool {
    let is_new = |value: &Value| part.instance.iter().all(|fact| !fact.args.contains(value));
    let counts = |fact: &Fact| match notion {
        DistinctMonotone => fact.args.iter().any(is_new),
        DisjointMonotone => !fact.args.is_empty() && fact.args.iter().all(is_new),
        _ => true,
    };
    part.instance.is_subset(&whole.instance)
        && whole.instance.difference(&part.instance).all(counts)
}

fn soundness(text: &str, query: &Facts, options: &Options) -> Verdict {
    let mut lines = vec![text.to_owned()];
    lines.extend(query.iter().map(|fact| format!("Right{fact}.")));
    for (name, signature) in parse(text).relations().iter().filter(|(_, one)| one.output) {
        let args = (0..signature.arity).map(|at| format!("x{at}")).join(", ");
        lines.push(format!("#input Right{name}/{}.", signature.arity));
        lines.push(format!("#never \"{name}\": ever {name}({args}), not Right{name}({args})."));
    }
    all(check(&parse(&lines.join("\n")), options).unwrap().properties().map(|(_, holds, _)| holds))
}

/// All that the nodes come to hold when no message is received.
fn alone(program: &Program, options: &Options) -> Facts {
    let interpreter = Interpreter::new(program, options.max_int.unwrap());
    let mut held = Facts::new();
    for node in (0..program.nodes().len()).map(NodeId::new) {
        let mut memory = Vec::new();
        for time in (0..options.horizon).map(Time::new) {
            let step = interpreter.step(node, time, &memory, StepInput::none());
            held.extend(step.facts);
            memory = step.memory;
        }
    }
    held
}

fn cases(subject: &Subject, options: &Options) -> Result<Vec<Case>, Error> {
    let (facts, extent) = (subject.scope(1).columns.facts().into_iter(), subject.extent);
    let fits = |instance: &Vec<Fact>| extent.max_facts.is_none_or(|most| instance.len() <= most);
    let instances = facts.powerset().take_while(fits);
    let case = |(instance, nodes): (Vec<Fact>, usize)| {
        let run = |holders: Vec<u32>| {
            let blocks = (0..nodes).map(|node| {
                let share = instance.iter().zip(&holders).filter(|(_, set)| *set >> node & 1 == 1);
                let share = share.map(|(fact, _)| format!("{fact}.")).join(" ");
                format!("#node n{} {{ {share} }}", node + 1)
            });
            let text = format!("{}\n{}", subject.text, blocks.format("\n"));
            check(&parse(&text), options).map(|report| (text, report))
        };
        let distributions = instance.iter().map(|_| 1..1 << nodes).multi_cartesian_product();
        let runs = distributions.map(run).try_collect()?;
        Ok(Case { instance: instance.into_iter().collect(), nodes, runs })
    };
    instances
        .collect_vec()
        .into_iter()
        .cartesian_product(1..=extent.nodes.unwrap())
        .map(case)
        .collect()
}

fn outputs(report: &Report) -> impl Iterator<Item = Facts> {
    let facts = |(output, _): (&Output, _)| output.facts().cloned().collect();
    report.outputs(Semantics::Causal).map(facts)
}

fn all(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    let verdicts = verdicts.into_iter().collect_vec();
    [No, Unknown].into_iter().find(|worst| verdicts.contains(worst)).unwrap_or(Yes)
}
