//! Stands in for the `pkg-config` crate, for every build script in the workspace.
//!
//! The build script of `mujoco-rs` panics unless it finds MuJoCo, and it runs before ours can
//! fetch it. Environment variables in `.cargo/config.toml` would quiet it, but `cargo install
//! --git` ignores that file; a `[patch]` is honoured everywhere. So this crate says that MuJoCo is
//! present, emits no link flags, and leaves linking to `build/mujoco.rs`. It finds nothing else,
//! which makes `zstd-sys`, the only other caller, build its bundled sources.

use std::path::PathBuf;

#[derive(Default)]
pub struct Config;

#[derive(Default)]
pub struct Library {
    pub include_paths: Vec<PathBuf>,
}

impl Config {
    pub fn new() -> Self {
        Self
    }

    pub fn exactly_version(&mut self, _: &str) -> &mut Self {
        self
    }

    pub fn statik(&mut self, _: bool) -> &mut Self {
        self
    }

    pub fn cargo_metadata(&mut self, _: bool) -> &mut Self {
        self
    }

    pub fn probe(&self, name: &str) -> Result<Library, String> {
        match name {
            "mujoco" => Ok(Library::default()),
            _ => Err(format!("this workspace does not look for a system {name}")),
        }
    }
}
