//! Rewrites a body: the thesis's B with location and timestamp, and guarded arithmetic.
//!
//! ```text
//! T(z) <- R(u), not S(u), z = u + 1, z < 5.
//!
//! rule3_0(X,S,Vu) :- step(X,S), r_R(X,S,Vu), not r_S(X,S,Vu).
//! operands(add,Vu,1) :- rule3_0(X,S,Vu).
//! rule3_1(X,S,Vu,R1) :- rule3_0(X,S,Vu), result(add,Vu,1,R1).
//! r_T(X,S,R1) :- rule3_1(X,S,Vu,R1), R1 != undefined, R1 < 5.
//! ```

use index_vec::IndexVec;
use itertools::Itertools;

use super::names::{self, PLAIN, SET, TUPLE};
use super::writer::{Writer, here};
use crate::asp::{Literal, Term};
use crate::program::{self, Atom, Body, Comparator, Expr, Operation, Operator, Var};

/// Where a body's atoms are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// At step `S` of node `X`.
    Step,
    /// In a property's view.
    View,
}

/// A body in ASP.
pub(super) struct Rewritten {
    pub(super) literals: Vec<Literal>,
    variables: IndexVec<Var, Term>,
}

impl Rewritten {
    pub(super) fn variable(&self, var: Var) -> Term {
        self.variables[var].clone()
    }

    pub(super) fn term(&self, writer: &Writer<'_>, term: program::Term) -> Term {
        match term {
            program::Term::Var(var) => self.variable(var),
            program::Term::Const(value) => writer.names.term(value),
            program::Term::Any => Term::var("_"),
        }
    }

    fn atom(&self, writer: &Writer<'_>, atom: &Atom, place: Place) -> Term {
        let name = names::predicate(PLAIN, atom.relation);
        let mut args = atom.args.iter().map(|arg| self.term(writer, *arg));
        match place {
            Place::Step => Term::apply(&name, here().into_iter().chain(args)),
            Place::View => {
                Term::apply("view", args.next().into_iter().chain([Term::apply(&name, args)]))
            }
        }
    }

    /// The term for the value of `expr`, after the `operations` that compute it.
    fn value(&self, writer: &Writer<'_>, expr: &Expr, operations: &mut Vec<[Term; 3]>) -> Term {
        match expr {
            Expr::Var(var) => self.variable(*var),
            Expr::Const(value) => writer.names.term(*value),
            Expr::Binary(left, operator, right) => {
                let left = self.value(writer, left, operations);
                let right = self.value(writer, right, operations);
                operations.push([Term::constant(operator_name(*operator)), left, right]);
                result(operations.len())
            }
            Expr::Member(set) => {
                let set = self.value(writer, set, operations);
                operate(operations, "member", set, Term::Int(0))
            }
            Expr::Apply(operation, operands) => {
                let operands =
                    operands.iter().map(|it| self.value(writer, it, operations)).collect_vec();
                let (add, kind) = match (operation, &operands[..]) {
                    (Operation::Item(at), [tuple]) => {
                        return operate(operations, "item", tuple.clone(), Term::index(*at));
                    }
                    (Operation::Has, [member, set]) => {
                        return operate(operations, "has", set.clone(), member.clone());
                    }
                    // Only a result could be undefined.
                    (Operation::Tuple, _) if !operands.iter().any(reads_result) => {
                        return names::compound(TUPLE, operands);
                    }
                    (Operation::Set, _) => ("insert", SET),
                    _ => ("prepend", TUPLE),
                };
                let list = operands
                    .into_iter()
                    .rfold(Term::Int(0), |list, item| operate(operations, add, item, list));
                operate(operations, kind, list, Term::Int(0))
            }
        }
    }
}

/// The result of an operation of `compounds.lp`.
fn operate(operations: &mut Vec<[Term; 3]>, name: &str, left: Term, right: Term) -> Term {
    operations.push([Term::constant(name), left, right]);
    result(operations.len())
}

fn result(number: usize) -> Term {
    Term::Var(format!("R{number}"))
}

fn reads_result(term: &Term) -> bool {
    match term {
        Term::Var(name) => name.starts_with('R'),
        Term::Function(_, args) => args.iter().any(reads_result),
        Term::Int(_) | Term::Str(_) => false,
    }
}

fn defined(term: &Term) -> Literal {
    Literal::Compare(term.clone(), Comparator::Ne, Term::constant("undefined"))
}

