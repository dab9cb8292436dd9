//! Reads a back end's witness as a trace of the model.

use invar_ir::{Assignment, Interpreter, NodeId, Problem, Value, Witness};
use itertools::Itertools;

use super::codec::Codec;
use super::layout::Layout;
use super::lowerer::{Lowerer, MOST_TUPLES};
use super::value::{AtomId, Atoms, Key, Val, cell_keys};
use super::{Lowered, Site};
use crate::instance::{Atom, Relation, State, Step, Trace, Tuple};
use crate::model::{GlobalKind, LocalId, Mult, Stored, TransitionId};

enum Reading {
    Layout(Layout),
    Value(Val),
}

struct ActionReading {
    step: Step,
    args: Vec<Val>,
    faults: Vec<(NodeId, Site)>,
}

pub struct Decoder {
    atoms: Atoms,
    stored: Vec<(Stored, Reading)>,
    variables: Vec<Stored>,
    witnesses: Vec<(LocalId, Layout)>,
    actions: Vec<ActionReading>,
    obligations: Vec<(NodeId, Site)>,
}

impl Lowerer<'_> {
    pub fn decoder(&mut self, problem: &Problem) -> Decoder {
        let model = self.model;
        let is_stored = |stored: &Stored| match *stored {
            Stored::Sig(_) => true,
            Stored::Field(id) => model[id].bound.mult != Mult::Exactly,
            Stored::Global(id) => !matches!(model[id].kind, GlobalKind::Defined(_)),
        };
        let values = self
            .storage
            .values
            .clone()
            .into_iter()
            .filter(|entry| is_stored(&entry.0))
            .sorted_by_key(|entry| entry.0);
        let stored = values.map(|(stored, value)| match self.storage.layouts.get(&stored) {
            Some(layout) if !matches!(stored, Stored::Sig(_)) => {
                (stored, Reading::Layout(layout.clone()))
            }
            _ => (stored, Reading::Value(self.readable(&value))),
        });
        let stored = stored.collect();
        let has_moves = model.has_transitions() && !self.takes_free_steps;
        let firing = if problem.actions.is_empty() || !has_moves {
            Vec::new()
        } else {
            self.firing()
        };
        let moves = firing.iter().flat_map(|moves| moves.iter()).collect_vec();
        let twins = self.twins.iter().map(|&index| moves[index]).collect_vec();
        let mut actions = moves
            .into_iter()
            .chain(twins)
            .map(|each| ActionReading {
                step: Step::Transition(each.transition, Vec::new()),
                args: each.args.iter().map(|arg| self.readable(arg)).collect(),
                faults: each.faults.clone(),
            })
            .collect_vec();
        let step = if has_moves { Step::Stutter } else { Step::Free };
        actions.resize_with(problem.actions.len(), || ActionReading {
            step: step.clone(),
            args: Vec::new(),
            faults: Vec::new(),
        });
        let (atoms, witnesses) = (
            std::mem::take(&mut self.atoms),
            std::mem::take(&mut self.storage.witnesses),
        );
        Decoder {
            atoms,
            stored,
            variables: model.variables().collect(),
            witnesses,
            actions,
            obligations: std::mem::take(&mut self.obligations),
        }
    }

    /// The value in one of the forms that [`Decoder::value`] reads.
    fn readable(&mut self, value: &Val) -> Val {
        match value {
            Val::Number { .. } | Val::Choice { .. } => value.clone(),
            Val::Record {
                id,
                present,
                fields,
            } => Val::Record {
                id: *id,
                present: *present,
                fields: fields.iter().map(|field| self.readable(field)).collect(),
            },
            _ => Val::Matrix(self.matrix(value)),
        }
    }
}

fn single(atom: Option<Atom>) -> Relation {
    atom.map(|atom| Tuple::from_iter([atom]))
        .into_iter()
        .collect()
}

impl Decoder {
    pub fn transitions(&self) -> Vec<Option<TransitionId>> {
        self.actions
            .iter()
            .map(|action| {
                if let Step::Transition(id, _) = action.step {
                    Some(id)
                } else {
                    None
                }
            })
            .collect()
    }

    fn tuple(&self, atoms: &[AtomId]) -> Tuple {
        atoms.iter().map(|&atom| self.atoms[atom].clone()).collect()
    }

