//! Relations, single values and numbers. `depth` is how many more operators may nest.

use super::{Callable, Generator, Kind, SortId, Symbol};

impl Generator {
    pub(super) fn mention(&mut self, symbol: &Symbol) -> String {
        let primes = match symbol.is_var && self.primes && self.chance(40) {
            true if self.nests_primes && self.chance(20) => "''",
            true => "'",
            false => "",
        };
        format!("{}{primes}", symbol.name)
    }

    /// Now and then a whole expression is primed.
    fn maybe_primed(&mut self, depth: u32, inner: impl FnOnce(&mut Self) -> String) -> String {
        if depth > 0 && self.primes && self.chance(12) {
            format!("(({})')", self.with_primes(self.nests_primes, inner))
        } else {
            inner(self)
        }
    }

    /// `symbol` with all but its last `keep` columns joined away.
    pub(super) fn indexed(
        &mut self,
        text: String,
        symbol: &Symbol,
        keep: usize,
        depth: u32,
    ) -> String {
        symbol.columns[..symbol.columns.len() - keep]
            .iter()
            .fold(text, |text, &sort| {
                let index = self.with_primes(false, |this| {
                    if this.chance(92) {
                        this.atom(sort, depth)
                    } else {
                        this.relation(&[sort], depth)
                    }
                });
                if self.chance(50) {
                    format!("({text}[{index}])")
                } else {
                    format!("(({index}).{text})")
                }
            })
    }

    pub(super) fn call(&mut self, callable: &Callable, depth: u32) -> String {
        let args: Vec<String> = callable
            .params
            .iter()
            .map(|&sort| self.atom(sort, depth))
            .collect();
        if args.is_empty() {
            callable.name.clone()
        } else {
            format!("{}[{}]", callable.name, args.join(", "))
        }
    }

    pub(super) fn callable_giving(&mut self, result: Option<SortId>) -> Option<Callable> {
        self.rng
            .choice(
                self.callables
                    .iter()
                    .filter(|callable| callable.result == result)
                    .collect::<Vec<_>>(),
            )
            .cloned()
    }

    fn single_symbol(&mut self, sort: SortId, depth: u32) -> Option<String> {
        let fits = |symbol: &Symbol| {
            symbol.single
                && symbol.columns.last() == Some(&sort)
                && (depth > 0 || symbol.columns.len() == 1)
        };
        let symbol = self.symbol_where(fits)?;
        let name = self.mention(&symbol);
        Some(self.indexed(name, &symbol, 1, depth.saturating_sub(1)))
    }

    /// Mostly one atom of `sort`; sometimes none, and several where nothing names one.
    pub(super) fn atom(&mut self, sort: SortId, depth: u32) -> String {
        let (kind, less) = (self.sorts[sort].kind, depth.saturating_sub(1));
        if self.chance(60)
            && let Some(text) = self.single_symbol(sort, depth)
        {
            return text;
        }
        match kind {
            Kind::Records(first, second) => format!(
                "(Rec[{}, {}])",
                self.atom(first, less),
                self.atom(second, less)
            ),
            Kind::Ordered if depth == 0 => self.word(&["ord/first", "ord/last"]).into(),
            _ if depth == 0 || self.chance(40) => {
                let literal = self.rng.choice(&self.sorts[sort].literals).cloned();
                literal
                    .or_else(|| self.single_symbol(sort, depth))
                    .unwrap_or_else(|| self.sorts[sort].all.clone())
            }
            Kind::Numbers(_) => self.number(depth),
            Kind::Words => self.machine_word(sort, less),
            Kind::Ordered => format!(
                "(({}).{})",
                self.atom(sort, less),
                self.word(&["(ord/next)", "(ord/prev)"])
            ),
            Kind::Cubes(_) => {
                let cell = self.atom(sort, less);
                let coordinates = ["row", "col", "layer"].map(|axis| match self.rng.u32(..5) {
                    0 => self.number(less),
                    1 => format!("(({cell}).{axis} {} 1)", self.word(&["+", "-"])),
                    _ => format!("(({cell}).{axis})"),
                });
                format!("(Cube[{}])", coordinates.join(", "))
            }
            Kind::Cells(..) if self.chance(30) => {
                format!("(Cell[{}, {}])", self.number(less), self.number(less))
            }
            Kind::Cells(..) => format!(
                "(({}).{})",
                self.atom(sort, less),
                self.word(&["up", "down", "left", "right", "step[Right]"])
            ),
            _ => format!(
                "({} implies {} else {})",
                self.formula(less),
                self.atom(sort, less),
                self.atom(sort, less)
            ),
        }
    }

