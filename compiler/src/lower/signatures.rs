//! Signatures: the atoms that each may hold within the scope, and the rules of the hierarchy.

use invar_ir::{NodeId, Role};
use itertools::Itertools;
use smallvec::SmallVec;

use super::lowerer::{Lowerer, Memo};
use super::value::{AtomId, Val};
use crate::instance::Atom;
use crate::model::{
    BinaryOp, Expr, ExprKind, FieldId, GlobalId, GlobalKind, Mult, SigId, SigKind, Stored,
};
use crate::scope::{self, SigScope};

#[derive(Clone, Default)]
pub struct SigBounds {
    /// The atoms that it always holds.
    lower: Vec<AtomId>,
    /// The atoms that it may hold, those of `lower` included.
    upper: Vec<AtomId>,
}

impl Lowerer<'_> {
    /// Infers the scope, and gives a value to everything that a state holds.
    pub fn declare_all(&mut self) {
        let (model, command) = (self.model, self.command);
        let overall = command
            .scope
            .overall
            .as_ref()
            .map(|size| self.quantity(size, "a scope"));
        let sizes: Vec<u32> = command
            .scope
            .entries
            .iter()
            .map(|entry| self.quantity(&entry.size, "a scope"))
            .collect();
        match scope::infer(model, command, overall, &sizes) {
            Ok(scope) => self.world.scope = scope,
            Err(error) => self.report(error),
        }
        if self.has_failed() {
            return;
        }
        self.storage.has_scope = true;
        let padding = (0..)
            .map(|number| format!("String{number}").into())
            .filter(|text| !command.strings.contains(text));
        let count = command
            .strings
            .len()
            .max(self.world.scope.strings.unwrap_or(0) as usize);
        self.world.strings = command
            .strings
            .iter()
            .cloned()
            .chain(padding)
            .take(count)
            .collect();
        for root in SigId::all(model).filter(|&sig| matches!(model[sig].kind, SigKind::TopLevel)) {
            self.allocate(root, root, &mut 0);
            self.share_spare_atoms(root);
        }
        model
            .facts
            .iter()
            .for_each(|fact| self.fix_orders(&fact.body));
        let globals = GlobalId::all(model)
            .filter(|&id| !matches!(model[id].kind, GlobalKind::Defined(_)))
            .map(Stored::Global);
        let fields = FieldId::all(model)
            .filter(|&id| model[id].bound.mult != Mult::Exactly)
            .map(Stored::Field);
        for stored in SigId::all(model)
            .map(Stored::Sig)
            .chain(fields)
            .chain(globals)
        {
            if !self.has_failed() {
                self.stored(stored);
            }
        }
    }

    fn scope_of(&self, sig: SigId) -> SigScope {
        self.world
            .scope
            .sigs
            .get(&sig)
            .copied()
            .unwrap_or(SigScope {
                size: 0,
                exact: false,
            })
    }

    /// Gives atoms of their own to `sig`, if it is exact or a root, and to its exact descendants.
    fn allocate(&mut self, sig: SigId, root: SigId, used: &mut u32) {
        let (model, scope) = (self.model, self.scope_of(sig));
        let mut lower = Vec::new();
        for child in model.children(sig) {
            self.allocate(child, root, used);
            lower.extend(&self.storage.bounds[&child].lower);
        }
        let count = if scope.exact || sig == root {
            scope.size.saturating_sub(lower.len() as u32)
        } else {
            0
        };
        let count = if self.at(model[sig].span, |this| this.allows(count.into())) {
            count
        } else {
            0
        };
        let own: Vec<AtomId> = (*used..*used + count)
            .map(|index| self.atoms.id(Atom::Object { root, index }))
            .collect();
        *used += count;
        let upper = [&lower[..], &own].concat();
        self.storage.bounds.insert(
            sig,
            SigBounds {
                lower: if scope.exact { upper.clone() } else { lower },
                upper,
            },
        );
        self.storage.classes.extend((own.len() > 1).then_some(own));
    }

    /// Lets each child with room to spare have the atoms that no child is sure to have.
    fn share_spare_atoms(&mut self, sig: SigId) {
        let children = self.model.children(sig).collect_vec();
        let bounds = &self.storage.bounds;
        let taken: rustc_hash::FxHashSet<AtomId> = children
            .iter()
            .flat_map(|child| &bounds[child].lower)
            .copied()
            .collect();
        let spare = bounds[&sig]
            .upper
            .iter()
            .copied()
            .filter(|atom| !taken.contains(atom))
            .collect_vec();
        for child in children {
            let size = self.scope_of(child).size as usize;
            if let Some(bounds) = self
                .storage
                .bounds
                .get_mut(&child)
                .filter(|bounds| size > bounds.lower.len())
            {
                bounds.upper.extend(&spare);
            }
            self.share_spare_atoms(child);
        }
    }

    /// Where a fact orders a signature whose atoms are interchangeable, or an enum, picks the order.
    fn fix_orders(&mut self, fact: &Expr) {
        let model = self.model;
        let field_of_one_sig = |expr: &Expr| match &*expr.kind {
            ExprKind::Binary(BinaryOp::Join, owner, field) => match (&*owner.kind, &*field.kind) {
                (&ExprKind::Stored(Stored::Sig(sig)), &ExprKind::Stored(Stored::Field(field))) => {
                    (model[field].sig == sig
                        && model[sig].mult == Mult::One
                        && !model[sig].is_var
                        && !model[field].is_var)
                        .then_some(field)
                }
                _ => None,
            },
            _ => None,
        };
        match &*fact.kind {
            ExprKind::And(parts) => parts.iter().for_each(|part| self.fix_orders(part)),
            ExprKind::TotalOrder {
                elements,
                first,
                next,
            } => {
                if let (&ExprKind::Stored(Stored::Sig(sig)), Some(first), Some(next)) = (
                    &*elements.kind,
                    field_of_one_sig(first),
                    field_of_one_sig(next),
                ) {
                    self.fix_order(sig, first, next);
                }
            }
            _ => {}
        }
    }

    fn fix_order(&mut self, sig: SigId, first: FieldId, next: FieldId) -> Option<()> {
        let model = self.model;
        let atoms = match model[sig].kind {
            SigKind::Matrix(_) => self.cells(sig).to_vec(),
            _ => self
                .storage
                .bounds
                .get(&sig)
                .filter(|bounds| bounds.lower.len() == bounds.upper.len())?
                .lower
                .clone(),
        };
        let &[owner] = &self.storage.bounds.get(&model[first].sig)?.lower[..] else {
            return None;
        };
        if !(model[sig].is_enum
            || matches!(model[sig].kind, SigKind::Matrix(_))
            || atoms.len() <= 1)
        {
            let class = self
                .storage
                .classes
                .iter()
                .position(|class| *class == atoms)?;
            self.storage.classes.remove(class);
        }
        let firsts = atoms
            .first()
            .map(|&atom| (SmallVec::from([owner, atom]), NodeId::TRUE));
        let nexts = atoms
            .windows(2)
            .map(|pair| (SmallVec::from([owner, pair[0], pair[1]]), NodeId::TRUE));
        for (field, arity, entries) in [
            (first, 2, firsts.into_iter().collect()),
            (next, 3, nexts.collect()),
        ] {
            let value = self.relation(arity, entries);
            self.storage.values.insert(Stored::Field(field), value);
        }
        Some(())
    }

    pub fn declare_sig(&mut self, id: SigId) -> Val {
        let (sig, stored) = (&self.model[id], Stored::Sig(id));
        let (value, mut parts) = match &sig.kind {
            SigKind::Matrix(_) => {
                let cells = self.cells(id).to_vec();
                (self.known_set(cells), Vec::new())
            }
            SigKind::Subset {
                parents,
                exact: true,
            } => (self.eval(parents), Vec::new()),
            SigKind::Subset {
                parents,
                exact: false,
            } => {
                let parents = self.eval(parents);
                let value = self.stored_set(id, &parents);
                let inside = self.subset(&value, &parents);
                (value, vec![inside])
            }
            _ if !self.storage.has_scope => {
                self.fail(format!("a scope cannot depend on `{}`", sig.name));
                (self.empty(1), Vec::new())
            }
            SigKind::TopLevel | SigKind::Extends(_) => self.declare_primitive(id),
        };
        parts.push(self.has_multiplicity(&value, sig.mult));
        self.declaration_rule(stored, parts);
        value
    }

    fn stored_set(&mut self, id: SigId, upper: &Val) -> Val {
        let layout = self.set_layout(&self.model[id].name, upper, self.role_of(Stored::Sig(id)));
        let value = self.layout_value(&layout);
        self.storage.layouts.insert(Stored::Sig(id), layout);
        value
    }

    /// The value of a top-level or extending signature, and what it must satisfy.
    fn declare_primitive(&mut self, id: SigId) -> (Val, Vec<NodeId>) {
        let (model, SigBounds { lower, upper }) = (self.model, self.storage.bounds[&id].clone());
        let children = model
            .children(id)
            .map(|child| self.stored(Stored::Sig(child)))
            .collect_vec();
        let has_var_child = model.children(id).any(|child| model[child].is_var);
        let is_covered = model[id].is_abstract && !children.is_empty();
        let (in_children, lower, upper) = (
            self.union_of(1, &children),
            self.known_set(lower),
            self.known_set(upper),
        );
        let value = if model[id].is_var {
            self.stored_set(id, &upper)
        } else if is_covered && !has_var_child {
            self.union(&lower, &in_children)
        } else {
            let open = self.binary(BinaryOp::Difference, &upper, &lower);
            let chosen = self.stored_set(id, &open);
            self.union(&lower, &chosen)
        };
        let mut parts = vec![
            self.subset(&lower, &value),
            self.subset(&in_children, &value),
            self.are_disjoint(&children),
        ];
        parts.extend(is_covered.then(|| self.subset(&value, &in_children)));
        // In Alloy an atom never moves from one child to another, or to none.
        let keeps_atoms = !model.has_transitions();
        if has_var_child && keeps_atoms {
            let remainder = self.binary(BinaryOp::Difference, &value, &in_children);
            let ever = children
                .iter()
                .chain((!is_covered).then_some(&remainder))
                .map(|part| self.ever_holding(id, part, &mut parts))
                .collect_vec();
            parts.push(self.are_disjoint(&ever));
        }
        let size = self.scope_of(id).size;
        if self.matrix(&value).entries.len() > size as usize {
            let counted = if model[id].is_var && keeps_atoms {
                self.ever_holding(id, &value, &mut parts)
            } else {
                value.clone()
            };
            let (count, limit) = (self.size(&counted), self.g.int(size.into()));
            let fits = self.g.le(count, limit);
            self.rule(
                self.command.span,
                format!("the scope of {size} for `{}`", model[id].name),
                vec![fits],
            );
        }
        (value, parts)
    }

    /// A constant set that holds every atom that `value` ever holds.
    fn ever_holding(&mut self, id: SigId, value: &Val, parts: &mut Vec<NodeId>) -> Val {
        let layout = self.set_layout(
            &format!("ever in {}", self.model[id].name),
            value,
            Role::Constant,
        );
        let ever = self.layout_value(&layout);
        self.storage.hidden.push(layout);
        parts.push(self.subset(value, &ever));
        ever
    }

    fn are_disjoint(&mut self, sets: &[Val]) -> NodeId {
        let memberships = sets
            .iter()
            .flat_map(|set| self.matrix(set).entries.clone())
            .sorted_unstable()
            .collect_vec();
        let once = memberships
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| self.g.at_most_one(same.iter().map(|entry| entry.1)))
            .collect_vec();
        self.g.and(once)
    }

    pub fn strings(&mut self) -> Val {
        let atoms = self
            .world
            .strings
            .iter()
            .map(|text| self.atoms.id(Atom::Str(text.clone())))
            .collect_vec();
        self.known_set(atoms)
    }

    pub fn univ(&mut self) -> Val {
        self.remembered(Memo::Univ, |this| {
            let model = this.model;
            let roots = SigId::all(model)
                .filter(|&sig| matches!(model[sig].kind, SigKind::TopLevel | SigKind::Matrix(_)));
            let mut parts = roots.map(|sig| this.stored(Stored::Sig(sig))).collect_vec();
            parts.extend([this.ints(), this.strings()]);
            this.union_of(1, &parts)
        })
    }
}
