//! Follows `docs/tutorial.md` as its reader would.
//!
//! A block marked `alloy` is added to the model; one marked `diff` edits it; and in one marked
//! `console` the command is run and must print what the block shows.

use crate::Folder;

const MODEL: &str = "bank.spec";

/// The lines of a report, without what the back ends say of their work.
fn without_notes(report: &str) -> impl Iterator<Item = &str> {
    report
        .trim_end()
        .lines()
        .map(|line| line.split_once("  [").map_or(line, |parts| parts.0))
}

#[test]
fn the_tutorial_is_true() {
    let folder = Folder::with(MODEL, "");
    let mut commands = 0;
    for block in include_str!("../../docs/tutorial.md")
        .split("```")
        .skip(1)
        .step_by(2)
    {
        let (language, text) = block.split_once('\n').unwrap();
        let model = folder.read(MODEL);
        match language {
            "alloy" if model.is_empty() => folder.write(MODEL, text),
            "alloy" => folder.write(MODEL, format!("{model}\n{text}")),
            "diff" => {
                let without = |sign| {
                    text.lines()
                        .filter(|line| !line.starts_with(sign))
                        .map(|line| line[1..].to_owned() + "\n")
                        .collect()
                };
                let (old, new): (String, String) = (without('+'), without('-'));
                assert!(model.contains(&old), "the model has no\n{old}");
                folder.write(MODEL, model.replacen(&old, &new, 1));
            }
            _ => {
                let (command, shown) = text
                    .strip_prefix("$ invar ")
                    .and_then(|text| text.split_once('\n'))
                    .unwrap();
                let ran = folder.run(&format!("{command} --threads 1"));
                let printed = ran.err + &ran.out;
                assert!(
                    without_notes(&printed).eq(without_notes(shown)),
                    "`invar {command}` printed\n{printed}"
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 3);
}
