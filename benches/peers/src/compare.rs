//! The command that runs the engines side by side. Whatever could refuse the request does so before the first timing.

use crate::harness::{Engine, Mode};
use crate::measure::{Contest, Effort, Measured, measure};
use crate::targets::{self, Target};
use crate::workloads::{self, Workload};
use crate::{engines, heap, parse_count, publish, report};
use std::time::Instant;

const USAGE: &str = "usage: run [WORKLOAD | GROUP | PREFIX*]... [--rounds N] [--seconds N] [--engines A,B] \
                     [--list | --once | --json | --tsv | --check | --publish]";

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Print,
    List,
    Once,
    Json,
    Tsv,
    Check,
    Publish,
}

struct Options {
    workloads: Vec<&'static Workload>,
    engines: Vec<&'static Engine>,
    effort: Effort,
    task: Task,
}

fn parse(args: Vec<String>) -> Result<Options, String> {
    let (mut filters, mut tasks, mut engines) = (vec![], vec![], Vec::from_iter(engines::ALL));
    let (mut rounds, mut seconds) = (None, None);
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--list" => tasks.push(Task::List),
            "--once" => tasks.push(Task::Once),
            "--json" => tasks.push(Task::Json),
            "--tsv" => tasks.push(Task::Tsv),
            "--check" => tasks.push(Task::Check),
            "--publish" => tasks.push(Task::Publish),
            "--rounds" => rounds = Some(parse_count(&arg, args.next())?),
            "--seconds" => seconds = Some(parse_count(&arg, args.next())?),
            "--engines" => {
                let names = args.next().ok_or("--engines takes a list of names")?;
                if let Some(unknown) = names.split(',').find(|&n| !engines::ALL.iter().any(|e| e.name == n)) {
                    return Err(format!("engine {unknown} is not built in"));
                }
                engines.retain(|e| names.split(',').any(|n| n == e.name));
            }
            _ => filters.push(arg),
        }
    }
    let task = match tasks[..] {
        [] => Task::Print,
        [task] => task,
        _ => return Err("give only one of --list, --once, --json, --tsv, --check and --publish".into()),
    };
    if task == Task::Publish && !(filters.is_empty() && engines::COMPLETE && engines.len() == engines::ALL.len()) {
        return Err("--publish needs every workload and every engine".into());
    }
    let usual = if task == Task::Publish { Effort::PUBLISH } else { Effort::QUICK };
    let effort = Effort { rounds: rounds.unwrap_or(usual.rounds), seconds: seconds.unwrap_or(usual.seconds) };
    Ok(Options { workloads: workloads::select(&filters)?, engines, effort, task })
}

/// The targets of the selected workloads.
fn read_targets(selected: &[&Workload]) -> Result<Vec<Target>, String> {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/targets.tsv"));
    let mut targets = targets::parse(&text.map_err(|e| format!("targets.tsv: {e}"))?)?;
    targets.retain(|t| selected.iter().any(|w| w.name == t.workload));
    if targets.is_empty() {
        return Err("targets.tsv has no target for these workloads".into());
    }
    Ok(targets)
}

fn measure_all(o: &Options) -> Vec<Measured> {
    heap::keep_pages();
    let variants = Vec::from_iter(o.engines.iter().flat_map(|&e| e.variants().into_iter().map(move |v| (e, v))));
    let mode = Mode { once: o.task == Task::Once, ..Mode::default() };
    let mut results = vec![];
    for group in o.workloads.chunk_by(|a, b| a.group == b.group) {
        let start = Instant::now();
        for w in group {
            let entrants = Vec::from_iter(variants.iter().filter(|(_, v)| v.workload.name == w.name));
            if entrants.is_empty() {
                continue;
            }
            let measured = measure(w, &entrants, o.effort, mode);
            let contest = Contest(&measured);
            if !contest.checksums_agree() {
                eprintln!("{}", report::mismatch(contest));
            }
            if matches!(o.task, Task::Print | Task::Publish) {
                println!("{}", report::detail(contest));
            }
            results.extend(measured);
        }
        eprintln!("[{} took {:.1} s]", group[0].group, start.elapsed().as_secs_f64());
    }
    results
}

/// Returns whether all checksums agreed and, under `--check`, all targets were met.
pub fn run(args: Vec<String>) -> Result<bool, String> {
    let mut o = parse(args).map_err(|problem| format!("{problem}\n{USAGE}"))?;
    let (mut targets, mut others) = (vec![], None);
    match o.task {
        Task::List => {
            for w in o.workloads {
                println!("{:<10}{:<26}{:<16}{}", w.group, w.name, w.unit(), w.definition);
            }
            return Ok(true);
        }
        Task::Check => {
            targets = read_targets(&o.workloads)?;
            o.workloads = workloads::ALL.iter().filter(|w| targets.iter().any(|t| t.needs(w.name))).collect();
        }
        Task::Publish => {
            targets = read_targets(&o.workloads)?;
            publish::check_pages()?;
            others = Some(publish::OtherBuilds::measure(o.effort)?);
        }
        Task::Print | Task::Once | Task::Json | Task::Tsv => {}
    }

    let results = measure_all(&o);
    let engines = Vec::from_iter(o.engines.iter().map(|e| e.name));
    let score = targets::score(&targets, &results, &engines);
    let agree = Contest::split(&results).all(Contest::checksums_agree);
    match o.task {
        Task::Once => println!("ran {} variants of {} workloads", results.len(), Contest::split(&results).count()),
        Task::Json => println!("{}", report::json(&results)),
        Task::Tsv => print!("{}", report::tsv(&results)),
        Task::Check => println!("{}", report::score(&score)),
        Task::Publish => match others.as_ref().filter(|_| agree) {
            Some(others) => {
                println!("{}", report::score(&score));
                let (results, engines, targets) = (&results, &engines, &targets);
                publish::write(&publish::Run { results, others, engines, targets, effort: o.effort })?;
            }
            None => eprintln!("nothing was published, because checksums differ"),
        },
        Task::Print | Task::List => println!("{}", report::summary(&results, &engines)),
    }
    Ok(agree && (o.task != Task::Check || score.all_met))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Result<Options, String> {
        parse(line.split(' ').map(String::from).collect())
    }

    #[test]
    fn names_groups_and_prefixes_select_workloads_in_their_listed_order() {
        let names = Vec::from_iter(parsed("game spawn* has").unwrap().workloads.iter().map(|w| w.name));
        assert_eq!(names, ["has", "spawn", "spawn_batch", "spawn_built", "game_frame", "colony_frame", "battle_aged"]);
    }

    #[test]
    fn bad_requests_are_refused() {
        for line in
            ["nothing", "--rounds 0", "--seconds x", "--engines none", "--json --check", "--publish has", "--rounds"]
        {
            assert!(parsed(line).is_err(), "{line}");
        }
    }

    #[test]
    #[cfg(feature = "transecs")]
    fn transecs_enters_every_workload() {
        let variants = engines::SUBJECT.variants();
        for w in workloads::ALL {
            assert!(variants.iter().any(|v| v.workload.name == w.name), "{}", w.name);
        }
    }
}
