//! From a trace to ITF.

use std::collections::BTreeMap;

use invar_compiler::eval::Names;
use invar_compiler::instance::{Atom, Relation, State, Step, Trace};
use invar_compiler::model::{CommandId, Model, Mult, Shape, Stored};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{RECORD_TYPE, keys};
use crate::report::view::{Rests, value};

struct Writer<'a> {
    model: &'a Model,
    names: Names<'a>,
    /// The atoms that have been written, by name.
    atoms: Map<String, Value>,
}

impl Writer<'_> {
    fn atom(&mut self, atom: &Atom) -> Value {
        match atom {
            Atom::Int(number) => json!({"#bigint": number.to_string()}),
            Atom::Bool(truth) => Value::Bool(*truth),
            Atom::Str(text) => format!("\"{text}\"").into(),
            Atom::Object { root, index } => {
                let name = self.names.atom(atom);
                self.atoms.insert(
                    name.clone(),
                    format!("{}#{index}", self.model[*root].name).into(),
                );
                name.into()
            }
            Atom::Record(record, values) => {
                let record = &self.model[*record];
                let fields = record.fields.iter().zip(values.iter());
                let fields = fields.map(|(field, value)| {
                    (
                        field.name.clone(),
                        self.shaped(&whole(value), field.bound.mult, &field.bound.shape),
                    )
                });
                fields
                    .chain([(RECORD_TYPE.into(), record.name.as_str().into())])
                    .collect()
            }
        }
    }

    fn tuple(&mut self, tuple: &[Atom]) -> Value {
        match tuple {
            [atom] => self.atom(atom),
            _ => json!({"#tup": tuple.iter().map(|atom| self.atom(atom)).collect_vec()}),
        }
    }

    fn set(&mut self, tuples: &Rests, mult: Mult) -> Value {
        match tuples.first() {
            Some(only) if mult == Mult::One && tuples.len() == 1 => self.tuple(only),
            _ => json!({"#set": tuples.iter().map(|tuple| self.tuple(tuple)).collect_vec()}),
        }
    }

    fn map<'t>(
        &mut self,
        keys: Rests<'t>,
        tuples: &Rests<'t>,
        columns: usize,
        mult: Mult,
        shape: &Shape,
    ) -> Vec<(Value, Value)> {
        let mut rows: BTreeMap<_, Rests> =
            keys.into_iter().map(|key| (key, Rests::new())).collect();
        for (key, rest) in tuples.iter().map(|tuple| tuple.split_at(columns)) {
            rows.entry(key).or_default().insert(rest);
        }
        rows.iter()
            .map(|(key, rests)| (self.tuple(key), self.shaped(rests, mult, shape)))
            .collect()
    }

    fn shaped(&mut self, tuples: &Rests, mult: Mult, shape: &Shape) -> Value {
        match shape {
            Shape::Arrow {
                left,
                right_mult,
                right,
                ..
            } => {
                json!({"#map": self.map(Rests::new(), tuples, left.arity().into(), *right_mult, right)})
            }
            Shape::Seq { element, .. } if crate::report::words::is_numbered(tuples) => self
                .map(Rests::new(), tuples, 1, Mult::One, element)
                .into_iter()
                .map(|entry| entry.1)
                .collect(),
            _ => self.set(tuples, mult),
        }
    }

    fn stored(&mut self, state: &State, stored: Stored) -> Value {
        let tuples = whole(value(state, stored));
        match (stored, self.model.bound(stored)) {
            (Stored::Field(field), Some(bound)) => {
                let owners = whole(value(state, Stored::Sig(self.model[field].sig)));
                json!({"#map": self.map(owners, &tuples, 1, bound.mult, &bound.shape)})
            }
            (_, Some(bound)) => self.shaped(&tuples, bound.mult, &bound.shape),
            (_, None) => self.set(&tuples, Mult::Set),
        }
    }

    fn step(&mut self, step: &Step) -> Value {
        match step {
            Step::Transition(id, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.set(&whole(argument), Mult::One))
                    .collect_vec();
                json!({"transition": self.model[*id].name, "arguments": arguments})
            }
            Step::Stutter => "stutter".into(),
            Step::Free => "free".into(),
        }
    }
}

fn whole(relation: &Relation) -> Rests<'_> {
    relation.iter().map(|tuple| &tuple[..]).collect()
}

/// A trace that answers `command`.
pub fn write(model: &Model, command: CommandId, trace: &Trace) -> String {
    let mut writer = Writer {
        model,
        names: Names::new(model, trace),
        atoms: Map::new(),
    };
    let keys = keys(model)
        .into_iter()
        .filter(|(_, stored)| trace.states[0].contains_key(stored))
        .collect_vec();
    let states = trace.states.iter().enumerate().map(|(index, state)| {
        let meta =
            json!({"index": index, "next": trace.steps.get(index).map(|step| writer.step(step))});
        keys.iter()
            .map(|(key, stored)| (key.clone(), writer.stored(state, *stored)))
            .chain([("#meta".into(), meta)])
            .collect::<Value>()
    });
    let states = states.collect_vec();
    let mut document = json!({
        "#meta": {
            "format": "ITF",
            "format-description": "https://apalache-mc.org/docs/adr/015adr-trace.html",
            "source": model.sources.iter().next().map(|(_, source)| source.path.display().to_string()),
            "command": model[command].name,
            "commandIndex": command.0,
            "goalAt": trace.goal_at,
            "atoms": writer.atoms,
        },
        "vars": keys.iter().map(|(key, _)| key).collect_vec(),
        "states": states,
    });
    if let Some(target) = trace.loop_to {
        document["loop"] = target.into();
    }
    format!("{document:#}\n")
}
