//! How a declared relation is held in IR variables: one code, or a table of codes.

use std::sync::Arc;

use invar_ir::{NodeId, Role, Sort, Var, VarId};
use itertools::Itertools;

use super::codec::{Codec, Encoded};
use super::limits::{Form, Limits};
use super::lowerer::Lowerer;
use super::value::{Key, Table, Val, cell_count, cell_keys};
use crate::model::Mult;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Empty unless the relation is a function to at most one atom.
    pub keys: Vec<Key>,
    pub codec: Arc<Codec>,
    /// One for each word of the codec; arrays if there are keys.
    pub vars: Vec<VarId>,
}

/// The limits of a function: the sets that its keys come from, and the set of its values.
struct Function {
    keys: Vec<Val>,
    values: Val,
    is_total: bool,
}

impl Layout {
    /// Whether each word is just the number that it stands for.
    pub fn is_plain(&self) -> bool {
        matches!(*self.codec, Codec::Number { missing: None, .. })
    }
}

impl Lowerer<'_> {
    fn as_function(&mut self, limits: &Limits) -> Option<Function> {
        match &limits.form {
            Form::Within(values) => (values.arity() == 1
                && matches!(limits.mult, Mult::One | Mult::Lone))
            .then(|| Function {
                keys: Vec::new(),
                values: values.clone(),
                is_total: limits.mult == Mult::One,
            }),
            Form::Arrow { left, right, .. } => {
                let mut function = self.as_function(right)?;

                function.keys.insert(0, self.whole(left));
                Some(function)
            }
        }
    }

    /// A layout for a relation that conforms to any of `alternatives`, which have one shape, if that
    /// is the shape of a function. With `owners`, it is a field: each owner has such a relation.
    pub fn function_layout(
        &mut self,
        name: &str,
        owners: Option<&Val>,
        alternatives: &[Limits],
        role: Role,
    ) -> Option<Layout> {
        let functions: Vec<Function> = alternatives
            .iter()
            .unique()
            .map(|limits| self.as_function(limits))
            .collect::<Option<_>>()?;
        let first = functions.first()?;
        let mut is_total =
            functions.len() == 1 || functions.iter().all(|function| function.keys == first.keys);
        let mut keys = Vec::new();
        let sources = (0..first.keys.len()).map(|at| {
            functions
                .iter()
                .map(|function| function.keys[at].clone())
                .collect::<Vec<_>>()
        });
        for sets in owners
            .map(|owners| vec![owners.clone()])
            .into_iter()
            .chain(sources)
        {
            if self
                .span_of(&sets[0])
                .is_some_and(|span| !span.is_bounded())
                && sets.iter().all_equal()
            {
                keys.push(Key::Unbounded(sets[0].clone()));
                continue;
            }
            let source = self.union_of(sets[0].arity(), &sets);
            let columns: Vec<Key> = (0..source.arity())
                .map(|column| Key::Finite(self.column_domain(&source, column)))
                .collect();
            is_total &= self.is_known(&source)
                && self.matrix(&source).entries.len() == cell_count(&columns);
            keys.extend(columns);
        }
        if keys.iter().any(|key| matches!(key, Key::Unbounded(_))) {
            if keys.len() > 1 {
                self.fail("a function on a range without a bound can have only that one index");
                return None;
            }
        } else if cell_count(&keys) == 0 || !self.allows(cell_count(&keys) as u128) {
            return None;
        }
        let values: Vec<Val> = functions
            .iter()
            .map(|function| function.values.clone())
            .unique()
            .collect();
        let mut codec = self.scalar_codec(&values, !(is_total && first.is_total));
        if keys.is_empty() {
            codec = self.with_coordinates(codec);
        }
        Some(self.new_layout(name, keys, codec, role))
    }

    /// A layout with a bit for each tuple of `upper`.
    pub fn set_layout(&mut self, name: &str, upper: &Val, role: Role) -> Layout {
        let codec = self.set_codec(upper);
        self.new_layout(name, Vec::new(), codec, role)
    }

    pub fn new_layout(&mut self, name: &str, keys: Vec<Key>, codec: Codec, role: Role) -> Layout {
        let array_len = match keys[..] {
            [] => None,
            [Key::Unbounded(_)] => Some(None),
            _ => Some(Some(cell_count(&keys) as u32)),
        };
        let words = codec.words();
        let vars = words.iter().enumerate().map(|(at, &(element, range))| {
            let name = if words.len() == 1 {
                name.to_string()
            } else {
                format!("{name}.{at}")
            };
            self.g.declare(Var {
                name,
                sort: array_len.map_or(element.into(), |len| Sort::Array { element, len }),
                range,
                role,
            })
        });
        Layout {
            vars: vars.collect(),
            keys,
            codec: codec.into(),
        }
    }

    /// A layout for whatever conforms to `limits`.
    pub fn layout_for(&mut self, name: &str, limits: &Limits, role: Role) -> Layout {
        self.function_layout(name, None, std::slice::from_ref(limits), role)
            .unwrap_or_else(|| {
                let whole = self.whole(limits);
                self.set_layout(name, &whole, role)
            })
    }

    /// New variables that can hold whatever conforms to `limits`, and their value.
    pub fn fresh(&mut self, name: &str, limits: &Limits, role: Role) -> (Layout, Val) {
        let layout = self.layout_for(name, limits, role);
        let value = self.layout_value(&layout);
        (layout, value)
    }

    pub fn layout_words(&mut self, layout: &Layout) -> Vec<NodeId> {
        layout.vars.iter().map(|&var| self.g.var(var)).collect()
    }

    pub fn layout_value(&mut self, layout: &Layout) -> Val {
        let words = self.layout_words(layout);
        self.value_in(layout, words)
    }

    /// What `words` stand for in this layout.
    pub fn value_in(&mut self, layout: &Layout, words: Vec<NodeId>) -> Val {
        if layout.keys.is_empty() {
            return self.decode(&layout.codec, &words);
        }
        let table = Table {
            keys: layout.keys.clone(),
            codec: layout.codec.clone(),
            arrays: words,
            offset: self.g.int(0),
            guard: NodeId::TRUE,
        };
        Val::Table(Arc::new(table))
    }

    /// Whether the layout's variables hold codes of values.
    pub fn holds_codes(&mut self, layout: &Layout) -> NodeId {
        let words = self.layout_words(layout);
        if layout.keys.is_empty() {
            return self.is_code(&layout.codec, &words);
        }
        let cells = if words.len() > 1 {
            cell_count(&layout.keys) as u32
        } else {
            0
        };
        let valid: Vec<NodeId> = (0..cells)
            .map(|cell| {
                let words: Vec<NodeId> = words
                    .iter()
                    .map(|&array| self.g.read_at(array, cell))
                    .collect();
                self.is_code(&layout.codec, &words)
            })
            .collect();
        self.g.and(valid)
    }

    /// The code of a whole value.
    /// Only the cells whose keys start with `prefix` must fit.
    pub fn encode_layout(&mut self, layout: &Layout, prefix: &[Val], value: &Val) -> Encoded {
        if layout.keys.is_empty() {
            return self.encode(&layout.codec, value);
        }
        if let Val::Table(table) = value
            && (&table.keys, &table.codec) == (&layout.keys, &layout.codec)
            && (self.is_whole(table)
                || matches!(table.keys[0], Key::Unbounded(_)) && table.guard == NodeId::TRUE)
        {
            return Encoded {
                words: table.arrays.clone(),
                fits: NodeId::TRUE,
            };
        }
        let cells: Vec<Encoded> = cell_keys(&layout.keys)
            .map(|key| {
                let content = self.row(value, &key);
                let mut cell = self.encode(&layout.codec, &content);
                for (wanted, &atom) in prefix.iter().zip(&key) {
                    let is_meant = self.holds_atom(wanted, atom);
                    cell.fits = self.g.implies(is_meant, cell.fits);
                }
                cell
            })
            .collect();
        if cells.is_empty() {
            self.fail("a function on a range without a bound can only be set cell by cell");
            return Encoded {
                words: self.layout_words(layout),
                fits: NodeId::FALSE,
            };
        }
        let words = (0..layout.vars.len())
            .map(|at| {
                self.g
                    .array(&cells.iter().map(|cell| cell.words[at]).collect::<Vec<_>>())
            })
            .collect();
        let extra = self.has_other_keys(value, &layout.keys);
        let fits = self.g.and(cells.iter().map(|cell| cell.fits));
        Encoded {
            words,
            fits: self.g.and_not(fits, extra),
        }
    }
}
