//! The checked program: arities, safety and strata. It knows nothing of runs or of clingo.

mod check;
mod column_type;
mod continuation;
mod environment;
mod essence;
mod feature;
mod graph;
mod growth;
mod molly;
mod network;
mod print;
mod property;
mod question;
mod races;
mod rule;
mod symmetry;
mod topology;
mod translation;
mod variant;
mod view_rules;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use index_vec::{IndexSlice, IndexVec};
use itertools::Itertools;

pub(crate) use crate::syntax::ast::{Claim, Comparator, Mode, Operator, RuleOrigin};
pub(crate) use check::{Draft, Partial, Role};
pub(crate) use column_type::ColumnType;
pub(crate) use environment::Marks;
pub(crate) use feature::Feature;
pub(crate) use graph::{Components, derivable, reachable};
pub(crate) use molly::{Clauses, Lockstep, unescaped};
pub(crate) use network::{Given, Node};
pub(crate) use property::{Assertion, Frozen, Property, PropertyId};
pub(crate) use question::{Asked, Requirement};
pub(crate) use rule::{
    Aggregate, Atom, Binding, Body, Choice, Comparison, Expr, Function, Head, HeadTerm, Operation,
    Rule, RuleId, RuleKind, THIS_NODE, Term, Var,
};
pub(crate) use symmetry::Renaming;
pub(crate) use topology::{Edge, is_guard};
pub(crate) use translation::{Interpretation, queried_relation};
pub(crate) use view_rules::ViewRules;

use self::check::Declared;
use self::network::Network;
use self::topology::Topology;
use crate::data::{Fact, NodeId, PerNode, Relation, Text, Value};
use crate::syntax::{Code, Diagnostic, Diagnostics, Dialect, Findings, Sources, Span};

/// In a loose window, so many sends of one node stand for infinitely many. Any number is sound. A
/// lower one doubts more correct programs, and a higher one needs a larger horizon to doubt any.
pub(crate) const OFTEN: usize = 3;

/// A Dedalus program with its network and input. Its rules are safe and stratified.
///
/// It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Program(Arc<Checked>);

#[derive(Clone, Debug, Default)]
struct Checked {
    dialect: Dialect,
    interpretation: Interpretation,
    topology: Topology,
    sources: Sources,
    relations: BTreeMap<Relation, Signature>,
    rules: IndexVec<RuleId, Rule>,
    strata: Vec<Vec<RuleId>>,
    network: Arc<Network>,
    declared: Declared,
    properties: IndexVec<PropertyId, Property>,
    required: Option<Vec<Requirement>>,
    only: Option<Vec<Asked>>,
    /// As they were overridden.
    constants: BTreeMap<Text, Value>,
    largest_constant: u32,
    table_facts: Option<usize>,
    /// The relations that got facts from outside the text.
    tabled: BTreeSet<Relation>,
    column_types: BTreeMap<Relation, Vec<ColumnType>>,
    /// See [`Program::loosened`].
    loose: bool,
    is_serial: bool,
    /// See [`Program::restarting`].
    restarts: bool,
}

impl Checked {
    fn nodes_mut(&mut self) -> &mut PerNode<Node> {
        &mut Arc::make_mut(&mut self.network).nodes
    }
}

/// The largest absolute value of the integers among `values`.
fn magnitude(values: impl Iterator<Item = Value>) -> u32 {
    values.map(Value::magnitude).max().unwrap_or(0)
}

/// What the program says of one relation.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signature {
    pub(crate) arity: usize,
    /// It heads a rule of any kind.
    pub(crate) derived: bool,
    /// It heads an asynchronous rule, or is a detector's.
    pub(crate) message: bool,
    /// It is a message that is in no queue, and no asynchronous rule for it depends on it positively.
    pub(crate) free: bool,
    pub(crate) output: bool,
    /// `#input` declares it.
    pub(crate) input: bool,
    /// It is a choice relation.
    pub(crate) chosen: bool,
    pub(crate) marks: Marks,
}

impl Program {
    /// How its files are spelled.
    pub(crate) fn dialect(&self) -> Dialect {
        self.0.dialect
    }

    pub(crate) fn interpretation(&self) -> Interpretation {
        self.0.interpretation
    }

    /// Always empty: each likely slip could make an answer wrong, and so is an error.
    pub fn warnings(&self) -> Diagnostics {
        Diagnostics::new(self.0.sources.clone(), Findings::default())
    }

    /// The types of the relation's columns, if `#input` gives them.
    pub(crate) fn column_types(&self, relation: Relation) -> Option<&[ColumnType]> {
        self.0.column_types.get(&relation).map(Vec::as_slice)
    }

    /// How many facts were read from tables, if there were any tables.
    pub(crate) fn table_facts(&self) -> Option<usize> {
        self.0.table_facts
    }

    /// The `#input` relations that got facts from a table or a list.
    pub(crate) fn tabled_inputs(&self) -> impl Iterator<Item = Relation> {
        self.0.tabled.iter().copied().filter(|relation| self.signature(*relation).input)
    }

    /// The files that hold the program's text. Tables are not among them.
    pub(crate) fn sources(&self) -> &Sources {
        &self.0.sources
    }

    /// Every relation that the program names, and `Id`, `Node` and `Start`.
    pub(crate) fn relations(&self) -> &BTreeMap<Relation, Signature> {
        &self.0.relations
    }

    /// The signature of one of [`Self::relations`].
    pub(crate) fn signature(&self, relation: Relation) -> Signature {
        self.0.relations[&relation]
    }

    /// The message relations that feed their own sending, or are in a queue.
    pub(crate) fn unfree_messages(&self) -> impl Iterator<Item = Relation> {
        let relations = self.relations().iter();
        relations.filter(|(_, one)| one.message && !one.free).map(|(relation, _)| *relation)
    }

