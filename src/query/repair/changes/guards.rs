//! Literals to add to a rule. Each is first evaluated where the rule fires in known runs: it must
//! stop a firing in a run that fails, and the fewer it stops in good runs, the likelier it is.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::literals::COMPARATORS;
use super::sorts::{Place, Sorts};
use super::written::Written;
use super::{Change, Context, RARE, RARER, Scored, Size};
use crate::data::{Pattern, Relation, Text, Value};
use crate::model::interpreter::{Situation, compare};
use crate::model::trace::Trace;
use crate::program::{Comparator, Program, Rule, RuleOrigin};

/// The most firings that are looked at, in one step and in all the good or all the failing runs. More
/// ranks the guards better, and slows the test of each.
const AT_A_STEP: usize = 8;
const IN_ALL: usize = 128;

/// The most atoms that are made of one relation, and the most variables in one. More finds rarer guards,
/// and takes longer.
const MOST_ATOMS: usize = 256;
const MOST_BOUND: usize = 3;

/// Only a relation of so few columns is compared with a variable, as `fence(m), n >= m` does, or
/// is tried with variables of a coarse sort.
const MOST_COMPARED: usize = 2;

/// `None` in `args` is `_`.
#[derive(Clone)]
struct Atom {
    relation: Relation,
    args: Vec<Option<Text>>,
}

type Test = (Comparator, &'static str);

enum Guard {
    Atom {
        atom: Atom,
        holds: bool,
    },
    Variables(Text, Test, Text),
    Number(Text, Test, i32),
    /// Some fact of the atom has a value in the column that the variable passes the test with.
    Column(Text, Test, Atom, usize),
}

struct Firing<'a> {
    situation: Situation<'a>,
    values: FxHashMap<Text, Value>,
}

pub(super) fn all(written: &Written<'_>, sorts: &Sorts, context: &Context<'_>) -> Scored {
    let program = &context.version.program;
    let is_own = |it: &&Rule| it.span == written.span && it.origin == RuleOrigin::Written;
    let Some(rule) = program.rules().iter().find(is_own) else { return Vec::new() };
    let bad = firings(context, rule, &context.bad.iter().collect_vec());
    if bad.is_empty() {
        return Vec::new();
    }
    let (good, mut seen) = (firings(context, rule, &context.good), FxHashMap::default());
    let fresh =
        ["m", "k", "w", "other"].into_iter().find(|it| written.variables().all(|own| own != *it));
    let useful = guards(written, sorts).into_iter().filter_map(|guard| {
        let stops =
            |firings: &[Firing<'_>]| firings.iter().map(|it| !guard.holds(it)).collect_vec();
        let in_bad = Some(stops(&bad)).filter(|it| it.contains(&true))?;
        let in_good = stops(&good);
        let stopped = in_good.iter().filter(|it| **it).count();
        (stopped < good.len() || in_bad.contains(&false)).then_some(())?;
        // Of guards that no known run tells apart, each ranks lower than the last, so that they do not crowd
        // out the others.
        let alike = seen.entry((in_bad, in_good)).and_modify(|it| *it += 1).or_insert(0);
        let score = 100 * stopped / good.len().max(1) + 15 * *alike;
        let size = if matches!(guard, Guard::Column(..)) { Size::Clause } else { Size::Literal };
        let rarity = guard.rarity(program) + usize::from(sorts.is_coarse);
        let change = written.add(&guard.text(fresh.unwrap_or("guard_value")), size)?;
        Some((score / 4 + 25 * rarity, Change { rarity, ..change }))
    });
    useful.collect()
}

fn firings<'a>(context: &Context<'a>, rule: &'a Rule, traces: &[&'a Trace]) -> Vec<Firing<'a>> {
    let program = &context.version.program;
    let situations = traces
        .iter()
        .flat_map(|&trace| trace.steps().map(move |(at, _)| Situation { program, trace, at }));
    let firings = situations.flat_map(|situation| {
        situation.valuations(rule, AT_A_STEP).into_iter().map(move |values| {
            let named = rule.body.variables.iter().zip(values);
            let values = named.filter_map(|(name, value)| Some((name.as_str().into(), value?)));
            Firing { situation, values: values.collect() }
        })
    });
    firings.take(IN_ALL).collect()
}

