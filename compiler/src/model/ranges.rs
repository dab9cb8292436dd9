//! What it means to go out of range.
//!
//! A tuple is read from the left along the [`Column`]s of its variable, as they are in the next
//! state. It is out of range if the first atom that is not in its column is
//!
//! - a number, in a column of numbers that is a range or a constant set;
//! - a record with a field that is out of range; or
//! - an index past the end of a sequence.
//!
//! An atom that only names the cell to write can be out of range in the last way alone.
//!
//! A step is a fault if it assigns or adds such a tuple, its body holds with that very tuple in
//! place, functions stay functions, and it keeps each declaration and `always` fact that does not
//! speak of such a variable. What the body leaves free stays within its columns.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{BinaryOp, Bound, Expr, ExprKind, GlobalKind, Model, Mult, Shape, SigKind, Stored};

/// What may stand in one column of a declared relation.
#[derive(Clone, Copy, Debug)]
pub enum Column<'m> {
    /// The indices of a sequence, with its capacity if it has one of its own.
    Indices(Option<&'m Expr>),
    /// A range, whatever its ends depend on.
    Range(&'m Expr),
    /// The column `at` of any other relation.
    Atoms {
        of: &'m Expr,
        at: u8,
        is_constant: bool,
    },
}

impl Model {
    /// The bound in the declaration of a field, an unknown or a variable.
    pub fn bound(&self, stored: Stored) -> Option<&Bound> {
        match stored {
            Stored::Sig(_) => None,
            Stored::Field(id) => Some(&self[id].bound),
            Stored::Global(id) => match &self[id].kind {
                GlobalKind::Unknown(bound) | GlobalKind::Var(bound) => Some(bound),
                GlobalKind::Defined(_) => None,
            },
        }
    }

    /// Whether the declaration of `stored` lets each cell hold at most one atom.
    pub fn is_function(&self, stored: Stored) -> bool {
        fn is_function(mult: Mult, shape: &Shape) -> bool {
            match shape {
                Shape::Within(set) => set.arity == 1 && matches!(mult, Mult::One | Mult::Lone),
                Shape::Arrow {
                    right_mult, right, ..
                } => is_function(*right_mult, right),
                Shape::Seq { element, .. } => is_function(Mult::Lone, element),
            }
        }
        self.bound(stored)
            .is_some_and(|bound| is_function(bound.mult, &bound.shape))
    }

    /// The columns of `stored`; for a field, those after its owner.
    pub fn columns(&self, stored: Stored) -> Vec<Column<'_>> {
        match (stored, self.bound(stored)) {
            (_, Some(bound)) => self.columns_of_shape(&bound.shape),
            (Stored::Sig(id), _) if let SigKind::Subset { parents, .. } = &self[id].kind => {
                self.columns_of(parents)
            }
            _ => Vec::new(),
        }
    }

    pub fn columns_of_shape<'m>(&'m self, shape: &'m Shape) -> Vec<Column<'m>> {
        let (left, right) = match shape {
            Shape::Within(expr) => return self.columns_of(expr),
            Shape::Arrow { left, right, .. } => (self.columns_of_shape(left), right),
            Shape::Seq { capacity, element } => (vec![Column::Indices(capacity.as_ref())], element),
        };
        [left, self.columns_of_shape(right)].concat()
    }

    fn columns_of<'m>(&'m self, expr: &'m Expr) -> Vec<Column<'m>> {
        if let ExprKind::Binary(BinaryOp::Product, left, right) = &*expr.kind {
            return [self.columns_of(left), self.columns_of(right)].concat();
        } else if self.is_range(expr) {
            return vec![Column::Range(expr)];
        }
        let is_constant = self.names_in([expr]).into_iter().all(|name| match name {
            Stored::Sig(id) => !self[id].is_var && !matches!(self[id].kind, SigKind::Subset { .. }),
            _ => self.bound(name).is_none(),
        });
        let column = |at| Column::Atoms {
            of: expr,
            at,
            is_constant,
        };
        (0..expr.arity).map(column).collect()
    }

    fn is_range(&self, expr: &Expr) -> bool {
        let mut seen = FxHashSet::default();
        let mut expr = expr;
        while seen.insert(Arc::as_ptr(&expr.kind)) {
            expr = match *expr.kind {
                ExprKind::Range(..) | ExprKind::Ints | ExprKind::Words(_) => return true,
                ExprKind::Stored(name) if let Some(value) = self.defining(name) => value,
                ExprKind::Call(function, _) => &self[function].body,
                _ => break,
            }
        }
        false
    }

    /// The expression that `stored` is a name for.
    fn defining(&self, stored: Stored) -> Option<&Expr> {
        match stored {
            Stored::Global(id) if let GlobalKind::Defined(value) = &self[id].kind => Some(value),
            Stored::Field(id) if self[id].bound.mult == Mult::Exactly => {
                self[id].bound.shape.exprs().pop()
            }
            Stored::Sig(id)
                if let SigKind::Subset {
                    parents,
                    exact: true,
                } = &self[id].kind =>
            {
                Some(parents)
            }
            _ => None,
        }
    }

    /// The expressions in the declaration of `stored`.
    fn declaring(&self, stored: Stored) -> Vec<&Expr> {
        match stored {
            Stored::Sig(id) if let SigKind::Subset { parents, .. } = &self[id].kind => {
                vec![parents]
            }
            _ => self
                .bound(stored)
                .map_or(Vec::new(), |bound| bound.shape.exprs()),
        }
    }

    /// The names that `exprs` speak of, through calls, definitions and declarations too. To ask
    /// about transitions is to speak of every variable.
    pub fn names_in<'m>(&'m self, exprs: impl IntoIterator<Item = &'m Expr>) -> BTreeSet<Stored> {
        let (mut names, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let mut pending = Vec::from_iter(exprs);
        while let Some(expr) = pending.pop() {
            if !seen.insert(Arc::as_ptr(&expr.kind)) {
                continue;
            }
            match *expr.kind {
                ExprKind::Stored(name) => {
                    names.insert(name);
                    pending.extend(self.defining(name));
                    pending.extend(self.declaring(name));
                }
                ExprKind::Call(function, _) => pending.push(&self[function].body),
                ExprKind::Enabled(..)
                | ExprKind::Taken(..)
                | ExprKind::Step(..)
                | ExprKind::Deadlock => names.extend(self.variables()),
                _ => {}
            }
            pending.extend(expr.kind.operands());
        }
        names
    }

    /// The names that the declaration of `stored` speaks of, itself among them.
    pub fn names_in_declaration(&self, stored: Stored) -> BTreeSet<Stored> {
        let mut names = self.names_in(self.declaring(stored));
        names.insert(stored);
        names
    }
}
