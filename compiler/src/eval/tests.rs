//! The evaluator on its own: nothing here is lowered or solved.

use std::assert_matches;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::instance::{Atom, Grid, Relation, State, Step};
use crate::loader::Loader;
use crate::model::{MatrixShape, TransitionId};

struct Text(String);

impl Loader for Text {
    fn read(&self, path: &Path) -> std::io::Result<String> {
        if path.file_stem().is_some_and(|stem| stem == "model") {
            Ok(self.0.clone())
        } else {
            Err(std::io::ErrorKind::NotFound.into())
        }
    }
}

fn load(file: &str, text: &str) -> Model {
    let loaded = crate::load(Path::new(file), &[], &Text(text.into()));
    loaded
        .model
        .unwrap_or_else(|| panic!("{text}\n{:?}", loaded.diagnostics))
}

/// An evaluator for the first command.
fn evaluator(model: &Model) -> Evaluator<'_> {
    let blank = Evaluator::new(model, CommandId(0), Arc::default());
    let size = |expr| blank.constant(expr).unwrap() as u32;
    let clause = &model.commands[0].scope;
    let sizes: Vec<u32> = clause
        .entries
        .iter()
        .map(|entry| size(&entry.size))
        .collect();
    let scope = crate::scope::infer(
        model,
        &model.commands[0],
        clause.overall.as_ref().map(size),
        &sizes,
    )
    .unwrap();
    let grid = |sig: SigId| match &model[sig].kind {
        SigKind::Matrix(MatrixShape::Sizes(sizes)) => Some((
            sig,
            Grid {
                sizes: sizes.iter().map(size).collect(),
                picture: None,
            },
        )),
        _ => None,
    };
    let world = World {
        scope,
        grids: SigId::all(model).filter_map(grid).collect(),
        ..World::default()
    };
    Evaluator::new(model, CommandId(0), world.into())
}

fn trace(
    evaluator: &Evaluator,
    states: Vec<State>,
    steps: Vec<Step>,
    loop_to: Option<usize>,
) -> Trace {
    Trace {
        world: evaluator.world.clone(),
        states,
        steps,
        loop_to,
        goal_at: None,
        witnesses: Vec::new(),
    }
}

fn number(value: i128) -> Relation {
    Relation::from([[Atom::Int(value)].into_iter().collect()])
}

/// A trace of a model whose only name is a number. Each step is a transition's index, or -1 to stutter.
fn counter_trace(
    evaluator: &Evaluator,
    values: &[i128],
    steps: &[i32],
    loop_to: Option<usize>,
) -> Trace {
    let states = values
        .iter()
        .map(|&value| BTreeMap::from([(evaluator.variables[0], number(value).into())]))
        .collect();
    let step = |&index: &i32| {
        u32::try_from(index).map_or(Step::Stutter, |id| {
            Step::Transition(TransitionId(id), Vec::new())
        })
    };
    trace(evaluator, states, steps.iter().map(step).collect(), loop_to)
}

/// The first command's value in the only first state.
fn truth(text: &str) -> Result<Value, EvalError> {
    let model = load("model.spec", text);
    let evaluator = evaluator(&model);
    let start = trace(
        &evaluator,
        evaluator.first_states(1).unwrap(),
        Vec::new(),
        None,
    );
    evaluator.evaluate(&model.commands[0].body, &start, 0)
}

fn source(model: &Model, span: Span) -> &str {
    &model.sources[span.file].text[span.range()]
}

#[test]
fn huge_sets_are_not_listed() {
    for formula in [
        "4000000000 in bits[32] and 4294967296 not in bits[32]",
        "7 in (2..inf) and 1 not in (2..inf)",
        "#(bits[40]) = pow[2, 40]",
        "some x: bits[64] | x = 18446744073709551615",
        "Big[1, 2] in Big and (3 -> 4) in bits[32] -> bits[32]",
        "fib[90] = 2880067194370816120",
    ] {
        let text = format!(
            "record Big {{ a, b: bits[32] }}
             fun fib[n: Int]: Int {{ n < 2 implies n else fib[n - 1] + fib[n - 2] }}
             run {{ {formula} }}"
        );
        assert_eq!(truth(&text), Ok(Value::Truth(true)), "{formula}");
    }
    assert_matches!(
        truth("run { all x: bits[40] | x * 0 = 0 }"),
        Err(EvalError::Unchecked(_))
    );
}

