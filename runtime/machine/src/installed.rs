//! The life of the one machine in a process.

use std::cell::RefCell;
use std::convert::Infallible;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use mpcc_abi::Status;
use mpcc_graph::{Graph, Profile};
use mpcc_preprocessing::{Source, Supply};
use mpcc_protocol::{Channel, Session, Tiles};
use mpcc_text::Input;
use mpcc_values::assertion;

use crate::failure::{Cause, Result};
use crate::memory::Memory;
use crate::trial::Trial;
use crate::{Failure, Machine, Rehearsal, Report, Setup, Tested};

/// Ends the process after a failure. The links have been told by then, and the keys wiped.
pub type Stop = Box<dyn Fn(&Failure) -> Infallible + Send>;

static STOP: Mutex<Option<Stop>> = Mutex::new(None);

/// What [`halt`] was told.
static HALT: OnceLock<(Status, String)> = OnceLock::new();

/// Compiled code notes its place in the source here before a call.
#[unsafe(export_name = "mpcc_rt_site")]
static SITE: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// It has no destructor, since `exit` runs those before the handlers that still need the machine.
    static MACHINE: ManuallyDrop<RefCell<Option<Machine>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Makes this thread one party of a run.
pub fn start(Setup { id, peers, source, input, keep_results, threads, tile, accelerator, program, stop }: Setup) {
    let mut inputs: Vec<_> = std::iter::repeat_with(|| None).take(peers.len()).collect();
    inputs[id] = Some(input);
    let session = session(Channel::new(id, peers), source, Tiles::new(threads, tile));
    install(
        session.map(|session| Graph::new(session.with_accelerator(accelerator), program, None)),
        inputs,
        keep_results,
        stop,
    );
}

/// Makes this thread play every party, with nothing hidden. The `source` must be
/// [one for that](mpcc_preprocessing::dealer::for_rehearsal).
pub fn rehearse(inputs: Vec<Input>, source: Box<dyn Source>, purpose: Rehearsal, stop: Stop) {
    let session = session(Channel::rehearsal(inputs.len()), source, Tiles::new(1, 1));
    let graph = session.map(|session| Graph::new(session, [0; 32], Some(Profile::default())));
    install(graph, inputs.into_iter().map(Some).collect(), false, stop);
    if let Rehearsal::Trial(format) = purpose {
        with(|machine| Ok(machine.trial.replace(Trial::new(format))));
    }
}

pub(crate) fn session(
    channel: Channel,
    source: Box<dyn Source>,
    tiles: mpcc_protocol::Result<Tiles>,
) -> mpcc_protocol::Result<Session> {
    Ok(Session::new(channel, Supply::new(source), tiles?, mpcc_compute::cpu()))
}

fn install(graph: mpcc_protocol::Result<Graph>, inputs: Vec<Option<Input>>, keep_results: bool, stop: Stop) {
    *STOP.lock().unwrap_or_else(PoisonError::into_inner) = Some(stop);
    let graph = graph.unwrap_or_else(|error| fail(error.into()));
    let machine = Machine {
        graph,
        memory: Memory::default(),
        inputs,
        input_time: Duration::ZERO,
        results: keep_results.then(Vec::new),
        tested: Tested::default(),
        trial: None,
    };
    MACHINE.with(|installed| installed.replace(Some(machine)));
}

/// Confirms that every party has reached the end, and wipes the keys.
pub fn finish() -> Report {
    SITE.store(0, Ordering::Relaxed);
    with(|Machine { graph, .. }| Ok(assertion::verify(graph).and_then(|()| graph.finish())?));
    let Machine { graph, memory, inputs, input_time, results, tested, trial } =
        uninstall().unwrap_or_else(|| fail(Cause::WrongThread));
    // Millions of small shares take long to free, and are worthless without the keys.
    std::mem::forget(memory);
    let (session, profile) = graph.into_parts();
    Report {
        rounds: session.rounds(),
        bytes_sent: session.bytes_sent(),
        input_seconds: input_time.as_secs_f64(),
        preprocessing_seconds: session.preprocessing_time().as_secs_f64(),
        vanished: inputs.iter().flatten().map(Input::vanished).sum(),
        unread: inputs.into_iter().flatten().map(|mut input| input.unread()).sum(),
        results: results.unwrap_or_default(),
        profile,
        tested,
        findings: trial.map(Trial::into_findings),
    }
}

/// Fails the run for a reason from outside the machine. Only the machine's thread can wipe the keys, and only between
/// calls. From anywhere else this returns, and the run stops when that thread next ends a call.
pub fn halt(status: Status, message: String) {
    HALT.get_or_init(|| (status, message));
    if_running(|_| Ok(()));
}

/// Does one call's work, and stops the run if that fails.
#[inline]
pub(crate) fn with<T>(work: impl FnOnce(&mut Machine) -> Result<T>) -> T {
    if_running(work).unwrap_or_else(|| fail(Cause::WrongThread))
}

/// The same for a call that is also valid on another thread, or after the end; it then gives `None`.
#[inline]
pub(crate) fn if_running<T>(work: impl FnOnce(&mut Machine) -> Result<T>) -> Option<T> {
    let outcome = MACHINE.with(|installed| {
        installed.try_borrow_mut().ok()?.as_mut().map(|machine| {
            machine.graph.set_site(SITE.load(Ordering::Relaxed));
            let result = work(machine)?;
            if machine.graph.is_full() {
                machine.graph.flush()?;
                assertion::condense(&mut machine.graph);
            }
            HALT.get().map_or(Ok(result), |(status, message)| Err(Cause::Halted(*status, message)))
        })
    });
    outcome.map(|outcome| outcome.unwrap_or_else(|cause| fail(cause)))
}

fn uninstall() -> Option<Machine> {
    MACHINE.with(|installed| installed.try_borrow_mut().ok()?.take())
}

#[cold]
fn fail(cause: Cause) -> ! {
    if let Some(machine) = uninstall() {
        std::mem::forget(machine.memory);
        machine.graph.into_parts().0.abort(cause.status());
    }
    let failure = Failure { site: SITE.load(Ordering::Relaxed), cause };
    let stop = STOP.lock().unwrap_or_else(PoisonError::into_inner);
    match stop.as_ref().expect("compiled code only runs after `start`")(&failure) {}
}
