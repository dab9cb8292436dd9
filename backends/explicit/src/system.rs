//! A problem with a layout for its states, and the kernels that searches ask of it.

use invar_backend::Stop;
use invar_ir::{
    Action, Graph, Interval, Mentions, NodeId, Problem, QueryKind, Rewriter, Role, Sort, StepView,
    Var, VarId,
};

use crate::cases::copy_of;
use crate::kernel::{self, Records, Rule};
use crate::layout::{Codec, Field, Layout};
use crate::machine::{Compile, Machine, Runner};
use crate::positions::Stepper;
use crate::symmetry;
use crate::watch::Watch;

pub const COMPILE_OPTION: &str = "compile";

pub struct System<'a> {
    /// Its `every_step` is part of each action, and a goal has no least length.
    pub problem: Problem,
    pub layout: Layout,
    /// The variables that a witness shows.
    pub shown: Vec<VarId>,
    /// Step formulas whose truth a search needs of each step: the `when` and `then` of each fairness
    /// condition in turn, or else the cost.
    marks: Vec<NodeId>,
    pub compile: Compile,
    pub watch: &'a Watch<'a>,
}

impl<'a> System<'a> {
    pub fn new(problem: &Problem, watch: &'a Watch<'a>) -> Result<Self, Stop> {
        let compile = match watch
            .context
            .settings
            .options
            .get(COMPILE_OPTION)
            .map(String::as_str)
        {
            None | Some("hot") => Compile::WhenHot,
            Some("always") => Compile::Always,
            Some("never") => Compile::Never,
            Some("sliced") => Compile::Sliced,
            Some(other) => {
                return Err(Stop::Refused(format!(
                    "`{COMPILE_OPTION}` is `hot`, `always`, `never` or `sliced`, not `{other}`"
                )));
            }
        };
        let mut problem = problem.clone();
        let shown = problem.stored().collect();
        problem.merge_every_step();
        count_first_steps(&mut problem);
        let layout = Layout::new(&problem.graph, problem.stored())?;
        Ok(Self {
            problem,
            layout,
            shown,
            marks: Vec::new(),
            compile,
            watch,
        })
    }

    pub fn width(&self) -> usize {
        self.layout.width()
    }

    pub fn set_marks(&mut self, marks: Vec<NodeId>) {
        self.marks = marks;
    }

    pub fn mark_width(&self) -> usize {
        self.marks.len().div_ceil(64)
    }

    pub fn kernel(&mut self, rules: Vec<Rule>, records: Records) -> Result<Machine, Stop> {
        kernel::build(
            &mut self.problem.graph,
            &self.layout,
            rules,
            records,
            self.compile,
            self.watch,
        )
    }

    /// The first states where `also` holds, when it is run on [`System::nothing`]. Except for a
    /// census, it leaves out some that are images of others.
    pub fn first_states(&mut self, also: NodeId) -> Result<Machine, Stop> {
        let mut tests: Vec<NodeId> = self
            .problem
            .init
            .iter()
            .map(|constraint| constraint.formula)
            .chain([also])
            .collect();
        if !matches!(self.problem.query.kind, QueryKind::Explore) {
            tests.extend(symmetry::least_images(&mut self.problem));
        }
        let stored: Vec<VarId> = self.problem.stored().collect();
        let graph = &mut self.problem.graph;
        let mut rewriter = Rewriter::new(Mentions::CONSTANT | Mentions::STATE);
        let mut writes = Vec::new();
        for var in stored {
            let unknown = copy_of(graph, var, Role::Input);
            writes.push((self.layout[var], graph.var(unknown)));
            rewriter.replace(graph.var(var), graph.var(unknown));
        }
        let guard = graph.and(tests);
        let rule = Rule::new(rewriter.apply(graph, guard), writes);
        self.kernel(
            vec![rule],
            Records {
                width: self.width(),
                ..Records::default()
            },
        )
    }

    /// A state for a kernel that reads none.
    pub fn nothing(&self) -> Vec<u64> {
        vec![0; self.width()]
    }

    /// For each action, a rule that writes the next state and then the marks.
    pub fn step_rules(&mut self) -> Result<Vec<Rule>, Stop> {
        let (graph, mut rules) = (&mut self.problem.graph, Vec::new());
        for (index, action) in (0..).zip(&self.problem.actions) {
            self.watch.check()?;
            let mut writes: Vec<_> = action
                .updates
                .iter()
                .map(|&(var, value)| (self.layout[var], value))
                .collect();
            if !self.marks.is_empty() {
                let mut view = StepView::new(index, &action.updates);
                let marks: Vec<NodeId> = self
                    .marks
                    .iter()
                    .map(|&mark| view.apply(graph, mark))
                    .collect();
                let marks = graph.pack(&marks);
                writes.push((field_for(graph, marks, self.layout.width())?, marks));
            }
            rules.push(Rule::new(action.guard, writes));
        }
        Ok(rules)
    }

    /// The rules for the steps, and rules that count faults in [`FAULTS`].
    fn steps_and_faults(&mut self, tally_actions: bool) -> Result<Vec<Rule>, Stop> {
        let mut rules = self.step_rules()?;
        if tally_actions {
            rules
                .iter_mut()
                .zip(FIRST_ACTION..)
                .for_each(|(rule, tally)| rule.tally = Some(tally));
        }
        let counting = |guard: NodeId| Rule {
            guard,
            writes: None,
            details: Vec::new(),
            tally: Some(FAULTS),
        };
        rules.extend(
            self.problem
                .actions
                .iter()
                .map(|action| action.fault)
                .map(counting),
        );
        Ok(rules)
    }

