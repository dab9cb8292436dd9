//! Gives a flat list of operators and operands its shape, with pest's Pratt parser.
//!
//! Three forms do not fit a table of precedences. `..` takes whole sums as operands and yet binds
//! tighter than `->`, and a quantifier whose body is a block ends with that block: both are built
//! first and stand in the list as operands. `else` is read as an operator beside `implies`, and
//! waits in [`Tree::otherwise`] for the nearest `implies` on its left.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Builder, Built, Pair, has, part};
use crate::ast::{BinaryOp, Expr, ExprKind, Mult, UnaryOp};
use crate::parser::{MAX_DEPTH, Rule};
use crate::{Span, SyntaxError};

/// From the loosest to the tightest.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    use Rule::*;
    let (pre, post) = (Op::prefix, Op::postfix);
    let left = |rule| Op::infix(rule, Assoc::Left);
    let right = |rule| Op::infix(rule, Assoc::Right);
    PrattParser::new()
        .op(right(then))
        .op(pre(binder))
        .op(left(or))
        .op(left(iff))
        .op(right(implies) | right(otherwise))
        .op(left(and))
        .op(pre(can) | pre(must) | pre(force))
        .op(left(temporal))
        .op(pre(not)
            | pre(always)
            | pre(eventually)
            | pre(within)
            | pre(after)
            | pre(historically)
            | pre(once)
            | pre(before))
        .op(left(comparison))
        .op(pre(no) | pre(some) | pre(lone) | pre(one) | pre(set) | pre(seq) | pre(bounded_seq))
        .op(left(shift))
        .op(left(plus) | left(minus) | left(named_sum))
        .op(left(multiply) | left(divide) | left(remainder) | left(named_product))
        .op(pre(count) | pre(sum) | pre(negate))
        .op(left(overriding))
        .op(left(intersect))
        .op(right(arrow))
        .op(left(domain_restrict))
        .op(left(range_restrict))
        .op(left(join) | post(arguments) | post(dot_sum))
        .op(pre(transpose) | pre(closure))
        .op(post(prime))
});

/// Whether an operand of `..` reaches over this part of the list.
fn is_arithmetic(pair: &Pair) -> bool {
    use Rule::*;
    matches!(
        pair.as_rule(),
        name | number
            | negative
            | parenthesised
            | block
            | comprehension
            | sum_call
            | at
            | string
            | shift
            | plus
            | minus
            | named_sum
            | multiply
            | divide
            | remainder
            | named_product
            | count
            | negate
            | join
            | arguments
            | dot_sum
            | transpose
            | closure
            | prime
    )
}

/// Whether the Pratt parser may recurse without end on a list of these.
fn nests_to_the_right(pair: &Pair) -> bool {
    use Rule::*;
    !is_arithmetic(pair)
        && !matches!(
            pair.as_rule(),
            or | and | comparison | intersect | overriding
        )
        || matches!(pair.as_rule(), count | negate | transpose | closure)
}

/// An expression while it is being built.
struct Tree {
    expr: Expr,
    /// Its span with the parentheses around it.
    outer: Span,
    height: usize,
    /// The `else` branches after it that no `implies` has taken, nearest last, each with its keyword's span.
    otherwise: Vec<(Span, Tree)>,
}

impl Tree {
    fn new(kind: ExprKind, span: Span, height: usize) -> Built<Tree> {
        if height > MAX_DEPTH {
            return Err(SyntaxError::too_deep(span));
        }
        Ok(Tree {
            expr: Expr { kind, span },
            outer: span,
            height,
            otherwise: Vec::new(),
        })
    }

    fn finish(self) -> Built<Box<Expr>> {
        match self.otherwise.last() {
            None => Ok(Box::new(self.expr)),
            Some(&(keyword, _)) => {
                Err(
                    SyntaxError::new(keyword, "this `else` belongs to no `implies`").help(
                        "write `condition implies a else b`, \
                         with parentheses around `a` if it has an `or` or a quantifier",
                    ),
                )
            }
        }
    }
}

