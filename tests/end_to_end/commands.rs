//! The `mpcc` command and the clear build, as a user meets them.

mod native;
mod plugin;
mod sandbox;

use self::sandbox::Sandbox;

const MILLIONAIRES: &str = include_str!("../cases/core/millionaires.c");

/// A program of two files with a header. Each has a static `scale`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("include/score.h", "typedef int __attribute__((private)) secret;\nsecret score(secret x, int bonus);\n");
    sandbox.write(
        "score.c",
        "#include <score.h>
        static int scale(int x) { return 3 * x; }
        secret score(secret x, int bonus) { return scale(x) * x + bonus; }",
    );
    sandbox.write(
        "main.c",
        r#"#include <mpcc.h>
        #include <score.h>
        #include <stdio.h>
        static int scale(int x) { return 100 * x; }
        int main(void) {
            secret a, b;
            mpcc_input(0, &a, 1), mpcc_input(1, &b, 1);
            printf("%d\n", mpcc_reveal(score(a - b, scale(BONUS))));
        }"#,
    );
    sandbox.write("a.txt", "9\n").write("b.txt", "4\n");
    sandbox
}

const RUN: &str = "./prog local a.txt b.txt";
const SCORE: &str = "275\n";

#[test]
fn several_files_and_a_c_compilers_flags() {
    let sandbox = project();
    for flags in ["-Iinclude -DBONUS=2", "-I include -D BONUS=1 -UBONUS -DBONUS=2 -std=c99 -Wall -g -O0 -lm -L ."] {
        assert_eq!(sandbox.output(&format!("mpcc main.c score.c {flags} -o prog; {RUN}")), SCORE);
    }
}

#[test]
fn a_program_needs_no_llvm_and_is_the_same_wherever_it_is_built() {
    let programs = [project(), project()].map(|sandbox| {
        let libraries = sandbox.output("mpcc main.c score.c -Iinclude -DBONUS=2 -g -o prog; ldd prog");
        assert!(!libraries.contains("LLVM") && !libraries.contains("stdc++"), "{libraries}");
        std::fs::read(sandbox.path("prog")).unwrap()
    });
    assert!(programs[0] == programs[1]);
}

#[test]
fn the_runner_exports_the_whole_runtime() {
    let exported = Sandbox::new().output("llvm-nm-19 --dynamic --defined-only --just-symbol-name $(which mpcc-runner)");
    let missing: Vec<_> = mpcc_abi::exports().filter(|&symbol| !exported.lines().any(|line| line == symbol)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn make_builds_with_mpcc_as_its_compiler() {
    let sandbox = project();
    let rules = "CFLAGS = -O2 -Wall -Iinclude -DBONUS=2 -MMD -MP
prog: main.o libscore.a\n\t$(CC) main.o -L. -lscore -o $@
libscore.a: score.o unused.o\n\t$(AR) rc $@ $^
-include main.d";
    sandbox.write("Makefile", rules).write("unused.c", "int main(void) { return 1; }");
    assert_eq!(sandbox.output(&format!("make -s CC=mpcc; make -q; {RUN}")), SCORE);
    assert_eq!(sandbox.run("make -q -W include/score.h main.o").status, Some(1));
}

#[test]
fn secrecy_is_checked_across_objects() {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", "void show(int __attribute__((private)) x);\nint main(void) { show(1); }");
    sandbox.write("show.c", "int putchar(int);\nvoid show(int x) {\n    putchar(x);\n}");
    assert!(sandbox.failure("mpcc -c main.c show.c; mpcc main.o show.o", 1).contains("show.c:3:"));
    // Nothing private goes to code that another compiler built.
    sandbox.write("main.c", "void show(int);\nint main(void) { int __attribute__((private)) x = 1; show(x); }");
    assert!(sandbox.failure("cc -c show.c; mpcc main.c show.o", 1).contains("main.c:2:"));
}

#[test]
fn public_code_links_with_native_objects() {
    let sandbox = project();
    sandbox.write("native.c", "int back(void);\nint bonus(void) { return back() + 1; }");
    sandbox.write("back.c", "int back(void) { return 1; }").write("bonus.h", "int bonus(void);");
    let build =
        "cc -fPIC -c native.c; mpcc main.c score.c back.c native.o -Iinclude -include bonus.h '-DBONUS=bonus()'";
    assert_eq!(sandbox.output(&format!("{build} -o prog; {RUN}")), SCORE);
}

#[test]
fn ir_is_an_output_and_an_input() {
    let sandbox = project();
    for stage in ["annotated", "checked", "batched", "lowered"] {
        let ir = sandbox.output(&format!("mpcc main.c score.c -Iinclude -DBONUS=2 --emit={stage} | tee {stage}.ll"));
        assert_eq!(ir.contains("!privacy"), matches!(stage, "checked" | "batched"), "{ir}");
        assert_eq!(ir.contains("@mpcc_rt_release"), stage == "lowered", "{ir}");
        sandbox.output(&format!("llvm-as-19 {stage}.ll"));
    }
    for input in ["annotated.ll", "annotated.bc", "checked.ll"] {
        assert_eq!(sandbox.output(&format!("mpcc {input} -o prog; {RUN}")), SCORE);
    }
}

#[test]
fn check_writes_nothing() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.write("m.c", MILLIONAIRES).output("mpcc m.c --check -o prog; ls"), "m.c\n");
}

