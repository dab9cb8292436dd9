//! Scope inference: how many atoms each signature may have in a command.
//!
//! The rules are Alloy's. Scopes that are written, and those of `one` and `lone` signatures, come
//! first. Then the first of these rules that applies is used, until none does:
//!
//! 1. An abstract signature gets the sum of its children's scopes, and its one child without a
//!    scope gets what the others leave.
//! 2. A top-level signature gets the overall scope.
//! 3. Any other gets its parent's scope.

use std::collections::BTreeMap;

use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{Command, Expr, ExprKind, Model, Mult, ScopeEntry, ScopeTarget, SigId, SigKind};

const DEFAULT_SCOPE: u32 = 3;
const DEFAULT_BIT_WIDTH: u32 = 4;
const DEFAULT_LONGEST_SEQ: u32 = 4;
const MAX_BIT_WIDTH: u32 = 30;
const MAX_STRINGS: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SigScope {
    pub size: u32,
    pub exact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Every top-level and extending signature; no subset and no matrix. A size is already raised to
    /// hold the atoms that exact descendants need.
    pub sigs: BTreeMap<SigId, SigScope>,
    pub bit_width: u32,
    pub longest_seq: u32,
    /// The exact number of strings, if the command gives one.
    pub strings: Option<u32>,
}

/// Infers the scope of `command`. `overall` and `sizes` are the values of the numbers in its
/// scope clause, `sizes` in the order of its entries.
pub fn infer(
    model: &Model,
    command: &Command,
    overall: Option<u32>,
    sizes: &[u32],
) -> Result<Scope, Diagnostic> {
    if let Some(steps) = command.steps.as_ref().filter(|_| is_static(model, command)) {
        return Err(Diagnostic::error(
            steps.span,
            "this model never changes, so it cannot have a scope on `steps`",
        )
        .with_help("declare what changes with `var`, or leave this scope out"));
    }
    let entries: Vec<_> = command
        .scope
        .entries
        .iter()
        .zip(sizes.iter().copied())
        .collect();
    let written = |target| only_entry(&entries, target);

    let mut sigs = SigScopes::new(model, command.span);
    for &(entry, size) in &entries {
        if let ScopeTarget::Sig(sig) = entry.target {
            sigs.take_written(sig, entry, size)?;
        }
    }
    let names_a_sig = entries
        .iter()
        .any(|(entry, _)| matches!(entry.target, ScopeTarget::Sig(_) | ScopeTarget::String));
    sigs.derive(overall.or((!names_a_sig).then_some(DEFAULT_SCOPE)))?;

    let bit_width = match written(ScopeTarget::Int)? {
        Some((entry, width)) if width > MAX_BIT_WIDTH => {
            return Err(Diagnostic::error(
                entry.span,
                format!("the bit width can be at most {MAX_BIT_WIDTH}"),
            )
            .with_help("`for 8 Int` counts bits, not numbers: it gives -128 to 127"));
        }
        width => width.map_or(DEFAULT_BIT_WIDTH, |(_, width)| width),
    };
    let greatest_int = ((1_u32 << bit_width) / 2).saturating_sub(1);
    let longest_seq = match written(ScopeTarget::Seq)? {
        Some((entry, length)) if length > greatest_int => {
            let message = format!(
                "with a bit width of {bit_width}, a sequence can have at most {greatest_int} elements"
            );
            let needed = length.ilog2() + 2;
            return Err(Diagnostic::error(entry.span, message)
                .with_help(format!("add `{needed} Int` to the scope")));
        }
        Some((_, length)) => length,
        None => overall.unwrap_or(DEFAULT_LONGEST_SEQ).min(greatest_int),
    };
    let strings = match written(ScopeTarget::String)? {
        Some((entry, size)) if !entry.exactly => {
            return Err(
                Diagnostic::error(entry.span, "the scope of `String` must be exact")
                    .with_help(format!("write `exactly {size} String`")),
            );
        }
        Some((entry, size)) if size > MAX_STRINGS => {
            let message = format!("the scope of `String` can be at most {MAX_STRINGS}");
            return Err(Diagnostic::error(entry.span, message));
        }
        strings => strings.map(|(_, size)| size),
    };
    Ok(Scope {
        sigs: sigs.finish()?,
        bit_width,
        longest_seq,
        strings,
    })
}

type Entry<'a> = (&'a ScopeEntry, u32);

