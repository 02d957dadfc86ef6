//! A state of the whole network: a local state for each node, and a count for each token.

use smallvec::SmallVec;

/// In place of the local state of a node that has crashed.
pub(super) const CRASHED: u32 = u32::MAX;

pub(super) type Key = SmallVec<[u32; 8]>;
pub(super) type Words = SmallVec<[u64; 8]>;

#[derive(Clone, Debug)]
pub(super) struct State {
    /// The local state of each node, the numbers of losses and of restarts, and then the
    /// [`Links`](super::links::Links).
    pub(super) key: Key,
    /// A field for each token, as [`Counting`] lays them out. Those past the end are 0.
    pub(super) words: Words,
}

/// How tokens are counted. A field has its count in unary, so that one count is at least another
/// if it has all its bits. With a cap of 2, the fields 000, 001, 011 and 111 stand for none, one,
/// two and *many*, which a receipt leaves as it is.
///
/// A search for loops has one more bit above those, which says that the token is *owed*: it has
/// been sent since the last step that could have received it, so a fair run must yet deliver it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counting {
    pub(super) cap: u32,
    /// A field has `1 << shift` bits.
    shift: u32,
    many: u64,
    owed: u64,
    /// The bits of a word of which a state that covers another may have more, and may have fewer.
    more: u64,
    fewer: u64,
}

impl Counting {
    /// The largest cap, with which a field fills a word.
    pub(super) const MOST: u32 = 62;

    /// If it `is_strict`, a state covers only those with the same counts.
    pub(super) fn new(cap: u32, has_owed: bool, is_strict: bool) -> Self {
        let width = (cap + 1 + u32::from(has_owed)).next_power_of_two();
        let (many, owed) = ((1 << (cap + 1)) - 1, u64::from(has_owed) << (cap + 1));
        let spread = |field: u64| (0..64).step_by(width as usize).map(|at| field << at).sum();
        let more = if is_strict { 0 } else { spread(many) };
        Self { cap, shift: width.ilog2(), many, owed, more, fewer: spread(owed) }
    }

    pub(super) fn is_strict(self) -> bool {
        self.more == 0
    }

    fn place(self, token: u32) -> (usize, u32) {
        let bit = token << self.shift;
        (bit as usize / 64, bit % 64)
    }

    pub(super) fn field(self, words: &[u64], token: u32) -> u64 {
        let (word, bit) = self.place(token);
        words.get(word).map_or(0, |word| word >> bit & (self.many | self.owed))
    }

    pub(super) fn set(self, words: &mut Words, token: u32, field: u64) {
        let (word, bit) = self.place(token);
        if word >= words.len() {
            words.resize(word + 1, 0);
        }
        words[word] = words[word] & !((self.many | self.owed) << bit) | field << bit;
    }

    /// The tokens that have a count, in order.
    pub(super) fn tokens(self, words: &[u64]) -> impl Iterator<Item = u32> {
        words.iter().zip(0..).flat_map(move |(word, at)| {
            let mut rest = *word;
            std::iter::from_fn(move || {
                let bit = (rest != 0).then(|| rest.trailing_zeros())?;
                rest &= !((self.many | self.owed) << bit);
                Some((at * 64 + bit) >> self.shift)
            })
        })
    }

    /// The same counts, each for the token that `image` makes of its own.
    pub(super) fn mapped(self, words: &[u64], image: impl Fn(u32) -> u32) -> Words {
        let mut mapped = Words::new();
        for token in self.tokens(words) {
            let (word, bit) = self.place(image(token));
            if word >= mapped.len() {
                mapped.resize(word + 1, 0);
            }
            mapped[word] |= self.field(words, token) << bit;
        }
        mapped
    }

    pub(super) fn has(self, words: &[u64], token: u32) -> bool {
        self.field(words, token) != 0
    }

    pub(super) fn has_all(self, words: &[u64], tokens: &[u32]) -> bool {
        tokens.iter().all(|token| self.has(words, *token))
    }

    /// The count, which is `cap + 1` for many.
    pub(super) fn count(self, words: &[u64], token: u32) -> u32 {
        (self.field(words, token) & self.many).count_ones()
    }

    pub(super) fn has_many(self, words: &[u64], token: u32) -> bool {
        self.field(words, token) & self.many == self.many
    }

    pub(super) fn is_owed(self, words: &[u64], token: u32) -> bool {
        self.field(words, token) & self.owed != 0
    }

    pub(super) fn send(self, words: &mut Words, token: u32) {
        self.set(words, token, (self.field(words, token) << 1 | 1) & self.many | self.owed);
    }

    /// Adds a copy that need never arrive.
    pub(super) fn send_lossy(self, words: &mut Words, token: u32) {
        self.set(words, token, (self.field(words, token) << 1 | 1) & self.many);
    }

    /// Adds a copy, or takes one, where each copy is owed a step of its own. More copies then do not
    /// cover fewer, so the count is not in unary: a field has only the last of its bits, or all for many.
    pub(super) fn shift_exactly(self, words: &mut Words, token: u32, adds: bool) {
        let count = self.field(words, token) & self.many;
        let count = match (adds, count) {
            _ if count == self.many => count,
            (true, 0) => 1,
            (true, _) => count << 1,
            (false, _) => count >> 1,
        };
        let count = if count >> self.cap == 0 { count } else { self.many };
        // Of many, the last may be the one that was taken.
        let is_owed = adds || count != 0 && count != self.many;
        self.set(words, token, count | if is_owed { self.owed } else { 0 });
    }

    pub(super) fn make_many(self, words: &mut Words, token: u32) {
        self.set(words, token, self.field(words, token) | self.many);
    }

    pub(super) fn receive(self, words: &mut Words, token: u32) {
        let count = self.field(words, token) & self.many;
        self.set(words, token, if count == self.many { count } else { count >> 1 });
    }

    pub(super) fn discharge(self, words: &mut Words, token: u32) {
        self.set(words, token, self.field(words, token) & self.many);
    }

    /// Whether a state with the words `one` can do all that one with `other` can: it has no fewer
    /// messages, and owes no more.
    pub(super) fn covers(self, one: &[u64], other: &[u64]) -> bool {
        let fits =
            |one: u64, other: u64| (one ^ other) & !(one & self.more | other & self.fewer) == 0;
        let shared = one.len().min(other.len());
        one.iter().zip(other).all(|(one, other)| fits(*one, *other))
            && one[shared..].iter().all(|one| fits(*one, 0))
            && other[shared..].iter().all(|other| fits(0, *other))
    }
}
