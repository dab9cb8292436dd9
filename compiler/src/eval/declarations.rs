//! Whether a state obeys the declarations: the signature hierarchy, scopes, bounds and multiplicities.

use rustc_hash::FxHashMap;

use super::atoms::Id;
use super::domain::{Domain, SlotVisitor, allows};
use super::env::{At, Env};
use super::path::{Path, Time};
use super::region::Region;
use super::rel::Rel;
use super::traits::Traits;
use super::{Eval, Evaluator};
use crate::model::{Mult, SigId, SigKind, Stored};

/// A declaration that does not hold, and how: the words follow its name.
pub type Breach = (Stored, &'static str);

impl<'m> Evaluator<'m> {
    /// The first declaration that the state at `time` breaks, given that the one before broke none.
    pub(super) fn breach(&self, path: &Path, time: Time) -> Eval<Option<Breach>> {
        let at = At {
            path,
            time,
            env: &Env::default(),
        };
        for stored in self.stored_names() {
            if (time == 0 || self.may_newly_break(stored, at)?)
                && let Some(how) = self.breach_of(stored, at)?
            {
                return Ok(Some((stored, how)));
            }
        }
        Ok(None)
    }

    fn may_newly_break(&self, stored: Stored, at: At<'_, 'm>) -> Eval<bool> {
        let changed =
            |stored| Ok(self.read(stored, at)? != self.read(stored, at.when(at.time - 1))?);
        let moves = |expr| {
            self.info(expr)
                .traits
                .intersects(Traits::STATE | Traits::TEMPORAL)
        };
        let bound_moves = self
            .model
            .bound(stored)
            .is_some_and(|bound| bound.shape.exprs().into_iter().any(moves));
        Ok(match stored {
            Stored::Sig(_) => self.has_changing_sigs,
            Stored::Field(id) => {
                bound_moves || changed(stored)? || changed(Stored::Sig(self.model[id].sig))?
            }
            Stored::Global(_) => bound_moves || changed(stored)?,
        })
    }

    pub(super) fn breach_of(&self, stored: Stored, at: At<'_, 'm>) -> Eval<Option<&'static str>> {
        if let Stored::Sig(sig) = stored {
            return self.breach_of_sig(sig, at);
        }
        let value = self.read(stored, at)?;
        let (mut fits, mut rows) = (true, 0);
        self.declared(stored, at, &mut |owner, domain| {
            let own = if owner.is_empty() {
                value.clone()
            } else {
                value.after(owner)
            };
            rows += own.len();
            fits &= domain.admits(&self.atoms, &own);
            self.tick(1)
        })?;
        Ok((!fits || rows != value.len()).then_some("breaks its declaration"))
    }

    /// Visits the domain of a name; for a field, that of each atom which has it.
    pub(super) fn declared(
        &self,
        stored: Stored,
        at: At<'_, 'm>,
        visit: &mut SlotVisitor,
    ) -> Eval<()> {
        match (stored, self.model.bound(stored)) {
            (Stored::Sig(sig), _) => visit(&[], &self.sig_domain(sig, at)?),
            (Stored::Field(id), Some(bound)) => {
                let field = &self.model[id];
                let depends = bound
                    .shape
                    .exprs()
                    .into_iter()
                    .any(|expr| self.info(expr).free.contains(&field.this));
                let mut shared = None;
                for &this in self.read(Stored::Sig(field.sig), at)?.cells() {
                    let domain = match shared.take() {
                        Some(domain) if !depends => domain,
                        _ => self.domain(
                            bound,
                            at.with(&self.bind(at.env, field.this, Rel::One(this))),
                        )?,
                    };
                    visit(&[this], &domain)?;
                    shared = Some(domain);
                }
                Ok(())
            }
            (_, bound) => bound.map_or(Ok(()), |bound| visit(&[], &*self.domain(bound, at)?)),
        }
    }

    /// All the atoms that a top-level signature may have.
    pub(super) fn supply(&self, root: SigId) -> Rel {
        let size = match self.model[root].kind {
            SigKind::Matrix(_) => self.sizes(root).iter().product(),
            _ => self
                .world
                .scope
                .sigs
                .get(&root)
                .map_or(0, |scope| scope.size),
        };
        Rel::set((0..size).map(|index| Id::object(root, index)))
    }

    fn sig_domain(&self, id: SigId, at: At<'_, 'm>) -> Eval<Domain> {
        let sig = &self.model.sigs[id.index()];
        let (exact, rows) = match &sig.kind {
            SigKind::TopLevel => (false, Region::Listed(self.supply(id))),
            SigKind::Matrix(_) => (true, Region::Listed(self.supply(id))),
            SigKind::Extends(parent) => {
                (false, Region::Listed(self.read(Stored::Sig(*parent), at)?))
            }
            SigKind::Subset {
                parents,
                exact: true,
            } => (true, Region::Listed(self.value(parents, at)?)),
            SigKind::Subset { parents, .. } => (false, self.region(parents, at)?),
        };
        Ok(Domain::flat(
            if exact { Mult::Exactly } else { sig.mult },
            1,
            rows,
        ))
    }

    fn breach_of_sig(&self, id: SigId, at: At<'_, 'm>) -> Eval<Option<&'static str>> {
        let sig = &self.model[id];
        let atoms = self.read(Stored::Sig(id), at)?;
        if !allows(sig.mult, atoms.len()) {
            return Ok(Some("breaks its multiplicity"));
        }
        if !self.sig_domain(id, at)?.admits(&self.atoms, &atoms) {
            return Ok(Some("does not have the atoms that it is declared to have"));
        }
        if let Some(scope) = self.world.scope.sigs.get(&id)
            && (atoms.len() > scope.size as usize
                || (scope.exact && !sig.is_var && atoms.len() < scope.size as usize))
        {
            return Ok(Some("breaks its scope"));
        }
        let mut inherited = Vec::new();
        for &child in &self.children[id.index()] {
            inherited.extend(self.read(Stored::Sig(child), at)?.cells());
        }
        let count = inherited.len();
        Ok(if Rel::set(inherited).len() < count {
            Some("has extensions that share an atom")
        } else if sig.is_abstract && !self.children[id.index()].is_empty() && count < atoms.len() {
            Some("is abstract, but has an atom of its own")
        } else {
            None
        })
    }

    /// Whether an atom could move between signatures, which Alloy's style forbids and no one state shows.
    pub(super) fn has_changing_hierarchy(&self) -> bool {
        !self.has_transitions
            && self
                .model
                .sigs
                .iter()
                .any(|sig| sig.is_var && matches!(sig.kind, SigKind::Extends(_)))
    }

    /// A signature that gains an atom which was in another before.
    pub(super) fn migration(&self, path: &Path) -> Option<Stored> {
        if !self.has_changing_hierarchy() {
            return None;
        }
        let mut homes = FxHashMap::default();
        for state in &path.states {
            let atoms = |sig: SigId| {
                state.values[self.slot(Stored::Sig(sig))]
                    .clone()
                    .unwrap_or(Rel::Empty)
            };
            for sig in SigId::all(self.model)
                .filter(|&sig| !matches!(self.model[sig].kind, SigKind::Subset { .. }))
            {
                let own = self.children[sig.index()]
                    .iter()
                    .fold(atoms(sig), |own, &child| own.difference(&atoms(child)));
                if own
                    .cells()
                    .iter()
                    .any(|&atom| *homes.entry(atom).or_insert(sig) != sig)
                {
                    return Some(Stored::Sig(sig));
                }
            }
        }
        None
    }
}
