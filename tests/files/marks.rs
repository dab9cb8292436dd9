//! The comments in which a model says what to expect of it.

use std::ops::RangeInclusive;

/// `//~ key: value` is about its own line, `//~^` about the line above, and `//!` about the file.
pub struct Mark {
    pub line: Option<usize>,
    pub key: String,
    pub value: String,
}

pub struct Marks(pub Vec<Mark>);

const FILE_KEYS: [&str; 6] = [
    "backends",
    "set",
    "exact-ints",
    "explore",
    "no warnings",
    "skip",
];
const LINE_KEYS: [&str; 11] = [
    "error",
    "warning",
    "why",
    "backends",
    "report",
    "failed",
    "unknown",
    "fault",
    "vacuous",
    "complete",
    "incomplete",
];

impl Marks {
    pub fn of(text: &str) -> Result<Self, String> {
        let mut marks = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let about_file = line.strip_prefix("//!").map(|mark| (None, mark));
            let about_lines = line.split("//~").skip(1).map(|mark| {
                let rest = mark.trim_start_matches('^');
                (Some(number - (mark.len() - rest.len())), rest)
            });
            for (line, mark) in about_file.into_iter().chain(about_lines) {
                let (key, value) = mark.split_once(':').unwrap_or((mark, ""));
                if !(if line.is_none() {
                    &FILE_KEYS[..]
                } else {
                    &LINE_KEYS[..]
                })
                .contains(&key.trim())
                {
                    return Err(format!("line {number}: there is no mark `{}`", key.trim()));
                }
                marks.push(Mark {
                    line,
                    key: key.trim().into(),
                    value: value.trim().into(),
                });
            }
        }
        Ok(Self(marks))
    }

    pub fn on_file(&self, key: &'static str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |mark| mark.line.is_none() && mark.key == key)
            .map(|mark| mark.value.as_str())
    }

    pub fn on_lines(
        &self,
        lines: &RangeInclusive<usize>,
        key: &'static str,
    ) -> impl Iterator<Item = &str> {
        let is_within = move |mark: &&Mark| {
            mark.key == key && mark.line.is_some_and(|line| lines.contains(&line))
        };
        self.0
            .iter()
            .filter(is_within)
            .map(|mark| mark.value.as_str())
    }
}
