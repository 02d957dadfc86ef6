//! Checks a certificate against a program, with no search and no code of the engines.
//!
//! It trusts the front end, [`Program::essence`], the interpreter's joins and [`crate::logic`].

mod clauses;
mod states;
pub(crate) mod wire;

use rustc_hash::FxHashSet;

pub(crate) use self::states::Part;
use self::wire::{Certificate, Form, Witness};
use super::try_replay;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Auxiliary, Fact, NodeId, Relation, Value};
use crate::model::Network;
use crate::model::interpreter::{GateMaker, Interpreter};
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Mode, Program, Property, PropertyId};

/// Why a certificate is not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Objection {
    /// It is no certificate for any program.
    #[error("{0}")]
    Malformed(String),
    /// It does not hold of this program.
    #[error("{0}")]
    Refuted(String),
    /// It is beyond what can be checked.
    #[error("{0}")]
    TooLarge(String),
    #[error(transparent)]
    Stopped(#[from] Stop),
}

/// Calls a function on each number below a count, on any number of threads, and returns the results in order.
pub(crate) type Mapper<'a> = dyn Fn(usize, &(dyn Fn(usize) -> Part + Sync)) -> Vec<Part> + 'a;

/// The properties whose verdict yes the certificate establishes for every run with these `faults`.
pub(crate) fn certify(
    program: &Program,
    certificate: &Certificate,
    faults: Network,
    map: &Mapper<'_>,
    cancel: &CancelToken,
) -> Result<Vec<PropertyId>, Objection> {
    let Certificate { format: _, max_int, never, sometimes, invariant } = certificate;
    let max_int = (*max_int).min(i32::MAX.unsigned_abs());
    let mut covered = Vec::new();
    for witness in sometimes {
        let id = named(program, &witness.name, Claim::Sometimes)?;
        check_witness(
            &Interpreter::new(program, max_int),
            &program.properties()[id],
            witness,
            faults,
            cancel,
        )?;
        covered.push(id);
    }
    let ids = never
        .iter()
        .map(|name| named(program, name, Claim::Never))
        .collect::<Result<Vec<_>, _>>()?;
    let properties: Vec<_> = ids.iter().map(|id| &program.properties()[*id]).collect();
    if let Some(property) =
        properties.iter().find(|it| it.mode.on_lassos() || it.assertion.is_some())
    {
        return refuted(format!(
            "\"{}\" is judged on lassos, of which an invariant says nothing",
            property.name
        ));
    }
    let Some(invariant) = invariant else {
        let cause = "it claims a `#never`, and has no invariant";
        return if ids.is_empty() { Ok(covered) } else { Err(Objection::Malformed(cause.into())) };
    };
    let mut reads: FxHashSet<_> = invariant.reads.iter().map(|name| Relation::new(name)).collect();
    reads.extend(properties.iter().flat_map(|it| it.reads().chain(it.flying())));
    // Without a detector, no prefix can tell a node that has crashed from a slow one.
    let faults = Network {
        crash: if program.marked(|it| it.detector).next().is_some() { faults.crash } else { 0 },
        ..faults
    };
    let program = &program.with_bounded_counters().essence(&reads, true);
    let claims =
        Claims { program, maker: GateMaker::new(program, max_int), properties, faults, cancel };
    match &invariant.form {
        Form::States(states) => states::check(&claims, states, map)?,
        Form::Clauses(clauses) => clauses::check(&claims, clauses)?,
    }
    Ok([ids, covered].concat())
}

fn refuted<T>(cause: String) -> Result<T, Objection> {
    Err(Objection::Refuted(cause))
}

fn named(program: &Program, name: &str, claim: Claim) -> Result<PropertyId, Objection> {
    let id =
        program.properties().position(|property| property.name == name && property.claim == claim);
    let word = if claim == Claim::Never { "#never" } else { "#sometimes" };
    id.map_or_else(|| refuted(format!("the program has no {word} \"{name}\"")), Ok)
}

fn check_witness(
    interpreter: &Interpreter,
    property: &Property,
    Witness { name, trace }: &Witness,
    faults: Network,
    cancel: &CancelToken,
) -> Result<(), Objection> {
    let fails = |cause: &str| refuted(format!("the witness of \"{name}\" {cause}"));
    let trace = Trace::try_from(trace.clone()).map_err(|cause| {
        Objection::Malformed(format!("the witness of \"{name}\" is no trace: {cause}"))
    })?;
    let names = interpreter.program().nodes().iter().map(|node| node.name);
    let Some(mut trace) = trace.with_nodes(names).filter(|it| it.semantics == Semantics::Causal)
    else {
        return fails("is no causal trace of these nodes");
    };
    interpreter.complete(&mut trace);
    if trace.is_lasso() != property.mode.on_lassos() {
        return fails("is not the kind of trace that the property is judged on");
    }
    match try_replay(interpreter, &trace, faults, cancel)? {
        Err(violation) => fails(&format!("is no run: {violation}")),
        Ok(replayed) if !replayed.eval_errors.is_empty() => fails("has an evaluation error"),
        Ok(_) => match interpreter.try_satisfies(&trace, property, cancel)?.found {
            Some(_) => Ok(()),
            None => fails("does not satisfy it"),
        },
    }
}

/// What an invariant is checked against.
struct Claims<'a> {
    program: &'a Program,
    maker: GateMaker<'a>,
    properties: Vec<&'a Property>,
    faults: Network,
    cancel: &'a CancelToken,
}

impl Claims<'_> {
    fn node(&self, name: &str) -> Result<NodeId, Objection> {
        let name = Value::from(name);
        self.program
            .node_id(name)
            .map_or_else(|| refuted(format!("the program has no node {name}")), Ok)
    }

    fn name(&self, node: NodeId) -> Value {
        self.program.nodes()[node].value()
    }

    fn fits(&self, fact: &Fact) -> Result<(), Objection> {
        let relation = match fact.relation.as_auxiliary() {
            Some((Auxiliary::Logged, relation)) => relation,
            _ => fact.relation,
        };
        match self.program.relations().get(&relation) {
            Some(signature) if signature.arity == fact.args.len() => Ok(()),
            _ => refuted(format!("{fact} is of no relation that the properties depend on")),
        }
    }

    /// Whether `fact` is input that holds at every step of `node`, and so is always in view.
    fn is_given(&self, node: NodeId, fact: &Fact) -> bool {
        !self.program.signature(fact.relation).derived
            && self.program.nodes()[node].facts.binary_search(fact).is_ok()
    }

    /// All such facts that `property` reads.
    fn given(&self, property: &Property) -> Vec<(NodeId, &Fact)> {
        let nodes = self.program.nodes().iter_enumerated();
        let facts = nodes.flat_map(|(id, node)| node.facts.iter().map(move |fact| (id, fact)));
        facts.filter(|(node, fact)| reads(property, fact) && self.is_given(*node, fact)).collect()
    }

    /// Whether a property reads the fact of `node`, in the mode `ever` or not, unless it is given.
    fn is_read(&self, node: NodeId, fact: &Fact, is_ever: bool) -> bool {
        let mut properties = self.properties.iter();
        properties.any(|it| (it.mode == Mode::Ever) == is_ever && reads(it, fact))
            && !self.is_given(node, fact)
    }
}

fn reads(property: &Property, fact: &Fact) -> bool {
    property.reads().any(|relation| relation == fact.relation)
}

fn broken<T>(property: &Property) -> Result<T, Objection> {
    refuted(format!("a state of the invariant breaks \"{}\"", property.name))
}
