//! Numbers for things, together with their images under renamings of like nodes.

use std::hash::Hash;
use std::ops::Index;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::program::{Program, Renaming};

/// The most renamings, which is all for five nodes. Each state is compared with all its images.
const MOST_RENAMINGS: usize = 120;

/// A group of renamings. The first changes nothing.
#[derive(Clone)]
pub(super) struct Group {
    pub(super) renamings: IndexSet<Renaming, FxBuildHasher>,
    /// At `len * a + b`, the renaming a after b.
    products: Vec<u8>,
    /// The rules may order the names, so a node's moves need not be the images of a like node's.
    pub(super) is_approximate: bool,
}

impl Group {
    pub(super) fn trivial(program: &Program) -> Self {
        Self::of(vec![Renaming::identity(program)], false)
    }

    /// All permutations of as many like nodes as the limit allows.
    pub(super) fn of_like_nodes(program: &Program) -> Self {
        let (mut renamings, mut moved) = (vec![Renaming::identity(program)], Vec::new());
        for class in program.like_nodes() {
            for count in 2..=class.len() {
                if renamings.len() * count > MOST_RENAMINGS {
                    break;
                }
                let (newest, earlier) = (class[count - 1], &class[..count - 1]);
                let swaps = earlier.iter().map(|other| Renaming::swap(program, newest, *other));
                let more = swaps.cartesian_product(&renamings).map(|(swap, old)| swap.after(old));
                renamings.extend(more.collect_vec());
                moved.extend([class[0], newest]);
            }
        }
        Self::of(renamings, !moved.is_empty() && program.may_order(&moved))
    }

    fn of(renamings: Vec<Renaming>, is_approximate: bool) -> Self {
        let renamings: IndexSet<_, _> = renamings.into_iter().collect();
        let products = renamings.iter().cartesian_product(&renamings).map(|(later, earlier)| {
            renamings.get_index_of(&later.after(earlier)).expect("a group is closed") as u8
        });
        Self { products: products.collect(), renamings, is_approximate }
    }

    pub(super) fn len(&self) -> usize {
        self.renamings.len()
    }

    /// How many renamings, from the first, it takes to find all moves of a node. Where the rules
    /// order names, each node gets the moves of all like nodes, so that all are alike.
    pub(super) fn twins(&self) -> usize {
        if self.is_approximate { self.len() } else { 1 }
    }

    /// First `earlier`, and then `later`.
    pub(super) fn product(&self, later: usize, earlier: usize) -> usize {
        self.products[self.len() * later + earlier].into()
    }

    pub(super) fn inverse(&self, renaming: usize) -> usize {
        let mut products = self.products[self.len() * renaming..].iter();
        products.position(|product| *product == 0).expect("a group has inverses")
    }
}

/// A set that is closed under a group.
pub(super) struct Orbits<T> {
    items: IndexSet<T, FxBuildHasher>,
    /// For each item, where its orbit starts in `images`, and the renaming that makes it from the first.
    places: Vec<(u32, u8)>,
    /// For each orbit, the image of its first item under each renaming.
    images: Vec<u32>,
}

impl<T> Default for Orbits<T> {
    fn default() -> Self {
        Self { items: IndexSet::default(), places: Vec::new(), images: Vec::new() }
    }
}

impl<T: Hash + Eq> Orbits<T> {
    /// The number of `item`. If it is new, `image` gives what each renaming makes of it.
    pub(super) fn add(&mut self, item: T, group: &Group, image: impl Fn(&T, usize) -> T) -> u32 {
        let (first, is_new) = self.items.insert_full(item);
        let start = self.images.len() as u32;
        for renaming in (0..group.len()).filter(|_| is_new) {
            let number = match renaming {
                0 => first,
                _ => self.items.insert_full(image(&self.items[first], renaming)).0,
            };
            self.places.resize(self.items.len(), (start, renaming as u8));
            self.images.push(number as u32);
        }
        first as u32
    }

    pub(super) fn find(&self, item: &T) -> Option<u32> {
        self.items.get_index_of(item).map(|number| number as u32)
    }

    pub(super) fn image(&self, item: u32, renaming: usize, group: &Group) -> u32 {
        let (start, own) = self.places[item as usize];
        self.images[start as usize + group.product(renaming, own.into())]
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.iter()
    }
}

impl<T> Index<u32> for Orbits<T> {
    type Output = T;

    fn index(&self, item: u32) -> &T {
        &self.items[item as usize]
    }
}
