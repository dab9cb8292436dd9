//! Substitution, which rebuilds through the builder and so folds whatever becomes constant.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Graph, Mentions, NodeId};

/// One substitution, which remembers its results from call to call.
#[derive(Clone, Debug)]
pub struct Rewriter {
    affected: Mentions,
    done: FxHashMap<NodeId, NodeId>,
}

impl Rewriter {
    /// Nodes that mention nothing in `affected` are left as they are.
    pub fn new(affected: Mentions) -> Self {
        Self {
            affected,
            done: FxHashMap::default(),
        }
    }

    /// Replaces `from` by `to`. Call it before the first rewrite.
    pub fn replace(&mut self, from: NodeId, to: NodeId) {
        self.done.insert(from, to);
    }

    pub fn apply(&mut self, graph: &mut Graph, root: NodeId) -> NodeId {
        self.apply_with(graph, root, |_, _, _| None)
    }

    /// Also asks `special` about each affected node, with its rewritten operands.
    pub fn apply_with(
        &mut self,
        graph: &mut Graph,
        root: NodeId,
        mut special: impl FnMut(&mut Graph, NodeId, &[NodeId]) -> Option<NodeId>,
    ) -> NodeId {
        let mut pending: SmallVec<NodeId, 16> = SmallVec::from([root]);
        while let Some(&id) = pending.last() {
            if self.result(graph, id).is_some() {
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            let mut args: SmallVec<NodeId, 8> = SmallVec::new();
            for &arg in &graph[id].args {
                match self.result(graph, arg) {
                    Some(new) => args.push(new),
                    None => pending.push(arg),
                }
            }
            if pending.len() == waiting {
                let new = special(graph, id, &args).unwrap_or_else(|| graph.with_args(id, &args));
                self.done.insert(id, new);
            }
        }
        self.result(graph, root).unwrap_or(root)
    }

    fn result(&self, graph: &Graph, id: NodeId) -> Option<NodeId> {
        if graph.mentions(id, self.affected) {
            self.done.get(&id).copied()
        } else {
            Some(id)
        }
    }
}
