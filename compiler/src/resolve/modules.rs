//! Instances of modules, and which declarations each can name.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::rc::Rc;

use invar_grammar::Dialect;
use invar_grammar::ast::Name;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Resolver;
use super::context::Origin;
use super::declare::Entity;
use super::files::{File, Import};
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
    pub names: FxHashMap<Cow<'a, str>, SmallVec<[Declared; 1]>>,
    /// Itself and the modules whose names it can use unqualified; empty until all are open.
    visible: Vec<ModuleId>,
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
                self.note_reference(
                    import.open.path.span,
                    crate::Span {
                        file: file.id,
                        start: 0,
                        end: 0,
                    },
                );
            }
            let params = file.module.header.iter().flat_map(|header| &header.params);
            for (param, arg) in params.zip(&import.open.args) {
                match self.set_named(arg) {
                    Ok(Entity::Sig(sig)) if param.exactly && self.model[sig].is_var => {
                        let (path, name) = (&import.open.path.text, &arg.text);
                        self.error(arg.span, format!("`{path}` needs an exact scope for `{name}`, which a `var` signature cannot have"));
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

    /// `start` and the modules that it reaches by the `open`s that `follow` accepts.
    pub(super) fn reachable(
        &self,
        start: ModuleId,
        follow: impl Fn(ModuleId, &Opened) -> bool,
    ) -> Vec<ModuleId> {
        let (mut found, mut seen, mut next) = (vec![start], FxHashSet::from_iter([start]), 0);
        while let Some(&module) = found.get(next) {
            let opens = self.modules[module]
                .opens
                .iter()
                .filter(|opened| follow(module, opened));
            found.extend(
                opens
                    .map(|opened| opened.module)
                    .filter(|&module| seen.insert(module)),
            );
            next += 1;
        }
        found
    }

    pub(super) fn visible(&self, from: ModuleId) -> Cow<'_, [ModuleId]> {
        if !self.modules[from].visible.is_empty() {
            return Cow::Borrowed(&self.modules[from].visible);
        }
        let is_foreign = |module: &Module| {
            module.file.library.is_some_and(library::is_implicit)
                && module.origin.dialect != self.modules[from].origin.dialect
        };
        self.reachable(from, |opener, opened| {
            opener == from || !(opened.import.private || is_foreign(&self.modules[opened.module]))
        })
        .into()
    }

    pub(super) fn declared_in(
        &self,
        module: ModuleId,
        name: &str,
    ) -> impl Iterator<Item = Declared> {
        self.modules[module]
            .names
            .get(name)
            .into_iter()
            .flatten()
            .copied()
    }

    /// The declarations of the kinds `wanted` that `name` may mean in the module `from`.
    pub(super) fn lookup(
        &self,
        from: ModuleId,
        name: &str,
        wanted: impl Fn(Entity) -> bool,
    ) -> Vec<Declared> {
        let accessible = |it: &Declared| wanted(it.entity) && (!it.private || it.module == from);
        let path = name.strip_prefix("this/").unwrap_or(name);
        let (mut module, base) = (from, base(path));
        for alias in path[..path.len() - base.len()].split_terminator('/') {
            let mut opens = self.modules[module].opens.iter();
            match opens.find(|it| it.alias == Some(alias) && (module == from || !it.import.private))
            {
                Some(opened) => module = opened.module,
                None => return Vec::new(),
            }
        }
        let everywhere = || {
            let visible = self.visible(module);
            visible
                .iter()
                .flat_map(|&module| self.declared_in(module, base))
                .filter(accessible)
                .collect_vec()
        };
        let mut found = if base == name {
            everywhere()
        } else {
            // A qualified name is a field only if it can be nothing else.
            let own = self
                .declared_in(module, base)
                .filter(accessible)
                .collect_vec();
            let (fields, others): (Vec<_>, _) =
                own.into_iter().partition(|it| it.entity.is_field());
            [others, fields]
                .into_iter()
                .find(|found| !found.is_empty())
                .unwrap_or_else(everywhere)
        };
        for &(param, argument) in &self.modules[from].params {
            // A matrix brings its coordinates along.
            let entity = match super::declare::AXES.iter().position(|&axis| axis == name) {
                _ if param == path => self.argument(argument),
                Some(axis) if let Some(Entity::Sig(sig)) = self.argument(argument) => {
                    (self.dimensions(sig) > Some(axis))
                        .then_some(Entity::Coordinate(sig, axis as u8))
                }
                _ => None,
            };
            if let Some(entity) =
                entity.filter(|&it| wanted(it) && found.iter().all(|old| old.entity != it))
            {
                found.push(Declared {
                    entity,
                    module: from,
                    private: false,
                });
            }
        }
        found
    }

    pub(super) fn argument(&self, argument: Argument) -> Option<Entity> {
        match argument {
            Argument::Known(entity) => Some(entity),
            Argument::Named(opener, name) => self.sets_named(opener, &name.text).first().copied(),
        }
    }

    /// What `name` may mean where a signature is expected.
    fn sets_named(&self, from: ModuleId, name: &str) -> Vec<Entity> {
        let always = super::builtins::Set::named(name, false).map(Entity::BuiltIn);
        let declared = self
            .lookup(from, name, Entity::is_set)
            .into_iter()
            .map(|it| it.entity);
        let mut found = always.map_or_else(|| declared.collect_vec(), |set| vec![set]);
        if found.is_empty() {
            let is_spec = self.modules[from].origin.dialect == Dialect::Spec;
            found.extend(super::builtins::Set::named(name, is_spec).map(Entity::BuiltIn));
        }
        found
    }

    /// The one signature, type or record that `name` means here.
    pub(super) fn set_named(&mut self, name: &Name) -> Res<Entity> {
        let found = self.sets_named(self.context.module, &name.text);
        self.only(name, &found, "signature", Entity::is_set)
    }

    /// The one declaration of the kinds `wanted` that `name` means here, this module's own first.
    pub(super) fn one_named(
        &mut self,
        name: &Name,
        noun: &str,
        wanted: impl Fn(&Self, Entity) -> bool,
    ) -> Res<Entity> {
        let own = format!(
            "this/{}",
            name.text.strip_prefix("this/").unwrap_or(&name.text)
        );
        let found = self.lookup(self.context.module, &own, |entity| wanted(self, entity));
        if found.is_empty() {
            let error = self.unknown(name, noun, &|entity| wanted(self, entity));
            return Err(error.map_or(super::report::Reported, |error| self.fail(error)));
        }
        self.only(
            name,
            &found.iter().map(|it| it.entity).collect_vec(),
            noun,
            |_| true,
        )
    }

    fn only(
        &mut self,
        name: &Name,
        found: &[Entity],
        noun: &str,
        wanted: fn(Entity) -> bool,
    ) -> Res<Entity> {
        match *found {
            [] => Err(self
                .unknown(name, noun, &wanted)
                .map_or(super::report::Reported, |error| self.fail(error))),
            [entity] => {
                self.note_use(name.span, entity);
                Ok(entity)
            }
            _ => Err(self.ambiguous(name, found)),
        }
    }
}

/// The last part of a path.
pub fn base(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, base)| base)
}
