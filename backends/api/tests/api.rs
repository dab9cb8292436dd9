//! The C header matches the Rust side of the ABI, and nothing that is decoded can cause a panic.

use std::ffi::{CStr, CString, c_char};
use std::fmt::Write as _;
use std::io::Write as _;
use std::mem::offset_of;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;

use invar_backend::ir::{Problem, QueryKind};
use invar_backend::plugin::abi::{self, InvarHost, InvarOption, InvarPlugin};
use invar_backend::{Ability, Answer, Outcome, Settings, Walker, audit, conformance};
use serde_json::{Value, json};

/// How C spells a Rust type.
trait CType {
    fn spelling() -> String;
}

macro_rules! spell {
    ($([$($parameter:ident)*] $rust:ty => $c:expr;)*) => {$(
        impl<$($parameter: CType),*> CType for $rust {
            fn spelling() -> String {
                $c.into()
            }
        }
    )*};
}

fn function(result: String, parameters: &[String]) -> String {
    format!("__typeof__({result} (*)({}))", parameters.join(", "))
}

spell! {
    [] () => "void";
    [] bool => "bool";
    [] u32 => "uint32_t";
    [] u64 => "uint64_t";
    [] usize => "size_t";
    [] c_char => "char";
    [] AtomicBool => "volatile bool";
    [] InvarHost => "InvarHost";
    [] InvarOption => "InvarOption";
    [] InvarPlugin => "InvarPlugin";
    [T] *const T => format!("{} const *", T::spelling());
    [T] *mut T => format!("{} *", T::spelling());
    [T] Option<T> => T::spelling();
    [R] unsafe extern "C" fn() -> R => function(R::spelling(), &["void".into()]);
    [R A] unsafe extern "C" fn(A) -> R => function(R::spelling(), &[A::spelling()]);
    [R A B] unsafe extern "C" fn(A, B) -> R => function(R::spelling(), &[A::spelling(), B::spelling()]);
    [R A B C] unsafe extern "C" fn(A, B, C) -> R => function(R::spelling(), &[A::spelling(), B::spelling(), C::spelling()]);
    [R A B C D] unsafe extern "C" fn(A, B, C, D) -> R => function(R::spelling(), &[A::spelling(), B::spelling(), C::spelling(), D::spelling()]);
}

fn has_type<T: CType>(expression: &str) -> String {
    format!(
        "__builtin_types_compatible_p(__typeof__({expression}), {})",
        T::spelling()
    )
}

fn field_has_type<S, T: CType>(expression: &str, _: fn(&S) -> &T) -> String {
    has_type::<T>(expression)
}

/// C conditions that hold if the struct is laid out as in Rust. The pattern makes it list every field.
macro_rules! layout {
    ($name:ident: $($field:ident)*) => {{
        let _ = |$name { $($field: _),* }: $name| ();
        let name = stringify!($name);
        let mut facts = vec![format!("sizeof({name}) == {}", size_of::<$name>())];
        $(
            facts.push(format!("offsetof({name}, {}) == {}", stringify!($field), offset_of!($name, $field)));
            facts.push(field_has_type(&format!("(({name} *)0)->{}", stringify!($field)), |it: &$name| &it.$field));
        )*
        facts
    }};
}

#[test]
fn the_header_matches() {
    let mut facts = [
        layout!(InvarHost: problem settings needs min_steps max_steps cancelled option progress offer answer successors is_goal answer_path answer_none),
        layout!(InvarOption: key help),
        layout!(InvarPlugin: abi_version abilities name description options option_count solve),
    ]
    .concat();
    facts.push(has_type::<abi::Entry>(&format!("&{}", abi::SYMBOL)));
    facts.push(format!(
        "INVAR_ABI_VERSION == {} && INVAR_NONE == {}u && INVAR_START == {}u",
        abi::VERSION,
        abi::NONE,
        abi::START
    ));
    facts.extend(abi::ABILITIES.map(|ability| {
        format!("INVAR_{ability:?} == {}", abi::mask_of(&[ability])).to_uppercase()
    }));
    let mut source = include_str!("../include/invar_plugin.h").to_owned();
    facts
        .iter()
        .for_each(|fact| writeln!(source, "_Static_assert({fact}, \"{fact}\");").unwrap());
    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-xc", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    compiler
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    assert!(compiler.wait().unwrap().success());
}