/// `stem` names the helper predicates, and `failure` is derived where arithmetic fails.
pub(super) fn rewrite(
    writer: &mut Writer<'_>,
    body: &Body,
    place: Place,
    stem: &str,
    failure: &str,
) -> Rewritten {
    let mut out = Rewritten { literals: Vec::new(), variables: variables(body) };
    let matched = body.positive.iter().flat_map(Atom::variables).unique();
    let mut carried: Vec<Term> = matched.map(|var| out.variable(var)).collect();
    if place == Place::Step {
        carried.splice(..0, here());
        out.literals.push(Literal::Holds(Term::apply("step", here())));
    }

    let mut operations = Vec::new();
    for binding in &body.bindings {
        out.variables[binding.target] = out.value(writer, &binding.value, &mut operations);
    }
    let mut literals: Vec<_> =
        body.positive.iter().map(|a| Literal::Holds(out.atom(writer, a, place))).collect();
    literals.extend(body.negative.iter().map(|atom| Literal::Not(out.atom(writer, atom, place))));
    for comparison in &body.comparisons {
        let left = out.value(writer, &comparison.left, &mut operations);
        let right = out.value(writer, &comparison.right, &mut operations);
        literals.push(Literal::Compare(left, comparison.comparator, right));
    }
    let (dependent, independent): (Vec<_>, Vec<_>) =
        literals.into_iter().partition(|literal| match literal {
            Literal::Holds(atom) | Literal::Not(atom) => reads_result(atom),
            Literal::Compare(left, _, right) => reads_result(left) || reads_result(right),
        });
    out.literals.extend(independent);
    if operations.is_empty() {
        return out;
    }

    let results: Vec<_> = (1..=operations.len()).map(result).collect();
    let valuation = compute(writer, stem, carried, std::mem::take(&mut out.literals), operations);
    if body.has_arithmetic() {
        report_failures(writer, stem, failure, &valuation, &results, &dependent);
    }
    out.literals.push(Literal::Holds(valuation));
    out.literals.extend(results.iter().map(defined).chain(dependent));
    out
}

/// Extends each valuation of `literals` by one result after another, and returns the last atom.
fn compute(
    writer: &mut Writer<'_>,
    stem: &str,
    mut carried: Vec<Term>,
    literals: Vec<Literal>,
    operations: Vec<[Term; 3]>,
) -> Term {
    let mut stage = Term::apply(&format!("{stem}_0"), carried.clone());
    writer.rule(stage.clone(), literals, "arithmetic");
    for (operation, number) in operations.into_iter().zip(1..) {
        let earlier = Literal::Holds(stage);
        let is_arithmetic =
            matches!(operation[0].as_function(), Some(("add" | "sub" | "mul" | "div" | "mod", _)));
        let [asks, gives, mark] = if is_arithmetic {
            ["operands", "result", "arithmetic"]
        } else {
            ["arguments", "made", "tuples and sets"]
        };
        writer.rule(Term::apply(asks, operation.clone()), [earlier.clone()], mark);
        carried.push(result(number));
        stage = Term::apply(&format!("{stem}_{number}"), carried.clone());
        let computed = Term::apply(gives, operation.into_iter().chain([result(number)]));
        writer.rule(stage.clone(), [earlier, Literal::Holds(computed)], mark);
    }
    stage
}

/// A valuation with an undefined result is a failure, unless a literal without one refutes it.
fn report_failures(
    writer: &mut Writer<'_>,
    stem: &str,
    failure: &str,
    valuation: &Term,
    results: &[Term],
    dependent: &[Literal],
) {
    let refuted = Term::apply(&format!("{stem}_refuted"), [valuation.clone()]);
    let valuation = Literal::Holds(valuation.clone());
    for literal in dependent {
        let opposite = match literal.clone() {
            Literal::Holds(atom) => vec![Literal::Not(atom)],
            Literal::Not(atom) => vec![Literal::Holds(atom)],
            Literal::Compare(left, comparator, right) => {
                let opposite = Literal::Compare(left.clone(), comparator.negated(), right.clone());
                vec![defined(&left), defined(&right), opposite]
            }
        };
        writer.rule(refuted.clone(), [valuation.clone()].into_iter().chain(opposite), "arithmetic");
    }
    let unrefuted = (!dependent.is_empty()).then_some(Literal::Not(refuted));
    for result in results {
        let undefined =
            Literal::Compare(result.clone(), Comparator::Eq, Term::constant("undefined"));
        let body = [valuation.clone(), undefined].into_iter().chain(unrefuted.clone());
        writer.rule(Term::constant(failure), body, "arithmetic");
    }
}

/// `Vu` for the variable `u`, and a number for one that has no plain name of its own.
fn variables(body: &Body) -> IndexVec<Var, Term> {
    let uses = body.variables.iter().counts();
    let name = |(var, name): (Var, &String)| {
        let plain =
            uses[name] == 1 && name.chars().all(|c| c.is_alphanumeric() || "_'".contains(c));
        let identifier = plain.then(|| format!("V{}", names::identifier(name)));
        Term::Var(identifier.unwrap_or_else(|| format!("U{}", var.index())))
    };
    body.variables.iter_enumerated().map(name).collect()
}

fn operator_name(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "add",
        Operator::Sub => "sub",
        Operator::Mul => "mul",
        Operator::Div => "div",
        Operator::Mod => "mod",
    }
}