    fn machine_word(&mut self, sort: SortId, depth: u32) -> String {
        let Some(left) = self.single_symbol(sort, depth) else {
            return self.atom(sort, 0);
        };
        let right = self.atom(sort, depth);
        match self.rng.u32(..5) {
            0 => format!("({}[{left}, {right}])", self.word(&["xor", "bitor"])),
            1 => format!("(bitnot[{left}])"),
            _ => format!(
                "({left} {} {right})",
                self.word(&["+", "-", "*", "/", "%", "&", "<<", ">>"])
            ),
        }
    }

    pub(super) fn number(&mut self, depth: u32) -> String {
        self.maybe_primed(depth, |this| this.plain_number(depth))
    }

    fn plain_number(&mut self, depth: u32) -> String {
        let numbers = self.sort_where(|sort| matches!(sort.kind, Kind::Numbers(_)));
        let (alloy, less) = (self.is_alloy(), depth.saturating_sub(1));
        self.first_of(if depth == 0 { 3 } else { 16 }, |this, choice| {
            Some(match choice {
                0 => format!("({})", this.rng.i32(-2..=3).max(this.rng.i32(-4..=1))),
                1..=4 => this.single_symbol(numbers?, depth)?,
                5 | 6 => {
                    let columns = this.columns();
                    format!("(#{})", this.relation(&columns, less))
                }
                7..=9 if alloy => {
                    format!(
                        "({}[{}, {}])",
                        this.word(&["plus", "minus", "mul", "div", "rem"]),
                        this.number(less),
                        this.number(less)
                    )
                }
                7..=9 => format!(
                    "({} {} {})",
                    this.number(less),
                    this.word(&["+", "+", "-", "-", "*", "/", "%"]),
                    this.number(less)
                ),
                10 => {
                    let sort = this.sort();
                    let (range, (name, body)) = (
                        this.relation(&[sort], less),
                        this.binding(&[sort], true, |this| this.number(less)),
                    );
                    format!("(sum {name}: {range} | {body})")
                }
                11 => format!(
                    "({}[{}])",
                    this.word(&["sum", "min", "max"]),
                    this.relation(&[numbers?], less)
                ),
                12 => format!(
                    "({} implies {} else {})",
                    this.formula(less),
                    this.number(less),
                    this.number(less)
                ),
                13 if alloy => format!(
                    "({} {} {})",
                    this.number(less),
                    this.word(&["<<", ">>", ">>>"]),
                    this.number(less)
                ),
                13 if this.chance(70) => format!("(abs[{}])", this.number(less)),
                13 => format!("(pow[{}, {}])", this.number(0), this.number(0)),
                14 if alloy => this.relation(&[numbers?], less),
                14 | 15
                    if let Some(cubes) =
                        this.sort_where(|sort| matches!(sort.kind, Kind::Cubes(_))) =>
                {
                    let (cell, axis) = (this.single_symbol(cubes, less)?, this.rng.u32(..3));
                    match this.rng.u32(..5) {
                        0 => format!("(extent[Cube, {axis}])"),
                        1 | 2 => format!("(axis[{cell}, {axis}])"),
                        _ => format!("(({cell}).{})", this.word(&["row", "col", "layer"])),
                    }
                }
                14 => {
                    let cells = this.sort_where(|sort| matches!(sort.kind, Kind::Cells(..)))?;
                    format!(
                        "(({}).{})",
                        this.single_symbol(cells, less)?,
                        this.word(&["row", "col"])
                    )
                }
                _ => {
                    let records = this.sort_where(|sort| matches!(sort.kind, Kind::Records(..)))?;
                    format!("(({}).fst)", this.atom(records, less))
                }
            })
        })
    }

