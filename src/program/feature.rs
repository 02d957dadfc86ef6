//! What a program may use that an encoder or an engine must know of.
//!
//! Each of them has a function `handles` that matches on every [`Feature`], with no `_` arm, and is
//! given no program with a feature that it does not handle. The patterns below name every field. So
//! an addition to the language does not compile until it is sorted here and answered there.

use itertools::Itertools;

use super::{
    Body, Checked, Head, HeadTerm, Node, Program, Property, PropertyId, Rule, RuleKind, Signature,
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
    /// See [`Program::loosened`].
    LooseChannels,
    /// A property is Molly's `pre` and `post`. Its body is empty, and must not be asked about.
    Assertion,
}

impl Program {
    /// What the rules and the network use, each once. A property has features of its own.
    pub(crate) fn features(&self) -> Vec<Feature> {
        let Checked {
            relations,
            rules,
            network,
            loose,
            // None of these changes which runs there are.
            dialect: _,
            sources: _,
            strata: _,
            declared: _,
            properties: _,
            required: _,
            only: _,
            constants: _,
            largest_constant: _,
            table_facts: _,
            column_types: _,
        } = &*self.0;
        let of_relations = relations.values().filter_map(|signature| {
            let Signature { message, arity: _, derived: _, free: _, output: _, input: _ } =
                signature;
            message.then_some(Feature::Messages)
        });
        let of_nodes = network.nodes.iter().filter_map(|Node { timed, name: _, facts: _ }| {
            (!timed.is_empty()).then_some(Feature::TimedInput)
        });
        let of_rules = rules.iter().flat_map(Rule::features);
        let loose = loose.then_some(Feature::LooseChannels);
        of_rules.chain(of_relations).chain(of_nodes).chain(loose).unique().collect()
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
        self.features().iter().all(|feature| match feature {
            Feature::Negation | Feature::Aggregates | Feature::TimedInput | Feature::Assertion => {
                false
            }
            Feature::Arithmetic
            | Feature::GrowingValues
            | Feature::Memory
            | Feature::Messages
            | Feature::LooseChannels => true,
        })
    }
}

impl Rule {
    fn features(&self) -> Vec<Feature> {
        let Self {
            kind,
            head: Head { args, relation: _ },
            body,
            growing,
            counting: _,
            origin: _,
            span: _,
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
        features.extend((!growing.is_empty()).then_some(Feature::GrowingValues));
        features
    }
}

impl Property {
    pub(crate) fn features(&self) -> Vec<Feature> {
        let Self { body, assertion, claim: _, mode: _, name: _, reading: _, span: _ } = self;
        let mut features = body.features();
        features.extend(assertion.as_ref().map(|_| Feature::Assertion));
        features
    }
}

impl Body {
    fn features(&self) -> Vec<Feature> {
        let Self { negative, variables: _, positive: _, bindings: _, comparisons: _ } = self;
        let negation = (!negative.is_empty()).then_some(Feature::Negation);
        negation.into_iter().chain(self.has_arithmetic().then_some(Feature::Arithmetic)).collect()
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
