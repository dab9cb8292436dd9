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

static LIBRARIES: &[Library] = libraries![
    "std/direction.spec",
    "std/matrix.spec",
    "std/seq.spec",
    "util/boolean.als",
    "util/graph.als",
    "util/integer.als",
    "util/natural.als",
    "util/ordering.als",
    "util/relation.als",
    "util/seqrel.als",
    "util/sequence.als",
    "util/sequniv.als",
    "util/ternary.als",
    "util/time.als",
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

/// Whether `text` has a word that [`INTEGER`] could answer to.
pub fn may_use_integer(text: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|it: char| !it.is_ascii_alphanumeric())
    }
    let lines = find(INTEGER, Dialect::Alloy).map(|library| library.text.lines());
    let declared = lines.into_iter().flatten().filter_map(|line| {
        let rest = line.strip_prefix("fun ").or(line.strip_prefix("pred "))?;
        words(rest).next()
    });
    let names: Vec<&str> = declared.chain(["integer"]).collect();
    words(text).any(|word| names.contains(&word))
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
