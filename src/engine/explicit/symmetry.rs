//! The images of a global state under the renamings of like nodes. A search keeps only the least.

use smallvec::SmallVec;

use super::automata::Automata;
use super::scope::Scope;
use super::space::Space;
use super::state::{CRASHED, Key, State, Words};

impl Space {
    /// The least image of `state`, and the renaming that gives it.
    pub(super) fn canonical(&self, state: State) -> (State, usize) {
        let renamings = self.automata.scope.group.len();
        if renamings == 1 {
            return (state, 0);
        }
        let (mut least, mut ties): (Key, SmallVec<[usize; 8]>) =
            (state.key.clone(), [0][..].into());
        let mut key = state.key.clone();
        for renaming in 1..renamings {
            self.rename_key(&state.key, renaming, &mut key);
            if key < least {
                least.copy_from_slice(&key);
                ties.clear();
            }
            ties.extend((key == least).then_some(renaming));
        }
        let images = ties.into_iter().map(|it| (self.renamed_words(&state.words, it), it));
        let (words, renaming) = images.min().expect("some image is least");
        (State { key: least, words }, renaming)
    }

    pub(super) fn image(&self, state: &State, renaming: usize) -> State {
        let mut key = state.key.clone();
        self.rename_key(&state.key, renaming, &mut key);
        State { key, words: self.renamed_words(&state.words, renaming) }
    }

    fn rename_key(&self, key: &[u32], renaming: usize, image: &mut [u32]) {
        let Automata { scope: Scope { group, .. }, locals, .. } = &self.automata;
        for (node, &local) in group.renamings[renaming].0.iter().zip(key) {
            image[node.index()] =
                if local == CRASHED { local } else { locals.image(local, renaming, group) };
        }
    }

    fn renamed_words(&self, words: &Words, renaming: usize) -> Words {
        let (Automata { scope, tokens, .. }, counting) = (&self.automata, self.counting);
        if renaming == 0 {
            return words.clone();
        }
        counting.mapped(words, |token| tokens.image(token, renaming, &scope.group))
    }
}
