//! Writes a problem in BTOR2 (Niemetz, Preiner, Wolf and Biere), for hardware model checkers.
//!
//! Each cell of a variable is a named bit-vector state, and the logic between them is the blasted
//! circuit. `bad` is reachable just if the problem has a witness. A `constraint` would also bind the
//! step out of the last state, so two flags carry the initial condition and the guards instead.

use std::fmt::{Display, Write};
use std::sync::atomic::AtomicBool;

use invar_backend::{Context, Settings, Stop};
use invar_ir::{Interval, Mentions, Problem, Sort};
use rustc_hash::FxHashMap;

use crate::search::{Found, Target};
use crate::{Circuit, Coding, Gate, Lit, Register, Sequential};

#[derive(Default)]
struct Writer {
    text: String,
    lines: i64,
    /// By width.
    sorts: FxHashMap<usize, i64>,
    /// By gate.
    ids: FxHashMap<usize, i64>,
}

impl Writer {
    fn line(&mut self, content: impl Display) -> i64 {
        self.lines += 1;
        let _ = writeln!(self.text, "{} {content}", self.lines);
        self.lines
    }

    fn node(&mut self, op: &str, width: usize, rest: impl Display) -> i64 {
        let sort = self
            .sorts
            .get(&width)
            .copied()
            .unwrap_or_else(|| self.line(format_args!("sort bitvec {width}")));
        self.sorts.insert(width, sort);
        self.line(format!("{op} {sort} {rest}").trim_end())
    }

    fn fold(&mut self, op: &str, operands: impl IntoIterator<Item = i64>) -> i64 {
        operands
            .into_iter()
            .reduce(|a, b| self.node(op, 1, format_args!("{a} {b}")))
            .expect("a gate has operands")
    }

    fn id(&self, lit: Lit) -> i64 {
        if lit.is_negated() {
            -self.ids[&lit.index()]
        } else {
            self.ids[&lit.index()]
        }
    }

    /// Writes the gates below `root` that are not yet written.
    fn cone(&mut self, circuit: &Circuit, root: Lit) -> i64 {
        let mut pending = vec![root];
        while let Some(&lit) = pending.last() {
            let (gate, waiting) = (circuit.gate(lit), pending.len());
            let operands = &circuit.operands(lit)[matches!(gate, Gate::Twin(..)).into()..];
            pending.extend(
                operands
                    .iter()
                    .filter(|operand| !self.ids.contains_key(&operand.index())),
            );
            if pending.len() == waiting {
                pending.pop();
                if !self.ids.contains_key(&lit.index()) {
                    let id = self.gate(
                        gate,
                        operands.iter().map(|&operand| self.id(operand)).collect(),
                    );
                    self.ids.insert(lit.index(), id);
                }
            }
        }
        self.id(root)
    }

    fn gate(&mut self, gate: Gate, operands: Vec<i64>) -> i64 {
        let pairs: Vec<[i64; 2]> = match gate {
            Gate::False => return self.node("zero", 1, ""),
            Gate::Input => return self.node("input", 1, ""),
            Gate::And(_) | Gate::Twin(..) => return self.fold("and", operands),
            Gate::Xor(_) => return self.fold("xor", operands),
            Gate::Majority(_) => (0..3)
                .map(|at| [operands[at], operands[(at + 1) % 3]])
                .collect(),
            Gate::Pick { .. } => operands.as_chunks().0.to_vec(),
        };
        let both: Vec<i64> = pairs
            .into_iter()
            .map(|pair| self.fold("and", pair))
            .collect();
        self.fold("or", both)
    }

    fn state(&mut self, register: &Register, name: &str) -> i64 {
        let state = self.node("state", register.latches.len(), name);
        for (place, latch) in register.latches.iter().enumerate() {
            let bit = self.node("slice", 1, format_args!("{state} {place} {place}"));
            self.ids.insert(latch.index(), bit);
        }
        state
    }

    fn next(&mut self, circuit: &Circuit, state: i64, bits: &[Lit]) {
        let mut word = self.cone(circuit, bits[0]);
        for (width, &bit) in (2..).zip(&bits[1..]) {
            let high = self.cone(circuit, bit);
            word = self.node("concat", width, format_args!("{high} {word}"));
        }
        self.node("next", bits.len(), format_args!("{state} {word}"));
    }

    /// A flag that starts as false.
    fn flag(&mut self, circuit: &Circuit, latch: Lit, name: &str) -> i64 {
        let (zero, state) = (self.cone(circuit, Lit::FALSE), self.node("state", 1, name));
        self.node("init", 1, format_args!("{state} {zero}"));
        self.ids.insert(latch.index(), state);
        state
    }
}

/// A symbol that is unique and holds no space or comment mark.
fn symbol(system: &Problem, register: &Register) -> String {
    let var = &system.graph[register.var];
    let name = var
        .name
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let cell = if matches!(var.sort, Sort::Array { .. }) {
        format!("[{}]", register.cell)
    } else {
        String::new()
    };
    format!("{name}.{}{cell}", register.var.0)
}

fn write(problem: &Problem) -> Result<String, Stop> {
    let (mut system, target) = Target::of(problem, 0)?;
    let mut goal = target.remaining(&mut system, &Found::default())?;
    if let Some(max) = target.length.max {
        let steps = crate::liveness::step_counter(&mut system, i128::from(max) + 1);
        let in_time = system.graph.within(steps, Interval::new(0, max.into()));
        goal = system.graph.and([goal, in_time]);
    }
    let (settings, cancel) = (Settings::default(), AtomicBool::new(false));
    let mut machine = Sequential::new(
        system.clone(),
        goal,
        Coding::Binary,
        &Context::new(&settings, &cancel),
    )?;
    machine
        .registers
        .retain(|register| !register.latches.is_empty());
    let circuit = &mut machine.circuit;
    let [started, legal] = [(); 2].map(|()| circuit.input());
    let arrived = circuit.ite(started, legal, machine.init);
    let [stays_legal, bad] =
        [machine.step, machine.goal].map(|then| circuit.and([arrived, machine.domain, then]));

    let mut writer = Writer::default();
    let states: Vec<i64> = machine
        .registers
        .iter()
        .map(|register| writer.state(register, &symbol(&system, register)))
        .collect();
    let flags = [
        (writer.flag(circuit, started, "started"), Lit::TRUE),
        (writer.flag(circuit, legal, "legal"), stays_legal),
    ];
    states
        .into_iter()
        .zip(&machine.registers)
        .for_each(|(state, register)| writer.next(circuit, state, &register.next));
    flags
        .into_iter()
        .for_each(|(state, next)| writer.next(circuit, state, &[next]));
    let bad = writer.cone(circuit, bad);
    writer.line(format_args!("bad {bad}"));
    Ok(writer.text)
}

/// A model whose `bad` state is reachable just if the problem has a witness.
pub fn btor2(problem: &Problem) -> Result<String, String> {
    if problem.mentions(Mentions::QUANTIFIER) {
        return Err(
            "BTOR2 cannot hold a quantifier over sets or relations that is not skolemised".into(),
        );
    }
    write(problem).map_err(|stop| {
        if let Stop::Refused(why) = stop {
            why
        } else {
            "the circuit is too large".into()
        }
    })
}
