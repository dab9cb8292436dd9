//! What an expression depends on, which decides how long its value may be remembered.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use bitflags::bitflags;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Evaluator;
use super::env::Remembered;
use crate::model::*;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Reads a signature, field or unknown that never changes.
        const RIGID = 1;
        /// Reads a variable.
        const STATE = 1 << 1;
        /// Reads the next state or the step to it.
        const NEXT = 1 << 2;
        const FUTURE = 1 << 3;
        const PAST = 1 << 4;
        /// Asks which steps can be taken.
        const BRANCHING = 1 << 5;
        /// Holds a loop, so that a call is worth remembering.
        const HEAVY = 1 << 6;
        /// May be far too large to list.
        const WIDE = 1 << 7;
        /// Asks which step is taken.
        const TAKEN = 1 << 8;

        const TEMPORAL = Self::NEXT.bits() | Self::FUTURE.bits() | Self::PAST.bits();
    }
}

/// How deep the past operators of a recursive definition are taken to nest.
const RECURSIVE_PAST_DEPTH: u32 = 64;

/// The facts about one expression, with its last value.
#[derive(Default)]
pub struct Info {
    pub traits: Traits,
    pub free: SmallVec<LocalId, 4>,
    past_depth: u32,
    pub last: RefCell<Option<Remembered>>,
}

/// A name that stands for an expression.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Definition {
    Function(FunctionId),
    Stored(Stored),
    Transition(TransitionId),
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub traits: Traits,
    pub recursive: bool,
    past_depth: u32,
}

/// Expressions are known by address, which is safe while the evaluator borrows them.
#[derive(Default)]
pub struct Analysis {
    infos: RefCell<FxHashMap<*const ExprKind, Rc<Info>>>,
    summaries: RefCell<FxHashMap<Definition, Summary>>,
    reaches: RefCell<FxHashMap<Definition, Reach>>,
    /// The deepest nesting of past operators in any expression seen so far.
    pub past_depth: Cell<u32>,
}

/// A definition's own traits and the definitions that it names.
#[derive(Default)]
struct Scan {
    traits: Traits,
    uses: Vec<Definition>,
}

/// The traits of all the definitions that one leads to, and whether it leads back to itself.
#[derive(Clone, Copy)]
struct Reach {
    traits: Traits,
    recursive: bool,
}

impl<'m> Evaluator<'m> {
    pub(super) fn info(&self, expr: &'m Expr) -> Rc<Info> {
        let key = &raw const *expr.kind;
        if let Some(info) = self.analysis.infos.borrow().get(&key) {
            return info.clone();
        }
        let info = Rc::new(super::with_stack(|| self.analyse(expr)));
        self.analysis
            .past_depth
            .update(|depth| depth.max(info.past_depth));
        self.analysis.infos.borrow_mut().insert(key, info.clone());
        info
    }

    pub(super) fn function_summary(&self, function: FunctionId) -> Summary {
        self.summary(Definition::Function(function))
    }

