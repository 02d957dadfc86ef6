//! Whether any window fits a log, by trying them all.

use itertools::Itertools;

use super::arrivals::with_any_fates;
use super::history::History;
use super::{BruteForce, combine, trace};
use crate::data::{Fact, NodeId};
use crate::judge::replay;
use crate::log::Log;
use crate::model::Network;
use crate::model::trace::{Arrival, Message, Semantics, Step, StepId, Trace};

/// Messages, each a step and a place in its `sent`, with their arrivals.
type Choice = Vec<(StepId, usize, Arrival)>;

impl BruteForce {
    /// A complete log must have a line for each node.
    pub(crate) fn fits(&self, log: &Log, semantics: Semantics, faults: Network) -> bool {
        if !self.interpreter.program().is_plain() {
            return self.fits_so_that(log, semantics, faults, &|_| true);
        }
        self.agreeing(log, semantics).any(|mut window| {
            let choices = self.channels.iter().map(|(to, fact)| choices(log, &window, *to, fact));
            choices.collect_vec().into_iter().multi_cartesian_product().any(|choice| {
                for (from, place, arrives) in choice.into_iter().flatten() {
                    window[from].sent[place].arrives = arrives;
                }
                replay(&self.interpreter, &window, Network::default()).is_ok()
            })
        })
    }

    /// Whether a window that fits is `wanted`, with any fate of each message whose fate is not logged.
    pub(crate) fn fits_so_that(
        &self,
        log: &Log,
        semantics: Semantics,
        faults: Network,
        wanted: &dyn Fn(&Trace) -> bool,
    ) -> bool {
        let stated = |from, message: &Message| log.entry(from).arrival(message.to, &message.fact);
        self.agreeing(log, semantics)
            .any(|window| with_any_fates(&self.interpreter, window, faults, &stated, wanted))
    }

    /// The steps that are as logged, with all messages in flight.
    fn agreeing(&self, log: &Log, semantics: Semantics) -> impl Iterator<Item = Trace> {
        let parts = self.histories.iter_enumerated().map(|(node, histories)| {
            let agreeing = histories.iter().filter(|history| agrees(log, node, history));
            agreeing.map(|history| (history, None)).collect()
        });
        combine(parts.collect_vec().into_iter()).map(move |parts| trace(&parts, semantics))
    }
}

fn agrees(log: &Log, node: NodeId, history: &History) -> bool {
    let (steps, lines) =
        (&history.node_trace.steps, log.entries().filter(|(at, _)| at.node == node));
    let last = lines.filter(|(_, entry)| entry.line.is_some()).last();
    let length = last.map_or(1, |(at, _)| at.time.index() + 1);
    let has_length = if log.complete { steps.len() == length } else { steps.len() >= length };
    has_length
        && steps.iter_enumerated().all(|(time, step)| is_logged(log, StepId { node, time }, step))
}

pub(crate) fn is_logged(log: &Log, at: StepId, step: &Step) -> bool {
    let (entry, sent) = (log.entry(at), step.sent.iter().map(Message::channel));
    let facts = step.facts.iter().filter(|fact| log.observed.contains(&fact.relation));
    (entry.line.is_none() || entry.restarted == step.is_restarted())
        && entry.received.as_ref().is_none_or(|logged| *logged == step.received)
        && entry.facts.as_ref().is_none_or(|logged| facts.eq(logged))
        && (entry.sent.as_ref())
            .is_none_or(|all| sent.eq(all.iter().map(|one| (one.to, &one.fact))))
}

/// Each receipt takes one message whose arrival the log leaves open, or none.
fn choices(log: &Log, window: &Trace, to: NodeId, fact: &Fact) -> Vec<Choice> {
    let messages = window.steps().filter_map(|(from, step)| {
        let place = step.sent.iter().position(|message| message.channel() == (to, fact))?;
        Some((from, place, log.entry(from).arrival(to, fact)))
    });
    let messages = messages.collect_vec();
    let stated = |&(from, place, arrives): &(_, _, Option<Arrival>)| match arrives {
        Some(Arrival::At(time)) => (from, place, Arrival::At(time)),
        _ => (from, place, Arrival::InFlight),
    };
    let mut choices = vec![messages.iter().map(stated).collect_vec()];
    let steps = window.node_traces[to].steps.iter_enumerated();
    for (time, _) in steps.filter(|(_, step)| step.received.contains(fact)) {
        let extended = choices.iter().flat_map(|choice| {
            let is_free =
                |at: &usize| messages[*at].2.is_none() && choice[*at].2 == Arrival::InFlight;
            let is_served = choice.iter().any(|(.., arrives)| *arrives == Arrival::At(time));
            let taking = (0..messages.len()).filter(is_free).map(|at| {
                let mut choice = choice.clone();
                choice[at].2 = Arrival::At(time);
                choice
            });
            taking.chain(is_served.then(|| choice.clone())).collect_vec()
        });
        choices = extended.collect();
    }
    choices
}
