//! Files as people save them, and calls that are at fault.

use crate::{COUNTER, Folder};

const WAREHOUSE: &str = r##"open std/matrix[Cell]
matrix Cell = file["level.xsb"]
var at: Cell - Cell["#"]
init { at = Cell["@"] }
trans walk[d: Direction] { at' = at.step[d] }
reach Out { at in Cell["."] }
"##;

const LEVEL: &str = "####\n#@ ###\n#   .#\n######\n";

#[test]
fn a_model_means_the_same_however_it_is_saved() {
    let folder = Folder::with("a.spec", COUNTER);
    let verdicts = || folder.run("check a.spec --quiet --threads 1").exits(1).out;
    let clean = verdicts();
    let variants = [
        COUNTER.replace('\n', "\r\n"),
        format!("\u{feff}{COUNTER}"),
        COUNTER.replace(' ', "\t"),
        COUNTER.replace("by", "écart"),
        COUNTER.replace('\'', "’"),
        COUNTER.trim_end().to_owned(),
    ];
    for variant in variants {
        folder.write("a.spec", &variant);
        assert_eq!(verdicts(), clean, "{variant}");
        folder.run("check a.spec Low").exits(1).says("always");
    }
}

#[test]
fn markdown_means_the_same_with_any_line_ending() {
    let folder = Folder::new();
    for ending in ["\n", "\r\n", "\r"] {
        let text = "# Title\n\n```alloy\nsig A {}\nrun { some A } expect 1\n```\nThe end.\n";
        folder.write("a.md", text.replace('\n', ending));
        folder.run("check a.md").exits(0).says("as expected");
        folder.run("fmt a.md").exits(0);
        folder.run("check a.md").exits(0).says("as expected");
    }
}

#[test]
fn of_very_many_diagnostics_the_errors_are_shown_first() {
    let model = format!(
        "sig A, B {{}}\n{}fact {{ no C }}",
        "fact { no A & B }\n".repeat(150)
    );
    let json = Folder::with("a.als", model)
        .run("check a.als --json")
        .exits(2)
        .json();
    let diagnostics = json["diagnostics"].as_array().unwrap();
    assert_eq!(diagnostics.len(), 101);
    assert_eq!(diagnostics[99]["message"], "cannot find `C`");
    assert_eq!(
        diagnostics[100]["message"],
        "and 51 more, which are not shown"
    );
}

#[test]
fn a_level_means_the_same_however_it_is_saved() {
    let folder = Folder::with("a.spec", WAREHOUSE);
    let variants = [
        LEVEL.to_owned(),
        LEVEL.replace('\n', "\r\n"),
        LEVEL.replace('\n', "\r"),
        format!("\u{feff}{LEVEL}"),
        LEVEL.trim_end().to_owned(),
        format!("; 1. The first @ level\n\n{LEVEL}\n"),
        format!("{LEVEL}Title: No. 1\nAuthor: someone@example.org\n"),
    ];
    for variant in variants {
        folder.write("level.xsb", &variant);
        assert_eq!(
            folder.run("check a.spec --json").exits(0).json()["commands"][0]["moves"],
            4,
            "{variant}"
        );
        assert_eq!(
            folder.run("explore a.spec --json").exits(0).json()["states"],
            6,
            "{variant}"
        );
    }
}

#[test]
fn an_error_has_the_place_that_an_editor_shows() {
    let folder = Folder::with("a.spec", "\u{feff}sig Café {}\r\nfact { Café in Cafe }\r\n");
    let error = &folder.run("check a.spec --json").exits(2).json()["diagnostics"][0];
    assert_eq!(
        (&error["severity"], &error["file"]),
        (&"error".into(), &"a.spec".into())
    );
    assert_eq!([&error["line"], &error["column"]], [2, 16]);
    folder
        .run("check a.spec")
        .exits(2)
        .says("a.spec:2:16")
        .says("Café");
}

#[test]
fn unreadable_input_is_named() {
    let folder = Folder::with("latin.spec", b"sig Caf\xe9 {}");
    folder
        .run("check latin.spec")
        .exits(2)
        .says("latin.spec")
        .says("UTF-8");
    folder
        .run("check missing.spec")
        .exits(2)
        .says("missing.spec");
    folder.run("check .").exits(2).says("directory");
    folder.write("a.spec", WAREHOUSE);
    folder.run("check a.spec").exits(2).says("level.xsb");
    folder.write("one.spec", "open two");
    folder.write("two.spec", "open one");
    folder.run("check one.spec").exits(2).says("two.spec");
}

#[test]
fn a_bad_option_is_named_in_json_too() {
    let folder = Folder::with("a.spec", COUNTER);
    for (option, cause) in [
        ("--set TOP", "N=12"),
        ("--set TIP=1", "TIP"),
        ("--set TOP=1+", "TOP"),
        ("--set TOP=1.5", "no fractions"),
        ("--timeout soon", "30s"),
        ("--memory 4", "4G"),
        ("--threads 0", "from 1"),
        ("--all --count", "--count"),
    ] {
        folder
            .run(&format!("check a.spec {option}"))
            .exits(2)
            .says(cause);
        let json = folder
            .run(&format!("check a.spec {option} --json"))
            .exits(2)
            .says(cause)
            .json();
        assert_eq!(json["diagnostics"][0]["severity"], "error");
    }
}
