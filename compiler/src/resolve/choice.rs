//! Picks one reading of an overloaded name, by Alloy's rules.
//!
//! The readings whose types meet the wanted one are preferred to those that only have its arity, and
//! then the lightest to the rest. If several are left, each is finished, which narrows its type, and
//! they are compared once more.

use invar_grammar::ast::Name;
use itertools::Itertools;

use super::Resolver;
use super::entities::Entity;
use super::report::{Reported, Res};
use super::term::Choice;
use super::typed::Typed;
use super::types::Type;
use crate::Span;
use crate::diagnostic::Diagnostic;

#[derive(Clone)]
pub enum Decision {
    Reading(usize),
    /// Several readings fit, and all are empty relations of this arity.
    Empty(u8),
    Ambiguous(Vec<usize>),
    Misfit,
}

struct Candidate {
    reading: usize,
    ty: Type,
    weight: u32,
}

impl Resolver<'_> {
    pub(super) fn finish_choice(
        &mut self,
        choice: &Choice,
        wanted: &Type,
        span: Span,
    ) -> Res<Typed> {
        match self.decision(choice, wanted) {
            Decision::Reading(at) => {
                let reading = &choice.readings[at];
                if let Some(entity) = reading.entity {
                    self.note_use(choice.name.span, entity);
                }
                let typed = self.finish(reading.value().ok_or(Reported)?, wanted)?;
                Ok(Typed {
                    weight: typed.weight.saturating_add(reading.penalty),
                    ..typed
                })
            }
            Decision::Empty(arity) => {
                self.warn(Diagnostic::warning(
                    span,
                    format!(
                        "this is always empty, whichever `{}` is meant",
                        choice.name.text
                    ),
                ));
                Ok(Typed::none(arity, span))
            }
            Decision::Ambiguous(readings) => {
                let entities = readings
                    .iter()
                    .filter_map(|&at| choice.readings[at].entity)
                    .collect_vec();
                Err(self.ambiguous(&choice.name, &entities))
            }
            Decision::Misfit => {
                let message = format!(
                    "no `{}` fits here, where {} is needed",
                    choice.name.text,
                    self.types.describe(wanted)
                );
                let entities = choice.readings.iter().filter_map(|reading| reading.entity);
                Err(self.fail(self.with_candidates(Diagnostic::error(span, message), entities)))
            }
        }
    }

    fn decision(&mut self, choice: &Choice, wanted: &Type) -> Decision {
        let mut values = choice
            .readings
            .iter()
            .positions(|reading| reading.value().is_some());
        if let (Some(only), None) = (values.next(), values.next()) {
            return Decision::Reading(only);
        }
        if let Some((_, known)) = choice
            .decisions
            .borrow()
            .iter()
            .find(|(ty, _)| ty == wanted)
        {
            return known.clone();
        }
        let decision = self.decide(choice, wanted);
        choice
            .decisions
            .borrow_mut()
            .push((wanted.clone(), decision.clone()));
        decision
    }

    fn decide(&mut self, choice: &Choice, wanted: &Type) -> Decision {
        let candidate = |reading: usize, ty: &Type, weight: u32| Candidate {
            reading,
            ty: ty.clone(),
            weight: weight.saturating_add(choice.readings[reading].penalty),
        };
        let values = choice
            .readings
            .iter()
            .enumerate()
            .filter_map(|(at, reading)| Some((at, reading.value()?)));
        let mut best = self.best(
            values
                .map(|(at, term)| candidate(at, &term.ty, term.weight))
                .collect(),
            wanted,
        );
        let Some(first) = best.first().map(|it| it.reading) else {
            return Decision::Misfit;
        };
        if best.len() > 1 {
            let tried = best.iter().filter_map(|it| {
                let typed = self
                    .trial(choice.readings[it.reading].value()?, wanted)
                    .ok()?;
                Some(candidate(it.reading, &typed.ty, typed.weight))
            });
            let tried = tried.collect();
            best = self.best(tried, wanted);
        }
        if self.is_spec()
            && best
                .iter()
                .any(|it| !choice.readings[it.reading].is_library)
        {
            best.retain(|it| !choice.readings[it.reading].is_library);
        }
        let is_empty = |it: &Candidate| {
            it.ty.is_relation() && !it.ty.has_tuples() && it.ty.arity() == best[0].ty.arity()
        };
        match &best[..] {
            // Each has an error within; finishing the first shows it.
            [] => Decision::Reading(first),
            [only] => Decision::Reading(only.reading),
            several if several.iter().all(is_empty) => Decision::Empty(several[0].ty.arity()),
            several => Decision::Ambiguous(several.iter().map(|it| it.reading).collect()),
        }
    }

    fn best(&self, mut candidates: Vec<Candidate>, wanted: &Type) -> Vec<Candidate> {
        let meets = |it: &Candidate| {
            (wanted.formula && it.ty.formula) || self.types.intersects(wanted, &it.ty)
        };
        if candidates.iter().any(meets) {
            candidates.retain(meets);
        } else {
            candidates.retain(|it| it.ty.shares_arity(wanted));
        }
        candidates.into_iter().min_set_by_key(|it| it.weight)
    }

    pub(super) fn ambiguous(&mut self, name: &Name, entities: &[Entity]) -> Reported {
        let base = super::modules::base(&name.text);
        let spellings = entities.iter().filter_map(|&entity| match entity {
            Entity::Field(field) => Some(format!(
                "`{} <: {base}`",
                self.model[self.model[field].sig].name
            )),
            Entity::Routine(routine) => self.qualified(self.routines[routine].module, base),
            Entity::Sig(sig) => self.qualified(self.sigs[sig.index()].module, base),
            Entity::Const(id) | Entity::Var(id) => {
                self.qualified(self.globals[id.index()].module, base)
            }
            _ => None,
        });
        let spellings = spellings.unique().collect_vec();
        let help = match spellings.len() {
            _ if entities.is_empty() => {
                "declare it with a type, as in `const goal: Cell -> one Int = […]`".into()
            }
            0 | 1 => "rename one of them, or open each module `as` a name of its own".into(),
            _ => format!("write {}", spellings.join(" or ")),
        };
        let message = if entities.is_empty() {
            "this literal fits several matrices".into()
        } else {
            format!("`{}` is ambiguous", name.text)
        };
        self.fail(
            self.with_candidates(
                Diagnostic::error(name.span, message),
                entities.iter().copied(),
            )
            .with_help(help),
        )
    }

    /// How the current module writes the `name` of `module`.
    fn qualified(&self, module: usize, name: &str) -> Option<String> {
        let mut opens = self.modules[self.context.module].opens.iter();
        let alias = if module == self.context.module {
            "this"
        } else {
            opens.find(|it| it.module == module)?.alias?
        };
        Some(format!("`{alias}/{name}`"))
    }

    /// Points at each declaration that a name may mean; those in libraries are named at the use.
    pub(super) fn with_candidates(
        &self,
        error: Diagnostic,
        entities: impl IntoIterator<Item = Entity>,
    ) -> Diagnostic {
        entities.into_iter().unique().fold(error, |error, entity| {
            let shown = self
                .declaration(entity)
                .filter(|span| !self.model.sources[span.file].built_in);
            match shown.or(error.span) {
                Some(span) => {
                    error.with_label(span, format!("it could be {}", self.describe(entity)))
                }
                None => error,
            }
        })
    }
}
