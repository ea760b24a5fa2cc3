//! Links the program with options that make it smaller and start sooner, where the linker and the C library have them.

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

/// The first needs glibc 2.36, and the second a linker such as LLD.
const OPTIONS: [&str; 2] = ["-Wl,-z,pack-relative-relocs", "-Wl,--icf=all"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A program for another machine cannot be tried here.
    if env::var("HOST") != env::var("TARGET") {
        return;
    }
    for option in OPTIONS.into_iter().filter(|option| works(option).unwrap_or(false)) {
        println!("cargo::rustc-link-arg-bins={option}");
    }
}

/// Whether an empty program links with `option`, and then runs.
fn works(option: &str) -> Option<bool> {
    let program = Path::new(&env::var_os("OUT_DIR")?).join("empty");
    let source = program.with_extension("rs");
    fs::write(&source, "fn main() {}").ok()?;
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").ok()?;
    let built = Command::new(env::var_os("RUSTC")?)
        .args(flags.split_terminator('\x1f'))
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args([format!("-Clink-arg={option}").as_ref(), source.as_os_str()])
        .args(["-o".as_ref(), program.as_os_str()])
        .output();
    Some(built.ok()?.status.success() && Command::new(program).output().ok()?.status.success())
}
