//! Writes each refutation as a CNF file and a DRAT proof, for an outside checker.
//!
//! An incremental solver's trace refutes no single formula, so a fresh solver derives each proof
//! from the file that was written.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use cadical_sys::Status;
use invar_backend::{Context, Stop};

use crate::cadical::Cadical;
use crate::dimacs::cnf_text;

pub(crate) struct Certificates {
    /// What each file's name starts with.
    stem: PathBuf,
    written: Cell<u32>,
}

impl Certificates {
    pub fn new(stem: &Path) -> Self {
        Self {
            stem: stem.into(),
            written: Cell::new(0),
        }
    }

    pub fn count(&self) -> u32 {
        self.written.get()
    }

    pub fn write(
        &self,
        context: &Context,
        variables: i32,
        clauses: &[i32],
        assumptions: &[i32],
    ) -> Result<(), Stop> {
        let [cnf, drat] = ["cnf", "drat"]
            .map(|extension| format!("{}-{}.{extension}", self.stem.display(), self.count()));
        let clauses: Vec<i32> = clauses
            .iter()
            .copied()
            .chain(assumptions.iter().flat_map(|&unit| [unit, 0]))
            .collect();
        let unwritable =
            |path: &str, why: String| Stop::Failed(format!("cannot write {path}: {why}"));
        let mut solver = Cadical::new(context, &[("binary", 0)]);
        if !solver.trace_proof2(&drat) {
            return Err(unwritable(
                &drat,
                std::io::Error::last_os_error().to_string(),
            ));
        }
        clauses.iter().for_each(|&literal| solver.add(literal));
        let status = solver.solve();
        solver.close_proof_trace(false);
        if status != Status::UNSATISFIABLE {
            std::fs::remove_file(&drat).map_err(|error| unwritable(&drat, error.to_string()))?;
            return Err(if context.is_cancelled() {
                Stop::Cancelled
            } else {
                Stop::Failed("a fresh solver found no refutation".into())
            });
        }
        self.written.set(self.count() + 1);
        std::fs::write(&cnf, cnf_text(variables, &clauses))
            .map_err(|error| unwritable(&cnf, error.to_string()))
    }
}
