//! The questions behind one command, and the order in which they are asked.

use std::sync::Arc;

use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::instance::{Step, Trace};
use invar_compiler::lower::{Lowered, Purpose};
use invar_compiler::model::{CommandKind, Expectation, Model};
use invar_ir::{Fixpoint, Mentions, Modality, NodeId, Op, Problem};
use itertools::Itertools;

use super::job::Job;
use crate::limits::lock;
use crate::solve::{self, Confirmed, Finding, Question};
use crate::{Evidence, EvidenceKind, Instances, Outcome, Reason, Verdict};
use invar_compiler::eval::{Names, Value};

/// A finding, and whether it leaves open that some step sets a number out of range.
struct Solved {
    finding: Finding,
    question: Arc<Question>,
    may_fault: bool,
}

/// A problem without actions, such as a property that the declarations settle, says nothing of steps.
pub(super) fn may_fault(problem: &Problem, fault_reachable: Option<bool>) -> bool {
    let has_faults = problem
        .actions
        .iter()
        .any(|action| action.fault != NodeId::FALSE);
    problem.actions.is_empty() || (has_faults && fault_reachable != Some(false))
}

/// Whether a witness may rest on a path's not existing, as the failure of a `can` does. Under
/// fairness, a missing step also decides which runs there are.
fn denies_paths(problem: &Problem) -> bool {
    let graph = &problem.graph;
    let negative = |id: NodeId| match graph[id].op {
        Op::And | Op::Or | Op::Var(_) => false,
        _ => graph.mentions(id, Mentions::LABEL),
    };
    let is_game = |fixpoint: &Fixpoint| matches!(fixpoint.modality, Modality::Force { .. });
    // One that only says that a run goes on is there for the facts' sake.
    problem
        .fixpoints
        .iter()
        .any(|it| it.modality != Modality::Always(NodeId::TRUE))
        && (!problem.fairness.is_empty()
            || problem.fixpoints.iter().any(is_game)
            || graph.cone(problem.roots()).into_iter().any(negative))
}

/// The transitions that a trace takes: between the states shown, and only up to the goal unless
/// the command is a `run`, whose answer is the whole line of play.
pub(crate) fn moves(model: &Model, kind: CommandKind, trace: &Trace) -> Option<u64> {
    let end = trace
        .goal_at
        .filter(|_| kind != CommandKind::Run)
        .unwrap_or(trace.states.len() - 1);
    let moves = trace
        .steps
        .iter()
        .take(end)
        .filter(|&step| *step != Step::Stutter)
        .count();
    (model.variables().next().is_some() || model.has_transitions() || kind == CommandKind::Reach)
        .then_some(moves as u64)
}

impl Job {
    pub fn answer(&mut self, lemmas: &[Verdict]) -> Result<(), Reason> {
        let model = self.spec.model.clone();
        let command = &model[self.command];
        let enumerate = self.options().instances != Instances::First
            || !command.distinct.is_empty()
            || command
                .expect
                .iter()
                .any(|expectation| matches!(expectation, Expectation::Instances(_)));
        let prefix = match command.kind {
            CommandKind::Check
                if !command.has_obligations()
                    && !model.has_transitions()
                    && model.variables().next().is_some() =>
            {
                self.lower(Purpose::BadPrefix, false)?
            }
            _ => None,
        };
        let (purpose, lowered) = match prefix {
            Some(prefix) => (Purpose::BadPrefix, prefix),
            None if !command.has_obligations() => (
                Purpose::Answer,
                self.lower_required(Purpose::Answer, enumerate)?,
            ),
            None => (
                Purpose::Measure,
                self.lower_required(Purpose::Measure, false)?,
            ),
        };
        self.assume(lemmas, &lowered.world)?;
        let solved = match purpose {
            Purpose::BadPrefix => self.ask_prefix_first(lowered, enumerate)?,
            _ => self.ask(purpose, lowered)?,
        };
        self.conclude(solved, enumerate)?;
        self.compare_with_hopes()?;
        self.publish();
        if self.options().advice.is_some() {
            self.advise();
        }
        Ok(())
    }

