//! A goal on a property, as what each node must have in view.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::automata::Automata;
use super::judged::Judged;
use super::moves::TokenKind;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Ordered};
use crate::encode::Goal;
use crate::engine::Search;
use crate::ground::body_instances;
use crate::program::{Mode, Property};

/// What it costs to list a fact or an instance, in wires.
const WIRES_PER_ITEM: usize = 150;

/// Facts are the numbers of tokens if the mode is `ever`, and otherwise of watched facts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Demand {
    pub(super) node: NodeId,
    pub(super) present: Vec<u32>,
    pub(super) absent: Vec<u32>,
}

/// One demand for each node that it reads.
pub(super) type Instance = Vec<Demand>;

pub(super) struct Target {
    pub(super) property: Property,
    /// If the property has view rules. It then has no instances.
    pub(super) judged: Option<Judged>,
    /// It is the property's own arithmetic that must fail.
    seeks_failure: bool,
    /// By one fact that each needs, if it needs any.
    instances: BTreeMap<Option<u32>, Vec<Instance>>,
    /// How many facts of its relations the instances are made of, and how many of all.
    known: Option<(usize, usize)>,
}

impl Target {
    pub(super) fn new(search: &Search, goal: Goal) -> Option<Self> {
        let id = goal.property()?;
        let property = search.program().properties()[id].clone();
        let seeks_failure = goal == Goal::PropertyArithmetic(id);
        let judged = Judged::new(&property, seeks_failure, &search.cancel);
        Some(Self { property, judged, seeks_failure, instances: BTreeMap::new(), known: None })
    }

    /// The instances that could be met if only `facts` hold.
    pub(super) fn instances(
        &self,
        facts: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = &Instance> {
        let keys = facts.map(Some).chain([None]);
        keys.filter_map(|key| self.instances.get(&key)).flatten()
    }

    /// Takes in the facts that are new, and returns the wires that this took.
    pub(super) fn refresh(
        &mut self,
        automata: &Automata,
        cancel: &CancelToken,
    ) -> Result<usize, Stop> {
        let is_ever = self.property.mode == Mode::Ever;
        let all = if is_ever { automata.tokens.len() } else { automata.watched.len() };
        if self.judged.is_some() || self.known.is_some_and(|(_, known)| known == all) {
            return Ok(0);
        }
        let mut facts = self.varying(automata);
        let before = self.known.replace((facts.len(), all));
        if before.is_some_and(|(known, _)| known == facts.len()) {
            return Ok(0);
        }
        let (program, group) = (&automata.scope.program, &automata.scope.group);
        for (id, node) in program.nodes().iter_enumerated() {
            let given = node.facts.iter().filter(|fact| self.reads(fact));
            let given = given.filter(|fact| !program.signature(fact.relation).derived);
            facts.extend(given.map(|fact| (id, fact, None)));
        }
        let mut listed = facts.iter().map(|&(node, fact, _)| (node, fact));
        let found = body_instances(program, &self.property.body, &mut listed, cancel)?;
        let spent = (facts.len() + found.len() * group.len()) * WIRES_PER_ITEM;
        let mut seen = FxHashSet::default();
        self.instances.clear();
        for found in found.iter().filter(|found| found.failed == self.seeks_failure) {
            let readings =
                found.readings.iter().map(|&(at, present)| (facts[at].0, facts[at].2, present));
            if readings.clone().any(|(_, number, present)| number.is_none() && !present) {
                continue;
            }
            // A state stands for all its images, so the goal must be met by all or by none.
            for (at, renaming) in group.renamings.iter().enumerate() {
                cancel.check()?;
                let image = |number| match is_ever {
                    true => automata.tokens.image(number, at, group),
                    false => automata.watched.image(number, at, group),
                };
                let readings =
                    readings.clone().map(|it| (renaming.node(it.0), it.1.map(image), it.2));
                let instance = instance(readings.ordered().dedup().collect());
                if seen.insert(instance.clone()) {
                    let key = instance.iter().flat_map(|demand| &demand.present).max().copied();
                    self.instances.entry(key).or_default().push(instance);
                }
            }
        }
        Ok(spent)
    }

    fn reads(&self, fact: &Fact) -> bool {
        self.property.body.atoms().any(|atom| atom.relation == fact.relation)
    }

    /// The facts that it reads and that are not always given, each with its node and number.
    fn varying<'a>(&self, automata: &'a Automata) -> Vec<(NodeId, &'a Fact, Option<u32>)> {
        let numbered = match self.property.mode {
            Mode::Ever => {
                let records =
                    automata.tokens.iter().zip(0..).filter(|it| it.0.kind == TokenKind::Record);
                records.map(|(token, number)| ((token.node, token.fact), number)).collect_vec()
            }
            Mode::Now | Mode::Finally | Mode::Recurring | Mode::Whenever => {
                automata.watched.iter().copied().zip(0..).collect()
            }
        };
        let facts =
            numbered.into_iter().map(|((node, fact), it)| (node, &automata.facts[fact], Some(it)));
        facts.filter(|(_, fact, _)| self.reads(fact)).collect()
    }
}

/// `readings` are sorted. One with no number is of a fact that is always given.
fn instance(readings: Vec<(NodeId, Option<u32>, bool)>) -> Instance {
    let demands = readings.chunk_by(|one, other| one.0 == other.0).map(|readings| {
        let facts =
            |present| readings.iter().filter(|it| it.2 == present).filter_map(|it| it.1).collect();
        Demand { node: readings[0].0, present: facts(true), absent: facts(false) }
    });
    demands.collect()
}
