//! The files that a run reads and writes: nothing is misread, overwritten or lost without a word.

use std::fs;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::deployment::{assert_says, deployment};
use crate::sandbox::Sandbox;

/// Prints party 0's numbers, and does what its argument names on the way.
const ECHO: &str = r#"
    #include <mpcc.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        const char *mode = argc > 1 ? argv[1] : "";
        long values[500];
        if (!strcmp(mode, "decline")) return 2;
        if (!strcmp(mode, "move") && chdir("folder")) return 3;
        size_t count = mpcc_input_left(0);
        mpcc_input(0, values, count);
        mpcc_output(MPCC_ALL, values, count);
        if (!strcmp(mode, "flush")) fflush(stdout);
        if (!strcmp(mode, "_exit")) _exit(0);
        if (!strcmp(mode, "quick_exit")) quick_exit(0);
        if (!strcmp(mode, "exec")) execlp("true", "true", NULL);
    }
"#;

fn echo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", "1 2\n").write("b", "").write("prog.c", ECHO).output("mpcc prog.c -o prog");
    sandbox
}

#[test]
fn a_doubtful_header_is_settled_by_an_option() {
    let sandbox = echo();
    sandbox.write("t.csv", "0,1\n34,7\n");
    assert_says(&sandbox.failure("./prog local t.csv b", 65), &["t.csv:1:", "--header"]);
    assert_eq!(sandbox.output("./prog local t.csv b --header yes"), "34 7\n");
    assert_eq!(sandbox.output("./prog local t.csv t.csv --header yes --header 0=no"), "0 1 34 7\n");
    assert_eq!(sandbox.output("./prog local t.csv t.csv --header no --columns 0=1"), "7\n");
    sandbox.output("./prog cost t.csv b --header 0=yes");
    for wrong in
        ["a b --header yes", "t.csv b --header 2=yes", "t.csv b --header maybe", "t.csv b --header no --columns 0"]
    {
        sandbox.failure(&format!("./prog local {wrong}"), 64);
    }
}

#[test]
fn the_clear_build_reads_the_same_whole_numbers() {
    let (sandbox, mut rng) = (echo(), StdRng::seed_from_u64(1));
    sandbox.output("clang-19 $(mpcc --clear-flags) prog.c -o clear");
    let mut number = || {
        let value = rng.random::<i64>() >> rng.random_range(0..64);
        let digits = format!("{}{}", value.unsigned_abs(), "0".repeat(rng.random_range(0..3)));
        let point = rng.random_range(0..=digits.len());
        let exponent = value.unsigned_abs().to_string().len() as i64 - point as i64;
        let sign = if value < 0 { "-" } else { ["", "+", "00"].choose(&mut rng).unwrap() };
        (value.to_string(), format!("{sign}{}.{}e{exponent:+03}", &digits[..point], &digits[point..]))
    };
    let (values, words): (Vec<_>, Vec<_>) = (0..400).map(|_| number()).unzip();
    let text = format!("\u{feff}{}\r\n-0.000 1000.000 5. 0e99999999999999999999", words.join("\t"));
    let saved = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for file in [text.clone().into_bytes(), saved(u16::to_le_bytes), saved(u16::to_be_bytes)] {
        fs::write(sandbox.path("a"), file).unwrap();
        for program in ["prog", "clear"] {
            assert_eq!(sandbox.output(&format!("./{program} local a b")), values.join(" ") + " 0 1000 5 0\n");
        }
    }
    for word in
        ["1.5", "52.000", "1e-1", "1e", ".", "e1", "1.0.0", "9223372036854775808.0", "1e99999999999999999999", "inf"]
    {
        sandbox.write("a", word).failure("./prog local a b", 65);
        sandbox.failure("./clear local a b", 65);
    }
}

