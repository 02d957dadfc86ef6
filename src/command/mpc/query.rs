//! A query over one instance, and the classes of queries that the survey's theorems are about.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Ordered, Relation, Time, Value};
use crate::load::{Loader, Origin};
use crate::model::interpreter::Interpreter;
use crate::model::{StepInput, Stepper};
use crate::program::{Program, RuleKind};
use crate::query::Error;
use crate::query::conjunction::Conjunction;
use crate::syntax::{Code, Diagnostic, Diagnostics, Span, counted};

/// The relation that lists the values of a policy.
pub(super) const VALUE: &str = "Value";

#[derive(Debug)]
pub(super) struct Query {
    interpreter: Interpreter,
    /// The relations that it reads and does not derive, with their arities.
    pub(super) inputs: BTreeMap<Relation, usize>,
}

/// A union of conjunctive queries, perhaps with negation and comparisons.
#[derive(Debug)]
pub(super) struct Union<'a> {
    pub(super) query: &'a Query,
    pub(super) rules: Vec<Conjunction>,
}

pub(super) fn loader(path: &Path) -> Loader {
    Loader::new().specification().part(Origin::argument(path))
}

/// The refusal of a text that is outside the conditions of a theorem.
pub(super) fn refusal(
    program: &Program,
    place: impl Into<Option<Span>>,
    cause: impl Into<String>,
    remedy: &str,
) -> Diagnostics {
    let error = place
        .into()
        .into_iter()
        .fold(Diagnostic::new(Code::Condition, cause, remedy), Diagnostic::at);
    Diagnostics::one(program.sources().clone(), error)
}

/// `what` names the text, as in "a query".
pub(super) fn require_timeless(program: &Program, what: &str) -> Result<(), Diagnostics> {
    let moving = program
        .rules()
        .iter()
        .find(|rule| rule.kind != RuleKind::Deductive || rule.choice.is_some());
    if moving.is_none() && program.nodes().iter().all(|node| node.timed.is_empty()) {
        return Ok(());
    }
    Err(refusal(
        program,
        moving.map(|rule| rule.span),
        format!("{what} has no steps, messages or choices"),
        "keep to facts and deductive rules",
    ))
}

/// All facts that a node derives from those that it is given and from `instance`.
pub(super) fn derive(
    interpreter: &Interpreter,
    node: NodeId,
    instance: &[Fact],
    cancel: &CancelToken,
) -> Result<Vec<Fact>, Error> {
    let step =
        interpreter.try_step(node, Time::new(0), &instance.to_vec(), StepInput::none(), cancel)?;
    step.eval_errors
        .first()
        .map_or(Ok(step.facts), |error| Err(Error::arithmetic(interpreter.program(), error)))
}

impl Query {
    pub(super) fn new(program: &Program) -> Result<Self, Diagnostics> {
        require_timeless(program, "a query")?;
        let atoms = program.rules().iter().flat_map(|rule| rule.body.atoms()).collect_vec();
        if let Some(atom) = atoms.iter().find(|atom| atom.relation == Relation::new(VALUE)) {
            return Err(refusal(
                program,
                atom.span,
                "`Value` lists the values of a policy, so no query reads it",
                "choose another name",
            ));
        }
        let built_in = atoms.iter().find(|atom| atom.relation.is_built_in());
        if built_in.is_some() || program.declares_nodes() {
            return Err(refusal(
                program,
                built_in.map(|it| it.span),
                "a query knows of no nodes",
                "name them in the policy",
            ));
        }
        if let Some((_, fact)) = program.nodes()[0].given().next() {
            let remedy =
                "remove it; `mpc correct` takes an instance with `--instance` or `--facts`";
            return Err(refusal(
                program,
                None,
                format!("a query has no facts, and this one has {fact}"),
                remedy,
            ));
        }
        if program.rules().is_empty() {
            return Err(refusal(
                program,
                None,
                "the query has no rule",
                "name the file that has it",
            ));
        }
        let read = atoms.iter().map(|atom| (atom.relation, atom.args.len()));
        let inputs = read.filter(|(relation, _)| !program.signature(*relation).derived).collect();
        Ok(Self {
            interpreter: Interpreter::new(
                program,
                program.default_max_int(crate::limits::HORIZON.max),
            ),
            inputs,
        })
    }

    pub(super) fn program(&self) -> &Program {
        self.interpreter.program()
    }

