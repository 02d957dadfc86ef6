//! `mpc shares`: HyperCube for a conjunctive query (survey, 3.1).
//!
//! Each variable gets a share, and the servers form a grid with these sides. A fact goes to every server that agrees with
//! the hashes of its values. So of a relation with no skew, a server gets one part in the product of its variables' shares.

use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::RangedU64ValueParser;
use itertools::Itertools;
use microlp::{ComparisonOp, OptimizationDirection, Problem};

use super::query::{Query, Union, VALUE, loader, refusal, unused};
use super::{Answer, Destination, wire};
use crate::cancel::{CancelToken, Stop};
use crate::cli::console::Console;
use crate::cli::flags::Flags;
use crate::cli::status::Failure;
use crate::limits::{NODES, SERVERS};
use crate::program::{Comparator, Term};
use crate::query::conjunction::Conjunction;
use crate::query::{Error, Verdict};
use crate::render::{layout, style};
use crate::syntax::{Diagnostics, counted};

/// Two loads that differ by less than this part are the same.
const TOLERANCE: f64 = 1e-9;

/// The policy has as many values as the largest share, within these bounds. More make `mpc correct` slower.
const VALUES: (usize, usize) = (2, 8);

/// Find τ* and the best shares of HyperCube for a conjunctive query
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A conjunctive query
    #[arg(value_name = "QUERY", value_hint = ValueHint::FilePath)]
    query: PathBuf,
    /// Use at most P servers
    #[arg(long, value_name = "P", value_parser = RangedU64ValueParser::<usize>::new().range(1..=SERVERS.max as u64))]
    servers: usize,
    /// Save the HyperCube policy: as this `.ded` file, or in this folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    out: Option<PathBuf>,
}

/// The variables of each atom.
pub(super) struct Hypergraph {
    variables: usize,
    atoms: Vec<Vec<usize>>,
}

impl Args {
    pub(super) fn run(self, flags: &Flags, console: &Console) -> Result<Answer, Failure> {
        let [query] = flags.reading.finish_each([loader(&self.query)])?;
        let query = Query::new(&query)?;
        let union = query.as_union()?;
        let (rule, graph) = only_rule(&union).map(|rule| (rule, Hypergraph::of(rule)))?;
        if self.out.is_some() && self.servers > NODES.max {
            return Err(Failure::input(format!(
                "a policy for {} servers is past {NODES}",
                self.servers
            )));
        }
        let destination = Destination::new(self.out.as_deref(), "mpc shares", "policy")?;
        let (tau, packing) = graph.packing()?;
        let shares = console
            .working(&flags.options()?, |_| graph.best_shares(self.servers, &flags.cancel))?;
        destination.save(self.out.as_ref().map(|_| policy(&union, &shares)).as_deref(), console)?;

        let (used, parts) = (shares.iter().product::<usize>(), graph.parts(&shares).collect_vec());
        let named = rule.variables.iter().cloned().zip(shares).collect_vec();
        let mut rows = vec![
            [
                "τ*".to_owned(),
                format!("{}   (the largest fractional edge packing)", rounded(tau, 6)),
            ],
            [
                "shares".to_owned(),
                format!(
                    "{}   ({used} of {})",
                    named.iter().map(|(name, share)| format!("{name} = {share}")).format(", "),
                    counted(self.servers, "server")
                ),
            ],
            [
                "load".to_owned(),
                format!(
                    "{} a server, if each relation has m facts and no skew",
                    times_m(graph.load(&parts))
                ),
            ],
        ];
        // The bound is a theorem only for a query that keeps all its variables and compares none.
        if rule.tests.is_empty()
            && rule.variables.indices().all(|var| rule.head.args.contains(&Term::Var(var)))
            && graph.atoms.iter().all(|it| !it.is_empty())
        {
            rows.push([
                "bound".to_owned(),
                format!(
                    "of the order of m / p^(1/τ*) = {}",
                    times_m((self.servers as f64).powf(-1.0 / tau))
                ),
            ]);
        }
        let atoms = rule.positive.iter().zip(&packing).zip(&parts).map(|((atom, weight), part)| {
            [
                query.program().quote(atom.span),
                rounded(*weight, 6).to_string(),
                format!("1/{part}"),
                (used / part).to_string(),
            ]
        });
        let atoms =
            [["atom", "packing", "part at a server", "copies of a fact"].map(style::heading)]
                .into_iter()
                .chain(atoms)
                .collect_vec();
        let text = layout::sections([
            layout::paragraph(&style::heading(query.name())),
            layout::table(&rows),
            layout::table(&atoms),
        ]);
        let details = wire::Details::Shares {
            tau: rounded(tau, 9),
            packing: packing.iter().map(|it| rounded(*it, 9)).collect(),
            shares: wire::by_variable(rule, named.iter().map(|(_, share)| *share)),
            servers: used,
            load: graph.load(&parts),
        };
        Ok(Answer { holds: Verdict::Yes, text, details })
    }
}

