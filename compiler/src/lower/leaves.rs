//! The formulas of a transition's body that have no branches: assignments, equations and tests.

use invar_ir::{Interval, NodeId, Sort};
use itertools::Itertools;

use super::body::{Body, Content, Demand, Write};
use super::codec::Codec;
use super::lowerer::Lowerer;
use super::places::Place;
use super::value::Val;
use crate::model::{Expr, ExprKind, Quantifier, Stored};

impl Lowerer<'_> {
    pub fn read_leaf(&mut self, expr: &Expr, condition: NodeId, body: &mut Body) -> Demand {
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
                // Another variable that goes out of range may let these cells hold the content.
                if self.depends_on_a_variable(write.place.variable) {
                    self.note_equation(&write, body);
                }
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

    /// Whether the declaration of `own` speaks of another variable.
    fn depends_on_a_variable(&self, own: Stored) -> bool {
        let mut names = self.system.subjects.of_declaration[&own].iter();
        names.any(|&name| name != own && self.model.is_variable(name))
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
