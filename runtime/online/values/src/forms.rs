//! The forms of a private integer, and how each is derived from another.

use std::cell::{Cell, OnceCell};
use std::rc::{Rc, Weak};

use mpcc_algebra::shares::{Rewiring, View, low_bits};
use mpcc_circuits::{Function, Signature};
use mpcc_graph::{Graph, JointOp, LocalOp, Node, SuppliedOp};

use crate::int::{Inner, Int, Kind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// Ring shares of the value read as unsigned, which hold at any width.
    Exact,
    /// The same for the value read as signed.
    SignedExact,
    /// The top bit, as one shared bit.
    Sign,
    /// A public difference and a mask, for matrix products.
    Masked,
    /// Ring shares whose low bits are the value.
    Ring,
    /// Shared bits, up to the highest that can be set.
    Bits,
}

#[derive(Default)]
pub(crate) struct Forms {
    pub ring: OnceCell<Node>,
    pub bits: OnceCell<Node>,
    pub rare: OnceCell<Box<Rare>>,
}

#[derive(Default)]
pub(crate) struct Rare {
    nodes: [OnceCell<Node>; 4],
    /// Bits of which one is the sign, and which.
    sign_among: OnceCell<(Node, u8)>,
    /// Of a condition: the two sides of its last selection, and the result.
    choice: Cell<[Weak<Inner>; 3]>,
    /// For each form, how many elements views of this value have converted on their own.
    converted: [Cell<usize>; 6],
}

impl Forms {
    fn sign_among(&self) -> Option<&(Node, u8)> {
        self.rare.get()?.sign_among.get()
    }

    fn cell(&self, form: Form) -> &OnceCell<Node> {
        match form {
            Form::Ring => &self.ring,
            Form::Bits => &self.bits,
            _ => &self.rare.get_or_init(Box::default).nodes[form as usize],
        }
    }
}

impl Int {
    /// Whether anything has been computed for this value itself.
    pub(crate) fn has_own_forms(&self) -> bool {
        let Forms { ring, bits, rare } = &self.0.forms;
        ring.get().is_some() || bits.get().is_some() || rare.get().is_some()
    }

    /// Whether ring shares can be had without an exchange.
    pub(crate) fn has_ring(&self) -> bool {
        self.0.forms.ring.get().is_some()
            || match &self.0.kind {
                Kind::Word(_) | Kind::Words(_) | Kind::Input { .. } => true,
                Kind::View { parent: source, .. } | Kind::Shifted { source, .. } => source.has_ring(),
                Kind::Computed | Kind::Extended { .. } | Kind::Real(_) => false,
            }
    }

    /// Whether shared bits can be had without going through ring shares.
    pub(crate) fn has_bits(&self) -> bool {
        self.0.forms.bits.get().is_some()
            || match &self.0.kind {
                Kind::Word(_) | Kind::Words(_) | Kind::Real(_) => true,
                Kind::View { parent: source, .. } | Kind::Extended { source, .. } | Kind::Shifted { source, .. } => {
                    source.has_bits()
                }
                Kind::Computed | Kind::Input { .. } => false,
            }
    }

    /// Whether the top bit can be had without an exchange.
    fn has_sign(&self) -> bool {
        !self.may_be_negative()
            || self.has_bits()
            || self
                .0
                .forms
                .rare
                .get()
                .is_some_and(|rare| rare.nodes[Form::Sign as usize].get().is_some() || rare.sign_among.get().is_some())
            || matches!(&self.0.kind, Kind::View { parent, .. } if parent.has_sign())
    }

    /// Whether the sign takes a test, and no other value's test could give it.
    pub(crate) fn lacks_own_sign(&self) -> bool {
        matches!(self.0.kind, Kind::Computed | Kind::Input { .. }) && !self.has_sign()
    }

    pub(crate) fn note_choice(&self, values: [&Self; 3]) {
        self.0.forms.rare.get_or_init(Box::default).choice.set(values.map(|value| Rc::downgrade(&value.0)));
    }

    /// `self ? yes : no`, if that was this condition's last selection and its result still exists.
    pub(crate) fn last_choice(&self, yes: &Self, no: &Self) -> Option<Self> {
        let [first, second, chosen] = self.0.forms.rare.get()?.choice.take().map(|value| value.upgrade().map(Self));
        chosen.filter(|_| first.is_some_and(|it| it.is(yes)) && second.is_some_and(|it| it.is(no)))
    }