fn rounded(number: f64, digits: i32) -> f64 {
    (number * 10_f64.powi(digits)).round() / 10_f64.powi(digits) + 0.0
}

fn times_m(part: f64) -> String {
    format!("{} m", rounded(part, 2 - part.log10().floor() as i32))
}

pub(super) fn only_rule<'a>(union: &'a Union<'_>) -> Result<&'a Conjunction, Diagnostics> {
    union.require_positive("HyperCube")?;
    let refuse = |rule: &Conjunction, cause, remedy| {
        Err(refusal(union.query.program(), rule.head.span, cause, remedy))
    };
    match &union.rules[..] {
        [rule] if rule.variables.is_empty() => refuse(
            rule,
            "the query has no variable to give a share",
            "there is nothing to distribute",
        ),
        [rule] if rule.tests.iter().any(|it| it.comparator == Comparator::Eq) => refuse(
            rule,
            "HyperCube joins on shared variables, and this rule has `==`",
            "write one variable, or the constant, for both sides",
        ),
        [rule] => Ok(rule),
        rules => refuse(
            &rules[rules.len() - 1],
            "HyperCube is for one conjunctive query, and this is a union",
            "put each rule in a file of its own",
        ),
    }
}

impl Hypergraph {
    pub(super) fn of(rule: &Conjunction) -> Self {
        let atoms = rule
            .positive
            .iter()
            .map(|atom| atom.variables().map(|var| var.index()).unique().collect());
        Self { variables: rule.variables.len(), atoms: atoms.collect() }
    }

    /// The largest sum of weights on the atoms with at most 1 at each variable, and those weights.
    pub(super) fn packing(&self) -> Result<(f64, Vec<f64>), Error> {
        let mut problem = Problem::new(OptimizationDirection::Maximize);
        let weights = self
            .atoms
            .iter()
            .map(|it| problem.add_var(1.0, (0.0, if it.is_empty() { 0.0 } else { 1.0 })))
            .collect_vec();
        for var in 0..self.variables {
            problem.add_constraint(
                self.atoms_of(var).map(|atom| (weights[atom], 1.0)).collect_vec(),
                ComparisonOp::Le,
                1.0,
            );
        }
        let unsolved =
            |cause: String| Error::Internal(format!("the edge packing has no optimum: {cause}"));
        let solution = problem
            .solve()
            .map_err(|it| unsolved(it.to_string()))?
            .into_solution()
            .map_err(|it| unsolved(format!("{it:?}")))?;
        Ok((solution.objective(), weights.iter().map(|it| solution.var_value(*it)).collect()))
    }

    fn atoms_of(&self, var: usize) -> impl Iterator<Item = usize> {
        self.atoms.iter().positions(move |it| it.contains(&var))
    }

    /// For each atom, into how many parts the shares split it.
    pub(super) fn parts(&self, shares: &[usize]) -> impl Iterator<Item = usize> {
        self.atoms.iter().map(|atom| atom.iter().map(|var| shares[*var]).product())
    }

    pub(super) fn load(&self, parts: &[usize]) -> f64 {
        parts.iter().map(|part| 1.0 / *part as f64).sum()
    }

