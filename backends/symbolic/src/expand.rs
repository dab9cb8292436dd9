//! Quantifiers replaced by a few of their instances, for provers that take none.
//!
//! A solver looks for values where the body holds and no instance so far does, until there are none.
//! That ends soon where the witness hardly depends on the state, as is usual for `enabled`.

use invar_backend::Stop;
use invar_ir::{Graph, Mentions, NodeId, Op, Problem, QueryKind, Rewriter};

use crate::refine::{free_variables, instance, split, terms_for};
use crate::{Purpose, Solvers, Verdict};

/// The most instances of one quantifier.
const MOST_INSTANCES: usize = 128;
/// The work for finding one, in the units of [`crate::Solver::spent`].
const MOST_WORK: u64 = 200_000;

/// Rids the system's paths and `goal` of quantifiers, and drops what no path depends on.
pub(crate) fn expand_quantifiers(
    system: &mut Problem,
    goal: &mut NodeId,
    solvers: &dyn Solvers,
) -> Result<(), Stop> {
    (system.query.kind, system.query.projection) = (QueryKind::Satisfy, None);
    system.fairness.clear();
    let (step, mut roots) = (&mut system.every_step, vec![goal]);
    let constraints = system.init.iter_mut().chain(&mut step.constraints);
    roots.extend(constraints.map(|constraint| &mut constraint.formula));
    roots.extend(step.updates.iter_mut().map(|update| &mut update.1));
    roots.extend(&mut system.invariants);
    for action in &mut system.actions {
        action.fault = NodeId::FALSE;
        roots.push(&mut action.guard);
        roots.extend(action.updates.iter_mut().map(|update| &mut update.1));
    }
    let (mut rewriter, mut result) = (Rewriter::new(Mentions::QUANTIFIER), Ok(()));
    for root in roots {
        *root = rewriter.apply_with(&mut system.graph, *root, |graph, id, args| {
            let rebuilt = graph.with_args(id, args);
            if graph[rebuilt].op != Op::Exists || result.is_err() {
                return Some(rebuilt);
            }
            expansion(graph, rebuilt, solvers)
                .map_err(|stop| result = Err(stop))
                .ok()
        });
    }
    result
}

fn expansion(graph: &mut Graph, quantifier: NodeId, solvers: &dyn Solvers) -> Result<NodeId, Stop> {
    let too_many = || Stop::GaveUp("a quantifier needs too many instances".into());
    if graph.mentions(quantifier, Mentions::NEXT | Mentions::TAKEN) {
        return Err(too_many());
    }
    let ((bound, body), free) = (split(graph, quantifier), free_variables(graph, quantifier));
    let (mut solver, mut instances) = (solvers.solver(Purpose::Induction), Vec::new());
    solver.assert(graph, body)?;
    while instances.len() < MOST_INSTANCES {
        match solver.check(graph, &[], Some(MOST_WORK))? {
            Verdict::Unsat => return Ok(graph.or(instances)),
            Verdict::Undecided => break,
            Verdict::Sat => {}
        }
        let model = free.iter().map(|&var| Ok((var, solver.value(graph, var)?)));
        let model = model.collect::<Result<Vec<_>, Stop>>()?;
        for terms in terms_for(graph, &bound, &mut *solver, &model)? {
            let found = instance(graph, quantifier, &terms);
            let is_new = graph.not(found);
            solver.assert(graph, is_new)?;
            instances.push(found);
        }
    }
    Err(too_many())
}
