//! Clients wait for the server's start, and a quarter of that is the loader relocating its tables. So
//! on Linux the program is linked at a fixed address. Its stack, heap and libraries are still placed at
//! random.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_set_to = |name, value| std::env::var(name).is_ok_and(|set| set == value);
    let features = std::env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if is_set_to("CARGO_CFG_TARGET_OS", "linux")
        && is_set_to("CARGO_CFG_TARGET_ENV", "gnu")
        && !features.contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
