//! Checks one model on all cores, exhaustively or up to its first failure, and prints JSON.
//!
//! Each model has the states and the transitions of its Promela twin. States are small arrays that
//! are copied without allocation.

mod commit;
mod election;
mod paxos;
mod raft;

use std::hash::Hash;
use std::process::ExitCode;
use std::{env, thread};

use serde_json::{Map, json};
use stateright::{Checker, CheckerBuilder, Expectation, HasDiscoveries, Model};

const USAGE: &str = "usage: commit N | election N | paxos PROPOSERS ACCEPTORS
     | raft SERVERS TERMS ENTRIES RESTARTS [--blind] [--revote] [--eager] [--no-symmetry]";

fn main() -> ExitCode {
    let (flags, words): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|word| word.starts_with("--"));
    let sizes: Option<Vec<usize>> = words.iter().skip(1).map(|word| word.parse().ok()).collect();
    if !flags.is_empty() && words.first().is_none_or(|model| model != "raft") {
        return usage();
    }
    match (words.first().map(String::as_str), sizes.as_deref()) {
        (Some("commit"), Some(&[participants @ 1..=commit::MOST])) => {
            check(commit::Commit { participants }.checker());
        }
        (Some("election"), Some(&[nodes @ 1..=election::MOST])) => {
            check(election::Election { nodes }.checker())
        }
        (
            Some("paxos"),
            Some(&[proposers @ 1..=paxos::MOST_PROPOSERS, acceptors @ 1..=paxos::MOST_ACCEPTORS]),
        ) => check(paxos::Paxos { proposers, acceptors }.checker()),
        (
            Some("raft"),
            Some(
                &[
                    servers,
                    terms @ 1..=raft::MOST_TERMS,
                    entries @ 1..=raft::MOST_ENTRIES,
                    restarts @ 0..=255,
                ],
            ),
        ) => {
            let [terms, entries, restarts] = [terms, entries, restarts].map(|size| size as u8);
            let mut options = raft::Options { terms, entries, restarts, ..Default::default() };
            let mut symmetry = true;
            for flag in &flags {
                match flag.as_str() {
                    "--blind" => options.blind = true,
                    "--revote" => options.revote = true,
                    "--eager" => options.eager = true,
                    "--no-symmetry" => symmetry = false,
                    _ => return usage(),
                }
            }
            match servers {
                2 => check_raft::<2>(options, symmetry),
                3 => check_raft::<3>(options, symmetry),
                4 => check_raft::<4>(options, symmetry),
                5 => check_raft::<5>(options, symmetry),
                _ => return usage(),
            }
        }
        _ => return usage(),
    }
    ExitCode::SUCCESS
}

fn usage() -> ExitCode {
    eprintln!("{USAGE}");
    ExitCode::from(2)
}

fn check_raft<const SERVERS: usize>(options: raft::Options, symmetry: bool) {
    let checker = raft::Raft::<SERVERS>(options).checker();
    check(if symmetry { checker.symmetry_fn(raft::State::representative) } else { checker });
}

fn check<M>(checker: CheckerBuilder<M>)
where
    M: Model + Send + Sync + 'static,
    M::State: Clone + Hash + PartialEq + Send + Sync,
    M::Action: Clone + PartialEq + Send + Sync,
{
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let checker =
        checker.threads(threads).finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join();
    let discoveries = checker.discoveries();
    let holds = checker.model().properties().into_iter().map(|property| {
        let wanted = property.expectation == Expectation::Sometimes;
        (property.name.to_owned(), (discoveries.contains_key(property.name) == wanted).into())
    });
    println!("{}", json!({"states": checker.unique_state_count(), "holds": Map::from_iter(holds)}));
}
