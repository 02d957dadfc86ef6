//! Logs as JSON, from which things are deleted, or in which they are changed, at random.

use itertools::Itertools;
use rand::seq::{IndexedMutRandom, IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::log::Log;
use crate::model::trace::Trace;
use crate::program::Program;

pub(super) struct Draft {
    pub(super) random: ChaCha8Rng,
    program: Program,
    observe: Vec<&'static str>,
    steps: Vec<Value>,
}

impl Draft {
    pub(super) fn new(program: &Program, trace: &Trace, seed: u64) -> Self {
        let steps = serde_json::from_value(json!(trace)["steps"].take()).unwrap();
        let observe = program.listed_relations().map(|relation| relation.name()).collect();
        Self { random: ChaCha8Rng::seed_from_u64(seed), program: program.clone(), observe, steps }
    }

    /// Keeps some first steps of each node, at most `most`.
    pub(super) fn cut(&mut self, most: usize) {
        for node in self.program.nodes() {
            let end = self.random.random_range(0..=most) as u64;
            self.steps.retain(|one| one["node"] != *node.name || one["step"].as_u64() < Some(end));
        }
    }

    /// Deletes none, some or all of each kind of thing.
    pub(super) fn thin(&mut self) {
        let random = &mut self.random;
        let [lines, relations] = [(); 2].map(|()| *[0.0, 0.0, 0.3, 0.7].choose(random).unwrap());
        self.steps.retain(|_| !random.random_bool(lines));
        self.observe.retain(|_| !random.random_bool(relations));
        for key in ["arrives", "facts", "received", "sent"] {
            self.forget(key);
        }
        self.steps.shuffle(&mut self.random);
    }

    fn forget(&mut self, key: &str) {
        let rate = *[0.0, 0.5, 1.0, 1.0].choose(&mut self.random).unwrap();
        for step in &mut self.steps {
            let holders = match key {
                "arrives" => step["sent"].as_array_mut().into_iter().flatten().collect_vec(),
                _ => vec![step],
            };
            for holder in holders.into_iter().filter(|_| self.random.random_bool(rate)) {
                holder.as_object_mut().unwrap().remove(key);
            }
        }
    }

    /// Drops an item of one step, copies one there from another step, or moves an arrival.
    pub(super) fn mutate(&mut self, horizon: usize) {
        let random = &mut self.random;
        let key = *["facts", "received", "received", "sent"].choose(random).unwrap();
        let items = |key| self.steps.iter().filter_map(move |step| step[key].as_array()).flatten();
        let messages = items("sent").map(|one| &one["fact"]).filter(|_| key != "sent");
        let other = items(key).chain(messages).collect_vec().choose(random).copied().cloned();
        let step = self.steps.choose_mut(random);
        let Some(list) = step.and_then(|step| step.get_mut(key)?.as_array_mut()) else { return };
        match (random.random_range(0..4), list.len()) {
            (0, length @ 1..) => drop(list.remove(random.random_range(0..length))),
            (1 | 2, 1..) if key == "sent" => {
                let arrivals = [json!(random.random_range(0..horizon)), json!("in-flight")];
                list.choose_mut(random).unwrap()["arrives"] =
                    arrivals.choose(random).unwrap().clone();
            }
            _ => list.extend(other),
        }
    }

    /// Gives one node the steps that it has in another run.
    pub(super) fn splice(&mut self, other: &Trace) {
        let node = self.program.nodes().raw.choose(&mut self.random).unwrap().name;
        self.steps.retain(|step| step["node"] != *node);
        let theirs = Self::new(&self.program, other, 0).steps.into_iter();
        self.steps.extend(theirs.filter(|step| step["node"] == *node));
    }

    pub(super) fn text(&self) -> String {
        [&json!({"observe": self.observe})].into_iter().chain(&self.steps).join("\n")
    }

    /// `None` if nothing is observed any more, or a message is listed twice.
    pub(super) fn log(&self) -> Option<Log> {
        let refusal = |text: String| {
            assert!(text.contains("observes nothing") || text.contains("listed twice"), "{text}");
        };
        Log::parse(&self.program, &self.text()).map_err(|error| refusal(error.to_string())).ok()
    }
}
