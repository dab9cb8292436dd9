//! Names: what they are bound to, calls, and remembered values.
//!
//! `let` and calls substitute, so a name is bound to an expression that is evaluated where and when
//! the name is used. Only a callee that never looks at another state gets values instead.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::logic::WrapId;
use super::path::{Path, Time};
use super::rel::Rel;
use super::traits::{Info, Traits};
use super::{Eval, Evaluator, Stop};
use crate::Span;
use crate::model::{Decl, Expr, ExprKind, FunctionId, LocalId, Stored};

const MAX_CALL_DEPTH: u32 = 100_000;
/// Above what the limits on nesting and on open calls let a model ask for.
const MAX_SUBSTITUTION_DEPTH: u32 = 50_000;
const MAX_REMEMBERED_CALLS: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Env<'m>(Option<Rc<Frame<'m>>>);

struct Frame<'m> {
    serial: u64,
    local: LocalId,
    binding: Binding<'m>,
    outer: Env<'m>,
}

/// Frames and substituted arguments form long chains.
impl Drop for Frame<'_> {
    fn drop(&mut self) {
        let binding = std::mem::replace(&mut self.binding, Binding::Value(Rel::Empty));
        let rest = (binding, std::mem::take(&mut self.outer));
        super::with_stack(|| drop(rest));
    }
}

#[derive(Clone)]
pub enum Binding<'m> {
    Value(Rel),
    Thunk(Rc<Thunk<'m>>),
}

pub struct Thunk<'m> {
    expr: &'m Expr,
    env: Env<'m>,
    traits: Traits,
    last: RefCell<Option<Remembered>>,
}

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub struct At<'a, 'm> {
    pub path: &'a Path,
    pub time: Time,
    pub env: &'a Env<'m>,
}

/// Equal for two positions if an expression with certain traits cannot tell them apart.
type Stamp = (u64, Time);

#[derive(Clone)]
pub struct Remembered {
    frame: u64,
    stamp: Stamp,
    value: Rel,
    wrapped: Option<WrapId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallKey(FunctionId, Stamp, SmallVec<Rel, 2>);

/// `None` while the call is under way.
pub type CallResult = Option<(Rel, Option<WrapId>)>;

/// An expression with what its free names stand for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Meaning {
    Value(Rel),
    Expr(*const ExprKind, Vec<Meaning>),
}

impl<'m> Env<'m> {
    fn frames(&self) -> impl Iterator<Item = &Frame<'m>> {
        std::iter::successors(self.0.as_deref(), |frame| frame.outer.0.as_deref())
    }

    pub fn get(&self, local: LocalId) -> Option<&Binding<'m>> {
        self.frames()
            .find(|frame| frame.local == local)
            .map(|frame| &frame.binding)
    }
}

impl<'a, 'm> At<'a, 'm> {
    pub fn with<'b>(self, env: &'b Env<'m>) -> At<'b, 'm>
    where
        'a: 'b,
    {
        At {
            path: self.path,
            time: self.time,
            env,
        }
    }

    pub fn when(self, time: Time) -> Self {
        At { time, ..self }
    }

    fn stamp(self, traits: Traits) -> Stamp {
        match self.path.state(self.time) {
            _ if !traits.intersects(Traits::TEMPORAL | Traits::STATE | Traits::RIGID) => (0, 0),
            _ if !traits.intersects(Traits::TEMPORAL | Traits::STATE) => {
                (self.path.states[0].rigid, 0)
            }
            Ok(state) if !traits.intersects(Traits::TEMPORAL) => (state.serial, 0),
            _ => (self.path.serial, self.time),
        }
    }
}

/// The names that some declarations bind, in order.
pub fn names(decls: &[Decl]) -> impl Iterator<Item = LocalId> + Clone {
    decls.iter().flat_map(|decl| &decl.names).copied()
}

