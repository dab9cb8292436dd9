//! Reads a transition's body: which places each branch writes, and what is left to test.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use invar_ir::{Interval, NodeId, Role, Sort, Var, VarId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::names;
use super::lowerer::Lowerer;
use super::places::{Alias, Place};
use super::quantifiers::Binding;
use super::value::Val;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{Decl, Expr, ExprKind, LocalId, Quantifier, Stored};

#[derive(Clone)]
pub enum Content {
    /// Whatever the body allows.
    Free,
    Assigned(Val),
    /// The element is put in, or else taken out.
    Member(bool),
}

impl Content {
    pub fn is_free(&self) -> bool {
        matches!(self, Content::Free)
    }
}

#[derive(Clone)]
pub struct Write {
    pub place: Place,
    /// Whether the branch that writes it is taken.
    pub condition: NodeId,
    pub content: Content,
    pub span: Span,
}

/// What a step must satisfy.
pub enum Demand {
    Known(NodeId),
    /// A formula that is lowered once the next state is known, with these names bound.
    Test(Expr, Vec<(LocalId, Val)>),
    /// The same, once it is lowered.
    Tested(NodeId, Expr, Vec<(LocalId, Val)>),
    /// The write with this index can be carried out.
    Assignment(usize),
    All(Vec<Demand>),
    /// The one that this number picks.
    Branch(NodeId, Vec<Demand>),
    If(NodeId, Box<Demand>, Box<Demand>),
}

#[derive(Default)]
pub struct Body {
    pub writes: Vec<Write>,
    /// Assignments that read their own variable's next value, or that several cells may share out.
    /// They are tests, but may go out of range.
    pub equations: Vec<Write>,
    /// The inputs that each make one choice for the whole body, by name.
    switches: FxHashMap<&'static str, VarId>,
    /// The writes that leave no choice of their place's content, whichever branch below `condition` is taken.
    pub settled: FxHashSet<(Place, NodeId)>,
    pub inputs: Vec<VarId>,
    /// Constraints that leave each step one value of the inputs.
    pub pins: Vec<NodeId>,
    pub aliases: FxHashMap<LocalId, Alias>,
    /// The conditions of the parts that are being read, outermost first.
    pub enclosing: Vec<NodeId>,
    /// Whether it does more with the next state than assign to it.
    pub reads_next: bool,
    /// The widened variables whose next values depend on themselves.
    pub circular: BTreeSet<Stored>,
}

impl Body {
    /// All that may go out of range.
    pub fn writes_and_equations(&self) -> impl Iterator<Item = &Write> {
        self.writes.iter().chain(&self.equations)
    }

    /// Notes the places, among the writes from `start` on, that each of the branches of `condition` settles.
    fn settle(&mut self, start: usize, condition: NodeId, branches: &[NodeId]) {
        for place in self.writes[start..]
            .iter()
            .map(|write| &write.place)
            .unique()
        {
            if branches
                .iter()
                .all(|&branch| self.settled.contains(&(place.clone(), branch)))
            {
                self.settled.insert((place.clone(), condition));
            }
        }
    }
}