    /// The expression that defines `stored`, if it is not looked up in a state.
    pub(super) fn definition(&self, stored: Stored) -> Option<&'m Expr> {
        let model = self.model;
        match stored {
            Stored::Sig(_) => None,
            Stored::Field(id) => match (model[id].bound.mult, &model[id].bound.shape) {
                (Mult::Exactly, Shape::Within(expr)) => Some(expr),
                _ => None,
            },
            Stored::Global(id) => match (
                self.command.with.iter().find(|(global, _)| *global == id),
                &model[id].kind,
            ) {
                (Some((_, expr)), _) | (None, GlobalKind::Defined(expr)) => Some(expr),
                _ => None,
            },
        }
    }

    fn analyse(&self, expr: &'m Expr) -> Info {
        let mut info = Info::default();
        for operand in expr.kind.operands() {
            let operand = self.info(operand);
            info.traits |= operand.traits;
            info.free.extend(&operand.free);
            info.past_depth = match &*expr.kind {
                ExprKind::Let(..) => info.past_depth.saturating_add(operand.past_depth),
                _ => info.past_depth.max(operand.past_depth),
            };
        }
        if let Some(summary) = self
            .named(&expr.kind)
            .map(|definition| self.summary(definition))
        {
            info.traits |= summary.traits;
            info.past_depth = info.past_depth.saturating_add(summary.past_depth);
        }
        match &*expr.kind {
            ExprKind::Local(local) => info.free.push(*local),
            ExprKind::Let(name, value, _) if !self.info(value).free.contains(name) => {
                info.free.retain(|local| local != name);
            }
            ExprKind::Quantified(_, decls, _)
            | ExprKind::Comprehension(decls, _)
            | ExprKind::Sum(decls, _) => {
                info.free
                    .retain(|local| !decls.iter().any(|decl| decl.names.contains(local)));
            }
            ExprKind::Can(_) | ExprKind::Must(_) | ExprKind::Force { .. } => {
                info.traits -= Traits::TEMPORAL
            }
            _ => {}
        }
        info.free.sort_unstable();
        info.free.dedup();
        let passes_width = matches!(
            &*expr.kind,
            ExprKind::Binary(
                BinaryOp::Union | BinaryOp::Intersection | BinaryOp::Difference,
                ..
            ) | ExprKind::Stored(Stored::Global(_))
                | ExprKind::Let(..)
                | ExprKind::Call(..)
                | ExprKind::IfElse(..)
        );
        if !passes_width || expr.is_formula() {
            info.traits -= Traits::WIDE;
        }
        let own = self.own_traits(&expr.kind);
        info.traits |= own;
        info.past_depth = info
            .past_depth
            .saturating_add(own.contains(Traits::PAST).into());
        info
    }

    fn named(&self, kind: &ExprKind) -> Option<Definition> {
        match *kind {
            ExprKind::Call(function, _) => Some(Definition::Function(function)),
            ExprKind::Step(transition, _) => Some(Definition::Transition(transition)),
            ExprKind::Stored(stored) => self.definition(stored).map(|_| Definition::Stored(stored)),
            _ => None,
        }
    }

    fn body(&self, definition: Definition) -> Option<&'m Expr> {
        let model = self.model;
        match definition {
            Definition::Function(function) => Some(&model[function].body),
            Definition::Transition(transition) => Some(&model[transition].body),
            Definition::Stored(stored) => self.definition(stored),
        }
    }

    fn stored_traits(&self, stored: Stored) -> Traits {
        match stored {
            Stored::Sig(sig) if matches!(self.model[sig].kind, SigKind::Matrix(_)) => {
                Traits::empty()
            }
            Stored::Field(field) if self.definition(stored).is_some() => {
                self.stored_traits(Stored::Sig(self.model[field].sig))
            }
            _ if self.definition(stored).is_some() => Traits::empty(),
            _ if self.model.is_variable(stored) => Traits::STATE,
            _ => Traits::RIGID,
        }
    }

    /// What a node adds to the traits of its operands.
    fn own_traits(&self, kind: &ExprKind) -> Traits {
        use ExprKind::*;
        let universe = || {
            self.roots()
                .map(|sig| self.stored_traits(crate::model::Stored::Sig(sig)))
                .collect::<Traits>()
        };
        match kind {
            Stored(stored) => self.stored_traits(*stored),
            Univ | Iden => universe(),
            Unary(UnaryOp::ReflexiveClosure, _) => universe() | Traits::HEAVY,
            Unary(UnaryOp::Closure, _) | Comprehension(..) | Quantified(..) | Sum(..) => {
                Traits::HEAVY
            }
            Range(..) | Words(_) | Ints | Binary(BinaryOp::Product, ..) => Traits::WIDE,
            Records(_) => Traits::WIDE | Traits::RIGID,
            Prime(_) | Step(..) | Temporal(TemporalOp::After, _) => Traits::NEXT,
            Taken(..) => Traits::NEXT | Traits::TAKEN,
            Temporal(TemporalOp::Always | TemporalOp::Eventually, _)
            | TemporalBinary(TemporalBinaryOp::Until | TemporalBinaryOp::Releases, ..)
            | Within(..) => Traits::FUTURE,
            Temporal(..) | TemporalBinary(..) => Traits::PAST,
            Can(_) | Must(_) | Force { .. } | Enabled(..) | Deadlock => {
                Traits::STATE | Traits::BRANCHING
            }
            _ => Traits::empty(),
        }
    }

    fn summary(&self, definition: Definition) -> Summary {
        if let Some(&summary) = self.analysis.summaries.borrow().get(&definition) {
            return summary;
        }
        let Reach { traits, recursive } = self.reach(definition);
        let summary = match self.body(definition) {
            Some(body) if !recursive => {
                let info = self.info(body);
                Summary {
                    traits: info.traits,
                    recursive: false,
                    past_depth: info.past_depth,
                }
            }
            _ => {
                let past_depth = if traits.contains(Traits::PAST) {
                    RECURSIVE_PAST_DEPTH
                } else {
                    0
                };
                Summary {
                    traits: traits - Traits::WIDE,
                    recursive: true,
                    past_depth,
                }
            }
        };
        self.analysis
            .summaries
            .borrow_mut()
            .insert(definition, summary);
        summary
    }

    /// Settles every new definition that `start` leads to, callees first.
    fn reach(&self, start: Definition) -> Reach {
        let mut reaches = self.analysis.reaches.borrow_mut();
        let (mut graph, mut nodes) = (
            DiGraph::<(Definition, Scan), ()>::new(),
            FxHashMap::default(),
        );
        let mut open = vec![start];
        while let Some(definition) = open.pop() {
            if !reaches.contains_key(&definition) && !nodes.contains_key(&definition) {
                let scan = self.scan(definition);
                open.extend(&scan.uses);
                nodes.insert(definition, graph.add_node((definition, scan)));
            }
        }
        for node in graph.node_indices() {
            for used in graph[node].1.uses.clone() {
                if let Some(&callee) = nodes.get(&used) {
                    graph.add_edge(node, callee, ());
                }
            }
        }
        for component in kosaraju_scc(&graph) {
            let mut reach = Reach {
                traits: Traits::HEAVY,
                recursive: false,
            };
            for (_, scan) in component.iter().map(|&node| &graph[node]) {
                reach.traits |= scan.traits;
                for used in &scan.uses {
                    match reaches.get(used) {
                        Some(callee) => reach.traits |= callee.traits,
                        None => reach.recursive = true,
                    }
                }
            }
            reaches.extend(component.iter().map(|&node| (graph[node].0, reach)));
        }
        reaches[&start]
    }

    fn scan(&self, definition: Definition) -> Scan {
        let mut scan = Scan::default();
        let mut seen = FxHashSet::default();
        let mut open = Vec::from_iter(self.body(definition));
        while let Some(expr) = open.pop() {
            if seen.insert(&raw const *expr.kind) {
                scan.traits |= self.own_traits(&expr.kind);
                scan.uses.extend(self.named(&expr.kind));
                open.extend(expr.kind.operands());
            }
        }
        scan
    }
}
