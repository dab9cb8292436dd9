//! Cuts a file into tokens, with the grammar's `tokens` rule.

use std::ops::Range;

use pest::Parser;

use crate::markdown::code_ranges;
use crate::parser::{Grammar, Rule};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    /// One of the alternatives of the grammar's `token` rule.
    pub kind: Rule,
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
        self.kind == Rule::symbol && self.text.starts_with(PRIMES)
    }

    pub fn is_keyword(&self) -> bool {
        self.kind == Rule::word && Grammar::parse(Rule::name, self.text).is_err()
    }

    /// The blanks and comments before it on its line, in bytes.
    pub fn column(&self, text: &str) -> usize {
        self.start - text[..self.start].rfind(LINE_BREAKS).map_or(0, |at| at + 1)
    }
}

pub(crate) const PRIMES: [char; 4] = ['\'', '’', '‘', '′'];
pub(crate) const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// Every token of the code in `text`, comments included.
pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut code_end = None;
    for range in code_ranges(text) {
        let pairs = Grammar::parse(Rule::tokens, &text[range.clone()])
            .expect("any text is a list of tokens");
        for pair in pairs.flat_map(|all| all.into_inner()) {
            let start = range.start + pair.as_span().start();
            let is_code = pair.as_rule() != Rule::comment;
            let starts_line =
                is_code && code_end.is_none_or(|end| text[end..start].contains(LINE_BREAKS));
            let token = Token {
                kind: pair.as_rule(),
                text: pair.as_str(),
                start,
                starts_line,
            };
            if is_code {
                code_end = Some(token.end());
            }
            tokens.push(token);
        }
    }
    tokens
}

/// Every token but the comments.
pub(crate) fn code_tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = tokens(text);
    tokens.retain(|token| token.kind != Rule::comment);
    tokens
}
