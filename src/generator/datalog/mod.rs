//! Random programs that stress an evaluator.
//!
//! A program grows by blocks: a few rules of one kind, with the input that they need. Rules that are drawn
//! blindly seldom fire, so each block is run, and is kept only if the program still reads, stays small, and
//! now does something else.

mod blocks;
mod recursion;
mod rules;
mod sample;
mod values;

use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use self::sample::Sample;
use self::values::{Pools, Sort};
use super::{Construct, load};

/// The last step that a timed fact is drawn for. In a long run these steps are spread out.
const LAST_EVENT: usize = 3;

/// How often a block is drawn again if it is not kept.
const TRIES: usize = 4;

/// The chance that a block which changes nothing is kept, since empty results have their own bugs.
const IDLE_BLOCK: f64 = 0.12;

/// What a program is large in. It cannot be so in everything, or a simple runtime would take too long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Size {
    /// The number of its rules.
    Rules,
    /// Its relations and fixpoints.
    Data,
    /// Its runs, in which most steps are idle.
    Time,
    Network,
}

#[derive(Clone, Debug)]
struct Relation {
    name: String,
    columns: Vec<Sort>,
}

/// What is undone if a block is not kept.
#[derive(Clone, Debug, Default)]
struct Text {
    relations: Vec<Relation>,
    rules: Vec<String>,
    /// Each fact without its full stop, with its node and its step if it has them.
    facts: Vec<(Option<usize>, String, Option<usize>)>,
}

struct Draft {
    random: ChaCha8Rng,
    size: Size,
    nodes: Vec<String>,
    pools: Pools,
    has_compounds: bool,
    text: Text,
}

/// A program with one statement on each line, and how many steps each node should take.
pub(super) fn draw(mut random: ChaCha8Rng, allowed: &[Construct]) -> (String, usize) {
    let sizes = [(Size::Rules, 14), (Size::Data, 3), (Size::Time, 2), (Size::Network, 1)];
    let size = sizes.choose_weighted(&mut random, |it| it.1).map_or(Size::Rules, |it| it.0);
    let nodes = match size {
        Size::Rules => *[1, 1, 2, 2, 3].choose(&mut random).unwrap_or(&1),
        Size::Data | Size::Time => random.random_range(1..=2),
        Size::Network => random.random_range(4..=12),
    };
    let name = |number: usize| {
        if nodes > 3 { format!("n{}", number + 1) } else { ["a", "b", "A"][number].to_owned() }
    };
    let has_compounds = allowed.contains(&Construct::Compounds) && random.random_bool(0.25);
    let (nodes, pools, text) =
        ((0..nodes).map(name).collect(), Pools::draw(&mut random), Text::default());
    let mut draft = Draft { random, size, nodes, pools, has_compounds, text };
    draft.grow(allowed);
    draft.finish()
}

impl Draft {
    fn grow(&mut self, allowed: &[Construct]) {
        (0..self.pick(&[1, 2, 2, 3])).for_each(|_| self.input());
        // Each program has its own mix, so that some are rich in one thing (swarm testing).
        let mut blocks = self.blocks();
        blocks.iter_mut().for_each(|(_, weight)| *weight *= self.pick(&[1, 1, 2, 8]));
        let count = match self.size {
            Size::Rules => self.random.random_range(4..=12),
            Size::Data | Size::Time | Size::Network => self.random.random_range(3..=6),
        };
        let mut last = None;
        for _ in 0..count {
            let Ok(&(block, _)) = blocks.choose_weighted(&mut self.random, |it| it.1) else {
                return;
            };
            for _ in 0..TRIES {
                let before = self.text.clone();
                block(self);
                let sample = load(&self.written(1), allowed)
                    .and_then(|program| Sample::of(&program, self.size));
                if sample.is_some_and(|it| it.differs_from(last) || self.chance(IDLE_BLOCK)) {
                    last = sample;
                    break;
                }
                self.text = before;
            }
        }
    }

    /// An evaluator must not depend on the order of the rules.
    fn finish(mut self) -> (String, usize) {
        if self.chance(0.7) {
            self.text.rules.shuffle(&mut self.random);
        }
        let (gap, steps) = match self.size {
            Size::Rules => (1, self.pick(&[5, 6, 8])),
            Size::Data => (1, 3),
            Size::Network => (1, 4),
            Size::Time => {
                let gap = self.pick(&[7, 15, 15, 36, 70, 110]);
                (gap, gap * LAST_EVENT + 6)
            }
        };
        (self.written(gap), steps)
    }

    /// The step of each timed fact is multiplied by `gap`.
    fn written(&self, gap: usize) -> String {
        let facts = self.text.facts.iter().map(|(node, fact, time)| {
            let fact = format!(
                "{fact}{}.",
                time.map(|time| format!("@{}", time * gap)).unwrap_or_default()
            );
            node.map_or_else(
                || fact.clone(),
                |node| format!("#node {} {{ {fact} }}", declared(&self.nodes[node])),
            )
        });
        let nodes = self.nodes.iter().map(|name| format!("#node {}.", declared(name)));
        itertools::chain!(self.text.rules.iter().cloned(), nodes, facts).unique().join("\n")
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among.choose(&mut self.random).expect("there is a choice").clone()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    /// A new relation, whose name starts with `letter`.
    fn relation(&mut self, letter: char, columns: Vec<Sort>) -> Relation {
        let relation =
            Relation { name: format!("{letter}{}", self.text.relations.len() + 1), columns };
        self.text.relations.push(relation.clone());
        relation
    }

    /// Often one of the newest, so that rules form chains.
    fn known(&mut self) -> Relation {
        let count = self.text.relations.len();
        let from = if self.chance(0.4) { count.saturating_sub(2) } else { 0 };
        self.text.relations[self.random.random_range(from..count)].clone()
    }

    fn fact(&mut self, fact: String) {
        self.text.facts.push((None, fact, None));
    }

    fn rule(&mut self, head: String, mut body: Vec<String>) {
        if self.chance(0.6) {
            body.shuffle(&mut self.random);
        }
        self.text.rules.push(format!("{head} <- {}.", body.join(", ")));
    }
}

/// A name that differs from another only in its case needs quotes.
fn declared(name: &str) -> String {
    if name.starts_with(char::is_uppercase) { format!("\"{name}\"") } else { name.to_owned() }
}

impl Relation {
    fn with(&self, args: &[impl AsRef<str>]) -> String {
        format!("{}({})", self.name, args.iter().map(AsRef::as_ref).format(", "))
    }
}
