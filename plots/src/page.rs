//! A page and its folder of figures. Neither replaces a file of the user's.

use std::io::Read;
use std::path::{Path, PathBuf};

use minijinja::Environment;
use minijinja::value::Serde;
use organism_base::{Context, Outputs, Result, ensure, files};
use organism_kernel::Fingerprint;
use organism_runs::quoted;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::figure::Figure;

const OPENING: &str = "<!doctype html>\n<!-- An organism report. -->";
/// It follows the opening, except in a page of release 0.1.0.
const IS_SEALED: &str = "<!-- Its last line is a hash";
/// Begins the last line, which is a hash of the rest.
const SEAL: &str = "\n<!-- SHA-256 ";
const TEMPLATES: [(&str, &str); 7] = [
    ("report.html", include_str!("../templates/report.html")),
    ("sweep.html", include_str!("../templates/sweep.html")),
    ("failure.html", include_str!("../templates/failure.html")),
    ("parts.html", include_str!("../templates/parts.html")),
    ("loop.svg.html", include_str!("../templates/loop.svg")),
    ("style.css", include_str!("../templates/style.css")),
    ("viewer.js", include_str!("../templates/viewer.js")),
];

/// Where a report goes.
#[derive(Clone)]
pub struct Page {
    /// The HTML file.
    pub file: PathBuf,
    /// The folder for its figures, as SVG and PNG.
    pub figures: PathBuf,
}

/// What a report came to.
pub struct Written {
    /// Of the page.
    pub bytes: usize,
    /// Their names.
    pub figures: Vec<String>,
}

pub(crate) fn render(template: &str, context: &Value) -> Result<String> {
    let mut templates = Environment::new();
    TEMPLATES
        .iter()
        .try_for_each(|(name, source)| templates.add_template(name, source).context(name))?;
    templates.get_template(template).and_then(|page| page.render(Serde(context))).context(template)
}

/// A folder's own name. The rest of its path is its author's business.
pub(crate) fn name_of(folder: &Path) -> String {
    let whole = folder.canonicalize().unwrap_or(folder.into());
    whole.file_name().unwrap_or(whole.as_os_str()).to_string_lossy().into()
}

/// A text in which each absolute path is cut down to its last part.
pub(crate) fn without_paths(text: &str) -> String {
    let is_edge = |letter: char| letter.is_whitespace() || "`'\"=(:<>".contains(letter);
    let mut words = String::new();
    let mut rest = text;
    while let Some(start) = rest
        .char_indices()
        .find(|&(at, letter)| letter == '/' && rest[..at].chars().next_back().is_none_or(is_edge))
    {
        let (before, path) = rest.split_at(start.0);
        // Within quotes a path may have spaces.
        let quote = before.chars().next_back().filter(|letter| "'\"".contains(*letter));
        let end = path
            .find(|letter| quote.map_or(is_edge(letter), |quote| letter == quote))
            .unwrap_or(path.len());
        words.extend([
            before,
            path[..end].trim_end_matches('/').rsplit('/').next().unwrap_or_default(),
        ]);
        rest = &path[end..];
    }
    words + rest
}

impl Page {
    /// `report.html` and `figures/` in a folder.
    pub fn in_folder(folder: &Path) -> Self {
        Self { file: folder.join("report.html"), figures: folder.join("figures") }
    }

    /// Whether a report is there.
    pub fn exists(&self) -> bool {
        let mut opening = String::new();
        let read = std::fs::File::open(&self.file)
            .and_then(|file| file.take(OPENING.len() as u64 + 1).read_to_string(&mut opening));
        read.is_ok() && opening.replace('\r', "").starts_with(OPENING)
    }

    /// Fails unless the page's file is free to be written.
    pub(crate) fn check(&self) -> Result<()> {
        let is_free = self.file.metadata().map_or(true, |file| file.is_file() && file.len() == 0);
        ensure!(
            is_free || self.exists() && self.is_as_written(),
            "{} exists and is not a report as organism wrote it, so it is not overwritten; move it, or give another --out",
            self.file.display()
        );
        Ok(())
    }

