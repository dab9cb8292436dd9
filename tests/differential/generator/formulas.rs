//! Formulas about one state, about runs, and about the branching future.

use super::{Family, Generator, Kind, SortId};

impl Generator {
    pub(super) fn formula(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        self.first_of(if depth == 0 { 10 } else { 26 }, |this, choice| {
            let columns = this.columns();
            let inner = depth.clamp(1, 2);
            Some(match choice {
                0..=2 => {
                    let (left, right) = (
                        this.relation(&columns, inner - 1),
                        this.relation(&columns, inner),
                    );
                    (left != right).then(|| {
                        format!(
                            "({left} {} {right})",
                            this.word(&["in", "in", "=", "!=", "not in"])
                        )
                    })?
                }
                3 | 4 => {
                    let sort = columns[columns.len() - 1];
                    let (left, right) = (this.atom(sort, inner), this.atom(sort, inner - 1));
                    (left != right)
                        .then(|| format!("({left} {} {right})", this.word(&["=", "=", "!="])))?
                }
                5 | 6 => format!(
                    "({} {})",
                    this.word(&["no", "some", "some", "lone", "one"]),
                    this.relation(&columns, inner)
                ),
                7 => format!(
                    "({} {} {})",
                    this.number(inner),
                    this.word(&["<", "<=", ">", ">=", "=", "!="]),
                    this.number(inner - 1)
                ),
                8 => {
                    let bools = this.sort_where(|sort| sort.kind == Kind::Bools)?;
                    let flag =
                        this.symbol_where(|symbol| symbol.single && symbol.columns == [bools])?;
                    format!("({})", this.mention(&flag))
                }
                9 if this.looks_ahead && this.chance(30) => "(deadlock)".into(),
                9 if this.looks_ahead => format!("(enabled {})", this.some_move()?),
                10 => format!("(not {})", this.formula(less)),
                11..=14 => format!(
                    "({} {} {})",
                    this.formula(less),
                    this.word(&["and", "and", "or", "implies", "iff"]),
                    this.formula(less)
                ),
                15 => format!(
                    "({} implies {} else {})",
                    this.formula(less),
                    this.formula(less),
                    this.formula(less)
                ),
                16..=18 => this.quantified(
                    &["all", "all", "some", "some", "no", "one", "lone"],
                    |this| this.formula(less),
                ),
                19 => {
                    let (value, (name, body)) = (
                        this.relation(&columns, less),
                        this.binding(&columns, false, |this| this.formula(less)),
                    );
                    format!("(let {name} = {value} | {body})")
                }
                20 => {
                    let predicate = this.callable_giving(None)?;
                    format!("({})", this.call(&predicate, less))
                }
                21 if columns.len() == 2 => {
                    let mults = ["", "one", "lone", "some"];
                    let (value, left, right) = (
                        this.relation(&columns, less),
                        this.relation(&columns[..1], 0),
                        this.relation(&columns[1..], 0),
                    );
                    format!(
                        "({value} in {left} {} -> {} {right})",
                        this.word(&mults),
                        this.word(&mults)
                    )
                }
                21 if this.chance(30) => {
                    format!(
                        "(disj[{}, {}, {}])",
                        this.relation(&columns, less),
                        this.relation(&columns, less),
                        this.relation(&columns, less)
                    )
                }
                22 if columns
                    .iter()
                    .map(|&sort| this.sorts[sort].size)
                    .product::<usize>()
                    <= 4
                    && this.chance(50) =>
                {
                    let bound = match columns[..] {
                        [from, to] if this.chance(60) => {
                            format!(
                                "{} -> {} {}",
                                this.everything(&[from]),
                                this.word(&["one", "lone"]),
                                this.sorts[to].all
                            )
                        }
                        [_] => format!(
                            "{} {}",
                            this.word(&["set", "set", "lone", "some"]),
                            this.everything(&columns)
                        ),
                        _ => this.everything(&columns),
                    };
                    let (name, body) = this.binding(&columns, false, |this| this.formula(less));
                    format!(
                        "({} {name}: {bound} | {body})",
                        this.word(&["some", "some", "all", "no"])
                    )
                }
                23..=25 if columns.len() > 1 => this.contrast(&columns, less.min(1)),
                _ => return None,
            })
        })
    }

