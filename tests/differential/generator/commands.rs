//! The command that a model asks.

use super::{Family, Generator};

impl Generator {
    pub(super) fn command(&mut self) {
        let verb = self.word(&["run", "check"]);
        self.nests_primes = true;
        let mut clauses = Vec::new();
        let (verb, body) = match self.family {
            Family::Alloy | Family::Puzzle => {
                if self.family == Family::Puzzle && self.chance(15) {
                    clauses.extend(self.distinct());
                }
                (verb, self.formula(3))
            }
            Family::TemporalAlloy => {
                let (least, most) = (self.word(&["", "", "", "2.."]), self.rng.u32(2..=4));
                let steps = if self.chance(12) {
                    "1.. steps".into()
                } else {
                    format!("{least}{most} steps")
                };
                self.scopes.push(steps);
                (verb, self.linear(3))
            }
            Family::Machine => self.machine_command(verb, &mut clauses),
        };
        if !self.is_alloy()
            && self.chance(5)
            && !clauses.iter().any(|clause| clause.starts_with("using"))
        {
            clauses.push(format!("with N = {}", self.rng.u32(1..=3)));
        }
        let scope = self.scope();
        self.lines.push(format!(
            "{verb} Q {{ {body} }}{scope} {}",
            clauses.join(" ")
        ));
    }

    pub(super) fn scope(&self) -> String {
        if self.scopes.is_empty() {
            String::new()
        } else {
            format!(" for {}", self.scopes.join(", "))
        }
    }

    fn distinct(&mut self) -> Option<String> {
        Some(format!("distinct {}", self.symbol_where(|_| true)?.name))
    }

    fn bound_moves(&mut self, percent: u32, exactly: &[&'static str]) {
        if self.chance(percent) {
            let (exactly, moves) = (self.word(exactly), self.rng.u32(1..=4));
            self.scopes.push(format!("{exactly}{moves} moves"));
        }
    }

    /// A goal that the first state is unlikely to meet.
    pub(super) fn goal(&mut self) -> String {
        match self.symbol_where(|symbol| symbol.is_var) {
            Some(variable) if self.chance(60) => {
                let place = self.indexed(variable.name.clone(), &variable, 1, 0);
                let value = self.atom(variable.columns[variable.columns.len() - 1], 0);
                format!("(({place} = {value}) and {})", self.formula(0))
            }
            _ => self.formula(2),
        }
    }

    /// What tells weak fairness from strong, and a transition's body from its whole step.
    fn about_turns(&mut self) -> String {
        let transition = self.transitions[self.rng.usize(..self.transitions.len())].clone();
        let (name, call) = (&transition.name, self.call(&transition, 0));
        match self.rng.u32(..6) {
            0 => format!(
                "(always (eventually (enabled {name}))) implies (always (eventually (taken {name})))"
            ),
            1 => format!(
                "(eventually (always (enabled {name}))) implies (always (eventually (taken {name})))"
            ),
            2 => format!(
                "always (eventually ((taken {name}) or {}))",
                self.formula(0)
            ),
            3 => format!("always (eventually {})", self.goal()),
            4 => format!("always (({call}) implies (lamp' = lamp))"),
            _ => format!("always (({call}) implies (taken {name}))"),
        }
    }

    fn machine_command(
        &mut self,
        verb: &'static str,
        clauses: &mut Vec<String>,
    ) -> (&'static str, String) {
        if self.chance(60)
            && let Some(property) = self.refinement()
        {
            return ("check", property);
        }
        if self.has_lamp && self.chance(70) {
            return ("check", self.about_turns());
        }
        let choice = if self.has_fuel && self.chance(80) {
            self.rng.choice([22, 22, 22, 23]).unwrap_or(22)
        } else {
            self.rng.u32(..25)
        };
        if choice < 22 && self.chance(8) {
            clauses.push(format!("from {{ {} }}", self.start()));
        }
        match choice {
            0..=4 => {
                self.bound_moves(30, &["", "exactly "]);
                clauses.extend(match self.rng.u32(..8) {
                    0 => Some(format!("counting {}", self.transitions[0].name)),
                    1 => Some(format!("counting {{ {} }}", self.formula(0))),
                    2 => Some(format!("guided {}", self.number(1))),
                    3 => self.distinct(),
                    _ => None,
                });
                ("reach", self.goal())
            }
            5 | 6 => {
                self.bound_moves(25, &[""]);
                ("check", format!("always (not {})", self.goal()))
            }
            7 => ("check", format!("always {}", self.step_formula())),
            8..=12 => {
                self.bound_moves(35, &[""]);
                (verb, self.linear(2))
            }
            13 => (
                "check",
                format!(
                    "{} {}",
                    self.word(&["eventually", "always eventually", "eventually always"]),
                    self.formula(0)
                ),
            ),
            14 | 15 => (verb, self.branching(2)),
            16 => ("check", format!("always {}", self.branching(1))),
            17 => (
                "reach",
                format!("({} and {})", self.formula(0), self.branching(1)),
            ),
            18 | 19 => ("check", format!("always {}", self.stretch_formula())),
            20 => (verb, self.stretch_formula()),
            21 => (
                "check",
                format!(
                    "always ({} implies (eventually {}))",
                    self.formula(0),
                    self.goal()
                ),
            ),
            22 => ("check", self.measured(clauses)),
            _ => ("check", self.derived(clauses)),
        }
    }
}