    /// What every page says of the folder that it is about: its name, and a path that works when pasted.
    pub(crate) fn about(folder: &Path) -> Value {
        let here = std::env::current_dir().and_then(|here| here.canonicalize()).ok();
        let within =
            folder.canonicalize().ok().zip(here).and_then(|(whole, here)| {
                Some(Path::new(".").join(whole.strip_prefix(here).ok()?))
            });
        let (path, place) = match within {
            Some(path) => (path, "In the folder from which this page was made."),
            None => (Path::new(".").join(name_of(folder)), "In the folder that holds it."),
        };
        let plain = path
            .strip_prefix(".")
            .ok()
            .filter(|plain| plain.to_string_lossy().starts_with(|first| first != '-'));
        json!({ "name": name_of(folder), "folder": quoted(plain.unwrap_or(&path)), "where": place })
    }

    /// Writes the page, and puts these figures in place of its earlier ones. They travel without
    /// the page, so each says its `source`.
    pub(crate) fn write(&self, html: &str, figures: &[&Figure], source: &str) -> Result<Written> {
        self.check()?;
        self.move_aside_unsealed()?;
        let outputs = Outputs::in_folder(&self.figures);
        let paths =
            |name: &str| ["svg", "png"].map(|ending| self.figures.join(format!("{name}.{ending}")));
        figures
            .iter()
            .flat_map(|figure| paths(&figure.name))
            .try_for_each(|path| outputs.check(&path))?;
        outputs.clear()?;
        figures.par_iter().try_for_each(|figure| {
            paths(&figure.name)
                .iter()
                .zip(figure.files(source)?)
                .try_for_each(|(path, bytes)| outputs.write(path, bytes))
        })?;
        files::create_folder(files::folder_of(&self.file))?;
        files::write(&self.file, format!("{html}{SEAL}{} -->\n", seal(html)))?;
        Ok(Written {
            bytes: html.len(),
            figures: figures.iter().map(|figure| figure.name.clone()).collect(),
        })
    }

    /// Writes a page that says only what is wrong with `folder`, and removes the figures.
    pub fn write_failure(&self, folder: &Path, message: &str) -> Result<()> {
        let mut context = Self::about(folder);
        context["message"] = without_paths(message).into();
        self.write(&render("failure.html", &context)?, &[], "").map(drop)
    }

    fn is_as_written(&self) -> bool {
        let page = std::fs::read_to_string(&self.file).unwrap_or_default();
        !page.contains(IS_SEALED)
            || page
                .rsplit_once(SEAL)
                .is_some_and(|(html, last)| last.trim_end() == format!("{} -->", seal(html)))
    }

    /// Nothing tells whether a page of release 0.1.0, or a figure that it names, has been edited.
    /// So they are kept, in `earlier/` among the figures.
    fn move_aside_unsealed(&self) -> Result<()> {
        let Some(page) = std::fs::read_to_string(&self.file)
            .ok()
            .filter(|page| self.exists() && !page.contains(IS_SEALED))
        else {
            return Ok(());
        };
        let names = page
            .split(r#"<span class="file">"#)
            .skip(1)
            .filter_map(|named| named.split(".svg, .png").next())
            .filter(|name| !name.contains('/'));
        let figures = names.flat_map(|name| {
            ["svg", "png"].map(|ending| self.figures.join(format!("{name}.{ending}")))
        });
        let mut folders = (1..).map(|number| {
            self.figures.join(if number == 1 {
                "earlier".into()
            } else {
                format!("earlier-{number}")
            })
        });
        let folder = folders.find(|folder| !folder.exists()).unwrap_or_default();
        files::create_folder(&folder)?;
        for path in figures.filter(|path| path.exists()).chain([self.file.clone()]) {
            std::fs::rename(&path, folder.join(path.file_name().unwrap_or_default()))
                .with_context(|| format!("cannot move {}", path.display()))?;
        }
        Ok(())
    }
}

/// Git may change the ends of lines, which is no edit.
fn seal(html: &str) -> Fingerprint {
    Fingerprint::of(html.replace('\r', ""))
}
