//! A position on a trace that the user extends, and what can be asked there.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use console::style;
use invar::compiler::diagnostic::Diagnostic;
use invar::compiler::eval::{EvalError, Evaluator, Names, Successors, Value};
use invar::compiler::instance::{State, Step, Trace};
use invar::compiler::model::Model;
use invar::report::{self, counted, itf};
use invar::{Options, Rejection};
use itertools::Itertools;
use signal_hook::consts::SIGINT;

use super::source::Source;
use crate::cli::args::StepArgs;
use crate::cli::output::{self, Fault};
use crate::cli::session::{Session, Surroundings};

/// The most moves that are listed. Any can still be taken.
const LISTED_MOVES: usize = 40;
/// The most changes shown beside one move.
const LISTED_CHANGES: usize = 6;
/// The evaluator's work for one answer: a few seconds.
const SEARCH_BUDGET: u64 = 20_000_000;

pub struct Walk<'a> {
    args: &'a StepArgs,
    interrupt: Arc<AtomicBool>,
    source: Source,
    trace: Trace,
    position: usize,
}

impl<'a> Walk<'a> {
    pub fn open(args: &'a StepArgs, plugins: &[PathBuf]) -> Result<Self, Fault> {
        // An interrupt only leads back to the prompt, so `kill` must not be one.
        let surroundings = Surroundings::interrupted_by(&[SIGINT], plugins);
        let interrupt = surroundings.interrupt.clone();
        let options = Options {
            advice: None,
            ..args.search.options()
        };
        let session = Session::open(&args.model, options, surroundings)?;
        session.complain(&session.diagnostics);
        let named = match &args.command {
            Some(name) => Some(session.select(name)?[0]),
            None => session
                .spec
                .commands()
                .first()
                .copied()
                .filter(|_| session.spec.model.is_static()),
        };
        let (spec, command) = named.map_or_else(
            || session.spec.with_blank_command(),
            |command| (session.spec.clone(), command),
        );
        let mut source = Source::new(session, spec, command);
        let trace = match &args.load {
            Some(file) => source.load(file)?,
            None => source.first(named.is_some())?,
        };
        Ok(Self {
            args,
            interrupt,
            source,
            trace,
            position: 0,
        })
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn clear_interrupt(&self) {
        self.interrupt.store(false, Ordering::Relaxed);
    }

    fn model(&self) -> &Model {
        &self.source.spec.model
    }

    fn evaluator<'m>(&'m self, model: &'m Model) -> Evaluator<'m> {
        Evaluator::new(model, self.source.command, self.trace.world.clone())
            .cancelled_by(&self.interrupt)
            .with_search_budget(SEARCH_BUDGET)
    }

    fn successors(&self) -> Result<Successors, EvalError> {
        if self.model().is_static() {
            return Ok(Successors::default());
        }
        self.evaluator(self.model())
            .successors(&self.trace.states[self.position])
    }

    /// The state that the trace goes on to from `position`.
    fn following(&self, position: usize) -> Option<usize> {
        Some(position + 1)
            .filter(|&next| next < self.trace.states.len())
            .or(self.trace.loop_to)
    }

    fn is_on_trace(&self, step: &Step, state: &State) -> bool {
        self.trace.steps.get(self.position) == Some(step)
            && self
                .following(self.position)
                .is_some_and(|next| self.trace.states[next] == *state)
    }

    /// The trace up to here, and then one more step.
    fn branched(&self, step: Step, state: State) -> Trace {
        Trace {
            world: self.trace.world.clone(),
            states: self.trace.states[..=self.position]
                .iter()
                .cloned()
                .chain([state])
                .collect(),
            steps: self.trace.steps[..self.position]
                .iter()
                .cloned()
                .chain([step])
                .collect(),
            loop_to: None,
            goal_at: None,
            witnesses: Vec::new(),
        }
    }

    pub fn show(&self) {
        let model = self.model();
        let state = report::state(model, &self.trace, self.position);
        if model.is_static() {
            return output::print(&format!(
                "{}\n{state}\n",
                style(format!("instance {}", self.source.shown.len().max(1))).bold()
            ));
        }
        let names = Names::new(model, &self.trace);
        let arrival = self
            .position
            .checked_sub(1)
            .map(|before| report::step(model, &names, &self.trace.steps[before]));
        let arrival = arrival
            .filter(|step| !step.is_empty())
            .map_or(String::new(), |step| format!(", after {step}"));
        let title = format!(
            "state {} of {}{arrival}",
            self.position,
            self.trace.states.len() - 1
        );
        let moves = match self.successors() {
            Ok(successors) => self.moves(&names, &successors),
            Err(error) => format!("  the moves cannot be listed: {error}\n"),
        };
        output::print(&format!("{}\n{state}\n{moves}\n", style(title).bold()));
    }

    fn moves(&self, names: &Names, Successors { steps, faults }: &Successors) -> String {
        let model = self.model();
        let listed = || steps.iter().take(LISTED_MOVES);
        let labels = listed()
            .map(|(step, _)| report::step(model, names, step))
            .collect_vec();
        let width = labels
            .iter()
            .map(|label| label.chars().count())
            .max()
            .unwrap_or(0);
        let mut lines = Vec::new();
        for (number, ((step, state), label)) in (1..).zip(listed().zip(labels)) {
            let branched = self.branched(step.clone(), state.clone());
            let changes = report::changes(model, &branched, self.position, self.position + 1);
            let more = (changes.len() > LISTED_CHANGES).then(|| "…".to_owned());
            let changes = if changes.is_empty() {
                "nothing changes".into()
            } else {
                changes
                    .into_iter()
                    .take(LISTED_CHANGES)
                    .chain(more)
                    .join("   ")
            };
            let mark = if self.is_on_trace(step, state) {
                '▸'
            } else {
                ' '
            };
            lines.push(format!(
                "{mark} {number:>2}  {}  {changes}",
                style(format!("{label:width$}")).cyan()
            ));
        }
        lines.extend((steps.len() > LISTED_MOVES).then(|| {
            format!(
                "      and {}",
                counted(steps.len() - LISTED_MOVES, "more move")
            )
        }));
        for (step, fault) in faults.iter().take(LISTED_MOVES) {
            let (step, name, value) = (
                report::step(model, names, step),
                model.name(fault.variable),
                names.relation(&fault.value),
            );
            lines.push(format!(
                "   !  {step} is a fault: {value} is out of the range or capacity of `{name}`"
            ));
        }
        lines.extend(
            (steps.is_empty() && faults.is_empty())
                .then(|| "  a deadlock: no move can be taken".to_owned()),
        );
        lines.into_iter().map(|line| line + "\n").collect()
    }

    pub fn show_trace(&self) {
        output::print(&(report::trace(self.model(), &self.trace, true) + "\n"));
    }

    pub fn go_to(&mut self, position: usize) -> Result<(), Fault> {
        if position >= self.trace.states.len() {
            return Err(format!("the trace ends in state {}", self.trace.states.len() - 1).into());
        }
        self.position = position;
        self.show();
        Ok(())
    }

    pub fn back(&mut self, count: usize) -> Result<(), Fault> {
        match self.position {
            0 => Err("this is the first state".to_owned().into()),
            position => self.go_to(position.saturating_sub(count)),
        }
    }

    pub fn forward(&mut self, count: usize) -> Result<(), Fault> {
        let (end, target) = (self.trace.states.len(), self.position.saturating_add(count));
        match self.trace.loop_to {
            Some(start) if target >= end => self.go_to(start + (target - start) % (end - start)),
            None if self.position + 1 == end => Err("the trace ends here; take a move to go on"
                .to_owned()
                .into()),
            _ => self.go_to(target.min(end - 1)),
        }
    }

    pub fn next_instance(&mut self) -> Result<(), Fault> {
        let trace = self
            .source
            .next()?
            .ok_or_else(|| "there is no other instance".to_owned())?;
        (self.trace, self.position) = (trace, 0);
        Ok(())
    }

    pub fn load(&mut self, file: &Path) -> Result<(), Fault> {
        (self.trace, self.position) = (self.source.load(file)?, 0);
        Ok(())
    }

    pub fn save(&self, file: &Path) -> Result<(), Fault> {
        let text = itf::write(self.model(), self.source.command, &self.trace);
        output::save(file, &text)
            .map_err(|error| format!("cannot write {}: {error}", file.display()).into())
    }

    /// Takes the move that `line` numbers or names, or else evaluates it.
    pub fn take_or_evaluate(&mut self, line: &str) -> Result<(), Fault> {
        let model = self.model();
        let head = line.split('[').next().unwrap_or(line).trim();
        let number = line.parse::<usize>().ok().filter(|_| !model.is_static());
        if number.is_none()
            && !model
                .transitions
                .iter()
                .any(|transition| transition.fires && transition.name == head)
        {
            return self.evaluate(line);
        }
        let steps = self
            .successors()
            .map_err(|error| format!("the moves cannot be listed: {error}"))?
            .steps;
        let names = Names::new(model, &self.trace);
        let squeezed = |text: &str| text.split_whitespace().join("");
        let is_meant = |(index, (step, _)): &(usize, (Step, State))| match (number, step) {
            (Some(number), _) => index + 1 == number,
            (_, Step::Transition(id, _)) if model[*id].name == line => true,
            _ => squeezed(&report::step(model, &names, step)) == squeezed(line),
        };
        let (step, state) = match steps.into_iter().enumerate().filter(is_meant).at_most_one() {
            Ok(Some((_, only))) => only,
            Ok(None) => return Err(format!("there is no move `{line}` here").into()),
            Err(several) => {
                return Err(format!(
                    "`{line}` could be move {}",
                    several.map(|(index, _)| index + 1).join(", ")
                )
                .into());
            }
        };
        if !self.is_on_trace(&step, &state) {
            self.trace = self.branched(step, state);
        }
        self.forward(1)
    }

    fn evaluate(&self, text: &str) -> Result<(), Fault> {
        let names = Names::new(self.model(), &self.trace);
        let (atoms, named): (Vec<_>, Vec<_>) = names
            .objects()
            .filter(|(_, name, _)| name.contains('$'))
            .map(|(atom, name, sig)| (atom.clone(), (name.to_owned(), sig)))
            .unzip();
        let (file, settings) = (&self.args.model.file, &self.args.model.set);
        let (loaded, query) = invar::compiler::load_query(
            file,
            settings,
            self.source.spec.loader.as_ref(),
            text,
            &named,
        );
        let warnings = &self.source.spec.warnings;
        let diagnostics = loaded
            .diagnostics
            .into_iter()
            .filter(|it| !warnings.contains(it))
            .collect();
        let (Some(mut model), Some(query)) = (loaded.model, query) else {
            return Err(Rejection {
                sources: loaded.sources,
                diagnostics,
            }
            .into());
        };
        if !self
            .model()
            .sources
            .iter()
            .all(|(_, old)| model.sources.iter().any(|(_, new)| new.text == old.text))
        {
            return Err("the model has changed on disk; start `invar step` again"
                .to_owned()
                .into());
        }
        if self.source.command.index() >= model.commands.len() {
            model
                .commands
                .push(self.model()[self.source.command].clone());
        }
        let atoms = query.atoms.iter().copied().zip(atoms).collect_vec();
        let value = match self.evaluator(&model).evaluate_with(
            &query.expr,
            &atoms,
            &self.trace,
            self.position,
        ) {
            Ok(Value::Truth(holds)) => holds.to_string(),
            Ok(Value::Relation(relation)) => names.relation(&relation),
            Err(EvalError::Undecided) => {
                "not decided yet: it depends on states after the end of the trace".into()
            }
            Err(error) => {
                let diagnostic = match error {
                    EvalError::Model(diagnostic) => diagnostic,
                    EvalError::Unchecked(part) => Diagnostic::error(
                        part.span,
                        format!("this cannot be evaluated here: {}", part.limit),
                    ),
                    _ => Diagnostic::error(None, error.to_string()),
                };
                return Err(Rejection {
                    sources: loaded.sources,
                    diagnostics: vec![diagnostic],
                }
                .into());
            }
        };
        output::print(&format!("{value}\n"));
        Ok(())
    }
}
