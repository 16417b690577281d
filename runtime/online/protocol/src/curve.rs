//! Protocols on shared scalars and points.

use std::ops::Range;

use ark_ff::PrimeField;
use mpcc_algebra::curve::{Fr, G1Projective, Point, Scalar};
use mpcc_algebra::shares::{Bits, Shares, SharesRef, blocks, zip_broadcast};
use mpcc_circuits::Circuit;
use mpcc_preprocessing::{Lot, MaskKind, Stock};

use crate::arithmetic::{Out, split, subtract_from};
use crate::binary::LANES;
use crate::domain::opening;
use crate::masked::PIECE;
use crate::tasks::together;
use crate::vector::decode;
use crate::wires::Wires;
use crate::{BitOperand, Domain, Result, Session, Settled, Vector, Vectors};

/// The 64-bit limbs of a scalar.
pub const LIMBS: usize = 4;

impl Session {
    /// Takes in `len` of `owner`'s values, in one exchange; the other parties' `values` are ignored.
    ///
    /// The owner publishes x − rG for a scalar r that it alone knows.
    pub async fn input_vectors<V: Vector>(&self, owner: usize, values: &[V::Plain], len: usize) -> Result<Shares<V>> {
        let mut shares = self.owned_vectors::<V>(owner, len)?;
        let mut message = match self.plays(owner) {
            true => Vectors::default().encode(&zip_broadcast(values, &shares.values, |x, mask| V::from(x) - mask)),
            false => vec![0; len * size_of::<V::Plain>()],
        };
        self.broadcast_input(owner, &mut message).await?;
        let (local, differences) = (&self.local, decode::<V>(self.seat(owner), &message, &self.local)?);
        let add = |out: Out<V>| Vectors::<V>::add_public(local, out.values, out.macs, &differences[out.range]);
        self.tiles.each(split(&mut shares, V::BLOCK).collect(), add);
        Ok(shares)
    }

    /// Opens values to one party, under a mask that it alone knows. The others get `None`.
    pub fn reveal_vectors_to<V: Vector>(
        &self,
        settled: Settled,
        party: usize,
        shares: SharesRef<V>,
    ) -> Result<Option<Vec<V::Plain>>> {
        let mask = self.owned_vectors::<V>(party, shares.len())?;
        let opened = self.reveal(settled, Vectors::<V>::default(), shares.zip(mask.borrow(), |x, r| x + r).borrow())?;
        Ok(self.plays(party).then(|| V::flatten(&zip_broadcast(&opened, &mask.values, |sum, r| V::from(sum) - r))))
    }

    /// Shares of fresh uniform values; `owner`'s shares are the values.
    fn owned_vectors<V: Vector>(&self, owner: usize, len: usize) -> Result<Shares<V>> {
        let mask = self.supply.borrow_mut().mask(MaskKind::Field { owner }, len)?.whole();
        let (local, held, mut shares) = (&self.local, self.plays(owner), Shares::zeros(len));
        let lots = self.take_all(self.order_macs(&mask, blocks(len, PIECE))?);
        let pieces = lots.zip(split(&mut shares, PIECE)).map(|(lot, out)| Ok((lot?.1, out)));
        let expand = |(macs, out): (Lot, Out<V>)| {
            out.macs.copy_from_slice(&V::embed(&macs.macs(0)));
            if held {
                out.values.copy_from_slice(&V::embed(&mask.read(&local.secrets, out.range)));
            }
        };
        self.tiles.stream(PIECE, pieces, expand, |()| Ok(()))?;
        Ok(shares)
    }

