//! Quantifiers, comprehensions and sums. A finite range of tuples is expanded; a name that ranges
//! over relations, or over too many numbers, becomes a variable.

use std::ops::ControlFlow;

use invar_ir::{NodeId, Role, VarId};

use super::limits::{Form, Limits};
use super::lowerer::{Lowerer, MOST_TUPLES};
use super::numbers::Number;
use super::value::Val;
use crate::model::{Decl, Expr, LocalId, Mult, Quantifier};

/// A name over more numbers than this becomes a variable.
const LARGEST_EXPANDED_RANGE: u128 = 1 << 20;

/// How a declared name gets its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// One case for each tuple, or just one if the set holds at most one. If that is not possible,
    /// variables with this role.
    Expand(Role),
    /// As `Expand`, but every case is a known tuple.
    Enumerate(Role),
    /// Variables with this role, unless there is just one case.
    Choose(Role),
}

/// One way to bind some names.
#[derive(Clone)]
pub struct Case {
    pub values: Vec<Val>,
    /// Whether the values lie in their bounds.
    pub condition: NodeId,
    /// The variables made for the names.
    pub vars: Vec<VarId>,
}

pub type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Lowerer<'a>, &Case) -> ControlFlow<()>;

impl<'a> Lowerer<'a> {
    /// Whether a name that `scope` uses can stand for the scalar itself. If that depends on the
    /// state and the name is read in another, the name would not keep its value.
    fn can_stand_for(&mut self, scalar: &Val, scope: &[&Expr]) -> bool {
        let model = self.model;
        scalar.is_scalar()
            && (!scope
                .iter()
                .any(|expr| self.syntax.summary(model, expr).traits.moves_names)
                || self
                    .nodes_of(scalar)
                    .into_iter()
                    .all(|node| self.g.is_rigid(node)))
    }

    fn cases(
        &mut self,
        name: Option<LocalId>,
        limits: &Limits,
        scope: &[&Expr],
        binding: Binding,
    ) -> Vec<Case> {
        let case = |value, condition| Case {
            values: vec![value],
            condition,
            vars: Vec::new(),
        };
        let (Binding::Expand(role) | Binding::Enumerate(role) | Binding::Choose(role)) = binding;
        match (&limits.form, limits.mult) {
            (Form::Within(whole), Mult::Exactly) => return vec![case(whole.clone(), NodeId::TRUE)],
            (Form::Within(set), Mult::One)
                if !matches!(binding, Binding::Enumerate(_)) && self.can_stand_for(set, scope) =>
            {
                return vec![case(self.presumed(set), self.is_some(set))];
            }
            (Form::Within(set), Mult::One)
                if !matches!(binding, Binding::Choose(_))
                    && self
                        .span_of(set)
                        .is_none_or(|span| span.size() <= LARGEST_EXPANDED_RANGE) =>
            {
                let matrix = self.matrix(set);
                let mut members: Vec<_> = matrix.entries.iter().collect();
                members.sort_by_key(|member| self.atoms.int(member.0[0]));
                return members
                    .into_iter()
                    .map(|(tuple, member)| case(self.tuple(tuple), *member))
                    .collect();
            }
            _ => {}
        }
        let model = self.model;
        let (layout, value) =
            self.fresh(name.map_or("each", |name| &model[name].name), limits, role);
        let parts = [self.holds_codes(&layout), self.conforms(&value, limits)];
        let vars = layout.vars.clone();
        if let Some(name) = name {
            self.storage.note_witness(name, layout, role);
        }
        vec![Case {
            values: vec![value],
            condition: self.g.and(parts),
            vars,
        }]
    }

    /// Visits each way to bind the declared names, with them bound for `body`.
    pub fn each_case(
        &mut self,
        decls: &[Decl],
        body: &Expr,
        binding: Binding,
        visit: Visit<'_, 'a>,
    ) {
        let mut so_far = Case {
            values: Vec::new(),
            condition: NodeId::TRUE,
            vars: Vec::new(),
        };
        let mut visits = 0;
        let later_bounds = decls
            .iter()
            .skip(1)
            .flat_map(|decl| decl.bound.shape.exprs());
        let scope: Vec<&Expr> = later_bounds.chain([body]).collect();
        let _ = self.bind_from(decls, 0, &scope, binding, &mut so_far, &mut |this, case| {
            visits += 1;
            if visits > MOST_TUPLES {
                this.fail(format!("this expands to more than {MOST_TUPLES} cases"));
            }
            if this.has_failed() {
                ControlFlow::Break(())
            } else {
                visit(this, case)
            }
        });
    }

    /// Binds the names of `decls`, from the one at `at` in the first.
    fn bind_from(
        &mut self,
        decls: &[Decl],
        at: usize,
        scope: &[&Expr],
        binding: Binding,
        so_far: &mut Case,
        visit: Visit<'_, 'a>,
    ) -> ControlFlow<()> {
        let Some(decl) = decls.first() else {
            return visit(self, so_far);
        };
        let Some(&name) = decl.names.get(at) else {
            return self.bind_from(&decls[1..], 0, scope, binding, so_far, visit);
        };
        let limits = self.limits(&decl.bound);
        let (outer, outer_vars) = (so_far.condition, so_far.vars.len());
        for Case {
            mut values,
            condition,
            vars,
        } in self.cases(Some(name), &limits, scope, binding)
        {
            let value = values.remove(0);
            let apart = if decl.disjoint {
                self.is_apart(&value, &so_far.values[so_far.values.len() - at..])
            } else {
                NodeId::TRUE
            };
            so_far.condition = self.g.and([outer, condition, apart]);
            if so_far.condition != NodeId::FALSE {
                so_far.values.push(value.clone());
                so_far.vars.extend(vars);
                self.with_local(name, value, |this| {
                    this.bind_from(decls, at + 1, scope, binding, so_far, visit)
                })?;
                so_far.values.pop();
                so_far.vars.truncate(outer_vars);
            }
        }
        ControlFlow::Continue(())
    }

