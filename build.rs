//! Links the program so that it starts sooner and takes less memory, on Linux with glibc.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=layout.ld");
    if setting("CARGO_CFG_TARGET_OS") != "linux"
        || setting("CARGO_CFG_TARGET_ENV") != "gnu"
        || setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        return;
    }
    // A fixed address spares the loader a quarter of the start. The stack, the heap and the libraries
    // are still placed at random.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let layout = format!("-T{}/layout.ld", setting("CARGO_MANIFEST_DIR"));
    // The layout is of a release build for x86-64, and adds some seconds to the link.
    if setting("PROFILE") == "release"
        && setting("CARGO_CFG_TARGET_ARCH") == "x86_64"
        && is_linked_by_lld()
    {
        println!("cargo::rustc-link-arg-bins={layout}");
    }
}

/// mold and gold can't read the layout, and GNU ld takes more than ten minutes over it.
fn is_linked_by_lld() -> bool {
    const OPTION_OF_LLD_ALONE: &str = "-Wl,--check-dynamic-relocations";
    let folder = setting("OUT_DIR");
    let source = Path::new(&folder).join("trial.rs");
    std::fs::write(&source, "fn main() {}").expect("cargo makes the output folder");
    let flags = setting("CARGO_ENCODED_RUSTFLAGS");
    Command::new(setting("RUSTC"))
        .arg(source)
        .args(["--out-dir", &folder, "--target", &setting("TARGET")])
        .args(flags.split_terminator('\x1f'))
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg(format!("-Clink-arg={OPTION_OF_LLD_ALONE}"))
        .output()
        .is_ok_and(|trial| trial.status.success())
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
