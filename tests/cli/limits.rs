//! Timeouts, memory, signals, closed pipes and `--watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::{COUNTER, Folder, Ran};

/// The second command has four billion states and no short proof.
const ENDLESS: &str = "\
var x: bits[32]
init { x = 1 }
trans stir { x' = 1664525 * x + 1013904223 }
reach Start { x = 1 }
reach Far { x = 123 }
";

/// Reads the child's output up to a line that has `text`.
fn wait_for(lines: &mut impl Iterator<Item = std::io::Result<String>>, text: &str) {
    assert!(
        lines.any(|line| line.unwrap().contains(text)),
        "the output ended before `{text}`"
    );
}

fn send(signal: i32, child: &Child) {
    let kill = format!("kill -{signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_timeout_leaves_valid_json_on_every_back_end() {
    let folder = Folder::with("a.spec", ENDLESS);
    for backend in ["auto", "explicit", "sat", "z3"]
        .into_iter()
        .filter(|&name| name != "z3" || cfg!(feature = "z3"))
    {
        let json = folder
            .run(&format!(
                "check a.spec Far --json --timeout 500ms -b {backend}"
            ))
            .exits(3)
            .json();
        assert_eq!(
            [
                &json["commands"][0]["outcome"],
                &json["commands"][0]["reason"]
            ],
            ["unknown", "timeout"]
        );
    }
    assert!(
        folder
            .run("explore a.spec --json --timeout 500ms")
            .exits(3)
            .json()["states"]
            .is_null()
    );
}

#[test]
fn a_timeout_holds_while_compiling() {
    let folder = Folder::with(
        "a.als",
        "sig A { r: set A }\nrun { all a, b, c, d, e: A | a->b + c->d in ^r or e in a.r.r - b.r & d.r } for 40",
    );
    folder
        .run("check a.als --timeout 300ms")
        .exits(3)
        .says("the time ran out");
}

#[test]
fn a_count_that_is_cut_short_is_no_count() {
    let folder = Folder::with("a.spec", "const x: bits[64]\nrun {}");
    let json = folder
        .run("check a.spec --count --json --timeout 1s")
        .exits(3)
        .json();
    assert!(json["commands"][0]["count"].is_null());
}

#[test]
fn a_list_that_is_cut_short_shows_only_its_start() {
    let folder = Folder::with("a.spec", "const x: bits[64]\nrun {}");
    let json = folder
        .run("check a.spec --all --json --memory 80M")
        .exits(3)
        .json();
    let command = &json["commands"][0];
    assert!(command["count_so_far"].as_u64().unwrap() > 1000);
    assert_eq!(command["instances"].as_array().unwrap().len(), 1000);
}

#[test]
fn past_a_limit_on_size_the_cause_is_named() {
    let nested = format!(
        "run {{ some {}univ{} }}",
        "(".repeat(10_001),
        ")".repeat(10_001)
    );
    for (model, cause) in [
        (nested.as_str(), "10000 levels"),
        ("sig A {} run {} for 20000000", "16777216"),
        ("sig A { r: A -> A } run { some r } for 300", "16777216"),
        ("run {} for exactly 2000000000 String", "1048576"),
        ("matrix C[3000, 3000] run {}", "`C` has 9000000 cells"),
        ("fun f[n: Int]: Int { f[n + 1] } run { f[0] = 1 }", "`f`"),
        ("run { pow[2, 126] + pow[2, 126] > 0 }", "127 bits"),
    ] {
        Folder::with("a.spec", model)
            .run("check a.spec")
            .exits(2)
            .says(cause)
            .says("a.spec:1:");
    }
}

#[test]
fn names_nested_below_the_limit_are_replayed() {
    let names: String = (0..4500)
        .map(|n| format!("let x{} = (x{n} + 1) % 4 | ", n + 1))
        .collect();
    let model = format!(
        "var x0: 0..3 init {{ x0 = 0 }} trans up {{ {names} x0' = x4500 + 1 }} reach {{ x0 = 1 }}"
    );
    Folder::with("a.spec", model)
        .run("check a.spec")
        .exits(0)
        .says("a path of 1 move");
}

#[test]
fn a_scope_that_grows_without_end_meets_the_timeout() {
    let folder = Folder::with("a.als", "sig A {} check { A in univ } for 1.. A");
    folder.run("check a.als --timeout 300ms").exits(3);
}

#[test]
fn lemmas_that_are_shared_are_not_copied() {
    let check = |n: u32| format!("check L{} {{ some univ }} using L{}, L{n}\n", n + 2, n + 1);
    let model = "check L0 {} check L1 {}\n".to_owned() + &(0..60).map(check).collect::<String>();
    Folder::with("a.spec", model)
        .run("check a.spec L61 --memory 1G")
        .exits(0);
}

#[test]
fn a_search_that_fills_the_memory_says_how_far_it_came() {
    let model = "var x: bits[32]\ninit { x = 1 }\ntrans stir[by: 0..7] { x' = 1664525 * x + by }";
    let ran = Folder::with("a.spec", model)
        .run("explore a.spec --memory 96M")
        .exits(3);
    ran.says("the memory ran out")
        .says("depth")
        .says("--memory");
}

#[test]
fn ctrl_c_keeps_the_answers_so_far() {
    let folder = Folder::with("a.spec", ENDLESS);
    let mut child = folder
        .command("check a.spec --html a.html")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    wait_for(&mut lines, "reach Start: a path");
    send(libc::SIGINT, &child);
    wait_for(&mut lines, "reach Far: unknown: interrupted");
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(folder.read("a.html").ends_with("</html>\n"));
}

#[test]
fn the_stepper_can_be_killed_at_its_prompt() {
    let folder = Folder::with("a.spec", COUNTER);
    let mut child = folder
        .command("step a.spec")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    wait_for(&mut lines, "state 0");
    send(libc::SIGTERM, &child);
    assert_eq!(child.wait().unwrap().code(), None);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::with("a.spec", COUNTER);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        Ran::from(
            folder
                .command("check a.spec")
                .stdout(writer)
                .output()
                .unwrap()
        )
        .err,
        ""
    );
}

#[test]
fn watch_checks_again_when_a_module_changes() {
    let folder = Folder::with("a.spec", "open size\nrun { N = 10 }");
    folder.write("size.spec", "const N = 1");
    let mut child = folder
        .command("check a.spec --watch")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    wait_for(&mut lines, "no instance");
    folder.write("size.spec", "const N = 10");
    wait_for(&mut lines, "an instance");
    wait_for(&mut lines, "Watching");
    send(libc::SIGINT, &child);
    assert_eq!(child.wait().unwrap().code(), Some(0));
}
