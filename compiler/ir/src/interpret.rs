//! Evaluates nodes on concrete values: the yardstick for every engine.

use rustc_hash::FxHashMap;

use crate::value::apply;
use crate::{Assignment, Graph, NodeId, Op, Value};

/// Evaluates nodes in one state or step, and remembers the results.
pub struct Interpreter<'a> {
    graph: &'a Graph,
    /// Searched in order for each variable.
    now: Vec<&'a Assignment>,
    step: Option<(u32, &'a Assignment)>,
    known: FxHashMap<NodeId, Option<Value>>,
}

impl<'a> Interpreter<'a> {
    pub fn new(graph: &'a Graph, now: impl IntoIterator<Item = &'a Assignment>) -> Self {
        Self {
            graph,
            now: now.into_iter().collect(),
            step: None,
            known: FxHashMap::default(),
        }
    }

    /// Gives a meaning to `Taken` and `Next`.
    pub fn with_step(self, action: u32, next: &'a Assignment) -> Self {
        Self {
            step: Some((action, next)),
            ..self
        }
    }

    /// `None` if the value depends on a variable that has none, or on a quantifier.
    pub fn value(&mut self, root: NodeId) -> Option<Value> {
        for id in self
            .graph
            .cone_until([root], |id| self.known.contains_key(&id))
        {
            let value = self.compute(id);
            self.known.insert(id, value);
        }
        self.known[&root].clone()
    }

    pub fn holds(&mut self, formula: NodeId) -> Option<bool> {
        self.value(formula)?.as_bool()
    }

    fn compute(&self, id: NodeId) -> Option<Value> {
        let node = &self.graph[id];
        let arg = |i: usize| self.known[&node.args[i]].as_ref();
        let any_is =
            |value: bool| (0..node.args.len()).any(|i| arg(i) == Some(&Value::Bool(value)));
        match node.op {
            Op::Var(var) => self.now.iter().find_map(|values| values.get(&var)).cloned(),
            Op::Next(var) => self.step?.1.get(&var).cloned(),
            Op::Taken(action) => Some(Value::Bool(self.step?.0 == action)),
            Op::And if any_is(false) => Some(Value::Bool(false)),
            Op::Or if any_is(true) => Some(Value::Bool(true)),
            Op::Ite => arg(if arg(0)?.as_bool()? { 1 } else { 2 }).cloned(),
            Op::Read => arg(0)?.at(arg(1)?.as_int()?).cloned(),
            _ => {
                let args: Option<Vec<Value>> =
                    (0..node.args.len()).map(|i| arg(i).cloned()).collect();
                apply(&node.op, node.sort, &args?)
            }
        }
    }
}
