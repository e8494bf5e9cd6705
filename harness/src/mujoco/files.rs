//! An MJCF model with every file that it needs, as one flat set that names nothing outside itself.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use mujoco_rs::prelude::MjModel;
use organism_base::files::{self, folder_of};
use organism_base::{Context, Error, Result, bail, ensure};

use super::library;
use super::xml::{Attribute, Element, elements};

const MAX_BYTES: usize = 1 << 30;
const MAX_NESTING: usize = 64;
/// The compiler's attributes that say where files are looked for.
const FOLDERS: [&str; 3] = ["assetdir", "meshdir", "texturedir"];

/// The names and contents of a body's files.
#[derive(Clone, Default)]
pub struct ModelFiles(pub BTreeMap<String, Vec<u8>>);

impl ModelFiles {
    pub(crate) const MAIN: &str = "model.xml";

    pub(crate) fn single(mjcf: &str) -> Self {
        Self([(Self::MAIN.into(), mjcf.into())].into())
    }

    /// Gathers a model's includes, meshes and textures, and rewrites its references to them.
    pub(crate) fn import(path: &Path) -> Result<Self> {
        library::prepare()?;
        let name = path.display();
        // First as it is, so that a mistake gets MuJoCo's own message and place.
        // From a relative path, MuJoCo misses the meshes that lie beside an included file.
        MjModel::from_xml(std::path::absolute(path).with_context(|| name.to_string())?)
            .map_err(|error| Error::invalid(format!("{name}: {}", one_line(&error))))?;
        let mut importer = Importer::default();
        importer.names.insert(path.to_owned(), Self::MAIN.into());
        importer.xml(path, &Search::of(path)?, 0)?;
        Ok(Self(importer.files))
    }

    /// MuJoCo looks on disk for any file that it is not given, so a stored model, which may be a
    /// stranger's, must name only its own.
    pub(super) fn check_closed(&self) -> Result<()> {
        let (mut pending, mut seen) = (vec![Self::MAIN.to_owned()], Vec::new());
        while let Some(name) = pending.pop() {
            let bytes = self.0.get(&name).with_context(|| format!("the model has no {name}"))?;
            let text = String::from_utf8_lossy(bytes);
            let document = elements(&text).context(name.clone())?;
            for (node, attribute) in attributes(&document) {
                let (key, value) = (attribute.name.as_str(), attribute.value.as_str());
                // MuJoCo may read an `&` otherwise than we do, and no stored name has one.
                let is_stored = self.0.contains_key(value) && !value.contains('&');
                let outside = FOLDERS.contains(&key) || names_file(attribute) && !is_stored;
                ensure!(
                    !outside,
                    "{name}: {key}=\"{value:.200}\" reaches outside the stored model"
                );
                if names_file(attribute) && is_xml(node) && !seen.iter().any(|other| other == value)
                {
                    seen.push(value.to_owned());
                    pending.push(value.to_owned());
                }
            }
        }
        Ok(())
    }
}

