//! Settles what a context-free grammar cannot: which words are names in this file.
//!
//! The result is a shorter text that the grammar reads in the file's place. Blanks and comments
//! between two tokens are one space. A name, be it qualified or spelt like a keyword, is one `_`. A
//! word that may be a name or a keyword is in capitals. A `*` that can only be closure is `^`. Text
//! that is no token is `?`.

use std::collections::HashSet;
use std::ops::Range;

use crate::ast::{Dialect, ItemKind, Module};
use crate::lexer::{Kind, Token};
use crate::words::{is_operator_word, is_paragraph_word, is_reserved_word, is_temporal_word};

pub(crate) struct Filtered {
    pub text: String,
    /// For each offset in `text`, its end included, the offset in the file.
    origins: Vec<u32>,
    /// Some declared name ends in a prime, as in Alloy 4 and 5.
    pub declares_primes: bool,
}

impl Filtered {
    /// The offset in the file of an offset in the filtered text.
    pub fn origin(&self, place: usize) -> usize {
        self.origins[place] as usize
    }

    /// The offset in the filtered text of the token that starts here in the file.
    pub fn place_of(&self, origin: usize) -> usize {
        self.origins.partition_point(|&it| (it as usize) < origin)
    }

    /// Adds what stands for the bytes `range` of the file, which are at least as many.
    fn push(&mut self, spelling: &str, range: Range<usize>) {
        if self.origin(self.text.len()) < range.start {
            self.text.push(' ');
            self.origins.push(range.start as u32);
        }
        self.text.push_str(spelling);
        let inside = range.start + 1..range.start + spelling.len();
        self.origins.extend(inside.map(|origin| origin as u32));
        self.origins.push(range.end as u32);
    }
}

/// `within` lends its dialect and its modules to tokens that stand outside any file.
pub(crate) fn filter(tokens: &[Token], within: &Module) -> Filtered {
    let context = Context::new(tokens, within);
    let mut filtered = Filtered {
        text: String::with_capacity(3 * tokens.len()),
        origins: vec![0],
        declares_primes: (0..tokens.len())
            .any(|at| tokens[at].is_prime() && context.ends_declared_name(at)),
    };
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        let last = context.end_of_name(index);
        let spelling = match token.kind {
            Kind::Word if last > index => "_",
            Kind::Word => match context.usage(index) {
                Usage::Name => "_",
                Usage::Keyword => token.text,
                Usage::Either => &token.text.to_ascii_uppercase(),
            },
            Kind::Symbol if token.text == "*" && (context.is_alloy || token.starts_line) => "^",
            Kind::Symbol | Kind::Number | Kind::String | Kind::Picture => token.text,
            _ => "?",
        };
        filtered.push(spelling, token.start..tokens[last].end());
        index = last + 1;
    }
    filtered
}

/// What a word is, where it stands.
enum Usage {
    Name,
    Keyword,
    /// The grammar tells, by what follows.
    Either,
}

struct Context<'a> {
    tokens: &'a [Token<'a>],
    is_alloy: bool,
    /// The contextual words and the keywords of Alloy 6 that the file declares as names.
    declared: HashSet<&'a str>,
    transitions: HashSet<&'a str>,
    /// The words that can begin a qualified name in `.spec`.
    qualifiers: HashSet<&'a str>,
    /// For each opening bracket, the index of its partner.
    partners: Vec<usize>,
    /// It has no `var` declarations, so it may be older than Alloy 6.
    may_be_old: bool,
}

