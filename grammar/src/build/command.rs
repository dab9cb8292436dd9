//! Commands and their clauses.

use super::{Builder, Built, Pair, child, children, first_part, has, part};
use crate::SyntaxError;
use crate::ast::*;
use crate::parser::Rule;

/// The clauses that a command may have only once.
const SINGLE_CLAUSES: [Rule; 6] = [
    Rule::counting,
    Rule::guided,
    Rule::decreases,
    Rule::using,
    Rule::from,
    Rule::distinct,
];

impl Builder<'_> {
    pub(super) fn command(&self, pair: &Pair, module: &Module) -> Built<Command> {
        let arrow = child(pair, Rule::implies);
        let after_command = matches!(
            module.items.last(),
            Some(Item {
                kind: ItemKind::Command(_),
                ..
            })
        );
        if let Some(arrow) = arrow.as_ref().filter(|_| !after_command) {
            return Err(self.error(arrow, "`=>` before a command must follow another command"));
        }
        if let Some(repeated) = SINGLE_CLAUSES
            .into_iter()
            .find_map(|rule| children(pair, rule).nth(1))
        {
            let word = first_part(&repeated);
            return Err(self.error(
                &word,
                format!("this command already has a `{}` clause", self.text(&word)),
            ));
        }

        let mut names = self.names(pair);
        let target = match child(pair, Rule::block) {
            Some(block) => Target::Block(self.block(&block)?),
            None => Target::Named(names.pop().expect("a command has a target")),
        };
        let clause = |rule| child(pair, rule);
        let exprs = |rule| clause(rule).map_or(Ok(Vec::new()), |it| self.exprs(&it));
        let moves = |rule| {
            clause(Rule::decreases)
                .and_then(|it| child(&it, rule))
                .map(|it| self.amount(&it))
                .transpose()
        };
        let mut overall =
            children(pair, Rule::scopes).filter_map(|scopes| child(&scopes, Rule::overall));
        let command = Command {
            kind: if has(pair, Rule::RUN) {
                CommandKind::Run
            } else if has(pair, Rule::CHECK) {
                CommandKind::Check
            } else {
                CommandKind::Reach
            },
            label: clause(Rule::label)
                .and_then(|label| self.names(&label).pop())
                .or(names.pop()),
            target,
            follows: arrow.is_some(),
            overall: overall.next().map(|it| self.amount(&it)).transpose()?,
            scopes: children(pair, Rule::scopes)
                .flat_map(|scopes| children(&scopes, Rule::scope))
                .map(|scope| self.scope(&scope))
                .collect::<Built<_>>()?,
            counting: clause(Rule::counting)
                .map(|it| self.counting(&it))
                .transpose()?,
            guided: exprs(Rule::guided)?.pop(),
            decreases: exprs(Rule::decreases)?,
            every: moves(Rule::stride)?,
            opening: moves(Rule::opening)?,
            lemmas_only: clause(Rule::using).is_some_and(|it| has(&it, Rule::ONLY)),
            using: clause(Rule::using).map_or(Vec::new(), |it| self.names(&it)),
            with: self.settings(pair)?,
            from: clause(Rule::from).map(|it| self.body(&it)).transpose()?,
            distinct: exprs(Rule::distinct)?,
            expects: self.expectations(pair)?,
        };
        match overall.next() {
            Some(second) => Err(self.error(&second, "this command already has an overall scope")),
            None => Ok(command),
        }
    }

    /// The `amount` inside `pair`.
    pub(super) fn amount(&self, pair: &Pair) -> Built<Expr> {
        let amount = self.expr(part(pair, Rule::amount))?;
        if self.source.dialect == Dialect::Alloy && !matches!(amount.kind, ExprKind::Number(_)) {
            let written = &self.source.text[amount.span.range()];
            return Err(SyntaxError::new(
                amount.span,
                format!("expected a number, found `{written}`"),
            ));
        }
        Ok(amount)
    }

    fn scope(&self, pair: &Pair) -> Built<Scope> {
        let last = pair
            .clone()
            .into_inner()
            .next_back()
            .expect("a scope has a subject");
        let subject = match (last.as_rule(), self.text(&last)) {
            (Rule::INT, _) | (_, "Int") => ScopeSubject::Int,
            (Rule::SEQ, _) => ScopeSubject::Seq,
            (Rule::STEPS, _) => ScopeSubject::Steps,
            (Rule::MOVES, _) => ScopeSubject::Moves,
            (_, "String") => ScopeSubject::String,
            (_, builtin @ ("univ" | "none")) => {
                return Err(self.error(&last, format!("`{builtin}` cannot have a scope")));
            }
            _ => ScopeSubject::Sig(self.name(&last)),
        };
        let end = match child(pair, Rule::scope_end) {
            None => ScopeEnd::Same,
            Some(end) if has(&end, Rule::amount) => ScopeEnd::At(self.amount(&end)?),
            Some(_) => ScopeEnd::Open,
        };
        Ok(Scope {
            subject,
            exactly: has(pair, Rule::EXACTLY),
            start: self.amount(pair)?,
            end,
            increment: child(pair, Rule::increment)
                .map(|it| self.amount(&it))
                .transpose()?,
            span: self.span(pair),
        })
    }

    fn counting(&self, pair: &Pair) -> Built<Counting> {
        Ok(if has(pair, Rule::block) {
            Counting::States(self.body(pair)?)
        } else {
            Counting::Transitions(self.names(pair))
        })
    }

    fn expectations(&self, command: &Pair) -> Built<Vec<Expect>> {
        let mut expects: Vec<Expect> = Vec::new();
        for pair in
            children(command, Rule::expectations).flat_map(|all| children(&all, Rule::expectation))
        {
            let kinds = [
                (Rule::COST, ExpectKind::Cost),
                (Rule::MOVES, ExpectKind::Moves),
                (Rule::INSTANCES, ExpectKind::Instances),
            ];
            let kind = kinds
                .into_iter()
                .find(|&(rule, _)| has(&pair, rule))
                .map_or(ExpectKind::Outcome, |(_, kind)| kind);
            if expects.iter().any(|earlier| earlier.kind == kind) {
                return Err(self.error(&pair, "this command already has an `expect` of this kind"));
            }
            expects.push(Expect {
                kind,
                value: self.amount(&pair)?,
                span: self.span(&pair),
            });
        }
        Ok(expects)
    }
}
