//! The states of a finished search for steps, as the invariant of a certificate.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::links::{Link, MANY};
use super::moves::TokenKind;
use super::state::CRASHED;
use super::walk::Walk;
use crate::data::{NodeId, Ordered};
use crate::judge::certificate::wire::{
    Form, Ignored, Invariant, Local, Network, Queue, States, Token,
};
use crate::model::trace::wire::Fact;

/// Every image of every state is listed, so that its checker need know nothing of symmetry.
pub(super) fn invariant(Walk { space, store, .. }: &Walk) -> Invariant {
    let (automata, counting) = (&space.automata, space.counting);
    let (scope, mut states) = (&automata.scope, IndexSet::<_, FxBuildHasher>::default());
    let [mut locals, mut ignored] = [(); 2].map(|()| IndexSet::<u32, FxBuildHasher>::default());
    for ((_, state), renaming) in
        store.states(&|_| true).iter().cartesian_product(0..scope.group.len())
    {
        let image = space.image(state, renaming);
        let living = space.locals(&image).iter().filter(|local| **local != CRASHED);
        let own = living.map(|local| locals.insert_full(*local).0 as u32);
        let copies =
            |token| std::iter::repeat_n(token, counting.count(&image.words, token) as usize);
        states.insert((
            own.collect_vec(),
            counting.tokens(&image.words).flat_map(copies).collect_vec(),
            (space.faults(&image), space.links(&image).0),
        ));
    }
    let name = |node: NodeId| scope.program.nodes()[node].name.as_str().into();
    let locals = locals.iter().map(|local| &automata.locals[*local]).map(|local| Local {
        node: name(local.node),
        step: local.time,
        memory: local.memory.to_vec(),
        ignored: ignored.insert_full(local.ignored).0 as u32,
    });
    let locals = locals.collect();
    let ignored = ignored.iter().map(|number| &automata.ignored[*number]).map(|ignored| {
        let [memory, messages] =
            [&ignored.memory, &ignored.messages].map(|it| it.ones().map(|it| it as u32).collect());
        Ignored { memory, messages }
    });
    let network = |((lost, restarts), links): &((u32, u32), Vec<Link>)| {
        let queue = |link: &Link| Queue {
            from: link.from.map(name),
            runs: link
                .runs
                .iter()
                .map(|(batch, count)| (batch.to_vec(), (*count != MANY).then_some(*count)))
                .collect(),
        };
        Network { lost: *lost, restarts: *restarts, queues: links.iter().map(queue).collect() }
    };
    let has_networks =
        states.iter().any(|(.., (faults, links))| *faults != (0, 0) || !links.is_empty());
    let networks = states.iter().filter(|_| has_networks).map(|(.., rest)| network(rest)).collect();
    let tokens = automata.tokens.iter();
    let states = States {
        copies: counting.cap as u8,
        facts: automata.facts.iter().cloned().map(Fact).collect(),
        tokens: tokens
            .map(|it| Token {
                node: name(it.node),
                fact: it.fact,
                held: it.kind == TokenKind::Record,
            })
            .collect(),
        ignored: ignored.collect(),
        locals,
        states: states.into_iter().map(|(locals, tokens, _)| (locals, tokens)).collect(),
        networks,
    };
    let reads = scope
        .watched
        .iter()
        .chain(&scope.recorded)
        .chain(&scope.linked)
        .unique()
        .map(ToString::to_string)
        .ordered()
        .collect();
    Invariant { reads, form: Form::States(states) }
}
