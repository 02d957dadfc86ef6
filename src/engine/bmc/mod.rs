//! Bounded model checking: the exact encoding, at a horizon that grows.
//!
//! A window at a small horizon is one at a larger, so witnesses come early. At the full horizon it
//! is the one engine that is sure to end every search.

use super::instance::{Encoding, Instance, Offer};
use super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn};
use super::{Query, Search, SearchError};
use crate::encode::tuned::{Precision, Window};
use crate::ground::Circuit;

pub(super) const ENTRY: Entry = Entry { handles: Window::handles, start: Start::OnCircuit(start) };

/// Below this, few programs have a lasso.
const FIRST_HORIZON: usize = 3;

/// A hard proof at a small horizon is given up once it has cost this many encodings of the next.
const PERSEVERANCE: usize = 8;

struct Bmc<'a> {
    instance: Instance<'a>,
    horizon: usize,
    full_horizon: usize,
    is_finished: bool,
}

fn start<'a>(search: &'a Search, query: &'a Query, circuit: &'a Circuit) -> Started<'a> {
    let full_horizon = search.bounds.deepest();
    let horizon = FIRST_HORIZON.min(full_horizon);
    let instance = Instance::new(search, circuit, query.question, exact(horizon));
    Ok(Some(Box::new(Bmc { instance, horizon, full_horizon, is_finished: false })))
}

fn exact(horizon: usize) -> Encoding<'static> {
    Encoding::Window { precision: Precision::Paired, horizon }
}

impl Engine for Bmc<'_> {
    fn turn(&self, known: &Known) -> Option<Turn> {
        let name = self.instance.encoding.name();
        (!self.is_finished)
            .then(|| Turn::weighted(name, self.instance.due(), known.witness_weight()))
    }

    fn may_prove(&self) -> bool {
        false
    }

    fn work(&mut self, known: &Known, budget: usize) -> Result<Answer, SearchError> {
        let answer = match self.instance.work(known, budget)? {
            Offer::Output(output, Some(witness)) => return Ok(Answer::Witness(output, witness)),
            Offer::Exhausted => Answer::Proof(self.instance.validity()),
            Offer::Output(_, None) | Offer::Nothing => Answer::NotYet,
        };
        let horizon = self.full_horizon.min(self.horizon + (self.horizon / 3).max(1));
        let larger = self.instance.followed_by(exact(horizon));
        let is_done = matches!(answer, Answer::Proof(_));
        self.is_finished = is_done && horizon == self.horizon;
        if horizon > self.horizon && (is_done || larger.spent / PERSEVERANCE > larger.size()) {
            (self.instance, self.horizon) = (larger, horizon);
        }
        Ok(answer)
    }
}
