//! Walks over the syntax tree.

use invar_grammar::ast::{
    Counting, Decl, Expr, ExprKind, Item, ItemKind, Mult, Name, Target, UnaryOp,
};

fn bounds(decls: &[Decl]) -> impl Iterator<Item = &Expr> {
    decls.iter().map(|decl| &decl.bound)
}

/// The expressions of a paragraph, but for those that can only be sizes.
pub fn item_exprs(item: &Item) -> Vec<&Expr> {
    match &item.kind {
        ItemKind::Open(open) => open.with.iter().map(|binding| &binding.value).collect(),
        ItemKind::Sig(sig) => bounds(&sig.fields).chain(&sig.fact).collect(),
        ItemKind::Matrix(matrix) => bounds(&matrix.fields).chain(&matrix.fact).collect(),
        ItemKind::Record(record) => bounds(&record.fields).collect(),
        ItemKind::Enum(_) => Vec::new(),
        ItemKind::Fact(formula) | ItemKind::Assert(formula) => vec![&formula.body],
        ItemKind::Fun(fun) => bounds(&fun.params)
            .chain(&fun.result)
            .chain([&fun.body])
            .collect(),
        ItemKind::Trans(trans) => bounds(&trans.params).chain([&trans.body]).collect(),
        ItemKind::Macro(definition) => vec![&definition.body],
        ItemKind::Const(constant) => constant.bound.iter().chain([&constant.value]).collect(),
        ItemKind::Unknown(decl) | ItemKind::Var(decl) => vec![&decl.bound],
        ItemKind::Type(binding) => vec![&binding.value],
        ItemKind::Init(body) => vec![body],
        ItemKind::Command(command) => {
            let mut exprs: Vec<_> = command.with.iter().map(|binding| &binding.value).collect();
            exprs.extend(
                command
                    .guided
                    .iter()
                    .chain(&command.decreases)
                    .chain(&command.from)
                    .chain(&command.distinct),
            );
            if let Target::Block(body) = &command.target {
                exprs.push(body);
            }
            if let Some(Counting::States(states)) = &command.counting {
                exprs.push(states);
            }
            exprs
        }
    }
}

pub fn push_children<'a>(expr: &'a Expr, into: &mut Vec<&'a Expr>) {
    use ExprKind::*;
    match &expr.kind {
        Number(_) | String(_) | Name(_) | At(_) | Blank => {}
        Unary(_, a) => into.push(a),
        Binary(_, a, b) | Arrow(a, _, _, b) | BoundedSeq(a, b) | Force(a, b) | Within(a, b) => {
            into.extend([&**a, b])
        }
        IfElse(a, b, c) => into.extend([&**a, b, c]),
        Apply(target, args) => into.extend(args.iter().chain([&**target])),
        Let(bindings, body) => into.extend(
            bindings
                .iter()
                .map(|binding| &binding.value)
                .chain([&**body]),
        ),
        Quantified(_, decls, body) | Comprehension(decls, body) => {
            into.extend(bounds(decls).chain([&**body]))
        }
        Block(parts) | Set(parts) | List(parts) => into.extend(parts),
        Enabled(_, args) | Taken(_, args) => into.extend(args.iter().flatten()),
    }
}

/// Whether `expr`, read as a bound, is written with a multiplicity.
pub fn has_multiplicity(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(
            UnaryOp::Some | UnaryOp::Lone | UnaryOp::One | UnaryOp::Set | UnaryOp::Seq,
            _,
        ) => true,
        ExprKind::BoundedSeq(..) => true,
        ExprKind::Arrow(left, Mult::Set, Mult::Set, right) => {
            has_multiplicity(left) || has_multiplicity(right)
        }
        ExprKind::Arrow(..) => true,
        _ => false,
    }
}

/// The name under a run of primes, whether it has an `@`, and how many primes there are.
pub fn primed_name(mut expr: &Expr) -> Option<(&Name, bool, usize)> {
    let mut primes = 0;
    loop {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Prime, inner) if primes < 16 => {
                (expr, primes) = (inner, primes + 1)
            }
            ExprKind::Name(name) => return Some((name, false, primes)),
            ExprKind::At(name) => return Some((name, true, primes)),
            _ => return None,
        }
    }
}

/// The number that `expr` spells out, if it does.
pub fn literal(expr: &Expr) -> Option<i128> {
    if let ExprKind::Number(value) = expr.kind {
        Some(value)
    } else {
        None
    }
}
