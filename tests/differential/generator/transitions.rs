//! How a model starts and moves: `init` and `trans`, or the same in Alloy's style.

use super::modules::Abstraction;
use super::{Callable, Family, Generator, Kind, SortId, Symbol};

/// A variable, and how many of its columns one transition indexes when it writes it.
pub(super) type Writable = (Symbol, usize);

impl Generator {
    fn variables(&self) -> Vec<Symbol> {
        self.symbols
            .iter()
            .filter(|symbol| symbol.is_var)
            .cloned()
            .collect()
    }

    fn sizes(&self, matrix: SortId) -> Option<Vec<usize>> {
        match self.sorts[matrix].kind {
            Kind::Cells(rows, columns) => Some(vec![rows, columns]),
            Kind::Cubes(sizes) => Some(sizes.into()),
            _ => None,
        }
    }

    fn matrix_literal(&mut self, sizes: &[usize], entry: SortId) -> String {
        let Some((&size, rest)) = sizes.split_first() else {
            return self
                .rng
                .choice(&self.sorts[entry].literals)
                .cloned()
                .unwrap_or_default();
        };
        let parts: Vec<String> = (0..size)
            .map(|_| self.matrix_literal(rest, entry))
            .collect();
        format!("[{}]", parts.join(", "))
    }

    /// Gives most variables a first value.
    pub(super) fn start(&mut self) -> String {
        let mut parts = Vec::new();
        if self.has_fuel && self.chance(80) {
            parts.push(format!("(fuel = {})", self.rng.u32(2..=3)));
        }
        for variable in self.variables() {
            let (&last, keys) = variable.columns.split_last().expect("a name has a column");
            let literal = self.rng.choice(&self.sorts[last].literals).cloned();
            parts.extend(match literal {
                _ if self.chance(15) || self.awkward.contains(&variable.name) => None,
                _ if variable.is_seq || (!variable.single && self.chance(40)) => {
                    Some(format!("(no {})", variable.name))
                }
                Some(_)
                    if variable.name.starts_with('f')
                        && let [key] = *keys
                        && let Some(sizes) = self.sizes(key) =>
                {
                    Some(format!(
                        "({} = {})",
                        variable.name,
                        self.matrix_literal(&sizes, last)
                    ))
                }
                Some(literal) if keys.is_empty() => {
                    Some(format!("({} = {literal})", variable.name))
                }
                Some(literal) if self.chance(80) => Some(format!(
                    "({} = {} -> {literal})",
                    variable.name,
                    self.everything(keys)
                )),
                _ => self.chance(40).then(|| self.formula(0)),
            });
        }
        parts.join(" ")
    }

    pub(super) fn behaviour(&mut self) {
        if self.family == Family::TemporalAlloy {
            let start = self.start();
            self.lines.push(format!("fact {{ {start} }}"));
            if self.chance(70) {
                let actions: Vec<String> = (0..self.rng.u32(1..=3))
                    .map(|_| self.alloy_action())
                    .collect();
                self.lines
                    .push(format!("fact {{ always ({}) }}", actions.join(" or ")));
            }
        } else {
            self.lines
                .push("pred put[place, value: set univ] { place' = value }".into());
            if self.chance(12) {
                self.abstraction = Some(Abstraction {
                    end: self.lines.len(),
                    pairs: Vec::new(),
                });
            }
            self.has_fuel = self.chance(if self.abstraction.is_some() { 30 } else { 15 });
            if self.has_fuel {
                self.lines.push("var fuel: 0..3".into());
                // Not as a variable, so that only `burning` writes it.
                if self.abstraction.is_none()
                    && let Some(numbers) = self.sort_where(|sort| sort.all == "Num")
                {
                    self.add_symbol("fuel", &[numbers], true, false);
                }
            }
            self.has_lamp = !self.has_fuel && self.chance(15);
            if self.has_lamp {
                let fairness = self.word(&["", "fair ", "fair "]);
                self.lines.push("var lamp: 0..1".into());
                self.lines
                    .push(format!("{fairness}trans blink {{ (lamp' = 1 - lamp) }}"));
            }
            let start = self.start();
            self.lines.push(format!("init {{ {start} }}"));
            for _ in 0..self.rng.u32(1..=3) {
                self.transition();
            }
            if self.has_fuel && self.chance(80) {
                let (fairness, least) = (
                    self.word(&["", "", "fair "]),
                    self.word(&["0", "0", "0", "1"]),
                );
                self.lines.push(format!(
                    "{fairness}trans tick {{ (fuel > {least}) (fuel' = fuel - 1) }}"
                ));
            }
            if self.chance(if self.is_tight { 25 } else { 6 }) {
                let depth = if self.is_tight { 2 } else { 0 };
                let fact = self.with_primes(true, |this| this.formula(depth));
                self.lines.push(format!("fact {{ always {fact} }}"));
            }
        }
        if self.chance(if self.is_alloy() { 20 } else { 4 }) {
            let fact = self.linear(1);
            self.lines.push(format!("fact {{ {fact} }}"));
        }
        self.looks_ahead = self.family == Family::Machine;
    }

