//! Leaves out the library functions that a model never names, since parsing them all would be most
//! of a small model's run.
//!
//! It relies on how the libraries are laid out: a function starts in the first column with `fun` or
//! `pred`, and its other lines are indented, but for a closing brace.

use std::ops::Range;

use rustc_hash::FxHashSet;

/// The names that may be asked for.
pub enum Mentions {
    /// As in an editor.
    Everything,
    Words(FxHashSet<Box<str>>),
}

/// A library's text, with blanks in place of the functions that are not needed.
pub struct Abridged {
    pub text: String,
    /// The names of those functions.
    pub left_out: Vec<&'static str>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
        .filter(|word| !word.is_empty())
}

/// The paragraphs of a library without its comment lines, each with its name if it is a function.
fn paragraphs(text: &'static str) -> Vec<(Option<&'static str>, Range<usize>)> {
    let mut paragraphs: Vec<(_, Range<usize>)> = Vec::new();
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let range = end..end + line.len();
        end = range.end;
        match paragraphs.last_mut() {
            Some((_, whole)) if line.starts_with([' ', '}']) => whole.end = end,
            _ if line.starts_with("//") => {}
            _ => {
                let heading = line.strip_prefix("fun ").or(line.strip_prefix("pred "));
                paragraphs.push((heading.and_then(|it| words(it).next()), range));
            }
        }
    }
    paragraphs
}

impl Mentions {
    pub fn note(&mut self, text: &str) {
        if let Self::Words(known) = self {
            for word in words(text) {
                if !known.contains(word) {
                    known.insert(word.into());
                }
            }
        }
    }

    fn has(&self, name: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Words(known) => known.contains(name),
        }
    }

    /// Keeps what has been mentioned so far, and notes what that mentions in turn.
    pub fn abridge(&mut self, library: &'static str) -> Abridged {
        let (mut text, mut unneeded) = (" ".repeat(library.len()), paragraphs(library));
        while let Some(needed) = unneeded
            .iter()
            .position(|(name, _)| name.is_none_or(|name| self.has(name)))
        {
            let (_, range) = unneeded.swap_remove(needed);
            self.note(&library[range.clone()]);
            text.replace_range(range.clone(), &library[range]);
        }
        let left_out = unneeded.into_iter().filter_map(|(name, _)| name).collect();
        Abridged { text, left_out }
    }
}
