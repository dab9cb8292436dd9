//! What the grammar says about each token's spacing and indentation.

use pest::iterators::Pair;

use super::Reading;
use crate::SyntaxError;
use crate::parser::{Rule, Source};

/// Tokens are named by their index among the code tokens.
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    pub tight_before: bool,
    pub tight_after: bool,
    /// It is part of a list literal, whose spaces draw a board.
    pub keeps_spaces: bool,
    /// Where it goes if it starts a line.
    pub indent: Indent,
    /// For an opening brace, the token whose margin it closes at.
    pub owner: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Indent {
    /// One level inside the contents of the enclosing bracket.
    #[default]
    Continuation,
    /// With the contents of the enclosing bracket.
    Content,
    /// In the column of that token.
    Under(usize),
    /// One level inside that token's margin.
    Inside(usize),
    /// Under that token if it stands at its margin, else inside it.
    Beside(usize),
    /// At that token's margin.
    Margin(usize),
}

pub(super) fn read(source: &Source) -> Result<(Vec<Role>, Reading), SyntaxError> {
    let mut reader = Reader {
        source,
        offset: 0,
        roles: vec![Role::default(); source.tokens.len()],
        list_end: 0,
    };
    let mut reading = Reading {
        code: source.tokens.iter().map(|token| token.text).collect(),
        ..Reading::default()
    };
    let mut first = 0;
    while let Some(token) = source.tokens.get(first) {
        let (paragraph, _) = source.read(Rule::paragraph, first)?;
        reader.offset = source.filtered.place_of(token.start);
        reader.roles[first].indent = Indent::Content;
        first = reader.last(&paragraph) + 1;
        for pair in paragraph.into_inner().flatten() {
            reading.rules.push(pair.as_rule());
            reader.note(&pair);
        }
    }
    reader.note_punctuation();
    Ok((reader.roles, reading))
}

struct Reader<'a> {
    source: &'a Source<'a>,
    /// Where the current paragraph starts in the filtered text.
    offset: usize,
    roles: Vec<Role>,
    /// The last token of the outermost list met so far.
    list_end: usize,
}