fn only_entry<'a>(
    entries: &[Entry<'a>],
    target: ScopeTarget,
) -> Result<Option<Entry<'a>>, Diagnostic> {
    let mut matching = entries.iter().filter(|(entry, _)| entry.target == target);
    match (matching.next(), matching.next()) {
        (Some((first, _)), Some((second, _))) => {
            Err(Diagnostic::error(second.span, "this scope is given twice")
                .with_label(first.span, "first given here"))
        }
        (first, _) => Ok(first.copied()),
    }
}

/// Whether nothing that the command can reach speaks of time.
fn is_static(model: &Model, command: &Command) -> bool {
    if !model.is_static() {
        return false;
    }
    let facts = model.facts.iter().map(|fact| &fact.body);
    let mut pending: Vec<&Expr> = facts.chain([&command.body]).collect();
    let mut called = vec![false; model.functions.len()];
    while let Some(expr) = pending.pop() {
        match &*expr.kind {
            ExprKind::Prime(_) | ExprKind::Temporal(..) | ExprKind::TemporalBinary(..) => {
                return false;
            }
            ExprKind::Call(callee, _) if !std::mem::replace(&mut called[callee.index()], true) => {
                pending.push(&model[*callee].body);
            }
            _ => {}
        }
        pending.extend(expr.kind.operands());
    }
    true
}

/// The scopes of the signatures, as far as they are known.
struct SigScopes<'a> {
    model: &'a Model,
    command: Span,
    /// The signatures that have a scope of their own, each with its children.
    children: BTreeMap<SigId, Vec<SigId>>,
    known: BTreeMap<SigId, SigScope>,
}

impl<'a> SigScopes<'a> {
    fn new(model: &'a Model, command: Span) -> Self {
        let mut children: BTreeMap<SigId, Vec<SigId>> = SigId::all(model)
            .filter(|&sig| matches!(model[sig].kind, SigKind::TopLevel | SigKind::Extends(_)))
            .map(|sig| (sig, Vec::new()))
            .collect();
        for sig in SigId::all(model) {
            if let SigKind::Extends(parent) = model[sig].kind {
                children
                    .entry(parent)
                    .and_modify(|siblings| siblings.push(sig));
            }
        }
        Self {
            model,
            command,
            children,
            known: BTreeMap::new(),
        }
    }

    fn size(&self, sig: SigId) -> Option<u32> {
        self.known.get(&sig).map(|scope| scope.size)
    }

    fn set(&mut self, sig: SigId, size: u32) {
        self.known.insert(sig, SigScope { size, exact: false });
    }

    fn unknown(&self) -> Vec<SigId> {
        self.children
            .keys()
            .copied()
            .filter(|sig| !self.known.contains_key(sig))
            .collect()
    }

    fn take_written(&mut self, id: SigId, entry: &ScopeEntry, size: u32) -> Result<(), Diagnostic> {
        let sig = &self.model[id];
        let fault = match (&sig.kind, sig.mult) {
            (SigKind::Subset { .. }, _) => {
                "is a subset signature, so it cannot have a scope of its own".to_owned()
            }
            (SigKind::Matrix(_), _) => {
                "is a matrix, so it has one atom for each cell and no scope".to_owned()
            }
            _ if sig.is_enum => {
                "is an enum, so it has one atom for each name and no scope".to_owned()
            }
            (_, Mult::One) if !sig.is_var && size != 1 => {
                format!("is a `one sig`, so its scope must be 1, not {size}")
            }
            (_, Mult::Lone) if !sig.is_var && size > 1 => {
                format!("is a `lone sig`, so its scope must be 0 or 1, not {size}")
            }
            (_, Mult::One | Mult::Some) if size == 0 => {
                "is never empty, so its scope must be at least 1".to_owned()
            }
            _ => {
                let scope = self
                    .known
                    .entry(id)
                    .or_insert(SigScope { size, exact: false });
                scope.exact |= entry.exactly;
                if scope.size == size {
                    return Ok(());
                }
                format!(
                    "already has a scope of {}, so it cannot also have {size}",
                    scope.size
                )
            }
        };
        Err(
            Diagnostic::error(entry.span, format!("`{}` {fault}", sig.name))
                .with_label(sig.span, "declared here"),
        )
    }

