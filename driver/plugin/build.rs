//! Compiles the part of the plugin that LLVM wants in C++.

use std::{env, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=src/entry.cpp");
    let config = env::var("DEP_LLVM_19_CONFIG_PATH").expect("llvm-sys says where llvm-config is");
    let flags = Command::new(config).arg("--cxxflags").output().expect("llvm-config runs").stdout;
    let mut build = cc::Build::new();
    for flag in String::from_utf8_lossy(&flags).split_whitespace() {
        build.flag(flag);
    }
    build.cpp(true).warnings(false).opt_level(0).file("src/entry.cpp").compile("mpcc_plugin_entry");
}
