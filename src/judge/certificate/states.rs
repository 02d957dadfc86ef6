//! Checks an invariant of states, one local state at a time.
//!
//! A listed state stands for each real one that differs from it only so: it has fewer tokens; it has
//! some of what its nodes ignore; and some of the messages are no longer in flight, but in the memory
//! of their addressee. A step cannot tell a fact that it remembers from one that it receives, so each
//! step of such a state is also one of the listed state.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::wire::{self, States};
use super::{Claims, Objection, broken, refuted};
use crate::data::{Fact, NodeId, Ordered, Time};
use crate::logic::{Aig, Bdd, Bit, Logic};
use crate::model::interpreter::{GatedStep, GroundLiteral};
use crate::program::Mode;

/// The most nodes of the diagram for one inbox, and the most effects. They bound the memory.
const MOST_NODES: usize = 10_000_000;
const MOST_EFFECTS: usize = 200_000;

/// The check of one local state.
pub(crate) struct Part(Result<Views, Objection>);

/// The views that its node can have; and for each state that has it, its position and those it has there.
type Views = (Vec<Vec<Fact>>, Vec<(usize, Vec<u32>)>);

/// A node, the number of a fact, and whether it says that the fact was held.
type Token = (NodeId, u32, bool);

#[derive(PartialEq, Eq, Hash)]
struct Local {
    node: NodeId,
    step: u32,
    memory: Vec<u32>,
    ignored: usize,
}

/// The certificate, with its numbers checked and each thing under one number.
struct Invariant<'a> {
    claims: &'a Claims<'a>,
    many: usize,
    facts: IndexSet<&'a Fact, FxBuildHasher>,
    tokens: IndexSet<Token, FxBuildHasher>,
    /// Memory, and messages.
    ignored: Vec<[FixedBitSet; 2]>,
    locals: IndexSet<Local, FxBuildHasher>,
    /// A local state for each node in order, and sorted tokens.
    states: Vec<(Vec<u32>, Vec<u32>)>,
    by_locals: FxHashMap<Vec<u32>, Vec<usize>>,
    /// For each local state, the states that have it.
    having: Vec<Vec<usize>>,
}

/// What a node can do with the messages of one inbox. Each receipt list is a least one for its effect.
struct Moves {
    inbox: Vec<u32>,
    steps: Vec<(Vec<Vec<u32>>, Effect)>,
    views: Vec<(Vec<Vec<u32>>, u32)>,
    failures: Vec<Vec<u32>>,
}

struct Effect {
    /// The listed local states that stand for the next one.
    targets: Vec<u32>,
    /// If it only adds facts to the memory, those.
    added: Option<Vec<u32>>,
    /// With `None` for a fact that is not listed.
    sent: Vec<(NodeId, Option<u32>, bool)>,
}

pub(super) fn check(
    claims: &Claims<'_>,
    states: &States,
    map: &super::Mapper<'_>,
) -> Result<(), Objection> {
    let invariant = Invariant::new(claims, states)?;
    let is_fresh = |local: &u32| {
        let Local { step, memory, .. } = &invariant.locals[*local as usize];
        *step == 0 && memory.is_empty()
    };
    if !invariant.states.iter().any(|(locals, _)| locals.iter().all(is_fresh)) {
        return refuted("the start is not in the invariant".into());
    }
    let mut views = IndexSet::<_, FxBuildHasher>::default();
    let mut offers = vec![Vec::new(); invariant.states.len()];
    let parts = map(invariant.locals.len(), &|local| Part(invariant.check_steps(local)));
    for (Part(part), local) in parts.into_iter().zip(&invariant.locals) {
        let (own, states) = part?;
        let own = own.into_iter().map(|view| views.insert_full((local.node, view)).0).collect_vec();
        for (state, seen) in states {
            offers[state].extend(seen.into_iter().map(|view| own[view as usize]));
        }
    }
    invariant.check_properties(&views, offers)
}

fn malformed<T>(what: &str) -> Result<T, Objection> {
    Err(Objection::Malformed(format!("it names {what} that it does not list")))
}

