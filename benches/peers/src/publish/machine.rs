//! Says what a run was made on and with. Everything is read from the machine and the lock file.

use crate::measure::Effort;
use std::process::Command;

const PEERS: [&str; 5] = ["bevy_ecs", "flecs_ecs", "hecs", "legion", "shipyard"];

/// The first line that a command prints.
fn ask(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).output().ok().filter(|o| o.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).lines().next()?.to_string())
}

fn locked_version(package: &str) -> Option<&'static str> {
    let (_, rest) = include_str!("../../Cargo.lock").split_once(&format!("name = \"{package}\"\nversion = \""))?;
    rest.split('"').next()
}

pub fn processor() -> String {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name| cpuinfo.lines().filter_map(|l| l.split_once(':')).find(|f| f.0.trim() == name).map(|f| f.1);
    let has = |flag| field("flags").is_some_and(|flags| flags.split(' ').any(|f| f == flag));
    format!(
        "{}{}, {} cores{}",
        field("model name").map_or("an unknown processor", str::trim),
        if has("avx2") { " with AVX2" } else { "" },
        std::thread::available_parallelism().map_or(1, usize::from),
        if has("hypervisor") { " of a virtual machine" } else { "" },
    )
}

pub fn describe(Effort { rounds, seconds }: Effort) -> String {
    let peers = PEERS.map(|peer| format!("{peer} {}", locked_version(peer).unwrap_or("?")));
    format!(
        "{}, {} Linux.\n{} and {}, for {}.\n{}.\n\
         Measured with `benches/peers/run --publish --rounds {rounds} --seconds {seconds}`.",
        processor(),
        std::env::consts::ARCH,
        ask("rustc", &["--version"]).unwrap_or("An unknown rustc".into()),
        ask("cc", &["--version"]).unwrap_or("an unknown C compiler".into()),
        if cfg!(target_feature = "avx") { "a target CPU with AVX" } else { "the default target CPU" },
        peers.join(", "),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_peer_is_reported_at_the_version_that_the_manifest_pins() {
        for peer in PEERS {
            let pin = format!("{peer} = {{ version = \"={}\"", locked_version(peer).unwrap());
            assert!(include_str!("../../Cargo.toml").contains(&pin), "{pin}");
        }
    }
}
