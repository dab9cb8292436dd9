//! How a value is held in words. Each value has one code, so equal states have equal words.

use std::sync::Arc;

use invar_ir::{Element, Interval, NodeId};

use super::limits::{Form, Limits};
use super::lowerer::Lowerer;
use super::value::{AtomId, Domain, Matrix, Shared, Val};
use crate::instance::Atom;
use crate::model::{Mult, RecordId, SigId};

/// A known range `0..2^n - 1` of at least this many bits is held as a machine word.
const NARROWEST_WORD: u32 = 16;

/// A number with at most this many values has them listed, which leaves out those that it never has.
const MOST_LISTED_VALUES: u128 = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    Bool,
    /// The atom's position; one past the last stands for none.
    Atoms {
        domain: Shared<Domain>,
        optional: bool,
    },
    /// The number itself; `missing`, which lies next to the range, stands for none.
    Number {
        range: Interval,
        missing: Option<i128>,
    },
    Word(u32),
    /// The coordinates of a cell of a matrix.
    Cell {
        sig: SigId,
        sizes: Vec<u32>,
    },
    Record(RecordId, Vec<Codec>),
    /// A flag, and the words of the value. They are blank if there is none.
    Optional(Box<Codec>),
    /// A bit for each tuple of the matrix. A set has its `domain`, and its bits are in that order.
    Set {
        tuples: Shared<Matrix>,
        domain: Option<Shared<Domain>>,
    },
}

/// The sort of a word, and the range of its values.
pub type WordKind = (Element, Interval);

pub struct Encoded {
    pub words: Vec<NodeId>,
    /// Whether the words stand for the value.
    pub fits: NodeId,
}

impl Codec {
    pub fn optional_if(self, optional: bool) -> Self {
        if optional {
            Codec::Optional(Box::new(self))
        } else {
            self
        }
    }

    pub fn words(&self) -> Vec<WordKind> {
        match self {
            Codec::Bool => vec![(Element::Bool, Interval::BIT)],
            Codec::Atoms { domain, optional } => vec![(
                Element::Int,
                Interval::new(0, i128::from(domain.len()) - i128::from(!optional)),
            )],
            Codec::Number { range, missing } => vec![(
                Element::Int,
                missing.map_or(*range, |code| range.hull(Interval::point(code))),
            )],
            Codec::Word(width) => vec![(Element::Bits(*width), Interval::BIT)],
            Codec::Cell { sizes, .. } => sizes
                .iter()
                .map(|&size| (Element::Int, Interval::new(0, i128::from(size) - 1)))
                .collect(),
            Codec::Record(_, fields) => fields.iter().flat_map(Codec::words).collect(),
            Codec::Optional(inner) => [Codec::Bool.words(), inner.words()].concat(),
            Codec::Set { tuples, .. } if tuples.entries.is_empty() => Vec::new(),
            Codec::Set { tuples, .. } => {
                vec![(Element::Bits(tuples.entries.len() as u32), Interval::BIT)]
            }
        }
    }

    /// For a set or relation: the tuple of each bit.
    pub fn bit_tuples(&self) -> Vec<&[AtomId]> {
        match self {
            Codec::Set {
                domain: Some(domain),
                ..
            } => domain.atoms.iter().map(std::slice::from_ref).collect(),
            Codec::Set { tuples, .. } => tuples.entries.iter().map(|entry| &entry.0[..]).collect(),
            _ => Vec::new(),
        }
    }

    /// Splits a record's words among its fields.
    pub fn split<'a, T>(
        fields: &'a [Codec],
        mut words: &'a [T],
    ) -> impl Iterator<Item = (&'a Codec, &'a [T])> {
        fields.iter().map(move |field| {
            let (own, rest) = words.split_at(field.words().len());
            words = rest;
            (field, own)
        })
    }
}

