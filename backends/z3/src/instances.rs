//! Quantifiers over functions, by model-based instantiation (Ge and de Moura, 2009).
//!
//! Z3's own instantiation runs away on reads such as `f[x + 1]`, each instance of which makes new
//! terms to match. Here such a quantifier is a Boolean unknown. If a model makes it true, it gets a
//! witness. If a model makes it false, a second solver looks for values that satisfy its body in
//! that model, and they become an instance. Terms of the problem that have those values are
//! preferred to numerals, since one such instance rules out models of every size; and as only the
//! first instances add terms, those cannot run away.

use std::collections::{BTreeMap, HashSet};

use invar_backend::Stop;
use invar_ir::{Graph, Interval, Mentions, NodeId, Op, Rewriter, Role, Sort, Value, Var, VarId};
use z3::ast::Bool;
use z3::{Model, SatResult};

use crate::encode::Encoder;
use crate::model;
use crate::number::Arithmetic;
use crate::session;
use crate::term::{Shape, Term, all};

/// A formula is of generation 0 if it was given, and an instance is one later than its terms.
/// Terms of this generation, and numerals, are not used for instances.
const LAST_GENERATION: usize = 2;

/// Z3's resource count for one search of a body.
const BODY_BUDGET: u32 = 5_000_000;

struct Quantifier {
    node: NodeId,
    holds: Bool,
    generation: usize,
    has_witness: bool,
}

/// A formula to assert, and its generation.
pub type Lemma = (NodeId, usize);

#[derive(Default)]
pub struct Instances {
    quantifiers: Vec<Quantifier>,
    /// By generation: variables, indices and reads outside any quantifier, and the limits inside one.
    terms: [Vec<NodeId>; LAST_GENERATION],
    seen: HashSet<NodeId>,
}

fn is_function(graph: &Graph, id: NodeId) -> bool {
    matches!(graph[id].sort, Sort::Array { len: None, .. })
}

/// The variables and the body of an `Exists` node.
fn parts(graph: &Graph, quantifier: NodeId) -> (Vec<VarId>, NodeId) {
    let args = &graph[quantifier].args;
    (
        graph.support(args[..args.len() - 1].iter().copied()),
        args[args.len() - 1],
    )
}