impl Builder<'_> {
    pub fn expr(&self, pair: Pair) -> Built<Expr> {
        self.terms(&pair.into_inner().collect::<Vec<_>>())
    }

    pub(super) fn terms(&self, terms: &[Pair]) -> Built<Expr> {
        let waiting = self.waiting.get();
        self.waiting
            .set(waiting + 1 + terms.iter().filter(|term| nests_to_the_right(term)).count());
        if self.waiting.get() > 4 * MAX_DEPTH {
            return Err(SyntaxError::too_deep(self.span(&terms[0])));
        }
        let tree = self.tree(terms)?;
        self.waiting.set(waiting);
        self.tallest.set(self.tallest.get().max(tree.height));
        Ok(*tree.finish()?)
    }

    /// Builds something, and tells the height of the tallest expression inside it.
    fn measure<T>(&self, build: impl FnOnce() -> Built<T>) -> Built<(T, usize)> {
        let outside = self.tallest.replace(0);
        let built = build()?;
        Ok((built, self.tallest.replace(outside)))
    }

    fn tree(&self, terms: &[Pair]) -> Built<Tree> {
        if let [operand] = terms {
            return self.leaf(operand);
        }
        // The operands that are built first, by the offset of the pair that stands in for them.
        let mut built = BTreeMap::new();
        let mut list: Vec<Pair> = Vec::with_capacity(terms.len());
        let mut index = 0;
        while let Some(term) = terms.get(index) {
            index += 1;
            if term.as_rule() == Rule::binder && !has(term, Rule::bar) {
                let block = &terms[index];
                index += 1;
                built.insert(
                    block.as_span().start(),
                    self.prefix(term, self.leaf(block)?)?,
                );
                list.push(block.clone());
            } else if term.as_rule() == Rule::range {
                let is_free = |pair: &&Pair| {
                    is_arithmetic(pair) && !built.contains_key(&pair.as_span().start())
                };
                let low =
                    list.split_off(list.len() - list.iter().rev().take_while(is_free).count());
                let high = &terms[index..][..terms[index..].iter().take_while(is_free).count()];
                index += high.len();
                let follows_range = list
                    .last()
                    .is_some_and(|last| last.as_rule() == Rule::range);
                built.insert(
                    term.as_span().start(),
                    self.range(term, &low, high, follows_range)?,
                );
                list.push(term.clone());
            } else {
                list.push(term.clone());
            }
        }
        PRECEDENCE
            .map_primary(|pair| {
                built
                    .remove(&pair.as_span().start())
                    .map_or_else(|| self.leaf(&pair), Ok)
            })
            .map_prefix(|op, operand| self.prefix(&op, operand?))
            .map_postfix(|operand, op| self.postfix(operand?, &op))
            .map_infix(|left, op, right| self.infix(left?, &op, right?))
            .parse(list.into_iter())
    }

    fn leaf(&self, pair: &Pair) -> Built<Tree> {
        let (expr, inside) = self.measure(|| self.operand(pair))?;
        let height = inside + usize::from(pair.as_rule() != Rule::parenthesised);
        Ok(Tree {
            outer: self.span(pair),
            ..Tree::new(expr.kind, expr.span, height)?
        })
    }

    fn range(&self, dots: &Pair, low: &[Pair], high: &[Pair], follows_range: bool) -> Built<Tree> {
        self.spec_only(dots, "ranges")?;
        if follows_range || !is_whole(low) || !is_whole(high) {
            return Err(self
                .error(dots, "it is not clear where this range starts and ends")
                .help("put it in parentheses"));
        }
        self.binary(BinaryOp::Range, self.tree(low)?, self.tree(high)?)
    }

    fn binary(&self, op: BinaryOp, left: Tree, right: Tree) -> Built<Tree> {
        let (span, height) = (
            left.outer.to(right.outer),
            left.height.max(right.height) + 1,
        );
        Tree::new(
            ExprKind::Binary(op, left.finish()?, right.finish()?),
            span,
            height,
        )
    }

    fn prefix(&self, op: &Pair, operand: Tree) -> Built<Tree> {
        let (span, height) = (self.span(op).to(operand.outer), operand.height);
        let is_bare = operand.outer == operand.expr.span;
        let operand = operand.finish()?;
        let (kind, inside) = self.measure(|| {
            Ok(match op.as_rule() {
                Rule::binder => self.bind(op, *operand)?,
                Rule::within => ExprKind::Within(Box::new(self.amount(op)?), operand),
                Rule::force => ExprKind::Force(Box::new(self.inner_expr(op)?), operand),
                Rule::bounded_seq => {
                    self.spec_only(op, "sequences with a capacity of their own")?;
                    ExprKind::BoundedSeq(Box::new(self.inner_expr(op)?), operand)
                }
                Rule::closure
                    if self.text(op) == "*" && is_bare && !self.source.filtered.declares_primes =>
                {
                    reflexive_closure(span, *operand)
                }
                _ => ExprKind::Unary(self.unary_op(op)?, operand),
            })
        })?;
        Tree::new(kind, span, height.max(inside) + 1)
    }

    fn unary_op(&self, op: &Pair) -> Built<UnaryOp> {
        Ok(match op.as_rule() {
            Rule::not => UnaryOp::Not,
            Rule::no => UnaryOp::No,
            Rule::some => UnaryOp::Some,
            Rule::lone => UnaryOp::Lone,
            Rule::one => UnaryOp::One,
            Rule::set => UnaryOp::Set,
            Rule::seq => UnaryOp::Seq,
            Rule::transpose => UnaryOp::Transpose,
            Rule::closure if self.text(op) == "*" => UnaryOp::ReflexiveClosure,
            Rule::closure => UnaryOp::Closure,
            Rule::count => UnaryOp::Count,
            Rule::sum | Rule::dot_sum => UnaryOp::Sum,
            Rule::negate => {
                self.spec_only(op, "`-` before anything but a number")
                    .map_err(|error| error.help("write `negate[x]`"))?;
                UnaryOp::Negate
            }
            Rule::prime => UnaryOp::Prime,
            Rule::always => UnaryOp::Always,
            Rule::eventually => UnaryOp::Eventually,
            Rule::after => UnaryOp::After,
            Rule::historically => UnaryOp::Historically,
            Rule::once => UnaryOp::Once,
            Rule::before => UnaryOp::Before,
            Rule::can => UnaryOp::Can,
            Rule::must => UnaryOp::Must,
            other => unreachable!("{other:?} is not a unary operator"),
        })
    }

    fn postfix(&self, operand: Tree, op: &Pair) -> Built<Tree> {
        let (span, height) = (operand.outer.to(self.span(op)), operand.height);
        let (kind, inside) = self.measure(|| {
            Ok(match op.as_rule() {
                Rule::arguments => ExprKind::Apply(operand.finish()?, self.exprs(op)?),
                _ => ExprKind::Unary(self.unary_op(op)?, operand.finish()?),
            })
        })?;
        Tree::new(kind, span, height.max(inside) + 1)
    }

    fn infix(&self, mut left: Tree, op: &Pair, mut right: Tree) -> Built<Tree> {
        match op.as_rule() {
            Rule::otherwise => {
                left.otherwise = std::mem::take(&mut right.otherwise);
                left.otherwise.push((self.span(op), right));
                Ok(left)
            }
            Rule::implies if !right.otherwise.is_empty() => {
                let mut otherwise = std::mem::take(&mut right.otherwise);
                let (_, last) = otherwise.pop().expect("it is not empty");
                let (span, height) = (
                    left.outer.to(last.outer),
                    left.height.max(right.height).max(last.height) + 1,
                );
                let kind = ExprKind::IfElse(left.finish()?, right.finish()?, last.finish()?);
                Ok(Tree {
                    otherwise,
                    ..Tree::new(kind, span, height)?
                })
            }
            Rule::arrow => {
                let (span, height) = (
                    left.outer.to(right.outer),
                    left.height.max(right.height) + 1,
                );
                let mut parts = op.clone().into_inner();
                let (from, to) = (multiplicity(parts.next()), multiplicity(parts.next_back()));
                Tree::new(
                    ExprKind::Arrow(left.finish()?, from, to, right.finish()?),
                    span,
                    height,
                )
            }
            _ => self.binary(self.binary_op(op)?, left, right),
        }
    }

    fn binary_op(&self, op: &Pair) -> Built<BinaryOp> {
        let spelling = match op.as_rule() {
            Rule::comparison => {
                return Ok(comparison(
                    part(op, Rule::comparator).as_str(),
                    has(op, Rule::not),
                ));
            }
            Rule::named_sum | Rule::named_product => part(op, Rule::word).as_str(),
            Rule::divide | Rule::remainder => {
                self.spec_only(op, &format!("operator `{}`", op.as_str()))
                    .map_err(|error| {
                        error
                            .help("write `div[a, b]` or `rem[a, b]`, or rename the file to `.spec`")
                    })?;
                op.as_str()
            }
            _ => op.as_str(),
        };
        Ok(match spelling {
            ";" => BinaryOp::Then,
            "or" | "||" => BinaryOp::Or,
            "iff" | "<=>" => BinaryOp::Iff,
            "implies" | "=>" => BinaryOp::Implies,
            "and" | "&&" => BinaryOp::And,
            "until" => BinaryOp::Until,
            "releases" => BinaryOp::Releases,
            "since" => BinaryOp::Since,
            "triggered" => BinaryOp::Triggered,
            "<<" => BinaryOp::ShiftLeft,
            ">>" => BinaryOp::ShiftRight,
            ">>>" => BinaryOp::ShiftRightUnsigned,
            "+" => BinaryOp::Plus,
            "-" => BinaryOp::Minus,
            "add" => BinaryOp::Add,
            "sub" => BinaryOp::Subtract,
            "*" | "mul" => BinaryOp::Multiply,
            "/" | "div" => BinaryOp::Divide,
            "%" | "rem" => BinaryOp::Remainder,
            "++" => BinaryOp::Override,
            "&" => BinaryOp::Intersect,
            "<:" => BinaryOp::DomainRestrict,
            ":>" => BinaryOp::RangeRestrict,
            "." | "::" => BinaryOp::Join,
            other => return Err(self.error(op, format!("there is no operator `fun/{other}`"))),
        })
    }
}