#[test]
fn endless_recursion_is_an_error() {
    let result = truth("fun f[n: Int]: Int { f[(n + 1) % 5] }\nrun { f[0] = 1 }");
    assert_matches!(result, Err(EvalError::Model(error)) if error.message.contains("does not end")
    );
}

#[test]
fn instances_are_counted_up_to_renaming() {
    // Directed graphs with loops, simple graphs, mappings and partitions, from the OEIS.
    for (field, fact, atoms, expected) in [
        ("set A", "", 3, 104),
        ("set A", "r = ~r and no r & iden", 4, 11),
        ("one A", "", 5, 47),
        ("one A", "r.r = r", 5, 7),
    ] {
        let model = load(
            "model.als",
            &format!("sig A {{ r: {field} }} fact {{ {fact} }} run {{}} for exactly {atoms} A"),
        );
        let evaluator = evaluator(&model);
        let form = |state| canonical(&model, &trace(&evaluator, vec![state], Vec::new(), None));
        let forms: HashSet<_> = evaluator
            .first_states(usize::MAX)
            .unwrap()
            .into_iter()
            .map(form)
            .collect();
        assert_eq!(forms.len(), expected, "{field} {fact}");
    }
}

#[test]
fn regular_graphs_are_told_apart() {
    let model = load("model.als", "sig A { r: one A } run {} for 60");
    let evaluator = evaluator(&model);
    let cycles = |lengths: &[u32], stride: u32| {
        let atom = |index: u32| Atom::Object {
            root: SigId(0),
            index: index * stride % 60,
        };
        let (mut edges, mut start) = (Relation::new(), 0);
        for &length in lengths {
            edges.extend(
                (0..length).map(|at| [atom(start + at), atom(start + (at + 1) % length)].into()),
            );
            start += length;
        }
        let state = BTreeMap::from([(Stored::Field(crate::model::FieldId(0)), edges.into())]);
        canonical(&model, &trace(&evaluator, vec![state], Vec::new(), None))
    };
    assert_eq!(cycles(&[3; 20], 1), cycles(&[3; 20], 7));
    assert_eq!(
        cycles(&[3, 3, 6, 6, 12, 30], 1),
        cycles(&[30, 6, 3, 12, 3, 6], 11)
    );
    assert_ne!(
        cycles(&[3, 3, 6, 6, 12, 30], 1),
        cycles(&[6, 6, 6, 12, 30], 1)
    );
}

