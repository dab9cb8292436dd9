//! Writes the functions of a program, statement by statement.

use invar_backend::Stop;
use rustc_hash::FxHashMap;

use super::arrange::{Statement, arrange, collect_roots, set_apart};
use super::sizes::Sizes;
use super::{
    CURSOR, Emission, Function, Inst, Label, MAIN, Operand, Program, Register, SERVICE, Shape,
    Slot, slot,
};
use crate::watch::Watch;
use crate::word::{Binary, Counter, Level, Word, Words};

const LONGEST_FUNCTION: u32 = 1500;
/// Wider records are copied as a block, and written only if their guard holds.
const NARROW_RECORD: usize = 6;
/// If one state can have more words of records, the limit is checked after each record.
const MOST_SLACK: usize = 1 << 14;
/// A record that takes more instructions is computed only if its guard holds.
const WORTH_SKIPPING: u32 = 40;

/// What a function that is yet to be written computes.
pub(super) enum Body {
    Statements {
        statements: Vec<Statement>,
        in_loop: bool,
    },
    /// The term, which it also stores in the slot, with the current epoch in the next one.
    Term(Word, Slot),
}

pub(super) struct Builder<'a> {
    pub words: &'a Words,
    pub sizes: Sizes,
    shape: Shape,
    checks_every_record: bool,
    has_quantifiers: bool,
    pub slots: Slot,
    /// For each counter: its value, and after that its epoch.
    counters: FxHashMap<Counter, Slot>,
    pub bodies: Vec<Option<Body>>,
    /// The function and the slot of each term that has them.
    pub outlined: FxHashMap<Word, (usize, Slot)>,
    /// Whether each term has been computed in place somewhere.
    pub placed: Vec<bool>,

    pub function: Function,
    /// Where each term's value is, at this point of the function.
    pub available: Vec<Option<Operand>>,
    /// The available terms, in the order that they became so.
    pub trail: Vec<Word>,
    /// How often this point can run in one call.
    rounds: u64,
    /// Gathers what the function adds to [`slot::MOVED`].
    moved: Register,
    sets_moved: bool,
}

pub fn build(
    mut words: Words,
    emissions: Vec<Emission>,
    shape: Shape,
    watch: &Watch,
) -> Result<Program, Stop> {
    let written = emissions
        .iter()
        .filter(|emission| emission.record.is_some())
        .count()
        * shape.width;
    let sizes = Sizes::new(&words, emissions.iter().flat_map(Emission::roots));
    let mut statements = arrange(&mut words, &sizes, emissions);
    let mut roots = Vec::new();
    collect_roots(&words, &mut statements, Level::State, &mut roots);
    let sizes = Sizes::new(&words, roots);
    set_apart(
        &mut statements,
        &sizes,
        if sizes.is_small {
            3 * LONGEST_FUNCTION
        } else {
            LONGEST_FUNCTION
        },
    );
    let terms = words.all_words().len();
    let mut builder = Builder {
        words: &words,
        sizes,
        shape,
        checks_every_record: written > MOST_SLACK,
        has_quantifiers: words
            .all_words()
            .any(|word| words[word].level == Level::Bound),
        slots: slot::FIRST_TALLY + shape.tallies as Slot,
        counters: FxHashMap::default(),
        bodies: vec![
            None,
            Some(Body::Statements {
                statements,
                in_loop: false,
            }),
        ],
        outlined: FxHashMap::default(),
        placed: vec![false; terms],
        function: Function::default(),
        available: vec![None; terms],
        trail: Vec::new(),
        rounds: 1,
        moved: 0,
        sets_moved: false,
    };
    let mut functions: Vec<Function> = (0..MAIN).map(|_| Function::default()).collect();
    while let Some(body) = builder
        .bodies
        .get_mut(functions.len())
        .and_then(Option::take)
    {
        watch.check()?;
        functions.push(builder.write(body));
    }
    Ok(Program {
        functions,
        slots: builder.slots as usize,
        tallies: shape.tallies,
        slack: written.min(MOST_SLACK) + 2 * shape.width,
    })
}

