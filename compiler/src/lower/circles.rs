//! Writes that read the next state. Each gets the new values that it reads put in, which takes a
//! choice where they depend on each other in a circle.

use invar_ir::{Interval, Mentions, NodeId, Sort, StepView, VarId};
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::body::Body;
use super::lowerer::Lowerer;
use crate::model::Stored;

/// A word of the state, and its next value.
type Update = (VarId, NodeId);

impl Lowerer<'_> {
    /// Replaces `Next` in the updates by the updates themselves.
    pub fn resolve(&mut self, updates: &mut [Update], body: &mut Body) {
        let (mut open, mut known): (Vec<Update>, Vec<Update>) = updates
            .iter()
            .partition(|update| self.g.mentions(update.1, Mentions::NEXT));
        while !open.is_empty() {
            let is_open = |var| open.iter().any(|update| update.0 == var);
            let ready = open.iter().find(|it| !self.read_next_of([it.1], is_open));
            let settled = match ready {
                Some(&(var, value)) => {
                    vec![(var, StepView::new(0, &known).apply(&mut self.g, value))]
                }
                None => self.break_circle(&open, &known, body),
            };
            open.retain(|update| settled.iter().all(|it| it.0 != update.0));
            known.extend(settled);
        }
        for update in updates {
            *update = *known.iter().find(|it| it.0 == update.0).unwrap_or(update);
        }
    }

    /// Values for some of the `open` words, all of which wait for one another.
    fn break_circle(&mut self, open: &[Update], known: &[Update], body: &mut Body) -> Vec<Update> {
        let circle = self.first_circle(open, body);
        if circle
            .iter()
            .any(|it| self.widening.declared.contains_key(&it.0))
        {
            return self.settle_circle(&circle, known, body);
        }
        let (var, value) = circle[0].1[0];
        let declared = self.g[var].clone();
        let name = format!("{}'", declared.name);
        let guess = self.input(body, &name, declared.sort, declared.range);
        let guess = self.g.var(guess);
        body.pins.push(self.g.eq(guess, value));
        vec![(var, guess)]
    }

    /// Variables that wait for each other and for no other, each with its `open` words.
    fn first_circle(&self, open: &[Update], body: &Body) -> Vec<(Stored, Vec<Update>)> {
        let written = body.writes.iter().map(|it| it.place.variable);
        let mut variables = written
            .sorted()
            .dedup()
            .map(|variable| {
                let words = &self.storage.layouts[&variable].vars;
                let own = open.iter().filter(|update| words.contains(&update.0));
                (variable, own.copied().collect_vec())
            })
            .collect_vec();
        variables.retain(|it| !it.1.is_empty());
        let waits = (0..variables.len())
            .cartesian_product(0..variables.len())
            .filter(|&(reader, read)| {
                let values = variables[reader].1.iter().map(|update| update.1);
                self.read_next_of(values, |var| variables[read].1.iter().any(|it| it.0 == var))
            });
        let circles = kosaraju_scc(&DiGraphMap::<usize, ()>::from_edges(waits));
        let members = circles[0].iter().sorted();
        members.map(|&at| variables[at].clone()).collect()
    }

    /// The words of a circle that may go out of range, which no input could guess: its writes, carried
    /// out again and again from the old values. Any of several variables may instead be held at a
    /// declared value.
    fn settle_circle(
        &mut self,
        circle: &[(Stored, Vec<Update>)],
        known: &[Update],
        body: &mut Body,
    ) -> Vec<Update> {
        body.circular.extend(circle.iter().map(|it| it.0));
        let mut formulas = Vec::new();
        for (variable, own) in circle {
            match circle.len() {
                1 => formulas.extend(own),
                _ => formulas.extend(self.held_or_computed(*variable, own, body)),
            }
        }
        let is_inside = |variable| circle.iter().any(|it| it.0 == variable);
        let assignments = body
            .writes
            .iter()
            .filter(|it| is_inside(it.place.variable) && !it.content.is_free());
        let mut words = Vec::new();
        // The first round may bring in nothing but the free contents.
        for _ in 0..=assignments.count() {
            let mut view = StepView::new(0, &[known, &words].concat());
            let next = formulas
                .iter()
                .map(|&(var, value)| (var, view.apply(&mut self.g, value)));
            if std::mem::replace(&mut words, next.collect_vec()) == words {
                break;
            }
        }
        for (update, word) in circle.iter().flat_map(|it| &it.1).zip(&words) {
            body.pins.push(self.g.eq(word.1, update.1));
        }
        words
    }

    /// The updates `own` of `variable`, unless an input holds it at some declared value.
    fn held_or_computed(
        &mut self,
        variable: Stored,
        own: &[Update],
        body: &mut Body,
    ) -> Vec<Update> {
        let is_held = self.input(body, "held", Sort::Bool, Interval::BIT);
        let is_held = self.g.var(is_held);
        let words = self.storage.layouts[&variable].vars.clone();
        let held = self.any_value(variable, is_held, body);
        let choices = words.into_iter().zip(held).filter_map(|(var, held)| {
            let update = own.iter().find(|update| update.0 == var)?;
            Some((var, self.g.ite(is_held, held, update.1)))
        });
        choices.collect()
    }
}
