//! Protocols on shared scalars and points.

use std::ops::Range;

use ark_ff::PrimeField;
use mpcc_algebra::curve::{Fr, Scalar};
use mpcc_algebra::shares::{Bits, Shares, SharesRef, blocks, zip_broadcast};
use mpcc_circuits::{Circuit, Function, Signature};
use mpcc_preprocessing::kinds::edabit::WithBits;
use mpcc_preprocessing::kinds::{FieldEdaBit, FieldRandom, FieldTriple};
use mpcc_preprocessing::{Lot, MaskKind, Part};

use crate::arithmetic::{Out, split, subtract_from};
use crate::binary::LANES;
use crate::domain::opening;
use crate::joint::{Joint, Operands, Outcome};
use crate::masked::PIECE;
use crate::tasks::together;
use crate::vector::decode;
use crate::wires::Wires;
use crate::{BitOperand, Domain, InSpace, Result, Session, Settled, Space, Vector, Vectors, in_space};

/// The 64-bit limbs of a scalar.
const LIMBS: usize = 4;

impl Settled<'_> {
    /// Opens values to one party, under a mask that it alone knows. The others get `None`.
    pub fn reveal_vectors_to<V: Vector>(self, party: usize, shares: SharesRef<V>) -> Result<Option<Vec<V::Plain>>> {
        let session = self.0;
        let mask = session.owned_vectors::<V>(party, shares.len())?;
        let opened = self.reveal(Vectors::<V>::default(), shares.zip(mask.borrow(), |x, r| x + r).borrow())?;
        Ok(session.plays(party).then(|| V::flatten(&zip_broadcast(&opened, &mask.values, |sum, r| V::from(sum) - r))))
    }
}

impl Session {
    /// Takes in `len` of `owner`'s values, in one exchange; the other parties' `values` are ignored.
    ///
    /// The owner publishes x − rG for a scalar r that it alone knows.
    async fn input_vectors<V: Vector>(&self, owner: usize, values: &[V::Plain], len: usize) -> Result<Shares<V>> {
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

    /// Shares of fresh uniform values; `owner`'s shares are the values.
    fn owned_vectors<V: Vector>(&self, owner: usize, len: usize) -> Result<Shares<V>> {
        let mask = self.supply.borrow_mut().mask(MaskKind::Field { owner }, len)?.whole();
        let (local, held, mut shares) = (&self.local, self.plays(owner), Shares::zeros(len));
        let lots = self.take_all(self.order_macs(&mask, blocks(len, PIECE))?);
        let pieces = lots.zip(split(&mut shares, PIECE)).map(|(lot, out)| Ok((lot?.1, out)));
        let expand = |(macs, out): (Lot, Out<V>)| {
            out.macs.copy_from_slice(&V::embed(&macs.layout().mask_macs().read()));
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
    async fn multiply_points<V: Vector>(
        &self,
        points: SharesRef<'_, V>,
        scalars: SharesRef<'_, Fr>,
    ) -> Result<Shares<V>> {
        let triples = self.stock(FieldTriple, points.len())?;
        let (a, in_group) = (triples.a.shares(), |part: Part<Fr>| part.shares().borrow().map(V::embed));
        let (masked_scalars, masked_points) =
            (subtract_from(scalars, a.clone()), subtract_from(points, in_group(triples.b)));
        let (d, e) = together(self.open_all(masked_scalars.borrow()), self.open_all(masked_points.borrow())).await?;
        let (d, e): (Vec<Fr>, Vec<V::Plain>) = (d.into_iter().map(Fr::from).collect(), e);
        let mut product = in_group(triples.c);
        product.add_at(0, points.map(|shares| V::scale(&V::flatten(shares), &d)).borrow());
        product.add_at(0, a.borrow().map(|shares| V::scale(&e, shares)).borrow());
        Ok(product)
    }

    /// The inverses of scalars that are not zero (Bar-Ilan and Beaver, PODC 1989).
    ///
    /// For a random r, xr is opened, and 1/x = r / xr. That product is uniform only if x is not zero, which a cheater
    /// could arrange by tampering with an earlier opening; so everything is checked first.
    async fn invert(&self, x: SharesRef<'_, Fr>) -> Result<Shares<Fr>> {
        let (domain, random) = (Vectors::<Fr>::default(), self.random::<Fr>(FieldRandom, x.len())?);
        let product = self.then_check(self.multiply(domain, x, random.borrow())).await?;
        let mut inverses: Vec<Fr> = self.open_all(product.borrow()).await?.into_iter().map(Fr::from).collect();
        ark_ff::batch_inversion(&mut inverses);
        Ok(random.borrow().map(|shares| zip_broadcast(shares, &inverses, |share, inverse| share * inverse)))
    }

    /// For each scalar, [`LIMBS`] bits that are all set exactly if it is zero: one exchange, then those of `equal`,
    /// the circuit that compares a public limb with a shared one.
    ///
    /// c = x + r is opened for an r whose bits are shared too, and x is zero if c and r agree in every limb.
    async fn zero_limbs(&self, equal: &Circuit, x: SharesRef<'_, Fr>) -> Result<Bits> {
        let domain = Vectors::<Fr>::default();
        let supply = |range: Range<usize>| Ok((self.stock(FieldEdaBit, range.len())?, range));
        let mask = |(edabits, range): (WithBits<Fr>, _)| {
            let masked = x.slice(range).zip(edabits.value.shares().borrow(), |x, r| x + r);
            (edabits, [opening(domain, masked)])
        };
        let load = |edabits: WithBits<Fr>, [opened]: [Vec<Scalar>; 1]| {
            let limbs: Vec<u64> = opened.into_iter().flat_map(|sum| Fr::from(sum).into_bigint().0).collect();
            Wires::load(
                equal,
                &[BitOperand::Public(&limbs), BitOperand::Secret(&edabits.bits.shares())],
                0..limbs.len(),
            )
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

/// The values of one party.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InputVectors {
    pub space: Space,
    pub owner: usize,
}

impl Joint for InputVectors {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let (words, len) = (operands.own(), operands.elements());
        let shares = in_space!(self.space, V => V::wrap(session.input_vectors(self.owner, bytemuck::cast_slice(&words), len).await?));
        Ok(Outcome::Vectors(shares))
    }
}

/// Shared values times shared scalars.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MultiplyVectors(pub Space);

impl Joint for MultiplyVectors {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let scalars = operands.vectors::<Fr>(1);
        Ok(Outcome::Vectors(match self.0 {
            Space::Scalars => Fr::wrap(
                session.multiply(Vectors::<Fr>::default(), operands.vectors(0).borrow(), scalars.borrow()).await?,
            ),
            group => {
                in_space!(group, V => V::wrap(session.multiply_points(operands.vectors(0).borrow(), scalars.borrow()).await?))
            }
        }))
    }
}

/// The inverses of scalars that are not zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Invert;

impl Joint for Invert {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        Ok(Outcome::Vectors(Fr::wrap(session.invert(operands.vectors(0).borrow()).await?)))
    }
}

/// Bits that are all set if a scalar is zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ZeroLimbs;

impl Joint for ZeroLimbs {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let equal = session.circuit(Signature::masked(Function::Equal, 64));
        session.zero_limbs(&equal, operands.vectors(0).borrow()).await.map(Outcome::Bits)
    }
}