impl Builder<'_> {
    fn write(&mut self, body: Body) -> Function {
        self.function = Function {
            registers: CURSOR + 1,
            rounds: 1,
            ..Function::default()
        };
        let result = match body {
            Body::Statements {
                statements,
                in_loop,
            } => {
                (self.moved, self.sets_moved) = (self.variable(Operand::Constant(0)), false);
                self.statements(statements, in_loop);
                if self.sets_moved {
                    self.update(slot::MOVED, Binary::Or, Operand::Register(self.moved));
                }
                Operand::Register(CURSOR)
            }
            Body::Term(word, slot) => {
                let value = self.compute(word);
                let epoch = self.epoch(self.words[word].level);
                self.function
                    .code
                    .extend([Inst::Store(slot, value), Inst::Store(slot + 1, epoch)]);
                value
            }
        };
        self.push(Inst::Return(result));
        self.forget(0);
        std::mem::take(&mut self.function)
    }

    pub fn push(&mut self, inst: Inst) {
        if let Inst::Label(label) | Inst::Seldom(label) = inst {
            self.function.labels[label as usize] = self.function.code.len();
        }
        self.function.code.push(inst);
    }

    /// Adds an instruction that sets a new register.
    pub fn define(&mut self, inst: impl FnOnce(Register) -> Inst) -> Operand {
        self.function.registers += 1;
        self.push(inst(self.function.registers - 1));
        Operand::Register(self.function.registers - 1)
    }

    /// A register that can be assigned again.
    pub fn variable(&mut self, first: Operand) -> Register {
        self.define(|register| Inst::Assign(register, first));
        self.function.registers - 1
    }

    pub fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        self.define(|to| Inst::Binary(to, op, a, b))
    }

    pub fn load(&mut self, slot: Slot) -> Operand {
        self.define(|to| Inst::Load(to, slot))
    }

    fn update(&mut self, slot: Slot, op: Binary, by: Operand) -> Operand {
        let old = self.load(slot);
        let new = self.binary(op, old, by);
        self.push(Inst::Store(slot, new));
        new
    }

    pub fn label(&mut self) -> Label {
        self.function.labels.push(0);
        self.function.labels.len() as Label - 1
    }

    /// Keeps only the first `count` of the available terms.
    pub fn forget(&mut self, count: usize) {
        self.trail
            .drain(count..)
            .for_each(|word| self.available[word.index()] = None);
    }

    pub fn two_slots(&mut self) -> Slot {
        self.slots += 2;
        self.slots - 2
    }

    pub fn counter_slot(&mut self, counter: Counter) -> Slot {
        if !self.counters.contains_key(&counter) {
            let slot = self.two_slots();
            self.counters.insert(counter, slot);
        }
        self.counters[&counter]
    }

    /// A number other than 0 that changes whenever terms of this level may.
    pub fn epoch(&mut self, level: Level) -> Operand {
        let slot = match level {
            Level::State => slot::STATE_EPOCH,
            Level::Input(depth) => self.counter_slot(Counter::Input(depth)) + 1,
            Level::Bound => slot::ANY_EPOCH,
        };
        self.load(slot)
    }

    fn statements(&mut self, statements: Vec<Statement>, in_loop: bool) {
        for statement in statements {
            match statement {
                Statement::When(guard, body) => {
                    self.when(guard, |builder| builder.statements(body, in_loop))
                }
                Statement::Switch(field, arms) => {
                    let (value, end) = (self.value(field), self.label());
                    let mut labels = vec![end; arms.last().map_or(0, |arm| arm.0 as usize) + 2];
                    arms.iter()
                        .for_each(|arm| labels[arm.0 as usize] = self.label());
                    self.push(Inst::Switch(value, labels.clone().into()));
                    let known = self.trail.len();
                    for (value, body) in arms {
                        self.push(Inst::Label(labels[value as usize]));
                        self.statements(body, in_loop);
                        self.forget(known);
                        self.push(Inst::Jump(end));
                    }
                    self.push(Inst::Label(end));
                }
                Statement::Loop {
                    depth,
                    most,
                    bounds,
                    body,
                } => {
                    let end = self.label();
                    let mut range = (Operand::Constant(0), Operand::Constant(most));
                    if let Some((first, last)) = bounds {
                        range = (self.value(first), self.value(last));
                        let is_empty = self.binary(Binary::Lt, range.1, range.0);
                        self.push(Inst::Branch(is_empty, true, end));
                    }
                    self.repeat(Counter::Input(depth), range, most, end, |builder| {
                        builder.statements(body, true)
                    });
                    self.push(Inst::Label(end));
                }
                Statement::Emit(guard, emission) => self.emit(guard, &emission, in_loop),
                Statement::Apart(statements) => {
                    self.bodies.push(Some(Body::Statements {
                        statements,
                        in_loop,
                    }));
                    self.call_with_cursor(self.bodies.len() - 1);
                }
            }
        }
    }

    fn call_with_cursor(&mut self, function: usize) {
        let cursor = self.define(|to| Inst::Call(to, function, Operand::Register(CURSOR)));
        self.push(Inst::Assign(CURSOR, cursor));
    }

    fn when(&mut self, guard: Word, body: impl FnOnce(&mut Self)) {
        let end = self.label();
        let known = self.branch(guard, false, end);
        body(self);
        self.forget(known);
        self.push(Inst::Label(end));
    }

    /// Runs `body` for each value in `range`, which is not empty, and then jumps to `end`.
    pub fn repeat(
        &mut self,
        counter: Counter,
        range: (Operand, Operand),
        most: u64,
        end: Label,
        body: impl FnOnce(&mut Self),
    ) {
        let (slot, count) = (self.counter_slot(counter), self.variable(range.0));
        let (again, refuel, fuelled, one) = (
            self.label(),
            self.label(),
            self.label(),
            Operand::Constant(1),
        );
        self.push(Inst::Label(again));
        let fuel = self.update(slot::FUEL, Binary::Sub, one);
        self.push(Inst::Branch(fuel, true, fuelled));
        self.push(Inst::Seldom(refuel));
        match counter {
            Counter::Input(_) => self.call_with_cursor(SERVICE),
            // A quantifier may run while a record is half written, so the cursor must stay.
            Counter::Bound(_) => {
                _ = self.define(|to| Inst::Call(to, SERVICE, Operand::Constant(0)))
            }
        }
        let halted = self.load(slot::HALTED);
        self.push(Inst::Branch(halted, true, end));
        self.push(Inst::Label(fuelled));
        self.push(Inst::Store(slot, Operand::Register(count)));
        self.update(slot + 1, Binary::Add, one);
        if self.has_quantifiers {
            self.update(slot::ANY_EPOCH, Binary::Add, one);
        }
        let (known, rounds) = (self.trail.len(), self.rounds);
        self.rounds = rounds.saturating_mul(most.saturating_add(1));
        self.function.rounds = self.function.rounds.max(self.rounds);
        body(self);
        self.rounds = rounds;
        self.forget(known);
        let more = self.binary(Binary::Ne, Operand::Register(count), range.1);
        let next = self.binary(Binary::Add, Operand::Register(count), one);
        self.push(Inst::Assign(count, next));
        self.push(Inst::Branch(more, true, again));
        self.push(Inst::Jump(end));
    }

    fn emit(&mut self, guard: Word, emission: &Emission, in_loop: bool) {
        let is_dear = |builder: &mut Self| {
            builder.shape.width > NARROW_RECORD || builder.work(emission.outputs()) > WORTH_SKIPPING
        };
        if guard != Word::ONE
            && (self.is_lazy(guard) || (emission.record.is_some() && is_dear(self)))
        {
            return self.when(guard, |builder| builder.emit(Word::ONE, emission, in_loop));
        }
        let passed = self.value(guard);
        if let Some(tally) = emission.tally {
            self.update(slot::FIRST_TALLY + tally as Slot, Binary::Add, passed);
        }
        let Some(record) = &emission.record else {
            return;
        };
        if self.shape.copied > NARROW_RECORD {
            self.push(Inst::Copy(self.shape.copied));
        } else {
            for at in (0..self.shape.copied).filter(|&at| record.iter().all(|word| word.0 != at)) {
                let word = self.define(|to| Inst::State(to, Operand::Constant(at as u64)));
                self.push(Inst::Put(at, word));
            }
        }
        for &(at, word) in record {
            let word = self.value(word);
            self.push(Inst::Put(at, word));
        }
        let mut kept = passed;
        if emission.keep != Word::ONE {
            if self.shape.tallies > 0 {
                let moved = self.binary(Binary::Or, Operand::Register(self.moved), passed);
                self.push(Inst::Assign(self.moved, moved));
                self.sets_moved = true;
            }
            let keep = self.value(emission.keep);
            kept = if guard == Word::ONE {
                keep
            } else {
                self.binary(Binary::And, passed, keep)
            };
        }
        let bytes = 8 * self.shape.width as u64;
        let step = match kept {
            Operand::Constant(kept) => Operand::Constant(kept * bytes),
            _ if bytes.is_power_of_two() => {
                self.binary(Binary::Shl, kept, Operand::Constant(bytes.ilog2().into()))
            }
            _ => self.binary(Binary::Mul, kept, Operand::Constant(bytes)),
        };
        let cursor = self.binary(Binary::Add, Operand::Register(CURSOR), step);
        self.push(Inst::Assign(CURSOR, cursor));
        if in_loop || self.checks_every_record {
            let (limit, full, has_room) = (self.load(slot::LIMIT), self.label(), self.label());
            let below = self.binary(Binary::Below, cursor, limit);
            self.push(Inst::Branch(below, true, has_room));
            self.push(Inst::Seldom(full));
            self.call_with_cursor(SERVICE);
            self.push(Inst::Label(has_room));
        }
    }
}
