//! What `prog cost` and `--explain` say of assertions, and of overflow and rounding in fixed point.

use serde_json::Value;

use crate::cost::assert_predicts_stats;
use crate::sandbox::Sandbox;

const OVERFLOWS: &str = "#include <math.h>
#include <mpcc.h>
#define PRIVATE __attribute__((private))
static double square(double x) { return x * x; }
int main(void) {
    double PRIVATE x[20], r[6] = {0};
    unsigned long PRIVATE hash;
    int PRIVATE whole;
    mpcc_input(0, x, 20), mpcc_input(1, &hash, 1), mpcc_input(1, &whole, 1);
    r[0] = x[0] * x[1];
    for (int i = 0; i < 20; i++) r[1] += square(x[i]);
    r[2] = x[0] / x[2];
    r[3] = exp(x[1]);
    r[4] = x[0] * 40000.5;
    r[5] = (double)whole * whole;
    hash = hash * hash + 1;
    double unused = x[1] * x[1];
    mpcc_output(0, r, 6), mpcc_output(0, &hash, 1);
}";

const ADAM: &str = "#include <math.h>
#include <mpcc.h>
int main(void) {
    double w[8], g[8];
    mpcc_input(0, w, 8), mpcc_input(1, g, 8);
    for (int i = 0; i < 8; i++) {
        double m = 0.1 * g[i];
        double v = 0.001 * g[i] * g[i];
        w[i] -= 0.001 * m / (sqrt(v) + 1e-8);
    }
    mpcc_output(0, w, 8);
}";

fn report(sandbox: &Sandbox, inputs: &str) -> Value {
    serde_json::from_str(&sandbox.output(&format!("./prog cost {inputs} --json"))).unwrap()
}

fn lines_with(report: &Value, key: &str) -> Vec<u64> {
    let lines = report["lines"].as_array().unwrap().iter().filter(|line| line[key] != 0);
    lines.map(|line| line["line"].as_u64().unwrap()).collect()
}

#[test]
fn fixed_point_overflow_stops_the_run_and_is_reported_by_line() {
    let sandbox = Sandbox::new();
    sandbox.write("p.c", OVERFLOWS).output("mpcc p.c -o prog --float=fixed");
    let overflowing = |first: &str, second: &str| {
        sandbox.write("0.txt", &format!("{first}{}", " 1".repeat(17))).write("1.txt", second);
        let lines = lines_with(&report(&sandbox, "0.txt 1.txt"), "fixed_point_overflows");
        if lines.is_empty() {
            sandbox.output("./prog local 0.txt 1.txt --stats stats.json");
            assert_predicts_stats(&sandbox, "0.txt 1.txt");
        } else {
            assert!(sandbox.failure("./prog local 0.txt 1.txt", 70).contains("`cost` command on sample inputs"));
        }
        lines
    };
    assert_eq!(overflowing("-46000 20 0.5", "18446744073709551557 -46340"), [0; 0]);
    assert_eq!(overflowing("3 2 1", "5 -46341"), [15]);
    assert!(sandbox.output("./prog cost 0.txt 1.txt").contains("warning: --float=fixed:15 would serve"));
    assert_eq!(overflowing("-100000 50000 0.00002", "5 1"), [10, 11, 12, 13, 14]);
    let table = sandbox.output("./prog cost 0.txt 1.txt");
    assert!(table.contains("warning: p.c:12: fixed point overflowed in 1 of") && table.contains("no F in"), "{table}");
}

