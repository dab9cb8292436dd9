//! A state as a graph of atoms, and that graph in the DOT language.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use invar_compiler::instance::{Atom, Trace};
use invar_compiler::model::{Model, SigKind, Stored};
use itertools::Itertools;

use super::view::{Rests, View, rows, value};

/// Atoms are nodes, and a tuple from one to another is an edge. Numbers, strings, cells and the
/// members of enums are no nodes: they are written inside the node that has them.
#[derive(Default)]
pub(super) struct Graph {
    /// The name of each node, with the lines inside it.
    pub nodes: BTreeMap<String, Vec<String>>,
    /// From, to and label.
    pub edges: BTreeSet<(String, String, String)>,
    /// What belongs to no node.
    pub rest: Vec<String>,
}

impl View<'_> {
    /// The atoms that are nodes, with their names.
    fn nodes(&self) -> BTreeMap<&Atom, &str> {
        let is_node = |sig| {
            let sig: &invar_compiler::model::Sig = &self.model[sig];
            let is_in_enum =
                matches!(sig.kind, SigKind::Extends(parent) if self.model[parent].is_enum);
            !(is_in_enum || sig.is_meta || self.model.sources[sig.span.file].built_in)
        };
        self.names
            .objects()
            .filter(|&(_, _, sig)| is_node(sig))
            .map(|(atom, name, _)| (atom, name))
            .collect()
    }

    pub fn graph(&self, state: usize) -> Graph {
        let (state, nodes) = (&self.trace.states[state], self.nodes());
        let node = |atom: Option<&Atom>| nodes.get(atom?).map(|&name| name.to_owned());
        let members = state
            .iter()
            .filter(|(stored, _)| matches!(stored, Stored::Sig(_)))
            .flat_map(|(_, atoms)| atoms.iter());
        let mut graph = Graph {
            nodes: members
                .filter_map(|tuple| Some((node(tuple.first())?, Vec::new())))
                .collect(),
            ..Graph::default()
        };
        for stored in self.undrawn() {
            let name = self.model.name(stored);
            if let Stored::Sig(sig) = stored
                && !self.model[sig].is_var
                && !matches!(self.model[sig].kind, SigKind::Subset { .. })
            {
                continue;
            }
            let mut rest = Rests::new();
            for tuple in value(state, stored)
                .iter()
                .filter(|tuple| node(tuple.first()).is_none())
            {
                rest.insert(tuple);
            }
            graph.rest.extend(
                (!rest.is_empty()).then(|| format!("{name} = {}", self.text(stored, &rest))),
            );
            for (owner, rests) in rows(value(state, stored), 1) {
                let Some(from) = node(owner.first()) else {
                    continue;
                };
                let (links, mut inside): (Rests, Rests) = rests
                    .into_iter()
                    .partition(|rest| node(rest.last()).is_some());
                for (to, through) in links.iter().filter_map(|rest| rest.split_last()) {
                    let label = if through.is_empty() {
                        name.into()
                    } else {
                        format!("{name}[{}]", self.names.tuple(through))
                    };
                    graph
                        .edges
                        .insert((from.clone(), self.names.atom(to), label));
                }
                let lines = graph.nodes.entry(from).or_default();
                if inside.remove(&[][..]) {
                    lines.push(format!("({name})"));
                } else if !inside.is_empty() {
                    lines.push(format!("{name}: {}", self.text(stored, &inside)));
                }
            }
        }
        graph
    }
}

/// Lines of text as a DOT string, each ended by `ending`.
fn quoted<'a>(lines: impl IntoIterator<Item = &'a String>, ending: &str) -> String {
    let escape = |line: &String| {
        line.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    };
    format!(
        "\"{}\"",
        lines.into_iter().map(|line| escape(line) + ending).join("")
    )
}

/// An instance for Graphviz. A trace has a cluster for each state.
pub fn dot(model: &Model, trace: &Trace) -> String {
    let view = View::new(model, trace);
    let mut out = String::from("digraph instance {\n  node [shape=box, style=rounded];\n");
    for state in 0..trace.states.len() {
        let Graph {
            nodes,
            edges,
            mut rest,
        } = view.graph(state);
        let id = |name: &String| quoted([&format!("{state}:{name}")], "");
        _ = writeln!(
            out,
            "  subgraph {}state{state} {{",
            if trace.steps.is_empty() {
                ""
            } else {
                "cluster_"
            }
        );
        if !trace.steps.is_empty() {
            let step = state
                .checked_sub(1)
                .map(|before| view.step(before))
                .unwrap_or_default();
            let back = trace
                .loop_to
                .filter(|_| state + 1 == trace.states.len())
                .map(|target| format!(" (then state {target})"));
            _ = writeln!(
                out,
                "    label={};",
                quoted(
                    [&format!("state {state} {step}{}", back.unwrap_or_default())],
                    ""
                )
            );
        }
        for (name, lines) in &nodes {
            _ = writeln!(
                out,
                "    {} [label={}];",
                id(name),
                quoted(std::iter::once(name).chain(lines), "\\n")
            );
        }
        for (from, to, label) in &edges {
            _ = writeln!(
                out,
                "    {} -> {} [label={}];",
                id(from),
                id(to),
                quoted([label], "")
            );
        }
        rest.extend(
            view.boards
                .iter()
                .flat_map(|board| board.draw(state, state))
                .map(|line| console::strip_ansi_codes(&line).into_owned()),
        );
        if !rest.is_empty() {
            _ = writeln!(
                out,
                "    values{state} [shape=note, style=solid, fontname=monospace, label={}];",
                quoted(&rest, "\\l")
            );
        }
        out.push_str("  }\n");
    }
    out + "}\n"
}
