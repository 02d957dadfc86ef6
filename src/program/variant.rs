//! The same rules on another network or input, and such a program as text.

use std::sync::Arc;

use itertools::Itertools;

use super::{Checked, Draft, Node, Program, Property, Rule};
use crate::data::{Fact, PerNode, Relation, Text, Time, Value};
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::{self, Diagnostics, Findings, Source, Sources, Span};

/// A fact that is given at one step, or else at all.
pub(crate) type Given = (Option<Time>, Fact);

impl Node {
    /// What is given here, without the built-in relations. Sorted.
    pub(crate) fn given(&self) -> impl Iterator<Item = Given> {
        let always = self.facts.iter().map(|fact| (None, fact.clone()));
        let timed = self.timed.iter().map(|(at, fact)| (Some(*at), fact.clone()));
        always.chain(timed).filter(|(_, fact)| !fact.relation.is_built_in())
    }

    fn is_given(&self, (at, fact): &Given) -> bool {
        match at {
            None => self.facts.binary_search(fact).is_ok(),
            Some(at) => self.timed.binary_search(&(*at, fact.clone())).is_ok(),
        }
    }
}

impl Value {
    /// The value as it stands in a rule, where a bare name would be a variable.
    pub(crate) fn literal(self) -> String {
        match self.to_string() {
            bare if self.as_int().is_none() && !bare.starts_with('"') => format!("\"{bare}\""),
            literal => literal,
        }
    }
}

impl Relation {
    pub(crate) fn is_built_in(self) -> bool {
        [Self::id(), Self::node(), Self::start()].contains(&self)
    }
}

impl Program {
    /// These rules on the nodes named, which are distinct, with the facts given to each. The
    /// properties are left behind, since they may speak of the old network.
    pub(crate) fn on_network(&self, network: Vec<(Text, Vec<Given>)>) -> Self {
        let names = network.iter().map(|(name, _)| *name).collect_vec();
        let mut read = self.rules().iter().flat_map(|rule| rule.body.atoms());
        let start = read.any(|atom| atom.relation == Relation::start());
        let node = |(name, given): (Text, Vec<Given>)| {
            let unary = |relation, name| (None, Fact::new(relation, [Value::Str(name)]));
            let built_in = (names.iter().map(|name| unary(Relation::node(), *name)))
                .chain([unary(Relation::id(), name)])
                .chain(start.then(|| (Some(Time::new(0)), Fact::new(Relation::start(), []))));
            let sorted = given.into_iter().chain(built_in).sorted_unstable().dedup();
            let (facts, timed) = sorted.partition_map(|(at, fact)| match at {
                None => itertools::Either::Left(fact),
                Some(at) => itertools::Either::Right((at, fact)),
            });
            Node { name, facts, timed }
        };
        let nodes: PerNode<_> = network.into_iter().map(node).collect();
        let given = nodes.iter().flat_map(Node::given).flat_map(|(_, fact)| fact.args);
        let values = self.rules().iter().flat_map(Rule::constants).chain(given);
        let largest = values.filter_map(Value::as_int).map(i32::unsigned_abs).max();
        Self(Arc::new(Checked {
            node_ids: nodes.iter_enumerated().map(|(id, node)| (node.name, id)).collect(),
            nodes,
            properties: Default::default(),
            required: None,
            only: None,
            largest_constant: largest.unwrap_or(0),
            ..Checked::clone(&self.0)
        }))
    }

    /// This program with other properties, which name only its relations and nodes. It has no
    /// `#only`.
    pub(crate) fn with_properties(&self, properties: impl IntoIterator<Item = Property>) -> Self {
        let properties = properties.into_iter().collect();
        Self(Arc::new(Checked { properties, only: None, ..Checked::clone(&self.0) }))
    }

    /// This program with `#persist` for more of its relations. The new rules have an empty span.
    pub(crate) fn persisting(&self, relations: &[Relation]) -> Self {
        let mut checked = Checked::clone(&self.0);
        for &relation in relations {
            let (arity, span) = (self.signature(relation).arity, Span::default());
            checked.rules.push(Rule::persistence(relation, arity, span, span));
            checked.relations.entry(relation).or_default().derived = true;
        }
        Self(Arc::new(checked))
    }

    /// Each constant that `other` declares too, with its value there as `--const` would give it.
    pub(crate) fn constants_shared_with(&self, other: &Self) -> Vec<(Text, String)> {
        let shared =
            other.0.constants.iter().filter(|(name, _)| self.0.constants.contains_key(name));
        shared.map(|(name, value)| (*name, value.literal())).collect()
    }

    /// Whether all nodes are given the same facts.
    pub(crate) fn is_homogeneous(&self) -> bool {
        self.nodes().iter().tuple_windows().all(|(one, other)| one.given().eq(other.given()))
    }

