//! Problems restated as plainer ones.

use invar_backend::{Context, Outcome};
use invar_ir::{
    Constraint, Interval, Length, NodeId, Origin, Problem, QueryKind, Reach, Role, Sort, Var, VarId,
};
use invar_symbolic::Lasso;

fn start_with(problem: &mut Problem, formula: NodeId) {
    problem.init.push(Constraint {
        formula,
        origin: Origin(u32::MAX),
    });
}

/// A search by distance can keep only a greatest length, and one by cost none. The other bounds
/// become part of the goal, on a variable that counts steps as far as they matter.
pub fn count_steps(problem: &mut Problem) -> Option<VarId> {
    let QueryKind::Reach(reach) = &mut problem.query.kind else {
        return None;
    };
    let (min, max) = (
        i128::from(reach.length.min),
        reach
            .length
            .max
            .filter(|_| reach.cost.is_some())
            .map(i128::from),
    );
    let top = max.map_or(min, |max| max + 1);
    if top == 0 {
        return None;
    }
    let graph = &mut problem.graph;
    let var = graph.declare(Var {
        name: "steps".into(),
        sort: Sort::Int,
        range: Interval::new(0, top),
        role: Role::State,
    });
    let (steps, limit) = (graph.var(var), graph.int(top));
    let (more, allowed) = (
        graph.offset(steps, 1),
        graph.within(steps, Interval::new(min, max.unwrap_or(top))),
    );
    reach.goal = graph.and([reach.goal, allowed]);
    let is_zero = graph.is(steps, 0);
    problem
        .every_step
        .updates
        .push((var, graph.min(more, limit)));
    problem.state.push(var);
    start_with(problem, is_zero);
    Some(var)
}

/// Fixpoints find some fair lasso, but not a shortest. That takes a shortest path in a system that
/// remembers where its loop began.
pub fn shortest_lasso(original: &Problem, length: Length, context: &Context) -> Outcome {
    let mut problem = original.clone();
    let mut projection = problem.query.projection.take();
    for expression in projection.iter_mut().flatten() {
        let graph = &mut problem.graph;
        let (sort, range) = (graph[*expression].sort, graph[*expression].range);
        let first = graph.declare(Var {
            name: "first".into(),
            sort,
            range,
            role: Role::Constant,
        });
        let now = std::mem::replace(expression, graph.var(first));
        let is_first = graph.eq(*expression, now);
        problem.constants.push(first);
        start_with(&mut problem, is_first);
    }
    let lasso = Lasso::extend(&mut problem);
    problem.query = invar_ir::Query {
        kind: QueryKind::Reach(Reach {
            length,
            ..Reach::to(lasso.goal)
        }),
        projection,
    };
    let folded = |path| {
        let mut witness = lasso.fold(path);
        witness
            .states
            .iter_mut()
            .for_each(|state| state.retain(|var, _| var.index() < original.graph.vars().len()));
        witness
    };
    let on_witness = &|path| context.offer(folded(path));
    match crate::query::answer(
        &problem,
        &Context {
            on_witness,
            ..*context
        },
    )
    .outcome
    {
        Outcome::Found(path) => Outcome::Found(folded(path)),
        other => other,
    }
}
