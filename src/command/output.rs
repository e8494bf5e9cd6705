//! Everything that reaches the terminal: replies, notes and tables.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use comfy_table::{CellAlignment, Table, presets};
use organism::{Result, decimal};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Done = 0,
    /// A check found a difference or a damaged record.
    Differs = 1,
    Failed = 2,
}

/// What a command has to say, to people and to programs.
pub struct Reply {
    pub lines: Vec<String>,
    pub json: Value,
    pub status: Status,
}

impl Reply {
    pub fn done(lines: Vec<String>, json: Value) -> Self {
        Self { lines, json, status: Status::Done }
    }

    /// Adds an object's fields to the JSON.
    pub fn extend(&mut self, more: Value) {
        if let (Value::Object(all), Value::Object(more)) = (&mut self.json, more) {
            all.extend(more);
        }
    }

    /// Adds something that a reader must know, to the lines and to the JSON's list of `caveats`.
    pub fn caveat(&mut self, text: &str) {
        self.lines.push(format!("CAVEAT: {text}"));
        self.json["caveats"].as_array_mut().into_iter().for_each(|all| all.push(text.into()));
    }

    pub fn check(passed: bool, lines: Vec<String>, json: Value) -> Self {
        Self { lines, json, status: if passed { Status::Done } else { Status::Differs } }
    }
}

/// Prints a command's reply or its error, and gives the exit status.
pub fn finish(result: Result<Reply>, json: bool) -> ExitCode {
    let reply = result.unwrap_or_else(|error| {
        note(format!("error: {error}"));
        let damage = error.damage();
        let status = if damage.is_some() { Status::Differs } else { Status::Failed };
        let json =
            json!({ "error": error.to_string(), "cause": damage.map(|damage| damage.cause) });
        Reply { lines: Vec::new(), json, status }
    });
    let text = match json {
        true => format!("{:#}\n", reply.json),
        false => reply.lines.iter().map(|line| harmless(line) + "\n").collect(),
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            note(format!("error: cannot write the output: {error}"));
            ExitCode::from(Status::Failed as u8)
        }
        _ => ExitCode::from(reply.status as u8),
    }
}

/// A line on standard error. If that is closed, there is no one to tell.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(&text.to_string()));
}

/// Text from a stranger's run must not drive the terminal.
fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// The first `text_columns` are aligned left, and the others, being numbers, right.
pub fn table(
    header: &[&str],
    text_columns: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows);
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if at < text_columns {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

/// An interval, or a dash where there is none.
pub fn interval(low: Option<f64>, high: Option<f64>, signed: bool) -> String {
    low.zip(high).map_or("-".into(), |(low, high)| {
        format!("{} to {}", decimal(low, 3, signed), decimal(high, 3, signed))
    })
}