    fn derive(&mut self, overall: Option<u32>) -> Result<(), Diagnostic> {
        for &id in self.children.keys().filter(|&&id| !self.model[id].is_var) {
            match self.model[id].mult {
                Mult::One => {
                    _ = self.known.insert(
                        id,
                        SigScope {
                            size: 1,
                            exact: true,
                        },
                    )
                }
                Mult::Lone => {
                    _ = self.known.entry(id).or_insert(SigScope {
                        size: 1,
                        exact: false,
                    })
                }
                _ => {}
            }
        }
        loop {
            while self.share_abstract()? {}
            if self.apply_overall(overall)? {
                continue;
            }
            while self.inherit() {}
            return self
                .unknown()
                .first()
                .map_or(Ok(()), |&sig| Err(self.missing(sig)));
        }
    }

    fn share_abstract(&mut self) -> Result<bool, Diagnostic> {
        let known_before = self.known.len();
        for (&sig, children) in &self.children {
            if !self.model[sig].is_abstract || children.is_empty() {
                continue;
            }
            let unscoped: Vec<SigId> = children
                .iter()
                .copied()
                .filter(|&child| self.size(child).is_none())
                .collect();
            let taken = self.total(sig, children.iter().filter_map(|&child| self.size(child)))?;
            let (sig, size) = match (self.size(sig), &unscoped[..]) {
                (None, []) => (sig, taken),
                (Some(size), &[child]) => (child, size.saturating_sub(taken)),
                _ => continue,
            };
            self.known.insert(sig, SigScope { size, exact: false });
        }
        Ok(self.known.len() > known_before)
    }

    fn apply_overall(&mut self, overall: Option<u32>) -> Result<bool, Diagnostic> {
        let mut top_level = self.unknown();
        top_level.retain(|&sig| matches!(self.model[sig].kind, SigKind::TopLevel));
        for &sig in &top_level {
            let size = if self.model[sig].is_enum {
                Some(0)
            } else {
                overall
            };
            self.set(sig, size.ok_or_else(|| self.missing(sig))?);
        }
        Ok(!top_level.is_empty())
    }

    fn inherit(&mut self) -> bool {
        let known_before = self.known.len();
        for sig in self.unknown() {
            if let SigKind::Extends(parent) = self.model[sig].kind
                && let Some(size) = self.size(parent)
            {
                self.set(sig, size);
            }
        }
        self.known.len() > known_before
    }

    /// Raises each scope to hold the atoms that its exact descendants need, children before parents.
    fn finish(mut self) -> Result<BTreeMap<SigId, SigScope>, Diagnostic> {
        let is_top_level = |sig: &SigId| matches!(self.model[*sig].kind, SigKind::TopLevel);
        let mut downwards: Vec<SigId> =
            self.children.keys().copied().filter(is_top_level).collect();
        let mut visited = 0;
        while let Some(sig) = downwards.get(visited) {
            downwards.extend(&self.children[sig]);
            visited += 1;
        }
        let mut needed = BTreeMap::new();
        for sig in downwards.into_iter().rev() {
            let below = self.total(sig, self.children[&sig].iter().map(|child| needed[child]))?;
            let scope = self.known.get_mut(&sig).expect("every scope is derived");
            scope.size = scope.size.max(below);
            scope.exact |= self.model[sig].forced_exact;
            needed.insert(sig, if scope.exact { scope.size } else { below });
        }
        // Alloy keeps the spare atoms of an exact, concrete signature out of all its children once one is `var`.
        let is_alloy = self.model.is_alloy && !self.model.has_transitions();
        for (&sig, children) in self.children.iter().filter(|_| is_alloy) {
            let has_var_child = children.iter().any(|&child| self.model[child].is_var);
            if has_var_child && self.known[&sig].exact && !self.model[sig].is_abstract {
                for child in children {
                    self.known
                        .entry(*child)
                        .and_modify(|scope| scope.size = needed[child]);
                }
            }
        }
        Ok(self.known)
    }

    fn total(
        &self,
        parent: SigId,
        mut sizes: impl Iterator<Item = u32>,
    ) -> Result<u32, Diagnostic> {
        sizes.try_fold(0, u32::checked_add).ok_or_else(|| {
            let name = &self.model[parent].name;
            Diagnostic::error(
                self.command,
                format!("the children of `{name}` have more than {} atoms", u32::MAX),
            )
        })
    }

    fn missing(&self, sig: SigId) -> Diagnostic {
        let sig = &self.model[sig];
        Diagnostic::error(
            self.command,
            format!("this command gives no scope for `{}`", sig.name),
        )
        .with_label(sig.span, "declared here")
        .with_help(format!(
            "add `3 {}` to the list, or start it with `for 3 but` to cover the others",
            sig.name
        ))
    }
}
