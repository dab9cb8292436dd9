//! Makes witnesses of paths. A search keeps only states; the action and inputs of each step are found again here.

use invar_backend::Stop;
use invar_ir::{Step, VarId, Witness};

use crate::kernel::Records;
use crate::layout::{Field, Layout};
use crate::machine::Machine;
use crate::system::{System, field_for};
use crate::watch::Watch;

/// A path of packed states.
#[derive(Clone, Debug, Default)]
pub struct Path {
    pub first: Vec<u64>,
    /// For each step, the state after it and then its marks.
    pub steps: Vec<Vec<u64>>,
    /// The position of the earlier state that the last step returns to.
    pub loop_to: Option<usize>,
}

pub struct Tracer<'a> {
    /// Its records are the next state, the marks, the action and the inputs.
    machine: Machine,
    width: usize,
    action_word: usize,
    layout: Layout,
    shown: Vec<VarId>,
    /// The fields of each action's inputs.
    inputs: Vec<Vec<(VarId, Field)>>,
    watch: &'a Watch<'a>,
}

impl<'a> Tracer<'a> {
    pub fn new(system: &mut System<'a>) -> Result<Self, Stop> {
        let mut rules = system.step_rules()?;
        let action_word = system.width() + system.mark_width();
        let (graph, mut width, mut inputs) =
            (&mut system.problem.graph, action_word + 1, Vec::new());
        for ((index, action), rule) in (0..).zip(&system.problem.actions).zip(&mut rules) {
            let (own, index) = (
                Layout::new(graph, action.inputs.iter().copied())?,
                graph.bits(32, index as u32),
            );
            let fields: Vec<_> = action
                .inputs
                .iter()
                .map(|&var| {
                    (
                        var,
                        Field {
                            word: own[var].word + action_word + 1,
                            ..own[var]
                        },
                    )
                })
                .collect();
            rule.details = fields
                .iter()
                .map(|&(var, field)| (field, graph.var(var)))
                .collect();
            rule.details
                .push((field_for(graph, index, action_word)?, index));
            width = width.max(action_word + 1 + own.width());
            inputs.push(fields);
        }
        let machine = system.kernel(
            rules,
            Records {
                width,
                from_state: true,
                ..Records::default()
            },
        )?;
        Ok(Self {
            machine,
            width,
            action_word,
            layout: system.layout.clone(),
            shown: system.shown.clone(),
            inputs,
            watch: system.watch,
        })
    }

    pub fn witness(&self, path: &Path) -> Result<Witness, Stop> {
        let decode = |state: &[u64]| self.layout.decode(self.shown.iter().copied(), state);
        let mut witness = Witness {
            states: vec![decode(&path.first)],
            loop_to: path.loop_to,
            ..Witness::default()
        };
        let (mut runner, mut state) = (self.machine.runner(self.watch), &path.first[..]);
        for step in &path.steps {
            let record = runner
                .find(state, self.width, |record| record.starts_with(step))?
                .ok_or_else(lost_step)?;
            let action = record[self.action_word] as u32;
            let inputs = self.inputs[action as usize]
                .iter()
                .map(|&(var, field)| (var, field.decode(&record)))
                .collect();
            state = &step[..self.layout.width()];
            witness.steps.push(Step { action, inputs });
            witness.states.push(decode(state));
        }
        witness
            .states
            .truncate(witness.states.len() - usize::from(path.loop_to.is_some()));
        Ok(witness)
    }
}

pub fn lost_step() -> Stop {
    Stop::Failed("a step of the path could not be found again".into())
}
