//! Parses a file one paragraph at a time, so that an error costs only its own paragraph.

use pest::Parser;
use pest::iterators::Pair;

use crate::ast::{Dialect, Expr, Module};
use crate::build::Builder;
use crate::error::{Stop, SyntaxError, wanted};
use crate::filter::{Filtered, filter};
use crate::lexer::{Token, code_tokens};
use crate::{FileId, Span, with_deep_stack};

pub(crate) use generated::{Grammar, Rule};

mod generated {
    #[derive(pest_derive::Parser)]
    #[grammar = "invar.pest"]
    pub struct Grammar;
}

/// The deepest syntax tree; a chain such as `a + b + c` is one level for each operator.
pub const MAX_DEPTH: usize = 10_000;

const MAX_ERRORS: usize = 20;
const MAX_FILE_BYTES: usize = 64 << 20;

/// A module, without the paragraphs that have errors.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub module: Module,
    pub errors: Vec<SyntaxError>,
}

/// Parses a file. Spans are byte offsets into `text` as given, be it Markdown or begun by a byte-order mark.
pub fn parse(text: &str, file: FileId, dialect: Dialect) -> Parsed {
    let mut module = Module {
        dialect,
        ..Module::default()
    };
    let errors = match Source::new(text, file, &module) {
        Ok(source) => with_deep_stack(|| source.read_paragraphs(&mut module)),
        Err(error) => vec![error],
    };
    Parsed { module, errors }
}

/// Parses one expression as if it stood in the module `within`.
pub fn parse_expression(text: &str, file: FileId, within: &Module) -> Result<Expr, SyntaxError> {
    let source = Source::new(text, file, within)?;
    with_deep_stack(|| {
        let (pair, builder) = source.read(Rule::an_expr, 0)?;
        let next = source.token_at(builder.span(&pair).end as usize);
        if next < source.tokens.len() {
            return Err(source.stop(0, next).explain("the end of the expression"));
        }
        builder.expr(pair)
    })
}

/// A file that is ready for the grammar.
pub(crate) struct Source<'a> {
    pub text: &'a str,
    pub file: FileId,
    pub dialect: Dialect,
    pub tokens: Vec<Token<'a>>,
    pub filtered: Filtered,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, file: FileId, within: &Module) -> Result<Self, SyntaxError> {
        if text.len() > MAX_FILE_BYTES {
            let message = format!("this file is larger than {} MiB", MAX_FILE_BYTES >> 20);
            return Err(SyntaxError::new(Span::start_of(file), message));
        }
        let tokens = code_tokens(text);
        let mut depth = 0_usize;
        for token in &tokens {
            depth =
                (depth + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
            if depth > MAX_DEPTH {
                return Err(SyntaxError::too_deep(Span::new(file, token.range())));
            }
        }
        let filtered = filter(&tokens, within);
        Ok(Self {
            text,
            file,
            dialect: within.dialect,
            tokens,
            filtered,
        })
    }

    /// The index of the first token at or after a byte offset.
    pub fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.start < offset)
    }

    fn read_paragraphs(&self, module: &mut Module) -> Vec<SyntaxError> {
        let mut errors = Vec::new();
        let mut first = 0;
        while first < self.tokens.len() && errors.len() < MAX_ERRORS {
            first = match self.read(Rule::paragraph, first) {
                Ok((pair, builder)) => {
                    let end = builder.span(&pair).end;
                    errors.extend(builder.paragraph(pair, module).err());
                    self.token_at(end as usize)
                }
                Err(error) => {
                    let stop = self.token_at(error.span.start as usize);
                    errors.push(error);
                    self.next_paragraph(first, stop)
                }
            };
        }
        errors
    }

    /// Matches `rule` from the token `first` on.
    pub fn read(
        &self,
        rule: Rule,
        first: usize,
    ) -> Result<(Pair<'_, Rule>, Builder<'_>), SyntaxError> {
        let start = self.tokens.get(first).map_or(0..0, Token::range);
        let from = self.filtered.place_of(start.start);
        // Running out of stack is the only way for the grammar to fail.
        let mut pairs = Grammar::parse(rule, &self.filtered.text[from..])
            .map_err(|_| SyntaxError::too_deep(Span::new(self.file, start)))?;
        let builder = Builder::new(self, from);
        if let Some((wanted, pair)) = pairs
            .clone()
            .flatten()
            .find_map(|pair| Some((wanted(pair.as_rule())?, pair)))
        {
            let stop = self.token_at(builder.span(&pair).start as usize);
            return Err(self.stop(first, stop).explain(wanted));
        }
        Ok((pairs.next().expect("the rule makes a pair"), builder))
    }

    fn stop(&self, first: usize, stop: usize) -> Stop<'_> {
        Stop {
            file: self.file,
            is_alloy: self.dialect == Dialect::Alloy,
            read: &self.tokens[first..stop],
            unread: &self.tokens[stop..],
        }
    }

    /// Where to go on after an error: at a paragraph's first word, no further right than the broken one.
    fn next_paragraph(&self, broken: usize, stop: usize) -> usize {
        let column = self.tokens[broken].column(self.text);
        let resumes = |token: &Token| {
            let rest = || &self.filtered.text[self.filtered.place_of(token.start)..];
            token.starts_line
                && token.column(self.text) <= column
                && Grammar::parse(Rule::paragraph_start, rest()).is_ok()
        };
        (stop.max(broken + 1)..self.tokens.len())
            .find(|&index| resumes(&self.tokens[index]))
            .unwrap_or(self.tokens.len())
    }
}
