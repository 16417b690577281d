// Points of y^2 = x^3 + 1, and element-wise steps on points and scalars.

// (0, 0) is the identity.
struct Affine {
    Fq x, y;
};

struct Point {
    Fq x, y, z;
};

INLINE Point identity() { return {{}, one<Base>(), {}}; }

INLINE Point lifted(Affine p) { return is_zero(p.y) ? identity() : Point{p.x, p.y, one<Base>()}; }

INLINE Point operator-(Point p) { return {p.x, Fq{} - p.y, p.z}; }

INLINE Fq tripled(Fq a) { return a + a + a; }

// The formulas of Renes, Costello and Batina (ePrint 2015/1060) have no special case in a group of odd order, so
// threads do not diverge.
CALLED Point operator+(Point p, Point q) {
    Fq xx = p.x * q.x, yy = p.y * q.y, zz = p.z * q.z;
    Fq xy = (p.x + p.y) * (q.x + q.y) - xx - yy, yz = (p.y + p.z) * (q.y + q.z) - yy - zz;
    Fq xz3 = tripled((p.x + p.z) * (q.x + q.z) - xx - zz), xx3 = tripled(xx), zz3 = tripled(zz);
    Fq less = yy - zz3, more = yy + zz3;
    return {xy * less - yz * xz3, more * less + xx3 * xz3, yz * more + xx3 * xy};
}

// By a public number of that many bits.
INLINE Point multiple(Point p, const u64 *limbs, int bits) {
    Point sum = identity();
    for (int bit = bits - 1; bit >= 0; bit--) {
        sum = sum + sum;
        if (limbs[bit / 64] >> bit % 64 & 1) sum = sum + p;
    }
    return sum;
}

KERNEL(lift_points, u64 threads, Point *out, const Affine *in) {
    if (thread() < threads) out[thread()] = lifted(in[thread()]);
}

KERNEL(flatten_points, u64 threads, Affine *out, const Point *in) {
    if (thread() >= threads) return;
    Point p = in[thread()];
    Fq scale = inverse(p.z);
    out[thread()] = {p.x * scale, p.y * scale};
}

// As `Step` on the host.
enum Step : u64 { ADD, SUBTRACT, NEGATE, MULTIPLY, INVERT };

KERNEL(scalar_step, u64 threads, Fr *out, Step step, const Fr *left, const Fr *right) {
    if (thread() >= threads) return;
    Fr a = left[thread()], b = right[thread()];
    if (step == NEGATE) a = {};
    out[thread()] = step == ADD ? a + b : step == MULTIPLY ? a * b : step == INVERT ? inverse(a) : a - b;
}

// `right` holds scalars for a multiplication, and otherwise points.
KERNEL(point_step, u64 threads, Point *out, Step step, const Point *left, const void *right) {
    u64 id = thread();
    if (id >= threads) return;
    if (step == MULTIPLY) {
        out[id] = multiple(left[id], integer(((const Fr *)right)[id]).limb, 253);
    } else {
        Point q = ((const Point *)right)[id];
        out[id] = step == NEGATE ? -q : left[id] + (step == ADD ? q : -q);
    }
}
