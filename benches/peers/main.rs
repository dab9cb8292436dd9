//! Runs Invar beside other checkers on the same work, checks that their answers agree, and prints
//! the ratios as Markdown tables: `cargo bench --bench peers -- --help`.

mod alloy;
mod diagrams;
mod explicit;
mod features;
mod measure;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
struct Args {
    /// Only the rows whose names contain one of these
    filters: Vec<String>,
    /// A folder with `spin/NAME.pml` and `rumur/NAME.m` for each explicit workload [default: time Invar alone]
    #[arg(long, value_name = "DIR")]
    explicit_models: Option<PathBuf>,
    /// A NuSMV binary, to time the `bdd` plugin against; `INVAR_PLUGIN_PATH` can say where that is
    #[arg(long, value_name = "PATH")]
    nusmv: Option<PathBuf>,
    /// A folder of Alloy models with `expected.tsv` and `hard.tsv`
    #[arg(long, value_name = "DIR")]
    alloy_corpus: Option<PathBuf>,
    /// A mettle binary, to time those models against
    #[arg(long, value_name = "PATH")]
    mettle: Option<PathBuf>,
    /// How often to run each program; its best run counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The binary to time
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_invar"))]
    invar: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Args {
    fn wants(&self, row: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| row.contains(filter))
    }
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn main() -> ExitCode {
    let args = Args::parse();
    let tables: [fn(&Args) -> Result<()>; _] = [
        explicit::table,
        diagrams::table,
        alloy::corpus,
        alloy::puzzles,
        features::table,
        features::exports,
    ];
    match tables.iter().try_for_each(|table| table(&args)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
