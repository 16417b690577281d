//! The stages of the emitter. `runtime/devices/aie` compares what they emit with arkworks.

mod arithmetic;
mod limits;
mod programs;
mod project;

use mpcc_aie_emit::{Manifest, Mapping, Program, Scheme};

const ADD: &str = "fn add(p: g1, q: g1) -> g1 { p + q }";

fn compile(loops: &[&str], msm: bool, scheme: Scheme, mapping: Option<Mapping>) -> Program {
    Manifest { scheme, mapping, loops: loops.iter().map(|&source| source.to_owned()).collect(), msm }.compile().unwrap()
}
