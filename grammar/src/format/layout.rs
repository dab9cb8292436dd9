//! Places the tokens on lines.

use super::align::align;
use super::roles::{Indent, Role};
use crate::lexer::{Kind, LINE_BREAKS, Token, tokens};
use crate::markdown::code_ranges;
use crate::parser::Source;

const LEVEL: usize = 2;

/// Deeper lines stay in this column, so that the output grows no faster than the input.
const MAX_INDENT: usize = 120;

/// A token or a comment on a line.
pub(super) struct Piece<'a> {
    pub text: &'a str,
    /// The spaces before it; the first piece's are the indentation.
    pub spaces: usize,
    pub source_column: usize,
    /// It had more than one space before it in the source.
    pub was_padded: bool,
    /// No later line is aligned by its column, and it is not part of a drawn board.
    pub may_move: bool,
}

/// Empty for a blank line.
pub(super) type Line<'a> = Vec<Piece<'a>>;

pub(super) fn write(source: &Source, roles: &[Role]) -> String {
    let text = source.text;
    let newline = if text
        .split('\n')
        .next()
        .is_some_and(|line| line.ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    };
    let mut layout = Layout {
        source,
        roles,
        brackets: Vec::new(),
        placed: Vec::new(),
        margin: 0,
    };
    let all = tokens(text);
    let mut output = String::new();
    let mut copied = 0;
    for range in code_ranges(text) {
        output += &text[copied..range.start];
        copied = range.end;
        let index_of = |offset| all.partition_point(|token| token.start < offset);
        let mut lines = layout.lines(&all[index_of(range.start)..index_of(range.end)]);
        align(&mut lines);
        for line in lines {
            for piece in line {
                output.extend(std::iter::repeat_n(' ', piece.spaces));
                output += piece.text;
            }
            output += newline;
        }
    }
    output + &text[copied..]
}

/// The column after `text`, if it starts in `column`.
pub(super) fn advance(column: usize, text: &str) -> usize {
    match text.rsplit_once(LINE_BREAKS) {
        Some((_, last_line)) => last_line.chars().count(),
        None => column + text.trim_start_matches('\u{FEFF}').chars().count(),
    }
}

struct Bracket {
    /// Where its closing bracket goes.
    margin: usize,
    /// Where the lines inside it start.
    content: usize,
}

#[derive(Clone, Copy)]
struct Place {
    column: usize,
    /// The indentation of its line, or the content column of a bracket that is open on that line.
    margin: usize,
}

struct Layout<'a> {
    source: &'a Source<'a>,
    roles: &'a [Role],
    brackets: Vec<Bracket>,
    /// The code tokens so far.
    placed: Vec<Place>,
    margin: usize,
}

impl<'a> Layout<'a> {
    fn lines(&mut self, tokens: &[Token<'a>]) -> Vec<Line<'a>> {
        let text = self.source.text;
        let gap = |left: &Token, right: &Token| &text[left.end()..right.start];
        let mut lines = Vec::new();
        let mut previous: Option<&Token> = None;
        for row in tokens.chunk_by(|left, right| !gap(left, right).contains(LINE_BREAKS)) {
            if let Some(previous) =
                previous.filter(|previous| !previous.opens() && !row[0].closes())
            {
                let gap = gap(previous, &row[0]);
                if LINE_BREAKS
                    .iter()
                    .any(|&mark| gap.matches(mark).count() > 1)
                {
                    lines.push(Line::new());
                }
            }
            lines.push(self.line(row));
            previous = row.last();
        }
        lines
    }

    fn line(&mut self, row: &[Token<'a>]) -> Line<'a> {
        let text = self.source.text;
        let last_code = row.iter().rfind(|token| token.kind != Kind::Comment);
        let ends_open = last_code.is_some_and(Token::opens);
        let mut line = Line::new();
        let mut column = 0;
        let mut source_column = advance(0, &text[row[0].start - row[0].column(text)..row[0].start]);
        let mut open_here = Vec::new();
        for (position, token) in row.iter().enumerate() {
            let before = position.checked_sub(1).map(|before| &row[before]);
            let gap = before.map_or(0, |before| text[before.end()..token.start].chars().count());
            let spaces = match before {
                Some(before) => self.spaces(before, token, gap),
                None => {
                    self.margin = self.indent(token).min(MAX_INDENT);
                    self.margin
                }
            };
            let is_comment = token.kind == Kind::Comment;
            let may_move =
                position > 0 && (is_comment || !self.roles[self.placed.len()].keeps_spaces);
            source_column += gap;
            column += spaces;
            line.push(Piece {
                text: token.text.trim_end(),
                spaces,
                source_column,
                was_padded: gap > 1,
                may_move,
            });
            if !is_comment {
                self.place(token, column, !ends_open);
            }
            if token.opens() {
                open_here.push(position);
            } else if token.closes() {
                open_here.pop();
            }
            source_column = advance(source_column, token.text);
            column = advance(column, token.text);
        }
        if let Some(&hanging) = open_here.last().filter(|_| !ends_open) {
            line[..=hanging]
                .iter_mut()
                .for_each(|piece| piece.may_move = false);
        }
        line
    }

    /// A bracket that `hangs` has its first element beside it, and the others under that one.
    fn place(&mut self, token: &Token, column: usize, hangs: bool) {
        let role = self.roles[self.placed.len()];
        if token.closes() {
            self.margin = self.brackets.pop().map_or(0, |bracket| bracket.margin);
        }
        self.placed.push(Place {
            column,
            margin: self.margin,
        });
        if token.opens() {
            let ends_heading =
                token.text == "{" && self.brackets.is_empty() && column != self.margin;
            let margin = match role.owner {
                Some(owner) => self.placed[owner].margin,
                None if ends_heading => 0,
                None => self.margin,
            };
            let content = if hangs {
                column + 1 + usize::from(!role.tight_after)
            } else {
                margin + LEVEL
            };
            self.margin = if hangs { content } else { margin };
            self.brackets.push(Bracket { margin, content });
        }
    }

    /// A comment is indented like the code after it.
    fn indent(&self, token: &Token) -> usize {
        let next = self.placed.len();
        let bracket = self.brackets.last();
        let content = bracket.map_or(0, |bracket| bracket.content);
        if token.closes() {
            return bracket.map_or(0, |bracket| bracket.margin);
        }
        if self.source.tokens.get(next).is_none_or(Token::closes) {
            return content;
        }
        match self.roles[next].indent {
            Indent::Content => content,
            Indent::Continuation => content + LEVEL,
            Indent::Under(other) => self.placed[other].column,
            Indent::Margin(other) => self.placed[other].margin,
            Indent::Beside(other) if self.placed[other].column == self.placed[other].margin => {
                self.placed[other].margin
            }
            Indent::Beside(other) | Indent::Inside(other) => self.placed[other].margin + LEVEL,
        }
    }

    fn spaces(&self, before: &Token, token: &Token, in_source: usize) -> usize {
        if before.kind == Kind::Comment || token.kind == Kind::Comment {
            return 1;
        }
        let (left, right) = (
            self.roles[self.placed.len() - 1],
            self.roles[self.placed.len()],
        );
        let usual = usize::from(!left.tight_after && !right.tight_before);
        match (left.keeps_spaces && right.keeps_spaces, before.text) {
            (true, "," | "[") => in_source.max(usual),
            (true, _) if token.text == "[" => 0,
            _ => usual,
        }
    }
}
