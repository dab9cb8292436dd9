//! Arranges emissions as a tree, so that one test can skip many of them, and a field that many
//! compare with constants is switched on.

use std::collections::{BTreeMap, BTreeSet};

use super::sizes::Sizes;
use super::{Emission, Loop};
use crate::word::{Match, Word, Words};

/// A branch must be able to skip about this many instructions.
const WORTH_A_TEST: u32 = 80;
/// Among more siblings than this, most guards are false, and a branch on each is guessed well.
const MOST_WITHOUT_BRANCHES: usize = 96;
const MOST_NESTED_TESTS: usize = 16;
const WIDEST_SWITCH: u32 = 12;

#[derive(Debug)]
pub enum Statement {
    When(Word, Vec<Statement>),
    Switch(Word, Vec<(u64, Vec<Statement>)>),
    Loop {
        depth: u32,
        most: u64,
        bounds: Option<(Word, Word)>,
        body: Vec<Statement>,
    },
    /// The emission has neither tests nor loops.
    Emit(Word, Emission),
    /// Statements with a function of their own.
    Apart(Vec<Statement>),
}

impl Emission {
    pub(super) fn outputs(&self) -> impl Iterator<Item = Word> {
        self.record
            .iter()
            .flatten()
            .map(|word| word.1)
            .chain([self.keep])
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = Word> {
        let in_loops = self.loops.iter().flat_map(|each| {
            each.tests
                .iter()
                .copied()
                .chain(each.bounds.into_iter().flat_map(<[Word; 2]>::from))
        });
        self.tests
            .iter()
            .copied()
            .chain(in_loops)
            .chain(self.outputs())
    }
}

impl Statement {
    /// The terms that it reads itself.
    fn own_roots(&self) -> Vec<Word> {
        match self {
            Statement::When(word, _) | Statement::Switch(word, _) => vec![*word],
            Statement::Loop { bounds, .. } => bounds
                .iter()
                .flat_map(|&(first, last)| [first, last])
                .collect(),
            Statement::Emit(guard, emission) => emission.outputs().chain([*guard]).collect(),
            Statement::Apart(_) => Vec::new(),
        }
    }

