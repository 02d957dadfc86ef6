//! Reads a trace off the shown atoms of a stable model.

use super::Names;
use crate::asp::Term;
use crate::data::{Fact, NodeId, Time};
use crate::model::trace::{Arrival, Message, Semantics, Step, Trace};
use crate::program::Program;

/// `None` if the atoms are not those of a window of this program.
pub(crate) fn decode(
    program: &Program,
    names: &Names,
    semantics: Semantics,
    atoms: &[Term],
) -> Option<Trace> {
    let node = |term: &Term| -> Option<NodeId> { program.node_id(names.value(term)?) };
    let time = |term: &Term| Some(Time::new(usize::try_from(names.value(term)?.as_int()?).ok()?));
    let mut trace = Trace::empty(program, semantics);

    let atoms: Vec<_> = atoms.iter().map(Term::as_function).collect::<Option<_>>()?;
    for atom in &atoms {
        match atom {
            ("step", [x, _]) => drop(trace.node_traces[node(x)?].steps.push(Step::default())),
            ("loop", [x, start]) => trace.node_traces[node(x)?].loop_start = Some(time(start)?),
            _ => {}
        }
    }
    for (name, args) in atoms {
        if let ("restarted", [x, s]) = (name, args) {
            trace.node_traces[node(x)?].steps.get_mut(time(s)?)?.facts.push(Fact::start());
        }
        let [x, s, rest @ .., fact] = args else { continue };
        let (step, fact) =
            (trace.node_traces[node(x)?].steps.get_mut(time(s)?)?, names.fact(fact)?);
        match (name, rest) {
            ("holds", []) if program.signature(fact.relation).derived => step.facts.push(fact),
            ("received", []) => step.received.push(fact),
            ("message", [y, t]) => {
                let arrives = match t.as_function() {
                    Some(("in_flight", _)) => Arrival::InFlight,
                    Some(("lost", _)) => Arrival::Lost,
                    _ => Arrival::At(time(t)?),
                };
                step.sent.push(Message { to: node(y)?, fact, arrives });
            }
            _ => {}
        }
    }
    for step in trace.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps) {
        step.facts.sort_unstable();
        step.received.sort_unstable();
        step.sent.sort_unstable();
    }
    trace.link_notices(program);
    Some(trace)
}
