//! The part of a program on which some relations depend.

use rustc_hash::FxHashSet;

use super::{Atom, Expr, HeadTerm, Program, Property, Rule, RuleKind, Term, Var};
use crate::data::{Auxiliary, Relation, Value};

type Columns = FxHashSet<(Relation, usize)>;

impl Program {
    /// A program with no properties whose runs are this one's, as far as the relations `read` go,
    /// and the messages that it keeps. If it `minds_errors`, it has the same evaluation errors too,
    /// and the same facts from the rules that can fail.
    ///
    /// It lacks the relations that those do not need. And a column that nothing looks at, such as
    /// the second of `voted` if rules only ask `not voted(t, _)`, is always 0.
    pub(crate) fn essence(&self, read: &FxHashSet<Relation>, minds_errors: bool) -> Self {
        let risky = self.rules().iter().filter(|rule| minds_errors && rule.can_fail());
        let kept = self.needed_by(read.iter().copied().chain(risky.map(|rule| rule.head.relation)));
        // A message that nothing reads still holds up its queue.
        let queues: Vec<_> = kept.iter().filter_map(|it| self.marks(*it).queue).collect();
        let queued = self
            .relations()
            .keys()
            .copied()
            .filter(|it| self.marks(*it).queue.is_some_and(|queue| queues.contains(&queue)));
        let kept = self.needed_by(kept.into_iter().chain(queued));
        let part = self.with_properties([]).slice(&kept);
        let is_exact = |rule: &&Rule| {
            matches!(rule.kind, RuleKind::Asynchronous { .. })
                || rule.head.has_aggregate()
                || rule.choice.is_some()
                || matches!(rule.head.relation.as_auxiliary(), Some((Auxiliary::Offered, _)))
                || !rule.counting.is_empty()
                || minds_errors && rule.can_fail()
        };
        let exact = part
            .rules()
            .iter()
            .filter(is_exact)
            .map(|rule| rule.head.relation)
            .chain(part.marked(|it| it.detector));
        part.blanked(&part.unread_columns(&read.iter().copied().chain(exact).collect(), true))
    }

    /// This program without the computed values that are only passed on, such as a timestamp that is
    /// never compared. `None` if there are none.
    ///
    /// Each step with no evaluation error is one of the result, once those values are 0. But messages
    /// that differed only in them are then one, so only arguments that count no messages carry over.
    pub(crate) fn blurred(&self) -> Option<Self> {
        self.rules().iter().find(|rule| !rule.counting.is_empty())?;
        let read = self.properties().iter().flat_map(Property::reads);
        let blank = self.unread_columns(&read.chain(self.output_relations()).collect(), false);
        let is_blurred =
            |rule: &Rule| rule.counting.iter().any(|at| blank.contains(&(rule.head.relation, *at)));
        self.rules().iter().any(is_blurred).then(|| {
            self.blanked(&blank).changed(|checked| {
                for rule in &mut checked.rules {
                    for at in 0..rule.body.bindings.len() {
                        let binding = &rule.body.bindings[at];
                        if binding.set().is_none() && !matters(rule, binding.target, &blank, false)
                        {
                            rule.body.bindings[at].value = Expr::Const(Value::Int(0));
                        }
                    }
                }
            })
        })
    }

    fn blanked(&self, blank: &Columns) -> Self {
        self.changed(|checked| {
            for Rule { head, growing, counting, .. } in &mut checked.rules {
                let is_kept = |column: &usize| !blank.contains(&(head.relation, *column));
                growing.retain(is_kept);
                counting.retain(is_kept);
                for column in (0..head.args.len()).filter(|it| !is_kept(it)) {
                    head.args[column] = HeadTerm::Term(Term::Const(Value::Int(0)));
                }
            }
        })
    }

    /// The largest set of columns, of relations that are not `kept`, whose values flow only into one
    /// another. If it `keeps_arithmetic`, they must be copied as they are.
    fn unread_columns(&self, kept: &FxHashSet<Relation>, keeps_arithmetic: bool) -> Columns {
        let heads =
            self.rules().iter().map(|rule| &rule.head).filter(|it| !kept.contains(&it.relation));
        let mut blank: Columns = heads
            .flat_map(|head| (0..head.args.len()).map(|column| (head.relation, column)))
            .collect();
        for _ in 0..MOST_ROUNDS {
            let before = blank.len();
            for rule in self.rules() {
                // An aggregate that is read needs its groups.
                let mut columns = rule.head.args.iter().enumerate();
                if columns.any(|(column, term)| {
                    matches!(term, HeadTerm::Aggregate(_))
                        && !blank.contains(&(rule.head.relation, column))
                }) {
                    (0..rule.head.args.len())
                        .for_each(|at| _ = blank.remove(&(rule.head.relation, at)));
                }
                for atom in rule.body.atoms() {
                    for (column, term) in atom.args.iter().enumerate() {
                        let place = (atom.relation, column);
                        let is_read = || match term {
                            Term::Any => false,
                            Term::Const(_) => true,
                            Term::Var(var) => matters(rule, *var, &blank, keeps_arithmetic),
                        };
                        if blank.contains(&place) && is_read() {
                            blank.remove(&place);
                        }
                    }
                }
            }
            if blank.len() == before {
                return blank;
            }
        }
        Columns::default()
    }
}

