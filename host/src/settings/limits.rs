//! `limits:`, for the host and for one pipeline.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZeroU32;
use std::time::Duration;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Expanded, Size};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct HostLimits {
    /// Runs at once. By default, as many as the limit on open files allows.
    pub runs: Option<u32>,
    /// Guests alive at once. By default, as many as memory and the limit on mappings allow.
    pub instances: Option<u32>,
    /// Memory for all guests together. By default, half of the machine's.
    pub total_memory: Option<Size>,
    /// Memory for one guest, unless its entry says otherwise.
    pub memory: Size,
    /// CPU time for one guest, unless its entry says otherwise.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub cpu: Duration,
    /// How long a run may take.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub deadline: Duration,
    /// How much a run may put out.
    pub output: Size,
    /// Model, tool and route calls in one run.
    pub calls: u64,
    /// Model tokens in one run, input and output together.
    pub tokens: u64,
    /// How long a resumable run goes on while nobody reads it.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub resume_grace: Duration,
    /// Runs at once for one caller: a signed-in user, or else a client's address.
    pub runs_per_caller: Option<NonZeroU32>,
    /// Runs that one caller may start in a minute, all at once if it likes.
    pub runs_per_minute: Option<NonZeroU32>,
    /// Addresses and networks whose `X-Forwarded-For` is believed. By default, loopback.
    #[schemars(with = "Vec<String>")]
    pub proxies: Vec<Network>,
    /// Memory for the large requests of all runs together. By default, a sixteenth of the machine's.
    pub request_memory: Option<Size>,
    /// How long a client may take over the head of a request.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub header_timeout: Duration,
    /// How long a client may pause in the body of a request.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub body_timeout: Duration,
    /// How long a client may leave a response unread.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub write_timeout: Duration,
    /// How long a connection may sit between requests.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub idle_timeout: Duration,
    /// How long runs have to finish after SIGTERM.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub shutdown_grace: Duration,
}

impl Default for HostLimits {
    fn default() -> Self {
        HostLimits {
            runs: None,
            instances: None,
            total_memory: None,
            memory: Size::mib(128),
            cpu: Duration::from_secs(10),
            deadline: Duration::from_secs(600),
            output: Size::mib(16),
            calls: 256,
            tokens: 2_000_000,
            resume_grace: Duration::from_secs(60),
            runs_per_caller: None,
            runs_per_minute: None,
            proxies: vec![
                Network(IpAddr::from(Ipv4Addr::LOCALHOST).into()),
                Network(IpAddr::from(Ipv6Addr::LOCALHOST).into()),
            ],
            request_memory: None,
            header_timeout: Duration::from_secs(10),
            body_timeout: Duration::from_secs(30),
            write_timeout: Duration::from_secs(30),
            idle_timeout: Duration::from_secs(60),
            // Kubernetes kills a process 30 s after SIGTERM, and ending the last runs takes a few.
            shutdown_grace: Duration::from_secs(25),
        }
    }
}

impl HostLimits {
    /// The time in which a caller earns another run.
    pub fn run_interval(&self) -> Option<Duration> {
        self.runs_per_minute.map(|runs| Duration::from_secs(60) / runs.get())
    }

    pub fn is_proxy(&self, address: IpAddr) -> bool {
        self.proxies.iter().any(|network| network.0.contains(&address))
    }
}

/// An address, or a network such as `10.0.0.0/8`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Expanded<String>")]
pub struct Network(IpNet);

impl TryFrom<Expanded<String>> for Network {
    type Error = String;

    fn try_from(Expanded(text): Expanded<String>) -> Result<Self, String> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map(Network).map_err(|_| format!("`{text}` is not an address or a network, such as 10.0.0.0/8"))
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct PipelineLimits {
    /// Memory for one instance.
    pub memory: Option<Size>,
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
