//! Exports the runtime from the Arm runner, in which a program finds it by name.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for symbol in mpcc_abi::exports() {
        println!("cargo::rustc-link-arg-examples=-Wl,--undefined={symbol},--export-dynamic-symbol={symbol}");
    }
}
