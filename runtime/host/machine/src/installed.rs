//! The life of the one machine in a process.

use std::cell::RefCell;
use std::convert::Infallible;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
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
use crate::{Environment, Failure, Machine, Rehearsal, Report, Setup, Tested, process};

/// Ends the process after a failure. The links have been told by then, and the keys wiped.
pub type Stop = Box<dyn Fn(&Failure) -> Infallible + Send>;

static STOP: Mutex<Option<Stop>> = Mutex::new(None);

static PARTIES: AtomicUsize = AtomicUsize::new(0);

/// What [`halt`] was told.
static HALT: OnceLock<(Status, String)> = OnceLock::new();

/// Compiled code notes its place in the source here before a call.
#[unsafe(export_name = "mpcc_rt_site")]
static SITE: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// It has no destructor, since `exit` runs those before the handlers that still need the machine.
    static MACHINE: ManuallyDrop<RefCell<Option<Machine>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Whether other threads may [`look`] at the machine's memory, so that its own thread must lock [`SHARED`].
static IS_SHARED: AtomicBool = AtomicBool::new(false);
static SHARED: Mutex<Shared> = Mutex::new(Shared(std::ptr::null()));

/// Null, or the memory of the installed machine.
struct Shared(*const Memory);

// SAFETY: it is followed only under the lock, which keeps every other thread out, and no `Rc` in it is counted.
unsafe impl Send for Shared {}

/// The place of a thread's machine, from which another thread can take it over.
pub struct Seat(*const RefCell<Option<Machine>>);

// SAFETY: only `take_over` follows the pointer.
unsafe impl Send for Seat {}
// SAFETY: as above.
unsafe impl Sync for Seat {}

impl Seat {
    pub fn of_this_thread() -> Self {
        Self(MACHINE.with(|installed| &raw const **installed))
    }

    /// Moves the machine to this thread, and forgets the frames of the old one.
    ///
    /// # Safety
    /// The old thread is the process's first, whose variables outlive it. It runs no more of the program, and nor does
    /// any other.
    pub unsafe fn take_over(&self) {
        // SAFETY: the caller's promise. The machine moves with all that refers to it.
        let machine = unsafe { &*self.0 }.try_borrow_mut().ok().and_then(|mut machine| machine.take());
        MACHINE.with(|installed| installed.replace(machine));
        if_running(|machine| {
            machine.memory.leave_range(0..usize::MAX);
            Ok(())
        });
    }
}

/// Makes this thread one party of a run.
pub fn start(Setup { id, peers, source, input, keep_results, threads, tile, device, program, stop }: Setup) {
    let mut inputs: Vec<_> = std::iter::repeat_with(|| None).take(peers.len()).collect();
    inputs[id] = Some(input);
    let claimed = process::claim(&source.secrets());
    let session = Tiles::new(threads, tile)
        .map(|tiles| Session::new(Channel::new(id, peers), Supply::new(source), tiles, device));
    install(session.map(|session| Graph::new(session, program, None)), inputs, keep_results, stop);
    claimed.unwrap_or_else(|error| fail(Cause::System(error)));
}