    fn alloy_action(&mut self) -> String {
        let body = |this: &mut Self| {
            let mut parts = Vec::from_iter(this.chance(50).then(|| this.formula(0)));
            for variable in this.variables() {
                let value = if this.chance(40) {
                    variable.name.clone()
                } else {
                    this.new_value(&variable.name, &variable, 0)
                };
                parts.extend(
                    this.chance(90)
                        .then(|| format!("({}' = {value})", variable.name)),
                );
            }
            format!("({{ {} }})", parts.join(" "))
        };
        if self.chance(60) {
            self.quantified(&["some"], body)
        } else {
            body(self)
        }
    }

    fn transition(&mut self) {
        let variables = self.variables();
        let writable: Vec<Writable> = variables
            .into_iter()
            .map(|variable| {
                let most = variable.columns.len()
                    - if variable.is_seq && self.chance(85) {
                        2
                    } else {
                        1
                    };
                (
                    variable,
                    if self.chance(75) {
                        most
                    } else {
                        self.rng.usize(..=most)
                    },
                )
            })
            .collect();
        let columns: Vec<SortId> = writable
            .iter()
            .flat_map(|(variable, _)| variable.columns.clone())
            .collect();
        let params: Vec<SortId> = (0..self.rng.u32(..=2))
            .filter_map(|_| self.rng.choice(&columns).copied())
            .collect();
        let (name, fairness) = (
            self.fresh("t"),
            self.word(
                &["", "", "", "fair ", "fair ", "strong fair "]
                    [if self.has_lamp { 3 } else { 0 }..],
            ),
        );
        let mut general = String::new();
        let (mut decls, body) = self.with_params(&params, |this| {
            let guard = if this.chance(55) {
                this.formula(0)
            } else {
                String::new()
            };
            let depth = this.rng.u32(..=2);
            let mut action = this.action(&writable, depth);
            general.clone_from(&action);
            match this.abstraction.as_ref().map(|_| this.rng.u32(..6)) {
                Some(0) => general = this.action(&writable, depth),
                Some(1) => action = format!("({action} and {})", this.action(&writable, 0)),
                Some(2 | 3) => {
                    let bound = &this.symbols[this.symbols.len() - params.len()..];
                    let args: Vec<&str> = bound.iter().map(|symbol| &*symbol.name).collect();
                    action = format!("(other/{name}g[{}])", args.join(", "));
                }
                _ => {}
            }
            let lit = if this.has_lamp && this.chance(70) {
                "(lamp = 1)"
            } else {
                ""
            };
            format!("{lit} {guard} {action} {}", this.burning())
        });
        for (decl, &sort) in decls.iter_mut().zip(&params) {
            if self.chance(15)
                && let Some((name, _)) = decl.split_once(':')
            {
                *decl = format!("{name}: ({})", self.atom(sort, 1));
            }
        }
        let decls = decls.join(", ");
        self.lines
            .push(format!("{fairness}trans {name}[{decls}] {{ {body} }}"));
        let transition = Callable {
            name,
            params,
            result: None,
        };
        if let Some(abstraction) = &mut self.abstraction {
            let name = format!("{}g", transition.name);
            self.lines.insert(
                abstraction.end,
                format!("trans {name}[{decls}] {{ {general} }}"),
            );
            abstraction.end += 1;
            abstraction.pairs.push((
                transition.clone(),
                Callable {
                    name: format!("other/{name}"),
                    ..transition.clone()
                },
            ));
        }
        self.transitions.push(transition);
    }

