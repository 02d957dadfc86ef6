//! Writes a [`System`] in the binary AIGER format, version 20071012.

use std::io::Write;

use itertools::Itertools;

use super::{Latch, System};
use crate::data::Value;
use crate::judge::certificate::wire::Atom;
use crate::logic::Bit;
use crate::program::Program;
use crate::syntax::printable;

impl System {
    /// The circuit with the named `outputs`, and without all that they do not depend on.
    pub(crate) fn aiger(
        &self,
        program: &Program,
        outputs: &[(String, Bit)],
        comment: &str,
    ) -> Vec<u8> {
        let used = self.cone(outputs.iter().map(|(_, bit)| *bit).collect());
        let mut inputs = Vec::new();
        for (choices, node) in self.choices.iter().zip(program.nodes()) {
            inputs.push((format!("{} steps", node.value()), choices.steps));
            for (verb, options) in [("receives", &choices.receipts), ("chooses", &choices.chosen)] {
                inputs.extend(
                    options
                        .iter()
                        .map(|it| (format!("{} {verb} {}", node.value(), it.fact), it.input)),
                );
            }
        }
        inputs.extend(self.other_inputs.iter().cloned());
        inputs.retain(|(_, bit)| used[bit.node()]);
        let latches = self.latches.iter().filter(|latch| used[latch.now.node()]).collect_vec();
        let gates = (0..self.aig.len()).filter(|node| used[*node]);
        let gates = gates.filter_map(|node| Some((node, self.aig.operands(node)?))).collect_vec();

        let mut variables = vec![0; self.aig.len()];
        let sources =
            inputs.iter().map(|(_, bit)| bit.node()).chain(latches.iter().map(|it| it.now.node()));
        sources
            .chain(gates.iter().map(|(node, _)| *node))
            .zip(1..)
            .for_each(|(node, it)| variables[node] = it);
        // Their constant is false, and ours is true.
        let literal = |bit: Bit| {
            2 * variables[bit.node()] + usize::from(bit.is_negated() != (bit.node() == 0))
        };

        let counts = [
            inputs.len() + latches.len() + gates.len(),
            inputs.len(),
            latches.len(),
            outputs.len(),
            gates.len(),
        ];
        let mut lines = vec![format!("aig {}", counts.iter().format(" "))];
        lines.extend(
            latches
                .iter()
                .map(|it| it.next)
                .chain(outputs.iter().map(|it| it.1))
                .map(|it| literal(it).to_string()),
        );
        let mut file = (lines.join("\n") + "\n").into_bytes();
        for (node, operands) in gates {
            let [one, other] = operands.map(literal);
            for mut delta in [2 * variables[node] - one.max(other), one.abs_diff(other)] {
                while delta >= 0x80 {
                    file.push(delta as u8 | 0x80);
                    delta >>= 7;
                }
                file.push(delta as u8);
            }
        }
        let names =
            |named: &[(String, Bit)]| named.iter().map(|(name, _)| name.clone()).collect_vec();
        for (kind, names) in [
            ('i', names(&inputs)),
            ('l', latches.into_iter().map(name).collect()),
            ('o', names(outputs)),
        ] {
            for (position, name) in names.iter().enumerate() {
                writeln!(file, "{kind}{position} {}", printable(name)).expect("a vector takes all");
            }
        }
        writeln!(file, "c\n{}", comment.lines().map(printable).format("\n"))
            .expect("a vector takes all");
        file
    }

    /// For each node, whether `open` depends on it through any number of cycles.
    fn cone(&self, mut open: Vec<Bit>) -> Vec<bool> {
        let (mut used, mut next) = (vec![false; self.aig.len()], vec![None; self.aig.len()]);
        self.latches.iter().for_each(|latch| next[latch.now.node()] = Some(latch.next));
        while let Some(node) = open.pop().map(Bit::node) {
            if !std::mem::replace(&mut used[node], true) {
                open.extend(self.aig.operands(node).into_iter().flatten().chain(next[node]));
            }
        }
        used
    }
}

fn name(latch: &Latch) -> String {
    let node = |name: &str| Value::from(name);
    match &latch.atom {
        Atom::Steps(at, count) => format!("{} has taken {count} steps", node(at)),
        Atom::Memory(at, fact) => format!("{} remembers {}", node(at), fact.0),
        Atom::Copies(to, fact, count) => format!("{} awaits {count} of {}", node(to), fact.0),
        Atom::Held(at, fact) => format!("{} has held {}", node(at), fact.0),
        Atom::Crashed(at) => format!("{} has crashed", node(at)),
        Atom::Restarts(count) => format!("there have been {count} restarts"),
    }
}