    pub(crate) fn note_sign(&self, bits: &Node, index: u8) {
        self.0.forms.rare.get_or_init(Box::default).sign_among.get_or_init(|| (bits.clone(), index));
    }

    /// Notes this value's sign as a function of the signs of others, if those are at hand.
    pub(crate) fn with_sign_from(
        self,
        graph: &mut Graph,
        sources: &[Self],
        of: impl FnOnce(&mut Graph, &[Self]) -> Self,
    ) -> Self {
        if self.width() > 1
            && self.may_be_negative()
            && sources.iter().all(Self::has_sign)
            && !sources.iter().all(Self::is_public)
        {
            let signs: Vec<Self> = sources.iter().map(|source| source.sign(graph)).collect();
            let sign = of(graph, &signs).broadcast(graph, self.len()).form(graph, Form::Bits);
            self.0.forms.cell(Form::Sign).get_or_init(|| sign);
        }
        self
    }

    /// Public words as they are, or else that form.
    pub(crate) fn operand(&self, graph: &mut Graph, form: Form) -> Node {
        self.words().map_or_else(|| self.form(graph, form), Node::public)
    }

    pub(crate) fn form(&self, graph: &mut Graph, form: Form) -> Node {
        let cell = self.0.forms.cell(form);
        if let Some(node) = cell.get() {
            return node.clone();
        }
        let node = self.inherit(graph, form).unwrap_or_else(|| self.derive(graph, form));
        // Most single inputs are read once, and their shares would stay in memory for as long as they do.
        let is_single_input = form == Form::Ring && self.len() == 1 && matches!(self.0.kind, Kind::Input { .. });
        if is_single_input && !self.0.was_read.replace(true) { node } else { cell.get_or_init(|| node).clone() }
    }

    /// A masked array, and where in it these elements are.
    pub(crate) fn masked(&self, graph: &mut Graph) -> (Node, View) {
        if let Some(found) = self.on_tape() {
            return found;
        }
        match &self.0.kind {
            Kind::View { parent, view } if parent.converts_whole(Form::Masked, self.len()) => {
                (parent.form(graph, Form::Masked), view.clone())
            }
            _ => (self.form(graph, Form::Masked), View::range(0..self.len())),
        }
    }

    /// Where the elements are among the inputs, if they are inputs.
    pub(crate) fn on_tape(&self) -> Option<(Node, View)> {
        match &self.0.kind {
            Kind::Input { tape, start } => Some((tape.clone(), View::range(*start..start + self.len()))),
            Kind::View { parent, view } => match &parent.0.kind {
                Kind::Input { tape, start } => Some((tape.clone(), view.shifted(*start))),
                _ => None,
            },
            _ => None,
        }
    }

    /// The shared bits below `width`.
    pub(crate) fn low_planes(&self, graph: &mut Graph, width: u8) -> Node {
        let bits = self.form(graph, Form::Bits);
        if bits.planes() <= width {
            return bits;
        }
        graph.local(
            LocalOp::Rewire(Rewiring { shift: 0, repeat_top: false, keep: low_bits(width) }),
            &[&bits],
            self.len(),
        )
    }

