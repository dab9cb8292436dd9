//! Facts and `init` blocks, and the facts that come with declarations.

use invar_grammar::ast::ItemKind;
use invar_grammar::ast::{self};
use itertools::Itertools;

use super::Resolver;
use super::report::Res;
use super::typed::{combine, formula, unary};
use crate::diagnostic::Diagnostic;
use crate::model::{
    BinaryOp, Bound, Decl, Expr, ExprKind, Fact, LocalId, Mult, Quantifier, Shape, SigId, Stored,
};

impl<'a> Resolver<'a> {
    pub(super) fn resolve_facts(&mut self) {
        for sig in SigId::all(&self.model) {
            self.resolve_sig_facts(sig);
        }
        for module in 0..self.modules.len() {
            let items = &self.modules[module].file.module.items;
            self.within(self.context_of(module), |this| {
                items.iter().for_each(|item| _ = this.resolve_fact(item))
            });
        }
    }

    fn resolve_fact(&mut self, item: &'a ast::Item) -> Res<()> {
        match &item.kind {
            ItemKind::Fact(ast::Formula { name, body }) => {
                let (name, body) = (
                    name.as_ref().map(|name| name.text.clone()),
                    self.formula(body)?,
                );
                self.model.facts.push(Fact {
                    name,
                    span: item.span,
                    body,
                });
            }
            ItemKind::Init(body) => {
                let body = self.formula(body)?;
                self.model.inits.push(Fact {
                    name: None,
                    span: item.span,
                    body,
                });
            }
            ItemKind::Assert(ast::Formula { name: None, body }) => {
                self.formula(body)?;
                let warning = Diagnostic::warning(
                    item.span,
                    "this assertion has no name, so no command can check it",
                );
                self.warn(warning.with_help("write `check { … }`, or name the assertion"));
            }
            _ => self.resolve_disjoint_globals(item),
        }
        Ok(())
    }

    /// Adds the fact that follows `sig`, and those that `disj` on its fields stands for.
    fn resolve_sig_facts(&mut self, sig: SigId) {
        let (span, is_one) = (self.model[sig].span, self.model[sig].mult == Mult::One);
        let whole = unary(ExprKind::Stored(Stored::Sig(sig)), span);
        let for_all = |names: Vec<LocalId>, body: Expr| {
            let (bound, span) = (
                Bound {
                    mult: Mult::One,
                    shape: Shape::Within(whole.clone()),
                    span,
                },
                body.span,
            );
            formula(
                ExprKind::Quantified(
                    Quantifier::All,
                    vec![Decl {
                        disjoint: names.len() > 1,
                        names,
                        bound,
                    }],
                    body,
                ),
                span,
            )
        };
        let fields = self.sigs[sig.index()].fields.clone().into_iter();
        let fields = fields.filter_map(|field| {
            Some((
                self.fields[field.index()].decl,
                self.field_value(field)?.ok()?.expr,
            ))
        });
        for group in fields
            .collect_vec()
            .chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b))
        {
            let (decl, fields) = (
                group[0].0,
                group.iter().map(|(_, field)| field.clone()).collect_vec(),
            );
            for field in fields.iter().filter(|_| decl.disjoint_values && !is_one) {
                let atoms = ["this", "that"].map(|name| self.new_local(name, span));
                let value = |atom| {
                    combine(
                        BinaryOp::Join,
                        unary(ExprKind::Local(atom), decl.span),
                        field.clone(),
                        decl.span,
                    )
                };
                let apart = formula(ExprKind::Disjoint(atoms.map(value).into()), decl.span);
                self.add_lasting_fact(for_all(atoms.into(), apart));
            }
            if decl.disjoint_names && fields.len() > 1 {
                self.add_lasting_fact(formula(ExprKind::Disjoint(fields), decl.span));
            }
        }
        let Some(fact) = self.sigs[sig.index()].fact else {
            return;
        };
        let atom = (!is_one).then(|| self.new_local("this", span));
        let body = self.within(self.context_of(self.sigs[sig.index()].module), |this| {
            this.enter_sig(
                sig,
                atom.map_or(ExprKind::Stored(Stored::Sig(sig)), ExprKind::Local),
            )?;
            this.formula(fact)
        });
        if let Ok(body) = body {
            self.add_lasting_fact(
                atom.into_iter()
                    .fold(body, |body, atom| for_all(vec![atom], body)),
            );
        }
    }

    /// Adds a fact that holds in every state.
    pub(super) fn add_lasting_fact(&mut self, body: Expr) {
        self.later.lasting_facts.push(self.model.facts.len());
        self.model.facts.push(Fact {
            name: None,
            span: body.span,
            body,
        });
    }
}
