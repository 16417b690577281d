//! The tile programs on a VCK190, through XRT.
//!
//! The graph runs for as long as the program does, and waits for data. Each copy of a kernel has a data mover with two
//! sets of buffers, so the host fills one set while the other streams.

use std::ffi::{CString, c_int, c_uint};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Mutex;

use mpcc_aie_emit::Program;
use mpcc_aie_emit::limbs::Vector;
use mpcc_aie_emit::project::{GRAPH_NAME, mover_instance};
use mpcc_aie_emit::tiles::Design;

use crate::Error;
use crate::tiles::{Fill, Job, Runner};
use crate::xrt::{COMPLETED, FROM_DEVICE, Handle, TO_DEVICE, Xrt};

/// A job takes milliseconds, so a mover that is silent for this long is stuck.
const TIMEOUT_MS: c_uint = 10_000;

/// A mover counts in 64-bit words.
const WORDS_PER_VECTOR: usize = size_of::<Vector>() / size_of::<u64>();

/// After a failure the streams may hold half a job, so the failure takes the session's place.
pub struct Board(Mutex<Result<Session, Error>>);

impl Board {
    /// Loads an image onto the first device, and starts its graph.
    pub fn open(library: &Path, image: &Path, program: &Program) -> Result<Self, Error> {
        let xrt = Xrt::load(library)?;
        // SAFETY: it takes only a number.
        let device = handle(unsafe { (xrt.device_open)(0) }, "open the device")?;
        let ranges = (0..program.array.kernels.len()).map(|kernel| program.array.movers(kernel)).collect();
        let mut session = Session { xrt, device, graph: None, movers: Vec::new(), ranges };
        session.start(image, &program.mover_name())?;
        Ok(Self(Mutex::new(Ok(session))))
    }
}

impl Runner for Board {
    fn stream(&self, kernel: usize, _: &Design, jobs: &[Job], fill: &Fill) -> Result<Vec<Vec<Vector>>, Error> {
        let mut session = self.0.lock().expect("streaming does not panic");
        let outputs = session.as_mut().map_err(|error| error.clone())?.stream(kernel, jobs, fill);
        outputs.inspect_err(|error| *session = Err(error.clone()))
    }
}

/// Owns every handle that is open.
struct Session {
    xrt: Xrt,
    device: Handle,
    graph: Option<Handle>,
    movers: Vec<Mover>,
    /// The movers of each kernel.
    ranges: Vec<Range<usize>>,
}

struct Mover {
    kernel: Handle,
    sides: [Side; 2],
}

/// One of a mover's two sets of buffers. They are made when a job first needs them.
#[derive(Default)]
struct Side {
    run: Option<Handle>,
    /// The mover's first two arguments: input and output, each with its size in vectors.
    buffers: [Option<(Handle, usize)>; 2],
}

impl Session {
    fn start(&mut self, image: &Path, mover: &str) -> Result<(), Error> {
        let (xrt, mut uuid) = (&self.xrt, [0; 16]);
        let text = |bytes: &[u8]| CString::new(bytes).expect("names and arguments hold no zero byte");
        // SAFETY: the handles are open, the strings end in zero, and a UUID has sixteen bytes.
        unsafe {
            let loaded = (xrt.device_load)(self.device, text(image.as_os_str().as_bytes()).as_ptr());
            status(loaded, &format!("load {}", image.display()))?;
            status((xrt.device_uuid)(self.device, uuid.as_mut_ptr()), "identify the image")?;
            for index in self.ranges.iter().cloned().flatten() {
                let name = text(format!("{mover}:{{{}}}", mover_instance(index)).as_bytes());
                let kernel = handle((xrt.kernel_open)(self.device, uuid.as_ptr(), name.as_ptr()), "open a data mover");
                let other_image = || Error::OtherImage { image: image.to_owned(), mover: mover.to_owned() };
                let kernel = kernel.map_err(|error| if index == 0 { other_image() } else { error })?;
                self.movers.push(Mover { kernel, sides: Default::default() });
            }
            let graph = (xrt.graph_open)(self.device, uuid.as_ptr(), text(GRAPH_NAME.as_bytes()).as_ptr());
            self.graph = Some(handle(graph, "open the graph")?);
            status((xrt.graph_reset)(graph), "reset the graph")?;
            status((xrt.graph_run)(graph, -1), "start the graph")
        }
    }

