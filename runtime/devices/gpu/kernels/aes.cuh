// AES-128 (FIPS 197) on two blocks at once, bit-sliced, so that no address or branch depends on a seed.

// Bit `i` of plane `k` is bit `k` of byte `i`. Each half of a plane is a block, and each nibble a column.
struct Planes {
    u32 plane[8];
};

struct Blocks {
    u64 word[4];
};

constexpr int ROUNDS = 10;

INLINE Planes operator^(Planes a, Planes b) {
    UNROLLED for (int k = 0; k < 8; k++) a.plane[k] ^= b.plane[k];
    return a;
}

// Of eight bytes as a square of bits.
INLINE u64 transposed(u64 square) {
    constexpr u64 corners[] = {0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0};
    UNROLLED for (int step = 0; step < 3; step++) {
        u64 difference = (square ^ square >> (7 << step)) & corners[step];
        square ^= difference ^ difference << (7 << step);
    }
    return square;
}

INLINE Planes sliced(Blocks blocks) {
    Planes planes = {};
    UNROLLED for (int j = 0; j < 4; j++) {
        u64 square = transposed(blocks.word[j]);
        UNROLLED for (int k = 0; k < 8; k++) planes.plane[k] |= (u32)(square >> 8 * k & 0xff) << 8 * j;
    }
    return planes;
}

INLINE Blocks joined(Planes planes) {
    Blocks blocks;
    UNROLLED for (int j = 0; j < 4; j++) {
        u64 square = 0;
        UNROLLED for (int k = 0; k < 8; k++) square |= (u64)(planes.plane[k] >> 8 * j & 0xff) << 8 * k;
        blocks.word[j] = transposed(square);
    }
    return blocks;
}

// Modulo x^8 + x^4 + x^3 + x + 1.
INLINE Planes reduced(u32 (&terms)[15]) {
    UNROLLED for (int k = 14; k >= 8; k--) {
        terms[k - 4] ^= terms[k], terms[k - 5] ^= terms[k], terms[k - 7] ^= terms[k], terms[k - 8] ^= terms[k];
    }
    Planes result;
    UNROLLED for (int k = 0; k < 8; k++) result.plane[k] = terms[k];
    return result;
}

INLINE Planes operator*(Planes a, Planes b) {
    u32 terms[15] = {};
    UNROLLED for (int i = 0; i < 8; i++) {
        UNROLLED for (int j = 0; j < 8; j++) terms[i + j] ^= a.plane[i] & b.plane[j];
    }
    return reduced(terms);
}

INLINE Planes squared(Planes a) {
    u32 terms[15] = {};
    UNROLLED for (int k = 0; k < 8; k++) terms[2 * k] = a.plane[k];
    return reduced(terms);
}

// The inverse, as the power 254, and then the affine map.
INLINE Planes substituted(Planes x) {
    Planes x2 = squared(x), x3 = x2 * x, x12 = squared(squared(x3));
    Planes inverse = squared(squared(squared(squared(x12 * x3)))) * (x12 * x2), result;
    UNROLLED for (int k = 0; k < 8; k++) {
        result.plane[k] = -(0x63u >> k & 1);
        UNROLLED for (int back = 0; back < 5; back++) result.plane[k] ^= inverse.plane[(k - back) & 7];
    }
    return result;
}

// Rotates each group of `WIDTH` bits downwards.
template <int WIDTH> INLINE u32 rotated(u32 plane, int by) {
    u32 staying = ~0u / ((1u << WIDTH) - 1) * ((1u << (WIDTH - by)) - 1);
    return (plane >> by & staying) | (plane << (WIDTH - by) & ~staying);
}

INLINE Planes shifted_rows(Planes state) {
    Planes result = {};
    UNROLLED for (int k = 0; k < 8; k++) {
        UNROLLED for (int row = 0; row < 4; row++) {
            result.plane[k] |= rotated<16>(state.plane[k], 4 * row) & 0x11111111u << row;
        }
    }
    return result;
}

// A byte becomes twice the sum of itself and the next, plus the three others.
INLINE Planes mixed_columns(Planes state) {
    u32 terms[15] = {};
    UNROLLED for (int k = 0; k < 8; k++) {
        u32 next = rotated<4>(state.plane[k], 1), pair = state.plane[k] ^ next;
        terms[k + 1] ^= pair, terms[k] ^= next ^ rotated<4>(pair, 2);
    }
    return reduced(terms);
}

INLINE Blocks encrypted(Blocks blocks, const Planes *keys) {
    Planes state = sliced(blocks) ^ keys[0];
    for (int round = 1; round <= ROUNDS; round++) {
        state = shifted_rows(substituted(state));
        state = (round < ROUNDS ? mixed_columns(state) : state) ^ keys[round];
    }
    return joined(state);
}

KERNEL(round_keys, u64 threads, Planes *keys, u64 low, u64 high) {
    if (thread() >= threads) return;
    Planes key = keys[0] = sliced({{low, high, low, high}});
    for (u32 round = 1, constant = 1; round <= ROUNDS; round++, constant = constant << 1 ^ (constant >> 7) * 0x11b) {
        Planes substitutes = substituted(key);
        UNROLLED for (int k = 0; k < 8; k++) {
            u32 last_column = rotated<4>(substitutes.plane[k], 1) >> 12 & 0x000f000f;
            u32 plane = key.plane[k] ^ last_column ^ (constant >> k & 1) * 0x00010001;
            plane ^= plane << 4 & 0xfff0fff0;
            key.plane[k] = plane ^ (plane << 8 & 0xff00ff00);
        }
        keys[round] = key;
    }
}
