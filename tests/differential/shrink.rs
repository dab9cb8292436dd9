//! Shrinking a model's text while it still shows a fault. Edits that break the model are simply rejected.

use std::ops::Range;

/// The smallest text found by dropping and simplifying parts for which `is_faulty` stays true.
pub fn shrink(mut text: String, is_faulty: impl Fn(&str) -> bool) -> String {
    let mut skip = 0;
    let mut shrunk = false;
    loop {
        let smaller =
            edits(&text)
                .into_iter()
                .enumerate()
                .skip(skip)
                .find_map(|(index, (range, with))| {
                    let candidate = [&text[..range.start], &with, &text[range.end..]].concat();
                    (candidate.len() < text.len() && is_faulty(&candidate))
                        .then_some((index, candidate))
                });
        match smaller {
            Some((index, candidate)) => (skip, text, shrunk) = (index, candidate, true),
            None if shrunk => (skip, shrunk) = (0, false),
            None => return text,
        }
    }
}

/// Replacements to try, the largest parts first.
fn edits(text: &str) -> Vec<(Range<usize>, String)> {
    let mut edits = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        edits.push((start..start + line.len(), String::new()));
        start += line.len();
    }
    let groups = groups(text);
    for (outer, depth) in &groups {
        edits.extend(["", "{}", "0", "none"].map(|with| (outer.clone(), with.to_owned())));
        let inside = groups.iter().filter(|(inner, level)| {
            outer.contains(&inner.start) && (depth + 1..=depth + 2).contains(level)
        });
        edits.extend(inside.map(|(inner, _)| (outer.clone(), text[inner.clone()].to_owned())));
        if outer.len() < 40 {
            let words = text[outer.clone()]
                .split(|c: char| !c.is_alphanumeric() && c != '\'')
                .filter(|word| !word.is_empty());
            edits.extend(words.map(|word| (outer.clone(), word.to_owned())));
        }
    }
    // The items of a list: fields, parameters and scopes.
    let marks: Vec<(usize, &str)> = text
        .match_indices([',', '{', '}', '[', ']', '\n'])
        .collect();
    for pair in marks.windows(2) {
        let [(from, open), (to, close)] = [pair[0], pair[1]];
        edits.push((
            from + usize::from(open != ",")..to + usize::from(open != "," && close == ","),
            String::new(),
        ));
    }
    for word in [
        "strong ",
        "fair ",
        "var ",
        "exactly ",
        "abstract ",
        "disj ",
        "one ",
        "lone ",
        "some ",
    ] {
        edits.extend(
            text.match_indices(word)
                .map(|(at, _)| (at..at + word.len(), String::new())),
        );
    }
    edits
}

/// Each pair of parentheses with its depth, in the order in which they open.
fn groups(text: &str) -> Vec<(Range<usize>, usize)> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (at, mark) in text.match_indices(['(', ')']) {
        if mark == "(" {
            open.push(at);
        } else if let Some(start) = open.pop() {
            groups.push((start..at + 1, open.len()));
        }
    }
    groups.sort_by_key(|(range, _)| range.start);
    groups
}
