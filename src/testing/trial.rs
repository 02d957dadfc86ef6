//! A random program with a random scope, and what each way of answering makes of it.

use std::fmt;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Answers, Scope, parse, random_environment, random_program, seeds};
use crate::model::Network;
use crate::program::Program;
use crate::query::{Encoding, Error, check};

/// `Display` gives the program and the command that repeat it.
pub(crate) struct Trial {
    pub(crate) seed: u64,
    pub(crate) text: String,
    pub(crate) program: Program,
    pub(crate) scope: Scope,
}

/// One trial for each of the [`seeds`]. A third have faults, and a quarter keep outputs per node.
pub(crate) fn trials(usual: u64, horizon: usize) -> impl Iterator<Item = Trial> {
    seeds(usual).map(move |seed| {
        let text = random_program(seed);
        let program = parse(&text);
        let mut random = ChaCha8Rng::seed_from_u64(!seed);
        let faulty = program.nodes().len() > 1 && random.random_bool(0.5);
        let kinds = [(1, 0), (0, 1), (1, 1), (2, 0), (0, 2)];
        let &(lose, crash) = kinds.choose(&mut random).filter(|_| faulty).unwrap_or(&(0, 0));
        let (faults, per_node) = (Network { lose, crash, restart: 0 }, random.random_bool(0.25));
        Trial { seed, text, program, scope: Scope { horizon, faults, per_node } }
    })
}

/// The same for programs with choices and directives.
pub(crate) fn environment_trials(usual: u64, horizon: usize) -> impl Iterator<Item = Trial> {
    seeds(usual).map(move |seed| {
        let (text, [lose, crash, restart]) = random_environment(seed);
        let faults = Network { lose, crash, restart };
        Trial {
            seed,
            program: parse(&text),
            text,
            scope: Scope { horizon, faults, per_node: seed % 4 == 0 },
        }
    })
}

impl Trial {
    /// `None` if arithmetic fails in a causal run.
    pub(crate) fn answers(&self, encoding: Encoding) -> Option<Answers> {
        match check(&self.program, &self.scope.options(encoding)) {
            Ok(report) => Some(Answers::from(&report)),
            Err(Error::Arithmetic(_)) => None,
            Err(error) => panic!("{encoding:?}: {error}\n{self}"),
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scope { horizon, faults: Network { lose, crash, restart }, per_node } = self.scope;
        let per_node = if per_node { " --per-node" } else { "" };
        writeln!(out, "// DEDALUS_SEEDS={}..{}", self.seed, self.seed + 1)?;
        writeln!(
            out,
            "// --horizon {horizon} --lose {lose} --crash {crash} --restart {restart}{per_node}"
        )?;
        out.write_str(&self.text)
    }
}
