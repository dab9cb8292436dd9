//! Calls, which are unfolded, and the memory of what has been unfolded or expanded before.

use invar_ir::NodeId;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::limits::Form;
use super::lowerer::Lowerer;
use super::syntax::address;
use super::value::Val;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{Decl, Expr, FunctionId, LocalId, Model};

/// The most calls that may be open at once.
const DEEPEST_RECURSION: usize = 10_000;
/// The most combinations of values that a recursive call's unknown arguments are split into.
const MOST_CASES: usize = 1 << 16;
/// How many of the open calls an error shows.
const CALLS_SHOWN: usize = 4;

/// An expression's or a function's address, its context, and the values that it is given.
type Instance = (usize, [u32; 2], Vec<Val>);

#[derive(Default)]
pub struct Calls {
    /// `None` while the call is open.
    results: FxHashMap<Instance, Option<Val>>,
    expansions: FxHashMap<Instance, Val>,
    open: Vec<(FunctionId, Span)>,
}

impl Calls {
    /// Labels `error` with the innermost calls that led to it.
    pub fn with_chain(&self, error: Diagnostic, model: &Model) -> Diagnostic {
        let calls = self
            .open
            .iter()
            .rev()
            .filter(|call| Some(call.1) != error.span)
            .unique_by(|call| call.1)
            .take(CALLS_SHOWN)
            .collect_vec();
        calls.into_iter().fold(error, |error, &(function, span)| {
            error.with_label(span, format!("in this call of `{}`", model[function].name))
        })
    }
}

pub fn names(decls: &[Decl]) -> impl Iterator<Item = LocalId> {
    decls.iter().flat_map(|decl| decl.names.iter().copied())
}

impl Lowerer<'_> {
    /// The values of the names that `expr` does not bind itself.
    pub fn environment(&mut self, expr: &Expr) -> Vec<(LocalId, Val)> {
        let summary = self.syntax.summary(self.model, expr);
        summary
            .free
            .iter()
            .filter_map(|&local| Some((local, self.locals[local.index()].clone()?)))
            .collect()
    }

    /// The value of a costly expression, computed once for each value of the names in it.
    pub fn expanded(&mut self, expr: &Expr, compute: impl FnOnce(&mut Self) -> Val) -> Val {
        let summary = self.syntax.summary(self.model, expr);
        let values = summary
            .free
            .iter()
            .filter_map(|local| self.locals[local.index()].clone())
            .collect();
        let instance = (address(expr), self.context_for(summary.traits), values);
        if let Some(known) = self.calls.expansions.get(&instance) {
            return known.clone();
        }
        let value = compute(self);
        if self.error.is_none() {
            self.calls.expansions.insert(instance, value.clone());
        }
        value
    }

    /// Runs `body` with the function's parameters bound to `args`.
    pub fn in_call<T>(
        &mut self,
        id: FunctionId,
        args: Vec<Val>,
        body: impl FnOnce(&mut Self, &Expr) -> T,
    ) -> T {
        let function = &self.model[id];
        if self.calls.open.len() >= DEEPEST_RECURSION {
            self.endless(
                id,
                format!("more than {DEEPEST_RECURSION} calls are open at once"),
            );
        }
        self.calls.open.push((id, self.at));
        let result = self.with_locals(names(&function.params).zip(args), |this| {
            body(this, &function.body)
        });
        self.calls.open.pop();
        result
    }

    fn endless(&mut self, id: FunctionId, symptom: String) {
        let error = Diagnostic::error(
            self.at,
            format!(
                "the recursion of `{}` does not end: {symptom}",
                self.model[id].name
            ),
        );
        self.report(error.with_help(
            "the test that ends it must be decided by the arguments and constants alone",
        ));
    }

    pub fn call(&mut self, id: FunctionId, args: Vec<Val>) -> Val {
        let (function, summary) = (&self.model[id], self.syntax.function(self.model, id));
        let instance = (
            address(&function.body),
            self.context_for(summary.traits),
            args.clone(),
        );
        match self.calls.results.get(&instance) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                self.endless(id, "it needs its own result".into());
                return self.nothing(function.body.arity.into());
            }
            None => self.calls.results.insert(instance.clone(), None),
        };
        let value = match summary
            .is_recursive
            .then(|| self.argument_to_split(&args))
            .flatten()
        {
            Some(at) => self.call_by_cases(id, args, at),
            None => self.in_call(id, args, Self::eval),
        };
        match self.error {
            None => self.calls.results.insert(instance, Some(value.clone())),
            Some(_) => self.calls.results.remove(&instance),
        };
        value
    }

    /// The unknown argument with the fewest values, if those of all such arguments are few enough together.
    fn argument_to_split(&mut self, args: &[Val]) -> Option<usize> {
        let is_small = |this: &Self, arg: &Val| {
            this.span_of(arg)
                .is_none_or(|span| span.size() <= MOST_CASES as u128)
        };
        let unknown = args.iter().enumerate().filter(|(_, arg)| {
            arg.is_scalar()
                && !matches!(arg, Val::Record { .. })
                && !self.is_known(arg)
                && is_small(self, arg)
        });
        let sizes = unknown
            .collect_vec()
            .into_iter()
            .map(|(at, arg)| (self.column_domain(arg, 0).atoms.len(), at))
            .collect_vec();
        let cases = sizes
            .iter()
            .fold(1usize, |cases, size| cases.saturating_mul(size.0));
        sizes
            .into_iter()
            .min()
            .filter(|_| cases <= MOST_CASES)
            .map(|smallest| smallest.1)
    }

    /// Calls the function for each value of one argument, so that tests on it are decided.
    fn call_by_cases(&mut self, id: FunctionId, args: Vec<Val>, at: usize) -> Val {
        let domain = self.column_domain(&args[at], 0);
        let position = self.position(&args[at], &domain);
        let function = &self.model[id];
        let decl = function
            .params
            .iter()
            .flat_map(|decl| decl.names.iter().map(move |_| decl))
            .nth(at);
        let declared = decl.map(|decl| {
            self.with_locals(names(&function.params).zip(args.clone()), |this| {
                this.limits(&decl.bound)
            })
        });
        let call_with = |this: &mut Self, value: Val| {
            let is_declared = match declared.as_ref().map(|limits| &limits.form) {
                Some(Form::Within(set)) => this.meets(&value, set) != NodeId::FALSE,
                _ => true,
            };
            let mut args = args.clone();
            args[at] = value;
            let had_failed = this.error.is_some();
            let result = this.call(id, args);
            // A guard around the call rules out a value on which it would not end.
            if !is_declared && !had_failed && this.error.take().is_some() {
                return this.nothing(function.body.arity.into());
            }
            result
        };
        let results = domain.atoms.iter().map(|&atom| {
            let value = self.atom(atom);
            call_with(self, value)
        });
        let results = results.collect();
        let picked = self.select(NodeId::TRUE, position.index, results);
        if position.inside == NodeId::TRUE {
            return picked;
        }
        let missing = self.empty(1);
        let for_none = call_with(self, missing);
        self.if_else(position.inside, picked, for_none)
    }
}
