//! Commands: the questions that a model asks. The numbers in them are constant expressions.

use std::iter::StepBy;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use invar_grammar::ast::CommandKind;

use super::{CommandId, Expr, ExprKind, GlobalId, SigId, TransitionId};
use crate::Span;

#[derive(Clone, Debug)]
pub struct Command {
    /// The label, else the name of what is run or checked, else `run$1` and so on.
    pub name: String,
    pub span: Span,
    pub kind: CommandKind,
    /// The formula to satisfy, the property (not negated) or the goal. `run p` is
    /// `some params | p[params]`.
    pub body: Expr,
    pub scope: ScopeClause,
    /// The string literals that the facts, the declarations and the body can reach.
    pub strings: Vec<Arc<str>>,
    /// `for m..n steps`, which counts the states of a trace.
    pub steps: Option<Extent>,
    /// `for n moves`, which counts its transitions.
    pub moves: Option<Extent>,
    pub counting: Option<Counting>,
    pub guided: Option<Expr>,
    /// The measures, in dictionary order.
    pub decreases: Vec<Expr>,
    /// How many moves the measure takes to fall, if not one.
    pub every: Option<Expr>,
    /// How many moves may pass before it starts to.
    pub opening: Option<Expr>,
    /// Checks to assume. They form no cycle.
    pub using: Vec<CommandId>,
    /// `using only`: the property must follow from the lemmas, with the transitions set aside.
    pub lemmas_only: bool,
    pub with: Vec<(GlobalId, Expr)>,
    /// Replaces every `init`.
    pub from: Option<Expr>,
    pub distinct: Vec<Expr>,
    pub expect: Vec<Expectation>,
    /// The checks before it in a chain of `=>`.
    pub earlier: Vec<Command>,
    /// The scopes of a check that grow, all in step, until one of them is at its end.
    pub growth: Vec<Growth>,
}

/// `for 2..8:2 A`.
#[derive(Clone, Debug)]
pub struct Growth {
    /// An index into [`ScopeClause::entries`].
    pub entry: usize,
    pub sizes: StepBy<RangeInclusive<u32>>,
}

impl Command {
    /// A command without any clause.
    pub fn new(name: String, kind: CommandKind, body: Expr, span: Span) -> Self {
        Self {
            name,
            span,
            kind,
            body,
            scope: ScopeClause::default(),
            strings: Vec::new(),
            steps: None,
            moves: None,
            counting: None,
            guided: None,
            decreases: Vec::new(),
            every: None,
            opening: None,
            lemmas_only: false,
            using: Vec::new(),
            with: Vec::new(),
            from: None,
            distinct: Vec::new(),
            expect: Vec::new(),
            earlier: Vec::new(),
            growth: Vec::new(),
        }
    }

    /// `run {}`.
    pub fn anything(name: String, span: Span) -> Self {
        Self::new(
            name,
            CommandKind::Run,
            Expr::new(ExprKind::Bool(true), span, 0),
            span,
        )
    }

    /// `run {}` in this command's scope, with its constants and its start.
    pub fn without_question(&self) -> Self {
        Self {
            scope: self.scope.clone(),
            strings: self.strings.clone(),
            steps: self.steps.clone(),
            with: self.with.clone(),
            from: self.from.clone(),
            ..Self::anything(self.name.clone(), self.span)
        }
    }

    /// Whether it stands for several checks.
    pub fn has_stages(&self) -> bool {
        !self.earlier.is_empty() || !self.growth.is_empty()
    }

    /// The plain checks that it stands for, in order. The first that has a counterexample answers it.
    pub fn stages(&self) -> impl Iterator<Item = Self> {
        let links = self.earlier.iter().chain([self]);
        links.flat_map(Self::in_each_scope).map(|stage| Self {
            expect: self.expect.clone(),
            ..stage
        })
    }

    fn in_each_scope(&self) -> impl Iterator<Item = Self> {
        let rounds = if self.growth.is_empty() {
            1
        } else {
            usize::MAX
        };
        (0..rounds).map_while(|round| {
            let mut stage = Self {
                earlier: Vec::new(),
                growth: Vec::new(),
                ..self.clone()
            };
            for Growth { entry, sizes } in &self.growth {
                let size = sizes.clone().nth(round)?;
                stage.scope.entries[*entry].size.kind = ExprKind::Int(size.into()).into();
            }
            Some(stage)
        })
    }

    /// Whether it is proved by obligations, whose failure says nothing against the property.
    pub fn has_obligations(&self) -> bool {
        !self.decreases.is_empty() || self.lemmas_only
    }
}

/// A range of lengths. `exactly n` has both ends; `1.. steps` has no `max`.
#[derive(Clone, Debug)]
pub struct Extent {
    pub min: Option<Expr>,
    pub max: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct ScopeClause {
    pub overall: Option<Expr>,
    pub entries: Vec<ScopeEntry>,
}

#[derive(Clone, Debug)]
pub struct ScopeEntry {
    pub target: ScopeTarget,
    pub size: Expr,
    pub exactly: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeTarget {
    Sig(SigId),
    /// The bit width.
    Int,
    /// The longest sequence.
    Seq,
    String,
}

#[derive(Clone, Debug)]
pub enum Counting {
    /// The steps that take one of these.
    Transitions(Vec<TransitionId>),
    /// The states where this holds, the first included.
    States(Expr),
}

#[derive(Clone, Debug)]
pub enum Expectation {
    /// `expect 1` or `expect 0`.
    Found(bool),
    Moves(Expr),
    Cost(Expr),
    Instances(Expr),
}