    pub(super) fn quantified(
        &mut self,
        quantifiers: &[&'static str],
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let columns = self.columns();
        let sort = columns[self.rng.usize(..columns.len())];
        let range = if self.chance(65) {
            self.sorts[sort].all.clone()
        } else {
            self.with_primes(false, |this| this.relation(&[sort], 1))
        };
        let quantifier = self.word(quantifiers);
        if self.chance(80) {
            let (name, body) = self.binding(&[sort], true, body);
            return format!("({quantifier} {name}: {range} | {body})");
        }
        let (first, (second, body)) =
            self.binding(&[sort], true, |this| this.binding(&[sort], true, body));
        format!(
            "({quantifier} {}{first}, {second}: {range} | {body})",
            self.word(&["", "disj "])
        )
    }

    /// A transition, with or without arguments.
    fn some_move(&mut self) -> Option<String> {
        let transition = self.rng.choice(&self.transitions)?.clone();
        Some(if self.chance(50) {
            self.with_primes(false, |this| this.call(&transition, 0))
        } else {
            transition.name
        })
    }

    /// A formula about a state and the next.
    pub(super) fn step_formula(&mut self) -> String {
        match self.rng.choice(&self.transitions).cloned() {
            Some(_) if self.chance(35) => {
                format!("(taken {})", self.some_move().unwrap_or_default())
            }
            Some(transition) if self.chance(20) => format!("({})", self.call(&transition, 0)),
            _ if self.chance(30)
                && let Some(step) = self.abstract_step() =>
            {
                step
            }
            _ => self.with_primes(true, |this| this.formula(1)),
        }
    }

    /// A formula about the next few states.
    pub(super) fn stretch_formula(&mut self) -> String {
        let (first, second) = (self.formula(0), self.step_formula());
        match self.rng.u32(..5) {
            0 => format!("({first} implies (after {second}))"),
            1 => format!("({first} implies (after (after {})))", self.formula(0)),
            2 => format!("(({first} ; {}) implies {second})", self.step_formula()),
            3 => format!("(not ({first} ; {second} ; {}))", self.goal()),
            _ => {
                let columns = self.columns();
                let (value, primes) = (self.relation(&columns, 1), self.word(&["'", "''", "'''"]));
                format!(
                    "({first} implies (({value}){primes} {} {value}))",
                    self.word(&["=", "in", "!="])
                )
            }
        }
    }

    /// Compares what two operators make of the same operands, which shows if either is wrong.
    fn contrast(&mut self, columns: &[SortId], depth: u32) -> String {
        let (left, right) = (self.relation(columns, depth), self.relation(columns, depth));
        let mut operators = ["+", "++", "-", "&"];
        self.rng.shuffle(&mut operators);
        let [first, second, ..] = operators;
        format!(
            "(({left} {first} {right}) {} ({left} {second} {right}))",
            self.word(&["=", "!=", "in"])
        )
    }

    /// Binds a name to part of a variable, and asks about both at another time.
    fn remembered(&mut self, operators: &[&'static str]) -> Option<String> {
        let variable = self.symbol_where(|symbol| symbol.is_var)?;
        let sort = variable.columns[variable.columns.len() - 1];
        let range = self.indexed(variable.name.clone(), &variable, 1, 0);
        let (name, other) = self.binding(&[sort], true, |this| this.formula(0));
        let test = format!("({name} {} {range})", self.word(&["in", "not in"]));
        let body = match self.rng.u32(..4) {
            0 => other,
            1 => format!("({test} {} {other})", self.word(&["and", "or"])),
            _ => test,
        };
        let (quantifier, operator) = (self.word(&["all", "some", "one"]), self.word(operators));
        Some(format!(
            "({quantifier} {name}: {range} | ({operator} {body}))"
        ))
    }

    pub(super) fn linear(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return if self.chance(20) {
                self.step_formula()
            } else {
                self.formula(0)
            };
        };
        if self.chance(8)
            && let Some(text) =
                self.remembered(&["always", "eventually", "after", "once", "before"])
        {
            return format!("({} {text})", self.word(&["", "always", "eventually"]));
        }
        let either = |this: &mut Self| {
            let depth = this.rng.u32(..=less);
            this.linear(depth)
        };
        match self.rng.u32(..15) {
            0..=5 => format!(
                "({} {})",
                self.word(&[
                    "always",
                    "always",
                    "eventually",
                    "eventually",
                    "after",
                    "not"
                ]),
                self.linear(less)
            ),
            6 => format!(
                "({} {})",
                self.word(&["once", "historically", "before"]),
                self.linear(less)
            ),
            7 => format!(
                "({} ({} {}))",
                self.word(&["always", "eventually"]),
                self.word(&["always", "eventually", "once", "before"]),
                either(self)
            ),
            8 | 9 => format!(
                "({} {} {})",
                either(self),
                self.word(&["until", "releases", "since", "triggered", "until", ";"]),
                either(self)
            ),
            10 => self.quantified(&["all", "some", "all", "some", "one"], |this| {
                this.linear(less)
            }),
            11 if self.family == Family::Machine => {
                format!("(eventually within {} {})", self.rng.u32(..4), either(self))
            }
            _ => format!(
                "({} {} {})",
                self.linear(less),
                self.word(&["and", "or", "implies", "implies", "iff"]),
                either(self)
            ),
        }
    }

    pub(super) fn branching(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return self.formula(0);
        };
        if self.chance(8)
            && let Some(text) = self.remembered(&["can eventually", "must always", "can after"])
        {
            return text;
        }
        let (mode, inner) = (self.word(&["can", "must"]), self.branching(less));
        match self.rng.u32(..10) {
            0..=3 => format!(
                "({mode} {} {inner})",
                self.word(&["eventually", "eventually", "always", "after"])
            ),
            4 => format!("({mode} eventually within {} {inner})", self.rng.u32(..4)),
            5 => format!(
                "({mode} ({} {} {inner}))",
                self.formula(0),
                self.word(&["until", "releases"])
            ),
            6 | 7 => format!(
                "(force[{}] {} {inner})",
                self.formula(0),
                self.word(&["eventually", "always", "eventually within 2"])
            ),
            8 => format!(
                "({} {} ({mode} eventually {inner}))",
                self.formula(0),
                self.word(&["and", "or", "implies", "iff"])
            ),
            _ => self.quantified(&["all", "some"], |this| this.branching(depth)),
        }
    }
}