impl<'m> Evaluator<'m> {
    fn extend(&self, outer: &Env<'m>, local: LocalId, binding: Binding<'m>) -> Env<'m> {
        Env(Some(Rc::new(Frame {
            serial: self.serial(),
            local,
            binding,
            outer: outer.clone(),
        })))
    }

    pub(super) fn bind(&self, outer: &Env<'m>, local: LocalId, value: Rel) -> Env<'m> {
        self.extend(outer, local, Binding::Value(value))
    }

    pub(super) fn bind_params(&self, params: &[Decl], args: &[Rel]) -> Env<'m> {
        names(params)
            .zip(args)
            .fold(Env::default(), |env, (name, arg)| {
                self.bind(&env, name, arg.clone())
            })
    }

    fn suspend(&self, expr: &'m Expr, env: &Env<'m>) -> Binding<'m> {
        match &*expr.kind {
            ExprKind::Local(local) if let Some(binding) = env.get(*local) => binding.clone(),
            _ => {
                let traits = self.traits(expr, env);
                Binding::Thunk(Rc::new(Thunk {
                    expr,
                    env: env.clone(),
                    traits,
                    last: RefCell::default(),
                }))
            }
        }
    }

    pub(super) fn substitute(&self, params: &[Decl], args: &'m [Expr], env: &Env<'m>) -> Env<'m> {
        names(params)
            .zip(args)
            .fold(Env::default(), |inner, (name, arg)| {
                self.extend(&inner, name, self.suspend(arg, env))
            })
    }

    /// The innermost frame that `info`'s expression reads, and its traits after substitution.
    fn context(info: &Info, env: &Env<'m>) -> (u64, Traits) {
        let mut context = (0, info.traits);
        let is_read = |frame: &&Frame| info.free.binary_search(&frame.local).is_ok();
        for frame in env.frames().filter(is_read) {
            context.0 = context.0.max(frame.serial);
            if let Binding::Thunk(thunk) = &frame.binding {
                context.1 |= thunk.traits;
            }
        }
        context
    }

    pub(super) fn traits(&self, expr: &'m Expr, env: &Env<'m>) -> Traits {
        match &*expr.kind {
            ExprKind::Local(local) => match env.get(*local) {
                Some(Binding::Thunk(thunk)) => thunk.traits,
                _ => Traits::empty(),
            },
            _ => Self::context(&self.info(expr), env).1,
        }
    }

    pub(super) fn meaning(&self, expr: &'m Expr, env: &Env<'m>) -> Meaning {
        let of = |&local: &LocalId| match env.get(local)? {
            Binding::Value(value) => Some(Meaning::Value(value.clone())),
            Binding::Thunk(thunk) => {
                Some(super::with_stack(|| self.meaning(thunk.expr, &thunk.env)))
            }
        };
        Meaning::Expr(
            &raw const *expr.kind,
            self.info(expr).free.iter().filter_map(of).collect(),
        )
    }

    /// What a `let`, a substituted name or a named constant stands for.
    pub(super) fn unfold_name(&self, expr: &'m Expr, env: &Env<'m>) -> Option<(&'m Expr, Env<'m>)> {
        match &*expr.kind {
            ExprKind::Let(name, value, body) => {
                Some((body, self.extend(env, *name, self.suspend(value, env))))
            }
            ExprKind::Local(local) => match env.get(*local)? {
                Binding::Thunk(thunk) => Some((thunk.expr, thunk.env.clone())),
                Binding::Value(_) => None,
            },
            ExprKind::Stored(stored @ Stored::Global(_)) => {
                Some((self.definition(*stored)?, Env::default()))
            }
            _ => None,
        }
    }

    /// As [`Self::unfold_name`], and calls too.
    pub(super) fn unfold(&self, expr: &'m Expr, env: &Env<'m>) -> Option<(&'m Expr, Env<'m>)> {
        match &*expr.kind {
            ExprKind::Call(id, args) => {
                let function = &self.model.functions[id.index()];
                Some((&function.body, self.substitute(&function.params, args, env)))
            }
            _ => self.unfold_name(expr, env),
        }
    }

    /// Runs `work` one substitution deeper.
    pub(super) fn nested<T>(&self, span: Span, work: impl FnOnce() -> Eval<T>) -> Eval<T> {
        self.tick(1)?;
        let depth = self.substitution_depth.get();
        if depth >= MAX_SUBSTITUTION_DEPTH {
            return Err(Stop::Endless(span));
        }
        self.substitution_depth.set(depth + 1);
        let result = super::with_stack(work);
        self.substitution_depth.set(depth);
        result
    }

    fn remember(
        &self,
        last: &RefCell<Option<Remembered>>,
        frame: u64,
        stamp: Stamp,
        compute: impl FnOnce() -> Eval<Rel>,
    ) -> Eval<Rel> {
        if let Some(last) = last
            .borrow()
            .as_ref()
            .filter(|last| last.frame == frame && last.stamp == stamp)
        {
            self.note_wrap(last.wrapped);
            return Ok(last.value.clone());
        }
        let (value, wrapped) = self.watch_wraps(|| super::with_stack(compute));
        self.note_wrap(wrapped);
        let value = value?;
        last.replace(Some(Remembered {
            frame,
            stamp,
            value: value.clone(),
            wrapped,
        }));
        Ok(value)
    }

    /// The value of `expr`, computed only if something that it reads has changed since the last time.
    pub(super) fn cached(
        &self,
        expr: &'m Expr,
        at: At<'_, 'm>,
        compute: impl FnOnce() -> Eval<Rel>,
    ) -> Eval<Rel> {
        let info = self.info(expr);
        let (frame, traits) = Self::context(&info, at.env);
        self.remember(&info.last, frame, at.stamp(traits), compute)
    }

    pub(super) fn local(&self, local: LocalId, at: At<'_, 'm>) -> Eval<Rel> {
        match at.env.get(local) {
            Some(Binding::Value(value)) => Ok(value.clone()),
            Some(Binding::Thunk(thunk)) => {
                self.remember(&thunk.last, 0, at.stamp(thunk.traits), || {
                    self.value(thunk.expr, at.with(&thunk.env))
                })
            }
            None => Err(Stop::Open),
        }
    }

    pub(super) fn call(
        &self,
        span: Span,
        id: FunctionId,
        args: &'m [Expr],
        at: At<'_, 'm>,
    ) -> Eval<Rel> {
        let function = &self.model.functions[id.index()];
        let summary = self.function_summary(id);
        let stays_here = !summary
            .traits
            .intersects(Traits::TEMPORAL | Traits::BRANCHING);
        let is_wide = |arg| !summary.recursive && self.traits(arg, at.env).contains(Traits::WIDE);
        if stays_here && summary.traits.contains(Traits::HEAVY) && !args.iter().any(is_wide) {
            match args.iter().map(|arg| self.value(arg, at)).collect() {
                Ok(values) => {
                    return self.call_with(span, CallKey(id, at.stamp(summary.traits), values), at);
                }
                Err(Stop::Open) if !summary.recursive => {}
                Err(Stop::Unchecked(..)) => {}
                Err(stop) => return Err(stop),
            }
        }
        let env = self.substitute(&function.params, args, at.env);
        self.nested(span, || self.value(&function.body, at.with(&env)))
    }

    fn call_with(&self, span: Span, key: CallKey, at: At<'_, 'm>) -> Eval<Rel> {
        self.tick(1)?;
        let depth = self.call_depth.get();
        {
            let mut calls = self.calls.borrow_mut();
            match calls.get(&key) {
                Some(Some((value, wrapped))) => {
                    self.note_wrap(*wrapped);
                    return Ok(value.clone());
                }
                None if depth < MAX_CALL_DEPTH => {}
                _ => return Err(Stop::Endless(span)),
            }
            if depth == 0 && calls.len() > MAX_REMEMBERED_CALLS {
                calls.clear();
            }
            calls.insert(key.clone(), None);
        }
        let function = &self.model.functions[key.0.index()];
        let env = self.bind_params(&function.params, &key.2);
        self.call_depth.set(depth + 1);
        let substitutions = self.substitution_depth.take();
        let (result, wrapped) = self.watch_wraps(|| self.value(&function.body, at.with(&env)));
        self.substitution_depth.set(substitutions);
        self.call_depth.set(depth);
        self.note_wrap(wrapped);
        match &result {
            Ok(value) => self
                .calls
                .borrow_mut()
                .insert(key, Some((value.clone(), wrapped))),
            Err(_) => self.calls.borrow_mut().remove(&key),
        };
        result
    }
}
