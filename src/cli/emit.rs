//! `invar emit`.

use std::path::PathBuf;

use invar::Status;
use invar::compiler::diagnostic::Diagnostic;
use invar_ir::Problem;

use super::args::{EmitArgs, Form};
use super::output::{self, Fault};
use super::session::{Session, Surroundings};

pub fn run(args: &EmitArgs, plugins: &[PathBuf]) -> Result<Status, Fault> {
    let session = Session::open(
        &args.model,
        args.search.options(),
        Surroundings::usual(plugins),
    )?;
    let (command, form) = (
        session.select(args.command.as_deref().unwrap_or("0"))?[0],
        args.form,
    );
    session.complain(&session.diagnostics);
    let written = session
        .checker
        .lower(&session.spec, command, move |lowered| {
            write(&lowered.problem, form)
        });
    session.progress.finish();
    let written =
        written.map_err(|reason| Fault::cut_short(format!("nothing was emitted: {reason}")))?;
    let refusal = |why| {
        Diagnostic::error(
            session.spec.model[command].span,
            format!("this command cannot be emitted in that form: {why}"),
        )
    };
    output::print(
        &written
            .and_then(|text| text.map_err(refusal))
            .map_err(|error| session.reject(error))?,
    );
    Ok(Status::Passed)
}

fn write(problem: &Problem, form: Form) -> Result<String, String> {
    match form {
        Form::Ir => Ok(problem.to_string()),
        Form::Dot => Ok(problem.to_dot()),
        Form::Dimacs => invar_sat::dimacs(problem),
        Form::Btor2 => invar_symbolic::btor2(problem),
        #[cfg(feature = "z3")]
        Form::Smtlib => invar_z3::smtlib(problem),
        #[cfg(not(feature = "z3"))]
        Form::Smtlib => Err(invar::backends::HOW_TO_GET_Z3.into()),
    }
}
