//! Measures the headline workloads and the loops again in the programs that `build` makes with other compiler settings.

use super::headlines;
use crate::engines;
use crate::measure::{Effort, Measured};
use crate::workloads;
use std::process::{Command, Stdio};

/// The peers that those programs have.
pub const PEERS: &str = "bevy,hecs";

pub struct OtherBuilds {
    /// Cargo's own release profile: no LTO, and 16 codegen units.
    pub default_profile: Vec<Measured>,
    pub x86_64_v3: Vec<Measured>,
}

impl OtherBuilds {
    pub fn measure(effort: Effort) -> Result<OtherBuilds, String> {
        Ok(OtherBuilds { default_profile: run("default-profile", effort)?, x86_64_v3: run("x86-64-v3", effort)? })
    }
}

fn run(folder: &str, effort: Effort) -> Result<Vec<Measured>, String> {
    let program = format!("{}/target/{folder}/release/rig", env!("CARGO_MANIFEST_DIR"));
    eprintln!("measuring the {folder} build");
    let output = Command::new(&program)
        .args(headlines::IN_EVERY_BUILD.map(|row| row.workload))
        .args(["loops", "--tsv", "--engines", &format!("transecs,{PEERS}")])
        .args(["--rounds", &effort.rounds.to_string(), "--seconds", &effort.seconds.to_string()])
        .stderr(Stdio::inherit())
        .output()
        .map_err(|e| format!("{program}: {e}; benches/peers/build makes it"))?;
    if !output.status.success() {
        return Err(format!("nothing was published, because {program} failed with {}", output.status));
    }
    let result = |line| parse(line).ok_or(format!("{program} printed {line:?}, which is not a result"));
    String::from_utf8_lossy(&output.stdout).into_owned().leak().lines().map(result).collect()
}

/// A line of `report::tsv`.
fn parse(line: &'static str) -> Option<Measured> {
    let [workload, engine, variant, best, median] = Vec::from_iter(line.split('\t'))[..] else { return None };
    Some(Measured {
        workload: workloads::named(workload).ok()?.name,
        engine,
        role: engines::ALL.iter().find(|e| e.name == engine)?.role,
        variant,
        best: best.parse().ok()?,
        median: median.parse().ok()?,
        checksums: vec![],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::Role;

    #[test]
    fn a_printed_result_is_read_back_exactly() {
        let printed = crate::report::tsv(&[Measured::made_up(("spawn", "floor", Role::Floor, "push", 1.0 / 3.0))]);
        let read = parse(printed.leak().trim_end()).unwrap();
        assert_eq!((read.workload, read.label().as_str(), read.best), ("spawn", "floor/push", 1.0 / 3.0));
        assert!(read.role == Role::Floor);
    }

    #[test]
    fn other_lines_are_refused() {
        for line in ["", "spawn\tfloor\tpush\t1", "no\tfloor\ta\t1\t1", "spawn\tno\ta\t1\t1", "spawn\tfloor\ta\tx\t1"] {
            assert!(parse(line).is_none(), "{line}");
        }
    }
}
