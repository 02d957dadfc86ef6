//! What a program may use that an encoder or an engine must know of.
//!
//! Each of them has a function `handles` that names the features that it handles, and is
//! given no program with another. The patterns below name every field. So
//! an addition to the language does not compile until it is sorted here and answered there.

use itertools::Itertools;

use super::{
    Body, Checked, Expr, Function, Head, HeadTerm, Marks, Node, Program, Property, PropertyId,
    Rule, RuleKind, Signature,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Feature {
    Negation,
    Aggregates,
    Arithmetic,
    /// A rule makes values that are followed only up to `max-int`.
    GrowingValues,
    /// Inductive rules.
    Memory,
    /// Asynchronous rules.
    Messages,
    /// Facts that hold at one step, `Start()` among them.
    TimedInput,
    /// Tuples and sets.
    Compounds,
    /// See [`Program::loosened`].
    LooseChannels,
    /// A property is Molly's `pre` and `post`. Its body is empty, and must not be asked about.
    Assertion,
    /// A property has view rules. Its body is empty, and must not be asked about.
    ViewRules,
    /// A property reads messages in flight.
    Flying,
    /// Optional rules and `choose`.
    Choice,
    Fairness,
    Serial,
    Queues,
    Lossy,
    Duplicating,
    /// See [`Program::restarting`].
    Restarts,
    /// Logged relations, in a program that restarts.
    Replays,
    Detector,
    ReliableNodes,
}

impl Feature {
    /// Whether it has a place in the thesis's model: rules with no choice, on channels that deliver
    /// each message once and in any order, with a property that is one conjunction.
    pub(crate) fn is_plain(self) -> bool {
        use Feature::*;
        match self {
            Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
            | Compounds | LooseChannels => true,
            Assertion | ViewRules | Flying | Choice | Fairness | Serial | Queues | Lossy
            | Duplicating | Restarts | Replays | Detector | ReliableNodes => false,
        }
    }
}

impl Program {
    /// What the rules and the network use, each once. A property has features of its own.
    pub(crate) fn features(&self) -> Vec<Feature> {
        let Checked {
            relations,
            rules,
            network,
            loose,
            is_serial,
            restarts,
            // None of these changes which runs there are.
            dialect: _,
            interpretation: _,
            // The facts and the rules have all that it says.
            topology: _,
            sources: _,
            strata: _,
            declared: _,
            properties: _,
            required: _,
            only: _,
            constants: _,
            largest_constant: _,
            table_facts: _,
            tabled: _,
            column_types: _,
        } = &*self.0;
        let of_relations = relations.values().flat_map(|signature| {
            let Signature {
                message,
                marks,
                arity: _,
                derived: _,
                free: _,
                output: _,
                input: _,
                chosen: _,
            } = *signature;
            let Marks { fair, queue, lossy, duplicating, logged, detector, serial: _, durable: _ } =
                marks;
            [
                (message, Feature::Messages),
                (fair, Feature::Fairness),
                (queue.is_some(), Feature::Queues),
                (lossy, Feature::Lossy),
                (duplicating, Feature::Duplicating),
                (logged && *restarts, Feature::Replays),
                (detector, Feature::Detector),
            ]
        });
        let of_nodes =
            network.nodes.iter().flat_map(|Node { timed, is_reliable, name: _, facts: _ }| {
                [(!timed.is_empty(), Feature::TimedInput), (*is_reliable, Feature::ReliableNodes)]
            });
        let of_all = [
            (*loose, Feature::LooseChannels),
            (*is_serial, Feature::Serial),
            (*restarts, Feature::Restarts),
        ];
        let others = of_relations.chain(of_nodes).chain(of_all).filter(|(is_used, _)| *is_used);
        rules
            .iter()
            .flat_map(Rule::features)
            .chain(others.map(|(_, feature)| feature))
            .unique()
            .collect()
    }

    /// Whether all its features [are plain](Feature::is_plain).
    pub(crate) fn is_plain(&self) -> bool {
        self.features().into_iter().all(Feature::is_plain)
    }

    pub(crate) fn uses(&self, feature: Feature) -> bool {
        self.features().contains(&feature)
    }

    /// A feature of the program, or of `property`, that `handles` turns down.
    pub(crate) fn unhandled(
        &self,
        property: Option<PropertyId>,
        handles: fn(Feature) -> bool,
    ) -> Option<Feature> {
        let asked = property.into_iter().flat_map(|id| self.properties()[id].features());
        self.features().into_iter().chain(asked).find(|feature| !handles(*feature))
    }

    /// Whether there is no negation, aggregate, timed fact or `Start()`, as Theorem 6.1 asks.
    pub(crate) fn is_positive(&self) -> bool {
        use Feature::*;
        self.features().iter().all(|it| {
            matches!(it, Arithmetic | GrowingValues | Memory | Messages | Compounds | LooseChannels)
        })
    }
}

impl Rule {
    pub(super) fn features(&self) -> Vec<Feature> {
        let Self {
            kind,
            head: Head { args, relation: _ },
            body,
            growing,
            choice,
            counting: _,
            origin: _,
            span: _,
            text: _,
        } = self;
        let mut features = body.features();
        features.extend(match kind {
            RuleKind::Deductive => None,
            RuleKind::Inductive => Some(Feature::Memory),
            RuleKind::Asynchronous { addressee: _ } => Some(Feature::Messages),
        });
        features.extend(args.iter().filter_map(|arg| match arg {
            HeadTerm::Term(_) => None,
            HeadTerm::Aggregate(_) => Some(Feature::Aggregates),
        }));
        let makes_sets = self.head.aggregates().any(|it| it.function == Function::Set);
        features.extend(makes_sets.then_some(Feature::Compounds));
        features.extend(choice.as_ref().map(|_| Feature::Choice));
        features.extend((!growing.is_empty()).then_some(Feature::GrowingValues));
        features
    }
}

impl Property {
    pub(crate) fn features(&self) -> Vec<Feature> {
        let Self { body, assertion, view_rules, claim: _, mode: _, name: _, reading: _, span: _ } =
            self;
        let mut features = body.features();
        features.extend(view_rules.as_ref().map(|_| Feature::ViewRules));
        features.extend(self.rules().flat_map(Rule::features));
        features.extend(self.can_fail().then_some(Feature::Arithmetic));
        features.extend(self.flying().map(|_| Feature::Flying));
        features.extend(assertion.as_ref().map(|_| Feature::Assertion));
        features
    }
}

impl Body {
    fn features(&self) -> Vec<Feature> {
        let Self { negative, variables: _, positive: _, bindings: _, comparisons: _ } = self;
        let negation = (!negative.is_empty()).then_some(Feature::Negation);
        let mut parts = self.expressions().flat_map(Expr::parts);
        let compounds = parts
            .any(|part| matches!(part, Expr::Apply(..) | Expr::Member(_)))
            .then_some(Feature::Compounds);
        [negation, compounds, self.has_arithmetic().then_some(Feature::Arithmetic)]
            .into_iter()
            .flatten()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Feature::{self, *};
    use super::PropertyId;
    use crate::testing::parse;

    #[test]
    fn a_program_has_just_the_features_that_it_uses() {
        let rows: [(&str, &[Feature]); 7] = [
            ("T(x) <- R(x).", &[]),
            ("T(x) <- R(x), not R(2).", &[Negation]),
            ("T(count<x>) <- R(x).", &[Aggregates]),
            ("T(x)@next <- R(x).", &[Memory]),
            ("T(x) | y <- R(x), Node(y).", &[Messages]),
            ("T(x) <- R(x), Start().", &[TimedInput]),
            ("T(x) <- R(x). T(x + 1) <- T(x).", &[Arithmetic, GrowingValues]),
        ];
        for (rules, features) in rows {
            assert_eq!(parse(&format!("R(1). {rules}")).features(), features, "{rules}");
        }
    }

    #[test]
    fn a_property_counts_only_when_it_is_asked_about() {
        let program = parse("R(1). T(x) <- R(x). #never R(x), not T(x).");
        let positive = |feature| feature != Negation;
        assert_eq!(program.unhandled(None, positive), None);
        assert_eq!(program.unhandled(Some(PropertyId::new(0)), positive), Some(Negation));
    }
}
