//! Signatures, fields, constants and variables, few enough for brute force; then functions and facts.

use super::{Callable, Family, Generator, Kind, Sort, SortId, Symbol};

/// About how many bits a state may have.
const STATE_BITS: f64 = 9.0;

impl Generator {
    fn add_sort(&mut self, all: &str, size: usize, literals: Vec<String>, kind: Kind) -> SortId {
        self.sorts.push(Sort {
            all: all.into(),
            size,
            literals,
            kind,
        });
        self.sorts.len() - 1
    }

    pub(super) fn add_symbol(
        &mut self,
        name: &str,
        columns: &[SortId],
        single: bool,
        is_var: bool,
    ) {
        self.symbols.push(Symbol {
            name: name.into(),
            columns: columns.to_vec(),
            single,
            is_var,
            is_seq: false,
        });
    }

    fn var_word(&mut self, percent: u32) -> &'static str {
        if matches!(self.family, Family::TemporalAlloy | Family::Machine) && self.chance(percent) {
            "var "
        } else {
            ""
        }
    }

    pub(super) fn declare(&mut self) {
        let mut owners = Vec::new();
        if !self.is_alloy() {
            self.spec_sorts(&mut owners);
        }
        if self.is_alloy() || self.chance(25) {
            self.signature("A", &mut owners);
        }
        if self.is_alloy() && self.chance(40) {
            self.signature("B", &mut owners);
        }
        if self.chance(6) {
            self.lines.push("sig T {}".into());
            self.scopes.push("2 T".into());
            self.add_sort("T", 2, Vec::new(), Kind::Atoms);
        }
        if self.chance(if self.is_alloy() { 20 } else { 60 }) {
            let literals: Vec<String> = ["Red", "Green", "Blue"][..self.rng.usize(2..=3)]
                .iter()
                .map(|&name| name.into())
                .collect();
            self.lines
                .push(format!("enum Hue {{ {} }}", literals.join(", ")));
            self.add_sort("Hue", literals.len(), literals, Kind::Atoms);
        }
        if self.chance(5) {
            self.lines.push("fact { \"a\" != \"b\" }".into());
            self.add_sort(
                "String",
                2,
                vec!["\"a\"".into(), "\"b\"".into()],
                Kind::Atoms,
            );
        }
        if self.is_alloy() && self.chance(40) {
            let width = self.rng.u32(2..=3);
            self.scopes.push(format!("{width} Int"));
            self.add_sort(
                "Int",
                1 << width,
                vec!["0".into(), "1".into()],
                Kind::Numbers(-(1 << (width - 1))),
            );
        }
        let mut bits = if self.family == Family::TemporalAlloy {
            STATE_BITS - 4.0
        } else {
            STATE_BITS
        };
        let mut fields = vec![Vec::new(); owners.len()];
        for attempt in 0..12 {
            let declared = fields.iter().flatten().count() + self.symbols.len();
            if attempt > 3
                && declared > 1
                && self.symbols.iter().any(|symbol| symbol.is_var)
                && self.chance(40)
            {
                break;
            }
            let owner = (self.is_alloy() || self.chance(35))
                .then(|| self.rng.choice(0..owners.len()))
                .flatten();
            if let Some(text) = self.stored(owner.map(|owner| owners[owner].1), &mut bits) {
                match owner {
                    Some(owner) => fields[owner].push(text),
                    None => self.lines.push(if text.starts_with("var") {
                        text
                    } else {
                        format!("const {text}")
                    }),
                }
            }
        }
        for ((head, sort), fields) in owners.into_iter().zip(fields) {
            let fact = if self.is_alloy() && self.chance(12) {
                self.signature_fact(sort)
            } else {
                String::new()
            };
            self.lines
                .push(format!("{head} {{ {} }}{fact}", fields.join(", ")));
        }
    }

    /// `@` keeps a field from meaning `this.field`.
    fn signature_fact(&mut self, sort: SortId) -> String {
        let outer = self.symbols.clone();
        self.symbols
            .iter_mut()
            .filter(|symbol| symbol.columns.len() > 1)
            .for_each(|symbol| symbol.name.insert(0, '@'));
        self.add_symbol("this", &[sort], true, false);
        let fact = self.formula(1);
        self.symbols = outer;
        format!(" {{ {fact} }}")
    }

    fn spec_sorts(&mut self, owners: &mut Vec<(String, SortId)>) {
        if self.chance(30) {
            let (rows, columns) = [(1, 3), (2, 2), (2, 2), (2, 3), (3, 1)][self.rng.usize(..5)];
            let literals = vec![
                "Cell[0, 0]".into(),
                format!("Cell[{}, {}]", rows - 1, columns - 1),
            ];
            self.lines.push("open std/matrix[Cell]".into());
            let cells = self.add_sort("Cell", rows * columns, literals, Kind::Cells(rows, columns));
            let mut row = || {
                (0..columns)
                    .map(|_| self.word(&["a", "b", "#"]))
                    .collect::<String>()
            };
            let picture: Vec<String> = (0..rows).map(|_| row()).collect();
            if self.chance(30) {
                self.lines.push("const Wall = Cell[\"#a\"]".into());
                self.add_symbol("Wall", &[cells], false, false);
                owners.push((format!("matrix Cell = \"{}\"", picture.join("\\n")), cells));
            } else {
                owners.push((format!("matrix Cell[{rows}, {columns}]"), cells));
            }
        }
        if owners.is_empty() && self.chance(15) {
            let sizes = [
                [2, 1, 2],
                [1, 2, 2],
                [2, 2, 1],
                [2, 2, 2],
                [1, 2, 3],
                [3, 1, 2],
            ][self.rng.usize(..6)];
            let literals = vec![
                "Cube[0, 0, 0]".into(),
                format!("Cube{:?}", sizes.map(|size| size - 1)),
                format!("Cube[0, {}, 0]", sizes[1] - 1),
            ];
            let cubes = self.add_sort("Cube", sizes.iter().product(), literals, Kind::Cubes(sizes));
            owners.push((format!("matrix Cube{sizes:?}"), cubes));
        }
        let (low, size) = (
            self.rng.i32(-2..=1).max(self.rng.i32(-2..=0)),
            self.rng.usize(2..=5),
        );
        self.lines
            .push(format!("const N = {}", low + size as i32 - 1));
        self.lines.push(format!("type Num = {low}..N"));
        let literals = (low..)
            .take(size)
            .map(|value| format!("({value})"))
            .collect();
        let numbers = self.add_sort("Num", size, literals, Kind::Numbers(low));
        if self.chance(35) {
            self.add_sort("bool", 2, vec!["true".into(), "false".into()], Kind::Bools);
        }
        if self.chance(15) {
            self.add_sort(
                "bits[3]",
                8,
                (0..8).map(|value| value.to_string()).collect(),
                Kind::Words,
            );
        }
        if self.chance(15) {
            let other = self.sort();
            self.lines.push(format!(
                "record Rec {{ fst: Num, snd: {} }}",
                self.sorts[other].all
            ));
            self.add_sort(
                "Rec",
                size * self.sorts[other].size,
                Vec::new(),
                Kind::Records(numbers, other),
            );
        }
    }

    fn signature(&mut self, name: &str, owners: &mut Vec<(String, SortId)>) {
        let size = if self.family == Family::Alloy {
            self.rng.usize(2..=3)
        } else {
            2
        };
        let var = if self.is_alloy() {
            self.var_word(20)
        } else {
            ""
        };
        let is_ordered = name == "A" && var.is_empty() && self.chance(15);
        let exactly = if var.is_empty() && self.chance(if self.is_alloy() { 25 } else { 70 }) {
            "exactly "
        } else {
            ""
        };
        self.scopes.push(format!("{exactly}{size} {name}"));
        if is_ordered {
            self.lines
                .insert(0, format!("open util/ordering[{name}] as ord"));
        }
        let sort = self.add_sort(
            name,
            size,
            Vec::new(),
            if is_ordered {
                Kind::Ordered
            } else {
                Kind::Atoms
            },
        );
        let children = if self.chance(35) {
            self.rng.usize(1..=2)
        } else {
            0
        };
        let quality = if children > 0 && self.chance(50) {
            "abstract "
        } else {
            self.word(&["", "", "", "", "", "some "])
        };
        owners.push((format!("{var}{quality}sig {name}"), sort));
        for _ in 0..children {
            let (child, mult) = (
                self.fresh(name),
                self.word(&["", "", "one ", "lone ", "some "]),
            );
            let var = if var.is_empty() && self.is_alloy() {
                self.var_word(20)
            } else {
                var
            };
            self.awkward.push(child.clone());
            if mult.is_empty() && var.is_empty() && self.chance(20) {
                let exactly = self.word(&["", "exactly "]);
                self.scopes.push(format!("{exactly}1 {child}"));
            }
            self.lines
                .push(format!("{var}{mult}sig {child} extends {name} {{}}"));
            self.add_symbol(&child, &[sort], mult == "one ", !var.is_empty());
        }
        if self.chance(if self.family == Family::TemporalAlloy {
            70
        } else {
            25
        }) {
            let (subset, mult, var) = (
                self.fresh("S"),
                self.word(&["", "", "", "one ", "lone ", "some "]),
                self.var_word(90),
            );
            self.lines
                .push(format!("{var}{mult}sig {subset} in {name} {{}}"));
            self.awkward
                .extend((!mult.is_empty()).then(|| subset.clone()));
            self.add_symbol(&subset, &[sort], mult == "one ", !var.is_empty());
        }
    }

    /// A field of `owner`, or a variable or unknown, if the one that is drawn fits in `bits`.
    fn stored(&mut self, owner: Option<SortId>, bits: &mut f64) -> Option<String> {
        let (key, mut target) = (
            self.chance(if owner.is_some() { 15 } else { 30 })
                .then(|| self.sort()),
            self.sort(),
        );
        if self.is_tight && self.chance(60) {
            target =
                self.sort_where(|sort| matches!(sort.kind, Kind::Numbers(_) | Kind::Records(..)))?;
        }
        let mult = self.word(&["one", "one", "one", "lone", "lone", "set", "set", "some"]);
        let is_seq = key.is_none() && self.chance(8);
        let size = self.sorts[target].size as f64;
        let cell = match mult {
            _ if is_seq => (1.0 + size + size * size).log2(),
            "one" => size.log2(),
            "lone" => (size + 1.0).log2(),
            _ => size,
        };
        let cost = cell
            * owner
                .iter()
                .chain(&key)
                .map(|&sort| self.sorts[sort].size as f64)
                .product::<f64>();
        if cost > *bits {
            return None;
        }
        let mut all = self.sorts[target].all.clone();
        let mut columns: Vec<SortId> = owner.into_iter().chain(key).chain([target]).collect();
        if owner == Some(target) && self.chance(15) {
            all = format!("({all} - this)");
        } else if let Some(subset) = self.symbol_where(|symbol| {
            symbol.columns == [target] && symbol.name.starts_with(['A', 'B', 'S'])
        }) && self.chance(20)
        {
            all = subset.name;
        } else if self.is_tight
            && self.chance(25)
            && let Some(narrower) = self.narrower(target)
        {
            all = narrower;
        }
        let bound = match key {
            _ if is_seq => {
                let index = self.sort_where(|sort| matches!(sort.kind, Kind::Numbers(_)))?;
                columns.insert(columns.len() - 1, index);
                if self.is_alloy() && !self.scopes.iter().any(|scope| scope.ends_with("seq")) {
                    self.scopes.push(format!(
                        "{} seq",
                        if self.sorts[index].size > 4 { 2 } else { 1 }
                    ));
                }
                format!("seq{} {all}", if self.is_alloy() { "" } else { "[2]" })
            }
            Some(key) => {
                let left = self.word(&["", "", "", "", "lone ", "one ", "some "]);
                format!("{} {left}-> {mult} {all}", self.sorts[key].all)
            }
            None => format!(
                "{}{mult} {all}",
                if owner.is_some() && self.chance(8) {
                    "disj "
                } else {
                    ""
                }
            ),
        };
        *bits -= cost;
        let is_first = !self.symbols.iter().any(|symbol| symbol.is_var);
        let (name, var) = (
            self.fresh(if owner.is_some() { "f" } else { "v" }),
            self.var_word(if is_first { 100 } else { 85 }),
        );
        if ["some", "one ->", "disj", "this"]
            .iter()
            .any(|word| bound.contains(word))
            || !bound.ends_with(&self.sorts[target].all)
        {
            self.awkward.push(name.clone());
        }
        let single = is_seq || matches!(mult, "one" | "lone");
        self.symbols.push(Symbol {
            name: name.clone(),
            columns,
            single,
            is_var: !var.is_empty(),
            is_seq,
        });
        Some(format!("{var}{name}: {bound}"))
    }

    /// Functions, predicates, facts, `init` and transitions.
    pub(super) fn constrain(&mut self) {
        for _ in 0..self.rng.u32(0..=2) {
            self.callable();
        }
        let has_time = matches!(self.family, Family::TemporalAlloy | Family::Machine);
        if self.chance(if self.family == Family::Machine {
            15
        } else {
            45
        }) {
            let fact = self.formula(2);
            let always = if has_time && self.chance(60) {
                "always "
            } else {
                ""
            };
            self.lines.push(format!("fact {{ ({always}{fact}) }}"));
        }
        if has_time {
            self.behaviour();
        }
    }

    fn callable(&mut self) {
        let params: Vec<SortId> = (0..self.rng.u32(0..=2)).map(|_| self.sort()).collect();
        let result = self.chance(50).then(|| self.sort());
        let name = self.fresh("g");
        let (decls, body) = self.with_params(&params, |this| match result {
            Some(sort) => this.relation(&[sort], 2),
            None => this.formula(2),
        });
        let decls = decls.join(", ");
        let names = decls
            .split(", ")
            .filter_map(|decl| decl.split(':').next())
            .collect::<Vec<_>>()
            .join(", ");
        let is_macro = !params.is_empty() && self.chance(15);
        self.lines.push(match result {
            _ if is_macro => format!("let {name}[{names}] = {body}"),
            Some(sort) => format!(
                "fun {name}[{decls}]: set {} {{ {body} }}",
                self.sorts[sort].all
            ),
            None => format!("pred {name}[{decls}] {{ {body} }}"),
        });
        self.callables.push(Callable {
            name,
            params,
            result,
        });
        if let Some(numbers) = self.sort_where(|sort| sort.all == "Num")
            && self.chance(15)
        {
            let (inner, outer) = (self.fresh("g"), self.fresh("g"));
            let (x, next) = self.binding(&[numbers], true, |this| this.number(1));
            self.lines.push(format!("fun {inner}[{x}: Int, n: Int]: Int {{ n = 0 implies {x} else {inner}[{next}, n - 1] }}"));
            self.lines
                .push(format!("fun {outer}[x: Int]: Int {{ {inner}[x, 2] }}"));
            self.callables.push(Callable {
                name: outer,
                params: vec![numbers],
                result: Some(numbers),
            });
        }
    }
}