#[test]
fn a_step_changes_only_what_it_writes() {
    for (body, expected) in [
        ("on'[A] = 1", 1),
        ("on'[A] != 0", 2),
        ("some on'[Key]", 9),
        ("on'[A] = 1 or on'[B] = 1", 2),
        ("on'[A] in Val or on'[B] in Val", 5),
        ("(on[A])' = 1", 0),
        ("A in keys'", 1),
        ("keys' in A", 2),
        ("no keys implies on'[A] > 0 else A in keys'", 2),
        ("some keys implies A in keys'", 1),
        ("grow[keys]", 3),
        ("all k: Key | on'[k] = on[k] + 1", 1),
        ("on'[B] = on'[A] + 1 and on'[A] < 2", 2),
        ("no on'[A]", 0),
    ] {
        let text = format!(
            "enum Key {{ A, B }} type Val = 0..2
             var on: Key -> one Val, keys: set Key
             pred grow[s: set Key] {{ some s' }}
             init {{ on = Key -> 0 and no keys }}
             trans t {{ {body} }}"
        );
        let model = load("model.spec", &text);
        let evaluator = evaluator(&model);
        let start = evaluator.first_states(1).unwrap().remove(0);
        assert_eq!(
            evaluator.successors(&start).unwrap().steps.len(),
            expected,
            "{body}"
        );
    }
}

const COUNTER: &str = "var n: 0..3 init { n = 0 }
    fair trans up { n < 2 and n' = n + 1 }
    trans back { n = 1 and n' = 0 }
    trans wait { n = 0 }
    trans jump { n = 1 and n' = n + 5 }\n";

#[test]
fn replay_accepts_only_true_claims() {
    use Claim::*;
    type Case = (
        &'static str,
        Claim,
        &'static [i128],
        &'static [i32],
        Option<usize>,
        &'static str,
    );
    let cases: &[Case] = &[
        ("reach { n = 2 }", Answer, &[0, 1, 2], &[0, 0], None, ""),
        (
            "reach { n = 2 }",
            Answer,
            &[0, 1],
            &[0],
            None,
            "does not reach",
        ),
        (
            "reach { n = 2 }",
            Answer,
            &[1, 2],
            &[0],
            None,
            "not a start",
        ),
        ("reach { n = 2 }", Fragment, &[1, 2], &[0], None, ""),
        (
            "reach { n = 2 }",
            Answer,
            &[0, 2],
            &[0],
            None,
            "`up` does not lead",
        ),
        (
            "reach { n = 1 }",
            Answer,
            &[0, 1],
            &[2],
            None,
            "`wait` does not lead",
        ),
        (
            "reach { n = 2 }",
            Fragment,
            &[7],
            &[],
            None,
            "breaks its declaration",
        ),
        (
            "reach { n = 2 }",
            Answer,
            &[0, 1, 2],
            &[0],
            None,
            "malformed",
        ),
        (
            "reach { n = 2 } for 1 moves",
            Answer,
            &[0, 1, 2],
            &[0, 0],
            None,
            "has 2 moves",
        ),
        (
            "reach { n = 2 } for exactly 3 moves",
            Answer,
            &[0, 1, 2, 2],
            &[0, 0, -1],
            None,
            "has 2 moves",
        ),
        ("reach { n = 3 }", Fault, &[0, 1, 0], &[0, 3], None, ""),
        (
            "reach { n = 3 }",
            Fault,
            &[0, 1, 0],
            &[0, 1],
            None,
            "not a fault",
        ),
        (
            "check { always n' >= n }",
            Answer,
            &[0, 1, 0],
            &[0, 1],
            None,
            "",
        ),
        (
            "check { always n' >= n }",
            Answer,
            &[0, 1],
            &[0],
            None,
            "does not break",
        ),
        (
            "check { eventually within 2 n = 2 }",
            Answer,
            &[0, 1, 0],
            &[0, 1],
            None,
            "",
        ),
        (
            "check { eventually within 3 n = 2 }",
            Answer,
            &[0, 1],
            &[0],
            None,
            "does not break",
        ),
        (
            "check { eventually n = 2 }",
            Answer,
            &[0, 1],
            &[0, 1],
            Some(0),
            "",
        ),
        (
            "check { eventually n = 2 }",
            Answer,
            &[0],
            &[2],
            Some(0),
            "not fair to `up`",
        ),
        (
            "check { eventually n = 2 }",
            Answer,
            &[0, 1],
            &[0, -1],
            Some(1),
            "stutters",
        ),
        (
            "check { always eventually n = 0 }",
            Answer,
            &[0, 1, 2],
            &[0, 0, -1],
            Some(2),
            "",
        ),
        (
            "run { eventually (n = 0 and before before before n = 1) }",
            Answer,
            &[0, 1],
            &[0, 1],
            Some(0),
            "",
        ),
        (
            "run { always (n = 0 implies historically n = 0) }",
            Answer,
            &[0, 1],
            &[0, 1],
            Some(0),
            "does not satisfy",
        ),
        (
            "check { always can eventually n = 0 }",
            Answer,
            &[0, 1, 2],
            &[0, 0],
            None,
            "",
        ),
        (
            "check { always can eventually n = 2 }",
            Answer,
            &[0, 1, 2],
            &[0, 0],
            None,
            "does not break",
        ),
    ];
    for &(command, claim, values, steps, loop_to, expected) in cases {
        let model = load("model.spec", &format!("{COUNTER}{command}"));
        let evaluator = evaluator(&model);
        let message =
            match evaluator.replay(&counter_trace(&evaluator, values, steps, loop_to), claim) {
                Ok(replayed) => replayed
                    .unchecked
                    .iter()
                    .map(|part| part.limit.to_string())
                    .collect(),
                Err(error) => error.to_string(),
            };
        assert!(
            message.contains(expected) && message.is_empty() == expected.is_empty(),
            "{command} on {values:?}: {message}"
        );
    }
}

#[test]
fn branching_time_respects_fairness_and_turns() {
    for (formula, expected) in [
        ("must eventually n = 1", true),
        ("must eventually n = 2", false),
        ("can always n = 0", false),
        ("can always n < 2", true),
        ("must eventually within 9 n = 1", false),
        ("can eventually within 2 deadlock", true),
        ("can eventually within 1 deadlock", false),
        ("force[n < 2] eventually n = 2", true),
        ("force[n = 0] eventually n = 2", false),
        ("force[n = 1] always n < 2", true),
        ("must (n < 2 until n = 1) and can after enabled back", true),
    ] {
        assert_eq!(
            truth(&format!("{COUNTER}run {{ {formula} }}")),
            Ok(Value::Truth(expected)),
            "{formula}"
        );
    }
    let strong = COUNTER.replace(
        "trans back",
        "strong fair trans out { n = 1 and n' = 2 } trans back",
    );
    assert_eq!(
        truth(&format!("{strong}run {{ must eventually n = 2 }}")),
        Ok(Value::Truth(true))
    );
}

#[test]
fn only_a_wrap_that_matters_is_reported() {
    for (formula, expected) in [
        ("plus[7, 1] < 0", 1),
        ("plus[7, 1] < 0 or 1 < 2", 0),
        ("some x: Int | plus[x, 1] != x", 0),
    ] {
        let model = load("model.als", &format!("run {{ {formula} }}"));
        let evaluator = evaluator(&model);
        let replayed = evaluator
            .replay(
                &trace(&evaluator, vec![State::new()], Vec::new(), None),
                Claim::Answer,
            )
            .unwrap();
        assert_eq!(replayed.wrapped.len(), expected, "{formula}");
        assert!(
            replayed
                .wrapped
                .iter()
                .all(|wrapped| (wrapped.exact, wrapped.result) == (8, -8))
        );
    }
}

#[test]
fn explanations_descend_to_the_smallest_part() {
    let property = "pred below[k: Int] { k >= 0 and n < k } check { always all k: 2..3 | n > 0 implies below[k] }";
    let model = load("model.spec", &format!("{COUNTER}{property}"));
    let evaluator = evaluator(&model);
    let reason = evaluator
        .explain(&counter_trace(&evaluator, &[0, 1, 2], &[0, 0], None))
        .unwrap();
    let smallest = reason.smallest();
    assert_eq!(
        (
            source(&model, smallest.span),
            smallest.holds,
            smallest.state
        ),
        ("n < k", false, 2)
    );
    assert_eq!(
        Vec::from_iter(smallest.operands.iter().map(|(_, value)| value)),
        [&number(2), &number(2)]
    );
    assert!(
        reason
            .chain()
            .any(|reason| reason.bindings == [("k".into(), number(2))])
    );
}

#[test]
fn a_trap_is_explained() {
    let model = load(
        "model.spec",
        &format!("{COUNTER}check {{ always can eventually n = 0 }}"),
    );
    let evaluator = evaluator(&model);
    let reason = evaluator
        .explain(&counter_trace(&evaluator, &[0, 1, 2], &[0, 0], None))
        .unwrap();
    assert_eq!(
        (reason.smallest().state, &reason.smallest().note),
        (
            2,
            &Some(Note::Trap {
                states: 1,
                deadlocks: 1
            })
        )
    );
}
