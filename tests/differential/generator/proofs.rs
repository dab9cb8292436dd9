//! Checks with `decreases` and `using`, made so that many proofs go through and many nearly do.

use super::Generator;

impl Generator {
    /// What a transition does to `fuel`.
    pub(super) fn burning(&mut self) -> &'static str {
        match self.rng.u32(..10) {
            _ if !self.has_fuel => "",
            0..=5 => "((fuel > 0) and (fuel' = fuel - 1))",
            6 => "((fuel' < fuel) and (fuel' >= 0))",
            7 => "((fuel > 0) implies (fuel' = fuel - 1))",
            8 => "((fuel = 1) and (fuel' = 2))",
            _ => "",
        }
    }

    /// Writes a check and gives its name.
    fn lemma(&mut self, property: &str) -> String {
        let name = self.fresh("Lemma");
        self.lines
            .push(format!("check {name} {{ {property} }}{}", self.scope()));
        name
    }

    fn fuel_lemmas(&mut self) -> String {
        let mut names = Vec::new();
        for _ in 0..self.rng.u32(1..=3) {
            let property = match self.rng.u32(..10) {
                0 => self.linear(1),
                1 => format!("always (not {})", self.goal()),
                _ => self
                    .word(&[
                        "always (fuel' <= fuel)",
                        "always ((fuel > 0) implies (fuel' < fuel))",
                        "always ((fuel > 0) implies (fuel'' < fuel))",
                        "always ((fuel > 0) implies (fuel''' < fuel))",
                        "always ((deadlock) implies (fuel = 0))",
                        "(fuel > 0) implies (fuel' < fuel)",
                        "after (after (fuel < 3))",
                    ])
                    .into(),
            };
            names.push(self.lemma(&property));
        }
        format!("using {}{}", self.word(&["", "only "]), names.join(", "))
    }

    pub(super) fn measured(&mut self, clauses: &mut Vec<String>) -> String {
        let (other, state) = (self.number(1), self.formula(0));
        let (measure, goal) = if self.has_fuel {
            let measure = match self.rng.u32(..10) {
                0 => format!("fuel, (abs[{other}])"),
                1 => format!("(abs[{other}]), fuel"),
                2 => format!("((4 * fuel) + {other})"),
                3 => format!("(fuel - {})", self.rng.u32(1..=2)),
                _ => "fuel".into(),
            };
            let goal = match self.rng.u32(..8) {
                0 => format!("((fuel = 0) or {state})"),
                1 => format!("((fuel = 0) and {state})"),
                2 => "((fuel = 0) or (deadlock))".into(),
                3 => "(fuel <= 1)".into(),
                4 => "(fuel = 1)".into(),
                _ => "(fuel = 0)".into(),
            };
            (measure, goal)
        } else {
            (other, state)
        };
        let stride = self.word(&[
            "",
            "",
            "",
            "",
            " every 2 moves",
            " every 3 moves",
            " every 2 moves after 1 moves",
        ]);
        clauses.push(format!("decreases {measure}{stride}"));
        if self.has_fuel && self.chance(35) {
            clauses.push(self.fuel_lemmas());
        }
        let is_stepwise = stride.is_empty()
            && !clauses
                .iter()
                .any(|clause| clause.starts_with("using only"));
        let mode = if is_stepwise {
            self.word(&["", "", "can ", "can ", "must "])
        } else {
            ""
        };
        match self.rng.u32(..3) {
            0 => format!("{mode}eventually {goal}"),
            1 => format!("always ({mode}eventually {goal})"),
            _ => format!(
                "always ({} implies ({mode}eventually {goal}))",
                self.formula(0)
            ),
        }
    }

    pub(super) fn derived(&mut self, clauses: &mut Vec<String>) -> String {
        if self.has_fuel {
            clauses.push(self.fuel_lemmas());
            return format!(
                "always {}",
                self.word(&[
                    "(fuel'' <= fuel)",
                    "((fuel > 1) implies (fuel'' < fuel'))",
                    "((fuel = 0) implies (after (fuel = 0)))",
                    "(((fuel = 2) ; (fuel > 0)) implies (fuel'' = 0))",
                    "(fuel < 3)",
                ])
            );
        }
        let held = if self.chance(70) {
            format!("(not {})", self.goal())
        } else {
            self.step_formula()
        };
        let lemma = format!("{} {held}", self.word(&["always", "always", "always", ""]));
        let name = self.lemma(&lemma);
        clauses.push(format!("using {}{name}", self.word(&["", "only "])));
        match self.rng.u32(..6) {
            0 => format!("always (not {})", self.goal()),
            1 => format!("always (after {held})"),
            2 => format!("always ({held} and {})", self.formula(0)),
            3 => format!("always ({} implies {held})", self.formula(0)),
            4 => format!("always {held}"),
            _ => format!("always ({held} or {})", self.step_formula()),
        }
    }
}
