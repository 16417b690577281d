//! Writes random C programs on private data that have no undefined behaviour, so that each has one right output.

mod memory;

use rand::prelude::*;

/// The elements of each array. A power of two, so that a mask makes any integer an index.
const LENGTH: usize = 16;

/// A type, and how `inputs` is asked for values of it.
#[derive(Clone, Copy, PartialEq)]
struct Type {
    name: &'static str,
    values: &'static str,
}

const fn ty(name: &'static str, values: &'static str) -> Type {
    Type { name, values }
}

const INTEGERS: &[Type] = &[
    ty("_Bool", "0..1"),
    ty("int8_t", "i8"),
    ty("uint8_t", "u8"),
    ty("int16_t", "i16"),
    ty("uint16_t", "u16"),
    ty("int32_t", "i32"),
    ty("int32_t", "-9..9"),
    ty("uint32_t", "u32"),
    ty("int64_t", "i64"),
    ty("uint64_t", "u64"),
];
const REALS: &[Type] = &[ty("float", "f32"), ty("float", "-9.0..9.0"), ty("double", "f64"), ty("double", "-9.0..9.0")];

const PRELUDE: &str = "\
#include <math.h>
#include <mpcc.h>
#include <stdlib.h>
#include <string.h>
#define DIVIDE(a, op, b) ((a) op ((b) == 0 || (b) == -1 ? 3 : (b)))
#define SHIFT(a, op, b) ((a) op ((b) & (8 * sizeof +(a) - 1)))
#define WHOLE(T, x) ((T)((x) > -1e9 && (x) < 1e9 ? (x) : 0))
#define CHECKED(name, op, A, B, T) static T name(A a, B b) { T r; _Bool o = __builtin_##op##_overflow(a, b, &r); return r + o; }
CHECKED(checked_add, add, int, int, int) CHECKED(checked_sub, sub, uint64_t, int, uint64_t)
CHECKED(checked_mul, mul, int64_t, int64_t, int64_t) CHECKED(checked_bytes, mul, uint8_t, uint8_t, uint8_t)
struct fields { unsigned low : 3; signed middle : 11; uint64_t high : 40; };
struct mixed { int count; float weight; short tag; };
union word { uint64_t whole; uint32_t halves[2]; uint16_t quarters[4]; int8_t bytes[8]; };
static int64_t blend(int64_t a, int32_t b) { return a * 3 - b; }
static double mean(double a, float b) { return (a + b) / 2; }
static struct mixed bump(struct mixed m, int by) { m.count += by; return m; }
static unsigned __int128 widen(uint64_t high, uint64_t low) { return (unsigned __int128)high << 64 | low; }
";

/// Each `I` stands for an integer expression and each `R` for a real one. `@` is a type and `#` a number below 32.
const INTEGER_FORMS: &str = "\
    I + I; I + I; I - I; I * I; I * I; I & I; I | I; I ^ I; -I; ~I; !I; (@)I; (@)I; I && I; I || I; I ? I : I; \
    I < I; I <= I; I > I; I >= I; I == I; I != I; I < I ? I : I; SHIFT(I, <<, I); SHIFT(I, >>, I); SHIFT(I, <<, #); \
    SHIFT(I, >>, #); DIVIDE((@)I, /, (@)I); DIVIDE((@)I, %, (@)I); I / (# + 1); I % (# + 1); abs((int)I % 1000); \
    blend(I, I); __builtin_popcountll(I); __builtin_parity(I); __builtin_clz(I | 1); __builtin_ctzll(I | 1ull << 63); \
    __builtin_ffs(I); __builtin_bswap32(I); __builtin_bswap16(I); __builtin_bitreverse8(I); \
    __builtin_rotateleft32(I, I); __builtin_rotateright64(I, #); checked_add(I, I); checked_sub(I, I); \
    checked_mul(I, I); checked_bytes(I, I); \
    (int64_t)((__int128)I * I >> (# + 50)); (uint64_t)SHIFT(widen(I, I) - I, >>, I); widen(I, I) << # < widen(I, I); \
    (int)((_BitInt(13))I * (_BitInt(13))I >> 3); fields.middle; fields.high; word.halves[# & 1]; word.bytes[# & 7]; \
    mixed.count";
const FORMS_WITH_REALS: &str = "\
    R < R; R >= R; R == R; R != R; !R; WHOLE(int, R); WHOLE(int64_t, R); WHOLE(unsigned, fabs(R)); !!isnan(R); \
    !!isinf(R); !!isnormal(R)";