    fn value(&self, value: &Val, nodes: &mut Interpreter) -> Option<Relation> {
        Some(match value {
            Val::Number { present, .. }
            | Val::Record { present, .. }
            | Val::Choice { guard: present, .. }
                if !nodes.holds(*present)? =>
            {
                Relation::new()
            }
            Val::Number { value, .. } => single(Some(Atom::Int(nodes.value(*value)?.as_int()?))),
            Val::Choice { index, atoms, .. } => {
                let atom = atoms.get(usize::try_from(nodes.value(*index)?.as_int()?).ok()?)?;
                single(atom.map(|atom| self.atoms[atom].clone()))
            }
            Val::Record { id, fields, .. } => single(Some(Atom::Record(
                *id,
                fields
                    .iter()
                    .map(|field| self.value(field, nodes))
                    .collect::<Option<_>>()?,
            ))),
            Val::Matrix(matrix) => {
                let mut relation = Relation::new();
                for (tuple, present) in &matrix.entries {
                    relation.extend(
                        (matrix.is_known || nodes.holds(*present)?).then(|| self.tuple(tuple)),
                    );
                }
                relation
            }
            _ => return None,
        })
    }

    fn code(&self, codec: &Codec, words: &[&Value]) -> Option<Relation> {
        Some(single(match codec {
            Codec::Bool => Some(Atom::Bool(words[0].as_bool()?)),
            Codec::Atoms { domain, .. } => domain
                .atoms
                .get(usize::try_from(words[0].as_int()?).ok()?)
                .map(|&atom| self.atoms[atom].clone()),
            Codec::Number { missing, .. } => Some(words[0].as_int()?)
                .filter(|&code| Some(code) != *missing)
                .map(Atom::Int),
            Codec::Word(_) => Some(Atom::Int(words[0].as_bits()?.try_into().ok()?)),
            Codec::Cell { sig, sizes } => Some(Atom::Object {
                root: *sig,
                index: words
                    .iter()
                    .zip(sizes)
                    .try_fold(0, |outer, (word, &size)| {
                        Some(
                            outer * size
                                + u32::try_from(word.as_int()?).ok().filter(|&at| at < size)?,
                        )
                    })?,
            }),
            Codec::Record(id, fields) => Some(Atom::Record(
                *id,
                Codec::split(fields, words)
                    .map(|(field, words)| self.code(field, words))
                    .collect::<Option<_>>()?,
            )),
            Codec::Optional(inner) if words[0].as_bool()? => return self.code(inner, &words[1..]),
            Codec::Optional(_) => None,
            Codec::Set { .. } if words.is_empty() => None,
            Codec::Set { .. } => {
                let bits = words[0].as_bits()?;
                return Some(
                    (0..)
                        .zip(codec.bit_tuples())
                        .filter(|(bit, _)| bits.bit(*bit))
                        .map(|(_, tuple)| self.tuple(tuple))
                        .collect(),
                );
            }
        }))
    }

    fn layout(
        &self,
        layout: &Layout,
        state: &Assignment,
        nodes: &mut Interpreter,
    ) -> Option<Relation> {
        let words: Vec<&Value> = layout
            .vars
            .iter()
            .map(|var| state.get(var))
            .collect::<Option<_>>()?;
        let cells: Vec<(i128, Tuple)> = match &layout.keys[..] {
            [] => return self.code(&layout.codec, &words),
            [Key::Unbounded(Val::Range { lo, hi, .. })] => {
                let (lo, hi) = (nodes.value(*lo)?.as_int()?, nodes.value((*hi)?)?.as_int()?);
                (hi.checked_sub(lo)? < MOST_TUPLES as i128).then(|| {
                    (lo..=hi)
                        .map(|key| (key, Tuple::from_iter([Atom::Int(key)])))
                        .collect()
                })?
            }
            keys => (0..)
                .zip(cell_keys(keys))
                .map(|(cell, key)| (cell, self.tuple(&key)))
                .collect(),
        };
        let mut tuples = Vec::with_capacity(cells.len());
        for (cell, key) in cells {
            let words: smallvec::SmallVec<&Value, 4> = words
                .iter()
                .map(|array| array.at(cell))
                .collect::<Option<_>>()?;
            tuples.extend(
                self.code(&layout.codec, &words)?
                    .into_iter()
                    .map(|content| key.iter().cloned().chain(content).collect()),
            );
        }
        Some(tuples.into_iter().collect())
    }
}

