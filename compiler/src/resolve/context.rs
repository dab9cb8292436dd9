//! Where an expression stands: its module, its local names and how it was reached.

use std::rc::Rc;

use invar_grammar::Dialect;
use invar_grammar::ast::Name;

use super::Resolver;
use super::modules::ModuleId;
use super::report::{Reported, Res};
use super::term::Term;
use super::typed::Typed;
use crate::Span;
use crate::diagnostic::{Diagnostic, Label};
use crate::model::{ExprKind, FieldId, Local, LocalId, SigId};

/// The deepest nesting of expressions, counting through macros and the declarations that they name.
const MAX_DEPTH: usize = 2 * invar_grammar::MAX_DEPTH;

/// The most nodes that macros may expand to, and that may be visited to settle overloads.
const MAX_WORK: usize = 3_000_000;

#[derive(Default)]
pub struct Context<'a> {
    pub module: ModuleId,
    pub origin: Rc<Origin>,
    /// The innermost is last.
    pub locals: Vec<LocalName<'a>>,
    /// The signature whose fields stand for `this.field`.
    pub owner: Option<SigId>,
    pub place: Place,
    /// How many macros are being expanded.
    pub expansions: usize,
}

/// What an expression keeps of its context when a macro carries it elsewhere.
#[derive(Clone, Default)]
pub struct Origin {
    pub dialect: Dialect,
    /// The text is generic, so that what looks like a mistake may be none.
    pub is_quiet: bool,
    /// The `open`s, calls and macro uses that led here, the outermost first.
    pub chain: Vec<Label>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Body,
    /// The bound of a parameter or a result.
    Signature,
    /// The bound of this stored field.
    Field(FieldId),
}

pub struct LocalName<'a> {
    pub name: &'a str,
    pub span: Span,
    pub binding: Binding,
}

#[derive(Clone)]
pub enum Binding {
    Value(Typed),
    /// A macro's argument, with the number of nodes in it.
    Argument(Term, usize),
    /// Its declaration has an error.
    Broken,
}

#[derive(Default)]
pub struct Budget {
    depth: usize,
    /// The nodes read so far, counting each copy that a macro makes.
    pub nodes: usize,
    work: usize,
}

/// What is worked out when first needed.
#[derive(Clone, Default)]
pub enum Lazy<T> {
    #[default]
    Pending,
    Running,
    Done(Res<T>),
}

impl<'a> Resolver<'a> {
    pub(super) fn context_of(&self, module: ModuleId) -> Context<'a> {
        Context {
            module,
            origin: self.modules[module].origin.clone(),
            ..Context::default()
        }
    }

    pub(super) fn within<T>(
        &mut self,
        context: Context<'a>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = work(self);
        self.context = outer;
        result
    }

    pub(super) fn with_origin<T>(
        &mut self,
        origin: Rc<Origin>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.context.origin, origin);
        let result = work(self);
        self.context.origin = outer;
        result
    }

    /// Whether the expression at hand is in a `.spec` file.
    pub(super) fn is_spec(&self) -> bool {
        self.context.origin.dialect == Dialect::Spec
    }

    /// The value in `slot`, worked out in `module` on first use; `None` while that is under way.
    pub(super) fn force<T: Clone>(
        &mut self,
        module: ModuleId,
        slot: impl for<'s> Fn(&'s mut Self) -> &'s mut Lazy<T>,
        work: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Option<Res<T>> {
        match slot(self) {
            Lazy::Done(value) => return Some(value.clone()),
            Lazy::Running => return None,
            pending => *pending = Lazy::Running,
        }
        let value = self.within(self.context_of(module), work);
        *slot(self) = Lazy::Done(value.clone());
        Some(value)
    }

    /// Runs `work` one level deeper.
    pub(super) fn nested<T>(
        &mut self,
        span: Span,
        work: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<T> {
        if self.budget.depth >= MAX_DEPTH {
            return Err(self.error(
                span,
                format!("declarations and expressions nest more than {MAX_DEPTH} deep here"),
            ));
        }
        self.budget.depth += 1;
        let result = work(self);
        self.budget.depth -= 1;
        result
    }

    /// Counts work that the size of the source does not bound.
    pub(super) fn spend(&mut self, work: usize, span: Span) -> Res<()> {
        if self.budget.work > MAX_WORK {
            return Err(Reported);
        }
        self.budget.work += work;
        if self.budget.work > MAX_WORK {
            let span = self
                .context
                .origin
                .chain
                .first()
                .map_or(span, |outermost| outermost.span);
            let message =
                format!("macros and overloaded names expand to more than {MAX_WORK} nodes");
            let error = Diagnostic::error(span, message)
                .with_help("a `fun` or a `pred` is not copied at each use");
            self.diagnostics.push(error);
            return Err(Reported);
        }
        Ok(())
    }

    /// Stops all further expansion, after an error that each would repeat.
    pub(super) fn exhaust_budget(&mut self) {
        self.budget.work = MAX_WORK + 1;
    }

    pub(super) fn new_local(&mut self, name: &str, span: Span) -> LocalId {
        self.model.locals.push(Local {
            name: name.into(),
            span,
        });
        self.used.push(false);
        LocalId(self.used.len() as u32 - 1)
    }

    pub(super) fn bind(&mut self, name: &'a str, span: Span, binding: Binding) {
        self.context.locals.push(LocalName {
            name,
            span,
            binding,
        });
    }

    /// Declares a local with the type and traits of `like`, or one that is broken.
    pub(super) fn declare_local(
        &mut self,
        name: &'a Name,
        like: Res<&Typed>,
        extent: Span,
    ) -> LocalId {
        let local = self.new_local(&name.text, name.span);
        let binding = like.map_or(Binding::Broken, |like| {
            Binding::Value(Typed::new(
                ExprKind::Local(local),
                name.span,
                like.ty.clone(),
                like.traits.clone(),
            ))
        });
        self.note_local(name, like.ok().map(|like| &like.ty), extent);
        self.bind(&name.text, name.span, binding);
        local
    }

    /// Runs `work`, and forgets the locals that it binds.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context.locals.len();
        let result = work(self);
        self.context.locals.truncate(outer);
        result
    }

    pub(super) fn local(&self, name: &str) -> Option<&LocalName<'a>> {
        self.context
            .locals
            .iter()
            .rev()
            .find(|local| local.name == name)
    }

    pub(super) fn warn_if_unused(&mut self, local: LocalId) {
        let Local { name, span } = &self.model[local];
        if !self.used[local.index()] && !name.starts_with('_') {
            self.warn(Diagnostic::warning(
                *span,
                format!("`{name}` is never used"),
            ));
        }
    }
}
