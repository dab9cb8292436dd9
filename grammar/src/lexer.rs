//! Cuts a file into tokens, for the filter, the error messages and the formatter.

use std::ops::Range;

use pest::unicode::{CURRENCY_SYMBOL, XID_CONTINUE, XID_START};

use crate::markdown::code_ranges;
use crate::words::{is_operator_word, is_reserved_word, is_temporal_word};

pub(crate) const PRIMES: [char; 4] = ['\'', '’', '‘', '′'];
pub(crate) const LINE_BREAKS: [char; 2] = ['\n', '\r'];
const BLANKS: [char; 7] = [' ', '\n', '\t', '\r', '\u{0C}', '\u{A0}', '\u{FEFF}'];
const PICTURE_QUOTES: &str = "\"\"\"";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    String,
    Picture,
    Symbol,
    Comment,
    /// Digits that run into a name.
    BadNumber,
    OpenString,
    OpenPicture,
    OpenComment,
    /// A character that means nothing.
    Stray,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// No code stands before it on its line.
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }

    pub fn is_prime(&self) -> bool {
        self.kind == Kind::Symbol && self.text.starts_with(PRIMES)
    }

    /// Whether it is a keyword of Alloy 6, or a word that `.spec` adds to expressions.
    pub fn is_keyword(&self) -> bool {
        is_reserved_word(self.text) || is_temporal_word(self.text) || is_operator_word(self.text)
    }

    /// The blanks and comments before it on its line, in bytes.
    pub fn column(&self, text: &str) -> usize {
        self.start - text[..self.start].rfind(LINE_BREAKS).map_or(0, |at| at + 1)
    }
}

/// Every token of the code in `text`, comments included.
pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut code_end = None;
    for range in code_ranges(text) {
        let mut rest = text[range.clone()].trim_start_matches(BLANKS);
        while let Some((kind, length)) = first_token(rest) {
            let start = range.end - rest.len();
            let is_code = kind != Kind::Comment;
            let starts_line =
                is_code && code_end.is_none_or(|end| text[end..start].contains(LINE_BREAKS));
            tokens.push(Token {
                kind,
                text: &rest[..length],
                start,
                starts_line,
            });
            if is_code {
                code_end = Some(start + length);
            }
            rest = rest[length..].trim_start_matches(BLANKS);
        }
    }
    tokens
}

/// Every token but the comments.
pub(crate) fn code_tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = tokens(text);
    tokens.retain(|token| token.kind != Kind::Comment);
    tokens
}

/// The kind and the length of the token that `text` starts with.
fn first_token(text: &str) -> Option<(Kind, usize)> {
    let first = text.chars().next()?;
    let word_length = || {
        text.find(|next| !continues_word(next))
            .unwrap_or(text.len())
    };
    let closed_by = |from: usize, end: &str| text[from..].find(end).map(|at| from + at + end.len());
    Some(match text.as_bytes() {
        [b'/', b'/', ..] | [b'-', b'-', ..] => {
            (Kind::Comment, text.find(LINE_BREAKS).unwrap_or(text.len()))
        }
        [b'/', b'*', rest @ ..] => {
            // As in Alloy, `/**/` opens a comment if a later `*/` can close it.
            let longest = rest.starts_with(b"*").then(|| closed_by(3, "*/")).flatten();
            longest
                .or_else(|| closed_by(2, "*/"))
                .map_or((Kind::OpenComment, text.len()), |end| (Kind::Comment, end))
        }
        [b'"', b'"', b'"', ..] => closed_by(3, PICTURE_QUOTES)
            .map_or((Kind::OpenPicture, text.len()), |end| (Kind::Picture, end)),
        [b'"', ..] => string(text),
        [b'0'..=b'9', ..] => {
            let length = word_length();
            (
                if is_number(&text[..length]) {
                    Kind::Number
                } else {
                    Kind::BadNumber
                },
                length,
            )
        }
        [b'<', b'=', b'>', ..] | [b'>', b'>', b'>', ..] => (Kind::Symbol, 3),
        [b'.', b'.', ..]
        | [b':', b':' | b'>', ..]
        | [b'=', b'>' | b'<', ..]
        | [b'-', b'>', ..]
        | [b'|', b'|', ..]
        | [b'+', b'+', ..]
        | [b'&', b'&', ..]
        | [b'<', b'=' | b':' | b'<', ..]
        | [b'>', b'>' | b'=', ..] => (Kind::Symbol, 2),
        _ if starts_word(first) => (Kind::Word, word_length()),
        _ if PRIMES.contains(&first) || "[]{}(),.:=-|+&<>!#*/%@^~;".contains(first) => {
            (Kind::Symbol, first.len_utf8())
        }
        _ => (Kind::Stray, first.len_utf8()),
    })
}

fn starts_word(first: char) -> bool {
    matches!(first, 'a'..='z' | 'A'..='Z' | '_' | '$')
        || !first.is_ascii() && (XID_START(first) || CURRENCY_SYMBOL(first))
}

fn continues_word(next: char) -> bool {
    starts_word(next) || matches!(next, '0'..='9' | '"') || !next.is_ascii() && XID_CONTINUE(next)
}

fn is_number(word: &str) -> bool {
    let (digits, radix) = digits_and_radix(word);
    !digits.is_empty()
        && digits
            .chars()
            .all(|digit| digit == '_' || digit.is_digit(radix))
}

pub(crate) fn digits_and_radix(number: &str) -> (&str, u32) {
    match number.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (number, 10),
    }
}

fn string(text: &str) -> (Kind, usize) {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'\n' | b'\r' => return (Kind::OpenString, at),
            b'"' if !is_escaped => return (Kind::String, at + 1),
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    (Kind::OpenString, text.len())
}