    /// The columns of some relation, most often of a declared one.
    pub(super) fn columns(&mut self) -> Vec<SortId> {
        match self.symbol_where(|_| true) {
            Some(symbol) if self.chance(85) => {
                symbol.columns[self.rng.usize(..symbol.columns.len())..].to_vec()
            }
            _ => vec![self.sort()],
        }
    }

    pub(super) fn everything(&self, columns: &[SortId]) -> String {
        format!(
            "({})",
            columns
                .iter()
                .map(|&sort| self.sorts[sort].all.as_str())
                .collect::<Vec<_>>()
                .join(" -> ")
        )
    }

    pub(super) fn relation(&mut self, columns: &[SortId], depth: u32) -> String {
        self.maybe_primed(depth, |this| this.plain_relation(columns, depth))
    }

    fn plain_relation(&mut self, columns: &[SortId], depth: u32) -> String {
        let (first, last, less) = (
            columns[0],
            columns[columns.len() - 1],
            depth.saturating_sub(1),
        );
        let (is_set, kind) = (columns.len() == 1, self.sorts[first].kind);
        // Between single numbers, `+`, `-` and `&` are not set operators.
        let is_numeric =
            is_set && !self.is_alloy() && matches!(kind, Kind::Numbers(_) | Kind::Words);
        self.first_of(if depth == 0 { 7 } else { 26 }, |this, choice| {
            Some(match choice {
                0..=4 => {
                    let symbol = this.symbol_where(|symbol| symbol.columns.ends_with(columns))?;
                    let name = this.mention(&symbol);
                    this.indexed(name, &symbol, columns.len(), less)
                }
                5 if this.chance(40) => this.everything(columns),
                5 if this.chance(10) => format!("({})", vec!["none"; columns.len()].join(" -> ")),
                5 | 6 => format!(
                    "({})",
                    columns
                        .iter()
                        .map(|&sort| this.atom(sort, less))
                        .collect::<Vec<_>>()
                        .join(" -> ")
                ),
                7..=10 if is_numeric => match this.rng.u32(..3) {
                    0 => format!(
                        "({{{}, {}}})",
                        this.relation(columns, less),
                        this.relation(columns, less)
                    ),
                    1 => format!("({}..{})", this.number(less), this.number(less)),
                    _ => format!(
                        "({} {} {})",
                        this.everything(columns),
                        this.word(&["-", "&"]),
                        this.relation(columns, less)
                    ),
                },
                7..=10 => format!(
                    "({} {} {})",
                    this.relation(columns, less),
                    this.word(&["+", "+", "-", "&"]),
                    this.relation(columns, less)
                ),
                11..=13 if columns.len() < 3 => {
                    let (link, split) = (this.sort(), this.rng.usize(..=columns.len()));
                    let (left, right) = (
                        [&columns[..split], &[link]].concat(),
                        [&[link], &columns[split..]].concat(),
                    );
                    this.symbol_where(|symbol| symbol.columns == left || symbol.columns == right)?;
                    format!(
                        "(({}).{})",
                        this.relation(&left, less),
                        this.relation(&right, less)
                    )
                }
                14 if !is_set => format!(
                    "({} -> {})",
                    this.relation(&columns[..1], less),
                    this.relation(&columns[1..], less)
                ),
                15 if columns.len() == 2 => format!("(~{})", this.relation(&[last, first], less)),
                16 | 17 if columns.len() == 2 && first == last => match this.rng.u32(..8) {
                    0 => "iden".into(),
                    _ => format!(
                        "({}{})",
                        this.word(&["^", "^", "*"]),
                        this.relation(columns, less)
                    ),
                },
                16 if is_set => {
                    this.symbol_where(|symbol| symbol.columns == [first, first])?;
                    format!(
                        "(({}).{}{})",
                        this.relation(columns, less),
                        this.word(&["^", "*"]),
                        this.relation(&[first, first], less)
                    )
                }
                17 | 18 | 22 if !is_set => format!(
                    "({} ++ {})",
                    this.relation(columns, less),
                    this.relation(columns, less)
                ),
                19 if !is_set && this.chance(50) => format!(
                    "({} <: {})",
                    this.relation(&[first], less),
                    this.relation(columns, less)
                ),
                19 if !is_set => format!(
                    "({} :> {})",
                    this.relation(columns, less),
                    this.relation(&[last], less)
                ),
                20 if columns.len() < 3 => {
                    let (decls, body) = this.with_params(columns, |this| this.formula(less));
                    format!("({{ {} | {body} }})", decls.join(", "))
                }
                21 => format!(
                    "({} implies {} else {})",
                    this.formula(less),
                    this.relation(columns, less),
                    this.relation(columns, less)
                ),
                22 if is_set => {
                    let function = this.callable_giving(Some(first))?;
                    let prime = if this.primes && this.chance(20) {
                        "'"
                    } else {
                        ""
                    };
                    format!("(({}){prime})", this.call(&function, less))
                }
                23 if is_set && matches!(kind, Kind::Cells(..)) => {
                    format!(
                        "(({}).{})",
                        this.atom(first, less),
                        this.word(&["neighbours", "around", "rowOf", "diagonalOf", "ray[Down]"])
                    )
                }
                23 if is_set && matches!(kind, Kind::Cubes(_)) => {
                    let coordinates = [(); 3].map(|()| match this.rng.u32(..3) {
                        0 => this.number(less),
                        1 => format!("(0..{})", this.number(0)),
                        _ => "(0..2)".into(),
                    });
                    format!("(Cube[{}])", coordinates.join(", "))
                }
                23 if is_set && kind == Kind::Ordered => {
                    format!(
                        "(ord/{}[{}])",
                        this.word(&["nexts", "prevs", "min", "max"]),
                        this.relation(columns, less)
                    )
                }
                23 if is_set && this.is_alloy() && this.chance(20) => "univ".into(),
                24 if is_set => {
                    let records = this.sort_where(
                        |sort| matches!(sort.kind, Kind::Records(_, second) if second == first),
                    )?;
                    format!("(({}).snd)", this.relation(&[records], less))
                }
                25 => {
                    let sequence = this.symbol_where(|symbol| {
                        symbol.is_seq && symbol.columns.last() == Some(&last)
                    })?;
                    let value = this.indexed(sequence.name.clone(), &sequence, 2, less);
                    match columns {
                        [_] => format!("(({value}).{})", this.word(&["first", "last", "elems"])),
                        _ if sequence.columns.ends_with(columns) && columns.len() == 2 => {
                            this.changed_sequence(&value, last, less)
                        }
                        _ => return None,
                    }
                }
                _ => return None,
            })
        })
    }

    pub(super) fn changed_sequence(
        &mut self,
        sequence: &str,
        element: SortId,
        depth: u32,
    ) -> String {
        match self.rng.u32(..6) {
            0..=2 => format!("(({sequence}).add[{}])", self.atom(element, depth)),
            3 => format!(
                "(({sequence}).{}[{}, {}])",
                self.word(&["insert", "setAt"]),
                self.number(0),
                self.atom(element, depth)
            ),
            _ => format!(
                "(({sequence}).{})",
                self.word(&["rest", "butlast", "delete[0]"])
            ),
        }
    }
}
