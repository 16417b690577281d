//! Points as (X : Y : Z), with the complete formulas of Renes, Costello and Batina for y² = x³ + 1 ("Complete addition
//! formulas for prime order elliptic curves", ePrint 2015/1060, algorithms 7 and 9).
//!
//! The formulas are homogeneous, so the factor that [`Lanes::mul`] leaves in a product scales X, Y and Z alike.

use crate::curve::{Fq, Point};
use ark_ff::{AdditiveGroup, BigInteger, BitIteratorBE, Field, PrimeField};

use super::Lanes;

#[derive(Clone, Copy)]
pub(super) struct Projective<F> {
    x: F,
    y: F,
    z: F,
}

/// The multiples 0 to 15 of the point in each lane.
pub(super) struct Table<F>(Vec<Projective<F>>);

impl<F: Lanes> Projective<F> {
    pub(super) fn identity() -> Self {
        Self { x: constant(Fq::ZERO), y: constant(Fq::ONE), z: constant(Fq::ZERO) }
    }

    /// None of the points may be the identity.
    pub(super) fn load(points: &[Point; 8]) -> Self {
        Self { x: F::load(points.map(|point| point.x)), y: F::load(points.map(|point| point.y)), z: constant(Fq::ONE) }
    }

    pub(super) fn add(&self, other: &Self) -> Self {
        F::enter(
            #[inline(always)]
            || {
                let (Self { x: x1, y: y1, z: z1 }, Self { x: x2, y: y2, z: z2 }) = (self, other);
                let (xx, yy, zz) = (x1.mul(x2), y1.mul(y2), z1.mul(z2));
                let xy = x1.add(y1).mul(&x2.add(y2)).sub(&xx).sub(&yy);
                let yz = y1.add(z1).mul(&y2.add(z2)).sub(&yy).sub(&zz);
                let xz = triple(&x1.add(z1).mul(&x2.add(z2)).sub(&xx).sub(&zz));
                let (xx, plus, minus) = (triple(&xx), yy.add(&triple(&zz)), yy.sub(&triple(&zz)));
                Self {
                    x: xy.mul(&minus).sub(&yz.mul(&xz)),
                    y: plus.mul(&minus).add(&xx.mul(&xz)),
                    z: yz.mul(&plus).add(&xx.mul(&xy)),
                }
            },
        )
    }

    pub(super) fn times_16(&self) -> Self {
        self.double().double().double().double()
    }

    fn double(&self) -> Self {
        F::enter(
            #[inline(always)]
            || {
                let Self { x, y, z } = self;
                let (yy, zz) = (y.mul(y), triple(&z.mul(z)));
                let (minus, eight_yy) = (yy.sub(&triple(&zz)), twice(&twice(&twice(&yy))));
                Self {
                    x: twice(&minus.mul(&x.mul(y))),
                    y: minus.mul(&yy.add(&zz)).add(&eight_yy.mul(&zz)),
                    z: eight_yy.mul(&y.mul(z)),
                }
            },
        )
    }

    /// The affine points of all lanes, for one inversion. None may be the identity.
    ///
    /// If products are divided by R, the inverses come out as R²/Z. Multiplying by arkworks' 1 as well as by X then
    /// leaves X/Z in arkworks' form, whatever R is.
    pub(super) fn normalize(vectors: &[Self]) -> Vec<Point> {
        let mut products = vec![constant::<F>(Fq::ONE)];
        for vector in vectors {
            products.push(vector.z.mul(&products[products.len() - 1]));
        }
        let mut inverse = invert(&products[vectors.len()]).mul(&constant(Fq::ONE));
        let mut points = vec![Point::IDENTITY; vectors.len() * F::COUNT];
        for ((vector, earlier), points) in vectors.iter().zip(&products).zip(points.chunks_mut(F::COUNT)).rev() {
            let scale = inverse.mul(earlier);
            inverse = inverse.mul(&vector.z);
            let (x, y) = (vector.x.mul(&scale).store(), vector.y.mul(&scale).store());
            points.iter_mut().zip(x.into_iter().zip(y)).for_each(|(point, (x, y))| *point = Point { x, y });
        }
        points
    }
}

impl<F: Lanes> Table<F> {
    pub(super) fn new(point: Projective<F>) -> Self {
        let mut multiples = vec![Projective::identity(), point];
        for n in 2..16 {
            multiples.push(if n % 2 == 0 { multiples[n / 2].double() } else { multiples[n - 1].add(&point) });
        }
        Self(multiples)
    }

    /// In each lane, the multiple that the low four bits of `digit(lane)` name. It reads all multiples.
    pub(super) fn pick(&self, digit: impl Fn(usize) -> u8) -> Projective<F> {
        let digits: [u8; 8] = std::array::from_fn(digit);
        let planes = [0, 1, 2, 3].map(|bit| (0..8).fold(0, |plane, lane| plane | (digits[lane] >> bit & 1) << lane));
        F::enter(
            #[inline(always)]
            || {
                let mut picked = self.0[0];
                for (n, Projective { x, y, z }) in self.0.iter().enumerate().skip(1) {
                    let mask =
                        (0..4).fold(!0, |mask, bit| mask & if n >> bit & 1 == 1 { planes[bit] } else { !planes[bit] });
                    picked = Projective {
                        x: picked.x.blend(mask, x),
                        y: picked.y.blend(mask, y),
                        z: picked.z.blend(mask, z),
                    };
                }
                picked
            },
        )
    }
}

/// By Fermat's theorem; the exponent is public.
fn invert<F: Lanes>(value: &F) -> F {
    let mut exponent = Fq::MODULUS;
    exponent.sub_with_borrow(&2_u64.into());
    BitIteratorBE::without_leading_zeros(exponent).skip(1).fold(*value, |power, bit| {
        let square = power.mul(&power);
        if bit { square.mul(value) } else { square }
    })
}

fn constant<F: Lanes>(value: Fq) -> F {
    F::load([value.0.0; 8])
}

#[inline(always)]
fn twice<F: Lanes>(value: &F) -> F {
    value.add(value)
}

#[inline(always)]
fn triple<F: Lanes>(value: &F) -> F {
    value.add(value).add(value)
}
