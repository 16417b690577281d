//! Runs the operations on scalars and points.

use mpcc_algebra::curve::{Fr, G1Projective, Point, Scalar};
use mpcc_algebra::shares::{Shares, SharesRef, View};
use mpcc_preprocessing::Stock;
use mpcc_protocol::{Domain, Result, Session, Vector, Vectors};

use crate::joint::{bits, deal, deal_bits, total};
use crate::node::Data;
use crate::op::Pending;
use crate::schedule::{Circuits, limb_signature};

/// Whether something is made of scalars or of points.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Scalars,
    Points,
}

/// A [`LocalOp`](crate::LocalOp) whose result is in a [`Space`]. A public operand is its words in C's memory.
#[derive(Hash)]
pub enum CurveLocal {
    /// Public values as shares.
    Share,
    /// Shares plus shares or public values.
    Add,
    /// Shares minus shares.
    Subtract,
    /// Values times scalars, of which one side is public.
    Scale,
    /// The sum of those products.
    Combine,
    Sum,
    View(View),
    Concat,
    Random,
}

/// A [`JointOp`](crate::JointOp) on scalars or points.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CurveJoint {
    /// That party's values.
    Input(Space, usize),
    /// Shared values times shared scalars.
    Multiply(Space),
    /// The inverses of scalars that are not zero.
    Invert,
    /// Bits that are all set if a scalar is zero.
    ZeroLimbs,
    /// The scalars that that many bits spell.
    Compose(u8),
}

impl Space {
    /// The 64-bit words of an element in C's memory.
    pub fn words(self) -> usize {
        match self {
            Self::Scalars => size_of::<Scalar>() / 8,
            Self::Points => size_of::<Point>() / 8,
        }
    }
}

impl CurveLocal {
    pub(crate) fn run(&self, session: &Session, space: Space, pending: &Pending) -> Result<Data> {
        Ok(match space {
            Space::Scalars => Data::vectors(self.run_on::<Fr>(session, pending)?),
            Space::Points => Data::vectors(self.run_on::<G1Projective>(session, pending)?),
        })
    }

    fn run_on<V: Vector>(&self, session: &Session, pending: &Pending) -> Result<Shares<V>> {
        let (operands, len, local) = (&pending.operands[..], pending.result.len(), session.local());
        let products = |of: fn(&[V::Plain], &[Fr]) -> Vec<V>| match operands[0].words() {
            Some(values) => operands[1].vectors().map(|scalars| of(bytemuck::cast_slice(values), scalars)),
            None => {
                let scalars: &[Scalar] = bytemuck::cast_slice(operands[1].public_words());
                let scalars: Vec<Fr> = scalars.iter().map(|&scalar| scalar.into()).collect();
                operands[0].vectors().map(|values| of(&V::flatten(values), &scalars))
            }
        };
        Ok(match self {
            Self::Share => local.share::<Vectors<V>>(bytemuck::cast_slice(operands[0].public_words())),
            Self::Add => match operands[1].words() {
                None => operands[0].vectors().zip(operands[1].vectors(), |a: V, b| a + b),
                Some(terms) => {
                    let mut sum = Shares::with_capacity(len);
                    sum.append(operands[0].vectors(), len);
                    Vectors::<V>::add_public(local, &mut sum.values, &mut sum.macs, bytemuck::cast_slice(terms));
                    sum
                }
            },
            Self::Subtract => operands[0].vectors().zip(operands[1].vectors(), |a: V, b| a - b),
            Self::Scale => products(V::scale),
            Self::Combine => products(|values, scalars| vec![V::combine(values, scalars)]),
            Self::Sum => operands[0].vectors().sum_rows(len),
            Self::View(view) => operands[0].vectors().gather(view),
            Self::Concat => {
                let mut all = Shares::with_capacity(len);
                operands.iter().for_each(|part| all.append(part.vectors(), part.len()));
                all
            }
            Self::Random => session.random(Stock::FieldRandom, len)?.borrow().map(V::embed),
        })
    }
}

impl CurveJoint {
    pub(crate) async fn run(self, session: &Session, circuits: &Circuits, members: &[Pending]) -> Result<()> {
        let scalars = |index| joined::<Fr>(members, index);
        match self {
            Self::Input(Space::Scalars, owner) => deal_vectors(members, input::<Fr>(session, owner, members).await?),
            Self::Input(Space::Points, owner) => {
                deal_vectors(members, input::<G1Projective>(session, owner, members).await?)
            }
            Self::Multiply(Space::Scalars) => {
                let product =
                    session.multiply(Vectors::<Fr>::default(), scalars(0).borrow(), scalars(1).borrow()).await;
                deal_vectors(members, product?);
            }
            Self::Multiply(Space::Points) => {
                deal_vectors(members, session.multiply_points(joined(members, 0).borrow(), scalars(1).borrow()).await?);
            }
            Self::Invert => deal_vectors(members, session.invert(scalars(0).borrow()).await?),
            Self::ZeroLimbs => {
                deal_bits(members, session.zero_limbs(circuits.get(limb_signature()), scalars(0).borrow()).await?)
            }
            Self::Compose(_) => deal_vectors(members, session.compose::<Vectors<Fr>>(&bits(members, 0)).await?),
        }
        Ok(())
    }
}

async fn input<V: Vector>(session: &Session, owner: usize, members: &[Pending]) -> Result<Shares<V>> {
    let words: Vec<u64> = members.iter().flat_map(|member| member.operands[0].own_words()).copied().collect();
    session.input_vectors(owner, bytemuck::cast_slice(&words), total(members)).await
}

fn joined<V: Vector>(members: &[Pending], index: usize) -> Shares<V> {
    let mut all = Shares::with_capacity(total(members));
    members.iter().for_each(|member| all.append(member.operands[index].vectors(), member.result.len()));
    all
}

fn deal_vectors<V: Vector>(members: &[Pending], all: Shares<V>) {
    let part = |all: SharesRef<V>| Data::vectors(all.map(<[V]>::to_vec));
    deal(members, all, Data::vectors, |all, range| part(all.borrow().slice(range)));
}