#[test]
fn the_suite_needs_every_ability_and_its_problems_survive_json() {
    let mut needed = 0;
    for case in conformance::cases() {
        needed |= abi::mask_of(&Ability::needed_by(&case.problem));
        let json = serde_json::to_string(&case.problem).unwrap();
        let read: Problem = serde_json::from_str(&json).unwrap();
        assert_eq!(audit::problem(&read), Ok(()), "{}", case.name);
        assert_eq!(serde_json::to_string(&read).unwrap(), json);
    }
    assert_eq!(abi::abilities_in(needed), abi::ABILITIES);
}

/// Damages one place, chosen by a random descent.
fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    let stop = random.u8(..12) == 0;
    match value {
        Value::Array(items) if !items.is_empty() => {
            let (index, other) = (random.usize(..items.len()), random.usize(..items.len()));
            match (stop, random.bool()) {
                (false, _) => damage(&mut items[index], random),
                (true, false) => drop(items.remove(index)),
                (true, true) => items.insert(index, items[other].clone()),
            }
        }
        Value::Object(fields) if !stop && !fields.is_empty() => {
            let index = random.usize(..fields.len());
            damage(fields.values_mut().nth(index).unwrap(), random);
        }
        _ => {
            let others = [
                json!(null),
                json!(-1),
                json!(u32::MAX),
                json!(u64::MAX),
                json!([]),
                json!([0]),
                json!("Int"),
                json!("Not"),
                json!("Input"),
            ];
            *value = if random.bool() {
                json!(random.u8(..12))
            } else {
                random.choice(others).unwrap()
            };
        }
    }
}

fn damaged<T: serde::de::DeserializeOwned>(
    original: &Value,
    random: &mut fastrand::Rng,
) -> Option<T> {
    let mut value = original.clone();
    (0..random.u8(1..3)).for_each(|_| damage(&mut value, random));
    serde_json::from_str(&value.to_string()).ok()
}

