//! Statements that reach private memory the long way: across jumps, through libraries and integers, and at private
//! indices into structs that also hold addresses.

use rand::prelude::*;

use super::{Generator, REALS};

pub const PRELUDE: &str = r#"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
struct row { const char *name; int32_t pay[4]; char text[8]; int16_t id; struct { void *self; int8_t marks[2]; } parts[2]; int64_t bonus; };
struct vector { int process, *data; };
static struct row table[4];
static jmp_buf back;
#define OWNER(text_of) ((struct row *)((char *)(text_of) - offsetof(struct row, text)))
static char *after_number(char *text) { char *end; strtol(text, &end, 10); return end; }
static void *hidden(void *p) { volatile uintptr_t n = (uintptr_t)p ^ 0x5a5a5a5a5a; return (void *)(n ^ 0x5a5a5a5a5a); }
static void *as_bytes(void *p) { uint8_t b[8]; for (int i = 0; i < 8; i++) b[i] = (uintptr_t)p >> 8 * i; memcpy(&p, b, 8); return p; }
static void *aligned(void *p) { return (void *)((uintptr_t)p + 7 - ((uintptr_t)p + 7 & 0) - 7); }
static void *listed(int n, ...) { va_list l; va_start(l, n); uintptr_t p = va_arg(l, uintptr_t); va_end(l); return (void *)p; }
static void *printed(void *p) { char t[32]; void *q; sprintf(t, "%p", p); sscanf(t, "%p", &q); return q; }
static void *parsed(void *p) { char t[32]; sprintf(t, "%lu", (unsigned long)p); return (void *)strtoul(t, 0, 10); }
static void *piped(void *p) { int e[2]; void *q; pipe(e), write(e[1], &p, 8), read(e[0], &q, 8), close(e[0]), close(e[1]); return q; }
static void *spelt(void *p) { uintptr_t n = 0; for (int i = 0; i < 64; i++) if ((uintptr_t)p >> i & 1) n |= 1ul << i; return (void *)n; }
static void leap(int64_t *to, int64_t by, int depth) {
    int64_t frame[3] = {by, *to, depth};
    if (depth) leap(to, frame[0] + frame[depth % 3], depth - 1);
    *to = frame[0], longjmp(back, 1);
}
static void attempt(int64_t *to, int64_t by, int depth) { int64_t kept[1] = {by}; if (!setjmp(back)) leap(to, by, depth); *to ^= *kept; }
__attribute__((noinline)) static void count(int from) { int plain[96]; for (int i = 0; i < 96; i++) plain[i] = from + i; mpcc_output(0, plain, 96); }
static void fill(struct row *rows, int64_t seed) {
    for (int i = 0; i < 4; i++) {
        struct row row;
        row.name = "name" + i, row.id = i, row.bonus = seed + i, strcpy(row.text, "12r,w");
        for (int j = 0; j < 4; j++) row.pay[j] = seed * j, row.parts[j / 2].self = rows, row.parts[j / 2].marks[j % 2] = i + j;
        rows[i] = row;
    }
}
static void show(struct row *rows) {
    for (int i = 0; i < 4; i++) {
        printf("%s %s %d %d\n", rows[i].name, rows[i].text, rows[i].id, rows[i].parts[1].self == rows);
        mpcc_output(0, rows[i].pay, 4), mpcc_output(0, &rows[i].bonus, 1), mpcc_output(0, rows[i].parts[i % 2].marks, 2);
    }
}
"#;

pub const START: &str = "\
struct row rows[4], *heap = malloc(sizeof rows);
fill(table, s1), fill(rows, s2), fill(heap, s3);
struct vector *vector = malloc(sizeof *vector + 16);
*vector = (struct vector){getpid(), (int *)(vector + 1)};
vector->data[0] = 2, vector->data[1] = 3, vector->data[2] = 5, vector->data[3] = 7;
";

pub const END: &str = "show(table), show(rows), show(heap);\n";

