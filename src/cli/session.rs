//! What every command on a model starts with: the options, the back ends and the model itself.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use invar::compiler::diagnostic::{Diagnostic, Severity};
use invar::compiler::loader::Loader;
use invar::compiler::model::CommandId;
use invar::{Checker, FileLoader, Options, Rejection, Spec, Verdict};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::args::{ModelArgs, SearchArgs, Switch};
use super::output::{self, Fault};
use super::progress::ProgressLine;

/// Where a session's files come from, and what stops it.
pub struct Surroundings<'a> {
    pub plugins: &'a [PathBuf],
    pub loader: Arc<dyn Loader + Send>,
    pub interrupt: Arc<AtomicBool>,
}

impl<'a> Surroundings<'a> {
    /// The file system, and an orderly end at Ctrl-C or `kill`.
    pub fn usual(plugins: &'a [PathBuf]) -> Self {
        Self::interrupted_by(&[SIGINT, SIGTERM], plugins)
    }

    pub fn interrupted_by(signals: &[i32], plugins: &'a [PathBuf]) -> Self {
        let interrupt = Arc::new(AtomicBool::new(false));
        for &signal in signals {
            // Without a handler the signal still ends the process, so a failure here costs little.
            _ = signal_hook::flag::register(signal, interrupt.clone());
        }
        Self {
            plugins,
            loader: Arc::new(FileLoader),
            interrupt,
        }
    }
}

impl SearchArgs {
    pub fn options(&self) -> Options {
        let default = Options::default();
        let placement = [
            (
                invar_cluster::PROCESSES,
                self.processes.map(|count| count.to_string()),
            ),
            (invar_cluster::HOSTS, self.hosts.clone()),
            (
                invar_cluster::PROCESS,
                self.process.map(|index| index.to_string()),
            ),
        ];
        let placement: Vec<_> = placement
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_string(), value?)))
            .collect();
        let implied = (!placement.is_empty()).then(|| "cluster".to_string());
        let mut options = Options {
            backend: Some(self.backend.clone())
                .filter(|name| name != "auto")
                .or(implied),
            backend_options: self
                .backend_option
                .iter()
                .cloned()
                .chain(placement)
                .collect(),
            symmetry: self.symmetry == Switch::On,
            exact_ints: self.exact_ints,
            timeout: self.timeout,
            memory: self.memory,
            threads: self.threads.map_or(default.threads, NonZero::get),
            ..default
        };
        if options.backend_options.contains_key(invar_cluster::HOSTS) {
            // Every process must put the same questions in the same order, whatever the timing.
            (options.threads, options.advice) = (1, None);
        }
        options
    }
}

pub struct Session {
    pub checker: Checker,
    pub spec: Spec,
    /// The diagnostics that belong to no command.
    pub diagnostics: Vec<Diagnostic>,
    pub progress: Arc<ProgressLine>,
}

impl Session {
    pub fn open(
        model: &ModelArgs,
        options: Options,
        surroundings: Surroundings,
    ) -> Result<Self, Fault> {
        let setting = |key| options.backend_options.get(key);
        if let Some((hosts, Ok(index))) = setting(invar_cluster::HOSTS)
            .zip(setting(invar_cluster::PROCESS).map(|index| index.parse()))
        {
            invar_cluster::read_hosts(hosts.as_ref(), index)?;
        }
        let checker = Checker::new(options.clone()).interrupted_by(surroundings.interrupt);
        let (file, settings) = (model.file.clone(), model.set.clone());
        let plugins = surroundings.plugins.to_vec();
        let loaded = checker.limited(move || -> Result<_, Fault> {
            let backends = super::backends::for_options(&options, &plugins)?;
            Ok((
                backends,
                Spec::open_with(file, &settings, surroundings.loader)?,
            ))
        });
        let ((backends, mut diagnostics), spec) = loaded.map_err(|reason| {
            Fault::cut_short(format!(
                "stopped while reading {} or loading plugins: {reason}",
                model.file.display()
            ))
        })??;
        let checker = checker.with_backends(backends);
        diagnostics.extend(spec.warnings.iter().cloned());
        if spec
            .model
            .sources
            .iter()
            .next()
            .is_some_and(|(_, root)| root.text.trim().is_empty())
        {
            diagnostics.push(Diagnostic::warning(
                None,
                format!("{} is empty", model.file.display()),
            ));
        }
        let progress = Arc::new(ProgressLine::new());
        let (line, model) = (progress.clone(), spec.model.clone());
        let checker = checker.on_progress(move |command, activity| {
            line.update(
                command,
                model
                    .commands
                    .get(command.index())
                    .map_or("explore", |command| &command.name),
                activity,
            );
        });
        Ok(Self {
            checker,
            spec,
            diagnostics,
            progress,
        })
    }

    pub fn reject(&self, error: Diagnostic) -> Fault {
        Rejection {
            sources: self.spec.model.sources.clone(),
            diagnostics: vec![error],
        }
        .into()
    }

    /// The commands with this label or index.
    pub fn select(&self, name: &str) -> Result<Vec<CommandId>, Fault> {
        self.spec.select(name).map_err(|error| self.reject(error))
    }

    pub fn complain<'a>(&self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        output::complain(&self.spec.model.sources, diagnostics);
    }

    /// Prints a command's report, and its errors after it.
    pub fn show(&self, report: &str, verdict: &Verdict) {
        self.progress.around(|| {
            output::print(report);
            self.complain(
                verdict
                    .diagnostics
                    .iter()
                    .filter(|it| it.severity == Severity::Error),
            );
        });
    }
}