    pub(super) fn name(&self) -> &str {
        self.program().sources().iter().next().map_or("", |it| it.name())
    }

    /// Sorted.
    pub(super) fn answer(
        &self,
        instance: &[Fact],
        cancel: &CancelToken,
    ) -> Result<Vec<Fact>, Error> {
        let mut facts = derive(&self.interpreter, NodeId::new(0), instance, cancel)?;
        facts.retain(|fact| self.program().signature(fact.relation).output);
        Ok(facts)
    }

    /// Refuses a relation that has another arity in the `other` text.
    pub(super) fn require_arities(&self, other: &Program) -> Result<(), Diagnostics> {
        for atom in self
            .program()
            .rules()
            .iter()
            .flat_map(|rule| rule.body.atoms())
            .filter(|it| self.inputs.contains_key(&it.relation))
        {
            if let Some(theirs) =
                other.relations().get(&atom.relation).filter(|it| it.arity != atom.args.len())
            {
                let file = other.sources().iter().next().map_or("", |it| it.name());
                let cause = format!(
                    "`{}` has {} here, but {} in {file}",
                    atom.relation,
                    counted(atom.args.len(), "argument"),
                    theirs.arity
                );
                let error =
                    Diagnostic::new(Code::Arity, cause, "give it the same arguments in both")
                        .at(atom.span);
                return Err(Diagnostics::one(self.program().sources().clone(), error));
            }
        }
        Ok(())
    }

    pub(super) fn as_union(&self) -> Result<Union<'_>, Diagnostics> {
        let program = self.program();
        let refuse = |what: &str, span| {
            let cause = format!(
                "the survey's theorems are about unions of conjunctive queries, and this rule has {what}"
            );
            refusal(
                program,
                span,
                cause,
                "rewrite it, or judge one instance with `mpc correct --instance` or `--facts`",
            )
        };
        let rules =
            program.rules().iter().filter(|rule| program.signature(rule.head.relation).output).map(
                |rule| {
                    let rule = Conjunction::of(rule).map_err(|(what, span)| refuse(what, span))?;
                    let derived =
                        rule.atoms().find(|it| !self.inputs.contains_key(&it.relation)).cloned();
                    match derived {
                        Some(atom) => Err(refuse(
                            &format!("`{}`, which a rule derives", atom.relation),
                            atom.span,
                        )),
                        None if rule.positive.is_empty() => {
                            Err(refuse("no positive atom", rule.head.span))
                        }
                        None => Ok(rule),
                    }
                },
            );
        Ok(Union { query: self, rules: rules.try_collect()? })
    }
}

impl Union<'_> {
    pub(super) fn negation(&self) -> Option<Span> {
        self.rules.iter().find_map(|rule| Some(rule.negative.first()?.span))
    }

    /// `theorem` names what does not hold with negation.
    pub(super) fn require_positive(&self, theorem: &str) -> Result<(), Diagnostics> {
        self.negation().map_or(Ok(()), |span| {
            Err(refusal(
                self.query.program(),
                span,
                format!("{theorem} is about queries with no negation"),
                "remove it; `mpc correct` judges a query that has one",
            ))
        })
    }

    /// Sorted.
    pub(super) fn constants(&self) -> Vec<Value> {
        self.rules.iter().flat_map(Conjunction::constants).ordered().dedup().collect()
    }

    /// The most that one rule has.
    pub(super) fn variables(&self) -> usize {
        self.rules.iter().map(|rule| rule.variables.len()).max().unwrap_or(0)
    }
}

/// The fact as a program spells it.
pub(super) fn spelled(fact: &Fact) -> String {
    format!("{}({}).", fact.relation, fact.args.iter().map(|it| it.literal()).format(", "))
}

pub(super) fn set(facts: &[Fact]) -> String {
    format!("{{{}}}", crate::render::layout::some_of(facts, ", ", 24))
}

/// `name`, with as many `_` as keep it from the relations of these queries.
pub(super) fn unused(name: &str, queries: &[&Query]) -> String {
    let is_taken = |name: &String| {
        queries.iter().any(|it| it.program().relations().contains_key(&Relation::new(name)))
    };
    std::iter::successors(Some(name.to_owned()), |name| Some(format!("{name}_")))
        .find(|name| !is_taken(name))
        .unwrap_or_default()
}
