//! Carries out the writes of a transition's body, which gives the next state as a function of the
//! state and the inputs.
//!
//! Free contents are inputs. Writes are applied in turn, assignments last, and each then demands
//! that its place holds what it wrote: so two writes of one place must agree.

use invar_ir::{Element, NodeId, Op, Sort, Var, VarId};
use itertools::Itertools;

use super::body::{Body, Content, Write};
use super::codec::{Codec, Encoded};
use super::layout::Layout;
use super::lowerer::Lowerer;
use super::places::Place;
use super::value::{AtomId, Val, cell_keys};
use crate::model::Stored;

/// New words for part of a layout.
struct Patch {
    part: Part,
    condition: NodeId,
    words: Vec<NodeId>,
}

#[derive(Clone, Copy)]
enum Part {
    Whole,
    Cell(NodeId),
    /// The bits of this mask.
    Bits(NodeId),
}

#[derive(Clone)]
pub struct Effect {
    pub updates: Vec<(VarId, NodeId)>,
    /// For each write, whether its content has a code in its place.
    pub fits: Vec<NodeId>,
    /// For each write, whether its place has that code afterwards.
    pub kept: Vec<NodeId>,
    /// For each variable in a wider layout, whether its new value fits the declared one.
    pub fits_declared: Vec<(Stored, NodeId)>,
}

