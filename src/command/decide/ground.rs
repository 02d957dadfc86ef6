//! The instances of the rules that can lead to a target, over one domain.

use indexmap::IndexSet;
use itertools::Itertools;

use super::simple::{Kind, Network};
use super::target::Target;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Value};
use crate::program::Term;
use crate::query::conjunction::{Conjunction, Partial, bind, fact, matching};

/// The body of a rule under one valuation. Each number is a position in a list of [`Ground`], or in the target's state.
#[derive(Debug, Default)]
pub(super) struct Instance {
    /// Each with whether it must hold.
    pub(super) inputs: Vec<(usize, bool)>,
    pub(super) state: Vec<(usize, bool)>,
    pub(super) received: Vec<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Ground {
    pub(super) inputs: IndexSet<(NodeId, Fact)>,
    /// An addressee and a message.
    pub(super) channels: IndexSet<(NodeId, Fact)>,
    /// For each channel, each node that may send on it, with the ways in which it does.
    pub(super) sends: Vec<Vec<(NodeId, Vec<Instance>)>>,
    /// For each fact of the target's state.
    pub(super) insertions: Vec<Vec<Instance>>,
}

pub(super) enum Halt {
    TooLarge,
    Stopped(Stop),
}

struct Grounder<'a> {
    network: &'a Network<'a>,
    target: &'a Target,
    /// The names of the nodes, and then the other values.
    domain: Vec<Value>,
    /// How many more valuations may be tried.
    room: usize,
    cancel: &'a CancelToken,
    ground: Ground,
}

impl Ground {
    pub(super) fn new(
        network: &Network<'_>,
        target: &Target,
        values: usize,
        room: usize,
        cancel: &CancelToken,
    ) -> Result<Self, Halt> {
        let nodes = network.program.nodes();
        let domain =
            nodes.iter().map(|it| it.value()).chain((1..).take(values).map(Value::Int)).collect();
        let mut grounder =
            Grounder { network, target, domain, room, cancel, ground: Self::default() };
        for fact in &target.state {
            let instances = grounder.deriving(target.node, fact, None)?;
            grounder.ground.insertions.push(instances);
        }
        while let Some((to, message)) =
            grounder.ground.channels.get_index(grounder.ground.sends.len()).cloned()
        {
            let senders = nodes.indices().map(|from| {
                Ok((from, grounder.deriving(from, &message, Some(nodes[to].value()))?))
            });
            let senders =
                senders.filter_ok(|(_, instances)| !instances.is_empty()).try_collect()?;
            grounder.ground.sends.push(senders);
        }
        Ok(grounder.ground)
    }
}

impl Grounder<'_> {
    fn deriving(
        &mut self,
        node: NodeId,
        head: &Fact,
        to: Option<Value>,
    ) -> Result<Vec<Instance>, Halt> {
        let mut instances = Vec::new();
        for rule in self.network.rules_at(node) {
            if let Some(mut known) = matching(&rule.head, head, &rule.open())
                && rule.addressee.zip(to).is_none_or(|(term, to)| bind(term, to, &mut known))
            {
                self.complete(node, rule, &known, &mut instances)?;
            }
        }
        Ok(instances)
    }

    fn complete(
        &mut self,
        node: NodeId,
        rule: &Conjunction,
        known: &Partial,
        instances: &mut Vec<Instance>,
    ) -> Result<(), Halt> {
        let (network, domain) = (self.network, &self.domain);
        let names_node = |var| {
            network
                .of_kind(Kind::System, &rule.positive)
                .any(|it| it.args.contains(&Term::Var(var)))
        };
        let range = |var| {
            if names_node(var) { &domain[..network.program.nodes().len()] } else { &domain[..] }
        };
        'valuations: for valuation in Conjunction::completions(known, range) {
            self.cancel.check().map_err(Halt::Stopped)?;
            self.room = self.room.checked_sub(1).ok_or(Halt::TooLarge)?;
            let literals = rule
                .positive
                .iter()
                .map(|it| (it, true))
                .chain(rule.negative.iter().map(|it| (it, false)));
            let literals = literals
                .map(|(atom, sign)| (network.kind(atom.relation), fact(atom, &valuation), sign))
                .collect_vec();
            for (kind, fact, sign) in &literals {
                if *kind == Kind::System
                    && network.program.nodes()[node].facts.binary_search(fact).is_ok() != *sign
                {
                    continue 'valuations;
                }
            }
            if !rule.passes(&valuation) {
                continue;
            }
            let mut instance = Instance::default();
            for (kind, fact, sign) in literals {
                match kind {
                    Kind::System => {}
                    Kind::Input => {
                        instance.inputs.push((self.ground.inputs.insert_full((node, fact)).0, sign))
                    }
                    Kind::Message => {
                        instance.received.push(self.ground.channels.insert_full((node, fact)).0)
                    }
                    Kind::State => instance.state.push((
                        self.target
                            .state
                            .get_index_of(&fact)
                            .expect("the head fixes each value of state"),
                        sign,
                    )),
                }
            }
            instances.push(instance);
        }
        Ok(())
    }
}