    /// Each shared point times its shared scalar, in one exchange.
    ///
    /// With d = k − a and E = P − bG opened, kP = cG + d[P] + [a]E.
    pub async fn multiply_points(
        &self,
        points: SharesRef<'_, G1Projective>,
        scalars: SharesRef<'_, Fr>,
    ) -> Result<Shares<G1Projective>> {
        let triples = self.stock(Stock::FieldTriple, points.len())?;
        let (a, in_group) = (triples.shares::<Fr>(0), |part| triples.shares(part).borrow().map(G1Projective::embed));
        let (masked_scalars, masked_points) = (subtract_from(scalars, a.clone()), subtract_from(points, in_group(1)));
        let (d, e) = together(self.open_all(masked_scalars.borrow()), self.open_all(masked_points.borrow())).await?;
        let (d, e): (Vec<Fr>, Vec<Point>) = (d.into_iter().map(Fr::from).collect(), e);
        let mut product = in_group(2);
        product.add_at(0, points.map(|shares| G1Projective::scale(&G1Projective::flatten(shares), &d)).borrow());
        product.add_at(0, a.borrow().map(|shares| G1Projective::scale(&e, shares)).borrow());
        Ok(product)
    }

    /// The inverses of scalars that are not zero, in [`INVERSE_ROUNDS`] exchanges (Bar-Ilan and Beaver, PODC 1989).
    ///
    /// For a random r, xr is opened, and 1/x = r / xr. That product is uniform only if x is not zero, which a cheater
    /// could arrange by tampering with an earlier opening; so everything is checked first.
    pub async fn invert(&self, x: SharesRef<'_, Fr>) -> Result<Shares<Fr>> {
        let (domain, random) = (Vectors::<Fr>::default(), self.random::<Fr>(Stock::FieldRandom, x.len())?);
        let product = self.then_check(self.multiply(domain, x, random.borrow())).await?;
        let mut inverses: Vec<Fr> = self.open_all(product.borrow()).await?.into_iter().map(Fr::from).collect();
        ark_ff::batch_inversion(&mut inverses);
        Ok(random.borrow().map(|shares| zip_broadcast(shares, &inverses, |share, inverse| share * inverse)))
    }

    /// For each scalar, [`LIMBS`] bits that are all set exactly if it is zero: one exchange, then those of `equal`,
    /// the circuit that compares a public limb with a shared one.
    ///
    /// c = x + r is opened for an r whose bits are shared too, and x is zero if c and r agree in every limb.
    pub async fn zero_limbs(&self, equal: &Circuit, x: SharesRef<'_, Fr>) -> Result<Bits> {
        let domain = Vectors::<Fr>::default();
        let supply = |range: Range<usize>| Ok((self.stock(Stock::FieldEdaBit, range.len())?, range));
        let mask = |(edabits, range): (Lot, _)| {
            let masked = x.slice(range).zip(edabits.shares(1).borrow(), |x, r| x + r);
            (edabits, [opening(domain, masked)])
        };
        let load = |edabits: Lot, [opened]: [Vec<Scalar>; 1]| {
            let limbs: Vec<u64> = opened.into_iter().flat_map(|sum| Fr::from(sum).into_bigint().0).collect();
            Wires::load(equal, &[BitOperand::Public(&limbs), BitOperand::Secret(&edabits.bits(0, 64))], 0..limbs.len())
        };
        let loaded = self.open(domain, blocks(x.len(), LANES / LIMBS).map(supply), mask, load).await?;
        let Bits { values, macs, .. } = self.run_layers(equal, loaded).await?;
        let word = |limbs: &[u64]| limbs.iter().rev().fold(0, |word, bit| word << 1 | bit);
        Ok(Bits { width: LIMBS as u8, values: values.chunks(LIMBS).map(word).collect(), macs })
    }

    /// Opens values whose shares are uniform.
    async fn open_all<V: Vector>(&self, shares: SharesRef<'_, V>) -> Result<Vec<V::Plain>> {
        let domain = Vectors::<V>::default();
        let send = |range| ((), [opening(domain, shares.slice(range).map(<[V]>::to_vec))]);
        Ok(self.open(domain, blocks(shares.len(), V::BLOCK).map(Ok), send, |(), [opened]| opened).await?.concat())
    }
}

/// A product, the rest of a check, and an opening.
pub const INVERSE_ROUNDS: usize = crate::check::CHECK_ROUNDS + 1;
