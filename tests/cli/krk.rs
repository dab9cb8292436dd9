//! The king-and-rook study, mostly on small boards: what its proofs accept, and what they catch.

use crate::Folder;

const FILES: [(&str, &str); 3] = [
    ("chess.spec", include_str!("../../specs/krk/chess.spec")),
    ("bratko.spec", include_str!("../../specs/krk/bratko.spec")),
    (
        "strategy.spec",
        include_str!("../../specs/krk/strategy.spec"),
    ),
];

/// True lemmas with one round too few.
const FALSE_LEMMAS: &str = "
check F1 { after after not plays[Preparing] }
check F2 { room[now] > 3 and (roundOf[Basic]; roundOf[Basic]) implies measure'' < measure }
check F3 { room[now] <= 3 implies not (roundOf[Basic]; roundOf[Basic]; plays[Basic]) }
";

const LEMMAS: &str = include_str!("../../specs/krk/lemmas.spec");

fn study() -> Folder {
    let folder = Folder::with("lemmas.spec", LEMMAS.to_owned() + FALSE_LEMMAS);
    for (name, text) in FILES {
        folder.write(name, text);
    }
    folder
}

#[test]
fn the_game_has_its_positions_and_its_longest_win() {
    let study = study();
    for (size, states) in [(6, 33_508), (8, 221_712)] {
        let explored = study.run(&format!("explore strategy.spec --set N={size} --json"));
        assert_eq!(explored.exits(0).json()["states"], states);
    }
    study
        .run("check strategy.spec --set N=4 -b explicit -q")
        .exits(0);
}

#[test]
fn broken_strategies_are_shown_on_a_board() {
    let study = study();
    for (flaw, theorem) in [
        ("NoLPattern", "Ends"),
        ("SqueezeToStalemate", "EndsInMate"),
        ("CarelessHoming", "EndsInMate"),
    ] {
        let check =
            format!("check strategy.spec {theorem} --set N=5 --set FLAW={flaw} -b explicit");
        study.run(&check).exits(1).says("counterexample").says("♔");
    }
}

#[test]
fn false_lemmas_are_shown_on_a_board() {
    let study = study();
    for (lemma, size) in [("F1", 5), ("F2", 5), ("F3", 4)] {
        study
            .run(&format!("check lemmas.spec {lemma} --set N={size} -b sat"))
            .exits(1)
            .says("counterexample")
            .says("♔");
    }
}

#[test]
fn the_lemmas_and_the_theorems_are_proved() {
    let study = study();
    study.write("lemmas.spec", LEMMAS);
    for backend in ["sat", "z3"]
        .into_iter()
        .take(1 + usize::from(cfg!(feature = "z3")))
    {
        study
            .run(&format!("check lemmas.spec --set N=4 -b {backend}"))
            .exits(0)
            .says("rests on L8 (proved)");
    }
}

#[test]
fn a_theorem_needs_its_lemmas() {
    let study = study();
    for (theorem, all, too_few) in [
        ("EndsInMate", "only L1, L2, L3", "only L1, L2"),
        ("EndsInMate", "only L1, L2, L3", "only L1, L3"),
        ("Ends", "L6, L8, L9", "L6, L9"),
        ("Ends", "L6, L8, L9", "L8, L9"),
    ] {
        study.write("fewer.spec", LEMMAS.replace(all, too_few));
        study
            .run(&format!("check fewer.spec {theorem} --set N=4 -b sat"))
            .exits(3)
            .says("Where the proof fails");
    }
}