    fn ask(&mut self, purpose: Purpose, lowered: Lowered) -> Result<Solved, Reason> {
        let question = self.question(&self.spec, purpose, lowered);
        let reported = self.verdict.diagnostics.len();
        let reply = self.solve(&question);
        let may_fault = may_fault(
            &question.lowered.problem,
            reply
                .fault_reachable
                .filter(|_| question.lowered.covers_system),
        );
        match self.accept(reply) {
            Ok(finding) => Ok(Solved {
                finding,
                question,
                may_fault,
            }),
            Err(reason) => {
                // A faulty step is no step, so runs can end at it and `can` fail for no other cause.
                let branches = !question.lowered.problem.fixpoints.is_empty();
                if may_fault && branches && matches!(reason, Reason::Failed(..)) {
                    let complaints = self.verdict.diagnostics.split_off(reported);
                    self.rule_out_faults()?;
                    self.verdict.diagnostics.extend(complaints);
                }
                let tally = lock(&question.tally);
                self.verdict.count_so_far = Some(tally.count()).filter(|&count| count > 0);
                self.verdict.traces = tally.traces_so_far();
                // Freeing a long list can outlast the time that a stopped job is given.
                self.verdict.outcome = Outcome::Unknown(reason.clone());
                self.publish();
                Err(reason)
            }
        }
    }

    /// Finite paths are easier to refute than lassos, and a bad one matters even if no loop fits the bound.
    fn ask_prefix_first(&mut self, prefix: Lowered, enumerate: bool) -> Result<Solved, Reason> {
        let trace = match self.ask(Purpose::BadPrefix, prefix) {
            Ok(Solved {
                finding: Finding::Found(prefix),
                ..
            }) => Some(prefix.trace),
            Err(Reason::Refused(_)) => None,
            other => return other,
        };
        self.verdict.evidence = trace.map(|trace| Evidence {
            kind: EvidenceKind::BadPrefix,
            trace,
        });
        let lowered = self.lower_required(Purpose::Answer, enumerate)?;
        self.ask(Purpose::Answer, lowered)
    }

    fn conclude(
        &mut self,
        Solved {
            finding,
            question,
            may_fault,
        }: Solved,
        enumerate: bool,
    ) -> Result<(), Reason> {
        let model = self.spec.model.clone();
        let bound = solve::bound(&question.lowered.problem);
        self.verdict.bound = bound.map(|bound| self.stated_bound(bound, &question.lowered));
        let mut tally = lock(&question.tally);
        let count = enumerate.then(|| tally.count());
        let (instances, complete) = match finding {
            Finding::Found(broken) if question.purpose == Purpose::Measure => {
                return Err(self.fail_obligation(&question, *broken));
            }
            Finding::Found(instance) => {
                let mut instance = self.without_overflow(*instance);
                let is_plain =
                    instance.replayed.wrapped.is_empty() && instance.replayed.unchecked.is_empty();
                if is_plain && self.options().advice.is_some() && model.variables().next().is_none()
                {
                    instance.trace = self.shrunk(instance.trace);
                }
                (vec![instance], true)
            }
            Finding::None { complete } => (tally.take(), complete),
            _ => unreachable!("only `explore` takes a census"),
        };
        let denies_paths = instances.is_empty() || denies_paths(&question.lowered.problem);
        if denies_paths && (may_fault || question.purpose == Purpose::Measure) {
            self.rule_out_faults()?;
        }
        (self.verdict.count, self.verdict.complete) = (count, complete);
        self.verdict.outcome = if instances.is_empty() {
            Outcome::None
        } else {
            Outcome::Found
        };
        if let Some(first) = instances.first() {
            self.verdict.evidence = None;
            self.verdict.moves = moves(&model, model[self.command].kind, &first.trace);
            self.verdict.cost = first.replayed.cost;
            if enumerate
                && !first.replayed.wrapped.is_empty()
                && self.options().instances == Instances::All
            {
                self.report_overflow(first, true);
            }
            let unchecked = instances
                .iter()
                .flat_map(|instance| &instance.replayed.unchecked)
                .map(|part| part.limit.to_string())
                .unique();
            self.verdict
                .notes
                .extend(unchecked.map(|limit| format!("the replay took a part on trust: {limit}")));
        }
        self.verdict.traces = instances
            .into_iter()
            .map(|instance| instance.trace)
            .collect();
        Ok(())
    }

