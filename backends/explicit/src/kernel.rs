//! Turns rules over the IR into a machine that writes their records for each state.

use std::collections::BTreeMap;

use invar_backend::Stop;
use invar_ir::{Graph, Interval, Mentions, NodeId, Op, Rewriter, Sort, VarId};

use crate::cases::{Case, Splitter, assume_tests, nest, shared_nodes};
use crate::layout::{Field, Layout};
use crate::lower::Lowering;
use crate::machine::{Compile, Machine};
use crate::program::{self, Emission, Loop, Program, Shape};
use crate::sliced::{self, Thresholds};
use crate::watch::Watch;
use crate::word::{Binary, Slice, Word, low_bits};

/// Gives a record for each choice of inputs that satisfies the guard.
#[derive(Clone, Debug)]
pub struct Rule {
    pub guard: NodeId,
    /// The fields of the record. Without them the rule only counts.
    pub writes: Option<Vec<(Field, NodeId)>>,
    /// More fields, which are not worth a record of their own for each value.
    pub details: Vec<(Field, NodeId)>,
    pub tally: Option<usize>,
}

impl Rule {
    pub fn new(guard: NodeId, writes: Vec<(Field, NodeId)>) -> Self {
        Self {
            guard,
            writes: Some(writes),
            details: Vec::new(),
            tally: None,
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        self.writes
            .iter()
            .flatten()
            .map(|write| write.1)
            .chain([self.guard])
    }

    pub fn rewritten(&self, graph: &mut Graph, rewriter: &mut Rewriter) -> Self {
        let mut rule = self.clone();
        rule.guard = rewriter.apply(graph, rule.guard);
        if rule.guard == NodeId::FALSE {
            rule.writes = None;
        }
        rule.writes
            .iter_mut()
            .flatten()
            .chain(&mut rule.details)
            .for_each(|write| write.1 = rewriter.apply(graph, write.1));
        rule
    }

    fn all_writes(&self) -> impl Iterator<Item = &(Field, NodeId)> {
        self.writes.iter().flatten().chain(&self.details)
    }

    fn as_case(&self) -> Case {
        Case {
            tests: vec![self.guard],
            outputs: self.all_writes().map(|write| write.1).collect(),
            significant: self.writes.as_ref().map_or(0, Vec::len),
        }
    }
}

/// What the records of a kernel hold where no rule writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Records {
    pub width: usize,
    /// They start with the state. Otherwise they start as zeros.
    pub from_state: bool,
    /// Their last word is the position of the state among those that the kernel is run on.
    pub numbered: bool,
    /// One that equals its state is dropped.
    pub only_changed: bool,
    /// How many tallies the rules count in.
    pub tallies: usize,
    /// Each tally counts a choice of inputs once.
    pub exact_tallies: bool,
}

pub fn build(
    graph: &mut Graph,
    layout: &Layout,
    rules: Vec<Rule>,
    records: Records,
    compile: Compile,
    watch: &Watch,
) -> Result<Machine, Stop> {
    let shape = Shape {
        width: records.width,
        copied: if records.from_state {
            layout.width()
        } else {
            0
        },
        tallies: records.tallies,
    };
    let thresholds = if compile == Compile::Sliced {
        Thresholds::NONE
    } else {
        Thresholds::USUAL
    };
    let machine = |graph: &mut Graph, layout: &Layout, rules: &[Rule]| {
        program_for(graph, layout, rules, records, shape, watch)
            .map(|program| Machine::new(program, layout.width(), compile))
    };
    let plain = machine(graph, layout, &rules)?;
    Ok(
        match sliced::label(graph, layout, &rules, thresholds, watch) {
            Some(labelled) => plain.with_sliced(
                labelled.slicer,
                machine(graph, &labelled.layout, &labelled.rules)?,
            ),
            None => plain,
        },
    )
}

fn program_for(
    graph: &mut Graph,
    layout: &Layout,
    rules: &[Rule],
    records: Records,
    shape: Shape,
    watch: &Watch,
) -> Result<Program, Stop> {
    let mut splitter = Splitter::new(records.exact_tallies, watch);
    let mut lowering = Lowering::new(graph, layout);
    let mut emissions = Vec::new();
    let cases: Vec<Case> = rules.iter().map(Rule::as_case).collect();
    let shared = shared_nodes(lowering.graph, &cases);
    for (rule, mut case) in rules.iter().zip(cases) {
        let fields: Vec<Field> = rule.all_writes().map(|write| write.0).collect();
        assume_tests(lowering.graph, &mut case, &shared);
        for case in splitter.split(lowering.graph, case)? {
            watch.check()?;
            let mut emission = search(&mut lowering, &case)?;
            emission.tally = rule.tally;
            if rule.writes.is_some() {
                let record = record(
                    &mut lowering,
                    &fields,
                    &case.outputs,
                    shape,
                    records.numbered,
                )?;
                if records.only_changed {
                    emission.keep = changes(&mut lowering, &emission.tests, &record, shape.copied);
                }
                emission.record = Some(record);
            }
            emissions.push(emission);
        }
    }
    program::build(lowering.words, emissions, shape, watch)
}