    fn action(&mut self, writable: &[Writable], depth: u32) -> String {
        let Some(chosen) = self.rng.choice(writable) else {
            return self.formula(0);
        };
        if self.is_tight
            && self.chance(10)
            && let Some(linked) = self.linked_writes(writable)
        {
            return linked;
        }
        let Some(less) = depth.checked_sub(1) else {
            return self.write(chosen);
        };
        match self.rng.u32(..10) {
            0..=3 => {
                let others: Vec<Writable> = writable
                    .iter()
                    .filter(|other| other.0.name != chosen.0.name)
                    .cloned()
                    .collect();
                let rest = if others.is_empty() || self.chance(20) {
                    writable
                } else {
                    &others
                };
                format!("({} and {})", self.write(chosen), self.action(rest, less))
            }
            4 | 5 => format!(
                "({} or {})",
                self.action(writable, less),
                self.action(writable, less)
            ),
            6 => format!(
                "({} implies {})",
                self.formula(0),
                self.action(writable, less)
            ),
            7 => format!(
                "({} implies {} else {})",
                self.formula(0),
                self.action(writable, less),
                self.action(writable, less)
            ),
            _ => self.quantified(&["all", "some"], |this| this.action(writable, less)),
        }
    }

    fn write(&mut self, writable: &Writable) -> String {
        if self.is_tight && self.chance(70) {
            self.tight_write(writable)
        } else {
            self.plain_write(writable)
        }
    }

    pub(super) fn plain_write(&mut self, (variable, indices): &Writable) -> String {
        let columns = &variable.columns[*indices..];
        let place = self.indexed(format!("{}'", variable.name), variable, columns.len(), 0);
        let old = place.replace('\'', "");
        let is_number = columns.len() == 1
            && variable.single
            && matches!(self.sorts[columns[0]].kind, Kind::Numbers(_));
        self.first_of(20, |this, choice| {
            Some(match choice {
                0..=9 => format!("({place} = {})", this.new_value(&old, variable, *indices)),
                10 => format!("({} = {place})", this.new_value(&old, variable, *indices)),
                11 => format!("({place} != {old})"),
                12 => format!("({place} in {})", this.relation(columns, 1)),
                13 | 14 if !variable.single => {
                    let element: Vec<String> =
                        columns.iter().map(|&sort| this.atom(sort, 0)).collect();
                    format!(
                        "(({}) {} {place})",
                        element.join(" -> "),
                        this.word(&["in", "not in"])
                    )
                }
                15 => format!("({} {place})", this.word(&["no", "some", "one"])),
                16 if is_number => format!(
                    "({place} {} {})",
                    this.word(&["<", ">", ">="]),
                    this.number(1)
                ),
                17 if variable.columns.len() == 1 => {
                    format!("(put[{old}, {}])", this.new_value(&old, variable, 0))
                }
                18 => {
                    let other = this.symbol_where(|other| {
                        other.is_var && other.columns == columns && other.name != variable.name
                    })?;
                    format!("({place} = {}')", other.name)
                }
                19 if this.chance(50) => this.with_primes(true, |this| this.formula(0)),
                _ => return None,
            })
        })
    }

    /// A value for the part of `variable` under `indices` columns, whose value was `old`.
    fn new_value(&mut self, old: &str, variable: &Symbol, indices: usize) -> String {
        let columns = &variable.columns[indices..];
        let last = columns[columns.len() - 1];
        let sort = self.sorts[last].clone();
        match (columns.len(), sort.kind) {
            (2, _) if variable.is_seq => self.changed_sequence(old, last, 0),
            (1, Kind::Numbers(low)) if variable.single && !self.is_alloy() && self.chance(75) => {
                let value = if self.chance(60) {
                    format!("({old} + {})", self.rng.i32(3..6))
                } else {
                    self.number(1)
                };
                format!("((abs[{value}] % {}) + ({low}))", sort.size)
            }
            (1, Kind::Numbers(_)) if variable.single && !self.is_alloy() && self.chance(40) => {
                format!("({old} {} 1)", self.word(&["+", "-"]))
            }
            (1, _) if variable.single => self.atom(last, 1),
            _ if self.chance(60) => {
                let tuple: Vec<String> = columns.iter().map(|&sort| self.atom(sort, 0)).collect();
                let operator = if variable.single && columns.len() == 2 {
                    "++"
                } else {
                    self.word(&["+", "+", "-"])
                };
                format!("({old} {operator} ({}))", tuple.join(" -> "))
            }
            _ => self.relation(columns, 1),
        }
    }
}
