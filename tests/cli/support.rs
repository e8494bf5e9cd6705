use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_organism");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// A small brain and short blocks, for tests of everything but behaviour.
pub const SMALL: &str = "--neurons 2400 --set steps_per_block=40";

pub type Row = BTreeMap<String, String>;

/// The folder of real tables, if the user has opted in.
pub fn real_tables() -> Option<String> {
    let folder = fs::canonicalize(std::env::var_os("ORGANISM_TABLES")?).expect("ORGANISM_TABLES");
    Some(organism::quoted(&folder))
}

/// The same, for a test that is ignored unless it is asked for.
pub fn needed_tables() -> String {
    real_tables().expect("ORGANISM_TABLES must name a folder of FlyWire tables")
}

/// The built-in body's MJCF.
pub fn quadruped() -> &'static str {
    organism::WORLDS[0].mjcf.unwrap()
}

/// An empty folder to work in, with a cache of its own.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `line` is split as a shell would split it.
    pub fn program(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .env("ORGANISM_CACHE", self.path("cache"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        self.program(BINARY, &format!("--json {line}"))
    }

    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> Value {
        reply(status, self.command(line).output().unwrap())
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        self.expect(0, line)
    }

    /// Expects exit status 2, and an error that has each of these phrases.
    #[track_caller]
    pub fn refuses(&self, line: &str, phrases: &[&str]) {
        let reply = self.expect(2, line);
        let error = reply["error"].as_str().unwrap();
        assert!(phrases.iter().all(|phrase| error.contains(phrase)), "{phrases:?} not in: {error}");
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// One column of a table, as numbers.
    pub fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        self.rows(name).iter().map(|row| row[column].parse().unwrap()).collect()
    }

    /// Replaces the first of some text in a file.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        assert!(text.contains(old), "{old} is not in {name}");
        self.write(name, text.replacen(old, new, 1));
    }

    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        let status = self.program("cp", "-r").arg(from.as_ref()).arg(to).status().unwrap();
        assert!(status.success());
    }
}

#[track_caller]
pub fn reply(status: i32, output: Output) -> Value {
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert_eq!(output.status.code(), Some(status), "{errors}{out}");
    serde_json::from_str(&out).unwrap_or_else(|_| panic!("{errors}{out}"))
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// Waits, for at most a minute, until something holds.
#[track_caller]
pub fn wait_until(holds: impl Fn() -> bool) {
    assert!((0..12_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        holds()
    }));
}
