//! Reading an experiment: the defaults, then the user's file, then each `KEY=VALUE`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use organism_base::files::folder_of;
use organism_base::{Context, Result, bail, ensure, suggest};
use organism_connectome::inline_id_files;
use organism_harness::world::KINDS;

use crate::experiment::Experiment;
use crate::layers::{Layer, Source, merged};

/// The commented file that `organism init` writes, with the default of every setting.
pub const DEFAULT_EXPERIMENT: &str = include_str!("default.toml");
const MAX_FILE_BYTES: u64 = 16 << 20;

impl Experiment {
    /// Reads and checks an experiment. Each of `settings` is `KEY=VALUE`, and comes after the file.
    /// Paths in the file are taken from its folder, and all others from the working folder.
    pub fn load(file: Option<&Path>, settings: &[String]) -> Result<Self> {
        let name = file.map_or("the experiment".into(), |file| file.display().to_string());
        let text = file.map(read).transpose().context(&name)?;
        let mut own: Vec<Layer> =
            text.iter().map(|text| Layer::new(Source::File, &name, text)).collect();
        for setting in settings {
            own.push(Layer::of_setting(setting)?);
        }
        let mut layers = defaults_under(&own);
        layers.extend(own);
        let mut experiment = merged(&layers)?;

        let written =
            merged(&layers[..layers.len() - settings.len()]).unwrap_or(experiment.clone());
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
            experiment.take_paths_from(folder, &layers[layers.len() - settings.len()..]);
        }
        experiment.check().context(name)?;

        let mut written = written;
        let in_file: Vec<String> = written.selectors_mut().map(std::mem::take).collect();
        for selector in experiment.selectors_mut() {
            let folder =
                file.filter(|_| in_file.contains(selector)).map_or(Path::new("."), folder_of);
            *selector = inline_id_files(selector, folder)?;
        }
        Ok(experiment)
    }

    /// Puts `folder` before the paths that none of `settings` gave.
    fn take_paths_from(&mut self, folder: &Path, settings: &[Layer]) {
        let paths = [
            (["connectome", "source"], self.connectome.is_path(), &mut self.connectome.source),
            (["body", "model"], self.body.path().is_some(), &mut self.body.model),
        ];
        for (key, is_path, path) in paths {
            if is_path && settings.iter().all(|setting| setting.text_of(&key).is_none()) {
                *path = folder.join(&*path).to_string_lossy().into_owned();
            }
        }
    }

    /// Settings that are valid, but will do nothing in this run.
    pub fn idle_settings(&self) -> Result<Vec<String>> {
        let defaults_of = |world: &str| Self::load(None, &[format!("body.model='{world}'")]);
        let (kind, mut notes) = (self.body.kind(), Vec::new());
        let (defaults, block_s) =
            (defaults_of(kind.name)?, f64::from(self.steps_per_block) * kind.step_s);
        for (name, situation) in
            self.situations.iter().filter(|(name, own)| defaults.situations.get(*name) != Some(own))
        {
            let mut times =
                situation.pushes.iter().map(|push| push.at_s).chain(situation.lights_out_s);
            if !self.cycle.contains(name) {
                notes.push(format!(
                    "situations.{name} is not in the cycle, so only an audit can use it"
                ));
            } else if times.any(|time| time.bounds()[0] >= block_s) {
                notes.push(format!(
                    "situations.{name} has a push or darkness after its block has ended"
                ));
            }
        }
        for (world, values) in self.parameters.iter().filter(|(world, _)| *world != kind.name) {
            let usual = &defaults_of(world)?.parameters[world];
            if values.iter().any(|(name, value)| usual.get(name) != Some(value)) {
                notes.push(format!("the {world} settings apply only to --body {world}"));
            }
        }
        Ok(notes)
    }
}

/// The built-in layers, which depend on the `defaults` and the world that the user's own choose.
fn defaults_under(own: &[Layer]) -> Vec<Layer> {
    let chosen = |key: &[&str]| own.iter().rev().find_map(|layer| layer.text_of(key));
    let mut layers = vec![Layer::new(Source::BuiltIn, "the defaults", DEFAULT_EXPERIMENT)];
    let nothing = chosen(&["defaults"]).is_some_and(|defaults| defaults == "none");
    let world = chosen(&["body", "model"])
        .and_then(|name| KINDS.into_iter().find(|kind| kind.name == name));
    layers.extend(
        nothing.then(|| Layer::new(Source::BuiltIn, "the defaults", include_str!("nothing.toml"))),
    );
    layers.extend(
        world.map(|kind| Layer::new(Source::BuiltIn, "the world's defaults", kind.defaults)),
    );
    layers
}

fn read(path: &Path) -> Result<String> {
    let mut text = String::new();
    DecodeReaderBytes::new(File::open(path)?.take(MAX_FILE_BYTES + 1)).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= MAX_FILE_BYTES, "it is over 16 MiB, the limit for an experiment");
    Ok(text)
}
