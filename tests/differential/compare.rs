//! One model, put to brute force and to every back end.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use invar::compiler::model::{CommandId, CommandKind, Model};
use invar::{Checker, EvidenceKind, Options, Outcome, Reason, Spec, Verdict, report};

use crate::brute::{self, Known};
use crate::files::Files;
use crate::settings;

/// Something wrong, shown by one back end.
#[derive(Clone, Debug)]
pub struct Disagreement {
    pub backend: String,
    /// Stays the same while a model is shrunk.
    pub kind: String,
    pub detail: String,
}

/// How often each thing happened.
pub type Tally = BTreeMap<String, u64>;

pub struct Trial<'a> {
    pub backends: &'a [String],
    /// Picks the options of each back end.
    pub seed: u64,
    pub tally: Tally,
    /// The outcome that the back ends agree on, if any gave one.
    pub found: Option<bool>,
}

/// The same model, in which `command` is decided by search and assumes nothing.
fn without_proof(spec: &Spec, command: CommandId) -> Spec {
    let mut model = Model::clone(&spec.model);
    let plain = &mut model.commands[command.index()];
    (plain.decreases, plain.using, plain.lemmas_only) = (Vec::new(), Vec::new(), false);
    (plain.every, plain.opening) = (None, None);
    Spec {
        model: Arc::new(model),
        ..spec.clone()
    }
}

/// The first words of a message, without the names and numbers in it.
fn gist(message: &str) -> String {
    let unquoted: String = message.split('`').step_by(2).collect();
    unquoted
        .chars()
        .filter(|c| !c.is_ascii_digit())
        .take(110)
        .collect()
}

impl<'a> Trial<'a> {
    pub fn new(backends: &'a [String], seed: u64) -> Self {
        Self {
            backends,
            seed,
            tally: Tally::new(),
            found: None,
        }
    }

    fn note(&mut self, event: impl Into<String>) {
        *self.tally.entry(event.into()).or_default() += 1;
    }

    fn note_time(&mut self, of: &str, started: Instant) {
        *self.tally.entry(format!("microseconds: {of}")).or_default() +=
            started.elapsed().as_micros() as u64;
    }

    /// Brute force answers the model as one file, and the back ends as it is split into modules.
    pub fn run(&mut self, extension: &str, text: &str) -> Result<(), Disagreement> {
        let started = Instant::now();
        let failure = |kind: &str, detail: String| Disagreement {
            backend: "auto".into(),
            kind: kind.into(),
            detail,
        };
        let files = Files::split(extension, text);
        let has_twin = files.0.len() > 1 && !text.contains(" as other");
        let (whole, spec) = match (
            has_twin.then(|| Files::whole(extension, text).load()),
            files.load(),
        ) {
            (None, Ok(spec)) => (spec.clone(), spec),
            (Some(Ok(whole)), Ok(spec)) => (whole, spec),
            (Some(Ok(_)), Err(rejection)) => {
                let errors = rejection.to_string();
                return Err(failure(
                    &gist(
                        errors
                            .lines()
                            .find(|line| line.starts_with("error"))
                            .unwrap_or(""),
                    ),
                    errors,
                ));
            }
            _ => {
                self.note("models that do not load");
                return Ok(());
            }
        };
        let (Ok(&[twin]), Ok(&[command])) =
            (whole.select("Q").as_deref(), spec.select("Q").as_deref())
        else {
            return Ok(());
        };
        let checker = Checker::new(Options {
            timeout: Some(10 * settings::TIMEOUT),
            ..Options::default()
        });
        let world = match checker.lower(&whole, twin, |lowered| lowered.world) {
            Ok(Ok(world)) => world,
            Ok(Err(error)) => {
                self.note(format!("not lowered: {}", gist(&error.message)));
                return Ok(());
            }
            Err(Reason::Timeout) => {
                self.note("not lowered: out of time");
                return Ok(());
            }
            Err(reason) => return Err(failure("lowering", reason.to_string())),
        };
        self.note_time("loading", started);
        let started = Instant::now();
        let mut known = brute::solve(&whole.model, twin, world);
        self.note_time("brute force", started);
        self.note(match known.found {
            Some(true) => "brute force: found",
            Some(false) if known.starts == 0 => "brute force: none, with no first state",
            Some(false) => "brute force: none",
            None => "brute force: undecided",
        });
        let asked = &spec.model[command];
        if known.found.is_none() && (asked.has_obligations() || !asked.using.is_empty()) {
            self.ask(
                "explicit",
                &without_proof(&spec, command),
                command,
                &mut known,
            )?;
        }
        for backend in self.backends {
            self.ask(backend, &spec, command, &mut known)?;
        }
        match known.proved {
            Some(true) if known.starts > 0 => self.note("obligations: hold"),
            Some(false) if known.found == Some(true) => {
                self.note("obligations: fail, of a false property")
            }
            _ => {}
        }
        self.found = known.found;
        Ok(())
    }

