//! Makes an instance of each opened file for each list of arguments.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::rc::Rc;

use invar_grammar::Dialect;
use invar_grammar::ast::Name;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Resolver;
use super::context::Origin;
use super::entities::Entity;
use super::files::File;
use super::imports::Import;
use super::library;
use super::report::{Res, counted};
use crate::diagnostic::{Diagnostic, Label};

/// An index into [`Resolver::modules`].
pub type ModuleId = usize;

pub const ROOT: ModuleId = 0;

const MAX_MODULES: usize = 2_000;

/// A file with its arguments.
pub struct Module<'a> {
    pub file: &'a File,
    pub origin: Rc<Origin>,
    /// The aliases that lead here from the root, each followed by `/`.
    pub prefix: String,
    pub params: Vec<(&'a str, Argument<'a>)>,
    pub opens: Vec<Opened<'a>>,
    pub names: FxHashMap<Cow<'a, str>, SmallVec<Declared, 1>>,
    /// Itself and the modules whose names it can use unqualified; empty until all are open.
    pub visible: Vec<ModuleId>,
    /// Whether it is reached from the root without `as`.
    pub is_plain: bool,
}

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Known(Entity),
    /// A name in the opener, which may come from a module that is opened later.
    Named(ModuleId, &'a Name),
}

pub struct Opened<'a> {
    pub alias: Option<&'a str>,
    pub module: ModuleId,
    pub import: &'a Import,
}

#[derive(Clone, Copy)]
pub struct Declared {
    pub entity: Entity,
    pub module: ModuleId,
    pub private: bool,
}

struct Unopened<'a> {
    opener: ModuleId,
    import: &'a Import,
    alias: Option<&'a str>,
}

type Instances = FxHashMap<(usize, Dialect, Vec<Entity>), ModuleId>;

impl<'a> Resolver<'a> {
    pub(super) fn instantiate_modules(&mut self) {
        let (mut queue, mut instances) = (VecDeque::new(), Instances::default());
        let root = &self.files[0];
        let origin = Origin {
            dialect: root.module.dialect,
            ..Origin::default()
        };
        self.instantiate(root, origin, String::new(), Vec::new(), &mut queue);
        let mut put_off = 0;
        while let Some(next) = queue.pop_front() {
            let args = next
                .import
                .open
                .args
                .iter()
                .map(|arg| self.sets_named(next.opener, &arg.text).first().copied());
            let args: Option<Vec<_>> = args.collect();
            if args.is_none() && put_off <= queue.len() {
                put_off += 1;
                queue.push_back(next);
                continue;
            }
            put_off = 0;
            if let Ok(module) = self.open(&next, args, &mut instances, &mut queue) {
                self.modules[next.opener].opens.push(Opened {
                    alias: next.alias,
                    module,
                    import: next.import,
                });
            } else {
                self.later.lost_a_module = true;
            }
        }
        for module in 0..self.modules.len() {
            self.modules[module].visible = self.visible(module).into_owned();
        }
        for module in self.reachable(ROOT, |_, opened| opened.import.open.alias.is_none()) {
            self.modules[module].is_plain = true;
        }
        self.name_declarations();
        for opener in 0..self.modules.len() {
            self.within(self.context_of(opener), Self::check_opens);
        }
    }

    fn open(
        &mut self,
        &Unopened {
            opener,
            import,
            alias,
        }: &Unopened<'a>,
        args: Option<Vec<Entity>>,
        instances: &mut Instances,
        queue: &mut VecDeque<Unopened<'a>>,
    ) -> Res<ModuleId> {
        let (open, index) = (&import.open, import.file.ok_or(super::report::Reported)?);
        let file = &self.files[index];
        let params = file
            .module
            .header
            .as_ref()
            .map_or(&[][..], |header| &header.params);
        if params.len() != open.args.len() {
            let (wanted, given) = (counted(params.len(), "argument"), open.args.len());
            let error = Diagnostic::error(
                import.span,
                format!("`{}` takes {wanted}, but is given {given}", open.path.text),
            );
            let form = format!(
                "open {}[{}]",
                open.path.text,
                params.iter().map(|it| &it.name.text).join(", ")
            );
            return Err(
                self.fail(error.with_help(format!("write `{}`", form.trim_end_matches("[]"))))
            );
        }
        let mut origin = Origin::clone(&self.modules[opener].origin);
        if file.library != Some(library::INTEGER) {
            origin.dialect = file.module.dialect;
        }
        let key = args
            .clone()
            .filter(|_| open.with.is_empty())
            .map(|args| (index, origin.dialect, args));
        if let Some(&known) = key.as_ref().and_then(|key| instances.get(key)) {
            return Ok(known);
        }
        if self.modules.len() >= MAX_MODULES {
            queue.clear();
            return Err(self.error(
                import.span,
                format!("the model opens more than {MAX_MODULES} modules"),
            ));
        }
        origin.is_quiet = file.library.is_some();
        if !import.implied {
            origin.chain.push(Label {
                span: import.span,
                message: "in the module opened here".into(),
            });
        }
        let argument = |at: usize| {
            args.as_ref()
                .map_or(Argument::Named(opener, &open.args[at]), |args| {
                    Argument::Known(args[at])
                })
        };
        let params = params
            .iter()
            .enumerate()
            .map(|(at, param)| (param.name.text.as_str(), argument(at)))
            .collect();
        let name = alias.map_or_else(
            || {
                format!(
                    "{}[{}]",
                    base(&open.path.text),
                    open.args.iter().map(|arg| base(&arg.text)).join(", ")
                )
            },
            String::from,
        );
        let module = self.instantiate(
            file,
            origin,
            format!("{}{name}/", self.modules[opener].prefix),
            params,
            queue,
        );
        instances.extend(key.map(|key| (key, module)));
        Ok(module)
    }

