//! Numbers, strings and pictures.

use super::{Builder, Built, Pair};
use crate::ast::Dialect;
use crate::lexer::digits_and_radix;

impl Builder<'_> {
    pub(super) fn number(&self, pair: &Pair) -> Built<i128> {
        let (digits, radix) = digits_and_radix(pair.as_str());
        let value = i128::from_str_radix(&digits.replace('_', ""), radix);
        let largest = match self.source.dialect {
            Dialect::Alloy => i32::MAX.into(),
            Dialect::Spec => i128::from(u64::MAX),
        };
        let fits = value.ok().filter(|&value| value <= largest);
        fits.ok_or_else(|| {
            self.error(
                pair,
                format!("a number must be written with digits, and be at most {largest}"),
            )
        })
    }

    pub(super) fn string(&self, pair: &Pair) -> Built<String> {
        let quoted = pair.as_str();
        if quoted.len() == 2 {
            self.spec_only(pair, "empty string")?;
        }
        let mut text = String::new();
        let mut chars = quoted[1..quoted.len() - 1].chars();
        while let Some(next) = chars.next() {
            text.push(match next {
                '\\' => match chars.next() {
                    Some('n') => '\n',
                    Some(escaped @ ('"' | '\\')) => escaped,
                    _ => {
                        return Err(self.error(
                            pair,
                            r#"the only escapes in a string are `\n`, `\"` and `\\`"#,
                        ));
                    }
                },
                plain => plain,
            });
        }
        Ok(text)
    }

    pub(super) fn picture(&self, pair: &Pair) -> Built<String> {
        self.spec_only(pair, "pictures")?;
        let quoted = pair.as_str();
        let text = quoted[3..quoted.len() - 3].replace("\r\n", "\n");
        let mut lines: Vec<&str> = text.split(['\n', '\r']).collect();
        if lines.len() == 1 {
            return Ok(text);
        }
        let is_blank = |line: &str| line.trim_matches([' ', '\t']).is_empty();
        let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        lines.pop_if(|line| is_blank(line));
        // A row beside the opening quotes has no indentation of its own.
        let beside_quotes = Some(lines.remove(0)).filter(|line| !is_blank(line));
        let indent = lines
            .iter()
            .filter(|line| !is_blank(line))
            .map(|line| indent_of(line))
            .min()
            .unwrap_or(0);
        let rows = lines.iter().map(|line| &line[indent.min(line.len())..]);
        Ok(beside_quotes
            .into_iter()
            .chain(rows)
            .collect::<Vec<_>>()
            .join("\n"))
    }
}
