//! Prints the tables of `docs/aie-model.md`: the cycle model's figures for one kernel alone on the array.

use mpcc_aie_emit::check::{check, footprints};
use mpcc_aie_emit::plan::{Kernel, Kernels, Plan};
use mpcc_aie_emit::timing::Performance;
use mpcc_aie_emit::{Array, Error, Mapping, Scheme};
use mpcc_kernel::Loop;
use strum::VariantArray;

fn main() -> Result<(), Error> {
    let mut kernels = Kernels::new()?;
    Plan::new(Loop::parse("fn add(p: g1, q: g1) -> g1 { p + q }")?, &mut kernels)?;
    kernels.msm()?;
    for kernel in kernels.all() {
        println!("\n{}\n", kernel.name);
        println!(
            "| Scheme | Mapping | Copies × tiles | Tile-cycles | Per cycle | Latency | Program | Bytes | M/s | Limit |"
        );
        println!("|---|---|---|---|---|---|---|---|---|---|");
        for &scheme in Scheme::VARIANTS {
            Mapping::VARIANTS.iter().try_for_each(|&mapping| row(kernel, scheme, mapping))?;
        }
    }
    Ok(())
}

fn row(kernel: &Kernel, scheme: Scheme, mapping: Mapping) -> Result<(), Error> {
    let array = Array::new(std::slice::from_ref(kernel), scheme, Some(mapping))?;
    check(&array)?;
    let placed = &array.kernels[0];
    let performance = Performance::of(placed)?;
    let Performance { latency, tile_cycles, bytes, throughput, bottleneck } = performance;
    println!(
        "| {scheme} | {mapping} | {} × {} | {tile_cycles:.0} | {:.3} | {latency} | {} | {bytes:.0} | {:.1} | {bottleneck} |",
        placed.copies.len(),
        placed.design.tiles.len(),
        performance.per_cycle_on_all_tiles(),
        footprints(&placed.design).iter().map(|footprint| footprint.program).max().unwrap_or(0),
        throughput / 1e6,
    );
    Ok(())
}
