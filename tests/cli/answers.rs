//! Verdicts, exit statuses and the JSON.

use serde_json::json;

use crate::{COUNTER, Folder};

#[test]
fn the_json_has_the_fixed_keys() {
    let json = Folder::with("a.spec", COUNTER)
        .run("check a.spec --json -b explicit")
        .exits(1)
        .json();
    let keys = [
        "index", "name", "kind", "backend", "outcome", "complete", "moves", "cost", "count",
    ];
    let row = |index: usize| json!(keys.map(|key| json["commands"][index].get(key).expect(key)));
    assert_eq!(
        row(0),
        json!([0, "Top", "reach", "explicit", "found", true, 2, null, null])
    );
    assert_eq!(
        row(1),
        json!([1, "Low", "check", "explicit", "found", true, 2, null, null])
    );
    assert_eq!(
        row(2),
        json!([
            2, "Bounded", "check", "explicit", "none", true, null, null, null
        ])
    );
    let witness = &json["commands"][0]["witness"];
    assert_eq!(witness["states"][2], json!({"n": [[3]]}));
    assert_eq!(witness["steps"][0]["transition"], "up");
    assert_eq!(json["diagnostics"], json!([]));
}

#[test]
fn commands_are_picked_by_label_or_index() {
    let folder = Folder::with("a.spec", COUNTER);
    let json = folder.run("check a.spec Bounded 0 --json").exits(0).json();
    assert_eq!(
        [&json["commands"][0]["name"], &json["commands"][1]["name"]],
        ["Bounded", "Top"]
    );
    folder
        .run("check a.spec 3")
        .exits(2)
        .says("there is no command `3`")
        .says("2 `Bounded`");
}

#[test]
fn a_failure_outweighs_an_unknown() {
    let folder = Folder::with(
        "a.spec",
        format!("{COUNTER}check Ends {{ eventually n = TOP }} decreases n"),
    );
    folder.run("check a.spec Top Ends").exits(3);
    folder.run("check a.spec Low Ends").exits(1);
}

#[test]
fn set_overrides_a_constant() {
    let json = Folder::with("a.spec", COUNTER)
        .run("check a.spec Top --set TOP=9 --json")
        .exits(0)
        .json();
    assert_eq!(json["commands"][0]["moves"], 5);
}

#[test]
fn explore_counts_states_and_steps() {
    let folder = Folder::with(
        "a.spec",
        format!("{COUNTER}reach Wide {{ n = 0 }} with TOP = 5"),
    );
    let json = folder.run("explore a.spec --json").exits(0).json();
    assert_eq!(
        [
            &json["states"],
            &json["depth"],
            &json["deadlocks"],
            &json["transitions"]["up"]
        ],
        [4, 2, 1, 5]
    );
    folder
        .run("explore a.spec Wide")
        .exits(0)
        .says("6 states, depth 3, 1 deadlock");
}

