//! `invar step`, fed through a pipe.

use std::fs::File;

use crate::{COUNTER, Folder, Ran};

impl Folder {
    fn step(&self, arguments: &str, lines: &str) -> Ran {
        self.write("input", lines);
        let mut command = self.command(&format!("step {arguments}"));
        command
            .stdin(File::open(self.path("input")).unwrap())
            .output()
            .unwrap()
            .into()
    }
}

#[test]
fn moves_are_taken_by_number_or_name_and_taken_back() {
    let ran = Folder::with("m.spec", COUNTER).step(
        "m.spec",
        "1\nup[2]\nn * 100\ndeadlock\n:back\nn * 1000\nn' = 3\n",
    );
    let ran = ran
        .exits(0)
        .says("state 2 of 2, after up[2]")
        .says("a deadlock")
        .says("▸  2  up[2]");
    let values: Vec<&str> = ran
        .out
        .lines()
        .filter(|line| ["300", "1000", "true", "false"].contains(line))
        .collect();
    assert_eq!(values, ["300", "true", "1000", "true"]);
}

#[test]
fn a_walk_is_saved_and_loaded() {
    let folder = Folder::with("m.spec", COUNTER);
    folder.step("m.spec", "1\n1\n1\n:save walk.json\n").exits(0);
    folder
        .step("m.spec --load walk.json", ":goto 3\n")
        .exits(0)
        .says("state 3 of 3, after up[1]");
    folder.run("check m.spec Low --itf low.json").exits(1);
    folder
        .step("m.spec", ":load low.json\n\n\n")
        .exits(0)
        .says("state 2 of 2");
    folder.write("m.spec", COUNTER.replace("n' = n + by", "n' = by"));
    folder
        .step("m.spec --load walk.json", "")
        .exits(2)
        .says("it is not a trace of this model");
}

#[test]
fn a_command_starts_the_walk_on_its_answer() {
    let folder = Folder::with("m.spec", COUNTER);
    folder
        .step("m.spec Low", ":forward 9\nn + 40\n")
        .exits(0)
        .says("43\n");
    folder
        .step("m.spec Bounded", "")
        .exits(0)
        .says("`Bounded` finds nothing")
        .says("state 0 of 0");
}

#[test]
fn each_instance_comes_once_and_its_atoms_have_names() {
    let folder = Folder::with("m.als", "sig A { f: one A }\nrun {} for exactly 2 A\n");
    let ran = folder
        .step("m.als", "A - A$0\n:next\n:next\n:next\n")
        .exits(2);
    let ran = ran
        .says("A$1\n")
        .says("instance 3")
        .says("there is no other instance");
    assert!(!ran.out.contains("instance 4"));
}

#[test]
fn mistakes_are_reported_and_the_walk_goes_on() {
    let folder = Folder::with("m.spec", format!("{COUNTER}trans leap {{ n' = n + 7 }}\n"));
    let ran = folder
        .step(
            "m.spec",
            "9\nup\nm + 1\n:what\n:goto x\n:back\neventually n = 2\nTOP * 11\n",
        )
        .exits(2);
    ran.says("there is no move `9`")
        .says("`up` could be move 1, 2")
        .says("`m`")
        .says("there is no `:what`")
        .says("`:goto` takes a number")
        .says("this is the first state")
        .says("leap is a fault")
        .says("not decided yet")
        .says("33\n");
}