    /// Whether `test` holds for each tuple of `set`.
    pub fn for_all_in(
        &mut self,
        set: &Val,
        mut test: impl FnMut(&mut Self, &Val) -> NodeId,
    ) -> NodeId {
        let cases = self.cases(
            None,
            &Limits::within(Mult::One, set.clone()),
            &[],
            Binding::Enumerate(Role::Bound),
        );
        let failures: Vec<NodeId> = cases
            .iter()
            .map(|case| {
                let holds = test(self, &case.values[0]);
                let fails = self.g.and_not(case.condition, holds);
                self.eliminate(&case.vars, fails)
            })
            .collect();
        let some_failure = self.g.or(failures);
        self.g.not(some_failure)
    }

    pub fn quantified(&mut self, quantifier: Quantifier, decls: &[Decl], body: &Expr) -> NodeId {
        let counts = matches!(quantifier, Quantifier::Lone | Quantifier::One);
        let (mut hits, mut unique) = (Vec::new(), Vec::new());
        self.each_case(
            decls,
            body,
            Binding::Expand(Role::Bound),
            &mut |this, case| {
                let holds = this.formula(body);
                let hit = if quantifier == Quantifier::All {
                    this.g.and_not(case.condition, holds)
                } else {
                    this.g.and([case.condition, holds])
                };
                if counts && !case.vars.is_empty() {
                    unique.push(this.has_at_most_one_solution(&case.vars, hit));
                }
                hits.push(this.eliminate(&case.vars, hit));
                if hits.last() == Some(&NodeId::TRUE) && !counts {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        );
        let some = self.g.or(hits.iter().copied());
        match quantifier {
            Quantifier::Some => some,
            Quantifier::All | Quantifier::No => self.g.not(some),
            Quantifier::Lone | Quantifier::One => {
                unique.push(self.g.at_most_one(hits));
                unique.extend((quantifier == Quantifier::One).then_some(some));
                self.g.and(unique)
            }
        }
    }

    fn has_at_most_one_solution(&mut self, vars: &[VarId], formula: NodeId) -> NodeId {
        let (others, other_solves) = self.renamed(vars, formula, Role::Bound);
        let same: Vec<NodeId> = vars
            .iter()
            .zip(&others)
            .map(|(&a, &b)| {
                let (a, b) = (self.g.var(a), self.g.var(b));
                self.g.eq(a, b)
            })
            .collect();
        let (same, both) = (self.g.and(same), self.g.and([formula, other_solves]));
        let two = self.g.and_not(both, same);
        let two = self.eliminate(&[vars, &others].concat(), two);
        self.g.not(two)
    }

    /// Visits each case, and refuses names that cannot be expanded.
    pub fn each_finite_case(
        &mut self,
        decls: &[Decl],
        body: &Expr,
        binding: Binding,
        what: &str,
        mut visit: impl FnMut(&mut Self, &Case),
    ) {
        self.each_case(decls, body, binding, &mut |this, case| {
            match case.vars.is_empty() {
                true => visit(this, case),
                false => this.fail(format!("{what} can range only over the tuples of a finite set, at most {LARGEST_EXPANDED_RANGE} numbers")),
            }
            ControlFlow::Continue(())
        });
    }

    pub fn comprehension(&mut self, decls: &[Decl], body: &Expr, arity: usize) -> Val {
        if let [Decl { names, bound, .. }] = decls
            && let (&[name], Some(set)) = (&names[..], bound.one_of())
            && let scalar = self.eval(set)
            && self.can_stand_for(&scalar, &[body])
        {
            // A test of one value keeps it one value.
            let (is_present, value) = (self.is_some(&scalar), self.presumed(&scalar));
            let holds = if is_present == NodeId::FALSE {
                is_present
            } else {
                self.with_local(name, value, |this| this.formula(body))
            };
            return self.guarded(holds, &scalar);
        }
        let mut entries = Vec::new();
        self.each_finite_case(
            decls,
            body,
            Binding::Enumerate(Role::Bound),
            "a comprehension",
            |this, case| {
                let holds = this.formula(body);
                if holds != NodeId::FALSE {
                    // After an error or a cancellation, a value may have no entry.
                    let parts: Option<Vec<_>> = case
                        .values
                        .iter()
                        .map(|value| Some(this.matrix(value).entries.first()?.0.clone()))
                        .collect();
                    let present = this.g.and([case.condition, holds]);
                    entries.extend(
                        parts.map(|parts| (parts.into_iter().flatten().collect(), present)),
                    );
                }
            },
        );
        self.relation(arity, entries)
    }

    pub fn sum(&mut self, decls: &[Decl], body: &Expr) -> NodeId {
        let mut terms = Vec::new();
        self.each_finite_case(
            decls,
            body,
            Binding::Expand(Role::Bound),
            "a sum",
            |this, case| {
                let term = this.eval(body);
                let value = this.total(&term);
                terms.push(this.or_zero(Number {
                    present: case.condition,
                    value,
                }));
            },
        );
        self.g.add(terms)
    }
}
