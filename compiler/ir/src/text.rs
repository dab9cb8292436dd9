//! The problem as text and as a Graphviz drawing. Nodes are numbered afresh, so both are stable.

use std::fmt::{self, Display, Formatter};

use petgraph::dot::Dot;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::{Element, Graph, Length, Modality, NodeId, Op, Problem, QueryKind, Sort, VarId};

fn sort_text(graph: &Graph, var: VarId) -> String {
    let var = &graph[var];
    let element = match var.sort.element() {
        Element::Bool => "bool".to_string(),
        Element::Int => var.range.to_string(),
        Element::Bits(width) => format!("bits[{width}]"),
    };
    match var.sort {
        Sort::Array { len: Some(len), .. } => format!("[{element}; {len}]"),
        Sort::Array { len: None, .. } => format!("int -> {element}"),
        _ => element,
    }
}

fn var_text(graph: &Graph, var: VarId) -> String {
    format!("{}#{}", graph[var].name, var.0)
}

/// A leaf's value or name, or else the operator.
fn op_text(graph: &Graph, id: NodeId) -> String {
    match &graph[id].op {
        Op::Bool(value) => value.to_string(),
        Op::Int(value) => value.to_string(),
        Op::Bits { width, value } => format!("{:#x}:{width}", **value),
        Op::Var(var) => var_text(graph, *var),
        Op::Next(var) => var_text(graph, *var) + "'",
        op => format!("{op:?}").to_lowercase(),
    }
}

fn length_text(length: Length) -> String {
    format!(
        "{}..{} steps",
        length.min,
        length.max.map_or("inf".into(), |max| max.to_string())
    )
}

/// A line of the problem, with a `{}` for each of its nodes.
type Line = (String, Vec<NodeId>);

impl Problem {
    fn lines(&self) -> Vec<Line> {
        let graph = &self.graph;
        // A name may hold braces, so they are kept out of the templates.
        let name = |var: VarId| var_text(graph, var).replace("{}", "{ }");
        let declared = |word: &str, var: &VarId| {
            (
                format!("{word} {}: {}", name(*var), sort_text(graph, *var)),
                vec![],
            )
        };
        let update =
            |&(var, value): &(VarId, NodeId)| (format!("  {} := {{}}", name(var)), vec![value]);
        let line = |text: &str, nodes: &[NodeId]| (text.to_string(), nodes.to_vec());
        let mut lines: Vec<Line> = self
            .constants
            .iter()
            .map(|var| declared("const", var))
            .collect();
        lines.extend(self.state.iter().map(|var| declared("var", var)));
        lines.extend(
            self.init
                .iter()
                .map(|constraint| line("init {}", &[constraint.formula])),
        );
        for action in &self.actions {
            lines.push((
                format!("action {}", action.name.replace("{}", "{ }")),
                vec![],
            ));
            lines.extend(action.inputs.iter().map(|var| declared("  input", var)));
            lines.push(line("  guard {}", &[action.guard]));
            lines.extend(action.updates.iter().map(update));
            lines.extend(
                (action.fault != NodeId::FALSE).then(|| line("  fault {}", &[action.fault])),
            );
        }
        let shared = &self.every_step;
        if !(shared.constraints.is_empty() && shared.updates.is_empty()) {
            lines.push(line("every step", &[]));
            lines.extend(shared.inputs.iter().map(|var| declared("  input", var)));
            lines.extend(
                shared
                    .constraints
                    .iter()
                    .map(|constraint| line("  guard {}", &[constraint.formula])),
            );
            lines.extend(shared.updates.iter().map(update));
        }
        lines.extend(
            self.invariants
                .iter()
                .map(|&invariant| line("invariant {}", &[invariant])),
        );
        lines.extend(
            self.fairness
                .iter()
                .map(|fairness| line("fair when {} then {}", &[fairness.when, fairness.then])),
        );
        for fixpoint in &self.fixpoints {
            let limit = |within: Option<u64>| {
                within.map_or(String::new(), |steps| format!(" within {steps}"))
            };
            let (text, nodes) = match fixpoint.modality {
                Modality::Next(a) => ("can after {}".into(), vec![a]),
                Modality::Always(a) => ("can always {}".into(), vec![a]),
                Modality::Until { hold, goal, within } => (
                    format!("can {{}} until {{}}{}", limit(within)),
                    vec![hold, goal],
                ),
                Modality::Force { mine, goal, within } => (
                    format!("force[{{}}] eventually {{}}{}", limit(within)),
                    vec![mine, goal],
                ),
            };
            lines.push((format!("label {} = {text}", name(fixpoint.label)), nodes));
        }
        lines.extend(self.symmetries.iter().map(|class| {
            (
                format!("symmetry of {} atoms", class.swaps.len() + 1),
                vec![],
            )
        }));
        match &self.query.kind {
            QueryKind::Satisfy => lines.push(line("satisfy", &[])),
            QueryKind::Explore => lines.push(line("explore", &[])),
            QueryKind::Cycle(length) => {
                lines.push((format!("cycle in {}", length_text(*length)), vec![]))
            }
            QueryKind::Reach(reach) => {
                lines.push((
                    format!("reach {{}} in {}", length_text(reach.length)),
                    vec![reach.goal],
                ));
                lines.extend(
                    reach
                        .cost
                        .map(|cost| line("  cost first {} step {}", &[cost.first, cost.step])),
                );
                lines.extend(
                    reach
                        .estimate
                        .map(|estimate| line("  estimate {}", &[estimate])),
                );
            }
        }
        lines.extend(
            self.query
                .projection
                .iter()
                .flatten()
                .map(|&node| line("  distinct {}", &[node])),
        );
        lines
    }

    pub fn to_dot(&self) -> String {
        let mut drawing = DiGraph::<String, usize>::new();
        let mut drawn = FxHashMap::default();
        for id in self.graph.cone(self.roots()) {
            let node = drawing.add_node(op_text(&self.graph, id));
            drawn.insert(id, node);
            drawing.extend_with_edges(
                self.graph[id]
                    .args
                    .iter()
                    .enumerate()
                    .map(|(place, arg)| (node, drawn[arg], place)),
            );
        }
        for (text, nodes) in self.lines().into_iter().filter(|line| !line.1.is_empty()) {
            let node = drawing.add_node(text.trim().replace("{}", "_"));
            drawing.extend_with_edges(
                nodes
                    .iter()
                    .enumerate()
                    .filter_map(|(place, id)| Some((node, *drawn.get(id)?, place))),
            );
        }
        Dot::new(&drawing).to_string()
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let graph = &self.graph;
        let mut numbers: FxHashMap<NodeId, usize> = FxHashMap::default();
        let text = |numbers: &FxHashMap<_, _>, id| {
            numbers
                .get(&id)
                .map_or_else(|| op_text(graph, id), |number| format!("%{number}"))
        };
        for id in graph
            .cone(self.roots())
            .into_iter()
            .filter(|&id| !graph[id].args.is_empty())
        {
            let args: Vec<String> = graph[id]
                .args
                .iter()
                .map(|&arg| text(&numbers, arg))
                .collect();
            writeln!(
                f,
                "%{} = {} {}",
                numbers.len(),
                op_text(graph, id),
                args.join(" ")
            )?;
            numbers.insert(id, numbers.len());
        }
        for (template, nodes) in self.lines() {
            let mut nodes = nodes.into_iter();
            for piece in template.split("{}") {
                write!(
                    f,
                    "{piece}{}",
                    nodes.next().map_or(String::new(), |id| text(&numbers, id))
                )?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