    fn ask(
        &mut self,
        backend: &str,
        spec: &Spec,
        command: CommandId,
        known: &mut Known,
    ) -> Result<(), Disagreement> {
        let started = Instant::now();
        let asked = &spec.model[command];
        let has_end = (known.found == Some(true) || asked.moves.is_some())
            && asked.counting.is_none()
            && asked.distinct.is_empty()
            && asked.using.is_empty();
        let options = settings::options(backend, self.seed, known, has_end);
        let checker = Checker::new(options.clone()).with_backends(settings::all_backends());
        let verdict = checker.check(spec, command);
        let label = match options.backend_options.get("engine") {
            Some(engine) if known.is_about_runs => format!("{backend} ({engine})"),
            _ => backend.into(),
        };
        let before = format!("{known:?}");
        let result = self
            .compare(&label, spec, &verdict, known)
            .and_then(|()| self.explore(&checker, spec, command, known));
        self.note_time(backend, started);
        result.map_err(|kind| {
            let Options {
                symmetry,
                threads,
                instances,
                backend_options,
                ..
            } = options;
            let errors: String = verdict
                .diagnostics
                .iter()
                .map(|it| format!("{}\n", it.message))
                .collect();
            let answer = report::verdict(&spec.model, &verdict, Default::default());
            let settings = format!(
                "symmetry {symmetry}, {threads} threads, {instances:?}, {backend_options:?}"
            );
            Disagreement {
                backend: backend.into(),
                kind: gist(&kind),
                detail: format!("{kind}\n{settings}\n{before}\n{errors}{answer}"),
            }
        })
    }

