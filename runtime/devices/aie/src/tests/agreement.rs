//! For every scheme and mapping: the simulator gives arkworks' results, and the emitted C++, wired by the emitted graph
//! and compiled against the host model, gives the simulator's, word for word.

use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex};

use mpcc_aie_emit::limbs::{Arithmetic, Vector};
use mpcc_aie_emit::project::{Project, port_names};
use mpcc_aie_emit::tiles::Design;
use mpcc_aie_emit::{Program, Scheme};
use mpcc_algebra::curve::Fq;
use strum::VariantArray;

use super::*;
use crate::codec::CoordinateCodec;
use crate::edwards::{Extended, fields, from_fields};
use crate::tiles::{Fill, Job};

/// For each kernel, the streams in and out.
type Streams = Arc<Mutex<Vec<[Vec<Vector>; 2]>>>;

/// The simulator, keeping the streams of the first job of each batch.
struct Recorder(Simulator, Streams);

impl Runner for Recorder {
    fn stream(&self, kernel: usize, design: &Design, jobs: &[Job], fill: &Fill) -> Result<Vec<Vec<Vector>>, Error> {
        let outputs = self.0.stream(kernel, design, jobs, fill)?;
        let mut input = vec![Vector::default(); jobs[0].input_vectors];
        fill(&jobs[0], &mut input);
        let streams = &mut self.1.lock().unwrap()[kernel];
        streams[0].extend(input);
        streams[1].extend(&outputs[0]);
        Ok(outputs)
    }
}

#[test]
fn reference() {
    agree(Scheme::Reference, &[ADD, FIELD]);
}

#[test]
fn montgomery_25() {
    agree(Scheme::Montgomery25, &[]);
}

#[test]
fn montgomery_26() {
    agree(Scheme::Montgomery26, &[]);
}

#[test]
fn montgomery_28() {
    agree(Scheme::Montgomery28, &[ADD, FIELD]);
}

/// A loop that is not among `loops` runs on the CPU, which saves compiling its C++.
fn agree(scheme: Scheme, loops: &[&str]) {
    for &mapping in Mapping::VARIANTS {
        let program = Manifest { scheme, mapping: Some(mapping), ..manifest(loops, true) }.compile().unwrap();
        let streams = Arc::new(Mutex::new(vec![Default::default(); program.array.kernels.len()]));
        let recorder = Recorder(Simulator::new(&program), streams.clone());
        let engine = engine_on(program, recorder);
        let tiles = engine.tiles();
        let tiles = tiles.as_ref().unwrap();
        check_add(&engine, 11).unwrap();
        check_field(&engine, 9);
        check_msm(&engine, &pairs(9).1, &scalars(9, 9));
        check_extreme_limbs(tiles);
        compare_with_model(&tiles.program, &streams.lock().unwrap());
    }
}

/// Field elements whose limbs on the tiles are all ones, all zeros, or those in turn.
fn extremes(arithmetic: &Arithmetic) -> Vec<Fq> {
    let base = Fq::from(1u64 << arithmetic.limb_bits);
    let full_limbs = (Fq::MODULUS_BIT_SIZE - 1) / arithmetic.limb_bits;
    let pattern = |every| (0..full_limbs.into()).step_by(every).map(|limb| (base - Fq::ONE) * base.pow([limb])).sum();
    let (ones, even): (Fq, Fq) = (pattern(1), pattern(2));
    [ones, Fq::ZERO, -Fq::ONE, even, ones - even, Fq::ONE].map(|held| held / Fq::from(arithmetic.radix())).into()
}

/// Runs of mixed additions on coordinates that no point has, against the formula.
fn check_extreme_limbs(tiles: &Tiles) {
    let kernel = tiles.program.msm.unwrap().accumulate;
    let (codec, values) = (CoordinateCodec::new(tiles.arithmetic(kernel)), extremes(tiles.arithmetic(kernel)));
    let steps: Vec<[Fq; 3]> = (0..216).map(|i| [i % 6, i / 6 % 6, i / 36].map(|value| values[value])).collect();
    let table = codec.encode(&steps, <[_]>::to_vec);
    let sums = tiles.run(kernel, &[3; 72], &table, |run, step, input| table.get(run + 72 * step, input)).unwrap();

    let add = |p: Extended, &[minus, plus, two_dxy]: &[Fq; 3]| {
        let (a, b, c, d) = ((p.y - p.x) * minus, (p.y + p.x) * plus, p.t * two_dxy, p.z.double());
        from_fields([(b - a) * (d - c), (d + c) * (b + a), (d - c) * (d + c), (b - a) * (b + a)])
    };
    let expected = (0..72).map(|run| fields(&steps[run..].iter().step_by(72).fold(Extended::ZERO, add)));
    assert_eq!(codec.decode(&sums, 0, |rows| rows), expected.collect::<Vec<_>>());
}

/// Sends each kernel's recorded input through its last copy.
fn compare_with_model(program: &Program, streams: &[[Vec<Vector>; 2]]) {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    Project::new(program).unwrap().write(folder.path()).unwrap();
    let words = |vectors: &[Vector]| vectors.as_flattened().iter().map(|word| format!("{word} ")).collect::<String>();
    for (kernel, [input, _]) in streams.iter().enumerate() {
        for mover in program.array.movers(kernel) {
            let last = mover + 1 == program.array.movers(kernel).end;
            fs::write(at(&port_names(mover)[0]), words(if last { input } else { &[] })).unwrap();
        }
    }
    succeed(Command::new("make").args(["build/model", "MODEL_FLAGS=-DSTEPS=1000000"]).current_dir(&folder));
    succeed(Command::new(at("build/model")).env("ADF_MODEL_PORTS", folder.path()));
    for (kernel, [_, expected]) in streams.iter().enumerate() {
        let output = fs::read_to_string(at(&port_names(program.array.movers(kernel).end - 1)[1])).unwrap();
        let design = &program.array.kernels[kernel].design;
        let same = !expected.is_empty() && output.replace('\n', " ") == words(expected);
        assert!(same, "{} under {}", design.name, design.mapping);
    }
}

pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
