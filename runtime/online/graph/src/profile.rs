//! Charges what a run costs to the places in the source that caused it.
//!
//! Bytes and preprocessing of a batch are split by the members' lengths. Operations overlap in time, so rounds go to
//! those on the window's longest chain, which are the ones that would have to change to save any.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::pin::pin;

use mpcc_protocol::Session;

use crate::op::Pending;
use crate::schedule::Window;

/// Costs by site.
#[derive(Default)]
pub struct Profile {
    costs: RefCell<BTreeMap<u32, Cost>>,
}

/// What one site costs.
#[derive(Clone, Default)]
pub struct Cost {
    pub rounds: u64,
    /// Summed over all parties.
    pub bytes: f64,
    /// Preprocessing, by the names that users are told.
    pub material: BTreeMap<&'static str, f64>,
    /// What a dealer sends for the preprocessing.
    pub dealer_bytes: f64,
}

impl Profile {
    pub fn into_costs(self) -> BTreeMap<u32, Cost> {
        self.costs.into_inner()
    }
}

/// A session, and the profile to charge if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Meter<'a> {
    pub session: &'a Session,
    pub profile: Option<&'a Profile>,
}

impl Meter<'_> {
    pub fn sites(self, members: &[Pending]) -> Vec<(u32, usize)> {
        members.iter().take_while(|_| self.profile.is_some()).map(|member| (member.site, member.result.len())).collect()
    }

    /// Splits what has been used since the last charge among sites, by their weights.
    pub fn charge(self, sites: impl IntoIterator<Item = (u32, usize)>) {
        let Some(Profile { costs }) = self.profile else { return };
        let usage = self.session.take_usage();
        if usage.bytes == 0 && usage.preprocessing.amounts.is_empty() {
            return;
        }
        let mut weights = BTreeMap::<u32, f64>::new();
        sites.into_iter().for_each(|(site, weight)| *weights.entry(site).or_default() += weight as f64);
        let (total, mut costs) = (weights.values().sum::<f64>(), costs.borrow_mut());
        for (site, weight) in weights {
            let (cost, part) = (costs.entry(site).or_default(), |amount: u64| amount as f64 * weight / total);
            cost.bytes += part(usage.bytes);
            cost.dealer_bytes += part(usage.preprocessing.dealer_bytes);
            for (name, &amount) in &usage.preprocessing.amounts {
                *cost.material.entry(name).or_default() += part(amount);
            }
        }
    }

    /// Charges each step of an operation.
    pub async fn wrap<T>(self, sites: Vec<(u32, usize)>, operation: impl Future<Output = T>) -> T {
        let mut operation = pin!(operation);
        poll_fn(|context| {
            let progress = operation.as_mut().poll(context);
            self.charge(sites.iter().copied());
            progress
        })
        .await
    }

    pub fn charge_rounds(self, site: u32, rounds: u64) {
        if let Some(Profile { costs }) = self.profile.filter(|_| rounds > 0) {
            costs.borrow_mut().entry(site).or_default().rounds += rounds;
        }
    }

    pub fn charge_longest_chain(self, window: &Window) {
        if self.profile.is_none() {
            return;
        }
        let operations = window.levels.iter().flat_map(|level| &level.pending);
        let operations = operations.map(|pending| (&pending.result, pending.site, &pending.operands[..]));
        let inputs = window.tapes.iter().map(|tape| (&tape.result, tape.sites[0].0, &[][..]));
        let makers: HashMap<_, _> = inputs.chain(operations).map(|maker| (maker.0.serial(), maker)).collect();
        let mut latest = makers.values().map(|maker| maker.0).max_by_key(|node| (node.level(), node.serial()));
        while let Some((result, site, operands)) = latest.and_then(|node| makers.get(&node.serial())) {
            latest = operands.iter().max_by_key(|operand| operand.level());
            self.charge_rounds(*site, (result.level() - latest.map_or(0, |operand| operand.level())).into());
        }
    }
}
