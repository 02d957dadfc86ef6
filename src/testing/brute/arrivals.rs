//! The ways in which the messages of a trace can account for its receipts.

use itertools::Itertools;

use crate::data::{Fact, NodeId, Time};
use crate::ground::Channels;
use crate::judge::replay;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Arrival, Message, Semantics, Sent, StepId, Trace};

/// Where each message of one channel arrives, in the order of its senders.
type Choice = Vec<Arrival>;

/// A channel's messages, each a step and a position in its `sent`, and the choices for them.
struct Channel {
    messages: Vec<(StepId, usize)>,
    choices: Vec<Choice>,
}

/// Whether some choice of arrivals makes `trace` a window, or a lasso if it has loops, that is
/// `wanted`. The messages of `trace` must all be in flight.
pub(super) fn any(
    interpreter: &Interpreter,
    channels: &[(NodeId, Fact)],
    free: &Channels,
    mut trace: Trace,
    faults: Network,
    wanted: &dyn Fn(&Trace) -> bool,
) -> bool {
    if !interpreter.program().is_plain() || interpreter.program().flying().next().is_some() {
        return with_any_fates(interpreter, trace, faults, &|_, _| None, wanted);
    }
    let channels = channels.iter().map(|(to, fact)| {
        let channel = channel(interpreter, free, &trace, *to, fact, faults.lose);
        (!channel.choices.is_empty()).then_some(channel)
    });
    let Some(channels) = channels.collect::<Option<Vec<_>>>() else { return false };
    choose(&mut trace, &channels, faults.lose, &|trace| {
        let replayed = replay(interpreter, trace, faults);
        // Support is the one condition that is left to the replay, and a causal trace has it.
        let may_lack_support = trace.causal_order().is_none() || interpreter.program().is_loose();
        assert!(replayed.is_ok() || may_lack_support, "{replayed:?}");
        replayed.is_ok() && wanted(trace)
    })
}

/// The same by trying every fate of every message that is not `stated`. All is left to the replay.
pub(super) fn with_any_fates(
    interpreter: &Interpreter,
    mut trace: Trace,
    faults: Network,
    stated: &dyn Fn(StepId, &Message) -> Option<Arrival>,
    wanted: &dyn Fn(&Trace) -> bool,
) -> bool {
    let program = interpreter.program();
    trace.link_notices(program);
    let copies = trace
        .steps()
        .flat_map(|(from, step)| (0..step.sent.len()).map(move |position| Sent { from, position }))
        .collect_vec();
    let fates = |copy: &Sent| {
        let message = &trace[*copy];
        let steps = trace.node_traces[message.to].steps.iter_enumerated();
        let receipts = steps
            .filter(|(_, step)| step.received.contains(&message.fact))
            .map(|(time, _)| Arrival::At(time));
        let lost = (faults.lose > 0 || program.marks(message.fact.relation).lossy)
            .then_some(Arrival::Lost);
        stated(copy.from, message).map_or_else(
            || receipts.chain([Arrival::InFlight]).chain(lost).collect(),
            |fate| vec![fate],
        )
    };
    copies.iter().map(fates).collect_vec().into_iter().multi_cartesian_product().any(|fates| {
        copies.iter().zip(fates).for_each(|(copy, fate)| trace[*copy].arrives = fate);
        replay(interpreter, &trace, faults).is_ok() && wanted(&trace)
    })
}

fn choose(
    trace: &mut Trace,
    channels: &[Channel],
    lose: usize,
    wanted: &dyn Fn(&Trace) -> bool,
) -> bool {
    if trace.semantics == Semantics::Causal && trace.causal_order().is_none() {
        return false;
    }
    let Some((channel, others)) = channels.split_first() else { return wanted(trace) };
    let found = channel.choices.iter().any(|choice| {
        for (&(from, position), &arrives) in channel.messages.iter().zip(choice) {
            trace[from].sent[position].arrives = arrives;
        }
        let lost = choice.iter().filter(|&&arrives| arrives == Arrival::Lost).count();
        lost <= lose && choose(trace, others, lose - lost, wanted)
    });
    for &(from, position) in &channel.messages {
        trace[from].sent[position].arrives = Arrival::InFlight;
    }
    found
}

/// The choices that keep lasso conditions 2 and 3.
///
/// One message is enough for each receipt. The others stay in flight wherever fairness lets them,
/// since that orders nothing, borrows nothing, and repays the most.
fn channel(
    interpreter: &Interpreter,
    free: &Channels,
    trace: &Trace,
    to: NodeId,
    fact: &Fact,
    lose: usize,
) -> Channel {
    let messages = trace.steps().filter_map(|(at, step)| {
        Some((at, step.sent.iter().position(|message| message.channel() == (to, fact))?))
    });
    let messages = messages.collect_vec();
    let senders = messages.iter().map(|&(from, _)| from).collect_vec();
    let steps = trace.node_traces[to].steps.iter_enumerated();
    let receipts = steps.filter(|(_, step)| step.received.contains(fact)).map(|(time, _)| time);
    let receipts = receipts.collect_vec();
    let in_loop = |time: Time| trace.in_loop(StepId { node: to, time });
    let sent_in_loop = senders.iter().any(|&from| trace.in_loop(from));
    let program = interpreter.program();
    let free = program.signature(fact.relation).free || free.contains(&(to, fact.clone()));
    let may_borrow = trace.semantics == Semantics::Sz && sent_in_loop;
    let may_wait =
        trace.node_traces[to].loop_start.is_none() || receipts.iter().any(|&at| in_loop(at));

    let pays = |choice: &Choice| {
        let fates = || senders.iter().map(|&from| trace.in_loop(from)).zip(choice);
        let borrowed =
            fates().filter(|fate| matches!(fate, (false, Arrival::At(t)) if in_loop(*t)));
        borrowed.count() <= fates().filter(|&fate| fate == (true, &Arrival::InFlight)).count()
    };
    let choices = match (may_wait, sent_in_loop) {
        (true, _) if may_borrow && free => vec![vec![Arrival::InFlight; senders.len()]],
        (true, _) if may_borrow && program.is_loose() => {
            let paired = receipts.iter().copied().powerset();
            paired
                .flat_map(|some| one_for_each_receipt(senders.len(), &some).collect_vec())
                .collect()
        }
        (true, _) => one_for_each_receipt(senders.len(), &receipts).filter(pays).collect(),
        (false, true) => Vec::new(),
        (false, false) => {
            let fates = senders.iter().map(|from| {
                let lost = (lose > 0 && from.node != to).then_some(Arrival::Lost);
                receipts.iter().map(|&time| Arrival::At(time)).chain(lost)
            });
            let covers =
                |choice: &Choice| receipts.iter().all(|&time| choice.contains(&Arrival::At(time)));
            fates.multi_cartesian_product().filter(covers).collect()
        }
    };
    Channel { messages, choices }
}

fn one_for_each_receipt(messages: usize, receipts: &[Time]) -> impl Iterator<Item = Choice> {
    (0..messages).permutations(receipts.len()).map(move |picked| {
        let mut choice = vec![Arrival::InFlight; messages];
        for (message, &time) in picked.into_iter().zip(receipts) {
            choice[message] = Arrival::At(time);
        }
        choice
    })
}
