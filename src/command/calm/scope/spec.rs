//! The plain Datalog query that a program should compute.

use itertools::Itertools;

use crate::data::{Auxiliary, Fact, NodeId, Relation, Time};
use crate::model::StepInput;
use crate::model::interpreter::{EvalErrorKind, Interpreter};
use crate::model::trace::Output;
use crate::program::{Node, Program, RuleKind};
use crate::query::Error;
use crate::syntax::{Code, Diagnostic, Diagnostics, counted, listed};

#[derive(Debug)]
pub(super) struct Spec {
    /// On one node, with every fact that it reads beside the instance.
    interpreter: Interpreter,
    answers: Vec<Relation>,
}

impl Spec {
    /// `query` as a specification of `program`, from which the input has been set aside.
    pub(super) fn new(
        query: &Program,
        program: &Program,
        max_int: u32,
    ) -> Result<Self, Diagnostics> {
        let refuse = |error| Diagnostics::one(query.sources().clone(), error);
        let own = query.nodes().iter().flat_map(Node::given);
        let mut given = own.filter(|(_, fact)| !is_input(program, fact.relation)).collect_vec();
        let defined = given.iter().map(|(_, fact)| fact.relation).dedup().collect_vec();
        let is_borrowed = |relation: &Relation| {
            let signature = query.relations().get(relation);
            signature.is_some_and(|signature| !signature.derived) && !defined.contains(relation)
        };
        let theirs = program.nodes().iter().flat_map(Node::given);
        given.extend(theirs.filter(|(at, fact)| at.is_none() && is_borrowed(&fact.relation)));
        let known = given.iter().map(|(_, fact)| fact.relation).unique().collect_vec();

        require_plain(query).map_err(refuse)?;
        require_known(query, program, &known).map_err(refuse)?;
        let answers = answers(query, program).map_err(refuse)?;
        let query = query.on_network(vec![(query.nodes()[0].name, given)]);
        Ok(Self { interpreter: Interpreter::new(&query, max_int), answers })
    }

    pub(super) fn program(&self) -> &Program {
        self.interpreter.program()
    }

    /// Under the well-founded semantics, by the alternating fixpoint. Negations that read too few facts give too many, and
    /// the other way round. So every second round gives only true facts, and in the end all of them.
    pub(super) fn answer(&self, instance: &[Fact]) -> Result<Output, Error> {
        let mut facts = Vec::new();
        if self.program().interpretation().well_founded {
            // An early round matches bodies that turn out false, so its arithmetic may fail.
            let round = |assumed: &[Fact]| self.derive(instance, assumed, false);
            while let more = round(&round(&facts)?)?
                && more != facts
            {
                facts = more;
            }
            self.derive(instance, &facts, true)?;
        } else {
            facts = self.derive(instance, &[], true)?;
        }
        let answers = facts.into_iter().filter(|fact| self.answers.contains(&fact.relation));
        Ok(Output::new(answers.map(|fact| (None, fact))))
    }

    /// What the rules derive, if `assumed` is what their negations read under the well-founded semantics.
    fn derive(
        &self,
        instance: &[Fact],
        assumed: &[Fact],
        is_last: bool,
    ) -> Result<Vec<Fact>, Error> {
        let assumed =
            assumed.iter().map(|fact| fact.under(fact.relation.auxiliary(Auxiliary::Assumed)));
        let given = instance.iter().cloned().chain(assumed).collect_vec();
        let step = self.interpreter.step(NodeId::new(0), Time::new(0), &given, StepInput::none());
        if let Some(eval_error) =
            step.eval_errors.iter().find(|it| is_last || it.kind == EvalErrorKind::PastMaxInt)
        {
            let instance = instance.iter().format(", ");
            let cause = format!("on the instance {{{instance}}}, the specification");
            return Err(match eval_error.kind {
                EvalErrorKind::PastMaxInt => Error::Option(format!(
                    "{cause} makes a value past `--max-int` at {}; raise that, or bound the value",
                    self.program().cite(eval_error.span)
                )),
                _ => {
                    let cause = format!("{cause} cannot compute {}", eval_error.detail);
                    let error = self.program().arithmetic_error(eval_error.span, &cause);
                    Error::Arithmetic(error)
                }
            });
        }
        Ok(step.facts)
    }
}

