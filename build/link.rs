//! Build script of the crates with executables or tests: tells those where MuJoCo is.

fn main() {
    // Or any new file in the package, such as a run, would have it built again.
    println!("cargo::rerun-if-env-changed=DEP_MUJOCO_FOLDER");
    let folder = std::env::var("DEP_MUJOCO_FOLDER").expect("set by build/mujoco.rs");
    // A release archive carries the library in ../lib; any other build uses the fetched one.
    println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/organism:{folder}");
    // For the build scripts of crates that use the library.
    println!("cargo::metadata=mujoco={folder}");
}