    /// The bound as the user wrote it, which for `steps` counts states where the query counts steps.
    fn stated_bound(&self, query_bound: u64, lowered: &Lowered) -> u64 {
        let command = &self.spec.model[self.command];
        let counts_states = command.moves.is_none()
            && matches!(lowered.problem.query.kind, invar_ir::QueryKind::Reach(_));
        let written = command
            .moves
            .as_ref()
            .or(command.steps.as_ref())
            .and_then(|extent| extent.max.as_ref());
        let written = written.and_then(|max| {
            self.evaluator(&lowered.world)
                .constant(max)
                .ok()?
                .try_into()
                .ok()
        });
        written.unwrap_or(query_bound + u64::from(counts_states))
    }

    fn fail_obligation(&mut self, question: &Question, broken: Confirmed) -> Reason {
        let command = &question.model[self.command];
        let mut why = Diagnostic::warning(command.span, "the proof fails")
            .with_help("the states below need not be reachable: rule them out with a lemma in `using`, or change the proof");
        if let Some(site) = question.lowered.failed_obligation(&broken.witness) {
            why.span = Some(site.span);
            why.message = site.description.clone();
        }
        let (names, evaluator) = (
            Names::new(&question.model, &broken.trace),
            self.evaluator(&broken.trace.world),
        );
        for measure in &command.decreases {
            let values = (0..broken.trace.states.len())
                .filter_map(|state| evaluator.evaluate(measure, &broken.trace, state).ok());
            let values = values
                .map(|value| match value {
                    Value::Truth(truth) => truth.to_string(),
                    Value::Relation(relation) => names.relation(&relation),
                })
                .join(", then ");
            why = why.with_label(measure.span, format!("this is {values}"));
        }
        drop(evaluator);
        self.verdict.explanation = Some(why);
        self.verdict.evidence = Some(Evidence {
            kind: EvidenceKind::Obligation,
            trace: broken.trace,
        });
        Reason::Obligation
    }

    /// An instance in which nothing wraps, if there is one; or else `instance`, with a warning.
    fn without_overflow(&mut self, instance: Confirmed) -> Confirmed {
        if instance.replayed.wrapped.is_empty() {
            return instance;
        }
        let finding = self
            .lower_in(&self.spec, Purpose::WithoutOverflow, false)
            .ok()
            .flatten()
            .map(|lowered| {
                self.solve_aside(
                    &self.question(&self.spec, Purpose::WithoutOverflow, lowered),
                    self.deadline(25.0, 4.0),
                )
            });
        match finding {
            Some(Finding::Found(better)) if better.replayed.wrapped.is_empty() => return *better,
            finding => {
                self.report_overflow(&instance, matches!(finding, Some(Finding::None { .. })))
            }
        }
        instance
    }