    /// The successors that differ from their state. For a census it tallies each action from [`FIRST_ACTION`] on.
    pub fn successors(&mut self) -> Result<Stepper, Stop> {
        let census = matches!(self.problem.query.kind, QueryKind::Explore);
        let rules = self.steps_and_faults(census)?;
        let tallies = FIRST_ACTION
            + if census {
                self.problem.actions.len()
            } else {
                0
            };
        Stepper::new(
            self,
            rules,
            Records {
                width: self.width(),
                from_state: true,
                only_changed: true,
                tallies,
                exact_tallies: census,
                numbered: false,
            },
        )
    }

    /// A record for each step: the next state, the marks, and the position of the state that it leaves.
    pub fn edges(&mut self) -> Result<Stepper, Stop> {
        let rules = self.steps_and_faults(false)?;
        Stepper::new(
            self,
            rules,
            Records {
                width: self.edge_width(),
                tallies: FIRST_ACTION,
                from_state: true,
                numbered: true,
                ..Records::default()
            },
        )
    }

    pub fn edge_width(&self) -> usize {
        self.width() + self.mark_width() + 1
    }

    /// Evaluates the expressions in the states where `guard` holds. They may read the `labels`, which
    /// then follow each state.
    pub fn view(
        &mut self,
        guard: NodeId,
        values: &[NodeId],
        labels: Option<&Layout>,
    ) -> Result<View, Stop> {
        let graph = &mut self.problem.graph;
        let vars: Vec<VarId> = values
            .iter()
            .map(|&value| declare(graph, graph[value].sort, graph[value].range))
            .collect();
        let packed = Layout::new(graph, vars.iter().copied())?;
        let rule = Rule::new(
            guard,
            vars.iter()
                .zip(values)
                .map(|(&var, &value)| (packed[var], value))
                .collect(),
        );
        let records = Records {
            width: packed.width() + 1,
            numbered: true,
            ..Records::default()
        };
        let layout = labels.map_or_else(
            || self.layout.clone(),
            |labels| self.layout.followed_by(labels),
        );
        Ok(View {
            machine: kernel::build(
                graph,
                &layout,
                vec![rule],
                records,
                self.compile,
                self.watch,
            )?,
            width: packed.width(),
        })
    }
}

/// The tally of steps that would set a number out of range.
pub const FAULTS: usize = 0;
pub const FIRST_ACTION: usize = 1;

/// What is known of faults, from their tally and from whether every reachable state was expanded.
pub fn fault_reachable(faults: u64, exhausted: bool) -> Option<bool> {
    (faults > 0 || exhausted).then_some(faults > 0)
}

pub struct View {
    machine: Machine,
    /// The words that the values are packed in. A single number is there as its excess over its least value.
    pub width: usize,
}

impl View {
    pub fn viewer<'a>(&'a self, watch: &'a Watch<'a>) -> Viewer<'a> {
        Viewer {
            runner: self.machine.runner(watch),
            width: self.width,
        }
    }
}

pub struct Viewer<'a> {
    runner: Runner<'a>,
    width: usize,
}

impl Viewer<'_> {
    /// Tells the position and the values of each state where the guard holds.
    pub fn each(
        &mut self,
        states: &[u64],
        mut visit: impl FnMut(usize, &[u64]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let width = self.width;
        let mut sink = |records: &mut [u64]| {
            records
                .chunks_exact(width + 1)
                .try_for_each(|record| visit(record[width] as usize, &record[..width]))
                .map(|()| true)
        };
        self.runner.run(states, &mut sink).map(drop)
    }

    /// The position of the first state where the guard holds.
    pub fn first(&mut self, states: &[u64]) -> Result<Option<usize>, Stop> {
        Ok(self
            .runner
            .find(states, self.width + 1, |_| true)?
            .map(|record| record[self.width] as usize))
    }
}

fn declare(graph: &mut Graph, sort: Sort, range: Interval) -> VarId {
    graph.declare(Var {
        name: String::new(),
        sort,
        range,
        role: Role::State,
    })
}

/// A field that starts at this word and can hold the value.
pub fn field_for(graph: &Graph, value: NodeId, word: usize) -> Result<Field, Stop> {
    Ok(Field {
        codec: Codec::new(graph[value].sort, graph[value].range)?,
        word,
        shift: 0,
    })
}

/// If a path must have some least length, counts the steps up to there in the state. A state that is
/// met again before then is thus a new one.
fn count_first_steps(problem: &mut Problem) {
    let QueryKind::Reach(reach) = &mut problem.query.kind else {
        return;
    };
    let least = i128::from(std::mem::take(&mut reach.length.min));
    if least == 0 {
        return;
    }
    let (graph, range) = (&mut problem.graph, Interval::new(0, least));
    let var = declare(graph, Sort::Int, range);
    let count = graph.var(var);
    let (long_enough, later) = (graph.is(count, least), graph.offset(count, 1));
    reach.goal = graph.and([reach.goal, long_enough]);
    problem.state.push(var);
    problem.init.push(invar_ir::Constraint {
        formula: graph.is(count, 0),
        origin: invar_ir::Origin(0),
    });
    let later = graph.clamp(later, range);
    problem
        .actions
        .iter_mut()
        .for_each(|action: &mut Action| action.updates.push((var, later)));
}
