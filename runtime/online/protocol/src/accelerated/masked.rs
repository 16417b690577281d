//! Masked integers and their matrix products, on the accelerator.

use std::ops::Range;

use mpcc_algebra::shares::{Dimensions, Ring, Shape, WordVec, Words, blocks, is_narrow, low_bits};
use mpcc_compute::{Product, Resident};
use mpcc_preprocessing::{MaskKind, MaskView, Request, Ticket};

use super::{Accelerated, Kept};
use crate::masked::PIECE;
use crate::product::{pieces, with_dense};
use crate::{Integers, Masked, MaskedView, Result, Side};

type Tickets = Vec<(Range<usize>, Ticket)>;

impl<'a> Accelerated<'a> {
    /// See [`Session::mask`](crate::Session::mask).
    pub async fn mask(self, domain: Integers, x: &Kept) -> Result<Masked> {
        let mask = self.session.supply.borrow_mut().mask(MaskKind::Shared, x.len)?;
        let tickets = self.session.order_macs(&mask.whole(), blocks(x.len, PIECE))?;
        let (masked, mut words) = (x.subtract(&self.mask_shares(&mask.whole(), tickets)?)?, Vec::with_capacity(x.len));
        let note = |values: &[Ring]| words.extend(values.iter().map(|value| value.0 as u64 & low_bits(domain.width)));
        self.open(domain, &[masked], PIECE, note).await?;
        Ok(Masked { difference: WordVec::Wide(words).stored(is_narrow(domain.width)), mask })
    }

    /// See [`Session::order_shares`](crate::Session::order_shares).
    pub fn order_shares(self, of: MaskedView<'a>) -> Result<impl FnOnce() -> Result<Kept> + 'a> {
        let tickets = self.session.order_macs(&of.mask(), blocks(of.view.len(), PIECE))?;
        Ok(move || self.shares(of, &self.difference(of)?, tickets))
    }

    /// See [`Session::order_product`](crate::Session::order_product).
    pub fn order_product(
        self,
        left: MaskedView<'a>,
        right: MaskedView<'a>,
        dimensions: Dimensions,
        width: u8,
    ) -> Result<impl FnOnce() -> Result<Kept> + 'a> {
        let (session, narrow) = (self.session, is_narrow(width));
        let right_tickets = session.order_macs(&right.mask(), dimensions.right_pieces())?;
        let left_tickets = session.order_macs(&left.mask(), dimensions.left_pieces())?;
        let request = Request::Product { left: left.mask(), right: right.mask(), dimensions, narrow };
        let ticket = session.supply.borrow_mut().order(request)?;
        Ok(move || {
            let (d, e, len) = (self.difference(left)?, self.difference(right)?, dimensions.out_len());
            let first = self.times(&self.shares(right, &e, right_tickets)?, Side::Right, &d, dimensions, narrow)?;
            let second =
                self.times(&self.mask_shares(&left.mask(), left_tickets)?, Side::Left, &e, dimensions, narrow)?;
            let lot = session.supply.borrow_mut().take(ticket)?.layout().product();
            first.add(&second)?.add(&self.part(&self.columns(len, std::iter::once(Ok([lot.values, lot.macs])))?, len))
        })
    }

    /// See [`Session::order_public_product`](crate::Session::order_public_product).
    pub fn order_public_product(
        self,
        secret: MaskedView<'a>,
        side: Side,
        public: Words<'a>,
        dimensions: Dimensions,
    ) -> Result<impl FnOnce() -> Result<Kept> + 'a> {
        let tickets = self.session.order_macs(&secret.mask(), pieces(dimensions, side).into_iter())?;
        Ok(move || {
            self.public_product(&self.shares(secret, &self.difference(secret)?, tickets)?, side, public, dimensions)
        })
    }

    /// The product of shares, on `side`, and a public matrix.
    pub fn public_product(self, secret: &Kept, side: Side, public: Words, dimensions: Dimensions) -> Result<Kept> {
        self.times(secret, side, &self.words(public)?, dimensions, matches!(public, Words::Narrow(_)))
    }

    fn times(self, secret: &Kept, side: Side, public: &Resident, dimensions: Dimensions, narrow: bool) -> Result<Kept> {
        let Dimensions { batch, m, k, n } = dimensions;
        let product = Product { batch, shape: Shape { m, k, n }, narrow, words_left: side == Side::Right };
        secret.map(dimensions.out_len(), |shares| {
            let (left, right) = if product.words_left { (public, shares) } else { (shares, public) };
            Ok(self.device.product(left, right, product)?)
        })
    }

    fn difference(self, of: MaskedView) -> Result<Resident> {
        with_dense(&of.masked.difference, of.view, of.masked.difference.is_narrow(), |words| self.words(words))
    }

    fn shares(self, of: MaskedView, difference: &Resident, tickets: Tickets) -> Result<Kept> {
        self.mask_shares(&of.mask(), tickets)?.add_multiple(difference, u64::BITS, &self.one())
    }

    /// The device expands consecutive elements of a mask. Any other view is gathered here.
    fn mask_shares(self, of: &MaskView, tickets: Tickets) -> Result<Kept> {
        let (local, len) = (&self.session.local, of.view.len());
        let values = match of.view.as_range() {
            _ if !of.mask.kind.is_held_by(local.party) => self.device.constant(0),
            Some(range) => self.expand(len, of.mask.size(), of.mask.piece(range))?,
            None => self.load(bytemuck::cast_slice(&of.ring(&local.secrets, 0..len)), size_of::<Ring>())?,
        };
        let lots = self.session.take_all(tickets).map(|taken| Ok([taken?.1.layout().mask_macs()]));
        Ok(Kept { device: self.device, values, macs: self.columns(len, lots)?.remove(0), len })
    }
}
