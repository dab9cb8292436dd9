//! `invar check`.

use std::path::PathBuf;

use invar::compiler::diagnostic::Severity;
use invar::report::{self, Detail};
use invar::{Instances, Options, Status, Verdict};
use itertools::Itertools;

use super::args::{CheckArgs, OutputArgs};
use super::files;
use super::output::{self, Fault};
use super::session::{Session, Surroundings};

pub fn run(args: &CheckArgs, plugins: &[PathBuf]) -> Result<Status, Fault> {
    run_in(args, Surroundings::usual(plugins))
}

pub fn run_in(args: &CheckArgs, surroundings: Surroundings) -> Result<Status, Fault> {
    let instances = match (args.all, args.count) {
        (true, _) => Instances::All,
        (_, true) => Instances::Count,
        _ => Instances::First,
    };
    let options = Options {
        instances,
        explain: args.explain,
        proof: args.proof.clone(),
        ..args.search.options()
    };
    let mut session = Session::open(&args.model, options, surroundings)?;
    let model = session.spec.model.clone();
    let named: Vec<_> = args
        .commands
        .iter()
        .map(|name| session.select(name))
        .flatten_ok()
        .try_collect()?;
    let commands = if named.is_empty() {
        session.spec.commands()
    } else {
        named.into_iter().unique().collect()
    };
    files::prepare(args, &model)?;

    let OutputArgs {
        json, quiet, full, ..
    } = args.output;
    if !json {
        session.complain(&session.diagnostics);
    }
    let (mut verdicts, mut parts): (Vec<Verdict>, _) = (Vec::new(), Vec::new());
    let (checker, detail) = (
        &session.checker,
        Detail {
            quiet,
            full,
            ..output::detail()
        },
    );
    checker.check_each(&session.spec, &commands, |verdict| {
        let (mut verdict, model) = (verdict.clone(), model.clone());
        if json {
            parts.push(checker.reported(&mut verdict, move |it| report::json::command(&model, it)));
        } else {
            let is_news = |it: &_| {
                verdicts
                    .iter()
                    .all(|earlier| !earlier.diagnostics.contains(it))
            };
            let all = verdict.diagnostics.clone();
            verdict.diagnostics.retain(is_news);
            let text =
                checker.reported(&mut verdict, move |it| report::verdict(&model, it, detail));
            session.show(&text, &verdict);
            verdict.diagnostics = all;
        }
        verdicts.push(verdict);
    });
    session.progress.finish();

    let troubles = files::write(&args.output, &model, &verdicts);
    let is_unwritten = troubles
        .iter()
        .any(|trouble| trouble.severity == Severity::Error);
    if json {
        session.diagnostics.extend(troubles);
        output::print(&report::json::document(
            &model,
            &verdicts,
            parts,
            &session.diagnostics,
        ));
    } else {
        output::print(&if verdicts.len() > 1 {
            report::summary(&verdicts)
        } else {
            String::new()
        });
        session.complain(&troubles);
    }
    let statuses = verdicts.iter().map(Verdict::status);
    let status = statuses.chain(is_unwritten.then_some(Status::Error)).max();
    // Freeing millions of instances takes seconds, which the exit need not wait for.
    if args.all {
        std::thread::spawn(|| drop(verdicts));
    }
    Ok(status.unwrap_or(Status::Passed))
}