impl Reader<'_> {
    fn token_at(&self, place: usize) -> usize {
        self.source
            .token_at(self.source.filtered.origin(self.offset + place))
    }

    fn first(&self, pair: &Pair<Rule>) -> usize {
        self.token_at(pair.as_span().start())
    }

    fn last(&self, pair: &Pair<Rule>) -> usize {
        self.token_at(pair.as_span().end()) - 1
    }

    /// No blank stands between this token and the next in the source.
    fn touches_next(&self, index: usize) -> bool {
        self.source.tokens[index].end() == self.source.tokens[index + 1].start
    }

    fn tighten(&mut self, index: usize) {
        self.roles[index].tight_before = true;
        self.roles[index].tight_after = true;
    }

    fn note(&mut self, pair: &Pair<Rule>) {
        let (first, last) = (self.first(pair), self.last(pair));
        match pair.as_rule() {
            Rule::name
            | Rule::named_sum
            | Rule::named_product
            | Rule::primed_name
            | Rule::negative => {
                self.roles[first..last]
                    .iter_mut()
                    .for_each(|role| role.tight_after = true);
            }
            Rule::count | Rule::transpose | Rule::closure | Rule::at => {
                self.roles[first].tight_after = true
            }
            Rule::not => self.roles[first].tight_after = pair.as_str() == "!",
            // Two minus signs would start a comment.
            Rule::negate => {
                self.roles[first].tight_after = self.source.tokens[first + 1].text != "-"
            }
            Rule::parameters | Rule::macro_parameters => self.roles[first].tight_before = true,
            Rule::increment => self.tighten(first),
            Rule::list if first >= self.list_end => {
                self.list_end = last;
                self.roles[first..=last]
                    .iter_mut()
                    .for_each(|role| role.keeps_spaces = true);
            }
            Rule::block => self.note_block(pair, first, last),
            Rule::expr | Rule::bound => self.note_terms(pair),
            Rule::binder | Rule::constants | Rule::variables | Rule::with | Rule::scopes => {
                self.note_parts(pair)
            }
            _ => {}
        }
    }

    fn note_block(&mut self, block: &Pair<Rule>, first: usize, last: usize) {
        for part in block.clone().into_inner() {
            let start = self.first(&part);
            self.roles[start].indent = Indent::Content;
            if part.as_rule() == Rule::members {
                self.hug(first, last);
            }
        }
    }

    /// Leaves no space inside a pair of braces.
    fn hug(&mut self, open: usize, close: usize) {
        self.roles[open].tight_after = true;
        self.roles[close].tight_before = true;
    }

    /// Lines up the declarations of one quantifier, and the like.
    fn note_parts(&mut self, pair: &Pair<Rule>) {
        let is_part = |inner: &Pair<Rule>| {
            matches!(
                inner.as_rule(),
                Rule::declaration | Rule::binding | Rule::scope
            )
        };
        let starts: Vec<usize> = pair
            .clone()
            .into_inner()
            .filter(is_part)
            .map(|part| self.first(&part))
            .collect();
        for &start in starts.iter().skip(1) {
            self.roles[start].indent = Indent::Under(starts[0]);
        }
    }

    fn note_terms(&mut self, expr: &Pair<Rule>) {
        let terms: Vec<_> = expr.clone().into_inner().collect();
        let has_range = terms.iter().any(|term| term.as_rule() == Rule::range);
        // The first token of the formula, of the conjunction or disjunction around it, and of each
        // open condition.
        let mut formula = self.first(expr);
        let mut chain = formula;
        let mut conditions = Vec::new();
        let mut previous: Option<(Rule, usize)> = None;
        for term in &terms {
            let (rule, start) = (term.as_rule(), self.first(term));
            let indent = match (previous, rule) {
                (None, _) => self.roles[start].indent,
                (Some((Rule::binder, binder)), Rule::block) => {
                    self.roles[start].owner = Some(binder);
                    Indent::Margin(binder)
                }
                (Some((Rule::binder, binder)), _) => Indent::Inside(binder),
                (Some((Rule::implies | Rule::otherwise, _)), Rule::block) => Indent::Margin(chain),
                (Some((Rule::otherwise, keyword)), _) => Indent::Inside(keyword),
                (_, Rule::otherwise) => {
                    chain = conditions.pop().unwrap_or(chain);
                    Indent::Beside(chain)
                }
                (Some((earlier, _)), _) if is_connective(earlier) => Indent::Beside(chain),
                _ if is_connective(rule) => Indent::Beside(chain),
                (Some((Rule::implies, _)), _) | (_, Rule::implies) => Indent::Inside(chain),
                _ => Indent::Inside(formula),
            };
            self.roles[start].indent = indent;
            let is_body = matches!(
                previous,
                Some((Rule::binder | Rule::implies | Rule::otherwise, _))
            );
            match previous {
                Some((Rule::binder | Rule::implies, _)) => (formula, chain) = (start, start),
                Some((earlier, _)) if earlier == Rule::otherwise || is_connective(earlier) => {
                    formula = start
                }
                _ => {}
            }
            match rule {
                // An `else` lines up with an `implies` that starts a line, and otherwise with its condition.
                Rule::implies if self.source.tokens[start].starts_line => conditions.push(start),
                Rule::implies => conditions.push(chain),
                // `0..N-1` and `{n + 1}` stay as they are written.
                Rule::plus | Rule::minus | Rule::multiply | Rule::divide
                    if has_range && self.touches_next(start - 1) && self.touches_next(start) =>
                {
                    self.tighten(start);
                }
                Rule::block
                    if !is_body
                        && self.touches_next(start)
                        && self.touches_next(self.last(term) - 1) =>
                {
                    self.hug(start, self.last(term));
                }
                _ => {}
            }
            previous = Some((rule, start));
        }
    }

    /// What a token's spelling alone decides.
    fn note_punctuation(&mut self) {
        let tokens = &self.source.tokens;
        let mut depth = 0;
        for (index, (token, role)) in tokens.iter().zip(&mut self.roles).enumerate() {
            let before = index
                .checked_sub(1)
                .map_or("", |before| tokens[before].text);
            let after = tokens.get(index + 1);
            let is_open_scope =
                token.text == ".." && after.is_some_and(|after| after.text == "steps");
            role.tight_before |=
                matches!(token.text, "," | ";" | ")" | "]" | ":" | "." | "::" | "..")
                    || token.is_prime()
                    || token.text == "[" && !role.keeps_spaces
                    || (before, token.text) == ("{", "}");
            role.tight_after |=
                matches!(token.text, "(" | "[" | "." | "::" | "..") && !is_open_scope;
            let starts_element =
                depth > 0 && (token.text == "," || matches!(before, "(" | "[" | "{" | ","));
            if matches!(role.indent, Indent::Continuation)
                && (starts_element || token.text == "{" && before != "=")
            {
                role.indent = Indent::Content;
            }
            depth += i32::from(token.opens()) - i32::from(token.closes());
        }
    }
}

fn is_connective(rule: Rule) -> bool {
    matches!(rule, Rule::and | Rule::or | Rule::iff | Rule::then)
}
