//! Diagrams for Mermaid: one sequence diagram, with a branch for each trace.
//!
//! Its arrows are level, so each is drawn where it arrives, and says where it was sent.

use indexmap::IndexSet;
use itertools::Itertools;

use super::{Diagram, End, MarkKind, ROOM, label};
use crate::data::{NodeId, Ordered};
use crate::render::markup::escaped;

pub(super) fn document(diagrams: &[Diagram]) -> String {
    let names: IndexSet<_> = diagrams.iter().flat_map(|diagram| &diagram.lanes).collect();
    let mut lines = vec!["sequenceDiagram".to_owned()];
    let participants = names.iter().enumerate();
    lines.extend(participants.map(|(id, name)| format!("  participant n{id} as {}", text(name))));
    for (number, diagram) in diagrams.iter().enumerate() {
        let title = [diagram.title.clone()].into_iter().chain(diagram.footnotes()).join(", ");
        match (diagrams.len(), number) {
            (1, _) => lines.insert(1, format!("  title {}", text(&title))),
            (_, 0) => lines.push(format!("  alt {}", text(&title))),
            _ => lines.push(format!("  else {}", text(&title))),
        }
        let id =
            |node: NodeId| format!("n{}", names.get_index_of(&diagram.lanes[node]).unwrap_or(0));
        let indent = if diagrams.len() == 1 { "  " } else { "    " };
        lines.extend(events(diagram, id).into_iter().map(|event| format!("{indent}{event}")));
    }
    lines.extend((diagrams.len() > 1).then(|| "  end".to_owned()));
    lines.into_iter().map(|line| line + "\n").collect()
}

fn events(diagram: &Diagram, id: impl Fn(NodeId) -> String) -> Vec<String> {
    let arrows = diagram.arrows.iter().into_group_map_by(|arrow| match arrow.end {
        End::Later(to) | End::Past(to) => to,
        End::Lost(_) => arrow.from,
    });
    let mut events = Vec::new();
    for (position, mark) in diagram.marks.iter().enumerate().ordered_by_key(|(_, mark)| mark.row) {
        let (here, mut losses) = (id(mark.node), Vec::new());
        for arrow in arrows.get(&position).into_iter().flatten() {
            let (sender, facts) =
                (&diagram.marks[arrow.from], text(&label::list(&arrow.facts, ROOM)));
            let (from, sent) = (id(sender.node), sender.kind.sign());
            match arrow.end {
                End::Later(_) => events.push(format!("{from}->>{here}: {facts}, sent at {sent}")),
                End::Past(_) => {
                    events.push(format!("{from}-->>{here}: {facts}, sent at {sent} into the past"));
                }
                End::Lost(to) => losses.push(format!("{from}--x{}: {facts} (lost)", id(to))),
            }
        }
        let sign = match mark.kind {
            MarkKind::Steps { in_loop: true, .. } => format!("step {} ↻", mark.kind.sign()),
            MarkKind::Steps { .. } => format!("step {}", mark.kind.sign()),
            MarkKind::Loop(_) | MarkKind::Crash => mark.kind.sign(),
        };
        let lines = mark.lines_beside_arrows().map(|line| text(&line));
        events.push(format!("Note over {here}: {}", [sign].into_iter().chain(lines).join("<br>")));
        events.append(&mut losses);
    }
    events
}

/// Every ASCII sign that Mermaid might read is written as its code, `#59;` for `;`.
fn text(text: &str) -> String {
    let plain = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || " (),.+-_".contains(c);
    let printable = crate::syntax::printable(&escaped(text.trim()));
    printable.chars().map(|c| if plain(c) { c.into() } else { format!("#{};", c as u32) }).collect()
}
