//! The conditions of a simple transducer network (thesis, 4.3 and 4.5.2), read from its translation.

use itertools::Itertools;

use crate::data::{NodeId, Order, Relation};
use crate::program::{Atom, ColumnType, Components, Program, Rule, RuleKind, RuleOrigin, Term};
use crate::query::conjunction::Conjunction;
use crate::syntax::Span;

/// A condition, and what breaks it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Breach {
    pub(super) condition: &'static str,
    pub(super) cause: String,
    /// The rule or the directive.
    pub(super) place: Option<Span>,
}

/// The part of the schema that a relation is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `Id`, `All`, `Neighbor`, and a switch that is left off.
    System,
    Input,
    Message,
    /// Output or memory.
    State,
}

/// A network that is simple.
#[derive(Debug)]
pub(super) struct Network<'a> {
    pub(super) program: &'a Program,
    /// Those that send have an addressee, and the others insert.
    rules: Vec<Conjunction>,
}

fn breach(
    condition: &'static str,
    place: impl Into<Option<Span>>,
    cause: impl Into<String>,
) -> Breach {
    Breach { condition, cause: cause.into(), place: place.into() }
}

impl<'a> Network<'a> {
    pub(super) fn new(program: &'a Program) -> Result<Self, Vec<Breach>> {
        let (mut network, mut breaches) = (Self { program, rules: Vec::new() }, of_model(program));
        for rule in program.rules().iter().filter(|rule| rule.origin == RuleOrigin::Written) {
            let name = rule.head.relation.name();
            let is_inserted = |name: &str| {
                let deletion = Relation::new(&format!("{name}_del"));
                let is_helper = |it: &Rule| it.kind == RuleKind::Deductive;
                is_helper(rule)
                    && program
                        .rules()
                        .iter()
                        .any(|it| is_helper(it) && it.head.relation == deletion)
            };
            match Conjunction::of(rule) {
                _ if rule.kind == RuleKind::Deductive && name.ends_with("_del") => {
                    breaches.push(breach("inflationary", rule.span, "it deletes from memory"))
                }
                // An insertion is a helper of the translation only because of such a deletion.
                _ if name.strip_suffix("_ins").is_some_and(is_inserted) => {}
                _ if rule.kind == RuleKind::Deductive => breaches.push(breach(
                    "conjunctive",
                    rule.span,
                    format!("`{name}` is a helper, read within the transition"),
                )),
                Err((what, _)) => {
                    breaches.push(breach("conjunctive", rule.span, format!("it has {what}")))
                }
                Ok(rule) => network.rules.push(rule),
            }
        }
        breaches.extend(network.rules.iter().flat_map(|rule| network.of_rule(rule)));
        breaches.extend(network.recursion());
        breaches.order_by_key(|it| it.place);
        if breaches.is_empty() { Ok(network) } else { Err(breaches.into_iter().unique().collect()) }
    }

    pub(super) fn kind(&self, relation: Relation) -> Kind {
        match self.program.signature(relation) {
            _ if relation.is_built_in() || self.program.is_wiring(relation) => Kind::System,
            signature if signature.message => Kind::Message,
            signature if signature.derived => Kind::State,
            signature if signature.input => Kind::Input,
            _ => Kind::System,
        }
    }

