//! Reading an experiment: the defaults, then the user's file, then each `KEY=VALUE`.
//!
//! Tables merge key by key, and anything else replaces what was there. The result is checked after
//! each layer, so that an error points into the layer that caused it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::experiment::Experiment;
use crate::suggest;

/// The commented file that `organism init` writes. It is the only home of the defaults.
pub const DEFAULT_EXPERIMENT: &str = include_str!("default.toml");
/// What changes by default when the body is the cart-pole.
const CARTPOLE_DEFAULTS: &str = include_str!("cartpole.toml");
const MAX_FILE_BYTES: u64 = 16 << 20;

struct Layer {
    name: String,
    text: String,
}

impl Experiment {
    /// Paths in `file` are taken from its folder. Each of `settings` is `KEY=VALUE`.
    pub fn load(file: Option<&Path>, settings: &[String]) -> Result<Self> {
        let layer = |name: &str, text: &str| Layer { name: name.into(), text: text.into() };
        let mut layers = vec![layer("the defaults", DEFAULT_EXPERIMENT)];
        if let Some(file) = file {
            let name = file.display().to_string();
            layers.push(layer(&name, &read(file).context(name.clone())?));
        }
        for setting in settings {
            layers.push(layer(&format!("--set {setting:.80}"), &as_toml(setting)?));
        }
        if merged(&layers)?.body.is_cartpole() {
            layers.insert(1, layer("the cart-pole's defaults", CARTPOLE_DEFAULTS));
        }
        let mut experiment = merged(&layers)?;

        let written = merged(&layers[..layers.len() - settings.len()])?;
        let is_stray = |name: &&String| {
            !written.situations.contains_key(*name) && !experiment.cycle.contains(name)
        };
        if let Some(name) = experiment.situations.keys().find(is_stray) {
            bail!(
                "--set situations.{name}: it is not a situation of the file or the cycle{}",
                suggest(name, written.situations.keys())
            );
        }
        if let Some(folder) = file.and_then(Path::parent) {
            let beside = |path: &str| folder.join(path).to_string_lossy().into_owned();
            let source = &mut experiment.connectome.source;
            if *source == written.connectome.source
                && !["surrogate", "flywire"].contains(&&**source)
            {
                *source = beside(source);
            }
            if experiment.body.model == written.body.model
                && let Some(path) = experiment.body.path()
            {
                experiment.body.model = beside(path);
            }
        }
        let name = file.map_or("the experiment".into(), |file| file.display().to_string());
        experiment.check().context(name)?;
        Ok(experiment)
    }
}

fn read(path: &Path) -> Result<String> {
    let mut text = String::new();
    DecodeReaderBytes::new(File::open(path)?.take(MAX_FILE_BYTES + 1)).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= MAX_FILE_BYTES, "it is over 16 MiB, the limit for an experiment");
    Ok(text)
}

/// A setting as a line of TOML. A value that is not TOML is text, which saves quoting it twice.
fn as_toml(setting: &str) -> Result<String> {
    let Some((key, value)) = setting.split_once('=') else {
        bail!("--set {setting}: expected KEY=VALUE, as in model.synapse_mv=0.3");
    };
    let (is_toml, text) = (DeValue::parse(value.trim()).is_ok(), toml::Value::from(value));
    ensure!(
        is_toml || !value.starts_with(['[', '{']),
        "--set {setting:.80}: that is not a TOML list or table; names in one need quotes, as in \"cycle=['seek', 'flee']\""
    );
    Ok(if is_toml { format!("{key} = {value}") } else { format!("{key} = {text}") })
}

fn merged(layers: &[Layer]) -> Result<Experiment> {
    let mut all = DeTable::new();
    let mut experiment = None;
    for layer in layers {
        let blame = |at: Option<usize>, message: &str| layer.blame(at, message);
        let toml_error =
            |error: toml::de::Error| blame(error.span().map(|s| s.start), error.message());
        let table = DeTable::parse(&layer.text).map_err(toml_error)?.into_inner();
        // Cycles and blocks are one setting, which the later layer decides.
        if let Some(DeValue::Table(run)) = all.get_mut("run").map(Spanned::get_mut)
            && table.get("run").is_some_and(|run| run.get_ref().get("cycles").is_some())
        {
            run.remove("blocks");
        }
        merge(&mut all, table).map_err(|(at, message)| blame(Some(at), &message))?;
        let result = Experiment::deserialize(Deserializer::from(Spanned::new(0..0, all.clone())));
        // A later `--set` may yet supply a key that is missing.
        match result {
            Err(error) if error.message().starts_with("missing field") => {
                experiment = experiment.filter(Result::is_err).or(Some(Err(toml_error(error))));
            }
            result => experiment = Some(Ok(result.map_err(toml_error)?)),
        }
    }
    experiment.context("there are no settings")?
}

impl Layer {
    fn blame(&self, at: Option<usize>, message: &str) -> anyhow::Error {
        match at.and_then(|at| self.text.get(..at)).filter(|_| !self.name.starts_with("--set")) {
            Some(before) => {
                let line = before.matches('\n').count();
                let text = self.text.lines().nth(line).unwrap_or_default().trim();
                anyhow!("{}: line {} (`{text:.80}`): {message}", self.name, line + 1)
            }
            None => anyhow!("{}: {message}", self.name),
        }
    }
}

/// An error is a place in the layer, and a message.
fn merge<'a>(base: &mut DeTable<'a>, layer: DeTable<'a>) -> Result<(), (usize, String)> {
    for (key, value) in layer {
        match base.get_mut(&key) {
            Some(old) => merge_value(old, value)?,
            None => drop(base.insert(key, value)),
        }
    }
    Ok(())
}

fn merge_value<'a>(
    old: &mut Spanned<DeValue<'a>>,
    new: Spanned<DeValue<'a>>,
) -> Result<(), (usize, String)> {
    let span = new.span();
    match (old.get_mut(), new.into_inner()) {
        (DeValue::Table(old), DeValue::Table(new)) => merge(old, new)?,
        // `sources.0.visible` reaches into a list.
        (DeValue::Array(items), DeValue::Table(changes)) => {
            for (key, change) in changes {
                let length = items.len();
                let item = key.get_ref().parse().ok().and_then(|at: usize| items.get_mut(at));
                let message =
                    || format!("this is a list of {length}, numbered from 0; it has no `{key}`");
                merge_value(item.ok_or_else(|| (key.span().start, message()))?, change)?;
            }
        }
        (_, new) => *old = Spanned::new(span, new),
    }
    Ok(())
}
