//! Quantifiers by counterexample-guided refinement (Janota and Marques-Silva; Alloy*).
//!
//! Each quantifier is replaced by a Boolean proxy. Where the proxy's truth matters, it implies the
//! body for fresh variables. Where its falsity matters and a model makes it false, a second solver
//! looks for values that satisfy the body; they give an instance that the next model must respect.
//! Instances and bodies go through the same treatment, so quantifiers may nest.

use invar_backend::Stop;
use invar_ir::{Graph, Interval, Mentions, NodeId, Op, Rewriter, Role, Sort, Value, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::unroll::{auxiliary, duplicate, has_value, literal};
use crate::{Purpose, Solver, Solvers, Verdict};

/// An `Exists` whose falsity must be checked.
struct Denied<'a> {
    quantifier: NodeId,
    proxy: VarId,
    free: Vec<VarId>,
    /// Asserts the body.
    searcher: Option<Refiner<'a>>,
}

/// A solver that takes quantifiers, made from solvers that need not.
pub(crate) struct Refiner<'a> {
    solvers: &'a dyn Solvers,
    inner: Box<dyn Solver + 'a>,
    proxies: FxHashMap<NodeId, VarId>,
    abstraction: Rewriter,
    /// Nodes above quantifiers, with each truth value that has mattered.
    visited: FxHashSet<(NodeId, bool)>,
    denied: Vec<Denied<'a>>,
}

pub(crate) fn split(graph: &Graph, quantifier: NodeId) -> (Vec<VarId>, NodeId) {
    let args = &graph[quantifier].args;
    (
        graph.support(args[..args.len() - 1].iter().copied()),
        args[args.len() - 1],
    )
}

pub(crate) fn free_variables(graph: &Graph, quantifier: NodeId) -> Vec<VarId> {
    let nested = graph.cone_until([quantifier], |id| !graph.mentions(id, Mentions::QUANTIFIER));
    let bound: FxHashSet<VarId> = nested
        .into_iter()
        .filter(|&id| graph[id].op == Op::Exists)
        .flat_map(|id| split(graph, id).0)
        .collect();
    graph
        .support([quantifier])
        .into_iter()
        .filter(|var| !bound.contains(var))
        .collect()
}

/// The quantifier's body, with these terms for its variables.
pub(crate) fn instance(graph: &mut Graph, quantifier: NodeId, terms: &[NodeId]) -> NodeId {
    let (bound, body) = split(graph, quantifier);
    let mut rewriter = Rewriter::new(Mentions::BOUND);
    bound
        .into_iter()
        .zip(terms)
        .for_each(|(var, &term)| rewriter.replace(graph.var(var), term));
    rewriter.apply(graph, body)
}

impl<'a> Refiner<'a> {
    pub fn new(solvers: &'a dyn Solvers, purpose: Purpose) -> Self {
        Self {
            solvers,
            inner: solvers.solver(purpose),
            proxies: FxHashMap::default(),
            abstraction: Rewriter::new(Mentions::QUANTIFIER),
            visited: FxHashSet::default(),
            denied: Vec::new(),
        }
    }

    /// The node with proxies for its quantifiers. `wanted` are the truth values that may be required of it.
    fn abstracted(
        &mut self,
        graph: &mut Graph,
        root: NodeId,
        wanted: &[bool],
    ) -> Result<NodeId, Stop> {
        let mut pending: Vec<(NodeId, bool)> = wanted.iter().map(|&truth| (root, truth)).collect();
        while let Some((id, truth)) = pending.pop() {
            if !graph.mentions(id, Mentions::QUANTIFIER) || !self.visited.insert((id, truth)) {
                continue;
            }
            let node = &graph[id];
            match node.op {
                Op::Exists => self.admit(graph, id, truth)?,
                Op::Not => pending.push((node.args[0], !truth)),
                Op::And | Op::Or => pending.extend(node.args.iter().map(|&arg| (arg, truth))),
                Op::Ite if node.sort == Sort::Bool => {
                    pending.extend([
                        (node.args[0], true),
                        (node.args[0], false),
                        (node.args[1], truth),
                        (node.args[2], truth),
                    ]);
                }
                _ => pending.extend(
                    node.args
                        .iter()
                        .flat_map(|&arg| [(arg, true), (arg, false)]),
                ),
            }
        }
        Ok(self.abstraction.apply(graph, root))
    }

    fn admit(&mut self, graph: &mut Graph, quantifier: NodeId, truth: bool) -> Result<(), Stop> {
        if self.solvers.takes_quantifier(graph, quantifier) {
            self.abstraction.replace(quantifier, quantifier);
            return Ok(());
        }
        let proxy = *self.proxies.entry(quantifier).or_insert_with(|| {
            auxiliary(graph, "exists", Sort::Bool, Interval::BIT, Role::Constant)
        });
        let holds = graph.var(proxy);
        self.abstraction.replace(quantifier, holds);
        if !truth {
            self.denied.push(Denied {
                quantifier,
                proxy,
                free: free_variables(graph, quantifier),
                searcher: None,
            });
            return Ok(());
        }
        let (bound, _) = split(graph, quantifier);
        let skolem = |var: VarId| {
            let copy = duplicate(graph, var, Role::Constant);
            graph.var(copy)
        };
        let skolems: Vec<NodeId> = bound.into_iter().map(skolem).collect();
        let body = instance(graph, quantifier, &skolems);
        let witnessed = graph.implies(holds, body);
        self.assert(graph, witnessed)
    }

