//! Every paragraph but the commands.

use super::{Builder, Built, Pair, child, children, has, part};
use crate::ast::*;
use crate::parser::Rule;

impl Builder<'_> {
    /// Adds what the paragraph declares to the module.
    pub fn paragraph(&self, paragraph: Pair, module: &mut Module) -> Built<()> {
        let span = self.span(&paragraph);
        let pair = paragraph
            .clone()
            .into_inner()
            .next_back()
            .expect("a paragraph has a kind");
        let private = has(&paragraph, Rule::PRIVATE) || has(&pair, Rule::PRIVATE);
        if private
            && matches!(
                pair.as_rule(),
                Rule::header | Rule::fact | Rule::assertion | Rule::init
            )
        {
            return Err(self.error(
                &part(&paragraph, Rule::PRIVATE),
                "this kind of paragraph cannot be `private`",
            ));
        }
        let kind = match pair.as_rule() {
            Rule::header => return self.header(&pair, module),
            Rule::constants | Rule::variables => {
                let is_alone = children(&pair, Rule::declaration).count() == 1;
                for decl in children(&pair, Rule::declaration) {
                    let kind = match pair.as_rule() {
                        Rule::constants => self.constant(&decl)?,
                        _ => self.variable(&decl)?,
                    };
                    let span = if is_alone { span } else { self.span(&decl) };
                    module.items.push(Item {
                        kind,
                        private,
                        span,
                    });
                }
                return Ok(());
            }
            Rule::command => ItemKind::Command(Box::new(self.command(&pair, module)?)),
            Rule::open => ItemKind::Open(self.open(&pair)?),
            Rule::signature => ItemKind::Sig(self.signature(&pair)?),
            Rule::enumeration => {
                let mut variants = self.declared_names(&pair)?;
                ItemKind::Enum(Enum {
                    name: variants.remove(0),
                    variants,
                })
            }
            Rule::fact => ItemKind::Fact(self.formula(&pair)?),
            Rule::assertion => ItemKind::Assert(self.formula(&pair)?),
            Rule::function => ItemKind::Fun(self.function(&pair)?),
            Rule::macro_definition => ItemKind::Macro(Macro {
                name: self.own_name(&pair)?,
                params: child(&pair, Rule::macro_parameters)
                    .map_or(Ok(Vec::new()), |it| self.declared_names(&it))?,
                body: if has(&pair, Rule::block) {
                    self.body(&pair)?
                } else {
                    self.inner_expr(&pair)?
                },
            }),
            Rule::type_alias => ItemKind::Type(self.binding(&part(&pair, Rule::binding))?),
            Rule::matrix => ItemKind::Matrix(self.matrix(&pair)?),
            Rule::record => ItemKind::Record(Record {
                name: self.own_name(&pair)?,
                fields: self.declarations_in(&pair, Rule::fields)?,
            }),
            Rule::init => ItemKind::Init(self.body(&pair)?),
            Rule::transition => ItemKind::Trans(self.transition(&pair)?),
            other => unreachable!("{other:?} is not a paragraph"),
        };
        module.items.push(Item {
            kind,
            private,
            span,
        });
        Ok(())
    }

    fn header(&self, pair: &Pair, module: &mut Module) -> Built<()> {
        if module.header.is_some() || !module.items.is_empty() {
            return Err(self.error(pair, "`module` can stand only once, at the top of the file"));
        }
        let params = children(pair, Rule::module_param)
            .map(|param| {
                Ok(ModuleParam {
                    name: self.own_name(&param)?,
                    exactly: has(&param, Rule::EXACTLY),
                })
            })
            .collect::<Built<_>>()?;
        module.header = Some(Header {
            path: self.name(&part(pair, Rule::primed_name)),
            params,
            span: self.span(pair),
        });
        Ok(())
    }

    fn open(&self, pair: &Pair) -> Built<Open> {
        Ok(Open {
            path: self.name(&part(pair, Rule::primed_name)),
            args: child(pair, Rule::open_arguments).map_or(Vec::new(), |args| self.names(&args)),
            alias: child(pair, Rule::alias)
                .map(|alias| self.own_name(&alias))
                .transpose()?,
            with: self.settings(pair)?,
        })
    }

    fn signature(&self, pair: &Pair) -> Built<Sig> {
        let mut mult = None;
        for quality in pair
            .clone()
            .into_inner()
            .take_while(|it| it.as_rule() != Rule::SIG)
        {
            if let Some(repeated) = children(pair, quality.as_rule()).nth(1) {
                return Err(self.error(
                    &repeated,
                    format!("`{}` is written twice", repeated.as_str()),
                ));
            }
            let written = match quality.as_rule() {
                Rule::ONE => Mult::One,
                Rule::LONE => Mult::Lone,
                Rule::SOME => Mult::Some,
                _ => continue,
            };
            if mult.replace(written).is_some() {
                return Err(self.error(
                    &quality,
                    "a signature can have only one of `one`, `lone` and `some`",
                ));
            }
        }
        let parent = child(pair, Rule::parent).map(|parent| {
            let mut names = self.names(&parent);
            if has(&parent, Rule::EXTENDS) {
                Parent::Extends(names.remove(0))
            } else if has(&parent, Rule::IN) {
                Parent::In(names)
            } else {
                Parent::Equals(names)
            }
        });
        Ok(Sig {
            names: self.declared_names(pair)?,
            is_abstract: has(pair, Rule::ABSTRACT),
            is_var: has(pair, Rule::VAR),
            mult,
            parent,
            fields: self.declarations_in(pair, Rule::fields)?,
            fact: self.appended_fact(pair)?,
        })
    }

    fn appended_fact(&self, pair: &Pair) -> Built<Option<Expr>> {
        child(pair, Rule::block)
            .map(|block| self.block(&block))
            .transpose()
    }

    fn formula(&self, pair: &Pair) -> Built<Formula> {
        let name = match child(pair, Rule::string) {
            Some(string) => Some(Name {
                text: self.string(&string)?,
                span: self.span(&string),
            }),
            None => self.declared_names(pair)?.pop(),
        };
        Ok(Formula {
            name,
            body: self.body(pair)?,
        })
    }

    fn function(&self, pair: &Pair) -> Built<Fun> {
        let mut names: Vec<_> = children(pair, Rule::primed_name).collect();
        let name = names.pop().expect("a function has a name");
        Ok(Fun {
            name: self.declared_name(&name)?,
            receiver: names.pop().map(|receiver| self.name(&receiver)),
            params: self.declarations_in(pair, Rule::parameters)?,
            result: child(pair, Rule::bound)
                .map(|result| self.expr(result))
                .transpose()?,
            body: self.body(pair)?,
        })
    }

    fn constant(&self, pair: &Pair) -> Built<ItemKind> {
        let (bound, value) = match child(pair, Rule::bound) {
            None => (None, self.inner_expr(pair)?),
            Some(bound) => {
                let terms: Vec<_> = bound.into_inner().collect();
                match terms.iter().position(|term| term.as_str() == "=") {
                    Some(equal) => (
                        Some(self.terms(&terms[..equal])?),
                        self.terms(&terms[equal + 1..])?,
                    ),
                    None => return Ok(ItemKind::Unknown(self.declaration(pair)?)),
                }
            }
        };
        if let Some(second) = children(pair, Rule::primed_name).nth(1) {
            return Err(self
                .error(&second, "each constant needs a value of its own")
                .help("write `const A = 1, B = 1`"));
        }
        Ok(ItemKind::Const(Const {
            name: self.own_name(pair)?,
            bound,
            value,
        }))
    }

    fn variable(&self, pair: &Pair) -> Built<ItemKind> {
        self.spec_only(pair, "variables outside signatures")?;
        let decl = self.declaration(pair)?;
        if decl.defined || matches!(decl.bound.kind, ExprKind::Binary(BinaryOp::Equal, ..)) {
            return Err(self
                .error(
                    pair,
                    "a state variable is declared with a type, and gets its first value in `init`",
                )
                .help(format!(
                    "write `var {0}: Type` and `init {{ {0} = … }}`",
                    decl.names[0].text
                )));
        }
        Ok(ItemKind::Var(Decl {
            is_var: true,
            ..decl
        }))
    }

    fn matrix(&self, pair: &Pair) -> Built<Matrix> {
        let shape = match child(pair, Rule::arguments) {
            Some(sizes) if !has(&sizes, Rule::expr) => {
                return Err(self.error(&sizes, "a matrix needs at least one size"));
            }
            Some(sizes) => Shape::Sizes(self.exprs(&sizes)?),
            None => Shape::Picture(self.inner_expr(pair)?),
        };
        Ok(Matrix {
            name: self.own_name(pair)?,
            shape,
            fields: self.declarations_in(pair, Rule::fields)?,
            fact: self.appended_fact(pair)?,
        })
    }

    fn transition(&self, pair: &Pair) -> Built<Trans> {
        let fairness = if has(pair, Rule::STRONG) {
            Fairness::Strong
        } else {
            Fairness::Weak
        };
        Ok(Trans {
            name: self.own_name(pair)?,
            fairness: has(pair, Rule::FAIR).then_some(fairness),
            params: self.declarations_in(pair, Rule::parameters)?,
            body: self.body(pair)?,
        })
    }
}
