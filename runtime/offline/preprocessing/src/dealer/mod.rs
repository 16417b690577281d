//! Preprocessing from a trusted dealer.
//!
//! The dealer gives each party a seed, from which the party expands its shares of everything. For each request one party,
//! in turn, is sent corrections that stand in for its shares of whatever is not free. The dealer answers a request only
//! once every party has made it, so no coalition can ask about another party's masks. It sees no online message.

mod client;
mod deal;
mod server;

pub use client::DealerSource;
pub use server::serve;

/// Preprocessing from a dealer on another thread, for a process that plays every party.
pub fn for_rehearsal() -> Result<DealerSource, crate::Error> {
    let (own, dealers) = mpcc_net::pair();
    // If the dealer fails, it says so on its link.
    std::thread::spawn(move || serve(vec![dealers]));
    DealerSource::connect(own, 0, 1)
}

/// The longest encoding of a request.
const MAX_REQUEST: usize = 4096;

/// The party that receives the corrections for the request with this number.
fn corrected_party(number: u64, parties: usize) -> usize {
    (number % parties as u64) as usize
}