#[test]
fn damaged_problems_and_answers_are_refused_without_a_panic() {
    let rounds = std::env::var("INVAR_FUZZ_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(6);
    let (mut refused_problems, mut refused_answers) = (0, 0);
    let cancel = AtomicBool::new(false);
    for case in conformance::cases()
        .into_iter()
        .filter(|case| case.problem.graph.node_count() < 100)
    {
        let Ok(original) = serde_json::to_value(&case.problem) else {
            continue;
        };
        for problem in (0..rounds).filter_map(|_| damaged::<Problem>(&original, &mut random)) {
            match audit::problem(&problem) {
                Ok(()) => drop(Ability::needed_by(&problem)),
                Err(_) => refused_problems += 1,
            }
        }
        if !matches!(case.problem.query.kind, QueryKind::Reach(_))
            || case.problem.actions.is_empty()
        {
            continue;
        }
        let mut walker = Walker::new(case.problem.clone(), &cancel);
        let Ok(mut path) = walker.first_states(1) else {
            continue;
        };
        path.extend(
            path.clone()
                .iter()
                .flat_map(|&first| walker.successors(first, 1).unwrap()),
        );
        let original =
            serde_json::to_value(Answer::from(Outcome::Found(walker.witness(&path).unwrap())))
                .unwrap();
        for answer in (0..rounds).filter_map(|_| damaged::<Answer>(&original, &mut random)) {
            refused_answers += usize::from(audit::answer(&case.problem, &answer).is_err());
            if let Outcome::Found(witness) = &answer.outcome {
                let _ = audit::truth(&case.problem, witness);
            }
        }
    }
    assert!(
        refused_problems > 20 && refused_answers > 20,
        "{refused_problems} and {refused_answers}"
    );
}

struct Panicking;

impl invar_backend::Backend for Panicking {
    fn name(&self) -> &str {
        "panicking"
    }

    fn description(&self) -> &str {
        "panics"
    }

    fn abilities(&self) -> Vec<Ability> {
        vec![Ability::Satisfy]
    }

    fn solve(&self, _: &Problem, _: &invar_backend::Context) -> Answer {
        panic!("out of ideas")
    }
}

invar_backend::export_backend!(Panicking);

/// Plays the host to the exported back end, and gives its answer.
#[allow(unsafe_code)]
fn answer_to(problem: &str) -> String {
    thread_local!(static ANSWER: std::cell::Cell<String> = Default::default());
    unsafe extern "C" fn answer(_: *const InvarHost, json: *const c_char) {
        // SAFETY: the plugin passes a string.
        ANSWER.set(unsafe { CStr::from_ptr(json) }.to_string_lossy().into());
    }
    macro_rules! unused {
        ($($parameter:ty),* => $result:ty) => {{
            extern "C" fn unused($(_: $parameter),*) -> $result {
                unreachable!()
            }
            unused
        }};
    }
    let [problem, settings] = [
        problem,
        &serde_json::to_string(&Settings::default()).unwrap(),
    ]
    .map(|json| CString::new(json).unwrap());
    let host = InvarHost {
        problem: problem.as_ptr(),
        settings: settings.as_ptr(),
        needs: 0,
        min_steps: 0,
        max_steps: 0,
        cancelled: &AtomicBool::new(false),
        option: unused!(*const InvarHost, *const c_char => *const c_char),
        progress: unused!(*const InvarHost, u64, u64 => ()),
        offer: unused!(*const InvarHost, *const c_char => bool),
        answer,
        successors: unused!(*const InvarHost, u64, *mut u64, usize => usize),
        is_goal: unused!(*const InvarHost, u64 => bool),
        answer_path: unused!(*const InvarHost, *const u64, usize => ()),
        answer_none: unused!(*const InvarHost => ()),
    };
    // SAFETY: the description lives on, and the host outlives the call.
    unsafe { (*invar_plugin()).solve.unwrap()(&host) };
    ANSWER.take()
}

#[test]
fn neither_a_panic_nor_a_malformed_problem_crosses_the_boundary() {
    let sound = serde_json::to_string(&Problem::default()).unwrap();
    let dangling = sound.replace("\"invariants\":[]", "\"invariants\":[9]");
    for (problem, phrase) in [
        (&sound[..], "it panicked: out of ideas"),
        (&sound[..20], "could not read"),
        (&dangling, "does not exist"),
    ] {
        let answer = answer_to(problem);
        assert!(
            answer.contains("Failed") && answer.contains(phrase),
            "{answer}"
        );
    }
}

/// A change to the JSON forms that breaks this test needs a new ABI version.
#[test]
fn the_guide_shows_the_real_example_and_the_real_json() {
    let guide = include_str!("../../../docs/plugins.md");
    assert!(guide.contains(include_str!("../examples/layers.rs")));
    let blocks: Vec<&str> = guide
        .split("```")
        .filter_map(|block| block.strip_prefix("json\n"))
        .collect();
    let problem: Problem = serde_json::from_str(blocks[0]).unwrap();
    assert_eq!(
        serde_json::to_value(&problem).unwrap(),
        serde_json::from_str::<Value>(blocks[0]).unwrap()
    );
    let answers: Vec<Answer> = blocks[1]
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let Outcome::Found(witness) = &answers[0].outcome else {
        panic!("the first answer has no witness")
    };
    assert_eq!(audit::truth(&problem, witness), Ok(()));
}
