//! An explanation as a tree of text that fits the screen, however deep it is.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::model::trace::Trace;
use crate::program::Program;
use crate::query::explain::Explanation;
use crate::render::layout::{self, Document};
use crate::render::outline::{Item, into_past, outline};
use crate::render::style;
use crate::syntax::Span;

/// A branch below this level is continued as a tree of its own.
const DEEPEST: usize = 12;

/// A tree for each question. A rule is quoted where it is first cited.
pub(crate) fn text(program: &Program, trace: &Trace, explanation: &Explanation) -> Document {
    let items = outline(program, trace, explanation);
    let mut tree = Tree {
        program,
        items: &items,
        roots: (0..explanation.questions).collect(),
        shown: (0..explanation.questions).collect(),
        quoted: FxHashSet::default(),
        text: String::new(),
    };
    let mut trees =
        Vec::from_iter(into_past(trace, explanation).map(|text| layout::paragraph(&text)));
    while let Some(root) = tree.roots.pop_front() {
        tree.branch(root, ["", ""], 0);
        trees.push(std::mem::take(&mut tree.text).into());
    }
    layout::sections(trees)
}

struct Tree<'a> {
    program: &'a Program,
    items: &'a [Item],
    roots: VecDeque<usize>,
    shown: FxHashSet<usize>,
    quoted: FxHashSet<Span>,
    text: String,
}

impl Tree<'_> {
    /// `margins` start the item's first line, and all its others.
    fn branch(&mut self, index: usize, [first, rest]: [&str; 2], level: usize) {
        let item = &self.items[index];
        if level > 0 && !item.children.is_empty() {
            if !self.shown.insert(index) {
                let place = if self.roots.contains(&index) { "below" } else { "above" };
                return self.write(&format!("{} (see {place})", item.sentence), [first, rest]);
            }
            if level > DEEPEST {
                self.roots.push_back(index);
                return self.write(&format!("{} (see below)", item.sentence), [first, rest]);
            }
        }
        let inner = format!("{rest}{}", if item.children.is_empty() { "   " } else { "│  " });
        let sentence =
            if level == 0 { style::heading(&item.sentence) } else { item.sentence.clone() };
        self.write(&sentence, [first, &inner]);
        for &rule in &item.rules {
            if self.quoted.insert(rule) {
                self.write(&self.program.quote(rule), [&inner, &format!("{inner}    ")]);
            }
        }
        for (position, &child) in item.children.iter().enumerate() {
            let last = position + 1 == item.children.len();
            let margins = if last { ["└─ ", "   "] } else { ["├─ ", "│  "] };
            let [first, rest] = margins.map(|margin| format!("{rest}{margin}"));
            self.branch(child, [&first, &rest], level + 1);
        }
    }

    fn write(&mut self, text: &str, [first, rest]: [&str; 2]) {
        let options = textwrap::Options::new(layout::WIDTH)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(first)
            .subsequent_indent(rest);
        self.text += &textwrap::fill(text, options);
        self.text.push('\n');
    }
}
