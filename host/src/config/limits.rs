//! `limits:`, for the host and for one pipeline.

use std::time::Duration;

use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct HostLimits {
    /// Runs at once. By default, as many as the limit on open files allows.
    pub runs: Option<u32>,
    /// Guests alive at once. By default, as many as memory and the limit on mappings allow.
    pub instances: Option<u32>,
    /// Memory for all guests together. By default, half of the machine's.
    #[schemars(with = "Option<String>")]
    pub total_memory: Option<ByteSize>,
    /// Memory for one guest, unless its entry says otherwise.
    #[schemars(with = "String")]
    pub memory: ByteSize,
    /// CPU time for one guest, unless its entry says otherwise.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub cpu: Duration,
    /// How long a run may take.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub deadline: Duration,
    /// How much a run may put out.
    #[schemars(with = "String")]
    pub output: ByteSize,
    /// Model, tool and route calls in one run.
    pub calls: u64,
    /// Model tokens in one run, input and output together.
    pub tokens: u64,
    /// How long a resumable run goes on while nobody reads it.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub resume_grace: Duration,
}

impl Default for HostLimits {
    fn default() -> Self {
        HostLimits {
            runs: None,
            instances: None,
            total_memory: None,
            memory: ByteSize::mib(128),
            cpu: Duration::from_secs(10),
            deadline: Duration::from_secs(600),
            output: ByteSize::mib(16),
            calls: 256,
            tokens: 2_000_000,
            resume_grace: Duration::from_secs(60),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct PipelineLimits {
    /// Memory for one instance.
    #[schemars(with = "Option<String>")]
    pub memory: Option<ByteSize>,
    /// CPU time for one instance.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub cpu: Option<Duration>,
    /// How long one call may take, up to the run's own deadline.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub deadline: Option<Duration>,
    /// It may not call a model once the run has used this many tokens.
    pub tokens: Option<u64>,
    /// Runs at once that have it as a step.
    pub runs: Option<u32>,
}