    /// Deals the jobs to the kernel's movers in turn. A side takes its next job once its last has come back.
    fn stream(&mut self, kernel: usize, jobs: &[Job], fill: &Fill) -> Result<Vec<Vec<Vector>>, Error> {
        let movers = self.ranges[kernel].clone();
        let place = |job: usize| (movers.start + job % movers.len(), job / movers.len() % 2);
        let mut outputs = Vec::with_capacity(jobs.len());
        for (index, job) in jobs.iter().enumerate() {
            if let Some(earlier) = index.checked_sub(2 * movers.len()) {
                outputs.push(self.collect(place(earlier), &jobs[earlier])?);
            }
            self.submit(place(index), job, fill)?;
        }
        for (index, job) in jobs.iter().enumerate().skip(outputs.len()) {
            outputs.push(self.collect(place(index), job)?);
        }
        Ok(outputs)
    }

    fn submit(&mut self, (mover, side): (usize, usize), job: &Job, fill: &Fill) -> Result<(), Error> {
        let (xrt, Mover { kernel, sides }) = (&self.xrt, &mut self.movers[mover]);
        let side = &mut sides[side];
        // SAFETY: the handles are open and this side is idle. The arguments have the types of those in `mover.cpp`, and
        // the input buffer holds at least the job's vectors.
        unsafe {
            let run = match side.run {
                Some(run) => run,
                None => *side.run.insert(handle((xrt.run_open)(*kernel), "prepare a data mover")?),
            };
            for (argument, (slot, vectors)) in
                (0..).zip(side.buffers.iter_mut().zip([job.input_vectors, job.output_vectors]))
            {
                if let Some((small, _)) = slot.take_if(|(_, size)| *size < vectors) {
                    (xrt.buffer_free)(small);
                }
                if slot.is_none() {
                    let group = (xrt.kernel_group)(*kernel, argument);
                    status(group.min(0), "find a data mover's memory")?;
                    let size = vectors.next_power_of_two();
                    let buffer = (xrt.buffer_allocate)(self.device, size * size_of::<Vector>(), 0, group as u32);
                    *slot = Some((handle(buffer, "allocate a buffer")?, size));
                    status((xrt.run_set)(run, argument, buffer), "pass a buffer")?;
                }
                status((xrt.run_set)(run, 2 + argument, (vectors * WORDS_PER_VECTOR) as c_uint), "pass a size")?;
            }
            let (input, _) = side.buffers[0].expect("it was just made");
            let mapped = handle(Handle((xrt.buffer_map)(input)), "map a buffer")?;
            fill(job, std::slice::from_raw_parts_mut(mapped.0.cast(), job.input_vectors));
            status((xrt.buffer_sync)(input, TO_DEVICE, job.input_vectors * size_of::<Vector>(), 0), "send a batch")?;
            status((xrt.run_start)(run), "start a data mover")
        }
    }

    fn collect(&self, (mover, side): (usize, usize), job: &Job) -> Result<Vec<Vector>, Error> {
        let (xrt, side) = (&self.xrt, &self.movers[mover].sides[side]);
        let (run, (output, _)) = side.run.zip(side.buffers[1]).expect("the job was submitted");
        // SAFETY: the handles are open, and the output buffer holds at least the job's vectors.
        unsafe {
            let state = (xrt.run_wait)(run, TIMEOUT_MS);
            if state != COMPLETED {
                let cause = format!("it is in command state {state} after at most {TIMEOUT_MS} ms");
                return Err(Error::Xrt { action: format!("finish a batch on {}", mover_instance(mover)), cause });
            }
            let size = job.output_vectors * size_of::<Vector>();
            status((xrt.buffer_sync)(output, FROM_DEVICE, size, 0), "fetch results")?;
            let mapped = handle(Handle((xrt.buffer_map)(output)), "map a buffer")?;
            Ok(std::slice::from_raw_parts(mapped.0.cast(), job.output_vectors).to_vec())
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let xrt = &self.xrt;
        // SAFETY: each handle is open, and is closed once, before the one that it came from.
        unsafe {
            if let Some(graph) = self.graph {
                // Zero cycles would wait for the end of a graph that has none.
                (xrt.graph_end)(graph, 1);
                (xrt.graph_close)(graph);
            }
            for mover in &self.movers {
                for side in &mover.sides {
                    side.run.into_iter().for_each(|run| _ = (xrt.run_close)(run));
                    side.buffers.into_iter().flatten().for_each(|(buffer, _)| _ = (xrt.buffer_free)(buffer));
                }
                (xrt.kernel_close)(mover.kernel);
            }
            (xrt.device_close)(self.device);
        }
    }
}

fn handle(handle: Handle, action: &str) -> Result<Handle, Error> {
    status(handle.0.is_null().into(), action).map(|()| handle)
}

/// XRT leaves the cause of a failure in `errno`.
fn status(code: c_int, action: &str) -> Result<(), Error> {
    match code {
        0 => Ok(()),
        _ => Err(Error::Xrt { cause: io::Error::last_os_error().to_string(), action: action.to_owned() }),
    }
}