impl Lowerer<'_> {
    /// An input that this body does not use yet. Bodies share them.
    pub fn input(&mut self, body: &mut Body, name: &str, sort: Sort, range: Interval) -> VarId {
        let var = Var {
            name: name.into(),
            sort,
            range,
            role: Role::Input,
        };
        let spare = self
            .system
            .inputs
            .iter()
            .copied()
            .find(|input| self.g[*input] == var && !body.inputs.contains(input));
        let input = spare.unwrap_or_else(|| self.g.declare(var));
        self.system.inputs.extend(spare.is_none().then_some(input));
        body.inputs.push(input);
        input
    }

    /// A truth value that is free, but the same throughout the body.
    pub fn switch(&mut self, body: &mut Body, name: &'static str) -> NodeId {
        let known = body.switches.get(name).copied();
        let input = known.unwrap_or_else(|| self.input(body, name, Sort::Bool, Interval::BIT));
        body.switches.insert(name, input);
        self.g.var(input)
    }

    /// Notes what `expr` writes where `condition` holds, and gives what it demands.
    pub fn read_body(&mut self, expr: &Expr, condition: NodeId, body: &mut Body) -> Demand {
        if self.has_failed() || !self.may_write(expr, body) {
            return Demand::Known(self.formula(expr));
        }
        body.enclosing.push(condition);
        let demand = self.at(expr.span, |this| match &*expr.kind {
            _ if this.only_tests(expr, body) => this.test(expr, body),
            ExprKind::And(parts) => this.read_all(parts, condition, body),
            ExprKind::Or(parts) => {
                this.read_branches(parts.len(), condition, body, |this, at, taken, body| {
                    this.read_body(&parts[at], taken, body)
                })
            }
            ExprKind::Implies(test, then) => this.read_if(test, then, None, condition, body),
            ExprKind::IfElse(test, then, otherwise) => {
                this.read_if(test, then, Some(otherwise), condition, body)
            }
            ExprKind::Let(local, value, inner) => this.with_aliases(
                &[*local],
                std::slice::from_ref(value),
                body,
                |this, _, body| this.read_body(inner, condition, body),
            ),
            ExprKind::Call(function, args) => {
                let params = names(&this.model[*function].params).collect_vec();
                this.with_aliases(&params, args, body, |this, args, body| {
                    this.in_call(*function, args, |this, inner| {
                        this.read_body(inner, condition, body)
                    })
                })
            }
            ExprKind::Step(transition, args) if this.system.enter(*transition) => {
                let called = &this.model[*transition];
                let demand = this.with_aliases(
                    &names(&called.params).collect_vec(),
                    args,
                    body,
                    |this, args, body| {
                        Demand::All(vec![
                            Demand::Known(this.arguments_conform(&called.params, &args)),
                            this.read_body(&called.body, condition, body),
                        ])
                    },
                );
                this.system.leave();
                demand
            }
            ExprKind::Quantified(Quantifier::All, decls, inner) => {
                this.read_each(decls, inner, condition, body)
            }
            ExprKind::Quantified(Quantifier::Some, decls, inner) => {
                this.read_some(decls, inner, condition, body)
            }
            _ => this.read_leaf(expr, condition, body),
        });
        body.enclosing.pop();
        demand
    }

    fn read_all(&mut self, parts: &[Expr], condition: NodeId, body: &mut Body) -> Demand {
        let (start, mut demands) = (body.writes.len(), Vec::new());
        for part in parts {
            let earlier = body.writes.len();
            match self.read_body(part, condition, body) {
                Demand::Known(NodeId::FALSE) => {
                    body.writes.truncate(start);
                    return Demand::Known(NodeId::FALSE);
                }
                demand => demands.push(demand),
            }
            self.refuse_mixed(&body.writes[start..earlier], &body.writes[earlier..]);
        }
        Demand::All(demands)
    }

    pub fn refuse_mixed(&mut self, earlier: &[Write], later: &[Write]) {
        let kind = |write: &&Write| {
            (
                write.place.variable,
                write.place.keys.is_empty() && write.place.element.is_none(),
            )
        };
        let (earlier, later) = (
            earlier.iter().unique_by(kind).collect_vec(),
            later.iter().unique_by(kind).collect_vec(),
        );
        let mut pairs = earlier.iter().cartesian_product(&later);
        if let Some((a, b)) = pairs.find(|(a, b)| kind(a).0 == kind(b).0 && kind(a).1 != kind(b).1)
        {
            let (whole, part) = if kind(a).1 { (a, b) } else { (b, a) };
            let error = Diagnostic::error(
                b.span,
                format!(
                    "`{}` is primed both whole and by cell",
                    self.model.name(a.place.variable)
                ),
            );
            let error = error
                .with_label(whole.span, "this writes all of it")
                .with_label(part.span, "this writes one part, and keeps the rest");
            self.report(error.with_help("use one of the two on this branch"));
        }
    }

    /// Reads `count` branches, of which an input picks one where `condition` holds.
    fn read_branches(
        &mut self,
        count: usize,
        condition: NodeId,
        body: &mut Body,
        mut read: impl FnMut(&mut Self, usize, NodeId, &mut Body) -> Demand,
    ) -> Demand {
        let mut picked = self.g.int(0);
        if count > 1 {
            let input = self.input(
                body,
                "branch",
                Sort::Int,
                Interval::new(0, count as i128 - 1),
            );
            picked = self.g.var(input);
            let first = self.g.is(picked, 0);
            body.pins.push(self.g.or([condition, first]));
        }
        let (start, mut conditions, mut branches) = (body.writes.len(), Vec::new(), Vec::new());
        for at in 0..count {
            let this_one = self.g.is(picked, at as i128);
            let taken = self.g.and([condition, this_one]);
            branches.push(read(self, at, taken, body));
            conditions
                .extend((!matches!(branches[at], Demand::Known(NodeId::FALSE))).then_some(taken));
        }
        body.settle(start, condition, &conditions);
        Demand::Branch(picked, branches)
    }

    fn read_if(
        &mut self,
        test: &Expr,
        then: &Expr,
        otherwise: Option<&Expr>,
        condition: NodeId,
        body: &mut Body,
    ) -> Demand {
        body.reads_next |= self.may_write(test, body);
        let test = self.formula(test);
        let conditions = [
            self.g.and([condition, test]),
            self.g.and_not(condition, test),
        ];
        let start = body.writes.len();
        let [then, otherwise] =
            [(Some(then), conditions[0]), (otherwise, conditions[1])].map(|(branch, taken)| {
                match branch {
                    Some(branch) if taken != NodeId::FALSE => self.read_body(branch, taken, body),
                    _ => Demand::Known(NodeId::TRUE),
                }
            });
        body.settle(start, condition, &conditions);
        Demand::If(test, then.into(), otherwise.into())
    }

    fn read_each(
        &mut self,
        decls: &[Decl],
        inner: &Expr,
        condition: NodeId,
        body: &mut Body,
    ) -> Demand {
        let mut demands = Vec::new();
        self.each_finite_case(
            decls,
            inner,
            Binding::Expand(Role::Bound),
            "an `all` that writes",
            |this, case| {
                this.collect_bounds(decls, condition, body);
                let taken = this.g.and([condition, case.condition]);
                demands.push(Demand::If(
                    case.condition,
                    this.read_body(inner, taken, body).into(),
                    Demand::Known(NodeId::TRUE).into(),
                ));
            },
        );
        Demand::All(demands)
    }

    fn read_some(
        &mut self,
        decls: &[Decl],
        inner: &Expr,
        condition: NodeId,
        body: &mut Body,
    ) -> Demand {
        let mut cases = Vec::new();
        self.each_case(
            decls,
            inner,
            Binding::Expand(Role::Input),
            &mut |this, case| {
                this.collect_bounds(decls, condition, body);
                cases.push(case.clone());
                ControlFlow::Continue(())
            },
        );
        self.read_branches(cases.len(), condition, body, |this, at, taken, body| {
            let case = &cases[at];
            let new = case
                .vars
                .iter()
                .filter(|var| !body.inputs.contains(var))
                .collect_vec();
            body.inputs.extend(new);
            let demand = this.with_locals(names(decls).zip(case.values.clone()), |this| {
                this.read_body(inner, taken, body)
            });
            Demand::All(vec![Demand::Known(case.condition), demand])
        })
    }

    pub fn test(&mut self, expr: &Expr, body: &mut Body) -> Demand {
        body.reads_next = true;
        Demand::Test(expr.clone(), self.environment(expr))
    }
}