/// Makes this thread play every party, with nothing hidden. The `source` must be
/// [one for that](mpcc_preprocessing::dealer::for_rehearsal).
pub fn rehearse(inputs: Vec<Input>, source: Box<dyn Source>, purpose: Rehearsal, stop: Stop) {
    let claimed = process::claim(&source.secrets());
    let session = session(Channel::rehearsal(inputs.len()), source, Tiles::new(1, 1));
    let graph = session.map(|session| Graph::new(session, [0; 32], Some(Profile::default())));
    install(graph, inputs.into_iter().map(Some).collect(), false, stop);
    if let Rehearsal::Trial(format) = purpose {
        with(|machine| Ok(machine.trial.replace(Trial::new(format))));
    }
    claimed.unwrap_or_else(|error| fail(Cause::System(error)));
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
    PARTIES.store(inputs.len(), Ordering::Relaxed);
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

/// Does the work of one call that needs the session, and stops the run if that fails.
#[inline]
pub(crate) fn with<T>(work: impl FnOnce(&mut Machine) -> Result<T>) -> T {
    if process::is_child() {
        fail(Cause::Forked);
    }
    if let Some(site) = process::misuse() {
        SITE.store(site, Ordering::Relaxed);
        fail(Cause::Forked);
    }
    if_running(work).unwrap_or_else(|| fail(Cause::WrongThread))
}

/// The same for a call that sends nothing, and so is also valid in a child. On another thread, or after the end, it
/// gives `None`.
#[inline]
pub(crate) fn if_running<T>(work: impl FnOnce(&mut Machine) -> Result<T>) -> Option<T> {
    let _environment = Environment::set_aside();
    let outcome = MACHINE.with(|installed| {
        installed.try_borrow_mut().ok()?.as_mut().map(|machine| {
            let shared = lock_shared();
            machine.graph.set_site(SITE.load(Ordering::Relaxed));
            let result = work(machine);
            let is_due = result.is_ok() && machine.graph.is_full() && !process::is_child();
            let flushed =
                if is_due { machine.graph.flush().map(|()| assertion::condense(&mut machine.graph)) } else { Ok(()) };
            shared.into_iter().for_each(|mut shared| shared.0 = &raw const machine.memory);
            flushed?;
            HALT.get().map_or(result, |(status, message)| Err(Cause::Halted(*status, message)))
        })
    });
    outcome.map(|outcome| outcome.unwrap_or_else(|cause| fail(cause)))
}

/// Reads the machine's memory from any thread, if the program [expects threads](share).
pub(crate) fn look<T>(work: impl Fn(&Memory) -> Result<T>) -> Option<T> {
    if_running(|machine| work(&machine.memory)).or_else(|| {
        // A signal handler that has interrupted the runtime would wait for itself.
        MACHINE.with(|installed| installed.try_borrow().is_ok()).then_some(())?;
        let _environment = Environment::set_aside();
        // SAFETY: see `Shared`.
        let outcome = lock_shared().and_then(|shared| unsafe { shared.0.as_ref() }.map(&work));
        outcome.map(|outcome| outcome.unwrap_or_else(|cause| fail(cause)))
    })
}

/// Any thread or child may ask this.
pub(crate) fn parties() -> usize {
    PARTIES.load(Ordering::Relaxed)
}

pub(crate) fn share() {
    IS_SHARED.store(true, Ordering::Relaxed);
    if_running(|_| Ok(()));
}

/// A child has one thread, and the lock may belong to another that it did not inherit.
#[inline]
fn lock_shared() -> Option<MutexGuard<'static, Shared>> {
    let is_needed = IS_SHARED.load(Ordering::Relaxed) && !process::is_child();
    is_needed.then(|| SHARED.lock().unwrap_or_else(PoisonError::into_inner))
}

fn uninstall() -> Option<Machine> {
    MACHINE.with(|installed| {
        let mut installed = installed.try_borrow_mut().ok().filter(|installed| installed.is_some())?;
        lock_shared().into_iter().for_each(|mut shared| shared.0 = std::ptr::null());
        installed.take()
    })
}

#[cold]
pub(crate) fn fail(cause: Cause) -> ! {
    let _environment = Environment::set_aside();
    if process::is_child() {
        process::stop_child(SITE.load(Ordering::Relaxed), &cause);
    }
    if let Some(machine) = uninstall() {
        std::mem::forget(machine.memory);
        machine.graph.into_parts().0.abort(cause.status());
    }
    let failure = Failure { site: SITE.load(Ordering::Relaxed), cause };
    let stop = STOP.lock().unwrap_or_else(PoisonError::into_inner);
    match stop.as_ref().expect("compiled code only runs after `start`")(&failure) {}
}
