//! Steps that may go out of range, beside tests of what they wrote.

use super::transitions::Writable;
use super::{Generator, Kind, SortId, Symbol};

impl Generator {
    /// A part of the numbers that depends on another name, or that has a hole.
    pub(super) fn narrower(&mut self, sort: SortId) -> Option<String> {
        let Kind::Numbers(low) = self.sorts[sort].kind else {
            return None;
        };
        let other =
            self.symbol_where(|symbol| symbol.columns == [sort] && symbol.name.starts_with('v'));
        Some(match other {
            Some(other) if other.single && self.chance(70) => format!("({low}..{})", other.name),
            Some(other) => other.name,
            None => format!("(Num - {{{}, 9}})", low + 1),
        })
    }

    /// An atom of `sort`, or one just beside them.
    fn daring_atom(&mut self, sort: SortId) -> String {
        match self.sorts[sort].kind {
            Kind::Numbers(_) => {
                let operation = self.word(&["plus", "plus", "minus"]);
                format!("({operation}[{}, 1])", self.atom(sort, 0))
            }
            Kind::Records(first, second) => {
                format!(
                    "(Rec[{}, {}])",
                    self.daring_atom(first),
                    self.atom(second, 0)
                )
            }
            _ => self.atom(sort, 0),
        }
    }

    /// Cells that are each computed from the next value of another, in a chain or in a circle.
    pub(super) fn linked_writes(&mut self, writable: &[Writable]) -> Option<String> {
        let cells = writable.iter().filter_map(|(variable, indices)| {
            let [sort] = variable.columns[*indices..] else {
                return None;
            };
            matches!(self.sorts[sort].kind, Kind::Numbers(_)).then_some(variable)
        });
        let variables: Vec<&Symbol> = cells.collect();
        let mut cells = Vec::new();
        for _ in 0..self.rng.u32(2..=3) {
            let variable = *self.rng.choice(&variables)?;
            cells.push(self.indexed(format!("{}'", variable.name), variable, 1, 0));
        }
        let mut chain = |cells: &[String]| {
            let mut source = match self.rng.u32(..4) {
                0 => cells[cells.len() - 1].clone(),
                1 => cells[0].replace('\'', ""),
                2 => format!("(plus[{}, 1])", cells[0].replace('\'', "")),
                _ => String::new(),
            };
            let mut parts = Vec::new();
            for cell in cells {
                if !source.is_empty() {
                    parts.push(format!("({cell} = {source})"));
                }
                source = match self.word(&["plus", "minus", ""]) {
                    "" => cell.clone(),
                    operation => format!("({operation}[{cell}, 1])"),
                };
            }
            format!("({})", parts.join(" and "))
        };
        let forth = chain(&cells);
        cells.reverse();
        let back = chain(&cells);
        Some(if self.chance(50) {
            forth
        } else {
            format!("({forth} or {back})")
        })
    }

    pub(super) fn tight_write(&mut self, writable: &Writable) -> String {
        let (variable, indices) = writable;
        let columns = &variable.columns[*indices..];
        let primed = format!("{}'", variable.name);
        let place = self.indexed(primed.clone(), variable, columns.len(), 0);
        let old = place.replace('\'', "");
        let reads = self.chance(20);
        let atoms: Vec<String> = self.with_primes(reads, |this| {
            columns.iter().map(|&sort| this.daring_atom(sort)).collect()
        });
        let tuple = format!("({})", atoms.join(" -> "));
        let write = match self.rng.u32(..6) {
            _ if variable.is_seq && columns.len() == 2 => {
                format!("({place} = ({old}.add[{}]))", atoms[1])
            }
            0 => format!("({tuple} in {place})"),
            1 if *indices > 0
                && columns.len() == 1
                && matches!(self.sorts[columns[0]].kind, Kind::Numbers(_)) =>
            {
                let other = self.indexed(primed.clone(), variable, 1, 0);
                format!("({place} = (plus[{other}, 1]))")
            }
            _ if variable.single && columns.len() == 1 => format!("({place} = {tuple})"),
            1 | 2 => format!("({place} = ({old} ++ {tuple}))"),
            _ => format!("({place} = ({old} + {tuple}))"),
        };
        let cell = self.indexed(primed, variable, 1, 0);
        let last = columns[columns.len() - 1];
        let test = match self.rng.u32(..9) {
            0 => return write,
            1 => self.plain_write(writable),
            2 => self.with_primes(true, |this| this.formula(1)),
            3 => format!("(after {})", self.formula(0)),
            4 => format!("({place} != {old})"),
            5 => format!("({cell} in {})", self.sorts[last].all),
            6 => format!(
                "({cell} {} {})",
                self.word(&["=", "!="]),
                self.daring_atom(last)
            ),
            7 => format!(
                "((some {cell}) implies {} else {})",
                self.formula(0),
                self.formula(0)
            ),
            _ => format!(
                "(let held = {old} | (held' in {}))",
                self.relation(columns, 1)
            ),
        };
        format!("({write} and {test})")
    }
}
