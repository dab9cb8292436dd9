//! How much code each term takes, and which terms get a function of their own.

use crate::word::{Term, Word, Words};

/// A term with several users is remembered if it is dearer than this.
const WORTH_REMEMBERING: u32 = 60;
const LONGEST_EXPRESSION: u32 = 600;
/// What a call of a term's function takes.
const CALL: u32 = 6;
/// A program of up to this many terms computes each in place the first time.
const FEW_TERMS: usize = 3000;

pub struct Sizes {
    /// The instructions in and below each term, up to the terms with functions.
    inline: Vec<u32>,
    /// The instructions in and below each term if nothing were shared, saturating.
    total: Vec<u32>,
    outlined: Vec<bool>,
    pub is_small: bool,
}

/// The instructions for a term itself.
pub fn own_size(words: &Words, word: Word) -> u32 {
    let entry = &words[word];
    match &entry.term {
        Term::Constant(_) => 0,
        Term::All | Term::Any | Term::Pick => entry.args.len() as u32,
        Term::Slices(slices, _) => 2 * slices.len() as u32,
        Term::Exists(..) => 64,
        _ => 1,
    }
}

impl Sizes {
    pub fn new(words: &Words, roots: impl IntoIterator<Item = Word>) -> Self {
        let count = words.all_words().len();
        let mut uses = vec![0u32; count];
        roots.into_iter().for_each(|root| uses[root.index()] += 1);
        let mut terms = 0;
        for word in words.all_words().rev() {
            if uses[word.index()] > 0 {
                terms += 1;
                // A user inside a loop counts as several.
                words[word].args.iter().for_each(|&arg| {
                    uses[arg.index()] += if words[arg].level < words[word].level {
                        2
                    } else {
                        1
                    }
                });
            }
        }
        let mut sizes = Self {
            inline: vec![0; count],
            total: vec![0; count],
            outlined: vec![false; count],
            is_small: terms <= FEW_TERMS,
        };
        for word in words.all_words().filter(|word| uses[word.index()] > 0) {
            let (own, args) = (own_size(words, word), &words[word].args);
            let inline = args
                .iter()
                .fold(own, |sum, &arg| sum.saturating_add(sizes.at_use(arg)));
            sizes.total[word.index()] = args
                .iter()
                .fold(own, |sum, &arg| sum.saturating_add(sizes.total(arg)));
            sizes.inline[word.index()] = inline;
            sizes.outlined[word.index()] = inline
                > if uses[word.index()] > 1 {
                    WORTH_REMEMBERING
                } else {
                    LONGEST_EXPRESSION
                };
        }
        sizes
    }

    pub fn is_outlined(&self, word: Word) -> bool {
        self.outlined[word.index()]
    }

    /// The instructions that a use of the term adds to a function.
    pub fn at_use(&self, word: Word) -> u32 {
        if self.is_outlined(word) {
            CALL
        } else {
            self.inline[word.index()]
        }
    }

    pub fn total(&self, word: Word) -> u32 {
        self.total[word.index()]
    }
}
