//! `invar backends test`.

use std::io::Write;

use invar_backend::conformance::{self, Grade};
use invar_backend::{Backend, Settings};
use serde_json::json;

/// Runs the conformance suite and prints the grades. True if no case failed.
pub fn test(backend: &dyn Backend, settings: &Settings, as_json: bool) -> bool {
    // A closed pipe is no reason to stop: the exit status still counts.
    let print = |line: String| drop(writeln!(std::io::stdout(), "{line}"));
    let (mut passed, mut declined, mut failed) = (0, 0, 0);
    let mut cases = Vec::new();
    conformance::run(backend, settings, |name, grade| {
        let (count, word, reason) = match grade {
            Grade::Passed => (&mut passed, "passed", None),
            Grade::Declined(reason) => (&mut declined, "declined", Some(reason)),
            Grade::Failed(reason) => (&mut failed, "failed", Some(reason)),
        };
        *count += 1;
        match reason {
            _ if as_json => cases.push(json!({"name": name, "grade": word, "reason": reason})),
            Some(reason) => print(format!("{word:8}  {name}: {reason}")),
            None => print(format!("{word:8}  {name}")),
        }
    });
    let name = backend.name();
    print(match as_json {
        true => json!({
            "backend": name,
            "passed": passed,
            "declined": declined,
            "failed": failed,
            "cases": cases,
        })
        .to_string(),
        false => format!("\n{name}: {passed} passed, {declined} declined, {failed} failed"),
    });
    failed == 0
}
