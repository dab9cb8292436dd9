//! `invar explore`.

use std::path::PathBuf;

use invar::{Status, report};

use super::args::ExploreArgs;
use super::output::{self, Fault};
use super::session::{Session, Surroundings};

pub fn run(args: &ExploreArgs, plugins: &[PathBuf]) -> Result<Status, Fault> {
    let session = Session::open(
        &args.model,
        args.search.options(),
        Surroundings::usual(plugins),
    )?;
    let (spec, command) = match &args.command {
        Some(name) => (session.spec.clone(), session.select(name)?[0]),
        None => session.spec.with_blank_command(),
    };
    if !args.json {
        session.complain(&session.diagnostics);
    }
    let exploration = session.checker.explore(&spec, command);
    session.progress.finish();
    if args.json {
        output::print(&report::json::exploration(
            &spec.model,
            &exploration,
            &session.diagnostics,
        ));
    } else {
        session.show(
            &report::exploration(&spec.model, &exploration, output::detail()),
            &exploration.verdict,
        );
    }
    Ok(exploration.verdict.status())
}
