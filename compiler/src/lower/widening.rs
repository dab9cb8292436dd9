//! Variables with more room than was declared, so that a body can be read with a value that is out of
//! range in its place. Their words stand in for the declared ones only while a fault is worked out.

use std::collections::BTreeMap;

use invar_ir::{Element, Interval, Mentions, NodeId, Rewriter, Role, StepView};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::body::{Content, Write};
use super::codec::{Codec, Encoded};
use super::layout::Layout;
use super::lowerer::Lowerer;
use super::value::{Key, Val};
use super::writes::Effect;
use crate::model::{Mult, Stored};

/// The layouts that replace the declared ones.
pub type Wider = BTreeMap<Stored, Layout>;

/// Whether `room` has many times the values of each of `last`, which no copy or short sum gives.
pub fn outgrows(room: &Layout, last: &Wider) -> bool {
    let size = |layout: &Layout| {
        let words = layout.codec.words().into_iter();
        let sizes = words.map(|(element, range)| match element {
            // About as many as the sum of the set has.
            Element::Bits(width) => u128::from(width).pow(2),
            _ => range.size(),
        });
        sizes.fold(0, u128::saturating_add)
    };
    size(room) / 4 > last.values().map(size).fold(64, u128::max)
}

#[derive(Default)]
pub struct Widening {
    /// Tells the choices of layouts apart. It is 0 for the declared ones.
    pub id: u32,
    ids: FxHashMap<Wider, u32>,
    /// The most tuples that a relation has had with the declared layouts.
    largest_relation: u128,
    /// The declared layout and value of each variable that has a wider one now.
    pub declared: BTreeMap<Stored, (Layout, Val)>,
    /// The words of each wider layout, in terms of the declared ones.
    words: FxHashMap<Layout, Vec<NodeId>>,
    layouts: FxHashMap<(Stored, Vec<Key>, Codec), Layout>,
}

impl Widening {
    /// Whether a relation of this size is in proportion to the model. One that only room makes so
    /// large would cost every run its time, though few ever go out of range.
    pub fn affords(&mut self, tuples: u128) -> bool {
        if self.id == 0 {
            self.largest_relation = self.largest_relation.max(tuples);
        }
        tuples / 16 <= self.largest_relation.max(1 << 10)
    }
}

