//! The `invar` command.

mod cli;
mod lsp;
mod plugins;

fn main() {
    plugins::serve_if_asked();
    invar_cluster::serve_if_asked();
    let status = cli::run();
    // Back ends that lost a race may still be winding down, so their libraries must not be torn down under them.
    signal_hook::low_level::exit(status.exit_code().into());
}
