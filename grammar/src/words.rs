//! The words of the language.

use crate::Dialect;

/// Declares a list of words, and the test for one of them.
macro_rules! words {
    ($($(#[$doc:meta])* $list:ident, $test:ident: $($word:literal)*;)*) => {$(
        $(#[$doc])*
        const $list: &[&str] = &[$($word),*];

        pub(crate) fn $test(word: &str) -> bool {
            matches!(word, $($word)|*)
        }
    )*};
}

words! {
    /// The keywords of every version of Alloy.
    RESERVED, is_reserved_word:
        "abstract" "all" "and" "as" "assert" "but" "check" "disj" "else" "enum" "exactly" "expect"
        "extends" "fact" "for" "fun" "iff" "implies" "in" "int" "let" "lone" "module" "no" "not"
        "one" "open" "or" "pred" "private" "run" "seq" "set" "sig" "some" "sum";

    /// The keywords that Alloy 6 added.
    TEMPORAL, is_temporal_word:
        "after" "always" "before" "eventually" "historically" "once" "releases" "since" "steps"
        "triggered" "until" "var";

    /// The words that `.spec` adds to expressions.
    OPERATOR, is_operator_word:
        "can" "must" "force" "enabled" "taken" "within";

    /// The words that `.spec` adds to paragraphs and commands.
    PARAGRAPH, is_paragraph_word:
        "const" "type" "matrix" "record" "init" "trans" "fair" "strong" "reach" "counting" "guided"
        "decreases" "every" "using" "only" "with" "from" "distinct" "move" "moves" "cost" "instance"
        "instances";
}

/// Every word that is a keyword somewhere in a file of this dialect.
pub fn keywords(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    let added = OPERATOR
        .iter()
        .chain(PARAGRAPH)
        .filter(move |_| dialect == Dialect::Spec);
    RESERVED.iter().chain(TEMPORAL).chain(added).copied()
}