impl Lowered {
    /// Reads a back end's witness. The error says how it is malformed.
    pub fn decode(&self, witness: &Witness) -> Result<Trace, String> {
        let (decoder, graph, count) = (&self.decoder, &self.problem.graph, witness.states.len());
        let places_exist = witness
            .loop_to
            .iter()
            .chain(&witness.goal_at)
            .all(|&at| at < count);
        if count == 0
            || !places_exist
            || witness.steps.len() + usize::from(witness.loop_to.is_none()) != count
        {
            return Err("its states, steps and loop do not fit together".into());
        }
        let mut states: Vec<State> = Vec::with_capacity(count);
        for (at, values) in witness.states.iter().enumerate() {
            if let Some(var) = self.problem.stored().find(|&var| {
                !values
                    .get(&var)
                    .is_some_and(|value| value.fits(graph[var].sort, graph[var].range))
            }) {
                return Err(format!(
                    "state {at} has no valid value for `{}`",
                    graph[var].name
                ));
            }
            let mut nodes = Interpreter::new(graph, [values]);
            let first = &witness.states[0];
            if self
                .problem
                .constants
                .iter()
                .any(|var| values.get(var) != first.get(var))
            {
                return Err(format!("a constant changes in state {at}"));
            }
            let read = |(stored, reading): &(Stored, Reading)| {
                let old = states.last().and_then(|before| before.get(stored));
                let new = match (old, reading) {
                    (Some(old), _) if !decoder.variables.contains(stored) => {
                        return Some((*stored, old.clone()));
                    }
                    (_, Reading::Layout(layout)) => decoder.layout(layout, values, &mut nodes)?,
                    (_, Reading::Value(value)) => decoder.value(value, &mut nodes)?,
                };
                Some((
                    *stored,
                    old.filter(|old| ***old == new)
                        .cloned()
                        .unwrap_or_else(|| new.into()),
                ))
            };
            let state: Option<State> = decoder.stored.iter().map(read).collect();
            states.push(state.ok_or(format!("state {at} is too large to list"))?);
        }
        let steps = witness
            .steps
            .iter()
            .zip(&witness.states)
            .map(|(step, values)| {
                let action = decoder.actions.get(step.action as usize)?;
                let Step::Transition(id, _) = action.step else {
                    return Some(action.step.clone());
                };
                let mut nodes = Interpreter::new(graph, [values, &step.inputs]);
                Some(Step::Transition(
                    id,
                    action
                        .args
                        .iter()
                        .map(|arg| decoder.value(arg, &mut nodes))
                        .collect::<Option<_>>()?,
                ))
            });
        let steps = steps
            .collect::<Option<_>>()
            .ok_or("a step names no action, or lacks an input")?;
        let mut nodes = Interpreter::new(graph, [&witness.states[0]]);
        let witnesses = decoder.witnesses.iter().filter_map(|(name, layout)| {
            Some((
                *name,
                decoder.layout(layout, &witness.states[0], &mut nodes)?,
            ))
        });
        Ok(Trace {
            world: self.world.clone(),
            states,
            steps,
            loop_to: witness.loop_to,
            goal_at: witness.goal_at,
            witnesses: witnesses.collect(),
        })
    }

    fn first_holding<'a>(
        &self,
        cases: &'a [(NodeId, Site)],
        values: &[&Assignment],
    ) -> Option<&'a Site> {
        let mut nodes = Interpreter::new(&self.problem.graph, values.iter().copied());
        let sure = cases.iter().find(|case| nodes.holds(case.0) == Some(true));
        // The interpreter cannot decide a quantifier.
        sure.or_else(|| cases.iter().rfind(|case| nodes.holds(case.0).is_none()))
            .map(|case| &case.1)
    }

    /// For [`super::Purpose::Fault`]: the assignment at fault in the witness's last step.
    pub fn fault(&self, witness: &Witness) -> Option<&Site> {
        let (step, state) = witness.steps.iter().zip(&witness.states).next_back()?;
        self.first_holding(
            &self.decoder.actions.get(step.action as usize)?.faults,
            &[state, &step.inputs],
        )
    }

    /// For [`super::Purpose::Measure`]: the obligation that the witness breaks.
    pub fn failed_obligation(&self, witness: &Witness) -> Option<&Site> {
        self.first_holding(&self.decoder.obligations, &[witness.states.last()?])
    }
}