/// `$` is a pointer to a row, and each of these is the same pointer.
const THROUGH_LIBRARIES: &str = "$; OWNER(strchr($->text, 'r') - 2); OWNER(strstr($->text, \"12\")); \
    OWNER(memchr($->text, 'w', 8) - 4); OWNER(after_number($->text) - 2); OWNER(strtok($->text, \"-\")); \
    OWNER(strcpy($->text, \"12r,w\")); OWNER(strrchr($->text, 0) - strlen($->text))";
/// The same for any pointer. mpcc follows the first kind, and checks the second.
const THROUGH_INTEGERS: &str = "hidden($); as_bytes($); aligned($); listed(1, (uintptr_t)$)";
const ASTRAY: &str = "printed($); parsed($); piped($); spelt($)";

/// `K` is an index below 4, which may be private.
const MEMBERS: &str = "pay[K]; pay[K]; bonus; parts[K / 2].marks[K & 1]; parts[1].marks[K / 2]";

impl Generator {
    pub(super) fn memory_statement(&mut self) -> String {
        let (rows, variable) = (self.choose("table; rows; heap"), self.rng.random_range(1..self.types.len()));
        let (ty, value) = (self.types[variable].name, self.expression(false, 1));
        let (operator, member) = (self.choose("=; +=; ^="), self.choose(MEMBERS));
        let row = format!("({rows} + {})", self.rng.random_range(0..4));
        let (array, at) = (format!("a{variable}"), self.public_index());
        let statement = match self.rng.random_range(0..20) {
            0..=2 => format!("attempt(&{row}->bonus, {value}, {}), count({at})", self.rng.random_range(0..4)),
            // The locals of a function that calls `setjmp` stay in memory, and such a counter is no public bound.
            3 if !self.oblivious => {
                format!("if (!setjmp(back)) leap(&{}[1].bonus, {value}, 1)", self.choose("table; heap"))
            }
            4 if !self.oblivious => format!("if (!setjmp(back)) {{\n{}}}", self.statement(1)),
            3..=6 => {
                let found = self.choose(THROUGH_LIBRARIES).replace('$', &row);
                match self.rng.random() {
                    true => format!("({found})->{member} {operator} {value}"),
                    false => format!("s{variable} = ({found})->{member}"),
                }
            }
            7..=9 => {
                let pointer = self.choose(THROUGH_INTEGERS).replace('$', &array);
                let value = self.expression(REALS.contains(&self.types[variable]), 1);
                format!("(({ty} *){pointer})[{}] += {value}", self.index())
            }
            10..=11 => {
                let pointer = self.choose(ASTRAY).replace('$', &array);
                let value = self.expression(REALS.contains(&self.types[variable]), 1);
                match self.rng.random_range(0..8) {
                    0 => {
                        self.may_stop = true;
                        format!("s{variable} = (({ty} *){pointer})[{at}]")
                    }
                    1..=3 => format!("{{ {ty} __attribute__((private)) *p = {pointer}; s{variable} = p[{at}]; }}"),
                    _ => format!("(({ty} *){pointer})[{at}] = {value}"),
                }
            }
            12 => format!("((struct row *){})->id += {at}", self.choose(ASTRAY).replace('$', &row)),
            13 => format!(
                "{{ int32_t four = {value}; memcpy(word.bytes + K, &four, 4); memcpy(&four, word.bytes + K, 4); s{variable} = four; }}"
            ),
            14 => format!(
                "s{variable} = {}",
                self.choose("vector->data[K]; (vector->data + 3)[-K]; $[K].id; $[K].text[K]").replace('$', &rows)
            ),
            15..=16 => format!("s{variable} = {rows}[K].{member}"),
            _ => format!("{rows}[K].{member} {operator} {value}"),
        };
        let piece = |character| if character == 'K' { self.small_index() } else { String::from(character) };
        statement.chars().map(piece).collect::<String>() + ";\n"
    }

    fn small_index(&mut self) -> String {
        let index = if self.oblivious { self.leaf(false) } else { format!("a0[{}]", self.public_index()) };
        format!("(int)({index} & 3)")
    }
}