/// What each of `numbers` stands for in `table`, sorted.
fn resolve(numbers: &[u32], table: &[u32], what: &str) -> Result<Vec<u32>, Objection> {
    let resolved: Option<Vec<_>> =
        numbers.iter().map(|it| table.get(*it as usize).copied()).collect();
    resolved.map_or_else(|| malformed(what), |all| Ok(all.into_iter().sorted_unstable().collect()))
}

/// Whether the sorted `whole` has each of the sorted `part`, as often.
fn includes(whole: &[u32], part: &[u32]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|one| whole.any(|other| other == one))
}

impl<'a> Invariant<'a> {
    fn new(claims: &'a Claims<'a>, listed: &'a States) -> Result<Self, Objection> {
        let (mut facts, mut tokens, mut locals) =
            (IndexSet::default(), IndexSet::default(), IndexSet::default());
        listed.facts.iter().try_for_each(|fact| claims.fits(&fact.0))?;
        let fact_numbers =
            listed.facts.iter().map(|fact| facts.insert_full(&fact.0).0 as u32).collect_vec();
        let facts_of = |numbers: &[u32]| resolve(numbers, &fact_numbers, "a fact");
        let mut token_numbers = Vec::new();
        for wire::Token { node, fact, held } in &listed.tokens {
            token_numbers.push(
                tokens.insert_full((claims.node(node)?, facts_of(&[*fact])?[0], *held)).0 as u32,
            );
        }
        let mut ignored = Vec::new();
        for wire::Ignored { memory, messages } in &listed.ignored {
            ignored.push(
                [facts_of(memory)?, facts_of(messages)?]
                    .map(|it| it.into_iter().map(|it| it as usize).collect()),
            );
        }
        let mut local_numbers = Vec::new();
        for wire::Local { node, step, memory, ignored: number } in &listed.locals {
            let (node, memory) =
                (claims.node(node)?, facts_of(memory)?.into_iter().dedup().collect());
            let local = Local { node, step: *step, memory, ignored: *number as usize };
            if local.ignored >= ignored.len() {
                return malformed("a set of ignored facts");
            }
            local_numbers.push(locals.insert_full(local).0 as u32);
        }
        let (mut states, mut by_locals) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        let mut having = vec![Vec::new(); locals.len()];
        for (own, held) in &listed.states {
            claims.cancel.check()?;
            let mut own = resolve(own, &local_numbers, "a local state")?;
            let node = |local: &u32| -> NodeId { locals[*local as usize].node };
            own.sort_unstable_by_key(node);
            if !own.iter().map(node).eq(claims.program.nodes().indices()) {
                return refuted("a state does not have one local state for each node".into());
            }
            own.iter().for_each(|local| having[*local as usize].push(states.len()));
            by_locals.entry(own.clone()).or_default().push(states.len());
            states.push((own, resolve(held, &token_numbers, "a token")?));
        }
        let many = usize::from(listed.copies) + 1;
        Ok(Self { claims, many, facts, tokens, ignored, locals, states, by_locals, having })
    }

    /// The messages to `node` among `tokens`.
    fn inbox(&self, node: NodeId, tokens: &[u32]) -> Vec<u32> {
        let is_own =
            |token: &u32| matches!(self.tokens[*token as usize], (to, _, false) if to == node);
        tokens.iter().copied().filter(is_own).dedup().collect()
    }

