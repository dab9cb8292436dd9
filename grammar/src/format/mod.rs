//! The formatter. It keeps the author's line breaks, comments, pictures and aligned columns, and
//! settles indentation, the spaces between tokens and the blank lines.
//!
//! Line breaks carry meaning in a few places, so leaving them alone is also what keeps the meaning.
//! The result is parsed again all the same, and is refused if it reads differently.

mod align;
mod layout;
mod roles;

use crate::ast::Module;
use crate::parser::{Rule, Source};
use crate::{Dialect, FileId, Span, SyntaxError, parse, with_deep_stack};

/// The text as `invar fmt` writes it, or its syntax errors. Markdown prose is left as it is.
pub fn format(text: &str, file: FileId, dialect: Dialect) -> Result<String, Vec<SyntaxError>> {
    let errors = parse(text, file, dialect).errors;
    if !errors.is_empty() {
        return Err(errors);
    }
    let module = Module {
        dialect,
        ..Module::default()
    };
    let checked = with_deep_stack(|| {
        let source = Source::new(text, file, &module)?;
        let (roles, reading) = roles::read(&source)?;
        let formatted = layout::write(&source, &roles);
        let rewritten = Source::new(&formatted, file, &module)?;
        let reads_the_same = roles::read(&rewritten).is_ok_and(|(_, again)| again == reading);
        Ok(reads_the_same.then_some(formatted))
    });
    let changed = || {
        SyntaxError::new(
            Span::start_of(file),
            "this file cannot be formatted without changing its meaning",
        )
    };
    checked
        .and_then(|formatted| formatted.ok_or_else(changed))
        .map_err(|error| vec![error])
}

/// How a file parses, apart from its blanks and comments.
#[derive(Default, PartialEq)]
struct Reading {
    code: String,
    rules: Vec<Rule>,
}
