//! Bit slicing (Biham, "A fast new DES implementation in software"): dear formulas about a state
//! are decided for hundreds of states at once, with one bit of each word for each state.
//!
//! A formula is blasted to gates as for SAT. Its truth then follows each state as a label, so the
//! kernel that is left only tests one bit.

mod gates;

use invar_backend::{Context, Settings};
use invar_ir::{Graph, Interval, Mentions, NodeId, Op, Rewriter, Role, Sort, Var};
use invar_symbolic::{Blaster, Coding};
use rustc_hash::{FxHashMap, FxHashSet};

pub use gates::Slicer;

use crate::kernel::Rule;
use crate::layout::Layout;
use crate::watch::Watch;

/// Whatever a formula cannot read if the state alone is to decide it.
const BEYOND_THE_STATE: Mentions = Mentions::INPUT
    .with(Mentions::BOUND)
    .with(Mentions::QUANTIFIER);

/// What is worth slicing.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// The least size of a formula, as a tree.
    formula: u32,
    /// The least number of nodes in all of them.
    nodes: usize,
}

impl Thresholds {
    pub const USUAL: Self = Self {
        formula: 24,
        nodes: 200,
    };
    pub const NONE: Self = Self {
        formula: 0,
        nodes: 0,
    };
}

const MOST_NODES: usize = 200_000;
/// With more gates and wires than this for each node, whole words do the work better.
const WIRES_PER_NODE: usize = 64;

/// Rules that read labels in place of their dear formulas.
pub struct Labelled {
    pub slicer: Slicer,
    pub layout: Layout,
    pub rules: Vec<Rule>,
}

/// The outermost formulas of the rules that the state decides, if they are large enough.
fn dear_formulas(graph: &Graph, rules: &[Rule], least_size: u32) -> Option<Vec<NodeId>> {
    let roots = || rules.iter().flat_map(Rule::roots);
    let cone = graph.cone_until(roots(), |id| graph.is_literal(id));
    (cone.len() <= MOST_NODES).then_some(())?;
    let mut sizes: FxHashMap<NodeId, u32> = FxHashMap::default();
    for &id in &cone {
        let below = graph[id].args.iter().filter_map(|arg| sizes.get(arg));
        sizes.insert(
            id,
            below.fold(1, |sum: u32, &size| sum.saturating_add(size)),
        );
    }
    let (mut needed, mut dear) = (roots().collect::<FxHashSet<_>>(), Vec::new());
    for &id in cone.iter().rev() {
        if !needed.contains(&id) || sizes[&id] < least_size {
            continue;
        } else if graph[id].sort == Sort::Bool && !graph.mentions(id, BEYOND_THE_STATE) {
            dear.push(id);
        } else {
            needed.extend(&graph[id].args);
        }
    }
    (!dear.is_empty()).then_some(dear)
}

/// `None` if nothing is worth slicing, or the gates would be too many.
pub fn label(
    graph: &mut Graph,
    layout: &Layout,
    rules: &[Rule],
    thresholds: Thresholds,
    watch: &Watch,
) -> Option<Labelled> {
    let formulas = dear_formulas(graph, rules, thresholds.formula)?;
    let cone = graph.cone_until(formulas.iter().copied(), |id| graph.is_literal(id));
    (cone.len() >= thresholds.nodes).then_some(())?;

    let settings = Settings::default();
    let mut blaster = Blaster::new(
        Coding::Packed,
        &Context::new(&settings, watch.context.cancel),
    );
    let most_wires = WIRES_PER_NODE * cone.len().max(Thresholds::USUAL.nodes);
    for &id in &cone {
        blaster.meet(graph, id).ok()?;
        (blaster.circuit.size() <= most_wires).then_some(())?;
    }
    let mut inputs = Vec::new();
    for &id in &cone {
        if let Op::Var(var) = graph[id].op {
            let field = layout.get(var)?;
            for (cell, bits) in blaster.code(graph, var).into_iter().enumerate() {
                let (word, shift) = field.place(cell);
                inputs.extend(bits.into_iter().zip(64 * word + shift as usize..));
            }
        }
    }
    let outputs = formulas.iter().map(|&id| blaster.formula(graph, id).ok());
    let outputs: Vec<_> = outputs.collect::<Option<_>>()?;

    let labels = graph.declare(Var {
        name: String::new(),
        sort: Sort::Bits(formulas.len() as u32),
        range: Interval::BIT,
        role: Role::Label,
    });
    let (all, mut rewriter) = (graph.var(labels), Rewriter::new(Mentions::ANYTHING));
    for (at, formula) in (0..).zip(formulas) {
        rewriter.replace(formula, graph.bit_at(all, at));
    }
    Some(Labelled {
        slicer: Slicer::new(&blaster.circuit, &inputs, &outputs, layout.width()),
        layout: layout.followed_by(&Layout::new(graph, [labels]).ok()?),
        rules: rules
            .iter()
            .map(|rule| rule.rewritten(graph, &mut rewriter))
            .collect(),
    })
}
