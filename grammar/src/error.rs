//! Syntax errors, worded for the person who wrote the model.

use crate::lexer::{Kind, Token};
use crate::parser::{MAX_DEPTH, Rule};
use crate::{FileId, Span};

/// A fault in the text of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
    /// Another place that explains the fault, such as the bracket that was never closed.
    pub related: Option<(Span, String)>,
    pub help: Option<String>,
}

impl SyntaxError {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span,
            related: None,
            help: None,
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(crate) fn too_deep(span: Span) -> Self {
        Self::new(span, format!("this expression is nested more than {MAX_DEPTH} levels deep"))
            .help("each bracket and each operator of a chain is a level; split it into functions or facts")
    }
}

pub(crate) const SPEC_ONLY: &str = "this is `.spec` syntax; rename the file to `.spec` to use it";

/// What a `want_` rule of the grammar stands for; `None` for any other rule.
pub(crate) fn wanted(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::want_paragraph => "a declaration or a command",
        Rule::want_sig => "`sig`",
        Rule::want_trans => "`trans`",
        Rule::want_name => "a name",
        Rule::want_expr => "an expression",
        Rule::want_number => "a number",
        Rule::want_block => "a body in braces",
        Rule::want_body => "`|` or `{` before the body",
        Rule::want_fields => "`{`",
        Rule::want_result => "`:` and the type of the function's result",
        Rule::want_shape => "the matrix's sizes in brackets, or `=` and a picture",
        Rule::want_target => "a name or a formula in braces",
        Rule::want_subject => "the signature that this scope is for",
        Rule::want_colon => "`:` and a type",
        Rule::want_equals => "`=`",
        Rule::want_paren => "`)`",
        Rule::want_bracket => "`]`",
        Rule::want_brace => "`}`",
        Rule::want_comma_or_brace => "`,` or `}`",
        _ => return None,
    })
}

/// The place where a paragraph stopped making sense.
pub(crate) struct Stop<'a> {
    pub file: FileId,
    pub is_alloy: bool,
    /// The paragraph's tokens up to the stop.
    pub read: &'a [Token<'a>],
    /// The rest of the file.
    pub unread: &'a [Token<'a>],
}

impl Stop<'_> {
    pub fn explain(&self, wanted: &str) -> SyntaxError {
        let mut error = match self.unread.first() {
            Some(found) => {
                if let Some(error) = self
                    .bad_token(found)
                    .or_else(|| self.keyword_as_name(found, wanted))
                {
                    return error;
                }
                let mut error = self.error(
                    found,
                    format!("expected {wanted}, found {}", describe(found)),
                );
                error.help = self.advice(found, wanted).map(str::to_owned);
                error
            }
            None => {
                let span = Span::new(self.file, self.read.last().map_or(0..0, Token::range));
                SyntaxError::new(span, format!("expected {wanted}, but the text ends here"))
            }
        };
        if wanted.ends_with(['`']) && wanted.contains([')', ']', '}']) {
            error.related = self.open_bracket().map(|open| {
                (
                    Span::new(self.file, open.range()),
                    format!("this `{}` is still open", open.text),
                )
            });
        }
        error
    }

    fn error(&self, token: &Token, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(Span::new(self.file, token.range()), message)
    }

    fn bad_token(&self, token: &Token) -> Option<SyntaxError> {
        let opening = |length, message| {
            SyntaxError::new(
                Span::new(self.file, token.start..token.start + length),
                message,
            )
        };
        Some(match token.kind {
            Kind::BadNumber => self.error(
                token,
                format!("a name cannot start with a digit: `{}`", token.text),
            ),
            Kind::OpenString => self.error(token, "this string has no closing `\"` on its line"),
            Kind::OpenPicture => opening(3, "this picture has no closing `\"\"\"`"),
            Kind::OpenComment => opening(2, "this comment has no closing `*/`"),
            Kind::Stray => {
                let shown: String = token.text.chars().flat_map(char::escape_debug).collect();
                let error = self.error(
                    token,
                    format!("the character `{shown}` has no meaning here"),
                );
                match plain_spelling(token.text) {
                    Some(plain) => error.help(format!("write `{plain}`")),
                    None => error,
                }
            }
            _ => return None,
        })
    }

    fn keyword_as_name(&self, found: &Token, wanted: &str) -> Option<SyntaxError> {
        let declares = self.unread.get(1).is_some_and(|next| next.text == ":");
        let keyword = match self.read.last() {
            Some(last) if found.text == ":" && last.is_keyword() => last,
            _ if found.is_keyword() && (declares || wanted == "a name" && !found.starts_line) => {
                found
            }
            _ => return None,
        };
        Some(
            self.error(
                keyword,
                format!("`{}` is a keyword, so it cannot be a name", keyword.text),
            )
            .help("choose another name"),
        )
    }

    fn advice(&self, found: &Token, wanted: &str) -> Option<&'static str> {
        let last = self.read.last().map_or("", |token| token.text);
        let first = self.read.first().map_or("", |token| token.text);
        Some(match (last, found.text) {
            ("=", "=") => "equality is a single `=`",
            ("<", ">") | ("/", "=") => "write `!=` for \"not equal\"",
            (_, ":") if self.unread.get(1).is_some_and(|next| next.text == "=") => {
                "give the next state's value with a prime: `x' = value`"
            }
            (";", _) => {
                "`a ; b` means `a and after b`; formulas in a block need nothing between them"
            }
            ("", "const" | "type" | "matrix" | "record" | "init" | "trans" | "fair" | "reach")
                if self.is_alloy =>
            {
                SPEC_ONLY
            }
            ("", ")" | "]" | "}") => "this bracket closes nothing",
            ("", _) => {
                "a paragraph starts with a word such as `sig`, `fact`, `pred`, `fun`, `run` or `check`"
            }
            (_, "{") if first == "fun" && wanted.contains("result") => {
                "a body that is true or false belongs in a `pred`"
            }
            (_, ":") if first == "pred" && wanted.contains("body") => {
                "a `pred` has no result type; use `fun` for a value"
            }
            (_, ":") if wanted == "`}`" => {
                "variables are declared by a quantifier (`all x: A | …`) or a set (`{ x: A | … }`)"
            }
            _ if wanted.contains(',') && found.kind == Kind::Word && self.declares_next() => {
                "put a comma between the two"
            }
            _ => return None,
        })
    }

    fn declares_next(&self) -> bool {
        self.unread.iter().take(3).any(|token| token.text == ":")
    }

    /// The innermost bracket that is open at the stop.
    fn open_bracket(&self) -> Option<&Token<'_>> {
        let mut closed = 0;
        self.read.iter().rev().find(|token| {
            closed += i32::from(token.closes()) - i32::from(token.opens());
            closed < 0
        })
    }
}

fn describe(token: &Token) -> String {
    match token.kind {
        Kind::String => "a string".to_owned(),
        Kind::Picture => "a picture".to_owned(),
        _ => format!("`{}`", token.text),
    }
}

/// What a symbol from a word processor or a textbook is in this language.
fn plain_spelling(symbol: &str) -> Option<&'static str> {
    Some(match symbol {
        "“" | "”" => "\"",
        "−" | "–" | "—" => "-",
        "→" => "->",
        "⇒" => "implies",
        "⇔" => "iff",
        "∧" => "and",
        "∨" => "or",
        "¬" => "not",
        "∈" | "⊆" => "in",
        "∀" => "all",
        "∃" => "some",
        "≠" => "!=",
        "≤" => "<=",
        "≥" => ">=",
        "…" => "..",
        _ => return None,
    })
}