    fn report_overflow(&mut self, instance: &Confirmed, is_needed: bool) {
        let model = self.spec.model.clone();
        let noun = if model[self.command].kind == CommandKind::Check {
            "counterexample"
        } else {
            "instance"
        };
        let message = match is_needed {
            true => format!("every {noun} needs an integer overflow: a number wraps around"),
            false => format!("this {noun} has an integer overflow: a number wraps around"),
        };
        let wrapped = instance
            .replayed
            .wrapped
            .iter()
            .unique_by(|wrapped| wrapped.span);
        let wrapped = wrapped
            .sorted_by_key(|wrapped| model.sources[wrapped.span.file].built_in)
            .take(3)
            .collect_vec();
        let width = instance.trace.world.scope.bit_width;
        let warning = wrapped.iter().fold(
            Diagnostic::warning(wrapped[0].span, message),
            |warning, wrapped| {
                warning.with_label(
                    wrapped.span,
                    format!(
                        "this is {}, which wrapped to {} in {width} bits",
                        wrapped.exact, wrapped.result
                    ),
                )
            },
        );
        self.verdict.needs_overflow = is_needed;
        self.report(warning.with_help(format!(
            "`--exact-ints` gives true arithmetic, and `for {} Int` wider numbers",
            width + 1
        )));
    }

    /// A "none" stands only if no reachable step sets a number out of range.
    pub fn rule_out_faults(&mut self) -> Result<(), Reason> {
        let Some(lowered) = self.lower(Purpose::Fault, false)? else {
            return Ok(());
        };
        let question = self.question(&self.spec, Purpose::Fault, lowered);
        let reply = self.solve(&question);
        let finding = self.definite(reply.finding).inspect_err(|_| {
            self.verdict.checked = None;
            self.verdict.notes.push(
                "nothing was found, but it is not known that every number stays in its range"
                    .into(),
            );
        })?;
        let Finding::Found(path) = finding else {
            return Ok(());
        };
        let model = &question.model;
        let site = question.lowered.fault(&path.witness);
        let error = match (&path.replayed.fault, site) {
            (Some(fault), _) => {
                let (name, value) = (
                    model.name(fault.variable),
                    Names::new(model, &path.trace).relation(&fault.value),
                );
                Diagnostic::error(
                    fault.span,
                    format!(
                        "a reachable step takes `{name}` out of its declared range or capacity"
                    ),
                )
                .with_label(
                    fault.span,
                    format!("the last step below sets this to {value}"),
                )
                .with_label(
                    model.span(fault.variable),
                    format!("`{name}` is declared here"),
                )
            }
            (None, Some(site)) => Diagnostic::error(site.span, &site.description),
            (None, None) => Diagnostic::error(
                model[self.command].span,
                "a reachable step sets a number out of range",
            ),
        };
        self.verdict.backend = reply.backend;
        self.verdict.notes.clear();
        self.verdict.moves = moves(model, CommandKind::Reach, &path.trace);
        self.verdict.evidence = Some(Evidence {
            kind: EvidenceKind::Fault,
            trace: path.trace,
        });
        Err(self.fail(error.with_help("guard the transition, or widen the declaration")))
    }

    /// Adds what helps to understand the answer. Nothing here changes the outcome.
    fn advise(&mut self) {
        let model = self.spec.model.clone();
        let command = &model[self.command];
        let is_expected = command
            .expect
            .iter()
            .any(|expectation| matches!(expectation, Expectation::Found(false)));
        match (command.kind, self.verdict.trace().cloned()) {
            (CommandKind::Check, Some(trace)) => {
                let reason = self.evaluator(&trace.world).explain(&trace);
                let (message, names) = (
                    format!("this breaks `{}`", command.name),
                    Names::new(&model, &trace),
                );
                self.verdict.explanation = reason.map(|reason| {
                    reason.diagnostic(message, &model, &names, !trace.steps.is_empty())
                });
            }
            (_, Some(_)) => {}
            (CommandKind::Check, None) => self.question_the_pass(),
            (kind, None) => {
                if self.options().explain || (kind == CommandKind::Run && !is_expected) {
                    self.find_conflict(Purpose::Answer);
                }
                if self.options().explain || !is_expected {
                    self.find_dead_transitions();
                }
            }
        }
    }
}
