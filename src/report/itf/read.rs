//! From ITF to a trace.

use std::collections::BTreeMap;
use std::sync::Arc;

use invar_compiler::instance::{Atom, Relation, State, Step, Trace, Tuple, World};
use invar_compiler::model::{CommandId, Model, RecordId, SigId, SigKind, Stored, TransitionId};
use itertools::Itertools;
use serde_json::Value;

use super::{RECORD_TYPE, keys};

/// A saved trace, before it is read against a model.
pub struct Saved(Value);

impl Saved {
    /// Parses the text of a file that [`write`](fn@super::write) made.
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
            let columns = self
                .model
                .bound(stored)
                .map_or(1, |bound| bound.shape.arity())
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
            Err(format!(
                "should have {}",
                crate::report::counted(columns, "column")
            ))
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
