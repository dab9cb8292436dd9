use std::collections::HashMap;

use invar_backend::ir::Problem;
use invar_backend::{Ability, Answer, Backend, Context, Outcome, Progress, Stop, Walker, audit};

invar_backend::export_backend!(Layers);

struct Layers;

impl Backend for Layers {
    fn name(&self) -> &str {
        "layers"
    }

    fn description(&self) -> &str {
        "breadth-first search"
    }

    fn abilities(&self) -> Vec<Ability> {
        vec![Ability::Reach]
    }

    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        let outcome = search(problem, context).unwrap_or_else(Outcome::from);
        outcome.into()
    }
}

fn search(problem: &Problem, context: &Context) -> Result<Outcome, Stop> {
    let length = audit::length(problem);
    // Its methods fail with `Stop::Cancelled` once the context is cancelled.
    let mut walker = Walker::new(problem.clone(), context.cancel);
    let firsts = walker.first_states(usize::MAX)?;
    // A visit is a state, and the steps taken so far as long as those are too few.
    let mut layer: Vec<_> = firsts.into_iter().map(|state| (state, 0)).collect();
    let mut parents: HashMap<_, _> = layer.iter().map(|&visit| (visit, None)).collect();
    let mut steps = 0;
    while !layer.is_empty() && length.max.is_none_or(|max| steps <= max) {
        context.report(Progress {
            depth: Some(steps),
            states: Some(parents.len() as u64),
        });
        for visit in std::mem::take(&mut layer) {
            if steps >= length.min && walker.is_goal(visit.0)? {
                let back = std::iter::successors(Some(visit), |visit| parents[visit]);
                let mut path: Vec<_> = back.map(|visit| visit.0).collect();
                path.reverse();
                return Ok(Outcome::Found(walker.witness(&path)?));
            }
            for state in walker.successors(visit.0, usize::MAX)? {
                let next = (state, length.min.min(steps + 1));
                parents.entry(next).or_insert_with(|| {
                    layer.push(next);
                    Some(visit)
                });
            }
        }
        steps += 1;
    }
    Ok(walker.none())
}