impl Lowerer<'_> {
    /// Runs `body` with the variables in `wider` held that way, and the others as declared.
    pub fn widened<T>(&mut self, wider: Wider, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.widen(wider);
        let result = body(self);
        self.widen(outer);
        result
    }

    /// Gives the layouts that were in place.
    fn widen(&mut self, wider: Wider) -> Wider {
        let mut outer = Wider::new();
        for (variable, (layout, value)) in std::mem::take(&mut self.widening.declared) {
            self.storage.values.insert(variable, value);
            outer.extend(Some(variable).zip(self.storage.layouts.insert(variable, layout)));
        }
        for (&variable, layout) in &wider {
            let value = self.layout_value(layout);
            let layout = self.storage.layouts.insert(variable, layout.clone());
            let declared = layout.zip(self.storage.values.insert(variable, value));
            self.widening.declared.extend(Some(variable).zip(declared));
        }
        let next = self.widening.ids.len() as u32 + 1;
        self.widening.id = match wider.is_empty() {
            true => 0,
            false => *self.widening.ids.entry(wider).or_insert(next),
        };
        outer
    }

    /// A layout that holds whatever the declared one does, and what `writes` put in `variable` too.
    pub fn room_for(&mut self, variable: Stored, writes: &[Write]) -> Layout {
        let layout = &self.storage.layouts[&variable].clone();
        let contents = writes.iter().filter_map(|write| {
            let value = match (&write.content, &write.place.element) {
                (Content::Assigned(value), _) | (_, Some(value)) => value,
                _ => return None,
            };
            Some((write.place.keys.clone(), value.clone()))
        });
        let contents = contents.collect_vec();
        let whole = self.layout_value(layout);
        let (keys, codec) = if !matches!(*layout.codec, Codec::Set { .. }) {
            let cells = contents
                .iter()
                .flat_map(|(keys, value)| self.cells_of(keys.clone(), value));
            let cells = cells.collect_vec();
            let keys = (0..layout.keys.len()).map(|at| {
                let Key::Finite(domain) = &layout.keys[at] else {
                    return layout.keys[at].clone();
                };
                let mut new = Vec::new();
                for (keys, _) in &cells {
                    new.extend(&self.column_domain(&keys[at], 0).atoms);
                }
                new.retain(|&atom| domain.position(atom).is_none());
                match new.is_empty() {
                    true => layout.keys[at].clone(),
                    false => Key::Finite(self.domain([&domain.atoms[..], &new].concat())),
                }
            });
            let keys = keys.collect_vec();
            let mut values = cells.into_iter().map(|cell| cell.1).collect_vec();
            let is_partial = |it: &(_, Val)| it.1.arity() > 1 && !matches!(it.1, Val::Table(_));
            let has_gaps = keys != layout.keys || contents.iter().any(is_partial);
            values.extend(has_gaps.then(|| self.empty(1)));
            values.push(match &whole {
                Val::Table(table) => self.table_cell(table, 0),
                _ => whole,
            });
            (keys, self.codec_holding(&values))
        } else {
            let mut parts = vec![whole];
            for (keys, value) in &contents {
                parts.push(self.under_keys(keys, value));
            }
            let upper = self.union_of(parts[0].arity(), &parts);
            (Vec::new(), self.set_codec(&upper))
        };
        let shape = (variable, keys, codec);
        if let Some(known) = self.widening.layouts.get(&shape) {
            return known.clone();
        }
        let name = self.model.name(variable);
        let wider = self.new_layout(name, shape.1.clone(), shape.2.clone(), Role::State);
        self.widening.layouts.insert(shape, wider.clone());
        wider
    }

    /// A codec for any one atom of `values`, or for none if one may be empty. The last is as declared.
    fn codec_holding(&mut self, values: &[Val]) -> Codec {
        let optional = values.iter().any(|it| self.is_some(it) != NodeId::TRUE);
        let Some(&Val::Record { id, .. }) = values.last() else {
            let present = values.iter().filter(|value| !value.is_empty());
            let present = present.unique().cloned().collect_vec();
            let are_numbers = present
                .iter()
                .all(|it| self.span_of(it).is_some() || self.column_domain(it, 0).is_numeric);
            let Some(declared) = present
                .last()
                .and_then(|last| self.span_of(last))
                .filter(|_| are_numbers)
            else {
                return self.scalar_codec(&present, optional);
            };
            let spans = present.iter().filter_map(|value| {
                let number = self.extreme(value, true);
                self.span_of(&number)
            });
            let range = spans.fold(declared, Interval::hull);
            return Codec::Number {
                range,
                missing: None,
            }
            .optional_if(optional);
        };
        let model = self.model;
        let fields = model[id].fields.iter().enumerate().map(|(at, field)| {
            let own = values.iter().map(|value| self.record_field(id, at, value));
            let (own, arity) = (own.collect_vec(), field.bound.shape.arity().into());
            if arity == 1 && matches!(field.bound.mult, Mult::One | Mult::Lone) {
                return self.codec_holding(&own);
            }
            let upper = self.union_of(arity, &own);
            self.set_codec(&upper)
        });
        Codec::Record(id, fields.collect()).optional_if(optional)
    }

    /// Lets the declared words of a widened variable follow the wider ones, of which only `cells`
    /// change, if they are given.
    pub fn update_declared(
        &mut self,
        variable: Stored,
        cells: Option<Vec<NodeId>>,
        effect: &mut Effect,
    ) {
        let (declared, wider) = (
            self.widening.declared[&variable].0.clone(),
            self.storage.layouts[&variable].clone(),
        );
        let mut view = StepView::new(0, &effect.updates);
        let next = wider.vars.iter().map(|&var| {
            let next = self.g.next(var);
            view.apply(&mut self.g, next)
        });
        let next = next.collect_vec();
        let Encoded { words, fits } = match cells.filter(|_| declared.keys == wider.keys) {
            None => self.recoded(&wider, &next, &declared),
            Some(cells) => {
                let (mut words, mut fits) = (self.layout_words(&declared), Vec::new());
                for index in cells {
                    let index = view.apply(&mut self.g, index);
                    let cell = next
                        .iter()
                        .map(|&array| self.g.read(array, index))
                        .collect_vec();
                    let content = self.decode(&wider.codec, &cell);
                    let code = self.encode(&declared.codec, &content);
                    for (array, word) in words.iter_mut().zip(code.words) {
                        *array = self.g.write(*array, index, word);
                    }
                    fits.push(code.fits);
                }
                Encoded {
                    words,
                    fits: self.g.and(fits),
                }
            }
        };
        effect.updates.extend(declared.vars.into_iter().zip(words));
        effect.fits_declared.push((variable, fits));
    }

    /// Replaces the words of the widened variables by what they are in terms of the declared ones.
    pub fn narrowing(&mut self) -> Rewriter {
        let mut rewriter = Rewriter::new(Mentions::STATE);
        for (variable, (declared, _)) in self.widening.declared.clone() {
            let wider = self.storage.layouts[&variable].clone();
            if !self.widening.words.contains_key(&wider) {
                let words = self.layout_words(&declared);
                let words = self.recoded(&declared, &words, &wider).words;
                self.widening.words.insert(wider.clone(), words);
            }
            for (&var, &value) in wider.vars.iter().zip(&self.widening.words[&wider]) {
                rewriter.replace(self.g.var(var), value);
            }
        }
        rewriter
    }

    /// The value that `words` have in the layout `from`, as words of `to`. Plain numbers are passed
    /// on as they are, and taken to fit.
    pub fn recoded(&mut self, from: &Layout, words: &[NodeId], to: &Layout) -> Encoded {
        if from.keys == to.keys && (from.codec == to.codec || from.is_plain() && to.is_plain()) {
            return Encoded {
                words: words.to_vec(),
                fits: NodeId::TRUE,
            };
        }
        let value = self.value_in(from, words.to_vec());
        self.encode_layout(to, &[], &value)
    }
}
