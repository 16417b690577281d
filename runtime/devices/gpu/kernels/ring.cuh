// Arithmetic modulo 2^128. Words and shares alike take 16 bytes on the device.

// `count` elements for `out[to]` on, from byte `offset` of the generator's `stream` or of what was uploaded.
struct Piece {
    u64 to, count, is_seeded, stream, offset;
};

// A thread takes 32 bytes of a piece, and `each` threads are enough for the longest.
KERNEL(load, u64 threads, u128 *out, const Piece *pieces, u64 each, u64 size, const Planes *keys, const Blocks *bytes) {
    u64 id = thread();
    if (id >= threads) return;
    Piece piece = pieces[id / each];
    u64 chunk = piece.offset / 32 + id % each, end = piece.offset + piece.count * size;
    if (32 * chunk >= end) return;
    Blocks counters = {{2 * chunk, piece.stream, 2 * chunk + 1, piece.stream}};
    Blocks data = piece.is_seeded ? encrypted(counters, keys) : bytes[chunk];
    UNROLLED for (int at = 0; at < 32; at += 4) {
        u64 byte = 32 * chunk + at, low = data.word[at / 8] >> 8 * (at % 8), high = data.word[at / 8 | 1];
        if (at & (size - 1) || byte < piece.offset || byte >= end) continue;
        out[piece.to + (u32)(byte - piece.offset) / (u32)size] =
            size == 4 ? (u32)low : size == 8 ? low : (u128)high << 64 | low;
    }
}

INLINE u128 element(const u128 *array, u64 id, u64 low, u64 high) { return array ? array[id] : (u128)high << 64 | low; }

// `a` plus `c` times the low `bits` of `b`. An operand without an array is a constant.
KERNEL(multiply_add, u64 threads, u128 *out, u64 bits, const u128 *a, u64 a_low, u64 a_high, const u128 *b, u64 b_low,
       u64 b_high, const u128 *c, u64 c_low, u64 c_high) {
    u64 id = thread();
    if (id >= threads) return;
    u128 factor = element(b, id, b_low, b_high) & ~(u128)0 >> (128 - bits);
    out[id] = element(a, id, a_low, a_high) + factor * element(c, id, c_low, c_high);
}

// A sum of fewer than 2^32 products of words and shares. With narrow words it is right modulo 2^96.
template <bool NARROW> struct Sum {
    u64 low, high;
};

INLINE void add(Sum<true> &sum, u64 word, u128 share) {
    u64 lowest = (u64)(u32)word * (u32)share;
    sum.low += (u32)lowest, sum.high += (lowest >> 32) + (u32)word * (u64)(share >> 32);
}

INLINE void add(Sum<false> &sum, u64 word, u128 share) {
    u128 total = ((u128)sum.high << 64 | sum.low) + word * share;
    sum.low = total, sum.high = total >> 64;
}

template <bool NARROW> INLINE u128 total(Sum<NARROW> sum) { return ((u128)sum.high << (NARROW ? 32 : 64)) + sum.low; }

// Products of `m` × `k` and `k` × `n` matrices, one after another. The left rows are `stride` apart.
struct Product {
    const u128 *left, *right;
    u64 m, k, n, stride;
};

template <bool NARROW, bool WORDS_LEFT> INLINE void add_term(Sum<NARROW> &sum, u128 left, u128 right) {
    add(sum, WORDS_LEFT ? left : right, WORDS_LEFT ? right : left);
}

// Four rows by four columns. The columns are far apart, so that neighbouring threads read neighbouring elements.
template <bool NARROW, bool WORDS_LEFT> INLINE void tile(u64 id, u128 *out, Product p) {
    u64 across = (p.n + 3) / 4, down = (p.m + 3) / 4;
    u64 column = id % across, row = id / across % down * 4, matrix = id / across / down;
    const u128 *rows[4], *columns[4];
    UNROLLED for (int i = 0; i < 4; i++) {
        rows[i] = p.left + (matrix * p.m + (row + i < p.m ? row + i : row)) * p.stride;
        columns[i] = p.right + matrix * p.k * p.n + (column + i * across < p.n ? column + i * across : column);
    }
    Sum<NARROW> sums[4][4] = {};
    for (u64 term = 0; term < p.k; term++) {
        UNROLLED for (int i = 0; i < 4; i++) {
            UNROLLED for (int j = 0; j < 4; j++) {
                add_term<NARROW, WORDS_LEFT>(sums[i][j], rows[i][term], columns[j][term * p.n]);
            }
        }
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        UNROLLED for (int j = 0; j < 4; j++) {
            u64 at = column + j * across;
            if (row + i < p.m && at < p.n) out[(matrix * p.m + row + i) * p.n + at] += total(sums[i][j]);
        }
    }
}

// Every `parts`th term of one element of the result.
template <bool NARROW, bool WORDS_LEFT> INLINE u128 part(u64 id, u64 parts, Product p) {
    u64 column = id / parts % p.n, row = id / parts / p.n;
    const u128 *left = p.left + row * p.stride, *right = p.right + row / p.m * p.k * p.n + column;
    Sum<NARROW> sum = {};
    for (u64 term = id % parts; term < p.k; term += parts) {
        add_term<NARROW, WORDS_LEFT>(sum, left[term], right[term * p.n]);
    }
    return total(sum);
}

#define SPECIALISED(function, ...)                                                                      \
    (narrow ? words_left ? function<true, true>(__VA_ARGS__) : function<true, false>(__VA_ARGS__)       \
            : words_left ? function<false, true>(__VA_ARGS__) : function<false, false>(__VA_ARGS__))

KERNEL(product_tiles, u64 threads, u128 *out, const u128 *left, const u128 *right, u64 m, u64 k, u64 n, u64 stride,
       u64 narrow, u64 words_left) {
    if (thread() < threads) SPECIALISED(tile, thread(), out, {left, right, m, k, n, stride});
}

// For a result with too few elements to fill the device.
KERNEL(product_parts, u64 threads, u128 *out, const u128 *left, const u128 *right, u64 m, u64 k, u64 n, u64 stride,
       u64 narrow, u64 words_left, u64 parts) {
    if (thread() < threads) out[thread()] = SPECIALISED(part, thread(), parts, {left, right, m, k, n, stride});
}

// Turns the `parts` of each element into `fewer`.
KERNEL(join_parts, u64 threads, u128 *out, const u128 *in, u64 parts, u64 fewer) {
    u64 id = thread();
    if (id >= threads) return;
    u128 sum = 0;
    for (u64 part = id % fewer; part < parts; part += fewer) sum += in[id / fewer * parts + part];
    out[id] = sum;
}
