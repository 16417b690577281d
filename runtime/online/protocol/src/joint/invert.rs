//! Inverts shared scalars.

use mpcc_algebra::curve::Fr;
use mpcc_algebra::shares::{Shares, SharesRef, zip_broadcast};
use mpcc_preprocessing::kinds::FieldRandom;

use crate::joint::{Joint, Operands, Outcome};
use crate::{InSpace, Result, Session, Vectors};

/// The inverses of scalars that are not zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Invert;

impl Joint for Invert {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        Ok(Outcome::Vectors(Fr::wrap(session.invert(operands.vectors(0).borrow()).await?)))
    }
}

impl Session {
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
}
