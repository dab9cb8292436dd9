//! Alloy models inside Markdown: the code is what stands in the `alloy` fences.

use std::ops::Range;

use crate::lexer::LINE_BREAKS;

const FENCE: &str = "```";
const OPENING_FENCE: &str = "```alloy";

/// The byte ranges of `text` that hold code: the fenced blocks of Markdown, else all of it.
pub(crate) fn code_ranges(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    let mut open = None;
    let mut offset = 0;
    for line in text.split_inclusive(LINE_BREAKS) {
        match open {
            None if line.trim_start_matches('\u{FEFF}').trim_end() == OPENING_FENCE => {
                let end = offset + line.len();
                open = Some(end + usize::from(text.as_bytes()[end - 1..].starts_with(b"\r\n")));
            }
            Some(start) if line.starts_with(FENCE) => {
                blocks.push(start..offset);
                open = None;
            }
            _ => {}
        }
        offset += line.len();
    }
    blocks.extend(open.map(|start| start..text.len()));
    match blocks.first() {
        Some(first) if !ends_in_comment(&text[..first.start]) => blocks,
        _ => std::iter::once(0..text.len()).collect(),
    }
}

/// A plain model may quote a fence in a comment; Markdown with front matter never does.
fn ends_in_comment(text: &str) -> bool {
    let front_matter = text
        .split(LINE_BREAKS)
        .next()
        .is_some_and(|line| line.trim_start_matches('\u{FEFF}') == "---");
    !front_matter && text.rfind("/*") > text.rfind("*/")
}