    pub(super) fn of_kind<'r>(
        &self,
        kind: Kind,
        atoms: impl IntoIterator<Item = &'r Atom>,
    ) -> impl Iterator<Item = &'r Atom> {
        atoms.into_iter().filter(move |atom| self.kind(atom.relation) == kind)
    }

    pub(super) fn rules_at(&self, node: NodeId) -> impl Iterator<Item = &Conjunction> + Clone {
        let name = self.program.nodes()[node].value();
        self.rules.iter().filter(move |rule| rule.nodes.is_none_or(|nodes| nodes.contains(&name)))
    }

    /// The rules of any node.
    pub(super) fn rules_for(&self, relation: Relation) -> impl Iterator<Item = &Conjunction> {
        self.rules.iter().filter(move |rule| rule.head.relation == relation)
    }

    fn of_rule(&self, rule: &Conjunction) -> Vec<Breach> {
        let (program, place, mut found) = (self.program, rule.head.span, Vec::new());
        let mut add = |condition, cause: Option<String>| {
            found.extend(cause.map(|cause| breach(condition, place, cause)))
        };
        add(
            "conjunctive",
            rule.tests
                .iter()
                .find(|it| it.is_order())
                .map(|it| format!("`{}` compares by order", program.quote(it.span))),
        );
        add(
            "conjunctive",
            rule.atoms()
                .find(|it| it.relation == Relation::start())
                .map(|_| "it reads `Start`".into()),
        );
        // A node's name says no more than rules of its own could.
        add(
            "constant-free",
            rule.constants()
                .find(|it| program.node_id(*it).is_none())
                .map(|it| format!("it names the value {}", it.literal())),
        );
        let negated = self.of_kind(Kind::Message, &rule.negative).next();
        add(
            "message-positive",
            negated.map(|it| format!("it negates the message `{}`", it.relation)),
        );
        let reading = |var| {
            self.of_kind(Kind::State, rule.atoms()).find(|it| it.args.contains(&Term::Var(var)))
        };
        if rule.addressee.is_some() {
            add(
                "static",
                self.of_kind(Kind::State, rule.atoms())
                    .next()
                    .map(|it| format!("it sends, and reads `{}`", it.relation)),
            );
            return found;
        }
        for (var, name) in rule
            .variables
            .iter_enumerated()
            .filter(|(var, _)| !rule.head.args.contains(&Term::Var(*var)))
        {
            let is_received = self
                .of_kind(Kind::Message, &rule.positive)
                .any(|it| it.args.contains(&Term::Var(var)));
            let cause = match reading(var) {
                Some(atom) => {
                    Some(format!("`{name}` is not in the head, and is in `{}`", atom.relation))
                }
                None => {
                    (!is_received).then(|| format!("`{name}` is in neither the head nor a message"))
                }
            };
            add("message-bounded", cause);
        }
        found
    }

    /// The rules on a cycle at one node, or else on a cycle of messages.
    fn recursion(&self) -> Vec<Breach> {
        let on_cycle = |rules: Vec<&Conjunction>, condition| {
            let components =
                Components::new(rules.iter().flat_map(|rule| {
                    rule.positive.iter().map(|it| (it.relation, rule.head.relation))
                }));
            let cyclic = rules.into_iter().filter_map(|rule| {
                let atom = rule
                    .positive
                    .iter()
                    .find(|it| components.shared(it.relation, rule.head.relation).is_some())?;
                Some(breach(
                    condition,
                    rule.head.span,
                    format!(
                        "it reads `{}`, which depends on `{}`",
                        atom.relation, rule.head.relation
                    ),
                ))
            });
            cyclic.collect_vec()
        };
        let local = self
            .program
            .nodes()
            .indices()
            .flat_map(|node| on_cycle(self.rules_at(node).collect(), "recursion-free"))
            .collect_vec();
        let global = on_cycle(
            self.rules.iter().filter(|it| it.addressee.is_some()).collect(),
            "globally recursion-free",
        );
        global
            .into_iter()
            .filter(|it| local.iter().all(|own| own.place != it.place))
            .chain(local.clone())
            .collect()
    }
}

/// What the model of chapter 4 lacks, whatever the rules say.
fn of_model(program: &Program) -> Vec<Breach> {
    let mut found = Vec::from_iter(
        program.epidemic().map(|span| breach("addressing", span, "the network is epidemic")),
    );
    if program.edges().is_some() {
        found.push(breach(
            "complete",
            None,
            "`#edge` gives the network a graph, on which no node sends to itself",
        ));
    }
    if program.is_serial() || program.marked(|it| it != Default::default()).next().is_some() {
        found.push(breach(
            "unconstrained",
            None,
            "a directive says how messages are delivered or facts are kept",
        ));
    }
    if program.nodes().iter().any(|node| !node.timed.is_empty()) {
        found.push(breach("unconstrained", None, "some input is given only at one step"));
    }
    for relation in program
        .unwired()
        .nodes()
        .iter()
        .flat_map(|node| node.given())
        .map(|(_, fact)| fact.relation)
        .unique()
    {
        if !program.signature(relation).input {
            found.push(breach(
                "constant-free",
                None,
                format!("`{relation}` has facts, and is not in `#input`"),
            ));
        }
    }
    let is_typed = |relation: &&Relation| {
        program.column_types(**relation).is_some_and(|types: &[ColumnType]| !types.is_empty())
    };
    found.extend(
        program
            .relations()
            .keys()
            .filter(is_typed)
            .map(|it| breach("constant-free", None, format!("the columns of `{it}` have types"))),
    );
    found
}