    /// That each step from one local state, in each state that has it, stays in the invariant.
    fn check_steps(&self, number: usize) -> Result<Views, Objection> {
        let (claims, local) = (self.claims, &self.locals[number]);
        let inboxes = self.having[number]
            .iter()
            .map(|state| (self.inbox(local.node, &self.states[*state].1), *state));
        let inboxes =
            inboxes.sorted_unstable_by_key(|(inbox, _)| usize::MAX - inbox.len()).collect_vec();
        if inboxes.is_empty() {
            return Ok(Default::default());
        }
        let mut stepping = Stepping::new(
            self,
            local,
            inboxes.iter().flat_map(|it| &it.0).copied().collect_tree(),
        )?;
        let (mut known, mut offers) = (Vec::<Moves>::new(), Vec::new());
        for (inbox, state) in inboxes {
            claims.cancel.check()?;
            let place = known
                .iter()
                .position(|moves| includes(&moves.inbox, &inbox))
                .unwrap_or(known.len());
            if place == known.len() {
                known.push(stepping.moves(&inbox)?);
            }
            let (Moves { steps, views, failures, .. }, name) =
                (&known[place], claims.name(local.node));
            if failures.iter().any(|received| includes(&inbox, received)) {
                return refuted(format!(
                    "a step of {name} in the invariant has an evaluation error"
                ));
            }
            for (ways, effect) in steps {
                let mut enabled = ways.iter().filter(|received| includes(&inbox, received));
                if let Some(received) =
                    enabled.find(|received| !self.stays(state, local.node, received, effect))
                {
                    let facts = received
                        .iter()
                        .map(|token| self.facts[self.tokens[*token as usize].1 as usize]);
                    return refuted(format!(
                        "a step of {name} that receives {{{}}} leaves the invariant",
                        facts.format(", ")
                    ));
                }
            }
            let seen = views
                .iter()
                .filter(|(ways, _)| ways.iter().any(|received| includes(&inbox, received)));
            offers.push((state, seen.map(|(_, view)| *view).collect()));
        }
        Ok((Vec::from_iter(stepping.views), offers))
    }

    /// Whether a step of `node` from a listed `state` leads into the invariant.
    fn stays(&self, state: usize, node: NodeId, received: &[u32], effect: &Effect) -> bool {
        let (locals, tokens) = &self.states[state];
        let is_many = |token: u32| tokens.iter().filter(|it| **it == token).count() >= self.many;
        let is_ignored = |locals: &[u32], (to, fact, is_held): (NodeId, Option<u32>, bool)| {
            let [_, messages] = &self.ignored[self.locals[locals[to.index()] as usize].ignored];
            !is_held && fact.is_some_and(|fact| messages[fact as usize])
        };
        let number = |(to, fact, is_held): (NodeId, Option<u32>, bool)| {
            self.tokens.get_index_of(&(to, fact?, is_held)).map(|token| token as u32)
        };
        let is_received =
            |fact: &u32| received.iter().any(|token| self.tokens[*token as usize].1 == *fact);
        if effect.added.as_ref().is_some_and(|added| added.iter().all(is_received))
            && effect
                .sent
                .iter()
                .all(|sent| is_ignored(locals, *sent) || number(*sent).is_some_and(is_many))
        {
            return true;
        }
        effect.targets.iter().any(|target| {
            let mut next = locals.clone();
            next[node.index()] = *target;
            let mut left = tokens.clone();
            for token in received.iter().filter(|token| !is_many(**token)) {
                left.remove(left.partition_point(|it| it < token));
            }
            left.retain(|token| {
                let (to, fact, is_held) = self.tokens[*token as usize];
                to != node || !is_ignored(&next, (to, Some(fact), is_held))
            });
            for sent in effect.sent.iter().filter(|sent| !is_ignored(&next, **sent)) {
                let Some(token) = number(*sent) else { return false };
                let place = left.partition_point(|it| *it < token);
                let copies = left[place..].iter().take_while(|it| **it == token).count();
                if copies < if sent.2 { 1 } else { self.many } {
                    left.insert(place, token);
                }
            }
            self.by_locals
                .get(&next)
                .into_iter()
                .flatten()
                .any(|other| includes(&self.states[*other].1, &left))
        })
    }

