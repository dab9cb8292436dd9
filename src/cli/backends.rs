//! The back ends of a call, plugins included, and `invar backends`.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use console::style;
use invar::backends::describe;
use invar::compiler::diagnostic::Diagnostic;
use invar::compiler::loader::Sources;
use invar::{Backends, Options, Status};
use invar_backend::plugin::Plugin;
use invar_backend::{Ability, Answer, Backend, Context, Outcome, Settings, Stop};
use invar_ir::Problem;
use itertools::Itertools;
use serde_json::json;

use super::args::{BackendsAction, BackendsArgs};
use super::output::{self, Fault};
use crate::plugins;

/// The plugin that `auto` uses.
const BDD: &str = "bdd";

/// Stands for the `bdd` plugin, which is sought only when `auto` first gives it a turn, since
/// asking each library for its name takes longer than most commands do.
#[derive(Default)]
struct BddIfInstalled(OnceLock<Option<Plugin>>);

impl Backend for BddIfInstalled {
    fn name(&self) -> &str {
        BDD
    }

    fn description(&self) -> &str {
        "decision diagrams, if their plugin is installed"
    }

    fn abilities(&self) -> Vec<Ability> {
        vec![
            Ability::Explore,
            Ability::Reach,
            Ability::Cycle,
            Ability::Fixpoints,
            Ability::Cost,
            Ability::Enumerate,
        ]
    }

    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        let plugin = self.0.get_or_init(|| {
            plugins::find(&[], &[])
                .plugins
                .into_iter()
                .find(|plugin| plugin.name() == BDD)
        });
        match plugin
            .as_ref()
            .filter(|plugin| Backends::lacks(*plugin, problem).is_empty())
        {
            Some(plugin) => plugin.solve(problem, context),
            None => Outcome::from(Stop::Refused("no such plugin is installed".into())).into(),
        }
    }
}

/// The built-in back ends and every plugin.
struct Inventory {
    backends: Backends,
    /// Where each of `backends` comes from.
    origins: Vec<String>,
    /// The libraries that cannot be used.
    warnings: Vec<Diagnostic>,
}

impl Inventory {
    fn take(named: &[PathBuf]) -> Result<Self, Fault> {
        let mut backends = Backends::default();
        let found = plugins::find(
            named,
            &backends.iter().map(|backend| backend.name()).collect_vec(),
        );
        if let Some(rejected) = found.rejected.iter().find(|rejected| rejected.is_fatal()) {
            return Err(rejected.to_string().into());
        }
        let mut origins = vec!["built in".to_owned(); backends.iter().count()];
        for plugin in found.plugins {
            origins.push(format!(
                "plugin {} (from {})",
                plugin.path().display(),
                plugin.origin()
            ));
            backends.add(Arc::new(plugin));
        }
        let warnings = found
            .rejected
            .iter()
            .map(|rejected| Diagnostic::warning(None, rejected.to_string()))
            .collect();
        Ok(Self {
            backends,
            origins,
            warnings,
        })
    }

    fn validate(&self, options: &Options) -> Result<(), Fault> {
        let rejected = self.warnings.iter().map(|warning| warning.message.clone());
        self.backends
            .validate(options)
            .map_err(|why| std::iter::once(why).chain(rejected).join("; ").into())
    }
}

/// The back ends that a call with these options may use, and warnings about unusable plugins.
pub fn for_options(
    options: &Options,
    named: &[PathBuf],
) -> Result<(Backends, Vec<Diagnostic>), Fault> {
    let mut built_in = Backends::default();
    if named.is_empty() && built_in.validate(options).is_ok() {
        if options.backend.is_none() {
            built_in.add(Arc::new(BddIfInstalled::default()));
        }
        return Ok((built_in, Vec::new()));
    }
    let inventory = Inventory::take(named)?;
    inventory.validate(options)?;
    Ok((inventory.backends, inventory.warnings))
}

pub fn run(args: &BackendsArgs, named: &[PathBuf]) -> Result<Status, Fault> {
    let inventory = Inventory::take(named)?;
    let Some(BackendsAction::Test { name }) = &args.action else {
        output::print(&if args.json {
            as_json(&inventory)
        } else {
            as_text(&inventory)
        });
        output::complain(
            &Sources::default(),
            inventory.warnings.iter().filter(|_| !args.json),
        );
        return Ok(Status::Passed);
    };
    let options = Options {
        backend: Some(name.clone()),
        backend_options: args.backend_option.iter().cloned().collect(),
        ..Options::default()
    };
    inventory.validate(&options)?;
    let settings = Settings {
        options: options.backend_options,
        ..Settings::default()
    };
    let conforms = inventory
        .backends
        .get(name)
        .is_some_and(|backend| super::conformance::test(backend.as_ref(), &settings, args.json));
    Ok(if conforms {
        Status::Passed
    } else {
        Status::Failed
    })
}

fn as_text(inventory: &Inventory) -> String {
    let entry = |(backend, origin): (&Arc<dyn Backend>, &String)| {
        let abilities = backend.abilities().into_iter().map(describe).join(", ");
        let options = backend
            .options()
            .into_iter()
            .map(|(key, help)| format!("  option   {key}: {help}\n"))
            .join("");
        format!(
            "{}: {}\n  origin   {origin}\n  answers  {abilities}\n{options}",
            style(backend.name()).bold(),
            backend.description()
        )
    };
    let missing = inventory
        .backends
        .get("z3")
        .is_none()
        .then(|| format!("{}\n", invar::backends::HOW_TO_GET_Z3));
    inventory
        .backends
        .iter()
        .zip(&inventory.origins)
        .map(entry)
        .chain(missing)
        .join("\n")
}

fn as_json(inventory: &Inventory) -> String {
    let backends = inventory
        .backends
        .iter()
        .zip(&inventory.origins)
        .map(|(backend, origin)| {
            let options: serde_json::Value = backend.options().into_iter().collect();
            json!({
                "name": backend.name(),
                "description": backend.description(),
                "origin": origin,
                "abilities": backend.abilities(),
                "options": options,
            })
        });
    let diagnostics = inventory
        .warnings
        .iter()
        .map(|warning| json!({"severity": "warning", "message": warning.message}));
    format!(
        "{}\n",
        json!({"backends": backends.collect_vec(), "diagnostics": diagnostics.collect_vec()})
    )
}