    fn instantiate(
        &mut self,
        file: &'a File,
        origin: Origin,
        prefix: String,
        params: Vec<(&'a str, Argument<'a>)>,
        queue: &mut VecDeque<Unopened<'a>>,
    ) -> ModuleId {
        let opener = self.modules.len();
        let (opens, names, visible) = Default::default();
        self.modules.push(Module {
            file,
            origin: origin.into(),
            prefix,
            params,
            opens,
            names,
            visible,
            is_plain: false,
        });
        self.within(self.context_of(opener), |this| {
            this.declare_all();
            let aliases = this.aliases(&file.imports);
            queue.extend(
                file.imports
                    .iter()
                    .zip(aliases)
                    .map(|(import, alias)| Unopened {
                        opener,
                        import,
                        alias,
                    }),
            );
        });
        opener
    }

    /// An `open` without `as` is known by the last part of its path, unless another has taken that.
    fn aliases(&mut self, imports: &'a [Import]) -> Vec<Option<&'a str>> {
        let mut taken = FxHashMap::<&str, &Import>::default();
        let mut aliases = vec![None; imports.len()];
        let is_bare =
            |import: &Import| import.open.args.is_empty() && !import.open.path.text.contains('/');
        for (at, import) in imports
            .iter()
            .enumerate()
            .sorted_by_key(|(_, it)| it.open.alias.is_none() && !is_bare(it))
        {
            let alias = import
                .open
                .alias
                .as_ref()
                .map_or(base(&import.open.path.text), |alias| &alias.text);
            let first = *taken.entry(alias).or_insert(import);
            let arguments = |import: &'a Import| import.open.args.iter().map(|arg| &arg.text);
            let is_same = first.file == import.file
                && arguments(first).eq(arguments(import))
                && import.open.with.is_empty();
            if std::ptr::eq(first, import) {
                aliases[at] = Some(alias);
            } else if let Some(name) = import
                .open
                .alias
                .as_ref()
                .filter(|_| !import.implied && !is_same)
            {
                self.duplicate(alias, name.span, first.span);
            }
        }
        aliases
    }

    /// Checks the arguments and applies the `with`s of the `open`s of the current module.
    fn check_opens(&mut self) {
        let opener = self.context.module;
        for (module, import) in self.modules[opener]
            .opens
            .iter()
            .map(|it| (it.module, it.import))
            .collect_vec()
        {
            let file = self.modules[module].file;
            if !import.implied {
                self.note_reference(import.open.path.span, crate::Span::start_of(file.id));
            }
            let params = file.module.header.iter().flat_map(|header| &header.params);
            for (param, arg) in params.zip(&import.open.args) {
                match self.set_named(arg) {
                    Ok(Entity::Sig(sig)) if param.exactly && self.model[sig].is_var => {
                        let (path, name) = (&import.open.path.text, &arg.text);
                        self.error(
                            arg.span,
                            format!(
                                "`{path}` needs an exact scope for `{name}`, \
                                 which a `var` signature cannot have"
                            ),
                        );
                    }
                    Ok(Entity::Sig(sig)) => {
                        self.model.sigs[sig.index()].forced_exact |= param.exactly
                    }
                    Ok(Entity::BuiltIn(super::builtins::Set::None)) => {
                        _ = self.error(arg.span, "`none` cannot be a module's argument")
                    }
                    _ => {}
                }
            }
            import
                .open
                .with
                .iter()
                .for_each(|binding| self.set_on_opening(module, binding));
        }
    }
}

/// The last part of a path.
pub fn base(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, base)| base)
}