#[test]
fn cost_names_the_line_that_needs_more_fraction_and_one_that_serves() {
    let sandbox = Sandbox::new();
    sandbox.write("p.c", ADAM).write("w.txt", &"0.5 ".repeat(8)).write("large.txt", &"3 -2.5 ".repeat(4));
    sandbox.write("small.txt", &"0.02 -0.01 ".repeat(4)).output("mpcc p.c -o prog --float=fixed");
    assert!(!sandbox.output("./prog cost w.txt large.txt").contains("warning"));

    // Pipes can be read only once, and must give the same answer.
    let found = report(&sandbox, "w.txt small.txt")["fixed_point"].clone();
    sandbox.output("mkfifo pipe; cat w.txt > pipe & cat small.txt | ./prog cost pipe - --json piped.json");
    assert_eq!(serde_json::from_str::<Value>(&sandbox.output("cat piped.json")).unwrap()["fixed_point"], found);
    assert_eq!([&found["first_difference"]["starts_at"], &found["first_difference"]["output_at"]], ["p.c:9", "p.c:11"]);
    assert!(sandbox.output("./prog cost w.txt small.txt").contains("warning: p.c:9: fixed point starts to differ"));

    let first = |command: &str| sandbox.output(command).split(' ').next().unwrap().parse::<f64>().unwrap();
    let [fixed, ieee] = ["fixed", "ieee"].map(|key| found["first_difference"][key].as_f64().unwrap());
    assert!((first("./prog local w.txt small.txt") - fixed).abs() < 1e-4 && (fixed - ieee).abs() > 0.003);
    sandbox.output(&format!("mpcc p.c -o prog --float=fixed:{}", found["fraction_that_serves"]));
    assert!((first("./prog local w.txt small.txt") - ieee).abs() < 0.0003);
}

#[test]
fn an_owner_is_told_how_many_of_its_inputs_became_zero() {
    let sandbox = Sandbox::new();
    sandbox
        .write("p.c", ADAM)
        .write("w.txt", "0 1e-9 -7e-6 8e-6 1 0.0 2 3e-300")
        .write("g.csv", "g\n1\n2\n3\n4\n5\n6\n7\n0\n");
    let warnings = sandbox.run("mpcc p.c -o prog --float=fixed; ./prog local w.txt g.csv").stderr;
    assert!(
        warnings.contains("party 0: w.txt: 3 of the non-zero inputs became 0") && !warnings.contains("party 1"),
        "{warnings}"
    );
}

#[test]
fn a_decision_that_rounding_turns_is_traced_to_its_line() {
    let sandbox = Sandbox::new();
    let source = "#include <mpcc.h>
int main(void) {
    double x[2];
    mpcc_input(0, x, 2);
    double product = x[0] * x[1];
    int is_positive = product > 0;
    mpcc_output(0, &is_positive, 1);
}";
    sandbox.write("p.c", source).write("x.txt", "0.001 0.001").output("mpcc p.c -o prog --float=fixed");
    let found = &report(&sandbox, "x.txt /dev/null")["fixed_point"];
    assert!(found["first_difference"]["starts_at"] == "p.c:6" && found["fraction_that_serves"] == 19, "{found}");
}

#[test]
fn assertions_are_listed_and_cost_finds_the_one_that_fails() {
    let sandbox = Sandbox::new();
    let source = "#include <mpcc.h>
int main(void) {
    int x[6];
    mpcc_input(0, x, 6);
    for (int i = 0; i < 6; i++) {
        mpcc_assert(x[i] >= 0);
        mpcc_assert(x[i] < 100);
    }
    double half = x[0] / 2.0;
    mpcc_output(0, &half, 1);
}";
    let explain = |flags: &str| sandbox.output(&format!("mpcc p.c -o prog --explain {flags}"));
    sandbox.write("p.c", source).write("x.txt", "1 2 3 400 5 6");
    assert!(explain("--float=fixed").contains("p.c:9:12: remark: reveals to every party whether a fixed-point real"));
    assert!(!explain("--float=fixed --unchecked-overflow").contains("fixed-point real"));
    let listed = explain("");
    assert!(listed.contains("p.c:7:9: remark: reveals to every party whether this") && listed.contains("loop batched"));
    assert_eq!(lines_with(&report(&sandbox, "x.txt /dev/null"), "failed_assertions"), [7]);
    sandbox.output("clang-19 $(mpcc --clear-flags) p.c -o clear");
    assert!(sandbox.failure("./clear x.txt /dev/null", 70).contains("mpcc_assert"));
}
