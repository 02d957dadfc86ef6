//! A goal on a property that has view rules. These are evaluated on each view that a search meets.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::automata::Automata;
use super::moves::TokenKind;
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Relation};
use crate::model::interpreter::ViewJudge;
use crate::program::{Property, ViewRules};

/// What a view has beside what is always given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct View {
    /// The numbers of watched facts.
    pub(super) watched: Vec<u32>,
    /// The numbers of records, and of messages that are flying.
    pub(super) tokens: Vec<u32>,
    pub(super) crashed: Vec<NodeId>,
}

pub(super) struct Judged {
    judge: ViewJudge,
    reads: Vec<Relation>,
    flying: Vec<Relation>,
    seeks_failure: bool,
    cancel: CancelToken,
    known: Mutex<FxHashMap<View, bool>>,
}

impl Judged {
    pub(super) fn new(
        property: &Property,
        seeks_failure: bool,
        cancel: &CancelToken,
    ) -> Option<Self> {
        let judge = ViewJudge::new(property.view_rules.as_ref()?);
        let (reads, flying) = (property.reads().unique().collect(), property.flying().collect());
        Some(Self {
            judge,
            reads,
            flying,
            seeks_failure,
            cancel: cancel.clone(),
            known: Mutex::default(),
        })
    }

    pub(super) fn reads_watched(&self, automata: &Automata, number: u32) -> bool {
        self.reads.contains(&automata.facts[automata.watched[number].1].relation)
    }

    pub(super) fn reads_token(&self, automata: &Automata, token: u32) -> bool {
        let is_record = automata.tokens[token].kind == TokenKind::Record;
        if is_record { &self.reads } else { &self.flying }
            .contains(&automata.fact_of(token).relation)
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.cancel.stopped().is_some()
    }

    /// Whether some image of `view` meets the goal. False once the token has stopped.
    pub(super) fn is_met(&self, automata: &Automata, view: &View) -> bool {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(is_met) = known().get(view) {
            return *is_met;
        }
        let is_met = (0..automata.scope.group.len()).any(|renaming| {
            let judged = self.judge.judge(&self.facts(automata, view, renaming), &self.cancel);
            judged.is_ok_and(
                |(is_satisfied, fails)| if self.seeks_failure { fails } else { is_satisfied },
            )
        });
        known().insert(view.clone(), is_met);
        is_met
    }

    fn facts(&self, automata: &Automata, view: &View, renaming: usize) -> Vec<Fact> {
        let Automata { scope, watched, tokens, facts, .. } = automata;
        let (program, group) = (&scope.program, &scope.group);
        let name = |node: NodeId| program.nodes()[node].value();
        let mut located = Vec::new();
        for node in program.nodes().indices().filter(|node| !view.crashed.contains(node)) {
            let node = group.renamings[renaming].node(node);
            let given = program.nodes()[node]
                .facts
                .iter()
                .filter(|fact| self.reads.contains(&fact.relation));
            located.extend(given.map(|fact| ViewRules::located(name(node), fact)));
        }
        for (node, fact) in
            view.watched.iter().map(|it| watched[watched.image(*it, renaming, group)])
        {
            located.push(ViewRules::located(name(node), &facts[fact]));
        }
        for token in view.tokens.iter().map(|it| tokens[tokens.image(*it, renaming, group)]) {
            let locate = if token.kind == TokenKind::Record {
                ViewRules::located
            } else {
                ViewRules::flying
            };
            located.push(locate(name(token.node), &facts[token.fact]));
        }
        located
    }
}
