//! The modules inside Invar.

use invar_grammar::Dialect;

pub const INTEGER: &str = "util/integer";
pub const ORDERING: &str = "util/ordering";
pub const SEQUNIV: &str = "util/sequniv";
/// Takes the place of [`SEQUNIV`] in `.spec` files.
pub const SEQ: &str = "std/seq";

pub struct Library {
    pub path: &'static str,
    pub text: &'static str,
}

impl Library {
    pub fn name(&self) -> &'static str {
        self.path
            .split_once('.')
            .map_or(self.path, |(name, _)| name)
    }
}

macro_rules! libraries {
    ($($path:literal,)*) => {
        &[$(Library { path: $path, text: include_str!(concat!("../../lib/", $path)) }),*]
    };
}

/// Each stands before those that it opens.
pub static LIBRARIES: &[Library] = libraries![
    "std/matrix.spec",
    "std/direction.spec",
    "std/seq.spec",
    "util/boolean.als",
    "util/graph.als",
    "util/natural.als",
    "util/relation.als",
    "util/seqrel.als",
    "util/sequence.als",
    "util/sequniv.als",
    "util/ternary.als",
    "util/time.als",
    "util/ordering.als",
    "util/integer.als",
];

pub fn find(name: &str, opener: Dialect) -> Option<&'static Library> {
    let name = if name == SEQUNIV && opener == Dialect::Spec {
        SEQ
    } else {
        name
    };
    LIBRARIES.iter().find(|library| library.name() == name)
}

/// The modules that can be opened from anywhere.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    LIBRARIES.iter().map(Library::name)
}

/// Whether the library is opened unasked. A file sees only the one made for its own dialect.
pub fn is_implicit(name: &str) -> bool {
    [INTEGER, SEQUNIV, SEQ].contains(&name)
}

/// A library with a function, predicate or signature of this name, to suggest.
pub fn declaring(name: &str, is_spec: bool) -> Option<&'static str> {
    let declares = |line: &str| {
        let words: Vec<_> = line
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .filter(|it| !it.is_empty())
            .collect();
        matches!(words[..], ["fun" | "pred" | "enum" | "sig", word, ..] | ["one" | "abstract", "sig", word, ..] if word == name)
    };
    let offered = LIBRARIES
        .iter()
        .filter(|it| !is_implicit(it.name()) && (is_spec || it.path.ends_with(".als")));
    let mut found = offered
        .filter(|library| library.text.lines().any(declares))
        .map(Library::name);
    found
        .clone()
        .find(|&name| name == ORDERING)
        .or(found.next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_stands_before_those_that_it_opens() {
        for (at, library) in LIBRARIES.iter().enumerate() {
            let words: Vec<_> = library.text.split([' ', '\n', '[']).collect();
            for earlier in &LIBRARIES[..at] {
                let opens = words.windows(2).any(|it| it == ["open", earlier.name()]);
                assert!(!opens, "{} opens {}", library.path, earlier.path);
            }
        }
    }
}