    fn bodies(&mut self) -> Vec<&mut Vec<Statement>> {
        match self {
            Statement::When(_, body) | Statement::Loop { body, .. } | Statement::Apart(body) => {
                vec![body]
            }
            Statement::Switch(_, arms) => arms.iter_mut().map(|arm| &mut arm.1).collect(),
            Statement::Emit(..) => Vec::new(),
        }
    }
}

/// Adds the terms that the statements read, twice if they are read in a loop that they do not depend on.
pub fn collect_roots(
    words: &Words,
    statements: &mut [Statement],
    level: crate::word::Level,
    roots: &mut Vec<Word>,
) {
    for statement in statements {
        for root in statement.own_roots() {
            roots.extend(std::iter::repeat_n(
                root,
                if words[root].level < level { 2 } else { 1 },
            ));
        }
        let level = if let Statement::Loop { depth, .. } = statement {
            crate::word::Level::Input(*depth)
        } else {
            level
        };
        statement
            .bodies()
            .into_iter()
            .for_each(|body| collect_roots(words, body, level, roots));
    }
}

/// Moves statements to functions of their own until no function is much longer than `most`. Gives the size left.
pub fn set_apart(statements: &mut Vec<Statement>, sizes: &Sizes, most: u32) -> u32 {
    const LOOP: u32 = 60;
    let size_of = |statement: &mut Statement| {
        let own = if let Statement::Loop { .. } = statement {
            LOOP
        } else {
            6
        };
        let own = own
            + statement
                .own_roots()
                .into_iter()
                .map(|root| sizes.at_use(root) + 1)
                .sum::<u32>();
        let bodies = statement.bodies();
        let most = (most / bodies.len().max(1) as u32).max(most / 8);
        own + bodies
            .into_iter()
            .map(|body| set_apart(body, sizes, most))
            .sum::<u32>()
    };
    let each: Vec<u32> = statements.iter_mut().map(size_of).collect();
    let total = each
        .iter()
        .fold(0u32, |sum, &size| sum.saturating_add(size));
    if total <= most {
        return total;
    }
    let mut room = 0;
    for (statement, size) in std::mem::take(statements).into_iter().zip(each) {
        match statements.last_mut() {
            Some(Statement::Apart(group)) if size <= room => group.push(statement),
            _ => {
                statements.push(Statement::Apart(vec![statement]));
                room = most;
            }
        }
        room = room.saturating_sub(size);
    }
    2 * statements.len() as u32
}

/// What a test looks at: some bits of a word, or else only itself.
fn subject(words: &Words, test: Word) -> Match {
    words.as_match(test, true).unwrap_or(Match {
        source: test,
        mask: 1,
        value: 1,
    })
}

/// Takes out the tests that all the emissions have, if they are too many to nest one by one.
fn take_common_tests(emissions: &mut [Emission]) -> Option<Vec<Word>> {
    let (first, others) = emissions.split_first()?;
    let mut common: BTreeSet<Word> = first.tests.iter().copied().collect();
    for emission in others {
        common = emission
            .tests
            .iter()
            .copied()
            .filter(|test| common.contains(test))
            .collect();
    }
    (common.len() > MOST_NESTED_TESTS).then(|| {
        for emission in emissions {
            emission.tests.retain(|test| !common.contains(test));
        }
        common.into_iter().collect()
    })
}

pub fn arrange(words: &mut Words, sizes: &Sizes, mut emissions: Vec<Emission>) -> Vec<Statement> {
    if let Some(common) = take_common_tests(&mut emissions) {
        return vec![Statement::When(
            words.all(common),
            arrange(words, sizes, emissions),
        )];
    }
    let mut users: BTreeMap<(Word, u64), Vec<(usize, u64)>> = BTreeMap::new();
    for (at, emission) in emissions.iter().enumerate() {
        for &test in &emission.tests {
            let Match {
                source,
                mask,
                value,
            } = subject(words, test);
            let users = users.entry((source, mask)).or_default();
            if users.last().is_none_or(|last| last.0 != at) {
                users.push((at, value));
            }
        }
    }
    // A dear test goes first only if everything needs it.
    let mut subjects: Vec<_> = users
        .into_iter()
        .filter(|((source, _), users)| users.len() == emissions.len() || sizes.total(*source) <= 24)
        .collect();
    subjects.sort_by_key(|(_, users)| std::cmp::Reverse(users.len()));
    let work = |emission: &Emission| {
        emission
            .roots()
            .map(|root| sizes.at_use(root).min(12))
            .sum::<u32>()
            + 4
            + 40 * emission.loops.len() as u32
    };
    let mut left: Vec<Option<Emission>> = emissions.into_iter().map(Some).collect();
    let mut statements = Vec::new();
    for ((source, mask), mut users) in subjects {
        users.retain(|user| left[user.0].is_some());
        let mut by_value: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        users
            .iter()
            .for_each(|&(at, value)| by_value.entry(value).or_default().push(at));
        let skipped = |group: &[usize], left: &[Option<Emission>]| {
            group
                .iter()
                .filter_map(|&at| left[at].as_ref())
                .map(work)
                .sum::<u32>()
        };
        let (shift, bits) = (mask.trailing_zeros(), mask.count_ones());
        let is_field = bits <= WIDEST_SWITCH && (mask >> shift).trailing_ones() == bits;
        let switches = is_field
            && by_value.len() > 2
            && by_value
                .values()
                .map(|group| skipped(group, &left))
                .sum::<u32>()
                > 2 * WORTH_A_TEST;
        by_value.retain(|_, group| {
            switches || (group.len() > 1 && skipped(group, &left) > WORTH_A_TEST)
        });
        let mut arms = Vec::new();
        for (value, group) in by_value {
            let mut group: Vec<Emission> =
                group.into_iter().filter_map(|at| left[at].take()).collect();
            group.iter_mut().for_each(|emission| {
                emission.tests.retain(|&test| {
                    subject(words, test)
                        != Match {
                            source,
                            mask,
                            value,
                        }
                })
            });
            let body = arrange(words, sizes, group);
            if switches {
                arms.push((value >> shift, body));
            } else {
                statements.push(Statement::When(
                    words.matches(Match {
                        source,
                        mask,
                        value,
                    }),
                    body,
                ));
            }
        }
        if switches {
            statements.push(Statement::Switch(words.field(source, shift, bits), arms));
        }
    }
    let left: Vec<Emission> = left.into_iter().flatten().collect();
    let crowded = left.len() > MOST_WITHOUT_BRANCHES;
    statements.extend(
        left.into_iter()
            .map(|emission| single(words, emission, crowded)),
    );
    statements
}

fn single(words: &mut Words, mut emission: Emission, crowded: bool) -> Statement {
    let (guard, loops) = (
        words.all(std::mem::take(&mut emission.tests)),
        std::mem::take(&mut emission.loops),
    );
    if loops.is_empty() && !crowded {
        return Statement::Emit(guard, emission);
    }
    let mut inner = Statement::Emit(Word::ONE, emission);
    for (
        depth,
        Loop {
            most,
            bounds,
            tests,
        },
    ) in loops.into_iter().enumerate().rev()
    {
        let body = vec![Statement::When(words.all(tests), vec![inner])];
        inner = Statement::Loop {
            depth: depth as u32,
            most,
            bounds,
            body,
        };
    }
    Statement::When(guard, vec![inner])
}