    /// Instances that the inner solver's model breaks.
    fn lemmas(&mut self, graph: &mut Graph) -> Result<Vec<NodeId>, Stop> {
        let mut lemmas = Vec::new();
        for denied in &mut self.denied {
            if self.inner.value(graph, denied.proxy)? == Value::Bool(true) {
                continue;
            }
            let model = denied
                .free
                .iter()
                .map(|&var| Ok((var, self.inner.value(graph, var)?)))
                .collect::<Result<Vec<_>, Stop>>()?;
            for terms in denied.counterexamples(graph, self.solvers, &model)? {
                let (body, holds) = (
                    instance(graph, denied.quantifier, &terms),
                    graph.var(denied.proxy),
                );
                lemmas.push(graph.implies(body, holds));
            }
        }
        Ok(lemmas)
    }
}

impl<'a> Denied<'a> {
    /// Terms for the bound variables that satisfy the body in `model`.
    fn counterexamples(
        &mut self,
        graph: &mut Graph,
        solvers: &'a dyn Solvers,
        model: &[(VarId, Value)],
    ) -> Result<Vec<Vec<NodeId>>, Stop> {
        let (bound, body) = split(graph, self.quantifier);
        let searcher = match &mut self.searcher {
            Some(searcher) => searcher,
            none => {
                let searcher = none.insert(Refiner::new(solvers, Purpose::Probe));
                searcher.assert(graph, body)?;
                searcher
            }
        };
        let mut assumptions = Vec::new();
        for (var, value) in model {
            let var = graph.var(*var);
            assumptions.push(has_value(graph, var, value)?);
        }
        if searcher.check(graph, &assumptions, None)?.decided()? == Verdict::Unsat {
            return Ok(Vec::new());
        }
        terms_for(graph, &bound, searcher, model)
    }
}

/// Terms for the values that `searcher` gives to `bound`: literals, and then the same with the
/// variables of `model` that have those values, which often rules out many models at once.
pub(crate) fn terms_for(
    graph: &mut Graph,
    bound: &[VarId],
    searcher: &mut dyn Solver,
    model: &[(VarId, Value)],
) -> Result<Vec<Vec<NodeId>>, Stop> {
    let (mut literals, mut general) = (Vec::new(), Vec::new());
    for &var in bound {
        let value = searcher.value(graph, var)?;
        let fits = |other: VarId| {
            graph[other].sort == graph[var].sort && graph[var].range.covers(graph[other].range)
        };
        let alike = model
            .iter()
            .find(|(other, its)| *its == value && fits(*other))
            .map(|entry| entry.0);
        let literal = literal(graph, &value, graph[var].sort)?;
        literals.push(literal);
        general.push(alike.map_or(literal, |other| graph.var(other)));
    }
    Ok(if literals == general {
        vec![literals]
    } else {
        vec![literals, general]
    })
}

impl Solver for Refiner<'_> {
    fn assert(&mut self, graph: &mut Graph, formula: NodeId) -> Result<(), Stop> {
        let formula = self.abstracted(graph, formula, &[true])?;
        self.inner.assert(graph, formula)
    }

    fn define(
        &mut self,
        graph: &mut Graph,
        var: VarId,
        cases: &[(NodeId, NodeId)],
    ) -> Result<(), Stop> {
        let mut plain = Vec::new();
        for &(condition, value) in cases {
            plain.push((
                self.abstracted(graph, condition, &[true, false])?,
                self.abstracted(graph, value, &[true, false])?,
            ));
        }
        self.inner.define(graph, var, &plain)
    }

    fn check(
        &mut self,
        graph: &mut Graph,
        assumptions: &[NodeId],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        let assumptions = assumptions
            .iter()
            .map(|&formula| self.abstracted(graph, formula, &[true]))
            .collect::<Result<Vec<_>, _>>()?;
        let start = budget.map_or(0, |_| self.spent());
        loop {
            let verdict = self.inner.check(graph, &assumptions, budget)?;
            let lemmas = if verdict == Verdict::Sat {
                self.lemmas(graph)?
            } else {
                Vec::new()
            };
            if lemmas.is_empty() {
                return Ok(verdict);
            }
            lemmas
                .into_iter()
                .try_for_each(|lemma| self.assert(graph, lemma))?;
            if budget.is_some_and(|budget| self.spent() - start > budget) {
                return Ok(Verdict::Undecided);
            }
        }
    }

    fn value(&mut self, graph: &Graph, var: VarId) -> Result<Value, Stop> {
        self.inner.value(graph, var)
    }

    fn spent(&self) -> u64 {
        self.inner.spent()
            + self
                .denied
                .iter()
                .flat_map(|denied| &denied.searcher)
                .map(Solver::spent)
                .sum::<u64>()
    }
}