#[test]
fn a_number_out_of_range_is_a_fault() {
    let folder = Folder::with(
        "a.spec",
        "var n: 0..3\ninit { n = 0 }\ntrans up { n' = n + 1 }\ncheck { always n < 9 }",
    );
    for command in ["check", "explore"] {
        let json = folder
            .run(&format!("{command} a.spec --json"))
            .exits(2)
            .json();
        assert_eq!(json["commands"][0]["outcome"], "unknown");
        assert_eq!(json["commands"][0]["evidence"]["kind"], "fault");
        let errors = json["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["severity"] == "error");
        assert_eq!(errors.map(|error| &error["line"]).collect::<Vec<_>>(), [3]);
    }
}

#[test]
fn instances_come_once_with_or_without_symmetry() {
    let folder = Folder::with(
        "a.als",
        "sig Node { next: lone Node }\nrun {} for exactly 3 Node",
    );
    for options in ["", "--symmetry off", "-b explicit"] {
        let json = folder
            .run(&format!("check a.als --all --json {options}"))
            .exits(0)
            .json();
        assert_eq!(json["commands"][0]["count"], 16, "{options}");
        assert_eq!(
            json["commands"][0]["instances"].as_array().unwrap().len(),
            16
        );
    }
    folder
        .run("check a.als --count")
        .exits(0)
        .says("16 instances");
}

#[test]
fn an_overflow_is_underlined_and_exact_ints_removes_it() {
    let folder = Folder::with("a.als", "sig A {}\ncheck { #(A -> A) > 0 } for exactly 3 A");
    let json = folder.run("check a.als --json").exits(1).json();
    assert_eq!(json["commands"][0]["needs_overflow"], true);
    assert_eq!(
        [
            &json["diagnostics"][0]["line"],
            &json["diagnostics"][0]["column"]
        ],
        [2, 9]
    );
    folder.run("check a.als --exact-ints").exits(0);
}

#[test]
fn a_vacuous_check_fails_but_is_none() {
    let folder = Folder::with(
        "a.als",
        "sig A {}\nfact { some A }\nfact { no A }\ncheck { one A }",
    );
    assert_eq!(
        folder
            .run("check a.als --json")
            .exits(1)
            .says("vacuous")
            .json()["commands"][0]["outcome"],
        "none"
    );
}

#[test]
fn explain_finds_the_facts_behind_a_pass() {
    let folder = Folder::with(
        "a.als",
        "sig A {}\nsig B {}\nfact { some B }\nfact { lone A }\ncheck { #A < 2 }",
    );
    let json = folder.run("check a.als --explain --json").exits(0).json();
    let labels = json["commands"][0]["explanation"]["labels"]
        .as_array()
        .unwrap();
    assert_eq!(
        labels
            .iter()
            .map(|label| &label["line"])
            .collect::<Vec<_>>(),
        [4]
    );
}

#[test]
fn a_named_back_end_says_who_can_answer() {
    let folder = Folder::with(
        "a.spec",
        format!("{COUNTER}check Open {{ always can eventually n = TOP }}"),
    );
    folder
        .run("check a.spec Open -b sat")
        .exits(3)
        .says("`sat` cannot answer this")
        .says("-b explicit");
    folder
        .run("check a.spec -b fastest")
        .exits(2)
        .says("there is no back end `fastest`");
    folder
        .run("check a.spec --backend-option colour=red")
        .exits(2)
        .says("no back-end option `colour`");
}

#[test]
fn one_thread_gives_the_same_text_each_time() {
    let folder = Folder::with("a.spec", COUNTER);
    let [first, second] = [(); 2].map(|()| folder.run("check a.spec --threads 1").exits(1).out);
    assert_eq!(first, second);
    assert!(!first.contains('\x1b'), "a pipe gets no colours");
}

#[test]
fn back_ends_and_completions_are_listed() {
    let folder = Folder::new();
    folder.run("backends").exits(0).says("explicit").says("sat");
    assert_eq!(
        folder.run("backends --json").exits(0).json()["backends"][0]["origin"],
        "built in"
    );
    folder.run("completions bash").exits(0).says("--exact-ints");
}

#[test]
fn auto_hands_a_huge_system_to_a_prover() {
    let model = "var a, b: 0..1000000000\ninit { a = 0 and b = 0 }
        trans left { a < 999999999 and a' = a + 2 }\ntrans right { b < 1000000000 and b' = b + 1 }\ncheck { always a % 2 = 0 }";
    let folder = Folder::with("a.spec", model);
    for threads in [1, 2, 4] {
        let json = folder
            .run(&format!("check a.spec --json --threads {threads}"))
            .exits(0)
            .json();
        assert_eq!(
            [
                &json["commands"][0]["backend"],
                &json["commands"][0]["complete"]
            ],
            [&json!("sat"), &json!(true)]
        );
    }
}

#[test]
fn explore_takes_neither_a_bound_nor_a_lemma_from_its_command() {
    let counter = "var n: 0..3\ninit { n = 0 }\ntrans up { n < 3 and n' = n + 1 }\n";
    let lemma = "check False { always n = 0 }\ncheck Q {} using False\n";
    let folder = Folder::with("m.spec", format!("{counter}{lemma}"));
    let explored = folder.run("explore m.spec Q --json").exits(0).json();
    assert_eq!(explored["states"], 4);
    let faulty = counter.replace("n < 3 and ", "");
    folder.write("m.spec", format!("{faulty}reach Q {{}} for 1 moves\n"));
    folder.run("explore m.spec Q").exits(2).says("range");
}