pub(super) fn one_line(error: &impl ToString) -> String {
    error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn attributes(document: &[Element]) -> impl Iterator<Item = (&Element, &Attribute)> {
    document.iter().flat_map(|node| node.attributes.iter().map(move |attribute| (node, attribute)))
}

fn names_file(attribute: &Attribute) -> bool {
    attribute.name.starts_with("file") && !attribute.value.is_empty()
}

fn is_xml(node: &Element) -> bool {
    matches!(node.tag.as_str(), "include" | "model")
}

/// Where one model's files are looked for.
#[derive(Default)]
struct Search {
    folder: PathBuf,
    /// The compiler's settings, which any included file may hold.
    settings: BTreeMap<String, String>,
}

impl Search {
    fn of(model: &Path) -> Result<Self> {
        let mut search = Self { folder: folder_of(model).to_owned(), ..Self::default() };
        search.read_settings(model, 0)?;
        Ok(search)
    }

    fn read_settings(&mut self, path: &Path, depth: usize) -> Result<()> {
        let text = read_xml(path, depth)?;
        for (node, attribute) in
            attributes(&elements(&text).with_context(|| path.display().to_string())?)
        {
            match (node.tag.as_str(), attribute.name.as_str()) {
                ("compiler", key) => {
                    drop(self.settings.insert(key.into(), attribute.value.clone()))
                }
                ("include", "file") => {
                    self.read_settings(&self.find(path, node, &attribute.value)?, depth + 1)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The file that `node`, in the file `from`, means by `written`.
    fn find(&self, from: &Path, node: &Element, written: &str) -> Result<PathBuf> {
        let setting = |key: &str| self.settings.get(key).map(String::as_str);
        let own = if node.tag == "texture" { "texturedir" } else { "meshdir" };
        let within =
            if is_xml(node) { "" } else { setting(own).or(setting("assetdir")).unwrap_or("") };
        let written = written.replace('\\', "/");
        let stripped = setting("strippath") == Some("true") && !is_xml(node);
        let name = written.rsplit('/').next().filter(|_| stripped).unwrap_or(&written);
        let places = [self.folder.join(within).join(name), folder_of(from).join(name)];
        let found = places.into_iter().find(|place| place.is_file());
        found.with_context(|| format!("{}: cannot find {written}", from.display()))
    }
}

fn read_xml(path: &Path, depth: usize) -> Result<String> {
    ensure!(
        depth <= MAX_NESTING,
        "{}: includes nest over {MAX_NESTING} deep, the limit",
        path.display()
    );
    Ok(String::from_utf8_lossy(&files::read(path)?).into_owned())
}

#[derive(Default)]
struct Importer {
    names: BTreeMap<PathBuf, String>,
    files: BTreeMap<String, Vec<u8>>,
}

impl Importer {
    fn xml(&mut self, path: &Path, search: &Search, depth: usize) -> Result<()> {
        let mut text = read_xml(path, depth)?;
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (node, attribute) in attributes(&elements(&text)?) {
            if FOLDERS.contains(&attribute.name.as_str()) {
                edits.push((attribute.range.clone(), String::new()));
            } else if names_file(attribute) {
                let file = search.find(path, node, &attribute.value)?;
                if !self.names.contains_key(&file) {
                    self.name(&file);
                    match node.tag.as_str() {
                        "include" => self.xml(&file, search, depth + 1)?,
                        "model" => self.xml(&file, &Search::of(&file)?, depth + 1)?,
                        _ => self.store(&file, files::read(&file)?)?,
                    }
                }
                let mut edit = format!("{}=\"{}\"", attribute.name, self.names[&file]);
                // An asset with no name takes its file's, which must survive the renaming.
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                let renamed = !self.names[&file].starts_with(&*stem);
                if renamed
                    && attribute.name == "file"
                    && !is_xml(node)
                    && node.attributes.iter().all(|other| other.name != "name")
                {
                    edit +=
                        &format!(" name=\"{}\"", stem.replace('&', "&amp;").replace('"', "&quot;"));
                }
                edits.push((attribute.range.clone(), edit));
            }
        }
        edits.into_iter().rev().for_each(|(range, edit)| text.replace_range(range, &edit));
        self.store(path, text.into_bytes())
    }

    /// Gives a file a plain name that no other has, even where letter case is ignored.
    fn name(&mut self, path: &Path) {
        let plain = |c: char| if c.is_ascii_alphanumeric() || ".-_".contains(c) { c } else { '_' };
        let mut name: String =
            path.file_name().unwrap_or_default().to_string_lossy().chars().map(plain).collect();
        while name.starts_with('.')
            || self.names.values().any(|other| other.eq_ignore_ascii_case(&name))
        {
            name = format!("{}-{name}", self.names.len());
        }
        self.names.insert(path.to_owned(), name);
    }

    fn store(&mut self, path: &Path, bytes: Vec<u8>) -> Result<()> {
        self.files.insert(self.names[path].clone(), bytes);
        if self.files.values().map(Vec::len).sum::<usize>() > MAX_BYTES {
            bail!("{}: the model's files come to over 1 GiB, the limit", path.display());
        }
        Ok(())
    }
}
