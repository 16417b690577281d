//! A failure from outside the machine ends a run as any other does. This has a process to itself, as a run has.

use std::panic;
use std::sync::Arc;
use std::thread;

use mpcc_abi::Status;
use mpcc_machine::{Failure, Setup, halt, start};
use mpcc_net::{LinkError, pair};
use mpcc_preprocessing::{Source, dealer};
use mpcc_text::Input;

#[test]
fn the_keys_are_gone_and_the_peers_told_before_the_process_ends() {
    let (source, (link, mut peer)) = (dealer::for_rehearsal().unwrap(), pair());
    let secrets = Arc::downgrade(&source.secrets());
    let stop = move |failure: &Failure| panic::panic_any((failure.to_string(), secrets.strong_count()));
    start(Setup {
        id: 0,
        peers: vec![None, Some(link)],
        source: Box::new(source),
        input: Input::open("/dev/null").unwrap(),
        keep_results: false,
        threads: 1,
        tile: 1,
        device: mpcc_compute::cpu(),
        program: [0; 32],
        stop: Box::new(stop),
    });
    thread::spawn(|| halt(Status::BadConfiguration, "the first cause".into())).join().unwrap();
    let ending = panic::catch_unwind(|| halt(Status::Fault, "a later one".into())).unwrap_err();
    assert_eq!(ending.downcast_ref(), Some(&(String::from("the first cause"), 0_usize)));
    assert!(matches!(peer.receiver.receive(&mut [0]), Err(LinkError::Aborted(Status::BadConfiguration))));
}