/// The loops and tests of a case.
fn search(lowering: &mut Lowering, case: &Case) -> Result<Emission, Stop> {
    let mut inputs = lowering
        .graph
        .inputs(case.tests.iter().chain(&case.outputs).copied());
    inputs.sort_unstable();
    let nest = nest(lowering.graph, &case.tests, &inputs, Mentions::INPUT);
    lowering.start_rule(nest.loops.iter().map(|each| each.0));
    let tests = nest
        .before
        .iter()
        .map(|&test| lowering.word(test))
        .collect::<Result<_, _>>()?;
    let mut loops = Vec::new();
    for (input, tests) in nest.loops {
        let bounds = match bounds(lowering.graph, input, &tests) {
            Some((first, last)) => Some((lowering.word(first)?, lowering.word(last)?)),
            None => None,
        };
        let most = lowering.last_count(input)?;
        // The clamps hold whatever the bounds come to, so the counter never exceeds `most`.
        let bounds = bounds.map(|(first, last)| {
            (
                lowering.words.with_constant(Binary::Max, first, 0),
                lowering.words.with_constant(Binary::Min, last, most),
            )
        });
        loops.push(Loop {
            most,
            bounds,
            tests: tests
                .into_iter()
                .map(|test| lowering.word(test))
                .collect::<Result<_, _>>()?,
        });
    }
    Ok(Emission {
        tests,
        loops,
        record: None,
        keep: Word::ONE,
        tally: None,
    })
}

/// If the tests compare a number with others: the least and the most that it can exceed its lowest value by.
fn bounds(graph: &mut Graph, input: VarId, tests: &[NodeId]) -> Option<(NodeId, NodeId)> {
    let (number, range) = (graph.var(input), graph[input].range);
    let is_small = |range: Interval| Interval::signed(62).covers(range);
    if graph[input].sort != Sort::Int || range.size() < 16 || !is_small(range) {
        return None;
    }
    let whole = (graph.int(range.lo), graph.int(range.hi));
    let (mut least, mut most) = whole;
    for &test in tests {
        let (holds, atom) = graph
            .operands(test, &Op::Not)
            .map_or((true, test), |[inner]| (false, inner));
        let Some([a, b]) = graph.operands(atom, &Op::Le) else {
            continue;
        };
        // The test says that `surplus` is not negative.
        let surplus = if holds {
            graph.sub(b, a)
        } else {
            graph.sub(a, b)
        };
        let surplus = graph.offset(surplus, if holds { 0 } else { -1 });
        let (upper, lower) = (graph.add([surplus, number]), graph.sub(number, surplus));
        let is_bound =
            |bound: NodeId| is_small(graph[bound].range) && !graph.inputs([bound]).contains(&input);
        match (is_bound(lower), is_bound(upper)) {
            (true, _) => least = graph.max(least, lower),
            (_, true) => most = graph.min(most, upper),
            _ => {}
        }
    }
    ((least, most) != whole).then(|| {
        (
            graph.offset(least, -range.lo),
            graph.offset(most, -range.lo),
        )
    })
}

/// The words of a record that are not just those of the state.
fn record(
    lowering: &mut Lowering,
    fields: &[Field],
    values: &[NodeId],
    shape: Shape,
    numbered: bool,
) -> Result<Vec<(usize, Word)>, Stop> {
    let mut pieces: BTreeMap<usize, Vec<(Word, Slice)>> = (shape.copied..shape.width)
        .map(|at| (at, Vec::new()))
        .collect();
    for (field, &value) in fields.iter().zip(values) {
        for (at, chunk) in lowering.packed(value, field.codec)?.into_iter().enumerate() {
            let slice = Slice {
                shift: field.shift as i32,
                mask: low_bits(field.codec.chunk_bits(at)) << field.shift,
            };
            pieces
                .entry(field.word + at)
                .or_default()
                .push((chunk, slice));
        }
    }
    let mut record = Vec::new();
    for (at, mut pieces) in pieces {
        let old = (at < shape.copied).then(|| lowering.state_word(at));
        let written = pieces.iter().fold(0, |all, piece| all | piece.1.mask);
        pieces.extend(old.map(|old| {
            (
                old,
                Slice {
                    shift: 0,
                    mask: !written,
                },
            )
        }));
        let new = if numbered && at + 1 == shape.width {
            lowering.words.serial()
        } else {
            lowering.words.slices(pieces, 0)
        };
        if Some(new) != old {
            record.push((at, new));
        }
    }
    Ok(record)
}

/// Whether the record differs from the state, given that the tests pass.
fn changes(
    lowering: &mut Lowering,
    tests: &[Word],
    record: &[(usize, Word)],
    width: usize,
) -> Word {
    let mut differences = Vec::new();
    for &(at, new) in record.iter().filter(|word| word.0 < width) {
        let (old, words) = (lowering.state_word(at), &mut lowering.words);
        let (set, clear) = (words.certain(new), !words[new].possible);
        let mut known = tests
            .iter()
            .filter_map(|&test| words.as_match(test, true))
            .filter(|known| known.source == old);
        if known.any(|known| known.mask & (set & !known.value | clear & known.value) != 0) {
            return Word::ONE;
        }
        differences.push(words.binary(Binary::Ne, new, old));
    }
    lowering.words.any(differences)
}