/// A longer chain of copies leaves all columns as they are, since each round reads every rule.
const MOST_ROUNDS: usize = 32;

/// Whether the rule does more with `var` than to bind it once and pass it on to `blank` columns.
fn matters(rule: &Rule, var: Var, blank: &Columns, keeps_arithmetic: bool) -> bool {
    let body = &rule.body;
    // The bindings are in order, so one pass finds all that is computed from it.
    let mut carriers = vec![var];
    for binding in &body.bindings {
        if binding.value.variables().iter().any(|it| carriers.contains(it)) {
            carriers.push(binding.target);
        }
    }
    let carries = |other: Var| carriers.contains(&other);
    let in_head = |(column, term): (usize, &HeadTerm)| {
        !blank.contains(&(rule.head.relation, column))
            && match term {
                HeadTerm::Term(term) => matches!(term, Term::Var(it) if carries(*it)),
                HeadTerm::Aggregate(aggregate) => aggregate.over.iter().copied().any(carries),
            }
    };
    let compared = body.comparisons.iter().flat_map(|it| [&it.left, &it.right]);
    keeps_arithmetic && carriers.len() > 1
        || body.bindings.iter().filter_map(|it| it.set()).flat_map(Expr::variables).any(carries)
        || body.positive.iter().flat_map(Atom::variables).filter(|it| *it == var).count() > 1
        || body.negative.iter().flat_map(Atom::variables).any(carries)
        || compared.flat_map(Expr::variables).any(carries)
        || rule.head.args.iter().enumerate().any(in_head)
        || matches!(rule.kind, RuleKind::Asynchronous { addressee: Term::Var(it) } if carries(it))
}

#[cfg(test)]
mod tests {
    use crate::data::Relation;
    use crate::testing::parse;

    #[test]
    fn a_counter_is_blurred_only_if_its_value_decides_nothing() {
        let rows = [
            ("T(x) <- m(x, _).", true),
            ("top(x, max<t>) <- m(x, t). T(x) <- top(x, _).", true),
            ("T(x) <- m(x, t), u = t + 1, R(x).", true),
            ("T(t) <- m(_, t).", false),
            ("T(x) <- m(x, t), t > 1.", false),
            ("T(x) <- m(x, t), not R(t + 1).", false),
            ("T(x) <- m(x, t), R(t).", false),
            ("T(count<t>) <- m(_, t).", false),
            ("each(t, count<x>) <- m(x, t). T(k) <- each(_, k).", false),
            ("T(x) <- m(x, _). #never m(_, 3).", false),
        ];
        let clock = "#output T. R(1). m(x, 0) <- R(x), Start(). m(x, t + 1) | y <- m(x, t), Id(y).";
        for (rules, is_blurred) in rows {
            assert_eq!(
                parse(&format!("{clock} {rules}")).blurred().is_some(),
                is_blurred,
                "{rules}"
            );
        }
    }

    #[test]
    fn a_column_is_blank_only_if_nothing_looks_at_it() {
        let rows = [
            ("T(x) <- v(x, _).", true),
            ("T(x) <- R(x, _), not v(x, _).", true),
            ("w(y) <- v(_, y). T(x) <- v(x, _), w(_).", true),
            ("T(y) <- v(_, y).", false),
            ("T(x) <- v(x, 2).", false),
            ("T(x) <- v(x, y), y > 1.", false),
            ("T(x) <- v(x, y), R(y, _).", false),
            ("T(count<y>) <- v(_, y).", false),
            ("T(x) | y <- v(x, y).", false),
            ("T(x) <- R(x, _), y = x + 1, not v(_, y).", false),
            ("w(y) <- v(_, y). T(x) <- R(x, _), w(2).", false),
        ];
        for (rules, is_blank) in rows {
            let program = parse(&format!("R(1, 2). #persist v. v(x, y) <- R(x, y). {rules}"));
            let read = [Relation::new("T")].into_iter().collect();
            assert_eq!(
                program.unread_columns(&read, true).contains(&(Relation::new("v"), 1)),
                is_blank,
                "{rules}"
            );
        }
    }
}
