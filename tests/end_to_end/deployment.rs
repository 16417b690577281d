//! `keygen`, `party` and `dealer`.

use std::net::TcpListener;

use crate::sandbox::Sandbox;

/// Reveals a sum for as long as party 0 has numbers other than 0.
const SUMS: &str = r#"
    #include <mpcc.h>
    #include <stdio.h>
    int main(void) {
        int __attribute__((private)) next, sum = 0;
        do {
            mpcc_input(0, &next, 1);
            printf("%d\n", mpcc_reveal(sum += next));
            fflush(stdout);
        } while (mpcc_reveal(next != 0));
    }
"#;

/// Loopback addresses that no other test has: a prefix for hosts, and a port.
pub fn loopback() -> (String, u16) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    (format!("127.{}.{}.", port >> 8, port & 255), port)
}

/// A folder with the program `sums`, and keys and `run.toml` for two parties.
pub fn deployment() -> Sandbox {
    let (sandbox, (prefix, port)) = (Sandbox::new(), loopback());
    sandbox.write("sums.c", SUMS).output(&format!(
        "mpcc sums.c -o sums
        ./sums keygen --id 1 --address {prefix}2:{port} >> run.toml
        ./sums keygen --dealer --address {prefix}3:{port} >> run.toml
        ./sums keygen --id 0 --address {prefix}1:{port} >> run.toml"
    ));
    sandbox
}

/// Runs party 0, party 1 and the dealer, of which `script` starts party 1, and gives the status and messages of the
/// other two. `await FILE TEXT` waits for a message.
fn with_second_party(sandbox: &Sandbox, input: &str, script: &str) -> [String; 2] {
    sandbox.output(&format!(
        "await() {{ until grep -qs \"$2\" $1; do sleep 0.05; done; }}
        rm -f *.log
        (set +e; {input} | ./sums party --id 0 --config run.toml - > first.out; echo status $?) > first.log 2>&1 &
        (set +e; ./sums dealer --config run.toml; echo status $?) > dealer.log 2>&1 &
        {script}
        wait"
    ));
    ["first", "dealer"].map(|name| sandbox.output(&format!("cat {name}.log")))
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} is not all in:\n{text}");
}

#[test]
fn parties_wait_for_a_latecomer_and_turn_a_stranger_away() {
    let sandbox = deployment();
    let script = "await first.log 'waiting for party 1'
        address=$(sed -n 2p run.toml | cut -d '\"' -f 2)
        ./sums keygen --id 1 --address $address --key other.key > other.toml
        sed -n '/dealer/,$p' run.toml >> other.toml
        ./sums party --id 1 --config other.toml --key other.key 2> other.log & other=$!
        await other.log 'does not know our certificate'
        kill $other; wait $other || true
        ./sums party --id 1 --config run.toml --stats stats.json > second.out";
    let [first, dealer] = with_second_party(&sandbox, "echo 3 4 0 9", script);
    assert_says(&first, &["dropped a connection", "all are connected", "1 number was never read", "status 0"]);
    assert_says(&dealer, &["status 0"]);
    assert_eq!(sandbox.output("cat first.out second.out"), "3\n7\n7\n".repeat(2));
    assert_says(&sandbox.output("cat stats.json"), &["rounds", "bytes_sent"]);
}

#[test]
fn a_difference_is_named() {
    let sandbox = deployment();
    sandbox.write("other.c", &SUMS.replace("sum = 0", "sum = 1")).output("mpcc other.c -o other");
    for log in with_second_party(&sandbox, "echo 0", "! ./other party --id 1 --config run.toml") {
        assert_says(&log, &["party 1 runs another program", "status 76"]);
    }
    let [first, _] = with_second_party(&sandbox, "echo 0", "! ./sums party --id 1 --config run.toml -- x");
    assert_says(&first, &["party 1 gives the program other arguments", "status 76"]);
}

#[test]
fn losing_a_party_stops_the_others() {
    let sandbox = deployment();
    for (signal, message) in [("KILL", "error: "), ("TERM", "it stopped the run")] {
        let script =
            format!("./sums party --id 1 --config run.toml > second.log & await second.log 3; kill -{signal} $!");
        for log in with_second_party(&sandbox, "yes 1", &script) {
            assert_says(&log, &[message, "status 69"]);
        }
    }
}

#[test]
fn the_member_that_stopped_is_named_and_not_one_that_waited_for_it() {
    let sandbox = deployment();
    let members = [("the dealer", "dealer"), ("party 0", "party --id 0 -"), ("party 1", "party --id 1")];
    let cases =
        [(0, "STOP", "did not answer"), (0, "KILL", "was lost"), (0, "TERM", "stopped"), (2, "STOP", "did not answer")];
    for (victim, signal, what) in cases {
        let mut script = String::from("rm -f *.out\n");
        for (at, (_, command)) in members.iter().enumerate() {
            script +=
                &format!("yes 1 | ./sums {command} --config run.toml --timeout 5 > {at}.out 2> {at}.log & p{at}=$!\n");
        }
        let others = || (0..3).filter(|&at| at != victim);
        script += &format!("until [ -s 2.out ]; do sleep 0.05; done; kill -{signal} $p{victim}\n");
        script.extend(others().map(|at| format!("wait $p{at} || echo $?\n")));
        assert_eq!(sandbox.output(&format!("{script} kill -KILL $p{victim} || true")), "69\n69\n");
        for log in others().map(|at| sandbox.output(&format!("grep error: {at}.log"))) {
            assert!(
                log.starts_with(&format!("error: {}: ", members[victim].0)) && !log.contains(';'),
                "{signal}: {log}"
            );
            assert_says(&log, &[what]);
        }
    }
}

#[test]
fn a_bad_input_stops_everyone_and_only_its_owner_sees_it() {
    let sandbox = deployment();
    let script = "./sums party --id 1 --config run.toml > second.log 2>&1 || echo status $? >> second.log";
    let [first, dealer] = with_second_party(&sandbox, "echo 1 s3cret", script);
    assert_says(&first, &["-:1: `s3cret`", "status 65"]);
    let second = sandbox.output("cat second.log");
    assert_says(&second, &["status 65"]);
    assert!(!(second + &dealer).contains("s3cret"));
}

#[test]
fn mistakes_in_setting_up_are_named() {
    let sandbox = deployment();
    let cases = [
        ("./sums party --id 1 --config run.toml --timeout 1", 69, "nothing listens there"),
        ("./sums party --id 2 --config run.toml", 78, "lists parties 0 to 1"),
        ("./sums party --id 0 --config run.toml missing.txt", 65, "missing.txt"),
        ("./sums party --id 0 --config run.toml --key party1.key", 78, "party1.key is not the key of party 0"),
        ("./sums dealer --config missing.toml", 78, "cannot read missing.toml"),
        ("./sums keygen --id 0 --address a:1", 78, "cannot create party0.key"),
        ("./sums keygen --id 5 --address nowhere", 64, "HOST:PORT"),
        ("chmod g+r dealer.key; ./sums dealer --config run.toml", 78, "mode 600"),
    ];
    for (command, status, message) in cases {
        assert_says(&sandbox.failure(command, status), &[message]);
    }
    let key = sandbox.output("sed -n 2p party0.key");
    assert!(!sandbox.failure("./sums dealer --config party0.key", 78).contains(key.trim()));
}
