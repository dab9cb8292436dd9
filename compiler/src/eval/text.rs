//! What atoms are called, and relations as text.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::instance::{Atom, Relation, Trace, World};
use crate::model::{Model, Mult, SigId, SigKind, Stored};

/// The names of one trace's atoms: `Root` for a `one sig`, `File$0` after the narrowest signature
/// otherwise, `Square[1, 2]` for a cell and `Pos[a, b]` for a record.
pub struct Names<'m> {
    model: &'m Model,
    world: Arc<World>,
    objects: FxHashMap<Atom, (String, SigId)>,
    sig_names: Vec<&'m str>,
}

impl<'m> Names<'m> {
    pub fn new(model: &'m Model, trace: &Trace) -> Self {
        let parent = |&sig: &SigId| {
            if let SigKind::Extends(parent) = model[sig].kind {
                Some(parent)
            } else {
                None
            }
        };
        let sigs = SigId::all(model)
            .filter(|&sig| matches!(model[sig].kind, SigKind::TopLevel | SigKind::Extends(_)));
        let sig_names = short_names(model);
        let mut objects = FxHashMap::default();
        for sig in sigs.sorted_by_key(|&sig| {
            std::cmp::Reverse(std::iter::successors(Some(sig), parent).count())
        }) {
            let states = trace
                .states
                .iter()
                .take(if model[sig].is_var { usize::MAX } else { 1 });
            let atoms = states
                .filter_map(|state| state.get(&Stored::Sig(sig)))
                .flat_map(|atoms| atoms.iter())
                .flatten();
            let own = atoms
                .filter(|atom| !objects.contains_key(*atom))
                .sorted()
                .dedup()
                .collect_vec();
            let name = sig_names[sig.index()];
            let is_single = own.len() == 1 && model[sig].mult == Mult::One;
            for (number, atom) in own.into_iter().enumerate() {
                objects.insert(
                    atom.clone(),
                    (
                        if is_single {
                            name.to_owned()
                        } else {
                            format!("{name}${number}")
                        },
                        sig,
                    ),
                );
            }
        }
        Self {
            model,
            world: trace.world.clone(),
            objects,
            sig_names,
        }
    }

    /// Each atom that is named after a signature, with its name and that signature.
    pub fn objects(&self) -> impl Iterator<Item = (&Atom, &str, SigId)> {
        self.objects
            .iter()
            .map(|(atom, (name, sig))| (atom, name.as_str(), *sig))
            .sorted()
    }

    pub fn atom(&self, atom: &Atom) -> String {
        match atom {
            Atom::Int(value) => value.to_string(),
            Atom::Bool(value) => value.to_string(),
            Atom::Str(text) => format!("{text:?}"),
            Atom::Record(record, fields) => {
                format!(
                    "{}[{}]",
                    self.model[*record].name,
                    fields.iter().map(|field| self.relation(field)).join(", ")
                )
            }
            Atom::Object { root, index } => {
                match (self.objects.get(atom), self.world.grids.get(root)) {
                    (Some((name, _)), _) => name.clone(),
                    (_, Some(grid)) => {
                        let coordinate = |axis: usize| {
                            index / grid.sizes[axis + 1..].iter().product::<u32>()
                                % grid.sizes[axis]
                        };
                        format!(
                            "{}[{}]",
                            self.sig_names[root.index()],
                            (0..grid.sizes.len()).map(coordinate).join(", ")
                        )
                    }
                    _ => format!("{}${index}", self.sig_names[root.index()]),
                }
            }
        }
    }

    pub fn tuple(&self, tuple: &[Atom]) -> String {
        tuple.iter().map(|atom| self.atom(atom)).join("->")
    }

    /// `none`, one tuple, or `{a->b, c->d}`.
    pub fn relation(&self, relation: &Relation) -> String {
        self.abridged(relation, usize::MAX)
    }

    /// As [`Self::relation`], showing at most `limit` tuples.
    pub fn abridged(&self, relation: &Relation, limit: usize) -> String {
        let shown = relation
            .iter()
            .take(limit)
            .map(|tuple| self.tuple(tuple))
            .join(", ");
        match relation.len() {
            0 => "none".into(),
            1 => shown,
            count if count > limit => format!("{{{shown}, and {} more}}", count - limit),
            _ => format!("{{{shown}}}"),
        }
    }
}

/// A signature's name, without its module unless another signature needs telling apart.
fn short_names(model: &Model) -> Vec<&str> {
    fn bare(name: &str) -> &str {
        name.rsplit_once('/').map_or(name, |(_, bare)| bare)
    }
    let names = || model.sigs.iter().map(|sig| &sig.name[..]);
    let counts = names().map(bare).counts();
    names()
        .map(|name| {
            if counts[bare(name)] == 1 {
                bare(name)
            } else {
                name
            }
        })
        .collect()
}