    /// `offers` has, for each state, the `views` that its nodes can have at their next steps.
    fn check_properties(
        &self,
        views: &IndexSet<(NodeId, Vec<Fact>), FxBuildHasher>,
        offers: Vec<Vec<usize>>,
    ) -> Result<(), Objection> {
        let claims = self.claims;
        for property in &claims.properties {
            let mut facts = IndexSet::<_, FxBuildHasher>::from_iter(claims.given(property));
            let (given, is_ever) = (facts.len(), property.mode == Mode::Ever);
            let mut number = |node, fact| {
                super::reads(property, fact).then(|| facts.insert_full((node, fact)).0)
            };
            let mut shown = IndexSet::<(NodeId, BTreeSet<usize>), FxBuildHasher>::default();
            let mut cases = FxHashSet::<Vec<usize>>::default();
            if is_ever {
                for (_, tokens) in &self.states {
                    let held = tokens
                        .iter()
                        .map(|token| self.tokens[*token as usize])
                        .filter(|token| token.2);
                    let held = held
                        .filter_map(|(node, fact, _)| number(node, self.facts[fact as usize]))
                        .collect_tree();
                    cases.insert(vec![shown.insert_full((NodeId::new(0), held)).0]);
                }
            } else {
                let views = views.iter().map(|(node, view)| {
                    shown
                        .insert_full((
                            *node,
                            view.iter().filter_map(|fact| number(*node, fact)).collect_tree(),
                        ))
                        .0
                });
                let views = views.collect_vec();
                cases.extend(offers.iter().map(|all| {
                    all.iter().map(|it| views[*it]).sorted_unstable().dedup().collect()
                }));
            }
            let instances =
                claims.maker.instances(property, &Vec::from_iter(facts), claims.cancel)?;
            for case in cases {
                claims.cancel.check()?;
                let holds = |literal: &GroundLiteral, view: &BTreeSet<usize>| {
                    // A listed state also stands for those in which fewer facts have held.
                    let is_certain = !(is_ever && literal.is_negated);
                    literal
                        .facts
                        .iter()
                        .any(|fact| *fact < given || is_certain && view.contains(fact))
                        != literal.is_negated
                };
                let is_met = |instance: &Vec<GroundLiteral>| {
                    instance.iter().all(|GroundLiteral { node, .. }| {
                        let mut views = case
                            .iter()
                            .map(|view| &shown[*view])
                            .filter(|(at, _)| is_ever || at == node);
                        views.any(|(_, view)| {
                            instance.iter().filter(|it| it.node == *node).all(|it| holds(it, view))
                        })
                    })
                };
                if instances.iter().any(is_met) {
                    return broken(property);
                }
            }
        }
        Ok(())
    }
}

/// The gates of the steps from one local state.
struct Stepping<'a> {
    invariant: &'a Invariant<'a>,
    local: &'a Local,
    aig: Aig,
    /// The variable for each message of any inbox. Those for ignored facts are not listed.
    receipts: FxHashMap<u32, Bit>,
    step: GatedStep,
    views: IndexSet<Vec<Fact>, FxBuildHasher>,
    /// The sets of ignored facts that include the local state's own.
    wider: Vec<usize>,
    targets: FxHashMap<Vec<u32>, Vec<u32>>,
}

impl<'a> Stepping<'a> {
    fn new(
        invariant: &'a Invariant<'a>,
        local: &'a Local,
        tokens: BTreeSet<u32>,
    ) -> Result<Self, Objection> {
        let (Invariant { claims, facts, ignored, .. }, mut aig) = (invariant, Aig::default());
        let receipts: FxHashMap<_, _> =
            tokens.iter().map(|token| (*token, aig.variable())).collect();
        let mut input =
            local.memory.iter().map(|fact| (facts[*fact as usize], Bit::TRUE)).collect_vec();
        input.extend(
            tokens.iter().map(|token| {
                (facts[invariant.tokens[*token as usize].1 as usize], receipts[token])
            }),
        );
        let own = &ignored[local.ignored];
        input.extend(own[0].union(&own[1]).map(|fact| (facts[fact], aig.variable())));
        let step = claims.maker.step(
            &mut aig,
            (local.node, Time::from_raw(local.step)),
            &input,
            claims.cancel,
        )?;
        let wider = ignored
            .iter()
            .positions(|it| own[0].is_subset(&it[0]) && own[1].is_subset(&it[1]))
            .collect();
        let (views, targets) = Default::default();
        Ok(Self { invariant, local, aig, receipts, step, views, wider, targets })
    }

    fn moves(&mut self, inbox: &[u32]) -> Result<Moves, Objection> {
        let cause = || {
            format!(
                "a step of {} has too many effects",
                self.invariant.claims.name(self.local.node)
            )
        };
        let too_large = Objection::TooLarge(cause());
        self.try_moves(inbox).ok_or(too_large)
    }

