//! The part of a program on which some relations depend.

use rustc_hash::FxHashSet;

use super::{Expr, HeadTerm, Program, Rule, RuleKind, Term, Var};
use crate::data::{Relation, Value};

type Columns = FxHashSet<(Relation, usize)>;

impl Program {
    /// A program with no properties whose runs are this one's, as far as the relations `read` go,
    /// and the messages that it keeps. If it `minds_errors`, it has the same evaluation errors too.
    ///
    /// It lacks the relations that those do not need. And a column that nothing looks at, such as
    /// the second of `voted` if rules only ask `not voted(t, _)`, is always 0.
    pub(crate) fn essence(&self, read: &FxHashSet<Relation>, minds_errors: bool) -> Self {
        let risky = self.rules().iter().filter(|rule| minds_errors && rule.can_fail());
        let kept = self.needed_by(read.iter().copied().chain(risky.map(|rule| rule.head.relation)));
        let part = self.with_properties([]).slice(&kept);
        let blank = part.unread_columns(read);
        part.changed(|checked| {
            for head in checked.rules.iter_mut().map(|rule| &mut rule.head) {
                for (column, term) in head.args.iter_mut().enumerate() {
                    if blank.contains(&(head.relation, column)) {
                        *term = HeadTerm::Term(Term::Const(Value::Int(0)));
                    }
                }
            }
        })
    }

    /// The largest set of columns whose values are at most copied into one another.
    fn unread_columns(&self, read: &FxHashSet<Relation>) -> Columns {
        let mut kept = read.clone();
        for rule in self.rules() {
            let is_plain = !matches!(rule.kind, RuleKind::Asynchronous { .. })
                && !rule.head.has_aggregate()
                && rule.counting.is_empty();
            kept.extend((!is_plain).then_some(rule.head.relation));
        }
        let heads =
            self.rules().iter().map(|rule| &rule.head).filter(|it| !kept.contains(&it.relation));
        let mut blank: Columns = heads
            .flat_map(|head| (0..head.args.len()).map(|column| (head.relation, column)))
            .collect();
        for _ in 0..MOST_ROUNDS {
            let before = blank.len();
            for rule in self.rules() {
                for atom in rule.body.atoms() {
                    for (column, term) in atom.args.iter().enumerate() {
                        let place = (atom.relation, column);
                        let is_read = || match term {
                            Term::Any => false,
                            Term::Const(_) => true,
                            Term::Var(var) => matters(rule, *var, &blank),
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

/// Whether the rule does more with `var` than to bind it once and copy it into `blank` columns.
fn matters(rule: &Rule, var: Var, blank: &Columns) -> bool {
    let body = &rule.body;
    let compared = body.comparisons.iter().flat_map(|it| [&it.left, &it.right]);
    let mut computed =
        body.bindings.iter().map(|it| &it.value).chain(compared).flat_map(Expr::variables);
    let in_head = |(column, term): (usize, &HeadTerm)| match term {
        HeadTerm::Term(term) => {
            *term == Term::Var(var) && !blank.contains(&(rule.head.relation, column))
        }
        HeadTerm::Aggregate(aggregate) => aggregate.over.contains(&var),
    };
    body.atoms().flat_map(|atom| atom.variables()).filter(|other| *other == var).count() > 1
        || body.bindings.iter().any(|binding| binding.target == var)
        || computed.any(|other| other == var)
        || rule.head.args.iter().enumerate().any(in_head)
        || rule.kind == RuleKind::Asynchronous { addressee: Term::Var(var) }
}

#[cfg(test)]
mod tests {
    use crate::data::Relation;
    use crate::testing::parse;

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
                program.unread_columns(&read).contains(&(Relation::new("v"), 1)),
                is_blank,
                "{rules}"
            );
        }
    }
}
