//! Reads a transition's body: which places each branch writes, and what is left to test.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use invar_ir::{Interval, NodeId, Role, Sort, Var, VarId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::names;
use super::codec::Codec;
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
    /// Assignments that read their own variable's next value. They are tests, but may go out of range.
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

    fn refuse_mixed(&mut self, earlier: &[Write], later: &[Write]) {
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

    fn test(&mut self, expr: &Expr, body: &mut Body) -> Demand {
        body.reads_next = true;
        Demand::Test(expr.clone(), self.environment(expr))
    }

    fn read_leaf(&mut self, expr: &Expr, condition: NodeId, body: &mut Body) -> Demand {
        let start = body.writes.len();
        let known = self.known_write(expr, condition, body);
        let write = known.map(|(place, content)| Write {
            place,
            condition,
            content,
            span: expr.span,
        });
        let demand = match write {
            Some(write) if write.place.keys.iter().all(Val::is_scalar) => {
                body.settled.insert((write.place.clone(), condition));
                let (written, codec) = (
                    Demand::Assignment(body.writes.len()),
                    &self.storage.layouts[&write.place.variable].codec,
                );
                let demand = match (&write.content, &**codec) {
                    (Content::Assigned(_), _) | (_, Codec::Set { .. }) => written,
                    _ => Demand::All(vec![written, self.test(expr, body)]),
                };
                body.writes.push(write);
                demand
            }
            Some(write) => {
                let mut demands = self.spread_strays(&write, body);
                demands.push(self.test(expr, body));
                body.writes.push(Write {
                    content: Content::Free,
                    ..write
                });
                Demand::All(demands)
            }
            None => {
                self.collect(expr, condition, body);
                self.test(expr, body)
            }
        };
        self.refuse_mixed(&body.writes[start..], &body.writes[start..]);
        demand
    }

    /// The same write for each cell that its keys may name, on the sole condition that they do.
    fn for_each_cell(&mut self, write: &Write) -> Vec<Write> {
        let choices = write.place.keys.iter().map(|key| match key.is_scalar() {
            true => vec![(key.clone(), NodeId::TRUE)],
            false => {
                let members = self.matrix(key);
                let members = members.entries.iter();
                members
                    .map(|(tuple, held)| (self.atom(tuple[0]), *held))
                    .collect()
            }
        });
        let mut cells = Vec::new();
        for cell in choices.collect_vec().into_iter().multi_cartesian_product() {
            let (keys, held): (Vec<Val>, Vec<NodeId>) = cell.into_iter().unzip();
            let mut own = write.clone();
            (own.place.keys, own.condition) = (keys, self.g.and(held));
            cells.push(own);
        }
        cells
    }

    /// Several cells may share a content out among them, but each may get all of one that is out of range.
    fn spread_strays(&mut self, write: &Write, body: &mut Body) -> Vec<Demand> {
        let (cells, mut strays) = (self.for_each_cell(write), Vec::new());
        for own in &cells {
            let both = [own.condition, self.strays(own)];
            strays.push(self.g.and(both));
        }
        let (strays, mut demands) = (self.g.or(strays), Vec::new());
        if strays == NodeId::FALSE {
            return demands;
        }
        let is_spread = self.input(body, "spread", Sort::Bool, Interval::BIT);
        let (is_spread, may_spread) =
            (self.g.var(is_spread), self.g.and([write.condition, strays]));
        body.pins.push(self.g.implies(is_spread, may_spread));
        for mut own in cells {
            own.condition = self.g.and([own.condition, is_spread]);
            let (written, none) = (
                Demand::Assignment(body.writes.len()),
                Demand::Known(NodeId::TRUE),
            );
            demands.push(Demand::If(own.condition, written.into(), none.into()));
            body.writes.push(own);
        }
        demands
    }

    /// Where its variable has room, an equation may also be solved by carrying it out.
    fn note_equation(&mut self, equation: &Write, body: &mut Body) {
        for mut own in self.for_each_cell(equation) {
            own.condition = self.g.and([equation.condition, own.condition]);
            body.equations.push(own.clone());
            if self.widening.declared.contains_key(&own.place.variable) {
                let is_carried_out = self.switch(body, "carry");
                own.condition = self.g.and([own.condition, is_carried_out]);
                body.writes.push(own);
            }
        }
    }

    /// Whether `value` depends on the next value of the variable that `place` lies in.
    fn reads_itself(&mut self, place: &Place, value: &Val) -> bool {
        let (nodes, own) = (
            self.nodes_of(value),
            &self.storage.layouts[&place.variable].vars,
        );
        self.read_next_of(nodes, |var| own.contains(&var))
    }

    /// The place and its content, if `expr` states that. It notes what else `expr` writes.
    fn known_write(
        &mut self,
        expr: &Expr,
        condition: NodeId,
        body: &mut Body,
    ) -> Option<(Place, Content)> {
        let (positive, inner) = if let ExprKind::Not(inner) = &*expr.kind {
            (false, inner)
        } else {
            (true, expr)
        };
        let cell = |this: &mut Self, expr: &Expr| {
            this.place_of(expr, body)
                .filter(|place| place.keys.iter().all(Val::is_scalar))
        };
        let codec =
            |this: &Self, place: &Place| this.storage.layouts[&place.variable].codec.clone();
        let (place, content, source) = match &*inner.kind {
            ExprKind::Equal(a, b) if positive => {
                let (place, source) = [(a, b), (b, a)]
                    .into_iter()
                    .find_map(|(side, source)| Some((self.place_of(side, body)?, source)))?;
                let value = self.eval(source);
                if self.may_write(source, body) && self.reads_itself(&place, &value) {
                    let (content, span) = (Content::Assigned(value), expr.span);
                    self.note_equation(
                        &Write {
                            place,
                            condition,
                            content,
                            span,
                        },
                        body,
                    );
                    return None;
                }
                (place, Content::Assigned(value), Some(source))
            }
            ExprKind::Size(Quantifier::No, a) if positive => (
                cell(self, a)?,
                Content::Assigned(self.empty(a.arity.into())),
                None,
            ),
            ExprKind::Holds(a) => {
                let place = cell(self, a).filter(|place| *codec(self, place) == Codec::Bool)?;
                (place, Content::Assigned(self.truth(positive.into())), None)
            }
            ExprKind::In(element, set) => {
                let place = if positive {
                    self.place_of(set, body)?
                } else {
                    cell(self, set)?
                };
                let value = self.eval(element);
                let is_known = match *codec(self, &place) {
                    Codec::Set { .. } => positive || self.scalar_parts(&value).is_some(),
                    _ => positive && !self.looks_ahead(&value),
                };
                let content = is_known.then_some(Content::Member(positive))?;
                (
                    Place {
                        element: Some(value),
                        ..place
                    },
                    content,
                    Some(element),
                )
            }
            _ => return None,
        };
        source
            .into_iter()
            .for_each(|source| self.collect(source, condition, body));
        Some((place, content))
    }
}
