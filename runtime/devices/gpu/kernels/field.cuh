// The two fields of BLS12-377, in the Montgomery form that the host uses. Both moduli leave their top bits free.

// The field of the coordinates.
struct Base {
    static constexpr int N = 6;
    static constexpr u64 INVERSE = 0x8508bfffffffffff;  // -1 / modulus, modulo 2^64
    INLINE u64 modulus(int i) {
        constexpr u64 limbs[N] = {0x8508c00000000001, 0x170b5d4430000000, 0x1ef3622fba094800, 0x1a22d9f300f5138f,
                                  0xc63b05c06ca1493b, 0x01ae3a4617c510ea};
        return limbs[i];
    }
    INLINE u64 one(int i) {
        constexpr u64 limbs[N] = {0x02cdffffffffff68, 0x51409f837fffffb1, 0x9f7db3a98a7d3ff2, 0x7b4e97b76e7c6305,
                                  0x4cf495bf803c84e8, 0x008d6661e2fdf49a};
        return limbs[i];
    }
};

// The field of the scalars.
struct Order {
    static constexpr int N = 4;
    static constexpr u64 INVERSE = 0x0a117fffffffffff;  // -1 / modulus, modulo 2^64
    INLINE u64 modulus(int i) {
        constexpr u64 limbs[N] = {0x0a11800000000001, 0x59aa76fed0000001, 0x60b44d1e5c37b001, 0x12ab655e9a2ca556};
        return limbs[i];
    }
    INLINE u64 one(int i) {
        constexpr u64 limbs[N] = {0x7d1c7ffffffffff3, 0x7257f50f6ffffff2, 0x16d81575512c0fee, 0x0d4bda322bbb9a9d};
        return limbs[i];
    }
};

template <class P> struct Field {
    u64 limb[P::N];
};
using Fq = Field<Base>;
using Fr = Field<Order>;

template <class P> INLINE Field<P> one() {
    Field<P> result;
    UNROLLED for (int i = 0; i < P::N; i++) result.limb[i] = P::one(i);
    return result;
}

template <class P> INLINE bool is_zero(Field<P> a) {
    u64 any = 0;
    UNROLLED for (int i = 0; i < P::N; i++) any |= a.limb[i];
    return !any;
}

// `a` may be up to a modulus too large.
template <class P> INLINE Field<P> operator-(Field<P> a, Field<P> b) {
    u64 borrow = 0, carry = 0;
    UNROLLED for (int i = 0; i < P::N; i++) {
        u128 difference = (u128)a.limb[i] - b.limb[i] - borrow;
        a.limb[i] = difference, borrow = difference >> 127;
    }
    UNROLLED for (int i = 0; i < P::N; i++) {
        u128 sum = (u128)a.limb[i] + (P::modulus(i) & -borrow) + carry;
        a.limb[i] = sum, carry = sum >> 64;
    }
    return a;
}

// Of a number below twice the modulus.
template <class P> INLINE Field<P> reduced(Field<P> a) {
    Field<P> modulus;
    UNROLLED for (int i = 0; i < P::N; i++) modulus.limb[i] = P::modulus(i);
    return a - modulus;
}

template <class P> INLINE Field<P> operator+(Field<P> a, Field<P> b) {
    u64 carry = 0;
    UNROLLED for (int i = 0; i < P::N; i++) {
        u128 sum = (u128)a.limb[i] + b.limb[i] + carry;
        a.limb[i] = sum, carry = sum >> 64;
    }
    return reduced(a);
}

// Each limb of `b` adds a multiple of `a`, and the multiple of the modulus that clears the lowest limb.
template <class P> CALLED Field<P> operator*(Field<P> a, Field<P> b) {
    Field<P> sum = {};
    UNROLLED for (int i = 0; i < P::N; i++) {
        u64 factor = 0, carry = 0, other_carry = 0;
        UNROLLED for (int j = 0; j < P::N; j++) {
            u128 term = (u128)a.limb[j] * b.limb[i] + sum.limb[j] + carry;
            if (j == 0) factor = (u64)term * P::INVERSE;
            u128 cleared = (u128)factor * P::modulus(j) + (u64)term + other_carry;
            if (j > 0) sum.limb[j - 1] = cleared;
            carry = term >> 64, other_carry = cleared >> 64;
        }
        sum.limb[P::N - 1] = carry + other_carry;
    }
    return reduced(sum);
}

// The power modulus - 2, so zero gives zero.
template <class P> INLINE Field<P> inverse(Field<P> a) {
    Field<P> exponent = Field<P>{} - Field<P>{{2}}, power = one<P>();
    for (int bit = 64 * P::N - 1; bit >= 0; bit--) {
        power = power * power;
        if (exponent.limb[bit / 64] >> bit % 64 & 1) power = power * a;
    }
    return power;
}

// Out of Montgomery form.
INLINE Fr integer(Fr a) { return a * Fr{{1}}; }