    /// Whether a `#node` statement or a table names a node. Otherwise the program has only `n0`.
    pub(crate) fn declares_nodes(&self) -> bool {
        self.nodes().iter().any(|node| node.name != "n0")
            || statements(self.sources())
                .any(|statement| matches!(statement.kind, StatementKind::Nodes { .. }))
    }

    /// Whether `#output` names the output relations.
    pub(crate) fn declares_outputs(&self) -> bool {
        statements(self.sources())
            .any(|statement| matches!(statement.kind, StatementKind::Output(_)))
    }

    /// The place of the `#require` that names `verdict`.
    pub(crate) fn requiring(&self, verdict: &str) -> Option<Span> {
        statements(self.sources()).find_map(|statement| match statement.kind {
            StatementKind::Require(names) => {
                Some(names.iter().find(|name| name.text == verdict)?.span)
            }
            _ => None,
        })
    }

    /// The relation and the place of each fact in a `#node` block.
    pub(crate) fn facts_in_blocks(&self) -> impl Iterator<Item = (Relation, Span)> {
        let facts = statements(self.sources()).flat_map(|statement| match statement.kind {
            StatementKind::Nodes { facts, .. } => facts,
            _ => Vec::new(),
        });
        facts.map(|fact| (Relation::new(&fact.relation.text), fact.relation.span))
    }

    /// One text that needs no other file or flag, and reads as this program without its properties.
    pub(crate) fn standalone(&self) -> String {
        let kept =
            statements(self.sources()).filter(is_behaviour).dedup_by(|a, b| a.span == b.span);
        let kept = kept.map(|statement| {
            // Files may differ in their terminators.
            let text = self.sources().text(statement.span);
            format!("{}.\n", text.strip_suffix(['.', ';']).unwrap_or(text))
        });
        format!("{}\n{}", kept.format(""), self.setting())
    }

    /// The constants, the network and its facts, as text.
    pub(crate) fn setting(&self) -> String {
        let is_shared = |given: &Given| {
            !self.signature(given.1.relation).input
                && self.nodes().iter().all(|node| node.is_given(given))
        };
        let constants = self.0.constants.iter();
        let constants =
            constants.map(|(name, value)| format!("#const {name} = {}.", value.literal()));
        let shared = self.nodes().iter().take(1).flat_map(Node::given).filter(is_shared);
        let lines: String = constants.chain(shared.map(written)).map(|line| line + "\n").collect();
        lines + &self.blocks(|given| !is_shared(given))
    }

    /// The facts of the input relations that always hold at `node`.
    pub(crate) fn input_at<'a>(&self, node: &'a Node) -> impl Iterator<Item = &'a Fact> {
        node.facts.iter().filter(|fact| self.signature(fact.relation).input)
    }

    /// The facts of the input relations, as one `#node` block to a line.
    pub(crate) fn input_blocks(&self) -> String {
        self.blocks(|(_, fact)| self.signature(fact.relation).input)
    }

    fn blocks(&self, keep: impl Fn(&Given) -> bool) -> String {
        let block = |node: &Node| match node.given().filter(&keep).map(written).join(" ").as_str() {
            "" => format!("#node {}.\n", node.value()),
            facts => format!("#node {} {{ {facts} }}\n", node.value()),
        };
        self.nodes().iter().map(block).collect()
    }

    /// The program that had these [`Self::sources`] and this [`Self::setting`]. It reads no file.
    pub(crate) fn restore(sources: Sources, setting: &str) -> Result<Self, Diagnostics> {
        let (mut all, mut errors) = (sources.clone(), Findings::default());
        let file = all.add(Source::new("<setting>", setting.to_owned()));
        let mut kept = syntax::parse(file, &all[file], &mut errors);
        for (file, source) in sources.iter().enumerate() {
            kept.extend(syntax::parse(file, source, &mut errors).into_iter().filter(is_behaviour));
        }
        match Draft::new(&all, &kept, &Default::default(), &mut errors).finish(&mut errors) {
            Some(Self(checked)) => {
                Ok(Self(Arc::new(Checked { sources, ..Arc::unwrap_or_clone(checked) })))
            }
            None => Err(Diagnostics::new(all, errors)),
        }
    }
}

/// Strings are quoted, since a bare one could be taken for a constant or a variable.
fn written((at, fact): Given) -> String {
    let args = fact.args.iter().map(|value| value.literal());
    let fact = format!("{}({})", fact.relation, args.format(", "));
    match at {
        None => format!("{fact}."),
        Some(at) => format!("{fact}@{at}."),
    }
}

/// The statements of a checked program's files, which have no errors.
fn statements(sources: &Sources) -> impl Iterator<Item = Statement> {
    let files = sources.iter().enumerate();
    files.flat_map(|(file, source)| syntax::parse(file, source, &mut Findings::default()))
}

/// Whether the statement says what a node does, on whatever network and input.
fn is_behaviour(statement: &Statement) -> bool {
    use StatementKind::{Input, Output, Persist, Rule, Types};
    matches!(statement.kind, Rule(_) | Persist(_) | Input(_) | Types(_) | Output(_))
}