fn guards(rule: &Written<'_>, sorts: &Sorts) -> Vec<Guard> {
    let (mut guards, mut compared) = (Vec::new(), Vec::new());
    let place = |variable| Place::Variable(rule.span, variable);
    let relations = rule.version.program.relations().iter();
    let widest = if sorts.is_coarse { MOST_COMPARED } else { usize::MAX };
    for (&relation, signature) in
        relations.filter(|(relation, it)| !relation.is_hidden() && it.arity <= widest)
    {
        let fitting = |column| sorts.variables(rule, Place::Column(relation.name().into(), column));
        let columns = (0..signature.arity).map(fitting).collect_vec();
        let options =
            columns.iter().map(|it| [None].into_iter().chain(it.iter().copied().map(Some)));
        for args in options.multi_cartesian_product().take(MOST_ATOMS) {
            if args.iter().flatten().count() > MOST_BOUND || !args.iter().flatten().all_unique() {
                continue;
            }
            let atom = Atom { relation, args };
            for column in
                atom.args.iter().positions(|it| it.is_none() && signature.arity <= MOST_COMPARED)
            {
                let tests = columns[column].iter().cartesian_product(&COMPARATORS[2..]);
                compared.extend(
                    tests.map(|(it, test)| Guard::Column(*it, *test, atom.clone(), column)),
                );
            }
            guards.extend([false, true].map(|holds| Guard::Atom { atom: atom.clone(), holds }));
        }
    }
    for (one, other) in rule.variables().collect_vec().into_iter().tuple_combinations() {
        if sorts.are_alike(place(one), place(other)) {
            guards.extend(COMPARATORS.map(|test| Guard::Variables(one, test, other)));
        }
    }
    for variable in rule.variables() {
        for number in sorts.constants(place(variable)).iter().flat_map(|it| it.parse()) {
            guards
                .extend(COMPARATORS[2..].iter().map(|test| Guard::Number(variable, *test, number)));
        }
    }
    guards.into_iter().chain(compared).collect()
}

impl Atom {
    fn pattern(&self, firing: &Firing<'_>) -> Pattern {
        let args = self.args.iter().map(|arg| firing.values.get(arg.as_ref()?).copied());
        Pattern { relation: self.relation, args: args.collect() }
    }

    /// As it is written, with a variable of the caller's in one column.
    fn text(&self, named: Option<(usize, &str)>) -> String {
        let args = self.args.iter().enumerate().map(|(column, arg)| match (named, arg) {
            (Some((at, name)), _) if at == column => name.to_owned(),
            (_, Some(variable)) => variable.to_string(),
            (_, None) => "_".to_owned(),
        });
        format!("{}({})", self.relation.name(), args.format(", "))
    }
}

impl Guard {
    /// What people forget is mostly to rule out a state, or to compare two values.
    fn rarity(&self, program: &Program) -> usize {
        let is_state = |atom: &Atom| program.signature(atom.relation).derived;
        match self {
            Self::Atom { atom, holds: false } | Self::Column(_, _, atom, _) if is_state(atom) => {
                RARER
            }
            Self::Variables(..) => RARER,
            _ => RARE,
        }
    }

    fn holds(&self, firing: &Firing<'_>) -> bool {
        let passes = |variable, (comparator, _): &Test, other| {
            firing.values.get(variable).is_some_and(|own| compare(*own, *comparator, other))
        };
        match self {
            Self::Atom { atom, holds } => firing.situation.holds(&atom.pattern(firing)) == *holds,
            Self::Variables(one, test, other) => {
                firing.values.get(other).is_some_and(|other| passes(one, test, *other))
            }
            Self::Number(variable, test, number) => passes(variable, test, Value::Int(*number)),
            Self::Column(variable, test, atom, column) => {
                let pattern = atom.pattern(firing);
                firing
                    .situation
                    .matching(&pattern)
                    .any(|it| passes(variable, test, it.args[*column]))
            }
        }
    }

    /// `fresh` is a variable that the rule lacks.
    fn text(&self, fresh: &str) -> String {
        match self {
            Self::Atom { atom, holds: true } => atom.text(None),
            Self::Atom { atom, holds: false } => format!("not {}", atom.text(None)),
            Self::Variables(one, (_, sign), other) => format!("{one} {sign} {other}"),
            Self::Number(variable, (_, sign), number) => format!("{variable} {sign} {number}"),
            Self::Column(variable, (_, sign), atom, column) => {
                format!("{}, {variable} {sign} {fresh}", atom.text(Some((*column, fresh))))
            }
        }
    }
}
