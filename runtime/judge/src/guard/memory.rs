//! All that a guard remembers. Users may store it, so every later release has to read it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skillguard_observe::Download;

use crate::lease::Lease;
use crate::memory::Memory;

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GuardMemory {
    format: u32,
    /// The phases and counters of each skill, as JSON.
    pub skills: BTreeMap<String, String>,
    pub leases: Vec<Lease>,
    /// The files that calls have fetched, if a policy binds `runs downloaded`.
    pub downloads: Vec<Download>,
    /// How many guarded tool calls were allowed. It gives each of them a task of its own.
    pub tasks: u64,
}

impl GuardMemory {
    /// With no JSON, nothing has happened yet.
    pub fn parse(json: Option<&str>) -> Result<GuardMemory, String> {
        let Some(json) = json else {
            return Ok(GuardMemory {
                format: FORMAT,
                ..GuardMemory::default()
            });
        };
        let memory: GuardMemory = serde_json::from_str(json).map_err(|error| {
            format!("this is not a guard's `memory`, or it is damaged: {error}")
        })?;
        if memory.format != FORMAT {
            return Err(format!(
                "this memory has format {}, and this release reads format {FORMAT}; upgrade",
                memory.format
            ));
        }
        Ok(memory)
    }

    /// Nothing is reserved, since a call is decided again after its yes.
    pub fn of_skill(&self, skill: &str) -> Memory {
        Memory {
            stored: self.skills.get(skill).cloned(),
            reserved: Vec::new(),
        }
    }
}
