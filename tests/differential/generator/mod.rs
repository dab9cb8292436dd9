//! A seeded generator of small, well-typed models, each with one command named `Q`.
//!
//! Every compound expression stands in parentheses and every paragraph on a line of its own, which
//! is what the shrinker works on.

mod commands;
mod declarations;
mod expressions;
mod formulas;
mod modules;
mod proofs;
mod ranges;
mod transitions;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Plain Alloy with no `var`.
    Alloy,
    /// Plain Alloy with `var` and temporal logic.
    TemporalAlloy,
    /// A `.spec` with no variables.
    Puzzle,
    /// A `.spec` with transitions.
    Machine,
}

#[derive(Clone)]
pub struct Sample {
    pub family: Family,
    pub text: String,
}

impl Sample {
    pub fn new(seed: u64) -> Self {
        use Family::*;
        let family = [
            Alloy,
            Machine,
            Puzzle,
            Machine,
            TemporalAlloy,
            Machine,
            Alloy,
            Machine,
        ][(seed % 8) as usize];
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            family,
            lines: Vec::new(),
            sorts: Vec::new(),
            symbols: Vec::new(),
            callables: Vec::new(),
            transitions: Vec::new(),
            awkward: Vec::new(),
            scopes: Vec::new(),
            names: 0,
            primes: false,
            nests_primes: false,
            has_fuel: false,
            has_lamp: false,
            abstraction: None,
            looks_ahead: false,
            is_tight: seed % 8 == 7,
        };
        generator.declare();
        let declared = generator.lines.len();
        generator.constrain();
        generator.mark_module(declared);
        generator.command();
        Self {
            family,
            text: generator.lines.join("\n") + "\n",
        }
    }

    pub fn extension(&self) -> &'static str {
        if matches!(self.family, Family::Alloy | Family::TemporalAlloy) {
            "als"
        } else {
            "spec"
        }
    }
}

/// An index into [`Generator::sorts`].
type SortId = usize;

/// What one column of a relation holds.
#[derive(Clone)]
struct Sort {
    /// An expression for all of it.
    all: String,
    size: usize,
    literals: Vec<String>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Atoms,
    /// Atoms with `util/ordering` opened as `ord`.
    Ordered,
    /// The numbers from this one up.
    Numbers(i32),
    Words,
    Bools,
    /// The cells of `Cell`, with so many rows and columns.
    Cells(usize, usize),
    /// The cells of `Cube`, with so many rows, columns and layers.
    Cubes([usize; 3]),
    /// `Rec`, with the fields `fst` and `snd` of these sorts.
    Records(SortId, SortId),
}

/// A name with a value.
#[derive(Clone)]
struct Symbol {
    name: String,
    columns: Vec<SortId>,
    /// The other columns determine the last.
    single: bool,
    is_var: bool,
    is_seq: bool,
}

/// A predicate, a function or a transition.
#[derive(Clone)]
struct Callable {
    name: String,
    params: Vec<SortId>,
    /// The sort of a function's result.
    result: Option<SortId>,
}

struct Generator {
    rng: Rng,
    family: Family,
    lines: Vec<String>,
    sorts: Vec<Sort>,
    /// The declared names, then the bound names in scope.
    symbols: Vec<Symbol>,
    callables: Vec<Callable>,
    transitions: Vec<Callable>,
    /// Variables whose declarations may rule out the usual first values.
    awkward: Vec<String>,
    /// Entries for the command's scope.
    scopes: Vec<String>,
    names: u32,
    /// Whether a variable may be primed here.
    primes: bool,
    /// Whether what is primed may hold primes itself.
    nests_primes: bool,
    /// Whether there is a variable `fuel` that most transitions lower.
    has_fuel: bool,
    /// Whether there is a variable `lamp` that blinks, and that most transitions wait for.
    has_lamp: bool,
    abstraction: Option<modules::Abstraction>,
    /// Whether `enabled` and `deadlock` may stand here.
    looks_ahead: bool,
    /// Whether steps often go out of range, and then look at what they wrote.
    is_tight: bool,
}

impl Generator {
    fn is_alloy(&self) -> bool {
        matches!(self.family, Family::Alloy | Family::TemporalAlloy)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn word(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.usize(..words.len())]
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn sort(&mut self) -> SortId {
        self.rng.usize(..self.sorts.len())
    }

    fn sort_where(&mut self, fits: impl Fn(&Sort) -> bool) -> Option<SortId> {
        self.rng.choice(
            (0..self.sorts.len())
                .filter(|&sort| fits(&self.sorts[sort]))
                .collect::<Vec<_>>(),
        )
    }

    /// Names bound later are likelier, so that quantifiers use theirs.
    fn symbol_where(&mut self, fits: impl Fn(&Symbol) -> bool) -> Option<Symbol> {
        let fitting: Vec<&Symbol> = self.symbols.iter().filter(|symbol| fits(symbol)).collect();
        let count = fitting.len().checked_sub(1)?;
        Some(fitting[self.rng.usize(..=count).max(self.rng.usize(..=count))].clone())
    }

    /// Writes something with a new name in scope; gives the name too.
    fn binding<T>(
        &mut self,
        columns: &[SortId],
        single: bool,
        inner: impl FnOnce(&mut Self) -> T,
    ) -> (String, T) {
        let name = self.fresh("x");
        self.symbols.push(Symbol {
            name: name.clone(),
            columns: columns.to_vec(),
            single,
            is_var: false,
            is_seq: false,
        });
        let text = inner(self);
        self.symbols.pop();
        (name, text)
    }

    /// Writes something with new parameters in scope; gives their declarations too.
    fn with_params(
        &mut self,
        params: &[SortId],
        body: impl FnOnce(&mut Self) -> String,
    ) -> (Vec<String>, String) {
        let Some((&sort, rest)) = params.split_first() else {
            return (Vec::new(), body(self));
        };
        let (name, (mut decls, text)) =
            self.binding(&[sort], true, |this| this.with_params(rest, body));
        decls.insert(0, format!("{name}: {}", self.sorts[sort].all));
        (decls, text)
    }

    fn with_primes<T>(&mut self, primes: bool, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.primes, primes);
        let text = inner(self);
        self.primes = outer;
        text
    }

    /// Tries alternatives until one applies.
    fn first_of(
        &mut self,
        count: u32,
        mut alternative: impl FnMut(&mut Self, u32) -> Option<String>,
    ) -> String {
        loop {
            let choice = self.rng.u32(..count);
            if let Some(text) = alternative(self, choice) {
                return text;
            }
        }
    }
}
