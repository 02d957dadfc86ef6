//! What the shape of the rules tells of the network's say in memory and output.

use super::graph::Relations;
use super::{Program, Rule, RuleKind, reachable};
use crate::data::Relation;

impl Program {
    /// True only if all models without faults have one output at each node, under either semantics.
    /// "Rules with no race" in `docs/shortcuts.md` has the argument.
    pub(crate) fn has_no_race(&self) -> bool {
        let rules = || self.rules().iter();
        let timed = self.nodes().iter().flat_map(|node| node.timed.iter());
        let moving = rules().filter(|rule| rule.kind != RuleKind::Deductive);
        let arriving: Relations = moving.map(|rule| rule.head.relation).collect();
        let passing = arriving.iter().copied().chain(timed.map(|(_, fact)| fact.relation));
        let passing: Relations = passing.collect();
        let changing = self.depending_on(passing.iter().copied());

        // What may hold at one step and not at the next.
        let persisted: Relations = self.persisted().collect();
        let turns = |rule: &&Rule| {
            let read = rule.body.positive.iter().filter(|_| rule.head.has_aggregate());
            read.chain(&rule.body.negative).any(|atom| changing.contains(&atom.relation))
        };
        let turning = || rules().filter(turns).map(|rule| rule.head.relation);
        let fleeting = self.spread(passing.iter().copied().chain(turning()), &persisted);

        // What may hold in some models only.
        let joins = |rule: &&Rule| {
            let read = || rule.body.positive.iter().map(|atom| atom.relation);
            read().any(|it| fleeting.contains(&it))
                && read().filter(|it| changing.contains(it)).count() > 1
        };
        let joining = rules().filter(joins).map(|rule| rule.head.relation);
        let raced = self.depending_on(turning().chain(joining));

        // What may differ in the end. A deductive rule is a function of the relations that it reads.
        let is_lasting = |it: &Relation| !fleeting.contains(it) && !raced.contains(it);
        let lasting = self.relations().keys().copied().filter(is_lasting).collect();
        let open = self.spread(arriving, &lasting);
        !self.output_relations().any(|relation| open.contains(&relation))
    }

    /// Whether some memory that is not persisted rests on a message, or on other such memory, that is
    /// not persisted either. It is a guess, for the order of the engines.
    pub(crate) fn replaces_memory(&self) -> bool {
        let messages = self.relations().iter().filter(|(_, signature)| signature.message);
        let influenced = self.depending_on(messages.map(|(relation, _)| *relation));
        let persisted: Relations = self.persisted().collect();
        let moving = self.rules().iter().filter(|rule| rule.kind != RuleKind::Deductive);
        let arriving = moving.clone().map(|rule| rule.head.relation);
        let fleeting = self.spread(arriving.filter(|it| influenced.contains(it)), &persisted);
        moving
            .filter(|rule| {
                rule.kind == RuleKind::Inductive && !persisted.contains(&rule.head.relation)
            })
            .any(|rule| rule.body.atoms().any(|atom| fleeting.contains(&atom.relation)))
    }

    /// `from` and all that read them, by chains in which no relation is among the `spared`.
    fn spread(&self, from: impl IntoIterator<Item = Relation>, spared: &Relations) -> Relations {
        let rules = self.rules().iter().filter(|rule| !spared.contains(&rule.head.relation));
        let edges =
            rules.flat_map(|it| it.body.atoms().map(|read| (read.relation, it.head.relation)));
        reachable(from.into_iter().filter(|it| !spared.contains(it)).collect(), edges.collect())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::parse;

    #[test]
    fn only_rules_that_cannot_race_are_said_to_have_no_race() {
        let rows = [
            ("#persist got. got(x) <- m(x). T(count<x>) <- got(x).", true),
            ("#persist m, n. T(x) <- m(x), not n(x).", true),
            ("#persist m, n, T. T(x) <- m(x), n(x).", true),
            ("#persist T. T(x) <- m(x), R(x), not S(x).", true),
            ("#persist m, T. T(x) | y <- m(x), Id(y).", true),
            ("#persist m, n, T. T(x) <- m(x), not n(x).", false),
            ("#persist m, T. T(x) <- m(x), n(x).", false),
            ("#persist m, T. T(x) <- m(x), Start().", false),
            ("#persist T. T(x) <- m(x), m(y), x < y.", false),
            ("#persist m, T. T(count<x>) <- m(x).", false),
            ("#persist m, n, T. u(x) <- R(x), not n(x). T(x) <- u(x), m(x).", false),
            ("#persist m. T(x) | y <- m(x), Id(y).", false),
            ("#persist m. u(x) | y <- m(x), Id(y). T(x) <- R(x), not u(x).", false),
            ("T(x)@next <- R(x), not T(x).", false),
        ];
        let sends = "m(x) | y <- Start(), R(x), Id(y). n(x) | y <- Start(), R(x), Id(y).";
        for (rules, has_no_race) in rows {
            let program = parse(&format!("#output T. R(1). R(2). S(2). {sends} {rules}"));
            assert_eq!(program.has_no_race(), has_no_race, "{rules}");
        }
    }
}
