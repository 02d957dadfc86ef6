//! The parts of the language that a runtime may lack.

use crate::program::{Body, Expr, Feature, Function, Operator, Program, Rule, RuleKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Construct {
    Recursion,
    Negation,
    Comparisons,
    Arithmetic,
    Division,
    Count,
    Sum,
    Min,
    Max,
    Memory,
    Messages,
    TimedFacts,
    Compounds,
    Choice,
    Restarts,
}

impl Construct {
    pub(crate) const ALL: [Self; 15] = [
        Self::Recursion,
        Self::Negation,
        Self::Comparisons,
        Self::Arithmetic,
        Self::Division,
        Self::Count,
        Self::Sum,
        Self::Min,
        Self::Max,
        Self::Memory,
        Self::Messages,
        Self::TimedFacts,
        Self::Compounds,
        Self::Choice,
        Self::Restarts,
    ];

    /// A program that has none of them.
    pub(crate) const PLAINEST: &str = "p(x) <- R(x). R(1).";

    pub(crate) fn name(self) -> &'static str {
        self.described().0
    }

    /// A program that has just this one. There is none for those that a runtime must name to be given them.
    pub(crate) fn example(self) -> Option<&'static str> {
        self.described().1
    }

    fn described(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Recursion => {
                ("recursion", Some("p(x) <- R(x). p(y) <- p(x), E(x, y). R(1). E(1, 2)."))
            }
            Self::Negation => ("negation", Some("p(x) <- R(x), not S(x). R(1). S(2).")),
            Self::Comparisons => ("comparisons", Some("p(x) <- R(x), x < 2. R(1).")),
            Self::Arithmetic => ("arithmetic", Some("p(x * x + x - 1) <- R(x). R(1).")),
            Self::Division => ("division", Some("p(x / 2, x mod 2) <- R(x). R(1).")),
            Self::Count => ("count", Some("p(count<x>) <- R(x). R(1).")),
            Self::Sum => ("sum", Some("p(sum<x>) <- R(x). R(1).")),
            Self::Min => ("min", Some("p(min<x>) <- R(x). R(1).")),
            Self::Max => ("max", Some("p(max<x>) <- R(x). R(1).")),
            Self::Memory => ("memory", Some("p(x)@next <- R(x). R(1).")),
            Self::Messages => ("messages", Some("p(x) | y <- R(x), Node(y). R(1). #node a, b.")),
            Self::TimedFacts => ("timed facts", Some("p(x) <- R(x). q() <- Start(). R(1)@1.")),
            Self::Compounds => ("compounds", None),
            Self::Choice => ("choice", None),
            Self::Restarts => ("restarts", None),
        }
    }

    pub(crate) fn is_in(self, program: &Program) -> bool {
        let any = |test: &dyn Fn(&Rule) -> bool| program.rules().iter().any(test);
        let aggregates =
            |function| any(&|rule| rule.head.aggregates().any(|it| it.function == function));
        match self {
            Self::Recursion => program.strata().iter().any(|stratum| {
                let rules = || stratum.iter().map(|id| &program.rules()[*id]);
                rules()
                    .flat_map(|rule| &rule.body.positive)
                    .any(|atom| rules().any(|it| it.head.relation == atom.relation))
            }),
            Self::Negation => any(&|rule| !rule.body.negative.is_empty()),
            Self::Comparisons => any(&|rule| !rule.body.comparisons.is_empty()),
            Self::Arithmetic => {
                any(&|rule| computes(&rule.body, &[Operator::Add, Operator::Sub, Operator::Mul]))
            }
            Self::Division => any(&|rule| computes(&rule.body, &[Operator::Div, Operator::Mod])),
            Self::Count => aggregates(Function::Count),
            Self::Sum => aggregates(Function::Sum),
            Self::Min => aggregates(Function::Min),
            Self::Max => aggregates(Function::Max),
            Self::Memory => any(&|rule| rule.kind == RuleKind::Inductive),
            Self::Messages => program.relations().values().any(|it| it.message),
            Self::TimedFacts => program.nodes().iter().any(|node| !node.timed.is_empty()),
            Self::Compounds => {
                let given = program
                    .nodes()
                    .iter()
                    .flat_map(|node| node.given())
                    .flat_map(|(_, fact)| fact.args);
                let mut values = program.rules().iter().flat_map(Rule::constants).chain(given);
                program.uses(Feature::Compounds) || values.any(|value| value.depth() > 0)
            }
            Self::Choice => program.uses(Feature::Choice),
            Self::Restarts => program.restarts(),
        }
    }
}

fn computes(body: &Body, operators: &[Operator]) -> bool {
    let mut parts = body.expressions().flat_map(Expr::parts);
    parts.any(|part| matches!(part, Expr::Binary(_, operator, _) if operators.contains(operator)))
}