/// Whether a stretch of arithmetic starts and ends as an expression does.
fn is_whole(terms: &[Pair]) -> bool {
    use Rule::*;
    let is_infix = |rule| {
        matches!(
            rule,
            shift | plus | minus | named_sum | multiply | divide | remainder | named_product | join
        )
    };
    let starts = |rule| !is_infix(rule) && !matches!(rule, arguments | dot_sum | prime);
    let ends = |rule| !is_infix(rule) && !matches!(rule, count | negate | transpose | closure);
    terms.first().is_some_and(|first| starts(first.as_rule()))
        && terms.last().is_some_and(|last| ends(last.as_rule()))
}

/// Alloy reads `*r'` as `(*r)'`, which matters when atoms come and go.
fn reflexive_closure(span: Span, operand: Expr) -> ExprKind {
    match operand.kind {
        ExprKind::Unary(UnaryOp::Prime, inner) => {
            let span = Span {
                end: inner.span.end,
                ..span
            };
            ExprKind::Unary(
                UnaryOp::Prime,
                Box::new(Expr {
                    kind: reflexive_closure(span, *inner),
                    span,
                }),
            )
        }
        _ => ExprKind::Unary(UnaryOp::ReflexiveClosure, Box::new(operand)),
    }
}

fn multiplicity(beside_arrow: Option<Pair>) -> Mult {
    match beside_arrow.map(|pair| pair.as_str()) {
        Some("one") => Mult::One,
        Some("lone") => Mult::Lone,
        Some("some") => Mult::Some,
        _ => Mult::Set,
    }
}

fn comparison(spelling: &str, negated: bool) -> BinaryOp {
    let (plain, negation) = match spelling {
        "in" => (BinaryOp::In, BinaryOp::NotIn),
        "=" => (BinaryOp::Equal, BinaryOp::NotEqual),
        "<" => (BinaryOp::Less, BinaryOp::NotLess),
        ">" => (BinaryOp::Greater, BinaryOp::NotGreater),
        ">=" => (BinaryOp::GreaterEqual, BinaryOp::NotGreaterEqual),
        _ => (BinaryOp::LessEqual, BinaryOp::NotLessEqual),
    };
    if negated { negation } else { plain }
}