impl Lowerer<'_> {
    pub fn carry_out(&mut self, body: &mut Body) -> Effect {
        let mut writes = body.writes.clone();
        // A search would try every value of an input that an equation overwrites.
        for write in writes
            .iter_mut()
            .filter(|it| it.content.is_free() && !body.equations.is_empty())
        {
            let over = body
                .writes
                .iter()
                .filter(|it| !it.content.is_free() && it.place == write.place);
            let is_overwritten = self.g.or(over.map(|it| it.condition));
            write.condition = self.g.and_not(write.condition, is_overwritten);
        }
        let mut effect = Effect {
            updates: Vec::new(),
            fits: vec![NodeId::TRUE; writes.len()],
            kept: vec![NodeId::TRUE; writes.len()],
            fits_declared: Vec::new(),
        };
        let is_free = |write: &Write| write.content.is_free();
        let settled = std::mem::take(&mut body.settled);
        let is_settled = |write: &Write| {
            [write.condition, NodeId::TRUE]
                .iter()
                .any(|&condition| settled.contains(&(write.place.clone(), condition)))
        };
        let free = (0..writes.len())
            .filter(|&at| is_free(&writes[at]) && !is_settled(&writes[at]))
            .unique_by(|&at| (&writes[at].place, writes[at].condition));
        let ordered = free
            .chain((0..writes.len()).filter(|&at| !is_free(&writes[at])))
            .sorted_by_key(|&at| writes[at].place.variable)
            .collect_vec();
        let mut widened = Vec::new();
        for group in ordered.chunk_by(|&a, &b| writes[a].place.variable == writes[b].place.variable)
        {
            let variable = writes[group[0]].place.variable;
            let layout = self.storage.layouts[&variable].clone();
            let mut words = self.layout_words(&layout);
            let mut patches = Vec::new();
            for &at in group {
                let own = self.at(writes[at].span, |this| {
                    this.patches(&layout, &writes[at], &mut effect.fits[at], body)
                });
                let is_applied = self.is_applied(&writes[at], &writes[..at], body);
                own.iter()
                    .for_each(|patch| self.apply(patch, is_applied, &mut words));
                patches.push(own);
            }
            for (position, (&at, own)) in group.iter().zip(&patches).enumerate() {
                // Elements that are all put in, or all taken out, do not disturb each other.
                if let (Content::Member(is_added), Codec::Set { .. }) = (&writes[at].content, &*layout.codec)
                    && group[position..].iter().all(|&later| matches!(writes[later].content, Content::Member(too) if too == *is_added))
                {
                    continue;
                }
                let kept = own
                    .iter()
                    .map(|patch| self.is_kept(patch, &words))
                    .collect_vec();
                effect.kept[at] = self.g.and(kept);
                // No input can equal what an assignment set out of range.
                if is_free(&writes[at]) && !self.widening.declared.contains_key(&variable) {
                    body.pins
                        .push(self.g.implies(writes[at].condition, effect.kept[at]));
                }
            }
            if !matches!(*layout.codec, Codec::Set { .. })
                && group.iter().any(|&at| writes[at].place.element.is_some())
            {
                let frame = self.keeps_other_tuples(
                    variable,
                    &group.iter().map(|&at| &writes[at]).collect_vec(),
                );
                body.pins.push(frame);
            }
            effect
                .updates
                .extend(layout.vars.iter().copied().zip(words));
            if self.widening.declared.contains_key(&variable) {
                let cell = |patch: &Patch| match patch.part {
                    Part::Cell(index) => Some(index),
                    _ => None,
                };
                widened.push((
                    variable,
                    patches
                        .iter()
                        .flatten()
                        .map(cell)
                        .collect::<Option<Vec<_>>>(),
                ));
            }
        }
        self.resolve(&mut effect.updates, body);
        for (variable, cells) in widened {
            self.update_declared(variable, cells, &mut effect);
        }
        effect
            .updates
            .retain(|&(var, value)| self.g[value].op != Op::Var(var));
        effect
    }

    /// Whether `write` changes the words. With room, one that reads the next state may leave that to an
    /// `earlier` assignment of its place, since its own value may be the one that follows from it.
    fn is_applied(&mut self, write: &Write, earlier: &[Write], body: &mut Body) -> NodeId {
        let may_follow = self.widening.declared.contains_key(&write.place.variable)
            && matches!(&write.content, Content::Assigned(value) if self.looks_ahead(value));
        if !may_follow {
            return write.condition;
        }
        let (place, mut rivals) = (&write.place, Vec::new());
        for other in earlier.iter().filter(|it| {
            matches!(it.content, Content::Assigned(_))
                && it.place.variable == place.variable
                && it.place.keys.len() == place.keys.len()
        }) {
            let keys = other.place.keys.iter().zip(&place.keys);
            let same = keys.map(|(a, b)| self.meets(a, b)).collect_vec();
            rivals.push(self.g.and(same.into_iter().chain([other.condition])));
        }
        let has_rival = self.g.or(rivals);
        let has_rival = self.g.and([write.condition, has_rival]);
        if has_rival == NodeId::FALSE {
            return write.condition;
        }
        let follows = self.switch(body, "follow");
        let follows = self.g.and([follows, has_rival]);
        self.g.and_not(write.condition, follows)
    }

    fn apply(&mut self, patch: &Patch, condition: NodeId, words: &mut [NodeId]) {
        let condition = self.g.and([condition, patch.condition]);
        for (word, &new) in words.iter_mut().zip(&patch.words) {
            *word = match patch.part {
                Part::Whole => self.g.ite(condition, new, *word),
                Part::Cell(index) => self.write_if(condition, *word, index, new),
                Part::Bits(mask) => {
                    let others = self.g.bit_not(mask);
                    let kept = if new == mask {
                        *word
                    } else {
                        self.g.bitwise(Op::BitAnd, *word, others)
                    };
                    let changed = self.g.bitwise(Op::BitOr, kept, new);
                    self.g.ite(condition, changed, *word)
                }
            };
        }
    }

    /// Whether the final `words` still hold the patch.
    fn is_kept(&mut self, patch: &Patch, words: &[NodeId]) -> NodeId {
        let same = words.iter().zip(&patch.words).map(|(&word, &new)| {
            let there = match patch.part {
                Part::Whole => word,
                Part::Cell(index) => self.g.read(word, index),
                Part::Bits(mask) => self.g.bitwise(Op::BitAnd, word, mask),
            };
            self.g.eq(there, new)
        });
        let same = same.collect_vec();
        let same = self.g.and(same);
        self.g.implies(patch.condition, same)
    }

    /// Whether the place includes this tuple, or the cell with this key.
    pub fn covers(&mut self, place: &Place, tuple: &[AtomId]) -> NodeId {
        let mut parts = place
            .keys
            .iter()
            .zip(tuple)
            .map(|(key, &atom)| self.holds_atom(key, atom))
            .collect_vec();
        let rest = &tuple[place.keys.len()..];
        if let Some(element) = place.element.as_ref().filter(|_| !rest.is_empty()) {
            let starts = self.first_columns(element, rest.len());
            parts.push(self.holds_tuple(&starts, rest));
        }
        self.g.and(parts)
    }

    /// The parts of the layout that a place lies in, each with the formula that says whether it does.
    fn parts(&mut self, layout: &Layout, place: &Place) -> Vec<(Part, NodeId)> {
        let is_whole = place.keys.is_empty() && place.element.is_none();
        let mask = match (&*layout.codec, &place.element) {
            _ if layout.vars.is_empty() => return Vec::new(),
            _ if is_whole => return vec![(Part::Whole, NodeId::TRUE)],
            (
                Codec::Set {
                    domain: Some(domain),
                    ..
                },
                Some(element),
            ) => self.as_bits(element, domain),
            (Codec::Set { .. }, _) => {
                let covered = layout
                    .codec
                    .bit_tuples()
                    .into_iter()
                    .map(|tuple| self.covers(place, tuple))
                    .collect_vec();
                self.g.pack(&covered)
            }
            _ if layout.keys.is_empty() => return vec![(Part::Whole, NodeId::TRUE)],
            _ if place.keys.len() == layout.keys.len() && place.keys.iter().all(Val::is_scalar) => {
                let position = self.cell_position(&place.keys, &layout.keys);
                return vec![(Part::Cell(position.index), position.inside)];
            }
            _ => {
                let cells = (0..)
                    .zip(cell_keys(&layout.keys))
                    .map(|(cell, key)| (Part::Cell(self.g.int(cell)), self.covers(place, &key)));
                return cells.filter(|cell| cell.1 != NodeId::FALSE).collect();
            }
        };
        vec![(Part::Bits(mask), NodeId::TRUE)]
    }

    fn patches(
        &mut self,
        layout: &Layout,
        write: &Write,
        has_code: &mut NodeId,
        body: &mut Body,
    ) -> Vec<Patch> {
        if let (Content::Member(true), Some(element)) = (&write.content, &write.place.element)
            && !matches!(*layout.codec, Codec::Set { .. })
        {
            return self.entry_patches(layout, &write.place.keys, element, has_code);
        }
        let parts = self.parts(layout, &write.place);
        if let (&Content::Member(is_added), Some(element)) = (&write.content, &write.place.element)
        {
            *has_code = self.is_some(element);
            if is_added && let Codec::Set { tuples, .. } = &*layout.codec {
                let keys = write.place.keys.iter();
                let room = keys.fold(Val::Matrix(tuples.clone()), |row, key| self.join(key, &row));
                *has_code = self.subset(element, &room);
            }
        }
        let assigned = match &write.content {
            Content::Assigned(value) => Some(self.assigned(layout, &write.place, value, has_code)),
            _ => None,
        };
        let patches = parts.into_iter().map(|(part, condition)| {
            let words = match (&write.content, &assigned, part) {
                (_, Some((whole, true)), Part::Cell(index)) => whole
                    .iter()
                    .map(|&array| self.g.read(array, index))
                    .collect(),
                (_, Some((words, _)), _) => words.clone(),
                (Content::Member(true), _, Part::Bits(mask)) => vec![mask],
                (Content::Member(false), _, Part::Bits(mask)) => {
                    vec![self.g.bits(self.g.width(mask), 0u8)]
                }
                _ => {
                    let written = self.g.and([write.condition, condition]);
                    self.free_words(write.place.variable, part, written, body)
                }
            };
            Patch {
                part,
                condition,
                words,
            }
        });
        patches.collect()
    }

    /// A function holds a tuple only if that is all that its cell holds.
    fn entry_patches(
        &mut self,
        layout: &Layout,
        keys: &[Val],
        entries: &Val,
        has_code: &mut NodeId,
    ) -> Vec<Patch> {
        let mut patches = Vec::new();
        for (keys, content) in self.cells_of(keys.to_vec(), entries) {
            let (is_there, Encoded { words, fits }) =
                (self.is_some(&content), self.encode(&layout.codec, &content));
            let (part, exists) = match layout.keys[..] {
                [] => (Part::Whole, NodeId::TRUE),
                _ => {
                    let position = self.cell_position(&keys, &layout.keys);
                    (Part::Cell(position.index), position.inside)
                }
            };
            let condition = self.g.and([is_there, exists]);
            let fits = self.g.implies(condition, fits);
            *has_code = self.g.and([*has_code, fits]);
            patches.push(Patch {
                part,
                condition,
                words,
            });
        }
        patches
    }

    /// The words that an assignment writes, and whether they are those of the whole layout.
    fn assigned(
        &mut self,
        layout: &Layout,
        place: &Place,
        value: &Val,
        has_code: &mut NodeId,
    ) -> (Vec<NodeId>, bool) {
        let is_cell = !place.keys.is_empty() && place.keys.len() == layout.keys.len();
        let Encoded { words, fits } = match is_cell {
            true => self.encode(&layout.codec, value),
            false => {
                let whole = self.under_keys(&place.keys, value);
                self.encode_layout(layout, &place.keys, &whole)
            }
        };
        // A place that does not exist is empty, and stays so.
        let exists = match layout.keys.is_empty() {
            true => {
                let upper = self.layout_value(layout);
                let present = place.keys.iter().enumerate().map(|(column, key)| {
                    let domain = self.column_domain(&upper, column);
                    self.position(key, &domain).inside
                });
                let present = present.collect_vec();
                self.g.and(present)
            }
            false => self.cell_position(&place.keys, &layout.keys).inside,
        };
        let nothing = if exists == NodeId::TRUE {
            NodeId::FALSE
        } else {
            self.is_none(value)
        };
        *has_code = self.g.ite(exists, fits, nothing);
        (words, !is_cell)
    }

    /// Words for any declared value of `variable`. Their inputs are blank unless it is `used`.
    pub fn any_value(&mut self, variable: Stored, used: NodeId, body: &mut Body) -> Vec<NodeId> {
        self.free_words(variable, Part::Whole, used, body)
    }

    /// Words for any declared content of a part. Their inputs are blank unless it is `written`.
    fn free_words(
        &mut self,
        variable: Stored,
        part: Part,
        written: NodeId,
        body: &mut Body,
    ) -> Vec<NodeId> {
        let layout = self.storage.layouts[&variable].clone();
        let declared = self.widening.declared.get(&variable).map(|it| it.0.clone());
        let (source, mut words) = (declared.as_ref().unwrap_or(&layout), Vec::new());
        for (&var, kind) in source.vars.iter().zip(source.codec.words()) {
            let sort = match part {
                Part::Cell(_) => kind.0.into(),
                _ => self.g[var].sort,
            };
            let input = self.input(body, &format!("{}'", self.g[var].name), sort, kind.1);
            if written != NodeId::TRUE {
                let is_unused = self.is_blank(input);
                body.pins.push(self.g.or([written, is_unused]));
            }
            words.push(self.g.var(input));
        }
        match (declared, part) {
            (None, _) => words,
            (Some(declared), Part::Cell(_)) => {
                let value = self.decode(&declared.codec, &words);
                self.encode(&layout.codec, &value).words
            }
            (Some(declared), Part::Whole) => self.recoded(&declared, &words, &layout).words,
            (Some(declared), Part::Bits(mask)) => {
                let bits = self.recoded(&declared, &words, &layout).words[0];
                vec![self.g.bitwise(Op::BitAnd, bits, mask)]
            }
        }
    }

    /// Whether an input has the value that it keeps where nothing uses it.
    pub fn is_blank(&mut self, input: VarId) -> NodeId {
        let Var { sort, range, .. } = self.g[input];
        let blank = match sort {
            Sort::Bool => NodeId::FALSE,
            Sort::Int => self.blank((Element::Int, range)),
            Sort::Bits(width) => self.blank((Element::Bits(width), range)),
            Sort::Array {
                element,
                len: Some(len),
            } => {
                let cell = self.blank((element, range));
                self.g.array(&vec![cell; len as usize])
            }
            Sort::Array { len: None, .. } => return NodeId::TRUE,
        };
        let word = self.g.var(input);
        self.g.eq(word, blank)
    }

    /// Where single elements of a function or scalar are written: no other tuple changes.
    fn keeps_other_tuples(&mut self, variable: Stored, writes: &[&Write]) -> NodeId {
        let before = self.stored(variable);
        let after = self.primed(&before);
        let kept = self
            .matrix(&before)
            .entries
            .iter()
            .map(|(tuple, held)| {
                let holds = self.holds_tuple(&after, tuple);
                let mut reasons = vec![self.g.eq(*held, holds)];
                for write in writes {
                    let covered = self.covers(&write.place, tuple);
                    reasons.push(self.g.and([write.condition, covered]));
                }
                self.g.or(reasons)
            })
            .collect_vec();
        self.g.and(kept)
    }
}