    /// The shares with the least load, whose product is at most `servers`. Of equal ones, it takes the most even.
    pub(super) fn best_shares(
        &self,
        servers: usize,
        cancel: &CancelToken,
    ) -> Result<Vec<usize>, Stop> {
        // A share does at least as much good at a variable that is in all the same atoms.
        let covers = |one: usize, other: usize| {
            self.atoms_of(other).all(|atom| self.atoms[atom].contains(&one))
        };
        let is_covered = |var: usize| {
            (0..self.variables)
                .any(|it| it != var && covers(it, var) && (it < var || !covers(var, it)))
        };
        let open = (0..self.variables).filter(|var| !is_covered(*var)).collect_vec();
        let mut best = (f64::INFINITY, Vec::new());
        self.extend(&mut vec![1; self.variables], &open, servers, &mut best, cancel)?;
        Ok(best.1)
    }

    /// Tries shares for the `open` variables, with a product of at most `room`.
    fn extend(
        &self,
        shares: &mut [usize],
        open: &[usize],
        room: usize,
        best: &mut (f64, Vec<usize>),
        cancel: &CancelToken,
    ) -> Result<(), Stop> {
        cancel.check()?;
        let parts = self.parts(shares).zip(&self.atoms).map(|(part, atom)| {
            if atom.iter().any(|it| open.contains(it)) { part * room } else { part }
        });
        let least = self.load(&parts.collect_vec());
        if least > best.0 * (1.0 + TOLERANCE) {
            return Ok(());
        }
        let Some((&var, rest)) = open.split_first().filter(|_| room > 1) else {
            if least < best.0 * (1.0 - TOLERANCE) || shares.iter().max() < best.1.iter().max() {
                *best = (least, shares.to_vec());
            }
            return Ok(());
        };
        // Of the shares that leave the same room, the largest is best.
        let mut share = if rest.is_empty() { room } else { 1 };
        while share <= room {
            shares[var] = room / (room / share);
            share = shares[var] + 1;
            self.extend(shares, rest, room / shares[var], best, cancel)?;
        }
        shares[var] = 1;
        Ok(())
    }
}

pub(super) fn policy(union: &Union<'_>, shares: &[usize]) -> String {
    let (rule, constants) = (&union.rules[0], union.constants());
    let [server, hash] = ["Server", "hash"].map(|name| unused(name, &[union.query]));
    let unequal = if rule.tests.is_empty() { 0 } else { rule.variables.len() };
    let values =
        shares.iter().max().map_or(0, |most| (*most).clamp(VALUES.0, VALUES.1)).max(unequal);
    let unless = constants.iter().map(|it| format!(", v != {}", it.literal())).join("");
    let mut lines = vec![
        format!(
            "// HyperCube on {} servers. `--const values=N` gives it more values.",
            shares.iter().format(" × ")
        ),
        format!(
            "#const values = {values}.\n{VALUE}(1..$values).\n{hash}(v, v) <- {VALUE}(v){unless}."
        ),
    ];
    lines.extend(constants.iter().map(|it| format!("{VALUE}({0}). {hash}({0}, 0).", it.literal())));
    for atom in &rule.positive {
        let args = atom.args.iter().map(|term| match term {
            Term::Var(var) => format!("x{}", var.index() + 1),
            Term::Const(value) => value.literal(),
            Term::Any => unreachable!("a conjunction has no `_`"),
        });
        let own = atom.variables().map(|var| var.index()).unique().collect_vec();
        let is_hashed = |var: usize| own.contains(&var) && shares[var] > 1;
        let values = own.iter().map(|var| {
            if is_hashed(*var) {
                format!("{hash}(x{0}, h{0})", var + 1)
            } else {
                format!("{VALUE}(x{})", var + 1)
            }
        });
        let place = shares.iter().enumerate().map(|(var, share)| {
            if is_hashed(var) { format!("h{} mod {share}", var + 1) } else { "_".to_owned() }
        });
        lines.push(format!(
            "{}({}) <- {}.",
            atom.relation,
            args.format(", "),
            values.chain([format!("{server}({})", place.format(", "))]).format(", ")
        ));
    }
    let places = shares.iter().map(|share| 0..*share).multi_cartesian_product();
    lines.extend((1..).zip(places).map(|(number, place)| {
        format!("#node k{number} {{ {server}({}). }}", place.iter().format(", "))
    }));
    lines.into_iter().map(|line| line + "\n").collect()
}
