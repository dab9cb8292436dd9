//! Which lines go into a module, marked as [`crate::files`] reads them, and how it is opened.

use super::{Callable, Family, Generator};

/// A module with the declarations and with transitions that do not fire.
pub(super) struct Abstraction {
    /// The line before which it ends.
    pub end: usize,
    /// Each transition of the model, with the one in the module that it may refine.
    pub pairs: Vec<(Callable, Callable)>,
}

impl Generator {
    /// The first `declared` lines need each other; a later one needs only those before it.
    pub(super) fn mark_module(&mut self, declared: usize) {
        let (end, alias) = match self.abstraction.as_ref().map(|it| it.end) {
            Some(end) => (end, " as other"),
            None if self.chance(80) => return,
            None => {
                let may_rename = self.family != Family::Machine && self.chance(50);
                (
                    self.rng.usize(declared..=self.lines.len()),
                    if may_rename { " as lib" } else { "" },
                )
            }
        };
        let starts = |line: &str, heads: &[&str]| heads.iter().any(|head| line.starts_with(head));
        let (parameter, outside): (_, &[&str]) = match self.sort_where(|sort| sort.all == "T") {
            Some(_) => ("[T]", &["sig T "]),
            None if !self.is_alloy() && self.chance(40) => ("[Num]", &["const N ", "type Num "]),
            None => ("", &[]),
        };
        let setting = match self
            .lines
            .iter()
            .find_map(|line| line.strip_prefix("const N "))
        {
            Some(value) if parameter != "[Num]" && self.rng.bool() => format!(" with N {value}"),
            _ => String::new(),
        };
        self.lines
            .insert(end, format!("//> open base{parameter}{alias}{setting}"));
        self.lines.sort_by_key(|line| !starts(line, outside));
        self.lines
            .insert(outside.len(), format!("//> module base{parameter}"));
    }

    /// One of the module's transitions, as a formula.
    pub(super) fn abstract_step(&mut self) -> Option<String> {
        let (_, general) = self.rng.choice(&self.abstraction.as_ref()?.pairs)?.clone();
        Some(format!("({})", self.call(&general, 0)))
    }

    /// That the model's steps are steps of the module.
    pub(super) fn refinement(&mut self) -> Option<String> {
        let pairs = self.abstraction.as_ref()?.pairs.clone();
        let by_name = self.chance(50);
        let mut parts = Vec::new();
        for (concrete, general) in &pairs {
            let names: Vec<String> = concrete.params.iter().map(|_| self.fresh("x")).collect();
            let decls = names
                .iter()
                .zip(&concrete.params)
                .map(|(name, &sort)| format!("{name}: {}", self.sorts[sort].all));
            let (decls, args) = (decls.collect::<Vec<_>>().join(", "), names.join(", "));
            let (taken, step) = (&concrete.name, &general.name);
            parts.push(match (by_name, names.is_empty()) {
                (true, true) => format!("((taken {taken}) implies {step})"),
                (true, false) => {
                    format!("(all {decls} | (taken {taken}[{args}]) implies {step}[{args}])")
                }
                (false, true) => format!("({step})"),
                (false, false) => format!("(some {decls} | {step}[{args}])"),
            });
        }
        Some(if by_name {
            format!("always ({})", parts.join(" and "))
        } else {
            format!(
                "always ({}{})",
                parts.join(" or "),
                self.word(&["", " or (deadlock)", " or (deadlock)"])
            )
        })
    }
}
