//! Which declarations a name can reach from a module.

use std::borrow::Cow;

use invar_grammar::Dialect;
use invar_grammar::ast::Name;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::entities::Entity;
use super::modules::{Argument, Declared, Module, ModuleId, Opened, base};
use super::report::{Reported, Res};
use super::{Resolver, library};

impl Resolver<'_> {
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
        let is_alloy = |module: ModuleId| self.modules[module].origin.dialect == Dialect::Alloy;
        // Alloy takes no notice of `private` on a macro.
        let leaks = |it: &Declared| {
            matches!(it.entity, Entity::Macro(_)) && is_alloy(it.module) && is_alloy(from)
        };
        let accessible =
            |it: &Declared| wanted(it.entity) && (!it.private || it.module == from || leaks(it));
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
            let entity = match super::entities::AXES.iter().position(|&axis| axis == name) {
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
    pub(super) fn sets_named(&self, from: ModuleId, name: &str) -> Vec<Entity> {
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
            return Err(error.map_or(Reported, |error| self.fail(error)));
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
                .map_or(Reported, |error| self.fail(error))),
            [entity] => {
                self.note_use(name.span, entity);
                Ok(entity)
            }
            _ => Err(self.ambiguous(name, found)),
        }
    }
}
