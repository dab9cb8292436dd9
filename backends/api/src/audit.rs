//! Checks on problems, answers and witnesses that come from elsewhere. Each error says what is wrong.

use invar_ir::{
    Assignment, Graph, Interpreter, Length, Mentions, Modality, NodeId, Op, Problem, QueryKind,
    Role, Sort, VarId, Witness,
};

use crate::{Answer, Outcome};

type Checked = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Whether everything that the problem refers to exists, with the right sort and role.
pub fn problem(problem: &Problem) -> Checked {
    let Problem {
        graph,
        actions,
        every_step,
        ..
    } = problem;
    let roots = problem.roots();
    require(
        roots.iter().all(|root| root.index() < graph.node_count()),
        || "it refers to a node that does not exist".into(),
    )?;
    let updates = || {
        actions
            .iter()
            .flat_map(|action| &action.updates)
            .chain(&every_step.updates)
    };
    let inputs = actions
        .iter()
        .flat_map(|action| &action.inputs)
        .chain(&every_step.inputs);
    let has_role = |var: &VarId, role| {
        graph
            .vars()
            .get(var.index())
            .is_some_and(|var| var.role == role)
    };
    let roles_fit = problem
        .constants
        .iter()
        .all(|var| has_role(var, Role::Constant))
        && problem
            .state
            .iter()
            .chain(updates().map(|(var, _)| var))
            .all(|var| has_role(var, Role::State))
        && inputs.into_iter().all(|var| has_role(var, Role::Input))
        && problem
            .fixpoints
            .iter()
            .all(|fixpoint| has_role(&fixpoint.label, Role::Label));
    require(roles_fit, || {
        "a variable does not exist or has the wrong role".into()
    })?;
    require(
        updates().all(|&(var, value)| graph[var].sort == graph[value].sort),
        || "an update has the wrong sort".into(),
    )?;
    require(
        formulas(problem)
            .iter()
            .all(|&formula| graph[formula].sort == Sort::Bool),
        || "a formula is not Boolean".into(),
    )?;
    let is_foreign = |id: NodeId| match graph[id].op {
        Op::Taken(action) => action as usize >= actions.len(),
        Op::After | Op::Until | Op::Before | Op::Since => true,
        _ => false,
    };
    require(!graph.cone(roots).into_iter().any(is_foreign), || {
        "it holds a temporal operator or an unknown action".into()
    })?;
    if let QueryKind::Reach(reach) = &problem.query.kind {
        require(
            reach
                .demonstrate
                .iter()
                .all(|&index| index < problem.fixpoints.len()),
            || "it names an unknown fixpoint".into(),
        )?;
    }
    let cells_in = |var: VarId| match graph.vars().get(var.index()).map(|var| var.sort) {
        None | Some(Sort::Array { len: None, .. }) => 0,
        Some(
            Sort::Bits(count)
            | Sort::Array {
                len: Some(count), ..
            },
        ) => count,
        Some(_) => 1,
    };
    let swaps_fit = problem
        .symmetries
        .iter()
        .flat_map(|symmetry| &symmetry.swaps)
        .all(|swap| {
            swap.cells
                .iter()
                .flat_map(|&(a, b)| [a, b])
                .all(|cell| cell.index < cells_in(cell.var))
                && swap.values.iter().all(|&(var, ..)| cells_in(var) > 0)
        });
    require(swaps_fit, || {
        "a symmetry names a cell that does not exist".into()
    })
}

fn formulas(problem: &Problem) -> Vec<NodeId> {
    let mut formulas: Vec<NodeId> = problem
        .init
        .iter()
        .chain(&problem.every_step.constraints)
        .map(|constraint| constraint.formula)
        .collect();
    formulas.extend(
        problem
            .actions
            .iter()
            .flat_map(|action| [action.guard, action.fault]),
    );
    formulas.extend(&problem.invariants);
    formulas.extend(
        problem
            .fairness
            .iter()
            .flat_map(|fairness| [fairness.when, fairness.then]),
    );
    formulas.extend(
        problem
            .fixpoints
            .iter()
            .flat_map(|fixpoint| match fixpoint.modality {
                Modality::Next(a) | Modality::Always(a) => [a, a],
                Modality::Until {
                    hold: a, goal: b, ..
                }
                | Modality::Force {
                    mine: a, goal: b, ..
                } => [a, b],
            }),
    );
    if let QueryKind::Reach(reach) = &problem.query.kind {
        formulas.extend(
            reach
                .cost
                .iter()
                .flat_map(|cost| [cost.first, cost.step])
                .chain([reach.goal]),
        );
    }
    formulas
}

/// Whether the answer is of a kind that the query can have, with a witness of the right [`shape`].
pub fn answer(problem: &Problem, answer: &Answer) -> Checked {
    let exploring = matches!(problem.query.kind, QueryKind::Explore);
    match &answer.outcome {
        Outcome::Unknown { .. } => Ok(()),
        Outcome::Explored(_) if !exploring => Err("it is a census, and none was asked for".into()),
        Outcome::Explored(census) => require(census.fired.len() == problem.actions.len(), || {
            "it lacks a count for each action".into()
        }),
        _ if exploring => Err("it is not a census".into()),
        Outcome::Found(witness) => shape(problem, witness),
        Outcome::None { complete } => require(*complete || length(problem).max.is_some(), || {
            "it is bounded, and the query is not".into()
        }),
    }
}

/// The lengths that the query allows its witness.
pub fn length(problem: &Problem) -> Length {
    match &problem.query.kind {
        QueryKind::Satisfy => Length {
            min: 0,
            max: Some(0),
        },
        QueryKind::Explore => Length::default(),
        QueryKind::Reach(reach) => reach.length,
        QueryKind::Cycle(length) => *length,
    }
}