#[test]
fn a_destination_is_tested_before_material_is_spent() {
    let sandbox = echo();
    sandbox.output(
        "./prog cost a b --plan plan; ./prog preprocess --plan plan --out store; ./prog keygen --id 0 --address a:1
        mkdir folder; ln -s a link; ln a twin; ln -s new dangling; cp prog a.json; : > printed",
    );
    let state = || sandbox.output("find . -type f | sort | xargs cksum");
    let before = state();
    let cases = [
        ("missing/out", 78, "cannot write missing/out"),
        ("folder", 78, "cannot write folder"),
        ("new/", 78, "cannot write new/"),
        ("/dev/full", 78, "No space left"),
        ("folder/../a", 64, "is an input"),
        ("b", 64, "is an input"),
        ("link", 64, "is an input"),
        ("twin", 64, "is an input"),
        ("prog", 64, "is this program"),
        ("party0.key", 64, "is a key"),
        ("store/party1.material", 64, "is stored preprocessing"),
        ("plan < plan", 64, "is standard input"),
        ("printed >> printed", 64, "where this command prints"),
    ];
    let run = "./prog local a b --preprocessed store";
    for (file, status, message) in cases {
        for option in ["--output", "--stats"] {
            assert_says(&sandbox.failure(&format!("{run} {option} {file}"), status), &[message]);
        }
    }
    assert_says(&sandbox.failure(&format!("{run} --output new --stats dangling"), 64), &["also that of --output"]);
    assert_says(&sandbox.failure(&format!("{run} --output out.ark"), 64), &["results can be"]);
    for (arguments, status) in [
        ("a.json b --json a.json", 64),
        ("a b --plan b", 64),
        ("a b --plan r.html --html r.html", 64),
        ("a b --plan new --json missing/r.json", 78),
    ] {
        sandbox.failure(&format!("./prog cost {arguments}"), status);
    }
    assert_eq!(state(), before);
    assert_eq!(sandbox.output(&format!("{run} --output /dev/null --stats /dev/null")), "1 2\n");
    let occupied = "cp plan folder/party0.material; ./prog preprocess --plan folder/party0.material --out folder";
    assert_says(&sandbox.failure(occupied, 78), &["would be overwritten"]);
}

#[test]
fn a_result_replaces_the_earlier_one_only_when_it_is_whole() {
    let sandbox = echo();
    sandbox.write("bad", "x").write("out", "earlier\n").write("stats", "earlier\n");
    sandbox.output("mkdir folder; chmod 640 out; ln -s out link; mkfifo pipe");
    sandbox.failure("./prog local bad b --output out --stats stats", 65);
    sandbox.failure("./prog local a b --output out -- decline", 2);
    assert_says(&sandbox.failure("./prog local a b --output out -- exec", 70), &["out was not written"]);
    assert_eq!(sandbox.output("cat out stats"), "earlier\nearlier\n");
    assert_eq!(sandbox.output("./prog local a b --output link -- move; cat out; stat -c %a out"), "1 2\n1 2\n640\n");
    assert_eq!(sandbox.output("./prog local a b --output pipe > /dev/null & cat pipe; wait $!"), "1 2\n");
    assert_eq!(sandbox.output("./prog local a b --output /dev/stdout > both; cat both"), "1 2\n1 2\n");
    for mode in ["_exit", "quick_exit"] {
        assert_eq!(
            sandbox.output(&format!("./prog local a b --output {mode} -- {mode} > /dev/null; cat {mode}")),
            "1 2\n"
        );
    }
}

#[test]
fn output_that_is_lost_is_a_failure() {
    let sandbox = echo();
    for rest in ["", "--show 1", "-- flush", "--output out"] {
        let message = sandbox.failure(&format!("./prog local a b {rest} > /dev/full"), 78);
        assert_says(&message, &["cannot write standard output"]);
    }
    assert_eq!(sandbox.output("cat out"), "1 2\n");
    sandbox.failure("./prog cost a b > /dev/full", 78);
    // Descriptor 4 is a pipe whose reader has gone.
    sandbox.failure("mkfifo pipe; exec 3<> pipe 4> pipe 3<&-; ./prog local a b >&4", 141);
}

#[test]
fn a_party_guards_its_files_too() {
    let sandbox = deployment();
    sandbox.write("in", "3 0");
    let first = "./sums party --id 0 --config run.toml in";
    for (file, message) in [("run.toml", "the configuration"), ("party0.key", "the key"), ("in", "an input")] {
        assert_says(&sandbox.failure(&format!("{first} --stats {file}"), 64), &[message]);
    }
    sandbox.failure(&format!("{first} --output missing/out"), 78);
    let others = "./sums dealer --config run.toml & ./sums party --id 1 --config run.toml > /dev/null &";
    assert_says(&sandbox.failure(&format!("{others} {first} > /dev/full"), 78), &["standard output"]);
}