impl Lowerer<'_> {
    /// A codec for at most one atom out of any of `sets`.
    pub fn scalar_codec(&mut self, sets: &[Val], optional: bool) -> Codec {
        let wrapped = |codec: Codec| codec.optional_if(optional);
        if let [Val::Records(id)] = *sets {
            let model = self.model;
            let fields = model[id].fields.iter().map(|field| {
                let limits = self.limits(&field.bound);
                self.codec_for(&limits)
            });
            return wrapped(Codec::Record(id, fields.collect()));
        }
        let span = |set: &Val| {
            let span = self.span_of(set)?;
            (matches!(set, Val::Range { .. }) || span.size() > MOST_LISTED_VALUES).then_some(span)
        };
        let spans: Option<Vec<Interval>> = sets.iter().map(span).collect();
        let range = match spans.and_then(|spans| spans.into_iter().reduce(Interval::hull)) {
            Some(range) => range,
            None => {
                let atoms = sets
                    .iter()
                    .flat_map(|set| self.column_domain(set, 0).atoms.clone())
                    .collect();
                let domain = self.domain(atoms);
                let are_truths = domain.len() == 2
                    && domain
                        .atoms
                        .iter()
                        .all(|&atom| matches!(self.atoms[atom], Atom::Bool(_)));
                match domain.counts_from {
                    Some(first) => Interval::new(first, first + i128::from(domain.len()) - 1),
                    None if are_truths && !optional => return Codec::Bool,
                    None => {
                        return Codec::Atoms {
                            optional: optional || domain.len() == 0,
                            domain,
                        };
                    }
                }
            }
        };
        let width = range.size().trailing_zeros();
        if range.lo == 0 && range.size().is_power_of_two() && (NARROWEST_WORD..=64).contains(&width)
        {
            return wrapped(Codec::Word(width));
        }
        match optional {
            true if !range.is_bounded() => wrapped(Codec::Number {
                range,
                missing: None,
            }),
            _ => Codec::Number {
                range,
                missing: optional.then(|| range.hi + 1),
            },
        }
    }

    /// A codec for any subset of `upper`'s tuples.
    pub fn set_codec(&mut self, upper: &Val) -> Codec {
        let entries = self
            .matrix(upper)
            .entries
            .iter()
            .map(|entry| (entry.0.clone(), NodeId::TRUE))
            .collect();
        let tuples = self.matrix_of(upper.arity(), entries);
        let domain = (tuples.arity == 1 && !tuples.entries.is_empty())
            .then(|| self.column_domain(&Val::Matrix(tuples.clone()), 0));
        Codec::Set { tuples, domain }
    }

    /// A codec, with no table around it, for whatever conforms to `limits`.
    fn codec_for(&mut self, limits: &Limits) -> Codec {
        match (&limits.form, limits.mult) {
            (Form::Within(set), Mult::One | Mult::Lone) if set.arity() == 1 => {
                self.scalar_codec(std::slice::from_ref(set), limits.mult == Mult::Lone)
            }
            _ => {
                let whole = self.whole(limits);
                self.set_codec(&whole)
            }
        }
    }

    pub fn decode(&mut self, codec: &Codec, words: &[NodeId]) -> Val {
        match codec {
            Codec::Bool => self.truth(words[0]),
            Codec::Atoms { domain, optional } => {
                let atoms = domain
                    .atoms
                    .iter()
                    .copied()
                    .map(Some)
                    .chain(optional.then_some(None));
                self.choice(NodeId::TRUE, words[0], atoms.collect())
            }
            Codec::Number { missing: None, .. } => Val::Number {
                present: NodeId::TRUE,
                value: words[0],
            },
            Codec::Number {
                range,
                missing: Some(code),
            } => {
                let missing = self.g.is(words[0], *code);
                let (present, value) = (self.g.not(missing), self.g.clamp(words[0], *range));
                self.maybe_number(present, value)
            }
            Codec::Word(_) => Val::Number {
                present: NodeId::TRUE,
                value: self.g.to_int(words[0]),
            },
            Codec::Cell { sig, .. } => self.placed(*sig, NodeId::TRUE, words.to_vec()),
            Codec::Record(id, fields) => {
                let fields: Arc<[Val]> = Codec::split(fields, words)
                    .map(|(field, words)| self.decode(field, words))
                    .collect();
                Val::Record {
                    id: *id,
                    present: NodeId::TRUE,
                    fields,
                }
            }
            Codec::Optional(inner) => {
                let value = self.decode(inner, &words[1..]);
                self.guarded(words[0], &value)
            }
            // Whole words pay in a search over states. Elsewhere single bits fold better.
            Codec::Set {
                domain: Some(domain),
                ..
            } if self.model.has_transitions() => Val::Set {
                domain: domain.clone(),
                bits: words[0],
            },
            Codec::Set { tuples, .. } => {
                let entries = (0..)
                    .zip(codec.bit_tuples())
                    .map(|(bit, tuple)| (tuple.into(), self.g.bit_at(words[0], bit)))
                    .collect();
                self.relation(tuples.arity, entries)
            }
        }
    }

    /// The word that stands where there is no value.
    pub fn blank(&mut self, (element, range): WordKind) -> NodeId {
        match element {
            Element::Bool => NodeId::FALSE,
            Element::Int => self.g.int(0.clamp(range.lo, range.hi)),
            Element::Bits(width) => self.g.bits(width, 0u8),
        }
    }

    /// Whether the words are the code of some value.
    pub fn is_code(&mut self, codec: &Codec, words: &[NodeId]) -> NodeId {
        match codec {
            Codec::Record(_, fields) => {
                let parts: Vec<NodeId> = Codec::split(fields, words)
                    .map(|(field, words)| self.is_code(field, words))
                    .collect();
                self.g.and(parts)
            }
            Codec::Optional(inner) => {
                let blank: Vec<NodeId> = inner
                    .words()
                    .into_iter()
                    .zip(&words[1..])
                    .map(|(kind, &word)| {
                        let blank = self.blank(kind);
                        self.g.eq(word, blank)
                    })
                    .collect();
                let (filled, blank) = (self.is_code(inner, &words[1..]), self.g.and(blank));
                self.g.ite(words[0], filled, blank)
            }
            _ => NodeId::TRUE,
        }
    }

    pub fn encode(&mut self, codec: &Codec, value: &Val) -> Encoded {
        if let Codec::Set { tuples, domain } = codec {
            return self.encode_set(codec, tuples, domain.as_ref(), value);
        }
        let (lone, present) = (
            self.has_multiplicity(value, Mult::Lone),
            self.is_some(value),
        );
        let mut encoded = match codec {
            Codec::Set { .. } | Codec::Bool => {
                let truths = [false, true].map(|truth| self.atoms.id(Atom::Bool(truth)));
                let truths = self.known_set(truths);
                Encoded {
                    words: vec![self.holds_true(value)],
                    fits: self.subset(value, &truths),
                }
            }
            Codec::Atoms { domain, .. } => {
                let position = self.position(value, domain);
                let fits = self.g.implies(present, position.inside);
                let fits = if domain.len() == 0 {
                    self.g.not(present)
                } else {
                    fits
                };
                Encoded {
                    words: vec![position.index],
                    fits,
                }
            }
            Codec::Cell { sig, .. } => self.encode_coordinates(*sig, value),
            Codec::Number { range, .. } => self.encode_number(*range, value),
            &Codec::Word(width) => {
                let mut encoded = self.encode_number(Interval::new(0, (1 << width) - 1), value);
                encoded.words[0] = self.g.to_bits(width, encoded.words[0]);
                encoded
            }
            Codec::Record(id, fields) => {
                let parts: Vec<Encoded> = fields
                    .iter()
                    .enumerate()
                    .map(|(at, field)| {
                        let content = self.record_field(*id, at, value);
                        self.encode(field, &content)
                    })
                    .collect();
                let fits = self.g.and(parts.iter().map(|part| part.fits));

                Encoded {
                    words: parts.into_iter().flat_map(|part| part.words).collect(),
                    fits: self.g.implies(present, fits),
                }
            }
            Codec::Optional(inner) => {
                let Encoded { words, fits } = self.encode(inner, value);
                let words = inner.words().into_iter().zip(words).map(|(kind, word)| {
                    let blank = self.blank(kind);
                    self.g.ite(present, word, blank)
                });
                Encoded {
                    words: std::iter::once(present).chain(words).collect(),
                    fits: self.g.implies(present, fits),
                }
            }
        };
        let missing = match codec {
            Codec::Atoms {
                domain,
                optional: true,
            } => Some(domain.len().into()),
            Codec::Number { missing, .. } => *missing,
            _ => None,
        };
        if let Some(code) = missing {
            let code = self.g.int(code);
            encoded.words[0] = self.g.ite(present, encoded.words[0], code);
        }
        let may_be_missing = missing.is_some() || matches!(codec, Codec::Optional(_));
        encoded.fits = self.g.and([
            encoded.fits,
            lone,
            if may_be_missing {
                NodeId::TRUE
            } else {
                present
            },
        ]);

        encoded
    }

    fn encode_number(&mut self, range: Interval, value: &Val) -> Encoded {
        let number = match value {
            Val::Number { .. } => value.clone(),
            _ => self.extreme(value, true),
        };
        let (number, present) = (self.number(&number), self.is_some(value));
        let inside = self.g.within(number.value, range);
        let valid = self.g.and([number.present, inside]);
        Encoded {
            words: vec![number.value],
            fits: self.g.implies(present, valid),
        }
    }

    fn encode_set(
        &mut self,
        codec: &Codec,
        tuples: &Shared<Matrix>,
        domain: Option<&Shared<Domain>>,
        value: &Val,
    ) -> Encoded {
        let upper = Val::Matrix(tuples.clone());
        let words = match domain {
            Some(domain) => vec![self.as_bits(value, domain)],
            None if tuples.entries.is_empty() => Vec::new(),
            None => {
                let bits: Vec<NodeId> = codec
                    .bit_tuples()
                    .into_iter()
                    .map(|tuple| self.holds_tuple(value, tuple))
                    .collect();
                vec![self.g.pack(&bits)]
            }
        };
        let fits = self.subset(value, &upper);
        Encoded { words, fits }
    }
}