impl Instances {
    /// Takes over the outermost quantifiers below `root`, which is about to be encoded.
    pub fn adopt(&mut self, graph: &mut Graph, encoder: &mut Encoder, (root, generation): Lemma) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if !graph.mentions(id, Mentions::UNBOUNDED) || !self.seen.insert(id) {
                continue;
            }
            let args = graph[id].args.clone();
            let found = match graph[id].op {
                Op::Exists => {
                    let binds_function = args.iter().any(|&var| is_function(graph, var));
                    if !binds_function
                        && graph
                            .cone([id])
                            .into_iter()
                            .any(|below| is_function(graph, below))
                    {
                        let holds = Bool::fresh_const("exists");
                        encoder.stand_in(id, holds.clone());
                        self.quantifiers.push(Quantifier {
                            node: id,
                            holds,
                            generation,
                            has_witness: false,
                        });
                        if let Some(terms) = self.terms.get_mut(generation) {
                            terms.extend(limits_in(graph, id));
                        }
                    }
                    continue;
                }
                Op::Eq if is_function(graph, args[0]) => {
                    let (holds, node) = (
                        Bool::fresh_const("differ"),
                        difference(graph, args[0], args[1]),
                    );
                    if graph[node].op == Op::Exists {
                        encoder.stand_in(id, holds.not());
                        self.quantifiers.push(Quantifier {
                            node,
                            holds,
                            generation,
                            has_witness: false,
                        });
                    }
                    continue;
                }
                Op::Var(_) => vec![id],
                Op::Read | Op::Write => vec![args[1], id],
                _ => Vec::new(),
            };
            if let Some(terms) = self.terms.get_mut(generation) {
                terms.extend(
                    found
                        .into_iter()
                        .filter(|&term| graph[term].sort == Sort::Int),
                );
            }
            pending.extend(args);
        }
    }

    /// For each quantifier that the model gets wrong: a formula, and what must hold if the formula
    /// has the given truth. There are none if the model is right.
    pub fn corrections(
        &mut self,
        graph: &mut Graph,
        encoder: &mut Encoder,
        model: &Model,
    ) -> Result<Vec<(Lemma, bool, Bool)>, Stop> {
        if self.quantifiers.is_empty() {
            return Ok(Vec::new());
        }
        let mut named: BTreeMap<i128, Lemma> = BTreeMap::new();
        for (generation, terms) in self.terms.iter().enumerate() {
            for &term in terms {
                if let Some(Value::Int(value)) =
                    model::value(model, &encoder.term(graph, term, &|| false)?)
                {
                    named.entry(value).or_insert((term, generation));
                }
            }
        }
        let mut fixed = Fixed {
            encoder: Encoder::new(Arithmetic::Integers, false),
            named,
        };
        let mut corrections = Vec::new();
        for quantifier in &mut self.quantifiers {
            let (vars, body) = parts(graph, quantifier.node);
            if model
                .eval(&quantifier.holds, true)
                .and_then(|holds| holds.as_bool())
                != Some(true)
            {
                fixed.fix_variables_of(graph, body, encoder, model)?;
                if let Some(terms) = fixed.satisfying(graph, &vars, body)? {
                    let generation = terms
                        .iter()
                        .map(|term| term.1 + 1)
                        .max()
                        .unwrap_or(0)
                        .max(quantifier.generation);
                    let instance =
                        instance(graph, &vars, terms.into_iter().map(|term| term.0), body);
                    corrections.push(((instance, generation), true, quantifier.holds.clone()));
                }
            } else if !std::mem::replace(&mut quantifier.has_witness, true) {
                let declare = |&var: &VarId| {
                    let witness = graph.declare(Var {
                        role: Role::Constant,
                        ..graph[var].clone()
                    });
                    graph.var(witness)
                };
                let witnesses: Vec<NodeId> = vars.iter().map(declare).collect();
                corrections.push((
                    (
                        instance(graph, &vars, witnesses, body),
                        quantifier.generation,
                    ),
                    false,
                    quantifier.holds.not(),
                ));
            }
        }
        Ok(corrections)
    }
}

/// The numbers that a quantifier compares its variables with, and their neighbours: the ends of its ranges.
fn limits_in(graph: &mut Graph, quantifier: NodeId) -> Vec<NodeId> {
    let is_ground = |id: NodeId| !graph.mentions(id, Mentions::BOUND);
    let below = graph.cone_until([quantifier], is_ground).into_iter();
    let compared = below
        .filter(|&id| matches!(graph[id].op, Op::Le | Op::Eq))
        .flat_map(|id| graph[id].args.clone());
    let limits: Vec<NodeId> = compared
        .filter(|&id| is_ground(id) && graph[id].sort == Sort::Int)
        .collect();
    limits
        .into_iter()
        .flat_map(|limit| [0, -1, 1].map(|step| graph.offset(limit, step)))
        .collect()
}

/// That two functions differ somewhere.
fn difference(graph: &mut Graph, a: NodeId, b: NodeId) -> NodeId {
    let index = graph.declare(Var {
        name: "index".into(),
        sort: Sort::Int,
        range: Interval::ALL,
        role: Role::Bound,
    });
    let index = graph.var(index);
    let (left, right) = (graph.read(a, index), graph.read(b, index));
    let differ = graph.ne(left, right);
    graph.exists(&[index], differ)
}

/// The terms are values of the variables, and the body holds of them.
fn instance(
    graph: &mut Graph,
    vars: &[VarId],
    terms: impl IntoIterator<Item = NodeId>,
    body: NodeId,
) -> NodeId {
    let (mut rewriter, mut parts) = (Rewriter::new(Mentions::BOUND), Vec::new());
    for (&var, mut term) in vars.iter().zip(terms) {
        if graph[var].sort == Sort::Int {
            parts.push(graph.within(term, graph[var].range));
            term = graph.clamp(term, graph[var].range);
        }
        rewriter.replace(graph.var(var), term);
    }
    parts.push(rewriter.apply(graph, body));
    graph.and(parts)
}

