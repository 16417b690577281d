//! The other members of a run, and which of them made it fail.
//!
//! The member that we were waiting for may itself have been waiting for a third. So whoever gives up says so on all its
//! links, and then listens for a moment: those who merely gave up as well say that, and the others are the cause.

use std::time::{Duration, Instant};

use mpcc_abi::Status;
use mpcc_net::LinkError;
use mpcc_net::tcp::{Fate, Monitor};

use crate::ending::{Origin, Stop};
use crate::member::Role;
use crate::watch;

/// How long to listen. Those who wait for the same member give up at about the same time.
const HEARING: Duration = Duration::from_secs(2);

/// How long to listen on one link before turning to the next.
const TURN: Duration = Duration::from_millis(2);

/// The links to each other member.
#[derive(Clone, Default)]
pub struct Peers(Vec<(Role, Vec<Monitor>)>);

impl Peers {
    pub fn add(&mut self, role: Role, lanes: Vec<Monitor>) {
        self.0.extend((!lanes.is_empty()).then_some((role, lanes)));
    }

    pub fn monitors(&self) -> impl Iterator<Item = &Monitor> {
        self.0.iter().flat_map(|(_, lanes)| lanes)
    }

    pub fn abort(&self, status: Status) {
        self.monitors().for_each(|monitor| monitor.abort(status));
    }

    /// Tells everyone of a failure, and traces it to its cause. The keys should be wiped by now.
    pub fn explain(&self, status: Status, message: String) -> Stop {
        self.abort(status);
        watch::yield_to_signal();
        let fates: Vec<_> = self.monitors().filter_map(Monitor::fate).collect();
        let origin = if fates.iter().any(|&fate| fate != Fate::Silent) { Origin::Elsewhere } else { Origin::Run };
        let is_unclear = fates.iter().any(|fate| matches!(fate, Fate::Silent | Fate::Followed));
        let cause = is_unclear.then(|| self.hear(status)).flatten();
        Stop::new(status, cause.unwrap_or(message)).during_run(origin)
    }

    /// For `map_err`, where preprocessing fails once all are connected.
    pub fn failed(&self) -> impl FnOnce(mpcc_preprocessing::Error) -> Stop {
        |error| self.explain(error.status(), error.to_string())
    }

    /// What became of those who did not just follow another.
    fn hear(&self, status: Status) -> Option<String> {
        let deadline = Instant::now() + HEARING;
        let awaited: Vec<_> = self.monitors().filter(|monitor| monitor.fate().is_some()).collect();
        loop {
            let listen = |lanes: &[Monitor]| lanes.iter().map(|lane| lane.listen(TURN)).max();
            let mut fates: Vec<_> = self.0.iter().filter_map(|(role, lanes)| Some((role, listen(lanes)?))).collect();
            let has = |wanted| fates.iter().any(|&(_, fate)| fate == wanted);
            let answered = awaited.iter().all(|monitor| monitor.fate() != Some(Fate::Silent));
            if answered && (has(Fate::Lost) || has(Fate::Stopped)) {
                fates.retain(|&(_, fate)| fate != Fate::Silent);
            } else if has(Fate::Silent) && Instant::now() < deadline {
                continue;
            }
            let describe = |(role, fate)| {
                let error = match fate {
                    Fate::Silent => LinkError::TimedOut,
                    Fate::Lost => LinkError::Lost,
                    Fate::Stopped => LinkError::Aborted(status),
                    Fate::Followed => return None,
                };
                Some(format!("{role}: {error}"))
            };
            return fates.into_iter().filter_map(describe).reduce(|list, next| format!("{list}; {next}"));
        }
    }
}
