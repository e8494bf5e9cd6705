//! Build script of the harness: obtains MuJoCo and links it.
//!
//! MuJoCo's official Python wheel holds the C library and its plugins, and pip or uv follows the
//! user's mirror and proxy settings. They are kept in a per-user folder that outlives `target/`, so
//! that an installed `organism` still finds them. `MUJOCO_DYNAMIC_LINK_DIR` names a library
//! of the user's own instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const VERSION: &str = "3.17.0";
const PLUGINS: [&str; 4] = ["actuator", "elasticity", "sdf_plugin", "sensor"];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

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
fn fetched() -> Result<PathBuf> {
    let arch = env::var("CARGO_CFG_TARGET_ARCH")?;
    let wheel_sha256 = match (env::var("CARGO_CFG_TARGET_OS")?.as_str(), arch.as_str()) {
        ("linux", "x86_64") => "d66928d86a2d1b601bbaa4dc11db50214d17d5301bb8afd84721313b67ff0874",
        ("linux", "aarch64") => "91a70ed9979c383ff1f5c03f25cc2e1280a8254c1a8e558d5dd7f4184f01efc9",
        _ => return Err("organism builds on Linux, for x86-64 or aarch64".into()),
    };
    let data = dirs::data_local_dir().ok_or("there is no home folder to keep it in; set HOME")?;
    let folder = data.join(format!("organism/mujoco-{VERSION}-{arch}"));
    let name = format!("libmujoco.so.{VERSION}");
    let mut libraries = PLUGINS.map(|plugin| format!("plugin/lib{plugin}.so")).to_vec();
    libraries.push(name.clone());
    let hashes =
        || libraries.iter().map(|file| sha256(&folder.join(file))).collect::<Option<String>>();
    let stamp = folder.join("libraries.sha256");
    if hashes().is_some_and(|hashes| fs::read_to_string(&stamp).is_ok_and(|s| s == hashes)) {
        return Ok(folder);
    }

    fs::create_dir_all(folder.join("plugin"))?;
    let scratch = tempfile::tempdir_in(&folder)?;
    let wheel = unpacked_wheel(scratch.path(), &arch, wheel_sha256)?;

    // Renames, with the stamp last: an interrupted or concurrent build leaves nothing half-made.
    if fs::read_link(folder.join("libmujoco.so")).ok() != Some(PathBuf::from(&name)) {
        let link = scratch.path().join("link");
        std::os::unix::fs::symlink(&name, &link)?;
        fs::rename(link, folder.join("libmujoco.so"))?;
    }
    let licences = wheel.join(format!("mujoco-{VERSION}.dist-info/licenses"));
    for licence in ["LICENSE", "LICENSES_THIRD_PARTY.md"] {
        fs::rename(licences.join(licence), folder.join(licence))?;
    }
    for file in &libraries {
        // A sound file stays, since replacing it would have every other checkout build again.
        let (fresh, kept) = (wheel.join("mujoco").join(file), folder.join(file));
        if sha256(&fresh) != sha256(&kept) {
            fs::rename(fresh, kept)?;
        }
    }
    fs::write(stamp, hashes().ok_or("the libraries cannot be read back")?)?;
    Ok(folder)
}

/// Gets the wheel with whichever installer works, and gives the folder of its contents.
fn unpacked_wheel(scratch: &Path, arch: &str, wheel_sha256: &str) -> Result<PathBuf> {
    let (pin, wheel) = (scratch.join("pin.txt"), scratch.join("wheel"));
    fs::write(&pin, format!("mujoco=={VERSION} --hash=sha256:{wheel_sha256}\n"))?;
    let pinned = |program: &str, words: &[&str]| {
        let mut command = Command::new(program);
        command.args(words).args(["--quiet", "--no-deps", "--require-hashes"]);
        command.args(["--only-binary=:all:", "--python-version=3.11", "-r"]).arg(&pin);
        command
    };
    // `pip download` ignores the user's settings for installing, such as PIP_USER, save for one.
    let with_pip = |program: &str, words: &[&str]| {
        let downloads = scratch.join("downloads");
        run(pinned(program, words)
            .arg(format!("--platform=manylinux_2_28_{arch}"))
            .args([Path::new("--dest"), &downloads])
            .env("PIP_REQUIRE_VIRTUALENV", "false"))?;
        let archive = fs::read_dir(downloads)?.next().ok_or("pip saved no wheel")??.path();
        run(Command::new("python3").args(["-m", "zipfile", "-e"]).args([&archive, &wheel]))
    };
    let with_uv = || {
        run(pinned("uv", &["pip", "install", "--link-mode=copy"])
            .arg(format!("--python-platform={arch}-manylinux_2_28"))
            .args([Path::new("--target"), &wheel]))
    };
    // An environment that uv made has no pip, and hides the system's from `python3`.
    with_pip("python3", &["-m", "pip", "download"])
        .or_else(|before| with_uv().map_err(|error| format!("{before}; {error}")))
        .or_else(|before| {
            with_pip("pip3", &["download"]).map_err(|error| format!("{before}; {error}"))
        })
        .map_err(|said| {
            format!(
                "{said}. The build needs pip or uv with a way to PyPI (Debian: apt install \
                 python3-pip), or MUJOCO_DYNAMIC_LINK_DIR set to a folder with libmujoco.so"
            )
        })?;
    Ok(wheel)
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("{program}: {error}"))?;
    let said = String::from_utf8_lossy(&output.stderr).replace('\n', " ");
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{program} failed ({})", said.trim()).into())
    }
}

fn sha256(path: &Path) -> Option<String> {
    Some(hex::encode(Sha256::digest(fs::read(path).ok()?)))
}