/// Formulas with every free variable fixed to its value in one model.
struct Fixed {
    encoder: Encoder,
    /// The earliest term with each value.
    named: BTreeMap<i128, Lemma>,
}

impl Fixed {
    fn term(&mut self, graph: &Graph, node: NodeId) -> Result<Term, Stop> {
        self.encoder.term(graph, node, &|| false)
    }

    fn literal(&mut self, graph: &mut Graph, value: &Value, sort: Sort) -> Result<Term, Stop> {
        let Value::Function { entries, otherwise } = value else {
            let literal = graph.literal(value, sort).ok_or_else(model::unwritable)?;
            return self.term(graph, literal);
        };
        let mut function =
            Shape::Constant(self.literal(graph, otherwise, sort.element().into())?).into();
        for (index, entry) in entries {
            let (index, value) = (
                Arithmetic::Integers.literal(*index).to_integer(),
                self.literal(graph, entry, sort.element().into())?,
            );
            function = Shape::Write {
                base: function,
                index,
                value,
            }
            .into();
        }
        Ok(function)
    }

    fn fix_variables_of(
        &mut self,
        graph: &mut Graph,
        body: NodeId,
        encoder: &Encoder,
        model: &Model,
    ) -> Result<(), Stop> {
        for var in graph.support([body]) {
            if graph[var].role != Role::Bound && self.encoder.known(var).is_none() {
                let value = model::variable(model, encoder, graph, var)?;
                let literal = self.literal(graph, &value, graph[var].sort)?;
                self.encoder.alias(var, literal);
            }
        }
        Ok(())
    }

    /// Terms for the variables that satisfy the body, from as early a generation as can be.
    fn satisfying(
        &mut self,
        graph: &mut Graph,
        vars: &[VarId],
        body: NodeId,
    ) -> Result<Option<Vec<Lemma>>, Stop> {
        let nodes: Vec<NodeId> = vars.iter().map(|&var| graph.var(var)).collect();
        let unknowns = nodes
            .iter()
            .map(|&node| self.term(graph, node))
            .collect::<Result<Vec<Term>, Stop>>()?;
        let (solver, mut params) = (z3::Solver::new(), z3::Params::new());
        params.set_u32("rlimit", BODY_BUDGET);
        session::configure(&solver, params)?;
        // With a scope open, Z3 skips the preprocessing that would cost more than the search.
        solver.push();
        solver.assert(self.term(graph, body)?.formula());
        self.encoder
            .domain
            .iter()
            .for_each(|in_range| solver.assert(in_range));
        let mut found = match solver.check() {
            SatResult::Unsat => return Ok(None),
            SatResult::Sat => solver.get_model(),
            SatResult::Unknown => {
                return Err(Stop::GaveUp(
                    "Z3 could not decide the body of a quantifier".into(),
                ));
            }
        };
        for generation in (0..LAST_GENERATION).rev() {
            let values = || {
                self.named
                    .iter()
                    .filter(|(_, term)| term.1 <= generation)
                    .map(|(&value, _)| Arithmetic::Integers.literal(value))
            };
            let numbers = unknowns.iter().filter_map(|unknown| {
                if let Term::Number(number) = unknown {
                    Some(number)
                } else {
                    None
                }
            });
            solver.assert(all(&numbers
                .map(|number| {
                    Bool::or(
                        &values()
                            .map(|value| number.equals(&value))
                            .collect::<Vec<_>>(),
                    )
                })
                .collect::<Vec<_>>()));
            if solver.check() != SatResult::Sat {
                break;
            }
            found = solver.get_model();
        }
        let term_for = |(&var, unknown): (&VarId, &Term)| {
            let value = model::value(found.as_ref()?, unknown)?;
            let named = value
                .as_int()
                .and_then(|number| self.named.get(&number))
                .copied();
            named.or_else(|| Some((graph.literal(&value, graph[var].sort)?, LAST_GENERATION)))
        };
        vars.iter()
            .zip(&unknowns)
            .map(term_for)
            .collect::<Option<_>>()
            .map(Some)
            .ok_or_else(model::unwritable)
    }
}