/// Adding 0 removes what C leaves open: the sign of a zero, and what a signalling NaN does.
const REAL_FORMS: &str = "\
    R + R; R + R; R - R; R * R; R * R; R / R; -R; (float)R; (double)R; (float)I; (double)I; R * I; I ? R : R; fabsf(R); \
    sqrtf(R); fmin(R + 0, R + 0); fmaxf((float)R + 0, (float)R + 0); floorf(R); ceil(R); round(R); rintf(R); mean(R, R); \
    copysign(R, (int)I); mixed.weight";

/// A test case, with the comments that say how to run it.
pub fn program(seed: u64) -> String {
    let mut rng = StdRng::seed_from_u64(seed);
    let (has_reals, oblivious) = (rng.random_ratio(1, 2), rng.random_ratio(1, 3));
    let mut inputs = vec![String::new(); if rng.random_ratio(1, 5) { 3 } else { 2 }];
    let mut types: Vec<Type> = INTEGERS.sample(&mut rng, 4).copied().collect();
    types.extend(REALS.sample(&mut rng, if has_reals { 2 } else { 0 }));

    let mut body =
        String::from("struct fields fields = {0};\nstruct mixed mixed = {1, 2, 3};\nunion word word = {0};\n");
    for (index, Type { name, values }) in types.iter().enumerate() {
        let (party, input) =
            (rng.random_range(0..inputs.len()), if index == 0 { "mpcc_input_public" } else { "mpcc_input" });
        inputs[party] += &format!("{LENGTH}*{values} ");
        body += &format!(
            "{name} a{index}[{LENGTH}];\n{input}({party}, a{index}, {LENGTH});\n{name} s{index} = a{index}[0];\n"
        );
    }
    let mut generator = Generator { rng, types, counters: Vec::new(), oblivious, may_stop: false };
    let has_rows = generator.rng.random_ratio(2, 3);
    body += if has_rows { memory::START } else { "" };
    for _ in 0..if has_rows { 3 } else { 5 } {
        body += &generator.statement(2);
        body.extend((0..if has_rows { 3 } else { 0 }).map(|_| generator.memory_statement()));
    }
    body += if has_rows { memory::END } else { "" };
    for (index, Type { name, .. }) in generator.types.iter().enumerate() {
        body += &format!("mpcc_output(0, a{index}, {LENGTH}), mpcc_output(0, &({name}){{s{index}}}, 1);\n");
    }
    body += "mpcc_output(0, ((int64_t[]){fields.low, fields.middle, fields.high, word.whole, mixed.count}), 5);\n";
    let parties: String =
        inputs.iter().enumerate().map(|(party, values)| format!("// party {party}: {values}\n")).collect();
    let flags = if oblivious { "--oblivious" } else { "" };
    let stop = if generator.may_stop { "// or stops: unknown origin\n" } else { "" };
    let rows = if has_rows { memory::PRELUDE } else { "" };
    format!("{parties}// flags: -w {flags}\n{stop}{PRELUDE}{rows}\nint main(void) {{\n{body}}}\n")
}

/// Variable `n` is the array `an` and the scalar `sn`. Variable 0 is public, and is never written.
struct Generator {
    rng: StdRng,
    types: Vec<Type>,
    /// Those of the loops around the statement.
    counters: Vec<char>,
    oblivious: bool,
    /// Whether it reads through a pointer of unknown origin.
    may_stop: bool,
}

impl Generator {
    fn statement(&mut self, depth: usize) -> String {
        let written = self.rng.random_range(1..self.types.len());
        let is_real = REALS.contains(&self.types[written]);
        let value = self.expression(is_real, 2);
        match self.rng.random_range(if depth == 0 { 0..9 } else { 0..20 }) {
            0..=3 => {
                let operator = self.choose(if is_real { "=; +=; *=" } else { "=; =; +=; ^=" });
                format!("a{written}[{}] {operator} {value};\n", self.index())
            }
            4..=5 => format!(
                "s{written} {} {value};\n",
                self.choose(if is_real { "=; +=" } else { "=; +=; -=; *=; |=; &=; ^=" })
            ),
            6 => {
                let comparison = self.choose("<; >; <=; >=");
                format!(
                    "{{ __typeof__(s{written}) t = {value}; s{written} = t {comparison} s{written} ? t : s{written}; }}\n"
                )
            }
            7 => {
                let forms = "fields.low = I; fields.middle += I; fields.high = I; word.whole ^= I; word.bytes[# & 7] = I; \
                             word.quarters[# & 3] -= I; mixed = bump(mixed, I); mixed.weight = I; memset(&word, I, # & 7)";
                let form = self.choose(forms);
                self.fill(&form, 1) + ";\n"
            }
            8 if is_real => format!("memmove(a{written} + 1, a{written} + 3, 5 * sizeof *a{written});\n"),
            8 => format!("mixed.count += memcmp(a{written}, &word, {}) < 0;\n", self.rng.random_range(1..=8)),
            9..=16 => self.counted_loop(depth),
            _ => {
                let condition =
                    if self.oblivious { self.expression(false, 1) } else { format!("a0[{}] & 1", self.public_index()) };
                let jump = if self.counters.is_empty() { String::new() } else { self.choose("; ; break; continue") };
                format!(
                    "if ({condition}) {{\n{}{jump};\n}} else {{\n{}}}\n",
                    self.statement(depth - 1),
                    self.statement(0)
                )
            }
        }
    }

