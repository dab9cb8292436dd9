//! Declared bounds with their expressions evaluated, and what it takes to conform to one.

use invar_ir::{Interval, NodeId};

use super::lowerer::Lowerer;
use super::value::{Key, Val};
use crate::model::{Bound, Expr, Mult, Shape};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Limits {
    pub mult: Mult,
    pub form: Form,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Form {
    Within(Val),
    /// Each tuple of one side is related to what the other side's limits allow.
    Arrow {
        left: Box<Limits>,
        right: Box<Limits>,
        is_sequence: bool,
    },
}

impl Limits {
    pub fn within(mult: Mult, value: Val) -> Self {
        Self {
            mult,
            form: Form::Within(value),
        }
    }

    pub fn arity(&self) -> usize {
        match &self.form {
            Form::Within(value) => value.arity(),
            Form::Arrow { left, right, .. } => left.arity() + right.arity(),
        }
    }
}

impl Lowerer<'_> {
    pub fn limits(&mut self, bound: &Bound) -> Limits {
        self.at(bound.span, |this| {
            this.shape_limits(bound.mult, &bound.shape)
        })
    }

    fn shape_limits(&mut self, mult: Mult, shape: &Shape) -> Limits {
        let (left, right) = match shape {
            Shape::Within(expr) => return Limits::within(mult, self.eval(expr)),
            Shape::Arrow {
                left,
                left_mult,
                right_mult,
                right,
            } => (
                self.shape_limits(*left_mult, left),
                self.shape_limits(*right_mult, right),
            ),
            Shape::Seq { capacity, element } => {
                let capacity = self.capacity(capacity.as_ref());
                (
                    Limits::within(Mult::Set, self.indices(capacity)),
                    self.shape_limits(Mult::Lone, element),
                )
            }
        };
        Limits {
            mult,
            form: Form::Arrow {
                left: left.into(),
                right: right.into(),
                is_sequence: matches!(shape, Shape::Seq { .. }),
            },
        }
    }

    /// How many elements a sequence may have, given what its declaration says.
    pub fn capacity(&mut self, declared: Option<&Expr>) -> u32 {
        declared.map_or(self.world.scope.longest_seq, |size| {
            self.quantity(size, "a capacity")
        })
    }

    /// The numbers from 0 to below `count`.
    pub fn indices(&mut self, count: u32) -> Val {
        if count == 0 {
            self.empty(1)
        } else {
            self.known_range(Interval::new(0, i128::from(count) - 1))
        }
    }

    /// Every tuple that the limits allow.
    pub fn whole(&mut self, limits: &Limits) -> Val {
        match &limits.form {
            Form::Within(value) => value.clone(),
            Form::Arrow { left, right, .. } => {
                let (left, right) = (self.whole(left), self.whole(right));
                self.product(&left, &right)
            }
        }
    }

    pub fn conforms(&mut self, value: &Val, limits: &Limits) -> NodeId {
        let sized = self.has_multiplicity(value, limits.mult);
        let shaped = match &limits.form {
            Form::Within(whole) if limits.mult == Mult::Exactly => self.equal(value, whole),
            Form::Within(whole) => self.subset(value, whole),
            Form::Arrow {
                left,
                right,
                is_sequence,
            } => self.conforms_to_arrow(value, left, right, *is_sequence),
        };
        self.g.and([sized, shaped])
    }

    fn conforms_to_arrow(
        &mut self,
        value: &Val,
        left: &Limits,
        right: &Limits,
        is_sequence: bool,
    ) -> NodeId {
        let sources = self.whole(left);
        let mut parts = vec![self.for_all_in(&sources, |this, source| {
            let row = this
                .scalar_parts(source)
                .unwrap_or_default()
                .iter()
                .fold(value.clone(), |row, key| this.join(key, &row));
            this.conforms(&row, right)
        })];
        let keyed_by_sources =
            matches!(value, Val::Table(table) if table.keys[0] == Key::Unbounded(sources.clone()));
        if !keyed_by_sources {
            let used = self.first_columns(value, left.arity());
            parts.push(self.subset(&used, &sources));
            if is_sequence {
                for pair in self.column_domain(&sources, 0).atoms.windows(2) {
                    let (earlier, later) = (
                        self.holds_atom(&used, pair[0]),
                        self.holds_atom(&used, pair[1]),
                    );
                    parts.push(self.g.implies(later, earlier));
                }
            }
        }
        if left.mult != Mult::Set || matches!(left.form, Form::Arrow { .. }) {
            let targets = self.whole(right);
            parts.push(self.for_all_in(&targets, |this, target| {
                let column = this
                    .scalar_parts(target)
                    .unwrap_or_default()
                    .iter()
                    .rev()
                    .fold(value.clone(), |rest, key| this.join(&rest, key));
                this.conforms(&column, left)
            }));
        }
        self.g.and(parts)
    }
}
