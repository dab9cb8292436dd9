//! Traces in the Informal Trace Format (Apalache's ADR-015).
//!
//! A name declared `one` is its value, a set is a `#set`, a field or an arrow is a `#map`, a
//! sequence is a list and a record is an object. An atom is its name; a string keeps its quotes,
//! to tell it from one. The `#meta` objects hold the steps and all else that reading needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use invar_compiler::instance::{Atom, Relation, State, Step, Trace, Tuple, World};
use invar_compiler::model::{
    CommandId, FieldId, GlobalId, Model, Mult, RecordId, Shape, SigId, SigKind, Stored,
    TransitionId,
};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::view::{Rests, declaration, unique_name, value};
use invar_compiler::eval::Names;

/// The field of a record's object that names its type.
const RECORD_TYPE: &str = "$type";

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
            Shape::Seq { element, .. } if super::words::is_numbered(tuples) => self
                .map(Rests::new(), tuples, 1, Mult::One, element)
                .into_iter()
                .map(|entry| entry.1)
                .collect(),
            _ => self.set(tuples, mult),
        }
    }

    fn stored(&mut self, state: &State, stored: Stored) -> Value {
        let tuples = whole(value(state, stored));
        match (stored, declaration(self.model, stored)) {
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

/// Every name that a state can give a value, under a key of its own.
fn keys(model: &Model) -> BTreeMap<String, Stored> {
    let sigs = SigId::all(model).map(Stored::Sig);
    let mut keys = BTreeMap::new();
    for stored in sigs
        .chain(FieldId::all(model).map(Stored::Field))
        .chain(GlobalId::all(model).map(Stored::Global))
    {
        let mut key = unique_name(model, stored);
        while keys.contains_key(&key) {
            key.push('_');
        }
        keys.insert(key, stored);
    }
    keys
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

/// A saved trace, before it is read against a model.
pub struct Saved(Value);

impl Saved {
    /// Parses the text of a file that [`write`] made.
    pub fn parse(text: &str) -> Result<Self, String> {
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map(Self)
            .map_err(|error| format!("this is not JSON: {error}"))
    }

    /// The command that the trace answers, if the model still has it.
    pub fn command(&self, model: &Model) -> Option<CommandId> {
        let meta = &self.0["#meta"];
        let named = CommandId::all(model).filter(|&id| meta["command"] == model[id].name.as_str());
        named.min_by_key(|id| meta["commandIndex"] != id.0)
    }

    /// The trace, in the world of its command. Replay it before trusting it.
    pub fn read(&self, model: &Model, world: Arc<World>) -> Result<Trace, String> {
        let reader = Reader {
            model,
            world: &world,
            atoms: &self.0["#meta"]["atoms"],
        };
        let saved = self.0["states"]
            .as_array()
            .filter(|states| !states.is_empty())
            .ok_or("the trace has no states")?;
        let position = |value: &Value, what: &str| match value.as_u64() {
            _ if value.is_null() => Ok(None),
            Some(index) if index < saved.len() as u64 => Ok(Some(index as usize)),
            _ => Err(format!("`{what}` is not the index of a state")),
        };
        let (loop_to, goal_at) = (
            position(&self.0["loop"], "loop")?,
            position(&self.0["#meta"]["goalAt"], "goalAt")?,
        );
        let keys = keys(model);
        let at = |index| move |why| format!("in state {index}, {why}");
        let states = saved
            .iter()
            .enumerate()
            .map(|(index, state)| reader.state(state, &keys).map_err(at(index)));
        let steps = saved
            .iter()
            .take(saved.len() - usize::from(loop_to.is_none()));
        let steps = steps
            .enumerate()
            .map(|(index, state)| reader.step(&state["#meta"]["next"]).map_err(at(index)));
        let (states, steps) = (states.try_collect()?, steps.try_collect()?);
        Ok(Trace {
            world,
            states,
            steps,
            loop_to,
            goal_at,
            witnesses: Vec::new(),
        })
    }
}

struct Reader<'a> {
    model: &'a Model,
    world: &'a World,
    atoms: &'a Value,
}

impl Reader<'_> {
    fn state(&self, state: &Value, keys: &BTreeMap<String, Stored>) -> Result<State, String> {
        let entries = state
            .as_object()
            .ok_or("there is no object")?
            .iter()
            .filter(|(key, _)| *key != "#meta");
        let entry = |(key, value): (&String, &Value)| {
            let &stored = keys
                .get(key)
                .ok_or_else(|| format!("`{key}` is no name of the model"))?;
            let columns = declaration(self.model, stored).map_or(1, |bound| bound.shape.arity())
                + u8::from(matches!(stored, Stored::Field(_)));
            Ok((
                stored,
                self.relation(value, columns)
                    .map_err(|why| format!("`{key}` {why}"))?
                    .into(),
            ))
        };
        entries.map(entry).collect()
    }

    fn step(&self, step: &Value) -> Result<Step, String> {
        let model = self.model;
        match step.as_str() {
            Some("stutter") => return Ok(Step::Stutter),
            Some("free") => return Ok(Step::Free),
            _ => {}
        }
        let id = TransitionId::all(model).find(|&id| step["transition"] == model[id].name.as_str());
        let id = id.ok_or("the next step is no transition of the model")?;
        let columns = model[id]
            .params
            .iter()
            .flat_map(|decl| decl.names.iter().map(|_| decl.bound.shape.arity()))
            .collect_vec();
        let arguments = step["arguments"]
            .as_array()
            .filter(|all| all.len() == columns.len())
            .ok_or("the next step has the wrong arguments")?;
        let arguments = arguments
            .iter()
            .zip(columns)
            .map(|(argument, columns)| self.relation(argument, columns));
        Ok(Step::Transition(
            id,
            arguments
                .collect::<Result<_, _>>()
                .map_err(|why| format!("an argument {why}"))?,
        ))
    }

    fn relation(&self, value: &Value, columns: u8) -> Result<Relation, String> {
        let tuples = self.tuples(value)?;
        let fits = tuples
            .iter()
            .all(|tuple| tuple.len() == usize::from(columns));
        if fits {
            Ok(tuples.into_iter().collect())
        } else {
            Err(format!("should have {}", super::counted(columns, "column")))
        }
    }

    fn tuples(&self, value: &Value) -> Result<Vec<Tuple>, String> {
        let behind = |key: Tuple, value| {
            Ok(self
                .tuples(value)?
                .into_iter()
                .map(move |rest| key.iter().cloned().chain(rest).collect()))
        };
        if let Some(elements) = value.as_array() {
            (0..)
                .zip(elements)
                .map(|(index, element)| behind(Tuple::from_iter([Atom::Int(index)]), element))
                .flatten_ok()
                .collect()
        } else if let Some(entries) = value["#map"].as_array() {
            entries
                .iter()
                .map(|entry| behind(self.tuple(&entry[0])?, &entry[1]))
                .flatten_ok()
                .collect()
        } else {
            value["#set"]
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .map(|it| self.tuple(it))
                .collect()
        }
    }

    fn tuple(&self, value: &Value) -> Result<Tuple, String> {
        value["#tup"]
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .map(|it| self.atom(it))
            .collect()
    }

    fn atom(&self, value: &Value) -> Result<Atom, String> {
        let model = self.model;
        if let Some(id) =
            RecordId::all(model).find(|&id| value[RECORD_TYPE] == model[id].name.as_str())
        {
            let fields = model[id]
                .fields
                .iter()
                .map(|field| self.relation(&value[&field.name], field.bound.shape.arity()));
            return Ok(Atom::Record(id, fields.collect::<Result<_, _>>()?));
        }
        let atom = match value {
            Value::Bool(truth) => Some(Atom::Bool(*truth)),
            Value::String(text) => match text
                .strip_prefix('"')
                .and_then(|text| text.strip_suffix('"'))
            {
                Some(text) => Some(Atom::Str(text.into())),
                None => self.object(text),
            },
            _ => value["#bigint"]
                .as_str()
                .and_then(|digits| digits.parse().ok())
                .map(Atom::Int),
        };
        atom.ok_or_else(|| format!("holds {value}, which is no value in this scope"))
    }

    fn object(&self, name: &str) -> Option<Atom> {
        let (sig, index) = self.atoms[name].as_str()?.rsplit_once('#')?;
        let root = SigId::all(self.model).find(|&id| self.model[id].name == sig)?;
        let size = match self.model[root].kind {
            SigKind::Matrix(_) => self.world.grids.get(&root)?.sizes.iter().product(),
            SigKind::TopLevel => self.world.scope.sigs.get(&root)?.size,
            _ => return None,
        };
        index
            .parse()
            .ok()
            .filter(|&index| index < size)
            .map(|index| Atom::Object { root, index })
    }
}
