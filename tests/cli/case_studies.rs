//! The sizes of the case studies, and what the pages on them and on the language show.
//! The answers that the models state themselves are checked with the other model files.

use crate::{Folder, Ran};

/// Runs the binary in the project's root.
fn run(arguments: &str) -> Ran {
    let folder = Folder::new();
    folder
        .command(arguments)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap()
        .into()
}

/// Each line of `table` is the arguments of `invar explore`, `=>`, and the keys and values of its answer.
fn check_sizes(table: &str) {
    for (arguments, figures) in table.lines().filter_map(|line| line.split_once("=>")) {
        let found = run(&format!("explore specs/{} --json", arguments.trim()))
            .exits(0)
            .json();
        for (key, value) in figures
            .split(',')
            .filter_map(|figure| figure.trim().split_once(' '))
        {
            assert_eq!(found[key].to_string(), value, "{key} of {arguments}");
        }
    }
}

#[test]
fn the_games_have_their_positions() {
    check_sizes(
        "marbles.spec                                    => states 100, depth 11
         tictactoe.spec                                  => states 5478, depth 9, deadlocks 958
         connect.spec --set ROWS=3 --set COLS=3          => states 694, deadlocks 189
         connect.spec                                    => states 41750, deadlocks 17820
         connect.spec --set LINE=4                       => states 161029, deadlocks 26740
         connect.spec --set LINE=4 --set ROWS=5          => states 1706255, deadlocks 357814
         connect.spec WideConnectFourIsDrawn             => states 3945711, deadlocks 845332
         fifteen.spec HardestEight                       => states 181440, depth 31",
    );
}

#[test]
fn the_levels_have_their_states() {
    check_sizes(
        "sokoban/rules.spec --set PRUNE=false                                               => states 4541, depth 42
         sokoban/rules.spec --set PRUNE=false --set LEVEL=specs/sokoban/levels/one-way.xsb  => states 68
         sokoban/rules.spec --set PRUNE=false --set LEVEL=specs/sokoban/levels/reverser.xsb => states 626
         sokoban/rules.spec --set PRUNE=false --set LEVEL=specs/sokoban/levels/pass-reset.xsb => states 1304
         sokoban/rules.spec --set LEVEL=specs/sokoban/levels/pass-reset.xsb                 => states 22
         sokoban/rules.spec --set LEVEL=specs/sokoban/levels/room.xsb                       => states 241182
         sokoban/rules.spec --set LEVEL=specs/sokoban/levels/one-room.xsb                   => states 766464
         sokoban/rooms.spec --set N=1                                                       => states 5, depth 3
         sokoban/rooms.spec --set N=12                    => states 61437, depth 16379, deadlocks 1",
    );
}

#[test]
fn the_boards_have_their_games() {
    check_sizes(
        "snakes/turns.spec                    => states 9900
         snakes/game.spec                     => states 6162, depth 22, deadlocks 78
         snakes/game.spec ClassicShortestGame => states 6179, depth 14, deadlocks 77
         snakes/game.spec PitCanBeWon         => states 16",
    );
}

/// The fenced blocks of a page that are marked with `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    let found: Vec<_> = fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect();
    assert!(found.len() > 2);
    found
}

#[test]
fn the_page_of_case_studies_shows_real_output() {
    // Which back end wins, and after how much work, is free to change.
    let without_effort = |text: &str| -> Vec<String> {
        let lines = text.trim_end().lines();
        lines
            .map(|line| {
                if line.starts_with('✓') {
                    line.split("  [").next().unwrap()
                } else {
                    line
                }
                .to_owned()
            })
            .collect()
    };
    for block in blocks(include_str!("../../docs/case-studies.md"), "console") {
        let (command, shown) = block
            .strip_prefix("$ invar ")
            .and_then(|text| text.split_once('\n'))
            .unwrap();
        let ran = run(&format!("{command} --threads 1")).exits(0);
        let printed = ran.err + &ran.out;
        assert!(
            without_effort(&printed) == without_effort(shown),
            "`invar {command}` printed\n{printed}"
        );
    }
}

#[test]
fn the_examples_of_the_language_hold() {
    for model in blocks(include_str!("../../docs/language.md"), "spec") {
        let folder = Folder::with("example.spec", model);
        assert_eq!(folder.run("check example.spec").exits(0).err, "");
        folder.run("fmt --check example.spec").exits(0);
    }
}
