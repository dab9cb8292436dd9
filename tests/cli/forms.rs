//! The other forms of a problem and of an answer.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::{COUNTER, Folder, Ran};

#[test]
fn a_problem_is_emitted_in_each_form() {
    let folder = Folder::with(
        "a.spec",
        format!("{COUNTER}reach Soon {{ n = TOP }} for 2 moves"),
    );
    folder.run("emit a.spec Soon --as ir").exits(0).says("up");
    folder
        .run("emit a.spec Soon --as dot")
        .exits(0)
        .says("digraph");
    folder
        .run("emit a.spec Soon --as dimacs")
        .exits(0)
        .says("p cnf");
    folder
        .run("emit a.spec Low --as btor2")
        .exits(0)
        .says(" bad ");
    let smtlib = folder.run("emit a.spec Soon --as smtlib");
    if cfg!(feature = "z3") {
        smtlib.exits(0).says("(check-sat")
    } else {
        smtlib.exits(2).says("libz3")
    };
}

#[test]
fn itf_has_big_integers_sets_maps_and_the_loop() {
    let model = "one sig Box { var size: 0..1 }\nvar seen: set 0..1\ninit { Box.size = 0 and no seen }
        trans flip { Box.size' = 1 - Box.size and seen' = Box.size }\nrun { always eventually Box.size = 1 }";
    let folder = Folder::with("a.spec", model);
    folder.run("check a.spec --itf a.json").exits(0);
    let itf: Value = serde_json::from_str(&folder.read("a.json")).unwrap();
    assert_eq!(
        itf["states"][1]["size"],
        json!({"#map": [["Box", {"#bigint": "1"}]]})
    );
    assert_eq!(
        itf["states"][1]["seen"],
        json!({"#set": [{"#bigint": "0"}]})
    );
    assert_eq!(itf["states"][1]["#meta"]["index"], 1);
    assert!(itf["loop"].as_u64().is_some_and(|state| state >= 1));
}

#[test]
fn dot_draws_an_instance_and_quotes_its_text() {
    let folder = Folder::with(
        "a.als",
        r#"one sig A { to: B, says: String } one sig B {} run { A.says = "\"]; x" }"#,
    );
    folder.run("check a.als --dot a.dot").exits(0);
    let dot = folder.read("a.dot");
    assert!(dot.contains(r#""0:A" -> "0:B" [label="to"]"#), "{dot}");
    assert!(dot.contains(r#"says: \"\\\"]; x\""#), "{dot}");
}

#[test]
fn files_that_cannot_be_written_are_refused_first() {
    let folder = Folder::with("a.spec", COUNTER);
    folder
        .run("check a.spec --html missing/a.html")
        .exits(2)
        .says("its folder does not exist");
    folder
        .run("check a.spec --dot a.spec")
        .exits(2)
        .says("part of the model");
    assert_eq!(folder.read("a.spec"), COUNTER);
    folder
        .run("check a.spec Bounded --itf a.json")
        .exits(0)
        .says("a.json was not written");
}

/// The page as Chromium shows it; `None` without Chromium.
fn shown(folder: &Folder, fragment: &str) -> Option<String> {
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    chromium.args((folder.path("").metadata().ok()?.uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!(
        "--user-data-dir={}",
        folder.path("profile").display()
    ));
    let output = chromium
        .arg(format!(
            "file://{}#{fragment}",
            folder.path("a.html").display()
        ))
        .output()
        .ok()?;
    let page = Ran::from(output).exits(0).out;
    Some(page[page.find("<main>")?..page.find("</main>")?].to_owned())
}

#[test]
fn the_page_draws_a_level_and_the_source_of_the_move() {
    let folder = Folder::with("a.spec", include_str!("../models/basics/warehouse.spec"));
    folder.run("check a.spec --html a.html").exits(0);
    assert!(
        !folder.read("a.html").contains("src="),
        "the page needs no other file"
    );
    let Some(page) = shown(&folder, "state=2") else {
        return;
    };
    assert_eq!(page.matches("class=\"wall\"").count(), 16, "{page}");
    assert!(
        page.contains("goal box changed")
            && page.contains("state 2 of 2")
            && page.contains("trans push[d: Direction]"),
        "{page}"
    );
}

#[test]
fn the_page_draws_a_graph_and_keeps_text_as_text() {
    let model = r#"one sig A { to: B, says: String } one sig B { back: A } run { A.says = "</script><img>" }"#;
    let folder = Folder::with("a.als", model);
    folder.run("check a.als --html a.html").exits(0);
    assert!(!folder.read("a.html").contains("<img>"));
    let Some(page) = shown(&folder, "") else {
        return;
    };
    assert_eq!(page.matches("class=\"edge\"").count(), 2, "{page}");
    assert!(
        page.contains("&lt;/script&gt;&lt;img&gt;") && !page.contains("<img>"),
        "{page}"
    );
}

#[test]
fn each_stage_of_a_check_has_its_own_certificate() {
    let folder = Folder::with(
        "a.als",
        "sig A {} check Two { all a, b: A | a = b or #A > 1 } for 2..3 A",
    );
    folder.run("check a.als --proof proofs").exits(0);
    for name in ["0-Two-0", "0-Two-stage2-0"] {
        assert!(
            folder
                .read(&format!("proofs/{name}.cnf"))
                .starts_with("p cnf")
        );
    }
}