/// Whether the witness has an allowed length, and a value of the right sort wherever it needs one.
/// It may still be false.
pub fn shape(problem: &Problem, witness: &Witness) -> Checked {
    let Witness {
        states,
        steps,
        loop_to,
        goal_at,
    } = witness;
    require(!states.is_empty(), || "it has no state".into())?;
    require(
        steps.len() + 1 == states.len() + usize::from(loop_to.is_some()),
        || format!("it has {} states and {} steps", states.len(), steps.len()),
    )?;
    require(
        [loop_to, goal_at]
            .into_iter()
            .flatten()
            .all(|&at| at < states.len()),
        || "it points past its last state".into(),
    )?;
    let kind_fits = match &problem.query.kind {
        QueryKind::Cycle(_) => loop_to.is_some() && goal_at.is_none(),
        QueryKind::Reach(reach) if !reach.demonstrate.is_empty() => {
            loop_to.is_none() || goal_at.is_some()
        }
        _ => loop_to.is_none() && goal_at.is_none_or(|at| at == steps.len()),
    };
    require(kind_fits, || {
        "it is not the kind of path or lasso that was asked for".into()
    })?;
    let (taken, allowed) = (goal_at.unwrap_or(steps.len()) as u64, length(problem));
    require(
        allowed.min <= taken && allowed.max.is_none_or(|max| taken <= max),
        || format!("its length of {taken} is not allowed"),
    )?;
    for (index, state) in states.iter().enumerate() {
        gives(&problem.graph, state, problem.stored())
            .map_err(|why| format!("state {index} {why}"))?;
    }
    for (index, step) in steps.iter().enumerate() {
        let action = problem
            .actions
            .get(step.action as usize)
            .ok_or_else(|| format!("step {index} takes an unknown action"))?;
        let inputs = action
            .inputs
            .iter()
            .chain(&problem.every_step.inputs)
            .copied();
        gives(&problem.graph, &step.inputs, inputs).map_err(|why| format!("step {index} {why}"))?;
    }
    Ok(())
}

fn gives(graph: &Graph, values: &Assignment, mut needed: impl Iterator<Item = VarId>) -> Checked {
    if let Some(missing) = needed.find(|var| !values.contains_key(var)) {
        return Err(format!("has no value for `{}`", graph[missing].name));
    }
    values.iter().try_for_each(|(id, value)| {
        let var = graph
            .vars()
            .get(id.index())
            .ok_or("gives a value to an unknown variable")?;
        require(value.fits(var.sort, var.range), || {
            format!("gives `{}` a value that it cannot take", var.name)
        })
    })
}

/// Whether the witness is a run of the system that answers the query, by the IR's interpreter.
/// What depends on a quantifier or a label is taken on trust.
pub fn truth(problem: &Problem, witness: &Witness) -> Checked {
    shape(problem, witness)?;
    let in_state = |index: usize| Interpreter::new(&problem.graph, [&witness.states[index]]);
    let mut first = in_state(0);
    require(
        problem
            .init
            .iter()
            .all(|init| first.holds(init.formula) != Some(false)),
        || "state 0 is not a first state".into(),
    )?;
    for (index, step) in witness.steps.iter().enumerate() {
        let action = &problem.actions[step.action as usize];
        let mut values = in_step(problem, witness, index);
        let mut conditions = problem
            .every_step
            .constraints
            .iter()
            .map(|constraint| constraint.formula)
            .chain([action.guard]);
        require(
            conditions.all(|formula| values.holds(formula) != Some(false)),
            || format!("step {index} cannot be taken"),
        )?;
        for var in problem.stored() {
            let update = action
                .updates
                .iter()
                .chain(&problem.every_step.updates)
                .find(|update| update.0 == var);
            let expected = update.map_or_else(
                || Some(witness.states[index][&var].clone()),
                |update| values.value(update.1),
            );
            let is_right = expected.is_none_or(|value| value == after(witness, index)[&var]);
            require(is_right, || {
                format!(
                    "step {index} leaves `{}` with the wrong value",
                    problem.graph[var].name
                )
            })?;
        }
    }
    match (&problem.query.kind, witness.loop_to) {
        (QueryKind::Reach(reach), _) if !problem.graph.mentions(reach.goal, Mentions::LABEL) => {
            let reached =
                in_state(witness.goal_at.unwrap_or(witness.steps.len())).holds(reach.goal);
            require(reached != Some(false), || "the goal does not hold".into())
        }
        (_, Some(start)) => {
            let recurs = |formula| {
                (start..witness.steps.len())
                    .any(|index| in_step(problem, witness, index).holds(formula) != Some(false))
            };
            require(
                problem
                    .fairness
                    .iter()
                    .all(|fairness| !recurs(fairness.when) || recurs(fairness.then)),
                || "the loop is unfair".into(),
            )
        }
        _ => Ok(()),
    }
}

fn after(witness: &Witness, step: usize) -> &Assignment {
    witness
        .states
        .get(step + 1)
        .unwrap_or_else(|| &witness.states[witness.loop_to.unwrap_or(step)])
}

/// Evaluates step formulas in one step of a witness that has the right shape.
pub(crate) fn in_step<'a>(
    problem: &'a Problem,
    witness: &'a Witness,
    index: usize,
) -> Interpreter<'a> {
    let step = &witness.steps[index];
    Interpreter::new(&problem.graph, [&witness.states[index], &step.inputs])
        .with_step(step.action, after(witness, index))
}
