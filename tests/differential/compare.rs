//! One model, put to brute force and to every back end.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use invar::compiler::model::{CommandId, CommandKind};
use invar::{
    Backends, Checker, EvidenceKind, Instances, Options, Outcome, Reason, Spec, Verdict, report,
};

use crate::brute::{self, Known};

const TIMEOUT: Duration = Duration::from_secs(3);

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
    /// Picks symmetry, threads and counting for each back end.
    pub seed: u64,
    pub tally: Tally,
    /// The outcome that the back ends agree on, if any gave one.
    pub found: Option<bool>,
}

pub fn all_backends() -> Backends {
    let mut backends = Backends::default();
    backends.add(Arc::new(invar_bdd::Diagrams));
    backends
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

    fn checker(&self, backend: &str, may_count: bool) -> (Checker, Options) {
        let mut rng = fastrand::Rng::with_seed(backend.bytes().fold(self.seed, |seed, byte| {
            seed.wrapping_mul(31) ^ u64::from(byte)
        }));
        let options = Options {
            backend: (backend != "auto").then(|| backend.into()),
            backend_options: (backend == "explicit")
                .then(|| {
                    (
                        "compile".into(),
                        if rng.u32(..3) > 0 { "always" } else { "never" }.into(),
                    )
                })
                .into_iter()
                .collect(),
            symmetry: rng.bool(),
            threads: rng.usize(1..=2),
            instances: if rng.bool() && may_count {
                Instances::Count
            } else {
                Instances::First
            },
            timeout: Some(TIMEOUT),
            advice: (backend == "auto").then_some(Duration::from_millis(20)),
            ..Options::default()
        };
        (
            Checker::new(options.clone()).with_backends(all_backends()),
            options,
        )
    }

    pub fn run(&mut self, extension: &str, text: &str) -> Result<(), Disagreement> {
        let Ok(spec) = Spec::from_text(format!("model.{extension}"), text) else {
            self.note("models that do not load");
            return Ok(());
        };
        let Ok(&[command]) = spec.select("Q").as_deref() else {
            return Ok(());
        };
        let world =
            match Checker::new(Options::default()).lower(&spec, command, |lowered| lowered.world) {
                Ok(Ok(world)) => world,
                Ok(Err(error)) => {
                    self.note(format!("not lowered: {}", gist(&error.message)));
                    return Ok(());
                }
                Err(reason) => {
                    return Err(Disagreement {
                        backend: "auto".into(),
                        kind: "lowering".into(),
                        detail: reason.to_string(),
                    });
                }
            };
        let mut known = brute::solve(&spec.model, command, world);
        self.note(match known.found {
            Some(true) => "brute force: found",
            Some(false) if known.starts == 0 => "brute force: none, with no first state",
            Some(false) => "brute force: none",
            None => "brute force: undecided",
        });
        let may_count = known.count.is_some_and(|count| count < 200);
        for backend in self.backends {
            let (checker, options) = self.checker(backend, may_count);
            let verdict = checker.check(&spec, command);
            let before = format!("{known:?}");
            let result = self
                .compare(backend, &spec, &verdict, &mut known)
                .and_then(|()| self.explore(&checker, &spec, command, &known));
            result.map_err(|kind| {
                let Options { symmetry, threads, instances, .. } = options;
                let errors: String = verdict.diagnostics.iter().map(|it| format!("{}\n", it.message)).collect();
                let answer = report::verdict(&spec.model, &verdict, Default::default());
                let detail = format!("{kind}\nsymmetry {symmetry}, {threads} threads, {instances:?}\n{before}\n{errors}{answer}");
                Disagreement { backend: backend.clone(), kind: gist(&kind), detail }
            })?;
        }
        self.found = known.found;
        Ok(())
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
                agree("outcome: none", &mut known.found, Some(false)).map(|()| "none")?
            }
            Outcome::Unknown(Reason::Error) if is_fault => {
                agree("fault", &mut known.faulty, Some(true))?;
                if known.found == Some(true)
                    && command.decreases.is_empty()
                    && command.using.is_empty()
                {
                    return Err("a fault hides an answer".into());
                }
                "a fault of the model"
            }
            // The generator does not keep to the rules on what may be primed.
            Outcome::Unknown(Reason::Error)
                if verdict
                    .diagnostics
                    .iter()
                    .any(|error| error.message.contains("prime")) =>
            {
                "refused"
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
            Outcome::Unknown(Reason::Lemma(_) | Reason::Obligation) => "not proved",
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