fn is_input(program: &Program, relation: Relation) -> bool {
    program.relations().get(&relation).is_some_and(|signature| signature.input)
}

fn require_plain(query: &Program) -> Result<(), Diagnostic> {
    let refuse = |what: &str| {
        let remedy = "write it as stratified Datalog over the whole input, with no time or network";
        Diagnostic::new(Code::Misplaced, format!("a specification has no {what}"), remedy)
    };
    for rule in query.rules() {
        if query.interpretation().well_founded
            && (rule.head.has_aggregate() || rule.choice.is_some())
        {
            let cause =
                "the well-founded semantics is defined for rules with no aggregate and no choice";
            return Err(Diagnostic::new(
                Code::Condition,
                cause,
                "leave out `--well-founded`, or the rule",
            )
            .at(rule.span));
        }
        match (rule.kind, rule.body.atoms().find(|atom| atom.relation.is_built_in())) {
            (RuleKind::Inductive, _) => return Err(refuse("next step").at(rule.span)),
            (RuleKind::Asynchronous { .. }, _) => return Err(refuse("messages").at(rule.span)),
            (_, Some(atom)) => return Err(refuse(&format!("`{}`", atom.relation)).at(atom.span)),
            (RuleKind::Deductive, None) => {}
        }
    }
    match &query.nodes().raw {
        [only] if only.timed.is_empty() => Ok(()),
        [_] => Err(refuse("timed facts")),
        _ => Err(refuse("nodes")),
    }
}

/// A misspelt relation would be empty, and so would make the answers wrong in silence.
fn require_known(query: &Program, program: &Program, given: &[Relation]) -> Result<(), Diagnostic> {
    let inputs = program.relations().keys().filter(|relation| is_input(program, **relation));
    let atoms = query.rules().iter().flat_map(|rule| rule.body.atoms());
    for atom in
        atoms.filter(|atom| !matches!(atom.relation.as_auxiliary(), Some((Auxiliary::Assumed, _))))
    {
        let relation = atom.relation;
        let is_given = is_input(program, relation) || given.contains(&relation);
        if is_given && program.relations().contains_key(&relation) {
            require_arity(query, program, relation).map_err(|error| error.at(atom.span))?;
        } else if !is_given && !query.signature(relation).derived {
            let cause = format!("`{relation}` is neither derived here nor an input of the program");
            let remedy = format!("the inputs are {}", listed(inputs.clone(), "and"));
            return Err(Diagnostic::new(Code::UnknownName, cause, remedy).at(atom.span));
        }
    }
    Ok(())
}

/// Those that `#output` names. Without one, the helper relations are told from the answers by
/// what the program outputs.
fn answers(query: &Program, program: &Program) -> Result<Vec<Relation>, Diagnostic> {
    let [ours, theirs] = [query, program].map(|one| one.output_relations().collect_vec());
    let shared = ours.iter().copied().filter(|relation| theirs.contains(relation)).collect_vec();
    for &relation in shared.iter().filter(|relation| query.signature(**relation).derived) {
        if program.signature(relation).derived {
            require_arity(query, program, relation)?;
        }
    }
    if shared.is_empty() {
        let cause = "the specification and the program share no output relation";
        let remedy = format!("the program's output is {}", listed(theirs, "and"));
        return Err(Diagnostic::new(Code::UnknownName, cause, remedy));
    }
    Ok(if query.declares_outputs() { ours } else { shared })
}

fn require_arity(query: &Program, program: &Program, relation: Relation) -> Result<(), Diagnostic> {
    let [here, there] = [query, program].map(|one| one.signature(relation).arity);
    if here == there {
        return Ok(());
    }
    let here = counted(here, "argument");
    let cause = format!("`{relation}` has {here} in the specification, but {there} in the program");
    Err(Diagnostic::new(Code::Arity, cause, "give it the same arguments in both"))
}