    fn try_moves(&mut self, inbox: &[u32]) -> Option<Moves> {
        let (Invariant { claims, facts, ignored, .. }, node) = (self.invariant, self.local.node);
        let (mut bdd, mut values) = (Bdd::new(MOST_NODES), vec![None; self.aig.len()]);
        self.receipts.values().for_each(|bit| values[bit.node()] = Some(Bit::FALSE));
        inbox.iter().for_each(|token| values[self.receipts[token].node()] = Some(bdd.variable()));
        let mut import = |bit: &Bit| bdd.import(&self.aig, *bit, &mut values);
        let number = |fact: &Fact| facts.get_index_of(fact).map(|number| number as u32);

        let memory = self.step.memory.iter().map(|(fact, bit)| (number(fact), bit));
        let memory = memory.filter(|(fact, _)| {
            !fact.is_some_and(|it| ignored[self.local.ignored][0][it as usize])
        });
        let (memory, mut changes): (Vec<_>, Vec<_>) =
            memory.map(|(fact, bit)| (fact, import(bit))).unzip();
        let held = self.step.facts.iter().filter(|(fact, _)| claims.is_read(node, fact, true));
        let sent = self.step.sent.iter().map(|((to, fact), bit)| ((*to, number(fact), false), bit));
        let sent = sent.chain(held.map(|(fact, bit)| ((node, number(fact), true), bit)));
        let sent = sent.map(|(token, bit)| (changes.push(import(bit)), token).1).collect_vec();
        let watched = self.step.facts.iter().filter(|(fact, _)| claims.is_read(node, fact, false));
        let (watched, shown): (Vec<_>, Vec<_>) =
            watched.map(|(fact, bit)| (fact.clone(), import(bit))).unzip();
        let fails = import(&self.step.fails);

        // An ignored fact is there whenever a step needs it.
        let ways = |bdd: &mut Bdd, guard: Bit| -> Option<Vec<Vec<u32>>> {
            let models = bdd.least_models(guard, MOST_EFFECTS)?.into_iter();
            Some(
                models
                    .map(|model| {
                        model.into_iter().filter_map(|it| inbox.get(it).copied()).collect()
                    })
                    .collect(),
            )
        };
        let mut moves = Moves {
            inbox: inbox.to_vec(),
            steps: Vec::new(),
            views: Vec::new(),
            failures: ways(&mut bdd, fails)?,
        };
        for (part, guard) in bdd.split(Bit::TRUE, &shown, MOST_EFFECTS)? {
            let view =
                self.views.insert_full(part.ones().map(|at| watched[at].clone()).collect()).0;
            moves.views.push((ways(&mut bdd, guard)?, view as u32));
        }
        for (part, guard) in bdd.split(Bit::TRUE, &changes, MOST_EFFECTS)? {
            let next: Option<Vec<u32>> =
                part.ones().filter_map(|at| memory.get(at).copied()).collect();
            let sent = part
                .ones()
                .filter_map(|at| at.checked_sub(memory.len()))
                .map(|at| sent[at])
                .collect();
            let (targets, added) = next.map(|next| self.targets(next)).unwrap_or_default();
            moves.steps.push((ways(&mut bdd, guard)?, Effect { targets, added, sent }));
        }
        Some(moves)
    }

    /// The listed local states that stand for the next `memory`, and what it adds if that is all.
    fn targets(&mut self, mut memory: Vec<u32>) -> (Vec<u32>, Option<Vec<u32>>) {
        let (Invariant { claims, locals, ignored, .. }, Local { node, step, memory: before, .. }) =
            (self.invariant, self.local);
        let next = step.saturating_add(1).min(claims.program.nodes()[*node].earliest_loop().raw());
        memory.sort_unstable();
        let added = memory.iter().copied().filter(|fact| !before.contains(fact));
        let added = (next == *step && includes(&memory, before)).then(|| added.collect());
        let targets = self.targets.entry(memory).or_insert_with_key(|memory| {
            let targets = self.wider.iter().filter_map(|wider| {
                let memory = memory
                    .iter()
                    .copied()
                    .filter(|fact| !ignored[*wider][0][*fact as usize])
                    .collect();
                locals.get_index_of(&Local { node: *node, step: next, memory, ignored: *wider })
            });
            targets.map(|target| target as u32).collect()
        });
        (targets.clone(), added)
    }
}
