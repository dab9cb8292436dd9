//! No model makes loading panic, hang or overflow the stack: neither damaged ones nor huge ones.
//!
//! `INVAR_FUZZ_ROUNDS` sets how many damaged models are tried.

use std::panic::catch_unwind;
use std::path::Path;

use invar::compiler::Loaded;
use invar::compiler::diagnostic::Severity;
use invar::compiler::resolve::load_indexed;
use itertools::Itertools;
use libtest_mimic::Trial;
use walkdir::WalkDir;

use crate::snapshots::Files;

const ROUNDS: u64 = 100;

/// Words that may take the place of a name, and of an operator.
const NAMES: &str = "none univ iden Int String this true deadlock bits min max range axis extent row next first sig$ 0 -1 \"a\" [] [[_]] {} (1..inf)";
const OPERATORS: &str = ". + - & ++ -> <: :> * .. << = in < and implies until ;";

fn load(path: &Path, text: String) -> Loaded {
    load_indexed(path, &Files([(path.to_owned(), text)].into())).0
}

/// `text` with some names and operators exchanged, so that it mostly still parses.
fn damaged(text: &str, random: &mut fastrand::Rng) -> String {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let code = text
        .lines()
        .map(|line| line.split("//").next().unwrap_or_default())
        .join("\n");
    let runs = code
        .chars()
        .chunk_by(|&it| (is_word(it), !is_word(it) && !it.is_whitespace()));
    let mut tokens: Vec<String> = runs.into_iter().map(|(_, run)| run.collect()).collect();
    let is_name = |token: &String| {
        token.starts_with(is_word)
            && !invar_grammar::parse(
                &format!("sig {token} {{}}"),
                Default::default(),
                Default::default(),
            )
            .module
            .items
            .is_empty()
    };
    let names = tokens
        .iter()
        .unique()
        .filter(|token| is_name(token))
        .cloned()
        .collect_vec();
    let places = tokens
        .iter()
        .positions(|token| names.contains(token) || OPERATORS.split(' ').contains(token.as_str()))
        .collect_vec();
    for at in random.choose_multiple(places, 3) {
        let pick = |random: &mut fastrand::Rng, words: &str| {
            random
                .choice(words.split(' ').collect_vec())
                .unwrap_or_default()
                .to_owned()
        };
        tokens[at] = match (names.contains(&tokens[at]), random.u8(..6)) {
            (false, _) => format!(" {} ", pick(random, OPERATORS)),
            (true, 0) => pick(random, NAMES),
            (true, 1) => format!("{}[{}]", pick(random, NAMES), tokens[at]),
            (true, 2) => format!(
                "{}{}",
                tokens[at],
                pick(random, "' $ $.fields.value [0] [none,none]")
            ),
            (true, _) => random.choice(&names).cloned().unwrap_or_default(),
        };
    }
    tokens.concat()
}

fn damaged_models() -> Vec<String> {
    let files = ["tests/models", "specs"]
        .into_iter()
        .flat_map(|folder| WalkDir::new(folder).sort_by_file_name());
    let paths = files.map(|entry| entry.expect("a readable folder").into_path());
    let paths = paths
        .filter(|path| {
            path.extension()
                .is_some_and(|it| it == "spec" || it == "als")
        })
        .collect_vec();
    let rounds = std::env::var("INVAR_FUZZ_ROUNDS")
        .map_or(ROUNDS, |rounds| rounds.parse().expect("a number"));
    let round = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let path = random.choice(&paths)?;
        let text = damaged(&std::fs::read_to_string(path).ok()?, &mut random);
        let is_sound = catch_unwind(|| {
            let loaded = load(path, text.clone());
            let spans = loaded.diagnostics.iter().flat_map(|it| {
                it.span
                    .into_iter()
                    .chain(it.labels.iter().map(|label| label.span))
            });
            let has_errors = loaded
                .diagnostics
                .iter()
                .any(|it| it.severity == Severity::Error);
            loaded.model.is_some() != has_errors && { spans }
                .all(|span| loaded.sources[span.file].text.get(span.range()).is_some())
        });
        (!is_sound.unwrap_or(false))
            .then(|| format!("seed {seed}, from {}:\n{text}", path.display()))
    };
    (0..rounds).filter_map(round).take(3).collect()
}

/// Each model, with a part of the error that it gets, if any. A naive reading of each would not end.
fn huge_models() -> Vec<String> {
    let lines = |count: usize, line: &dyn Fn(usize) -> String| (0..count).map(line).join("\n");
    let overloaded =
        "sig A { f: A + B } sig B { f: A + B } fun g[x: A]: A { x } fun g[x: B]: B { x }";
    let cases = [
        (
            format!("{overloaded} run {{ some A{} }}", ".f".repeat(60)),
            Some("ambiguous"),
        ),
        (
            format!("{overloaded} run {{ some A{} }}", ".g".repeat(500)),
            None,
        ),
        (
            format!("sig A {{}} run {{ some A{} }}", " + A".repeat(9_000)),
            None,
        ),
        (
            format!("sig A {{}} run {{ some A{} }}", " -> A".repeat(40)),
            Some("at most 30 columns"),
        ),
        (
            format!(
                "sig A, B, C {{}} run {{ some A{} }}",
                " -> (A + B + C)".repeat(20)
            ),
            None,
        ),
        (
            format!(
                "let twice[x] = x + x run {{ some {}univ{} }}",
                "twice[".repeat(60),
                "]".repeat(60)
            ),
            Some("expand to more"),
        ),
        (
            lines(2_000, &|n| format!("const C{n} = C{} + 1", n + 1)) + " const C2000 = 0",
            None,
        ),
        (
            lines(2_000, &|n| format!("sig S{n} extends S{} {{}}", n + 1)) + " sig S2000 {}",
            None,
        ),
    ];
    let faults = cases.into_iter().filter_map(|(text, wanted)| {
        let start = text[..80].to_owned();
        let error = load(Path::new("huge.spec"), text)
            .diagnostics
            .into_iter()
            .find(|it| it.severity == Severity::Error);
        let is_as_wanted = match (&error, wanted) {
            (Some(error), Some(wanted)) => error.message.contains(wanted),
            (error, wanted) => error.is_none() && wanted.is_none(),
        };
        (!is_as_wanted).then(|| format!("{start}… should give {wanted:?}, not {error:?}"))
    });
    faults.collect()
}

pub fn trials() -> [Trial; 2] {
    [
        crate::trial("loading/damaged".into(), damaged_models),
        crate::trial("loading/huge".into(), huge_models),
    ]
}