    /// Takes a form from the value that this one is a view or an extension of.
    fn inherit(&self, graph: &mut Graph, form: Form) -> Option<Node> {
        if form == Form::Ring
            && let Some((tape, view)) = self.on_tape()
        {
            return Some(graph.supplied(SuppliedOp::Unmask(view), &[&tape], self.len()));
        }
        match (&self.0.kind, form) {
            (Kind::Real(_), Form::Bits) => self.real_bits(graph),
            // Reading the bits of reals asserts their range, which those outside the view need not have.
            (Kind::View { parent, .. }, _) if matches!(parent.0.kind, Kind::Real(_)) => {
                if form == Form::Bits {
                    self.real_bits(graph)
                } else {
                    None
                }
            }
            (Kind::View { parent, view }, _) if form != Form::Masked && parent.converts_whole(form, self.len()) => {
                let whole = parent.form(graph, form);
                Some(graph.local(LocalOp::View(view.clone()), &[&whole], self.len()))
            }
            (Kind::Extended { source, signed: false }, Form::Ring | Form::Exact) => {
                Some(source.form(graph, Form::Exact))
            }
            (Kind::Extended { source, signed: true }, Form::Ring | Form::SignedExact) => {
                Some(source.form(graph, Form::SignedExact))
            }
            (Kind::Extended { source, signed: true }, Form::Sign) => Some(source.form(graph, Form::Sign)),
            (Kind::Extended { source, signed }, Form::Bits) => {
                let bits = source.form(graph, Form::Bits);
                if !signed || bits.planes() < source.width() {
                    return Some(bits);
                }
                let rewiring = Rewiring { shift: 0, repeat_top: true, keep: low_bits(self.width()) };
                Some(graph.local(LocalOp::Rewire(rewiring), &[&bits], self.len()))
            }
            (Kind::Shifted { source, by }, Form::Ring) => {
                let shares = source.form(graph, Form::Ring);
                Some(graph.local(LocalOp::Scale, &[&shares, &Node::public(&[1 << by])], self.len()))
            }
            (Kind::Shifted { source, by }, Form::Bits) => {
                let rewiring = Rewiring { shift: -(*by as i8), repeat_top: false, keep: self.possible() };
                let bits = source.form(graph, Form::Bits);
                Some(graph.local(LocalOp::Rewire(rewiring), &[&bits], self.len()))
            }
            _ => None,
        }
    }

    /// Whether a view of `len` elements should take a form from this value. A view converts on its own until views have
    /// asked for more elements than there are, which shows that they repeat.
    fn converts_whole(&self, form: Form, len: usize) -> bool {
        if self.0.forms.cell(form).get().is_some()
            || len >= self.len()
            || (form == Form::Sign && self.0.forms.sign_among().is_some())
        {
            return true;
        }
        let converted = &self.0.forms.rare.get_or_init(Box::default).converted[form as usize];
        converted.set(converted.get() + len);
        converted.get() > self.len()
    }

    fn derive(&self, graph: &mut Graph, form: Form) -> Node {
        let (width, len) = (self.width(), self.len());
        let mut on_ring = |op| {
            let shares = self.form(graph, Form::Ring);
            graph.joint(op, &[&shares], len)
        };
        match (form, self.words()) {
            (Form::Bits, Some(words)) => {
                graph.local(LocalOp::ShareBits(self.significant()), &[&Node::public(words)], len)
            }
            (Form::Ring, Some(words)) => graph.local(LocalOp::Share, &[&Node::public(words)], len),
            (Form::Ring, None) => self.form(graph, Form::Exact),
            (Form::Bits, None) => {
                on_ring(JointOp::EvaluateMasked(Signature::masked(Function::Difference, self.significant())))
            }
            (Form::Masked, _) => on_ring(JointOp::Mask(width)),
            (Form::Exact, _) if self.has_bits() => {
                let bits = self.form(graph, Form::Bits);
                graph.joint(JointOp::Compose(bits.planes()), &[&bits], len)
            }
            (Form::Exact, _) => on_ring(JointOp::Widen(self.significant())),
            (Form::SignedExact, _) => {
                let half = 1u64 << (width - 1);
                let offset = Self::constant(half, width);
                let raised = if self.has_bits() { self.xor(graph, &offset) } else { self.add(graph, &offset) };
                let exact = raised.form(graph, Form::Exact);
                graph.local(LocalOp::Add, &[&exact, &Node::public(&[half.wrapping_neg()])], len)
            }
            (Form::Sign, _) if let Some((bits, index)) = self.0.forms.sign_among() => plane(graph, bits, *index),
            (Form::Sign, _) if self.has_bits() => {
                let bits = self.form(graph, Form::Bits);
                plane(graph, &bits, width - 1)
            }
            (Form::Sign, _) => on_ring(JointOp::EvaluateMasked(Signature::masked(Function::DifferenceSign, width))),
        }
    }
}

/// One of the shared bits of each element.
pub(crate) fn plane(graph: &mut Graph, bits: &Node, index: u8) -> Node {
    graph.local(LocalOp::Rewire(Rewiring { shift: index as i8, repeat_top: false, keep: 1 }), &[bits], bits.len())
}
