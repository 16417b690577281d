//! Native code that reaches into the program by name, and the processes that the program forks.

use super::sandbox::Sandbox;

const PROGRAM: &str = r#"
#include <mpcc.h>
#include <stdio.h>
int secret, plain = 3, *link_to = &secret;
extern int also_secret __attribute__((alias("secret")));
int twice(int x) { return 2 * x; }
int opened(void) { return mpcc_reveal(secret); }
int closed(void) { return secret; }
int read_at(const int *from) { return *from; }
int native(void);
int main(void) {
    mpcc_input(0, &secret, 1);
    printf("%d %d %d %d\n", native(), mpcc_reveal(twice(secret)), mpcc_reveal(closed()), mpcc_reveal(read_at(&secret)));
}
"#;

const RUN: &str = "echo 17 > input; LD_LIBRARY_PATH=. ./prog local input /dev/null";

/// The ways to give mpcc native code.
const BUILDS: [&str; 4] = [
    "cc -fPIC -c native.c; mpcc main.c native.o",
    "cc -fPIC -c native.c unused.c; ar rcs libn.a native.o unused.o; mpcc main.c -L. -ln",
    "cc -fPIC -shared native.c -o libs.so; mpcc main.c -L. -ls",
    "cc -fPIC -c native.c; mpcc main.c -Wl,native.o",
];

fn project(native: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", PROGRAM).write("native.c", native);
    sandbox.write("unused.c", "extern int secret;\nint unused(void) { return secret; }");
    sandbox
}

#[test]
fn native_code_uses_public_variables_and_calls_back_by_name() {
    let sandbox = project(
        "extern int plain;\nint twice(int), opened(void), read_at(const int *);\n\
         int native(void) { return twice(plain) + opened() + read_at(&plain); }",
    );
    for build in BUILDS {
        assert_eq!(sandbox.output(&format!("{build} -o prog; {RUN}")), "26 34 17 17\n", "{build}");
    }
}

#[test]
fn native_code_that_names_private_data_is_refused() {
    for declaration in ["extern int secret", "int secret __attribute__((weak))"] {
        for build in BUILDS {
            let sandbox = project(&format!("{declaration};\nint native(void) {{ return secret; }}"));
            let messages = sandbox.failure(&format!("{build} --check"), 1);
            assert!(messages.contains("'secret' holds private data"), "{build}: {messages}");
        }
    }
    for (native, words) in [
        ("extern int *link_to;\nint native(void) { return *link_to; }", "'link_to' holds private data"),
        ("extern int also_secret;\nint native(void) { return also_secret; }", "'secret' holds private data"),
        ("int closed(void);\nint native(void) { return closed(); }", "a library calls returns private data"),
    ] {
        let messages = project(native).failure(&format!("{} -o prog", BUILDS[0]), 1);
        assert!(messages.contains(words), "{messages}");
    }
}

#[test]
fn dlsym_finds_what_it_would_in_a_native_build() {
    let sandbox = project("#include <dlfcn.h>\nint native(void) { return !!dlsym(RTLD_DEFAULT, \"secret\"); }");
    let build = "cc -D_GNU_SOURCE -fPIC -c native.c; mpcc main.c native.o -ldl -o prog";
    assert_eq!(sandbox.output(&format!("{build}; {RUN}")), "0 34 17 17\n");
    assert!(sandbox.failure(&format!("{build} -Wl,--export-dynamic"), 1).contains("native code names it"));
}

#[test]
fn a_child_has_no_socket_of_the_session_and_does_not_end_it() {
    let program = r#"
        #include <mpcc.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/stat.h>
        #include <sys/wait.h>
        #include <unistd.h>
        static int has_sockets(void) {
            struct stat status;
            for (int at = 3; at < 100; at++) if (!fstat(at, &status) && S_ISSOCK(status.st_mode)) return 1;
            return 0;
        }
        int main(void) {
            int secret, forked, borrowed;
            mpcc_input(0, &secret, 1);
            if (!fork()) exit(has_sockets());
            wait(&forked);
            if (!vfork()) exit(has_sockets());
            wait(&borrowed);
            printf("%d %d %d\n", has_sockets(), forked, borrowed);
            mpcc_output(0, &secret, 1);
        }"#;
    let sandbox = Sandbox::new();
    sandbox.write("main.c", program);
    let printed = sandbox.output(&format!("mpcc main.c -o prog; {RUN} --output results.csv; cat results.csv"));
    assert_eq!(printed, "1 0 0\n17\n17\n");
}
