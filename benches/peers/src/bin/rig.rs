//! transecs against the other engines.

fn main() -> std::process::ExitCode {
    rig::exit_status(rig::compare::run)
}
