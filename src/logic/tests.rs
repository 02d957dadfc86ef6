//! Diagrams and the solver against truth tables of six variables.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Aig, Bdd, Bit, Logic, Sat};
use crate::cancel::CancelToken;

fn table(variable: usize) -> u64 {
    (0..64).filter(|row| row >> variable & 1 == 1).map(|row| 1 << row).sum()
}

/// The variables, and then random functions of them, each with its table.
fn functions(logic: &mut dyn Logic, seed: u64) -> Vec<(Bit, u64)> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut all: Vec<_> = (0..6).map(|variable| (logic.variable(), table(variable))).collect();
    for _ in 0..20 {
        let [(a, x), (b, y), (c, z)] = [(); 3].map(|()| *all.choose(&mut random).unwrap());
        all.push(match random.random_range(0..3) {
            0 => (logic.and(a, !b), x & !y),
            1 => (logic.any(&[a, b, !c]), x | y | !z),
            _ => (logic.choose(a, b, c), x & y | !x & z),
        });
    }
    all
}

fn rows(bdd: &mut Bdd, function: Bit) -> u64 {
    let cubes = bdd.cubes(function, 64).unwrap().into_iter().map(|cube| {
        let ones = cube.ones.iter().map(|one| table(*one));
        ones.chain(cube.zeros.iter().map(|zero| !table(*zero))).fold(!0, |all, one| all & one)
    });
    cubes.fold(0, |any, cube| any | cube)
}

#[test]
fn a_diagram_has_the_cubes_least_models_and_parts_of_its_table() {
    for seed in 0..200 {
        let mut bdd = Bdd::new(usize::MAX);
        let all = functions(&mut bdd, seed);
        for &(function, table) in &all {
            assert_eq!(rows(&mut bdd, function), table);
            let holds = |row: usize| table >> row & 1 == 1;
            let is_least = |row: &usize| {
                (0..=*row).all(|part| (part & row == part && holds(part)) == (part == *row))
            };
            let least = bdd.least_models(function, 64).unwrap();
            let mut least: Vec<usize> =
                least.iter().map(|set| set.iter().map(|one| 1 << one).sum()).collect();
            least.sort_unstable();
            assert_eq!(least, (0..64).filter(is_least).collect::<Vec<_>>());
        }
        let (bits, tables): (Vec<_>, Vec<_>) = all[22..].iter().copied().unzip();
        let mut covered = 0;
        for (values, guard) in bdd.split(all[21].0, &bits, 64).unwrap() {
            let agreeing =
                tables.iter().enumerate().map(|(at, it)| if values[at] { *it } else { !it });
            let expected = agreeing.fold(all[21].1, |all, one| all & one);
            assert!(expected != 0 && rows(&mut bdd, guard) == expected);
            covered |= expected;
        }
        assert_eq!(covered, all[21].1);
    }
}

#[test]
fn a_full_diagram_answers_nothing() {
    let mut bdd = Bdd::new(3);
    let (last, _) = *functions(&mut bdd, 0).last().unwrap();
    for function in [last, Bit::FALSE, Bit::TRUE] {
        assert!(bdd.cubes(function, 64).is_none() && bdd.split(function, &[], 64).is_none());
    }
}

#[test]
fn the_solver_gives_a_model_or_a_core() {
    for seed in 0..200 {
        let (mut aig, mut sat) = (Aig::default(), Sat::new(&CancelToken::default()));
        let all = functions(&mut aig, seed);
        for assumed in all.windows(4) {
            let bits: Vec<_> = assumed.iter().map(|(bit, _)| *bit).collect();
            if sat.solve(&aig, &bits).unwrap() {
                let row: usize = (0..6).map(|at| usize::from(sat.holds(all[at].0)) << at).sum();
                assert!(assumed.iter().all(|(_, table)| table >> row & 1 == 1));
            } else {
                let core = assumed.iter().filter(|(bit, _)| sat.needed(*bit));
                assert_eq!(core.fold(!0, |all, (_, table)| all & table), 0);
            }
        }
    }
}
