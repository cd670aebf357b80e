//! Builds `assets/sinew.toml` into Cargo's output folder, with the `sinew` on the PATH or the one that `SINEW` names.

use std::env;
use std::process::Command;

fn main() {
    // Cargo looks at every file under a folder, and sinew's cache then runs only the jobs that a change reaches.
    println!("cargo::rerun-if-changed=assets");
    println!("cargo::rerun-if-env-changed=SINEW");

    let mut sinew = Command::new(env::var_os("SINEW").unwrap_or("sinew".into()));
    sinew.args(["build", "assets", "--threads", &env::var("NUM_JOBS").unwrap()]);
    sinew.arg("--output").arg(env::var_os("OUT_DIR").unwrap());
    let output = sinew.output().expect("cannot run `sinew`: install it, or set SINEW to its path");

    for line in String::from_utf8_lossy(&output.stderr).lines() {
        println!("cargo::warning={line}");
    }
    assert!(output.status.success(), "sinew failed:\n{}", String::from_utf8_lossy(&output.stdout));
}
