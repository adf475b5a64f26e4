//! The working tree against a git revision.

fn main() -> std::process::ExitCode {
    rig::exit_status(rig::ab::run)
}
