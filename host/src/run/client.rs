//! Who a run is counted against, and what each of them has used.

use std::collections::HashMap;
use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use helix_exchange::{Caller, Code, Failure};

use crate::settings::HostLimits;

/// Below this many tabs, clearing out the settled ones is not worth a pass.
const FEW_TABS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Client {
    Owner(String),
    Address(IpAddr),
}

impl Client {
    pub fn of(caller: Option<&Caller>, address: Option<IpAddr>) -> Option<Client> {
        Some(match (caller, address) {
            (Some(caller), _) => Client::Owner(caller.owner.clone()),
            // One subscriber is given a whole /64.
            (None, Some(IpAddr::V6(address))) => {
                Client::Address(Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into())
            }
            (None, address) => Client::Address(address?),
        })
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Client::Owner(owner) => write!(formatter, "owner {owner}"),
            Client::Address(address) => write!(formatter, "address {address}"),
        }
    }
}

#[derive(Default)]
pub struct Tabs {
    tabs: HashMap<Client, Tab>,
    after_last_sweep: usize,
}

#[derive(Default)]
struct Tab {
    runs: usize,
    /// Each run moves this on by its share of a minute, and it may get a minute ahead of the clock.
    settled_at: Option<Instant>,
}

impl Tab {
    fn debt(&self, now: Instant) -> Duration {
        self.settled_at.map_or(Duration::ZERO, |settled_at| settled_at.saturating_duration_since(now))
    }
}

impl Tabs {
    pub fn runs_of(&self, client: &Client) -> usize {
        self.tabs.get(client).map_or(0, |tab| tab.runs)
    }

    pub fn check(&self, client: &Client, limits: &HostLimits, now: Instant) -> Result<(), Failure> {
        let Some(tab) = self.tabs.get(client) else { return Ok(()) };
        if let Some(most) = limits.runs_per_caller.filter(|most| tab.runs >= most.get() as usize) {
            return Err(Failure::new(
                Code::RateLimited,
                format!("You may have {most} runs at once. Wait for one to end."),
            ));
        }
        let is_spent = limits.run_interval().is_some_and(|cost| tab.debt(now) + cost > Duration::from_secs(60));
        match limits.runs_per_minute.filter(|_| is_spent) {
            Some(most) => Err(Failure::new(Code::RateLimited, format!("You may start {most} runs a minute."))),
            None => Ok(()),
        }
    }

    pub fn add(&mut self, client: Client, limits: &HostLimits, now: Instant) {
        if self.tabs.len() > FEW_TABS.max(self.after_last_sweep * 2) {
            self.tabs.retain(|_, tab| tab.runs > 0 || !tab.debt(now).is_zero());
            self.after_last_sweep = self.tabs.len();
        }
        let tab = self.tabs.entry(client).or_default();
        tab.runs += 1;
        tab.settled_at = limits.run_interval().map(|cost| now + tab.debt(now) + cost);
    }

    pub fn remove(&mut self, client: &Client) {
        if let Some(tab) = self.tabs.get_mut(client) {
            tab.runs -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(tabs: &mut Tabs, client: u32, at: Instant) -> bool {
        let limits = HostLimits { runs_per_minute: 3.try_into().ok(), ..HostLimits::default() };
        let client = Client::Owner(client.to_string());
        let admitted = tabs.check(&client, &limits, at).is_ok();
        if admitted {
            tabs.add(client.clone(), &limits, at);
            tabs.remove(&client);
        }
        admitted
    }

    #[test]
    fn a_minutes_runs_may_come_at_once_and_are_earned_back_one_by_one() {
        let (mut tabs, start) = (Tabs::default(), Instant::now());
        let admitted =
            [0, 0, 0, 0, 19, 20, 20, 900, 900, 900, 900].map(|at| run(&mut tabs, 1, start + Duration::from_secs(at)));
        assert_eq!(admitted, [true, true, true, false, false, true, false, true, true, true, false]);
    }

    #[test]
    fn callers_who_have_left_are_forgotten() {
        let (mut tabs, start) = (Tabs::default(), Instant::now());
        for client in 0..10_000 {
            run(&mut tabs, client, start + Duration::from_secs(client.into()));
        }
        assert!(tabs.tabs.len() <= FEW_TABS + 1);
    }
}
