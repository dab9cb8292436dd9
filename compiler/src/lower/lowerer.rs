//! The state of one lowering. Its methods are spread over this module's siblings, by subject.

use std::sync::atomic::Ordering;

use invar_ir::{Graph, NodeId, Origin};
use rustc_hash::FxHashMap;

use super::branching::Fixpoints;
use super::calls::Calls;
use super::coordinates::Coordinates;
use super::overflow::Overflow;
use super::prime::Primes;
use super::storage::Storage;
use super::syntax::Syntax;
use super::system::System;
use super::value::{AtomId, Atoms, Domain, Matrix, Pool, Shared, Val};
use super::widening::Widening;
use super::{Options, Site};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::instance::World;
use crate::model::{BinaryOp, Command, LocalId, Model};

/// The most tuples that one relation may have, and the most cases that one quantifier may expand to.
pub const MOST_TUPLES: usize = 1 << 24;
/// The most nodes that one problem may have.
const MOST_NODES: usize = 50_000_000;

/// An operation on values whose result is remembered.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Memo {
    Binary(BinaryOp, Val, Val),
    Closure(Val),
    Transpose(Val),
    Univ,
    Iden,
}

pub struct Lowerer<'a> {
    pub model: &'a Model,
    pub command: &'a Command,
    pub options: Options<'a>,
    pub g: Graph,
    pub world: World,
    pub atoms: Atoms,
    pub matrices: Pool<Matrix>,
    pub domains: Pool<Domain>,
    pub choices: Pool<Vec<Option<AtomId>>>,
    pub rows: Pool<Vec<Val>>,
    pub as_matrix: FxHashMap<Val, Shared<Matrix>>,
    memo: FxHashMap<Memo, Val>,
    /// Indexed by [`LocalId`].
    pub locals: Vec<Option<Val>>,
    pub syntax: Syntax,
    pub calls: Calls,
    pub storage: Storage,
    pub coordinates: Coordinates,
    pub primes: Primes,
    pub system: System,
    pub widening: Widening,
    pub fixpoints: Fixpoints,
    pub overflow: Overflow,
    /// Whether a name that only has to exist becomes a constant.
    pub skolemises: bool,
    /// Whether the steps of the problem are free rather than transitions.
    pub takes_free_steps: bool,
    /// Whether the problem has every reachable state of the model, whatever the command asks.
    pub covers_system: bool,
    /// For each action that only shows a fault, the index of the action that it stands for.
    pub twins: Vec<usize>,
    /// State formulas that each say that one obligation of a measure fails.
    pub obligations: Vec<(NodeId, Site)>,
    pub sites: Vec<Site>,
    /// The user's expression that is being lowered.
    pub at: Span,
    /// The first error. After it every value is meaningless, and lowering unwinds.
    pub error: Option<Diagnostic>,
}

impl<'a> Lowerer<'a> {
    pub fn new(model: &'a Model, command: &'a Command, options: Options<'a>) -> Self {
        Self {
            model,
            command,
            options,
            g: Graph::default(),
            world: World {
                exact_ints: options.exact_ints,
                ..World::default()
            },
            atoms: Atoms::default(),
            matrices: Pool::default(),
            domains: Pool::default(),
            choices: Pool::default(),
            rows: Pool::default(),
            as_matrix: FxHashMap::default(),
            memo: FxHashMap::default(),
            locals: vec![None; model.locals.len()],
            syntax: Syntax::default(),
            calls: Calls::default(),
            storage: Storage::default(),
            coordinates: Coordinates::default(),
            primes: Primes::default(),
            system: System::default(),
            widening: Widening::default(),
            fixpoints: Fixpoints::default(),
            overflow: Overflow::default(),
            skolemises: false,
            takes_free_steps: false,
            covers_system: true,
            twins: Vec::new(),
            obligations: Vec::new(),
            sites: Vec::new(),
            at: command.span,
            error: None,
        }
    }

    pub fn report(&mut self, error: Diagnostic) {
        if self.error.is_none() {
            self.error = Some(self.calls.with_chain(error, self.model));
        }
    }

    /// Reports an error at the current expression.
    pub fn fail(&mut self, message: impl Into<String>) {
        self.report(Diagnostic::error(self.at, message));
    }

    /// Whether lowering must unwind.
    pub fn has_failed(&mut self) -> bool {
        if self.options.cancel.load(Ordering::Relaxed) {
            self.fail("compilation was stopped");
        } else if self.g.node_count() > MOST_NODES {
            self.fail(format!(
                "this expands to more than {MOST_NODES} operations; lower the scope"
            ));
        }
        self.error.is_some()
    }

    /// Whether a relation of this size is within the limit; reports it if not.
    pub fn allows(&mut self, tuples: u128) -> bool {
        if tuples == u128::MAX {
            self.fail("this needs every member of a set that has no bound");
        } else if tuples > MOST_TUPLES as u128 {
            self.fail(format!(
                "this may hold {tuples} tuples, and the limit is {MOST_TUPLES}"
            ));
        } else if !self.widening.affords(tuples) {
            self.fail(format!(
                "this may hold {tuples} tuples, once a value is out of range, which is too many"
            ));
        }
        !self.has_failed()
    }

    pub fn remembered(&mut self, key: Memo, compute: impl FnOnce(&mut Self) -> Val) -> Val {
        if let Some(known) = self.memo.get(&key) {
            return known.clone();
        }
        let value = compute(self);
        if self.error.is_none() {
            self.memo.insert(key, value.clone());
        }
        value
    }

    pub fn with_local<T>(
        &mut self,
        local: LocalId,
        value: Val,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.locals[local.index()].replace(value);
        let result = body(self);
        self.locals[local.index()] = outer;
        result
    }

    pub fn with_locals<T>(
        &mut self,
        bindings: impl IntoIterator<Item = (LocalId, Val)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer: Vec<_> = bindings
            .into_iter()
            .map(|(local, value)| (local, self.locals[local.index()].replace(value)))
            .collect();
        let result = body(self);
        for (local, value) in outer.into_iter().rev() {
            self.locals[local.index()] = value;
        }
        result
    }

    /// Runs `body` with errors pointing at `span`, unless that lies in a built-in library.
    pub fn at<T>(&mut self, span: Span, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.at;
        if span.file == outer.file || !self.model.sources[span.file].built_in {
            self.at = span;
        }
        let result = body(self);
        self.at = outer;
        result
    }

    pub fn site(&mut self, span: Span, description: impl Into<String>) -> Origin {
        self.sites.push(Site {
            span,
            description: description.into(),
        });
        Origin(self.sites.len() as u32 - 1)
    }
}
