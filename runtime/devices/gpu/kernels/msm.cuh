// Pippenger's method with signed digits. Bucket `j` of a window holds the points whose digit is ±(j + 1).

// Advances the cursor of each digit's bucket. With `entries`, it also puts the point's number and sign there.
KERNEL(sort_digits, u64 threads, u32 *cursors, u32 *entries, const Affine *points, const Fr *scalars, u64 width,
       u64 windows) {
    u64 id = thread();
    if (id >= threads || is_zero(points[id].y)) return;
    Fr rest = integer(scalars[id]);
    u32 buckets = 1u << (width - 1), carry = 0;
    for (u32 window = 0; window < windows; window++) {
        u32 digit = (rest.limb[0] & (2 * buckets - 1)) + carry;
        UNROLLED for (int i = 0; i < 4; i++) {
            rest.limb[i] = rest.limb[i] >> width | (i < 3 ? rest.limb[i + 1] << (64 - width) : 0);
        }
        carry = digit > buckets;
        u32 magnitude = carry ? 2 * buckets - digit : digit;
        if (magnitude == 0) continue;
        u32 place = count_up(&cursors[window * buckets + magnitude - 1]);
        if (entries) entries[place] = 2 * id + carry;
    }
}

// The sum of the entries between two borders.
KERNEL(sum_entries, u64 threads, Point *out, const u32 *borders, const u32 *entries, const Affine *points) {
    u64 id = thread();
    if (id >= threads) return;
    Point sum = identity();
    for (u32 at = borders[id]; at < borders[id + 1]; at++) {
        Point term = lifted(points[entries[at] / 2]);
        sum = sum + (entries[at] & 1 ? -term : term);
    }
    out[id] = sum;
}

// The sum of the points between two borders, of which there is at least one.
KERNEL(sum_points, u64 threads, Point *out, const u32 *borders, const Point *points) {
    u64 id = thread();
    if (id >= threads) return;
    Point sum = points[borders[id]];
    for (u32 at = borders[id] + 1; at < borders[id + 1]; at++) sum = sum + points[at];
    out[id] = sum;
}

// The sum of a `group` of buckets, each times its digit.
KERNEL(weigh_buckets, u64 threads, Point *out, const Point *buckets, u64 width, u64 group) {
    u64 id = thread();
    if (id >= threads) return;
    Point plain = identity(), weighted = identity();
    for (u64 bucket = (id + 1) * group; bucket-- > id * group;) {
        plain = plain + buckets[bucket];
        weighted = weighted + plain;
    }
    u64 first = id * group & ((1u << (width - 1)) - 1);
    out[id] = weighted + multiple(plain, &first, width - 1);
}
