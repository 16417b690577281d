//! One party's state. The protocols are its methods, and all parties call the same ones in the same order.

use std::collections::HashMap;
use std::sync::Arc;

use ark_ff::PrimeField;
use mpcc_preprocessing::Secrets;
use zeroize::Zeroizing;

use crate::element::{Binary, Bit, Share, bit_at};
use crate::key::Key;
use crate::network::Network;
use crate::{Result, base};

/// What a [`Key`] is for: the MACs of a domain, or OTs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Ring,
    Field,
    Bits,
    Transfers,
}

pub struct Party {
    pub net: Network,
    pub secrets: Arc<Secrets>,
    pub keys: HashMap<Purpose, Arc<Key>>,
    /// Checked, and not yet used.
    pub and_triples: Vec<[Bit; 3]>,
    /// A residue for each bit that has been opened since the last check.
    pub opened_bits: Vec<Binary>,
    base: base::Protocol,
    serials: u64,
}

impl Party {
    pub fn connect(mut net: Network, base: base::Protocol) -> Result<Self> {
        net.greet().inspect_err(|error| net.channel.abort(error.status()))?;
        let secrets = Arc::new(Secrets::new(&Zeroizing::new(net.random.bytes()), net.run));
        let (keys, and_triples, opened_bits) = Default::default();
        Ok(Self { net, secrets, keys, and_triples, opened_bits, base, serials: 0 })
    }

    /// A key is set up when it is first needed.
    pub fn key(&mut self, purpose: Purpose) -> Result<Arc<Key>> {
        if let Some(key) = self.keys.get(&purpose) {
            return Ok(key.clone());
        }
        let keys = &self.secrets.keys;
        let (words, bits) = match purpose {
            Purpose::Ring => (vec![keys.ring], 64),
            Purpose::Field => (keys.field.into_bigint().0.to_vec(), 254),
            Purpose::Bits => (vec![keys.bits], 64),
            Purpose::Transfers => (self.net.random.words(2), 128),
        };
        let words = Zeroizing::new(words);
        let bits = Zeroizing::new((0..bits).map(|index| bit_at(&words, index)).collect());
        let key = Arc::new(Key::set_up(&mut self.net, self.base, bits)?);
        self.keys.insert(purpose, key.clone());
        Ok(key)
    }

    /// A number that is never given twice, for a stream of the keys' seeds or a tweak.
    pub fn serial(&mut self) -> u64 {
        self.serials += 1;
        self.serials
    }

    /// This party's share of the public value 1, under its share of a MAC key.
    pub fn one<E: From<u64>>(&self, key: E) -> Share<E> {
        Share { value: u64::from(self.net.party == 0).into(), mac: key }
    }

    /// Makes `count` items in even batches, of at most `most` with one peer and fewer with more, to bound the memory.
    pub fn in_batches<T>(
        &mut self,
        count: usize,
        most: usize,
        mut make: impl FnMut(&mut Self, usize) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let (most, mut items) = (most.div_ceil(self.net.parties() - 1), Vec::with_capacity(count));
        while items.len() < count {
            let missing = count - items.len();
            items.extend(make(self, missing.div_ceil(missing.div_ceil(most)))?);
        }
        Ok(items)
    }
}
