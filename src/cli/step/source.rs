//! Where traces to start on come from: a search, or a saved file.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use invar::compiler::eval::{self, Canonical, Claim};
use invar::compiler::instance::Trace;
use invar::compiler::model::{CommandId, Model};
use invar::report::itf;
use invar::{Instances, Outcome, Reason, Rejection, Spec};

use crate::cli::output::{self, Fault};
use crate::cli::session::Session;

pub struct Source {
    pub session: Session,
    /// Holds `command`, which may not be one of the file's.
    pub spec: Spec,
    pub command: CommandId,
    pub shown: HashSet<Canonical>,
    found: Vec<Arc<Trace>>,
}

impl Source {
    pub fn new(session: Session, spec: Spec, command: CommandId) -> Self {
        Self {
            session,
            spec,
            command,
            shown: HashSet::new(),
            found: Vec::new(),
        }
    }

    fn search(&mut self, instances: Instances) -> Result<Vec<Arc<Trace>>, Fault> {
        self.session.checker.set_instances(instances);
        let verdict = self.session.checker.check(&self.spec, self.command);
        self.session.progress.finish();
        match verdict.outcome {
            Outcome::Unknown(_) if !verdict.traces.is_empty() => Ok(verdict.traces),
            Outcome::Unknown(Reason::Error) if verdict.evidence.is_none() => Err(Rejection {
                sources: self.spec.model.sources.clone(),
                diagnostics: verdict.diagnostics,
            }
            .into()),
            Outcome::Unknown(reason) if verdict.evidence.is_none() => {
                Err(Fault::cut_short(format!("no instance was found: {reason}")))
            }
            _ if verdict.traces.is_empty() => Ok(verdict.trace().cloned().into_iter().collect()),
            _ => Ok(verdict.traces),
        }
    }

    /// An instance that has not been shown yet.
    pub fn next(&mut self) -> Result<Option<Trace>, Fault> {
        let unseen = |source: &mut Self| {
            let mut found = source.found.iter();
            found
                .find(|trace| {
                    source
                        .shown
                        .insert(eval::canonical(&source.spec.model, trace))
                })
                .map(|trace| Trace::clone(trace))
        };
        if let Some(trace) = unseen(self) {
            return Ok(Some(trace));
        }
        self.found = self.search(if self.shown.is_empty() {
            Instances::First
        } else {
            Instances::AtLeast(4 * self.shown.len())
        })?;
        Ok(unseen(self))
    }

    /// Keeps only the command's scope, constants and start.
    fn drop_question(&mut self) {
        let mut model = Model::clone(&self.spec.model);
        let command = &mut model.commands[self.command.index()];
        *command = command.without_question();
        self.spec.model = model.into();
    }

    pub fn first(&mut self, is_named: bool) -> Result<Trace, Fault> {
        let mut trace = self.next()?;
        if trace.is_none() && is_named {
            let name = &self.spec.model[self.command].name;
            output::print(&format!(
                "`{name}` finds nothing, so this starts on any instance in its scope.\n\n"
            ));
            self.drop_question();
            trace = self.next()?;
        }
        trace.ok_or_else(|| {
            "the model has no instance and no first state; `invar check` can say why"
                .to_owned()
                .into()
        })
    }

    pub fn load(&mut self, file: &Path) -> Result<Trace, Fault> {
        let refuse = |why: String| Fault::from(format!("cannot load {}: {why}", file.display()));
        let saved = itf::Saved::parse(
            &std::fs::read_to_string(file).map_err(|error| refuse(error.to_string()))?,
        )
        .map_err(refuse)?;
        let (spec, command) = match saved.command(&self.session.spec.model) {
            Some(command) => (self.session.spec.clone(), command),
            None => (self.spec.clone(), self.command),
        };
        let world = self
            .session
            .checker
            .lower(&spec, command, |lowered| lowered.world);
        let world = world
            .map_err(|reason| refuse(reason.to_string()))?
            .map_err(|error| self.session.reject(error))?;
        let trace = saved.read(&spec.model, world).map_err(refuse)?;
        let replay = |claim| eval::replay(&spec.model, command, &trace, claim);
        replay(Claim::Path).or_else(|error| {
            replay(Claim::Fault)
                .map_err(|_| refuse(format!("it is not a trace of this model: {error}")))
        })?;
        if command != self.command {
            self.found.clear();
            self.shown.clear();
        }
        (self.spec, self.command) = (spec, command);
        Ok(trace)
    }
}
