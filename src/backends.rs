//! The back ends that a checker may use.

use std::sync::Arc;

use invar_backend::{Ability, Backend};
use invar_ir::Problem;
use itertools::Itertools;

use crate::Options;

/// Back ends by name. The default has the built-in ones.
#[derive(Clone)]
pub struct Backends(Vec<Arc<dyn Backend>>);

impl Default for Backends {
    fn default() -> Self {
        Self(vec![
            Arc::new(invar_explicit::Explicit),
            Arc::new(invar_sat::Sat),
            #[cfg(feature = "z3")]
            Arc::new(invar_z3::Z3),
            Arc::new(invar_cluster::Cluster),
        ])
    }
}

/// What a build without Z3 says when it is asked for.
pub const HOW_TO_GET_Z3: &str = "this build of Invar has no Z3; install its library (`apt install libz3-dev`) and build again with the default features";

impl Backends {
    /// Adds a back end whose name is not taken. `auto` uses it only if that name is `bdd`.
    pub fn add(&mut self, backend: Arc<dyn Backend>) {
        self.0.push(backend);
    }

    /// The back end of this name.
    pub fn get(&self, name: &str) -> Option<Arc<dyn Backend>> {
        self.iter().find(|backend| backend.name() == name).cloned()
    }

    /// Every back end.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn Backend>> {
        self.0.iter()
    }

    /// Checks that the back end and the keys that `options` names exist.
    pub fn validate(&self, options: &Options) -> Result<(), String> {
        let used = match &options.backend {
            Some(name) => vec![self.get(name).ok_or_else(|| self.no_such(name))?],
            None => self.0.clone(),
        };
        let known = || {
            used.iter()
                .flat_map(|backend| backend.options())
                .map(|(key, _)| key)
        };
        match options
            .backend_options
            .keys()
            .find(|&key| !known().contains(key))
        {
            Some(key) if known().next().is_none() => Err(format!(
                "there is no back-end option `{key}`, nor any other"
            )),
            Some(key) => Err(format!(
                "there is no back-end option `{key}`; there are {}",
                known().unique().join(", ")
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn no_such(&self, name: &str) -> String {
        if name == "z3" {
            return HOW_TO_GET_Z3.into();
        }
        format!(
            "there is no back end `{name}`; there are auto, {}",
            self.iter().map(|backend| backend.name()).join(", ")
        )
    }

    /// What `backend` would need to take `problem`.
    pub fn lacks(backend: &dyn Backend, problem: &Problem) -> Vec<Ability> {
        let abilities = backend.abilities();
        Ability::needed_by(problem)
            .into_iter()
            .filter(|ability| !abilities.contains(ability))
            .collect()
    }

    /// Says which back ends other than `except` can take `problem`.
    pub(crate) fn alternatives(&self, problem: &Problem, except: &str) -> String {
        let able = self.iter().filter(|backend| {
            backend.name() != except && Self::lacks(backend.as_ref(), problem).is_empty()
        });
        let able = able
            .map(|backend| format!("`-b {}`", backend.name()))
            .join(" or ");
        if !able.is_empty() {
            format!("try {able}")
        } else if self.get("z3").is_none()
            && Ability::needed_by(problem).contains(&Ability::Unbounded)
        {
            HOW_TO_GET_Z3.into()
        } else {
            "no other back end can".into()
        }
    }
}

/// What a back end with this ability can answer, in the user's terms.
pub fn describe(ability: Ability) -> &'static str {
    match ability {
        Ability::Satisfy => "static instances",
        Ability::Explore => "counts of states",
        Ability::Reach => "paths and invariants",
        Ability::Cycle => "liveness",
        Ability::Fixpoints => "can/must/force",
        Ability::Cost => "cheapest paths",
        Ability::Enumerate => "all instances",
        Ability::Quantifiers => "unexpanded quantifiers",
        Ability::Unbounded => "unbounded numbers",
    }
}