#[test]
fn wrong_usage_is_status_2() {
    let sandbox = Sandbox::new();
    sandbox.write("m.c", MILLIONAIRES).write("m.txt", "");
    for (arguments, message) in [
        ("", "Usage:"),
        ("m.c --fast", "--fast"),
        ("m.c -ffast-math", "-f"),
        ("m.c --target fpga", "fpga"),
        ("m.c --emit=assembly", "assembly"),
        ("m.c --float=posit", "posit"),
        ("m.c --float=fixed:40", "4 to 28"),
        ("m.c --check --emit=checked", "cannot be used with"),
        ("missing.c", "missing.c"),
        ("m.txt", "mpcc compiles"),
        ("m.c -o ./m.c", "overwrite"),
    ] {
        let text = sandbox.failure(&format!("mpcc {arguments}"), 2);
        assert!(text.contains(message), "`{arguments}` gave: {text}");
    }
    assert_eq!(sandbox.output("ls; cat m.c"), format!("m.c\nm.txt\n{MILLIONAIRES}"));
    assert!(sandbox.output("mpcc --version").starts_with("mpcc 0."));
}

#[test]
fn a_broken_program_is_status_1() {
    for (file, text, message) in [
        ("a.c", "int main(void) { return x; }", "a.c:1:25: error: use of undeclared identifier"),
        ("a.c", "int f(void);\nint main(void) { return f(); }", "a.c:2:25: error: 'f' is not defined anywhere"),
        ("a.c", "int f(void) { return 0; }", "no function 'main'"),
        ("a.c", "int main(void) { __asm__(\"nonsense\"); }", "nonsense"),
        ("a.ll", "define i32 @main( {", "a.ll:1:"),
        ("a.o", "text", "cannot use a.o"),
    ] {
        let sandbox = Sandbox::new();
        let said = sandbox.write(file, text).failure(&format!("mpcc {file} -o prog"), 1);
        assert!(said.contains(message) && !sandbox.path("prog").exists(), "`{text}` gave: {said}");
    }
}

#[test]
fn the_clear_build_works_with_both_compilers() {
    let sandbox = project();
    for cc in ["gcc", "clang-19"] {
        let cc = format!("{cc} $(mpcc --clear-flags) -Wall -Wextra -Werror -Iinclude -DBONUS=2");
        assert_eq!(sandbox.output(&format!("{cc} -c score.c; {cc} main.c score.o -o prog; {RUN}")), SCORE);
    }
}

#[test]
fn the_clear_build_refuses_the_input_that_the_real_one_does() {
    let sandbox = Sandbox::new();
    let source = "#include <mpcc.h>
        #define ECHO(c, T) if (*argv[1] == c) { T x; mpcc_input_public(1, &x, 1); mpcc_output(0, &x, 1); }
        int main(int argc, char **argv) {
            ECHO('b', _Bool) ECHO('c', int8_t) ECHO('u', uint64_t) ECHO('f', float) ECHO('r', mpcc_fr) ECHO('g', mpcc_g1)
        }";
    sandbox.write("echo.c", source).write("none.txt", "");
    sandbox.output("mpcc echo.c -o prog; cc $(mpcc --clear-flags) echo.c -o clear");
    let order = "8444461749428370424248824938781546531375899335154063827935233455917409239041";
    let good = [("c", "-128"), ("u", "+18446744073709551615"), ("f", "-1e-45"), ("f", "nan"), ("g", "0 0")];
    let bad =
        [("b", "2"), ("c", "128"), ("c", "3.9"), ("u", "-1"), ("f", "1e39"), ("r", order), ("g", "0 1"), ("c", "")];
    for (kind, text) in good.into_iter().chain(bad) {
        sandbox.write("in.txt", &format!("\n{text}\n"));
        let run = |program| format!("./{program} local none.txt in.txt -- {kind}");
        if good.contains(&(kind, text)) {
            assert_eq!(sandbox.output(&run("clear")), sandbox.output(&run("prog")));
        } else {
            let place = if text.is_empty() { "in.txt" } else { "in.txt:2" };
            assert!(
                ["clear", "prog"].iter().all(|program| sandbox.failure(&run(program), 65).contains(place)),
                "{text}"
            );
        }
    }
}

/// Otherwise `cargo install --git URL` asks which package is meant. It searches other workspaces of the repository too.
#[test]
fn only_one_package_has_executables() {
    let mut installable = Vec::new();
    for workspace in ["..", "../runtime/algebra/bench"] {
        let manifest = format!("{}/{workspace}/Cargo.toml", env!("CARGO_MANIFEST_DIR"));
        let arguments = ["metadata", "--no-deps", "--format-version=1", "--manifest-path", &manifest];
        let output = std::process::Command::new(env!("CARGO")).args(arguments).output().unwrap();
        let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        for package in metadata["packages"].as_array().unwrap() {
            if package["targets"].as_array().unwrap().iter().any(|target| target["kind"][0] == "bin") {
                installable.push(package["name"].clone());
            }
        }
    }
    assert_eq!(installable, ["mpcc"]);
}
