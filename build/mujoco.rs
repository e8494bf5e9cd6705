//! Build script of the harness: obtains MuJoCo and links it.
//!
//! MuJoCo's official Python wheel holds the C library, and pip follows the user's mirror and proxy
//! settings. The library is kept in a per-user folder that outlives `target/`, so that an installed
//! `organism` still finds it. `MUJOCO_DYNAMIC_LINK_DIR` names a library of the user's own instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const VERSION: &str = "3.17.0";

fn main() {
    println!("cargo::rerun-if-env-changed=MUJOCO_DYNAMIC_LINK_DIR");
    let folder = match env::var_os("MUJOCO_DYNAMIC_LINK_DIR") {
        Some(own) => Ok(PathBuf::from(own)),
        None => fetched(),
    };
    match folder {
        Ok(folder) => {
            let folder = folder.display();
            println!("cargo::rerun-if-changed={folder}/libmujoco.so");
            println!("cargo::rustc-link-search=native={folder}");
            println!("cargo::rustc-link-lib=dylib=mujoco");
            println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
            println!("cargo::metadata=folder={folder}");
        }
        Err(cause) => println!("cargo::error=could not obtain MuJoCo {VERSION}: {cause}"),
    }
}

/// The folder of a library that came from the pinned wheel and has not changed since.
fn fetched() -> Result<PathBuf, Box<dyn std::error::Error>> {
    let arch = env::var("CARGO_CFG_TARGET_ARCH")?;
    let wheel_sha256 = match (env::var("CARGO_CFG_TARGET_OS")?.as_str(), arch.as_str()) {
        ("linux", "x86_64") => "d66928d86a2d1b601bbaa4dc11db50214d17d5301bb8afd84721313b67ff0874",
        ("linux", "aarch64") => "91a70ed9979c383ff1f5c03f25cc2e1280a8254c1a8e558d5dd7f4184f01efc9",
        _ => return Err("organism builds on Linux, for x86-64 or aarch64".into()),
    };
    let data = dirs::data_local_dir().ok_or("there is no home folder to keep it in; set HOME")?;
    let folder = data.join(format!("organism/mujoco-{VERSION}-{arch}"));
    let name = format!("libmujoco.so.{VERSION}");
    let (library, stamp) = (folder.join(&name), folder.join("library.sha256"));
    if sha256(&library).is_some_and(|hash| fs::read_to_string(&stamp).is_ok_and(|s| s == hash)) {
        return Ok(folder);
    }

    fs::create_dir_all(&folder)?;
    let scratch = tempfile::tempdir_in(&folder)?;
    let (pin, wheel) = (scratch.path().join("pin.txt"), scratch.path().join("wheel"));
    fs::write(&pin, format!("mujoco=={VERSION} --hash=sha256:{wheel_sha256}\n"))?;
    let needs = "the build needs python3 with pip (Debian: apt install python3-pip), \
                 or MUJOCO_DYNAMIC_LINK_DIR set to a folder with libmujoco.so";
    let pip = Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-deps", "--require-hashes"])
        .args(["--only-binary=:all:", "--python-version=3.11", "--no-compile"])
        .arg(format!("--platform=manylinux_2_28_{arch}"))
        .args([Path::new("--target"), &wheel, Path::new("-r"), &pin])
        .output()
        .map_err(|error| format!("python3: {error}; {needs}"))?;
    if !pip.status.success() {
        let said = String::from_utf8_lossy(&pip.stderr).replace('\n', " ");
        return Err(format!("pip failed ({}); {needs}", said.trim()).into());
    }

    // Renames, with the stamp last: an interrupted or concurrent build leaves nothing half-made.
    let link = scratch.path().join("link");
    std::os::unix::fs::symlink(&name, &link)?;
    fs::rename(link, folder.join("libmujoco.so"))?;
    let licences = wheel.join(format!("mujoco-{VERSION}.dist-info/licenses"));
    for licence in ["LICENSE", "LICENSES_THIRD_PARTY.md"] {
        fs::rename(licences.join(licence), folder.join(licence))?;
    }
    fs::rename(wheel.join("mujoco").join(&name), &library)?;
    fs::write(stamp, sha256(&library).ok_or("the library cannot be read back")?)?;
    Ok(folder)
}

fn sha256(path: &Path) -> Option<String> {
    Some(hex::encode(Sha256::digest(fs::read(path).ok()?)))
}
