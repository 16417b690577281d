//! One failure causes others. This picks the one to report.

use std::ffi::CStr;

use mpcc_abi::Status;

use super::children::Exit;
use crate::ending::{Origin, Stop};
use crate::member::Role;

/// The exit status of a run that finished, or the first cause of its failure.
pub fn of(exits: &[Exit], shown: Role) -> Result<u8, Stop> {
    // Among equals the shown party comes first, and the dealer last.
    let mut ranked: Vec<&Exit> = exits.iter().collect();
    ranked.sort_by_key(|exit| (exit.role != shown, exit.role == Role::Dealer));
    let (own, members) = (ranked[0], || ranked.iter().map(|&exit| (exit.role, exit)));
    let stops = members().filter_map(|(role, exit)| Some((role, exit.stop()?)));
    let first = stops.min_by_key(|(_, stop)| stop.origin);

    if let Some((role, stop)) = first.filter(|(_, stop)| stop.origin != Origin::Elsewhere) {
        // A message about a silent peer already begins with that peer's name.
        let named = stop.status != Status::PeerLost as u8;
        return Err(if named { Stop { message: format!("{role}: {stop}"), ..stop.clone() } } else { stop.clone() });
    }
    // The reader of our output has seen enough.
    if own.signal() == Some(libc::SIGPIPE) {
        return Ok(status_of_signal(libc::SIGPIPE));
    }
    if let Some((role, signal)) = members().find_map(|(role, exit)| Some((role, exit.signal()?))) {
        let stop = Stop::new(Status::PeerLost, format!("{role} died by signal {signal} ({})", signal_name(signal)));
        return Err(if role == shown { Stop { status: status_of_signal(signal), ..stop } } else { stop });
    }
    match (first, own.status.code()) {
        (Some((Role::Party(_), stop)), _) => Err(stop.clone()),
        (_, Some(status)) => Ok(status as u8),
        (_, None) => Err(Stop::new(Status::PeerLost, format!("{shown} did not stop"))),
    }
}

fn status_of_signal(signal: i32) -> u8 {
    128 + signal as u8
}

fn signal_name(signal: i32) -> String {
    // SAFETY: `strsignal` gives a string for any number, which lasts until its next call on this thread.
    unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy().into_owned()
}
