//! The hash-consed graph, and ways to walk it.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use num_bigint::BigUint;
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{Interval, Mentions, Node, NodeId, Op, Sort, Value, Var, VarId};

/// A DAG with an edge from each node to each operand. Equal nodes are one node.
#[derive(Clone, Debug)]
pub struct Graph {
    dag: DiGraph<Node, ()>,
    /// Each node, with the hash of its operator and operands.
    shared: HashTable<(NodeId, u32)>,
    vars: Vec<Var>,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Self {
            dag: DiGraph::new(),
            shared: HashTable::new(),
            vars: Vec::new(),
        };
        for value in [false, true] {
            graph.intern(Op::Bool(value), &[], Sort::Bool, Interval::BIT);
        }
        graph
    }
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.dag[NodeIndex::new(id.index())]
    }
}

impl std::ops::Index<VarId> for Graph {
    type Output = Var;

    fn index(&self, id: VarId) -> &Var {
        &self.vars[id.index()]
    }
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Graph {
    pub fn node_count(&self) -> usize {
        self.dag.node_count()
    }

    /// Every variable, indexed by [`VarId`]. A problem need not use them all.
    pub fn vars(&self) -> &[Var] {
        &self.vars
    }

    pub fn declare(&mut self, var: Var) -> VarId {
        self.vars.push(var);
        VarId(self.vars.len() as u32 - 1)
    }

    pub(crate) fn intern(
        &mut self,
        op: Op,
        args: &[NodeId],
        sort: Sort,
        range: Interval,
    ) -> NodeId {
        let hash = FxBuildHasher.hash_one((&op, args)) as u32;
        let same = |&(id, other): &(NodeId, u32)| {
            other == hash && self[id].op == op && self[id].args[..] == *args
        };
        if let Some(&(id, _)) = self.shared.find(spread(hash), same) {
            return id;
        }
        let mut mentions = match op {
            Op::Var(var) => self[var].role.into(),
            Op::Next(_) => Mentions::NEXT,
            Op::Taken(_) => Mentions::TAKEN,
            Op::Exists => Mentions::QUANTIFIER,
            Op::After | Op::Until => Mentions::FUTURE,
            Op::Before | Op::Since => Mentions::PAST,
            _ => Mentions::NOTHING,
        };
        if !range.is_bounded() || matches!(sort, Sort::Array { len: None, .. }) {
            mentions = mentions | Mentions::UNBOUNDED;
        }
        let mentions = args
            .iter()
            .fold(mentions, |all, &arg| all | self[arg].mentions);
        let index = self.dag.add_node(Node {
            op,
            args: args.into(),
            sort,
            range,
            mentions,
        });
        for arg in args {
            self.dag.add_edge(index, NodeIndex::new(arg.index()), ());
        }
        let id = NodeId(index.index() as u32);
        self.shared
            .insert_unique(spread(hash), (id, hash), |entry| spread(entry.1));
        id
    }

    /// The nodes that have `id` as an operand, whether or not a problem reaches them.
    pub fn users(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let users = self
            .dag
            .neighbors_directed(NodeIndex::new(id.index()), Direction::Incoming);
        users.map(|user| NodeId(user.index() as u32))
    }

    pub fn mentions(&self, id: NodeId, what: Mentions) -> bool {
        self[id].mentions.intersects(what)
    }

    /// Whether the node is a literal, or a table of literals.
    pub fn is_literal(&self, id: NodeId) -> bool {
        self[id].mentions == Mentions::NOTHING
    }

    pub fn as_bool(&self, id: NodeId) -> Option<bool> {
        (id <= NodeId::TRUE).then_some(id == NodeId::TRUE)
    }

    pub fn as_int(&self, id: NodeId) -> Option<i128> {
        if let Op::Int(value) = self[id].op {
            Some(value)
        } else {
            None
        }
    }

    pub fn as_bits(&self, id: NodeId) -> Option<&BigUint> {
        if let Op::Bits { value, .. } = &self[id].op {
            Some(value)
        } else {
            None
        }
    }

    pub fn as_value(&self, id: NodeId) -> Option<Value> {
        let node = &self[id];
        match node.op {
            Op::Bool(_) | Op::Int(_) | Op::Bits { .. } => {
                crate::value::apply(&node.op, node.sort, &[])
            }
            Op::Array if self.is_literal(id) => node
                .args
                .iter()
                .map(|&cell| self.as_value(cell))
                .collect::<Option<_>>()
                .map(Value::Array),
            _ => None,
        }
    }

    /// The width of a bit-vector; 0 for any other sort.
    pub fn width(&self, id: NodeId) -> u32 {
        if let Sort::Bits(width) = self[id].sort {
            width
        } else {
            0
        }
    }

    /// The nodes in and below `roots`, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        self.cone_until(roots, |_| false)
    }

    /// As [`Graph::cone`], but it neither lists nor enters the nodes that are `done`.
    pub fn cone_until(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
        done: impl Fn(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let mut seen = FxHashSet::default();
        let mut cone: Vec<NodeId> = roots
            .into_iter()
            .filter(|&root| !done(root) && seen.insert(root))
            .collect();
        let mut next = 0;
        while let Some(&id) = cone.get(next) {
            cone.extend(
                self[id]
                    .args
                    .iter()
                    .filter(|&&arg| !done(arg) && seen.insert(arg)),
            );
            next += 1;
        }
        cone.sort_unstable();
        cone
    }

    /// The variables that `roots` read as `Var`, in order.
    pub fn support(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<VarId> {
        let mut vars = self.variables_in(&self.cone_until(roots, |id| self.is_literal(id)));
        vars.sort_unstable();
        vars
    }

    /// The inputs that `roots` read.
    pub fn inputs(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<VarId> {
        self.variables_in(&self.cone_until(roots, |id| !self.mentions(id, Mentions::INPUT)))
    }

    /// The variables among these nodes.
    pub fn variables_in(&self, nodes: &[NodeId]) -> Vec<VarId> {
        nodes
            .iter()
            .filter_map(|&id| match self[id].op {
                Op::Var(var) => Some(var),
                _ => None,
            })
            .collect()
    }

    /// Formulas whose conjunction is `formula`, split as far as `And`, `Not` and `Or` allow.
    pub fn conjuncts(&mut self, formula: NodeId) -> Vec<NodeId> {
        self.junction_parts(formula, true)
    }

    /// Formulas whose disjunction is `formula`.
    pub fn disjuncts(&mut self, formula: NodeId) -> Vec<NodeId> {
        self.junction_parts(formula, false)
    }

    fn junction_parts(&mut self, formula: NodeId, conjunction: bool) -> Vec<NodeId> {
        let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(formula, true)];
        while let Some((id, positive)) = pending.pop() {
            if !seen.insert((id, positive)) {
                continue;
            }
            let node = &self[id];
            match node.op {
                Op::Not => pending.push((node.args[0], !positive)),
                Op::And | Op::Or if (node.op == Op::And) == (positive == conjunction) => {
                    pending.extend(node.args.iter().rev().map(|&arg| (arg, positive)));
                }
                _ => parts.push(if positive { id } else { self.not(id) }),
            }
        }
        parts.retain(|&part| part != NodeId::from(conjunction));
        parts
    }
}
