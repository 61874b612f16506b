//! How much this machine can hold, which sets the limits that the YAML leaves out.

use std::path::PathBuf;

use helix_sandbox::BASE_MEMORY;

use crate::run::Room;
use crate::server::DESCRIPTORS;
use crate::settings::{HostLimits, Mistake};

/// Each slot's stack is mapped at start, so more would slow start-up for hosts that never need them.
const USUAL_INSTANCES: u64 = 6000;
/// A live instance takes four kernel mappings for its memory and two for each stack, and there are
/// nine stacks for eight instances.
const MAPPINGS_PER_EIGHT_INSTANCES: u64 = 50;
/// For compiled code, threads and the heap.
const SPARE_MAPPINGS: u64 = 3000;
const USUAL_MEMORY: u64 = 8 << 30;

pub struct Sizing {
    pub runs: Room,
    pub instances: u32,
    pub memory: usize,
}

impl Sizing {
    pub fn for_limits(limits: &HostLimits) -> Result<Sizing, Mistake> {
        let most_runs = DESCRIPTORS.runs;
        let mappings = read_number("/proc/sys/vm/max_map_count").unwrap_or(65_530);
        let most_instances = mappings.saturating_sub(SPARE_MAPPINGS) * 8 / MAPPINGS_PER_EIGHT_INSTANCES;
        let within = |wanted: Option<u32>, usual: u64, most: u64, setting: &str, ceiling: &str| match wanted {
            Some(wanted) if wanted == 0 || u64::from(wanted) > most => {
                let message = format!("`limits.{setting}` must be from 1 to {most} here; for more, raise {ceiling}");
                Err(Mistake { line: 0, message })
            }
            Some(wanted) => Ok(wanted),
            None => Ok(usual.min(most).max(1) as u32),
        };
        let memory = limits.total_memory.map_or_else(|| machine_memory() / 2, |memory| memory.bytes());
        let usual_instances = USUAL_INSTANCES.min(memory / BASE_MEMORY as u64);
        if usual_instances == 0 {
            let message = format!("`limits.total-memory` must be at least {}MiB, one guest's share", BASE_MEMORY >> 20);
            return Err(Mistake { line: 0, message });
        }
        let runs = within(limits.runs, most_runs, most_runs, "runs", "the limit on open files (`ulimit -n`)")?;
        let request_memory = limits.request_memory.map_or_else(|| machine_memory() / 16, |memory| memory.bytes());
        Ok(Sizing {
            runs: Room { runs: runs as usize, request_memory: request_memory as usize },
            instances: within(limits.instances, usual_instances, most_instances, "instances", "`vm.max_map_count`")?,
            memory: memory as usize,
        })
    }
}

/// The machine's memory, or the container's if that is less.
fn machine_memory() -> u64 {
    let field = |text: String| text.split_whitespace().nth(1)?.parse::<u64>().ok();
    let total = std::fs::read_to_string("/proc/meminfo").ok().and_then(field).map_or(USUAL_MEMORY, |kib| kib << 10);
    let group = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = group.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or_default();
    read_number(&format!("/sys/fs/cgroup{group}/memory.max")).map_or(total, |limit| limit.min(total))
}

fn read_number(path: &str) -> Option<u64> {
    std::fs::read_to_string(path).ok()?.trim().parse().ok()
}

/// On Linux this is the running code even after an upgrade has replaced the file.
pub fn own_program() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
