//! Turns the grammar's pairs, known to be free of `want_` rules, into the syntax tree.

mod command;
mod literal;
mod operand;
mod operators;
mod paragraph;

use std::cell::Cell;

use crate::ast::{Binding, Decl, Dialect, Expr, Name};
use crate::error::SPEC_ONLY;
use crate::lexer::PRIMES;
use crate::parser::{Rule, Source};
use crate::{Span, SyntaxError};

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Built<T> = Result<T, SyntaxError>;

/// Built-in values that no model may declare again.
const RESERVED: [&str; 6] = ["this", "univ", "none", "iden", "Int", "String"];

pub(crate) struct Builder<'a> {
    source: &'a Source<'a>,
    /// Where in the filtered text the pairs' offsets count from.
    offset: usize,
    /// The height of the tallest expression built since this was last reset.
    tallest: Cell<usize>,
    /// How many operators may be waiting, on the call stack, for their right operands.
    waiting: Cell<usize>,
}

fn child<'a>(pair: &Pair<'a>, rule: Rule) -> Option<Pair<'a>> {
    children(pair, rule).next()
}

fn children<'a>(pair: &Pair<'a>, rule: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    pair.clone()
        .into_inner()
        .filter(move |inner| inner.as_rule() == rule)
}

fn has(pair: &Pair, rule: Rule) -> bool {
    child(pair, rule).is_some()
}

/// A child that the grammar guarantees.
fn part<'a>(pair: &Pair<'a>, rule: Rule) -> Pair<'a> {
    child(pair, rule).unwrap_or_else(|| unreachable!("{:?} has a {rule:?}", pair.as_rule()))
}

fn first_part<'a>(pair: &Pair<'a>) -> Pair<'a> {
    pair.clone()
        .into_inner()
        .next()
        .expect("the rule has parts")
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a Source<'a>, offset: usize) -> Self {
        Self {
            source,
            offset,
            tallest: Cell::new(0),
            waiting: Cell::new(0),
        }
    }

    /// Without the blanks that pest skips before an optional last part.
    pub fn span(&self, pair: &Pair) -> Span {
        let (span, filtered) = (pair.as_span(), &self.source.filtered);
        let start = self.offset + span.start();
        let end = start + span.as_str().trim_end_matches(' ').len();
        Span::new(
            self.source.file,
            filtered.origin(start)..filtered.origin(end),
        )
    }

    /// What was written, before the filter.
    fn text(&self, pair: &Pair) -> &'a str {
        &self.source.text[self.span(pair).range()]
    }

    fn error(&self, pair: &Pair, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.span(pair), message)
    }

    fn spec_only(&self, pair: &Pair, what: &str) -> Built<()> {
        match self.source.dialect {
            Dialect::Spec => Ok(()),
            Dialect::Alloy => Err(self
                .error(pair, format!("Alloy has no {what}"))
                .help(SPEC_ONLY)),
        }
    }

    fn name(&self, pair: &Pair) -> Name {
        let span = self.span(pair);
        let written = &self.source.text[span.range()];
        let text = if written.contains('/') {
            let tokens =
                self.source.token_at(span.start as usize)..self.source.token_at(span.end as usize);
            self.source.tokens[tokens]
                .iter()
                .map(|token| token.text)
                .collect()
        } else if written.is_ascii() {
            written.to_owned()
        } else {
            written.replace(PRIMES, "'")
        };
        Name { text, span }
    }

    /// The names directly inside `pair`, which refer to declarations elsewhere.
    fn names(&self, pair: &Pair) -> Vec<Name> {
        children(pair, Rule::primed_name)
            .map(|name| self.name(&name))
            .collect()
    }

    fn declared_name(&self, pair: &Pair) -> Built<Name> {
        let name = self.name(pair);
        let fault = if name.text.contains('$') {
            "`$` is kept for the names that Alloy generates"
        } else if name.text.contains('/') {
            "`/` is kept for the names of other modules"
        } else if RESERVED.contains(&name.text.as_str()) {
            "it is built in"
        } else {
            return Ok(name);
        };
        Err(self.error(pair, format!("`{}` cannot be declared: {fault}", name.text)))
    }

    fn declared_names(&self, pair: &Pair) -> Built<Vec<Name>> {
        children(pair, Rule::primed_name)
            .map(|name| self.declared_name(&name))
            .collect()
    }

    /// The name that a paragraph or a binding declares.
    fn own_name(&self, pair: &Pair) -> Built<Name> {
        self.declared_name(&part(pair, Rule::primed_name))
    }

    fn exprs(&self, pair: &Pair) -> Built<Vec<Expr>> {
        children(pair, Rule::expr)
            .map(|expr| self.expr(expr))
            .collect()
    }

    fn inner_expr(&self, pair: &Pair) -> Built<Expr> {
        self.expr(part(pair, Rule::expr))
    }

    fn body(&self, pair: &Pair) -> Built<Expr> {
        self.block(&part(pair, Rule::block))
    }

    fn binding(&self, pair: &Pair) -> Built<Binding> {
        Ok(Binding {
            name: self.own_name(pair)?,
            value: self.inner_expr(pair)?,
        })
    }

    fn bindings(&self, pair: &Pair) -> Built<Vec<Binding>> {
        children(pair, Rule::binding)
            .map(|binding| self.binding(&binding))
            .collect()
    }

    /// The `with` clause of an `open` or a command, whose names may be those of other modules.
    fn settings(&self, pair: &Pair) -> Built<Vec<Binding>> {
        children(pair, Rule::with)
            .flat_map(|with| children(&with, Rule::binding))
            .map(|it| {
                Ok(Binding {
                    name: self.name(&part(&it, Rule::primed_name)),
                    value: self.inner_expr(&it)?,
                })
            })
            .collect()
    }

    fn declaration(&self, pair: &Pair) -> Built<Decl> {
        let bound = child(pair, Rule::bound);
        let decl = Decl {
            names: self.declared_names(pair)?,
            is_var: has(pair, Rule::VAR),
            private: has(pair, Rule::PRIVATE),
            disjoint_names: has(pair, Rule::disjoint),
            disjoint_values: has(pair, Rule::disjoint_values),
            defined: bound.is_none(),
            bound: self.expr(bound.unwrap_or_else(|| part(pair, Rule::expr)))?,
            span: self.span(pair),
        };
        if decl.defined && (decl.disjoint_names || decl.is_var) {
            return Err(self.error(
                pair,
                "a name that is defined with `=` cannot be `disj` or `var`",
            ));
        }
        Ok(decl)
    }

    fn declarations(&self, pair: &Pair) -> Built<Vec<Decl>> {
        children(pair, Rule::declaration)
            .map(|decl| self.declaration(&decl))
            .collect()
    }

    /// The declarations in the child `list`, if there is one.
    fn declarations_in(&self, pair: &Pair, rule: Rule) -> Built<Vec<Decl>> {
        child(pair, rule).map_or(Ok(Vec::new()), |list| self.declarations(&list))
    }
}
