//! Macros: each use reads the body anew, in the macro's module, with the arguments put in.

use std::rc::Rc;

use super::Resolver;
use super::context::{Binding, Origin};
use super::entities::Entity;
use super::report::Res;
use super::term::{Node, Term};
use super::types::Type;
use crate::Span;
use crate::diagnostic::{Diagnostic, Label};

/// How deep macros may call macros.
const MAX_EXPANSIONS: usize = 50;

impl Resolver<'_> {
    pub(super) fn macro_named(&mut self, id: usize, span: Span) -> Res<Term> {
        self.note_use(span, Entity::Macro(id));
        self.expand(id, Vec::new(), span)
    }

    /// The macro's body, if `args` are all its arguments.
    pub(super) fn expand(&mut self, id: usize, args: Vec<(Term, usize)>, span: Span) -> Res<Term> {
        let def = &self.macros[id];
        let (name, params, body, is_type) = (def.name, def.params, def.body, def.is_type);
        if args.len() < params.len() {
            return Ok(self.make(Node::Macro(id, args), span, Type::default()));
        }
        if self.context.expansions >= MAX_EXPANSIONS {
            let error = Diagnostic::error(
                name.span,
                format!("the macro `{}` expands without end", name.text),
            );
            self.diagnostics.push(
                error
                    .with_label(span, "it is used again here")
                    .with_help("a `fun` or a `pred` may call itself"),
            );
            self.exhaust_budget();
            return Err(super::report::Reported);
        }
        let mut context = self.context_of(def.module);
        let mut chain = self.context.origin.chain.clone();
        chain.push(Label {
            span,
            message: format!("in this use of `{}`", name.text),
        });
        context.origin = Rc::new(Origin {
            dialect: context.origin.dialect,
            is_quiet: true,
            chain,
        });
        context.expansions = self.context.expansions + 1;
        let args: Vec<_> = args
            .into_iter()
            .map(|(arg, nodes)| self.settled(arg).map(|arg| Binding::Argument(arg, nodes)))
            .collect::<Res<_>>()?;
        self.within(context, |this| {
            params
                .iter()
                .zip(args)
                .for_each(|(param, arg)| this.bind(&param.text, param.span, arg));
            if is_type {
                this.bound_term(body)
            } else {
                this.term(body)
            }
        })
    }

    /// An argument is read where it is written if it can be, and otherwise where it is used.
    fn settled(&mut self, arg: Term) -> Res<Term> {
        let is_callable = match &arg.node {
            Node::Choice(choice) => choice
                .readings
                .iter()
                .any(|reading| reading.value().is_none()),
            node => matches!(node, Node::Macro(..)),
        };
        if is_callable
            || arg.has_multiplicity()
            || (arg.is_open && self.trial(&arg, &arg.ty).is_err())
        {
            return Ok(arg);
        }
        self.finish(&arg, &arg.ty).map(|value| self.done(value))
    }
}