    /// The relations whose facts stay for good once they hold, as a rule copies them all.
    pub(crate) fn persisted(&self) -> impl Iterator<Item = Relation> {
        self.rules().iter().filter(|rule| rule.is_persistence()).map(|rule| rule.head.relation)
    }

    /// Whether some rule makes values from its own earlier ones.
    pub(crate) fn has_counters(&self) -> bool {
        self.rules().iter().any(|rule| !rule.counting.is_empty())
    }

    pub(crate) fn output_relations(&self) -> impl Iterator<Item = Relation> {
        self.relations().iter().filter(|(_, one)| one.output).map(|(relation, _)| *relation)
    }

    pub(crate) fn rules(&self) -> &IndexSlice<RuleId, [Rule]> {
        &self.0.rules
    }

    /// The deductive rules, one group for each set of mutually recursive relations. A group reads
    /// its own heads only positively and outside aggregates, and no head of a later group.
    pub(crate) fn strata(&self) -> &[Vec<RuleId>] {
        &self.0.strata
    }

    /// The nodes, in the order in which they are first named. There is at least one.
    pub(crate) fn nodes(&self) -> &IndexSlice<NodeId, [Node]> {
        &self.0.network.nodes
    }

    /// The names of the nodes, in the order in which they are first named.
    pub fn node_names(&self) -> impl Iterator<Item = &str> {
        self.nodes().iter().map(|node| node.name.as_str())
    }

    /// How many facts are given, timed or not, at all nodes together.
    pub(crate) fn input_size(&self) -> usize {
        self.nodes().iter().map(|node| node.facts.len() + node.timed.len()).sum()
    }

    /// The node that `value` names, if any.
    pub(crate) fn node_id(&self, value: Value) -> Option<NodeId> {
        self.0.network.ids.get(&value.as_text()?).copied()
    }

    /// The facts of the input relations that always hold at `node`.
    pub(crate) fn input_at<'a>(&self, node: &'a Node) -> impl Iterator<Item = &'a Fact> {
        node.facts.iter().filter(|fact| self.is_input(fact.relation))
    }

    /// Whether `#input` names the relation, or it is the policy of one that `#input` names.
    pub(crate) fn is_input(&self, relation: Relation) -> bool {
        self.signature(relation).input || self.policies().any(|(_, policy)| policy == relation)
    }

    /// Each input relation whose policy is built in and is read, with that policy.
    pub(crate) fn policies(&self) -> impl Iterator<Item = (Relation, Relation)> {
        let inputs =
            self.relations().iter().filter(|(_, it)| it.input && self.0.interpretation.policy);
        inputs
            .map(|(relation, _)| (*relation, relation.policy()))
            .filter(|(_, policy)| self.relations().contains_key(policy))
    }

    /// Whether all nodes are given the same facts.
    pub(crate) fn is_homogeneous(&self) -> bool {
        self.nodes().iter().tuple_windows().all(|(one, other)| one.given().eq(other.given()))
    }

    /// Each constant that `other` declares too, with its value there as `--const` would give it.
    pub(crate) fn constants_shared_with(&self, other: &Self) -> Vec<(Text, String)> {
        let shared =
            other.0.constants.iter().filter(|(name, _)| self.0.constants.contains_key(name));
        shared.map(|(name, value)| (*name, value.literal())).collect()
    }

    pub(crate) fn has_constant(&self, name: &str) -> bool {
        self.0.constants.contains_key(&Text::from(name))
    }

    pub(crate) fn properties(&self) -> &IndexSlice<PropertyId, [Property]> {
        &self.0.properties
    }

    /// What `#require` names, if it is there.
    pub(crate) fn required(&self) -> Option<&[Requirement]> {
        self.0.required.as_deref()
    }

    /// The default for `max-int`: nodes × `horizon` beyond the largest constant.
    pub(crate) fn default_max_int(&self, horizon: usize) -> u32 {
        let beyond = self.nodes().len().saturating_mul(horizon);
        let beyond = u32::try_from(beyond).unwrap_or(u32::MAX);
        self.0.largest_constant.saturating_add(beyond)
    }

    /// As [`Self::default_max_int`], if the integers in `facts` were constants too.
    pub(crate) fn max_int_beyond<'a>(
        &self,
        facts: impl Iterator<Item = &'a Fact>,
        horizon: usize,
    ) -> u32 {
        let largest = magnitude(facts.flat_map(|fact| fact.args.iter().copied()));
        let surplus = largest.saturating_sub(self.0.largest_constant);
        self.default_max_int(horizon).saturating_add(surplus).min(i32::MAX.unsigned_abs())
    }

    pub(crate) fn is_loose(&self) -> bool {
        self.0.loose
    }

    /// How a report cites a place: "line 8", or "line 8 of net.ded" outside the first file.
    pub(crate) fn cite(&self, span: Span) -> String {
        match self.sources().place(span) {
            (_, line) if span.file == 0 => format!("line {line}"),
            (file, line) => format!("line {line} of {file}"),
        }
    }

    /// The text at `span` on one line, without comments or control characters.
    pub(crate) fn quote(&self, span: Span) -> String {
        self.sources().quote(span)
    }

    /// An arithmetic error that a run meets at `span`, in the form of any other error.
    pub(crate) fn arithmetic_error(&self, span: Span, cause: &str) -> Diagnostics {
        let remedy = "add a comparison that rules these values out";
        let error = Diagnostic::new(Code::Arithmetic, cause, remedy).at(span);
        Diagnostics::one(self.sources().clone(), error)
    }
}
