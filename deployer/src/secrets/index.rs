//! A set of texts that can be searched for all at once. Unlike an automaton it grows without being rebuilt, and takes
//! little more memory than the texts.

use std::collections::{BTreeSet, HashSet};
use std::ops::{Bound, Range};

/// From this many bytes on, a value is not part of another word by chance.
pub const LONG: usize = 6;

#[derive(Default)]
pub struct Index {
    long: BTreeSet<Box<[u8]>>,
    /// How the long values start, which rules out most places in one step.
    starts: HashSet<[u8; LONG]>,
    short: HashSet<Box<[u8]>>,
}

impl Index {
    pub fn is_empty(&self) -> bool {
        self.long.is_empty() && self.short.is_empty()
    }

    pub fn insert(&mut self, text: &str) {
        let bytes = text.as_bytes();
        if let Some(start) = bytes.first_chunk() {
            self.starts.insert(*start);
            self.long.insert(bytes.into());
        } else {
            self.short.insert(bytes.into());
        }
    }

    /// The longest match at each place, so matches may overlap.
    pub fn find(&self, text: &[u8], short_too: bool) -> Vec<Range<usize>> {
        let short_too = short_too && !self.short.is_empty();
        let match_at = |start| {
            let long = self.longest_prefix(text.get(start..)?).map(|length| start..start + length);
            long.or_else(|| short_too.then(|| self.word_at(text, start)).flatten())
        };
        (0..text.len()).filter_map(match_at).collect()
    }

    fn longest_prefix(&self, mut text: &[u8]) -> Option<usize> {
        while self.starts.contains(text.first_chunk::<LONG>()?) {
            // A prefix sorts before the text, so the nearest value below is one, or shows how long one can be.
            let below = self.long.range::<[u8], _>((Bound::Unbounded, Bound::Included(text))).next_back()?;
            let shared = below.iter().zip(text).take_while(|(left, right)| left == right).count();
            if shared == below.len() {
                return Some(shared);
            }
            text = text.get(..shared)?;
        }
        None
    }

    fn word_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let is_letter = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let inside_word = |at: usize| at > 0 && is_letter(at - 1) && is_letter(at);
        if inside_word(start) {
            return None;
        }
        let mut words = (1..LONG).rev().map(|length| start..start + length).filter(|word| !inside_word(word.end));
        words.find(|word| text.get(word.clone()).is_some_and(|word| self.short.contains(word)))
    }
}