    fn counted_loop(&mut self, depth: usize) -> String {
        let counter = (b'i' + self.counters.len() as u8) as char;
        let headers = "int $ = 0, $ < 16, $++; int $ = 0, $ < 16, $++; size_t $ = 1, $ != 15, ++$; long $ = 15, $ >= 0, $--; \
                       unsigned $ = 0, $ < 16, $ += 3; int $ = 0, $ < (a0[1] & 15), $++";
        let header = self.choose(if self.counters.is_empty() { headers } else { "int $ = 0, $ < 3, $++" });
        self.counters.push(counter);
        let body: String = (0..self.rng.random_range(1..=2)).map(|_| self.statement(depth - 1)).collect();
        self.counters.pop();
        format!("for ({}) {{\n{body}}}\n", header.replace('$', &counter.to_string()).replace(',', ";"))
    }

    fn expression(&mut self, is_real: bool, depth: usize) -> String {
        if depth == 0 || self.rng.random_ratio(1, 5) {
            return self.leaf(is_real);
        }
        let has_reals = self.types.iter().any(|ty| REALS.contains(ty));
        let forms = match is_real {
            true => REAL_FORMS,
            false if has_reals && self.rng.random_ratio(1, 6) => FORMS_WITH_REALS,
            false => INTEGER_FORMS,
        };
        let form = self.choose(forms);
        format!("({})", self.fill(&form, depth - 1))
    }

    /// Replaces the placeholders of a form.
    fn fill(&mut self, form: &str, depth: usize) -> String {
        let is_letter = |at: usize| form.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
        let piece = |(at, character): (usize, char)| match character {
            'I' | 'R' if !is_letter(at.wrapping_sub(1)) && !is_letter(at + 1) => {
                self.expression(character == 'R', depth)
            }
            '@' => INTEGERS.choose(&mut self.rng).unwrap().name.into(),
            '#' => self.rng.random_range(0..32).to_string(),
            other => other.into(),
        };
        form.char_indices().map(piece).collect()
    }

    fn leaf(&mut self, is_real: bool) -> String {
        let fitting = (0..self.types.len()).filter(|&index| REALS.contains(&self.types[index]) == is_real);
        let variable = fitting.choose(&mut self.rng).unwrap();
        match self.rng.random_range(0..8) {
            0 if is_real => self.choose("0.0f; 1.0; 0.1f; 0.1; 3.0f; 1e30f; 1e-40f; INFINITY"),
            0 => self.choose("0; 1; 2; (-1); 255; 0x80000000u; 1000003; 0x123456789abcdef; (-7l); 0xffffffffffffff00"),
            1 => format!("s{variable}"),
            _ => format!("a{variable}[{}]", self.index()),
        }
    }

    fn index(&mut self) -> String {
        match self.oblivious && self.rng.random_ratio(1, 8) {
            true => format!("{} & {}", self.leaf(false), LENGTH - 1),
            false => self.public_index(),
        }
    }

    fn public_index(&mut self) -> String {
        match self.counters.choose(&mut self.rng).copied() {
            Some(counter) => {
                self.choose("$; $; $; $; $; $; 15 - $; $ / 2; $ ^ 1; 3").replace('$', &counter.to_string())
            }
            None => self.rng.random_range(0..LENGTH).to_string(),
        }
    }

    /// One of some texts that are separated by semicolons.
    fn choose(&mut self, choices: &str) -> String {
        choices.split(';').choose(&mut self.rng).unwrap().trim().into()
    }
}