    /// What brute force left open, the first back end to answer settles for the rest.
    fn compare(
        &mut self,
        backend: &str,
        spec: &Spec,
        verdict: &Verdict,
        known: &mut Known,
    ) -> Result<(), String> {
        fn agree<T: PartialEq + Copy>(
            what: &str,
            known: &mut Option<T>,
            given: Option<T>,
        ) -> Result<(), String> {
            given
                .filter(|given| known.get_or_insert(*given) != given)
                .map_or(Ok(()), |_| Err(format!("another {what}")))
        }
        let command = &spec.model[verdict.command];
        let is_bounded = command.moves.is_some() || command.steps.is_some();
        let is_fault = verdict
            .evidence
            .as_ref()
            .is_some_and(|evidence| evidence.kind == EvidenceKind::Fault);
        let event = match &verdict.outcome {
            Outcome::Found => {
                agree("outcome: found", &mut known.found, Some(true))?;
                let is_path = known.moves.is_some()
                    || (command.kind == CommandKind::Reach && command.counting.is_none());
                agree(
                    "length",
                    &mut known.moves,
                    verdict.moves.filter(|_| is_path),
                )?;
                agree("cost", &mut known.cost, verdict.cost)?;
                agree("count", &mut known.count, verdict.count)?;
                if verdict.notes.iter().any(|note| note.contains("on trust")) {
                    "found, partly on trust"
                } else {
                    "found"
                }
            }
            Outcome::None
                if known.faulty == Some(true)
                    && !is_bounded
                    && command.decreases.is_empty()
                    && known.is_about_runs =>
            {
                return Err("a fault is missed".into());
            }
            Outcome::None if !verdict.complete && !is_bounded && !spec.model.is_alloy => {
                return Err("none without a proof".into());
            }
            Outcome::None if verdict.vacuous && known.has_run => {
                return Err("wrongly vacuous".into());
            }
            Outcome::None => {
                agree("outcome: none", &mut known.found, Some(false))?;
                agree(
                    "proof: it holds",
                    &mut known.proved,
                    command.has_obligations().then_some(true),
                )?;
                "none"
            }
            Outcome::Unknown(Reason::Error) if is_fault => {
                agree("fault", &mut known.faulty, Some(true))?;
                if known.found == Some(true)
                    && !known.branches
                    && command.decreases.is_empty()
                    && command.using.is_empty()
                {
                    return Err("a fault hides an answer".into());
                }
                "a fault of the model"
            }
            // The generator does not keep to the rules on what may be primed or combined.
            Outcome::Unknown(Reason::Error)
                if verdict.diagnostics.iter().any(|error| {
                    [
                        "prime",
                        "cannot be combined",
                        "may speak only",
                        "that writes",
                    ]
                    .iter()
                    .any(|text| error.message.contains(text))
                }) =>
            {
                "refused"
            }
            Outcome::Unknown(Reason::Error)
                if verdict.diagnostics.iter().any(|error| {
                    error
                        .help
                        .iter()
                        .any(|help| help.contains("may be a fault"))
                }) =>
            {
                "a suspected fault, undecided"
            }
            Outcome::Unknown(Reason::Error) => {
                return Err(format!(
                    "an error: {}",
                    verdict
                        .diagnostics
                        .last()
                        .map_or("", |error| &error.message)
                ));
            }
            Outcome::Unknown(Reason::Failed(why)) => return Err(why.clone()),
            Outcome::Unknown(Reason::Timeout)
                if std::env::var_os("INVAR_SHOW_TIMEOUTS").is_some() =>
            {
                return Err("a timeout".into());
            }
            Outcome::Unknown(Reason::Timeout | Reason::Memory | Reason::Interrupted) => {
                "out of time"
            }
            Outcome::Unknown(Reason::Refused(_) | Reason::GaveUp(_)) => "refused",
            Outcome::Unknown(Reason::Obligation) => {
                agree("proof: it fails", &mut known.proved, Some(false))?;
                "not proved"
            }
            Outcome::Unknown(Reason::Lemma(_)) => "not proved",
        };
        self.note(format!("{backend}: {event}"));
        Ok(())
    }

    fn explore(
        &mut self,
        checker: &Checker,
        spec: &Spec,
        command: CommandId,
        known: &Known,
    ) -> Result<(), String> {
        let Some((states, depth, deadlocks)) = known.space.filter(|_| self.seed.is_multiple_of(3))
        else {
            return Ok(());
        };
        let exploration = checker.explore(spec, command);
        match (exploration.space, exploration.verdict.outcome) {
            (Some(_), _) if known.faulty == Some(true) => Err("explore misses a fault".into()),
            (Some(space), _)
                if (&space.states, space.depth, &space.deadlocks)
                    != (&states.into(), depth, &deadlocks.into()) =>
            {
                Err(format!("explore differs: `{space:?}`"))
            }
            (Some(_), _) => {
                self.note("explorations compared");
                Ok(())
            }
            (_, Outcome::Unknown(Reason::Failed(why))) => Err(format!("explore: {why}")),
            (_, Outcome::Unknown(Reason::Error))
                if known.faulty == Some(false) && exploration.verdict.evidence.is_some() =>
            {
                Err("explore finds a fault".into())
            }
            _ => Ok(()),
        }
    }
}