impl<'a> Context<'a> {
    fn new(tokens: &'a [Token<'a>], within: &'a Module) -> Self {
        let mut context = Context {
            tokens,
            is_alloy: within.dialect == Dialect::Alloy,
            declared: HashSet::new(),
            transitions: HashSet::new(),
            qualifiers: HashSet::from(["this", "seq", "util", "integer"]),
            partners: vec![tokens.len(); tokens.len()],
            may_be_old: within.dialect == Dialect::Alloy,
        };
        for item in &within.items {
            if let ItemKind::Open(open) = &item.kind {
                context.qualifiers.extend(open.path.text.split('/'));
                context
                    .qualifiers
                    .extend(open.alias.iter().map(|alias| alias.text.as_str()));
            }
        }
        let mut open_brackets = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            if token.opens() {
                open_brackets.push(index);
            } else if token.closes() {
                if let Some(opener) = open_brackets.pop() {
                    context.partners[opener] = index;
                }
            } else if token.kind == Kind::Word {
                context.note_word(index);
            }
        }
        context
    }

    fn note_word(&mut self, index: usize) {
        let word = self.tokens[index].text;
        match self.before(index) {
            "open" | "module" | "as" => {
                let path = &self.tokens[self.path(index)];
                self.qualifiers.extend(path.iter().map(|token| token.text));
            }
            "trans" => _ = self.transitions.insert(word),
            _ => {}
        }
        if word == "var" && self.starts_variable(index + 1) {
            self.may_be_old = false;
        }
        if (is_temporal_word(word) || is_operator_word(word)) && self.is_declaration(index) {
            self.declared.insert(word);
        }
    }

    fn text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    fn is_word(&self, index: usize) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|token| token.kind == Kind::Word)
    }

    /// Nothing stands between this token and the one before it.
    fn touches(&self, index: usize) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|token| self.tokens[index - 1].end() == token.start)
    }

    /// What follows the keyword `var`, and never a name `var`.
    fn starts_variable(&self, index: usize) -> bool {
        matches!(self.text(index), "sig" | "abstract" | "private" | "disj")
            || self.is_word(index) && matches!(self.text(index + 1), ":" | "," | "sig" | "abstract")
    }

    /// The word stands where only a name can.
    fn is_declaration(&self, index: usize) -> bool {
        let (before, after) = (self.before(index), self.text(index + 1));
        let ends_scope = before == ".." || before.starts_with(|first: char| first.is_ascii_digit());
        matches!(
            before,
            "pred"
                | "fun"
                | "sig"
                | "let"
                | "fact"
                | "assert"
                | "enum"
                | "as"
                | "const"
                | "trans"
                | "."
        ) || after == ":"
            || after == "," && !ends_scope
            || before == "," && matches!(after, "}" | "=")
            || after == "[" && self.is_alloy
    }

    fn ends_declared_name(&self, prime: usize) -> bool {
        matches!(self.text(prime + 1), ":" | ",") || self.text(prime.wrapping_sub(2)) == "let"
    }

    /// The tokens of `a/b/c`.
    fn path(&self, first: usize) -> Range<usize> {
        let mut end = first + 1;
        while self.text(end) == "/" && self.is_word(end + 1) {
            end += 2;
        }
        first..end
    }

    /// The last token of the name that starts here.
    fn end_of_name(&self, index: usize) -> usize {
        if !self.is_word(index) {
            return index;
        }
        let word = self.text(index);
        if self.text(index + 1) == "/" {
            let qualifies = match (word, self.text(index + 2)) {
                ("fun", member) => matches!(member, "min" | "max" | "next"),
                ("pred", member) => member == "totalOrder",
                _ => self.is_alloy || self.qualifiers.contains(word) && self.touches(index + 1),
            };
            return if qualifies {
                self.path(index).end - 1
            } else {
                index
            };
        }
        // Before Alloy 6 a prime could stand inside a name.
        let continues =
            |token: &Token| matches!(token.kind, Kind::Word | Kind::Number) && !token.is_keyword();
        let has_inner_prime = self.may_be_old
            && self.text(index + 1) == "'"
            && self.touches(index + 1)
            && self.touches(index + 2)
            && continues(&self.tokens[index + 2]);
        if has_inner_prime { index + 2 } else { index }
    }

    fn usage(&self, index: usize) -> Usage {
        let word = self.text(index);
        let is_keyword = if is_temporal_word(word) {
            !(self.may_be_old && self.declared.contains(word))
        } else if is_operator_word(word) {
            !self.is_alloy && self.is_operator(index)
        } else {
            is_reserved_word(word) || self.before(index) == "/" && self.before(index - 1) == "fun"
        };
        if is_keyword {
            Usage::Keyword
        } else if word == "disjoint" || !self.is_alloy && is_paragraph_word(word) {
            Usage::Either
        } else {
            Usage::Name
        }
    }

    /// Whether `can`, `enabled` or the like is followed by its own syntax.
    fn is_operator(&self, index: usize) -> bool {
        let word = self.text(index);
        let operand = match word {
            "force" if self.text(index + 1) == "[" => self.partners[index + 1] + 1,
            "force" => return false,
            _ => index + 1,
        };
        let Some(next) = self
            .tokens
            .get(operand)
            .filter(|_| self.before(index) != ".")
        else {
            return false;
        };
        let is_free = !self.declared.contains(word);
        let is_plain_name = next.kind == Kind::Word && !next.is_keyword();
        match (word, next.text) {
            ("enabled" | "taken", name) => {
                is_plain_name && !next.starts_line && (is_free || self.transitions.contains(name))
            }
            ("within", _) => {
                self.before(index) == "eventually"
                    && (next.kind == Kind::Number
                        || is_free && (is_plain_name || matches!(next.text, "(" | "#")))
            }
            (_, "always" | "eventually" | "after") => is_free || !next.starts_line,
            (_, first) => {
                let starts_formula = is_plain_name
                    || next.kind == Kind::Number
                    || is_operator_word(first)
                    || matches!(
                        first,
                        "(" | "{"
                            | "#"
                            | "!"
                            | "not"
                            | "no"
                            | "some"
                            | "one"
                            | "lone"
                            | "all"
                            | "let"
                    );
                is_free && starts_formula && !next.starts_line
            }
        }
    }
}
