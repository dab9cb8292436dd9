//! The places that a part of a transition's body primes, directly or through the names that it uses.

use invar_ir::{NodeId, Role};
use itertools::Itertools;

use super::body::{Body, Content, Write};
use super::calls::names;
use super::codec::Codec;
use super::lowerer::Lowerer;
use super::quantifiers::Binding;
use super::value::Val;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, Decl, Expr, ExprKind, LocalId, Stored};

/// The tuples of a variable that start with these keys, and then (if given) go on with an element.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub variable: Stored,
    pub keys: Vec<Val>,
    pub element: Option<Val>,
}

/// What a `let` name or a parameter stands for, as far as writing goes.
#[derive(Clone, Default)]
pub struct Alias {
    variable: Option<Stored>,
    place: Option<Place>,
    writes: Vec<Write>,
}

impl Lowerer<'_> {
    pub fn may_write(&mut self, expr: &Expr, body: &Body) -> bool {
        self.syntax.summary(self.model, expr).traits.looks_ahead || self.has_places(expr, body)
    }

    /// Whether `expr` primes a name, or uses one that stands for something which does.
    fn has_places(&mut self, expr: &Expr, body: &Body) -> bool {
        let summary = self.syntax.summary(self.model, expr);
        let mut aliases = summary
            .free
            .iter()
            .filter_map(|local| body.aliases.get(local));
        summary.traits.primes_a_name || aliases.any(|alias| !alias.writes.is_empty())
    }

    /// Whether `expr` has no places, or only settled ones that it reaches through names. Which of its
    /// branches holds then decides nothing.
    pub fn only_tests(&mut self, expr: &Expr, body: &Body) -> bool {
        if !self.has_places(expr, body) {
            return true;
        }
        let summary = self.syntax.summary(self.model, expr);
        let is_settled = |write: &Write| {
            let mut conditions = body.enclosing.iter();
            conditions.any(|&condition| body.settled.contains(&(write.place.clone(), condition)))
        };
        // An equation with such a name could set a number out of range.
        let may_stray = |place: &Place| {
            let layout = &self.storage.layouts[&place.variable];
            !layout.keys.is_empty()
                || match &*layout.codec {
                    Codec::Atoms { domain, .. } => domain.is_numeric,
                    codec => !matches!(codec, Codec::Bool | Codec::Cell { .. }),
                }
        };
        let mut aliases = summary
            .free
            .iter()
            .filter_map(|local| body.aliases.get(local));
        !summary.traits.looks_ahead
            && aliases.all(|alias| {
                alias.writes.iter().all(is_settled) && !alias.place.as_ref().is_some_and(may_stray)
            })
    }

    /// Runs `read` with each name bound to its expression's value, and to what that writes.
    pub fn with_aliases<T>(
        &mut self,
        names: &[LocalId],
        exprs: &[Expr],
        body: &mut Body,
        read: impl FnOnce(&mut Self, Vec<Val>, &mut Body) -> T,
    ) -> T {
        let values = self.eval_all(exprs);
        let aliases = exprs.iter().map(|expr| {
            let start = body.writes.len();
            self.collect(expr, NodeId::TRUE, body);
            Alias {
                variable: self.variable_of(expr, body),
                place: self.place_of(expr, body),
                writes: body.writes.split_off(start),
            }
        });
        let aliases = aliases.collect_vec();
        let outer = names
            .iter()
            .zip(aliases)
            .map(|(&name, alias)| body.aliases.insert(name, alias))
            .collect_vec();
        let result = self.with_locals(names.iter().copied().zip(values.clone()), |this| {
            read(this, values, body)
        });
        body.aliases.extend(
            names
                .iter()
                .copied()
                .zip(outer.into_iter().map(Option::unwrap_or_default)),
        );
        result
    }

    fn variable_of(&self, expr: &Expr, body: &Body) -> Option<Stored> {
        match *expr.kind {
            ExprKind::Stored(stored) => Some(stored).filter(|stored| {
                self.model.is_variable(*stored) && self.storage.layouts.contains_key(stored)
            }),
            ExprKind::Local(local) => body.aliases.get(&local)?.variable,
            _ => None,
        }
    }

    /// The variable or cell that `expr` primes, if it is just that.
    pub fn place_of(&mut self, expr: &Expr, body: &Body) -> Option<Place> {
        match &*expr.kind {
            ExprKind::Prime(inner) => Some(Place {
                variable: self.variable_of(inner, body)?,
                keys: Vec::new(),
                element: None,
            }),
            ExprKind::Local(local) => body.aliases.get(local)?.place.clone(),
            ExprKind::Binary(BinaryOp::Join, index, table) if index.arity == 1 => {
                let mut place = self.place_of(table, body)?;
                let key = self.eval(index);
                if self.looks_ahead(&key) {
                    let error = Diagnostic::error(
                        index.span,
                        format!(
                            "the index of a cell of `{}` is primed",
                            self.model.name(place.variable)
                        ),
                    );
                    self.report(error.with_help("a step writes the cell that the index names before the step; name the new index with `let` or `some`"));
                }
                place.keys.push(key);
                Some(place)
            }
            _ => None,
        }
    }

    pub fn collect_bounds(&mut self, decls: &[Decl], condition: NodeId, body: &mut Body) {
        decls
            .iter()
            .flat_map(|decl| decl.bound.shape.exprs())
            .for_each(|bound| self.collect(bound, condition, body));
    }

    /// Notes each place that `expr` primes directly as written, with any content.
    pub fn collect(&mut self, expr: &Expr, condition: NodeId, body: &mut Body) {
        if self.has_failed() || !self.may_write(expr, body) {
            return;
        }
        body.reads_next = true;
        let free = |place| Write {
            place,
            condition,
            content: Content::Free,
            span: expr.span,
        };
        if let Some(place) = self.place_of(expr, body) {
            return body.writes.push(free(place));
        }
        match &*expr.kind {
            ExprKind::Prime(_) => {}
            _ if !self.has_places(expr, body) => {}
            ExprKind::Local(local) => {
                for write in body
                    .aliases
                    .get(local)
                    .map(|alias| alias.writes.clone())
                    .unwrap_or_default()
                {
                    body.writes.push(Write {
                        condition: self.g.and([condition, write.condition]),
                        ..write
                    });
                }
            }
            ExprKind::In(element, set) if let Some(place) = self.place_of(set, body) => {
                body.writes.push(free(Place {
                    element: Some(self.eval(element)),
                    ..place
                }));
                self.collect(element, condition, body);
            }
            ExprKind::Implies(_, then) => self.collect(then, condition, body),
            ExprKind::Let(local, value, inner) => {
                self.with_aliases(
                    &[*local],
                    std::slice::from_ref(value),
                    body,
                    |this, _, body| this.collect(inner, condition, body),
                );
            }
            ExprKind::Call(function, args)
                if expr.is_formula()
                    && !self.syntax.function(self.model, *function).is_recursive =>
            {
                let params = names(&self.model[*function].params).collect_vec();
                self.with_aliases(&params, args, body, |this, args, body| {
                    this.in_call(*function, args, |this, inner| {
                        this.collect(inner, condition, body)
                    })
                });
            }
            ExprKind::Quantified(_, decls, inner)
            | ExprKind::Comprehension(decls, inner)
            | ExprKind::Sum(decls, inner) => {
                self.each_finite_case(
                    decls,
                    inner,
                    Binding::Expand(Role::Bound),
                    "a quantifier that writes",
                    |this, case| {
                        this.collect_bounds(decls, condition, body);
                        let taken = this.g.and([condition, case.condition]);
                        this.collect(inner, taken, body);
                    },
                );
            }
            kind => kind
                .operands()
                .into_iter()
                .for_each(|operand| self.collect(operand, condition, body)),
        }
    }
}
