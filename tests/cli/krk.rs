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

/// True lemmas with one round too few, and a theorem with too few lemmas.
const FALSE_LEMMAS: &str = "
check F1 { after after not plays[Preparing] }
check F2 { room[now] > 3 and (plays[Basic]; plays[Basic]) implies measure'' < measure }
check F3 { room[now] <= 3 implies not (plays[Basic]; plays[Basic]; plays[Basic]) }
check WithoutL3 { always (deadlock implies over and mate[now]) } using only L1
";

fn study() -> Folder {
    let folder = Folder::with(
        "lemmas.spec",
        include_str!("../../specs/krk/lemmas.spec").to_owned() + FALSE_LEMMAS,
    );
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
fn a_theorem_needs_its_lemmas() {
    let study = study();
    study
        .run("check lemmas.spec EndsInMate --set N=4")
        .exits(0)
        .says("rests on L2");
    study.run("check lemmas.spec WithoutL3 --set N=4").exits(3);
}
