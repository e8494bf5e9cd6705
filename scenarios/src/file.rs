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
        experiment.refuse_stray_situations(&written)?;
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

    /// The same experiment with some `KEY=VALUE` changed. No default takes part, so a stored
    /// experiment changes only where it is told to.
    pub fn with(&self, settings: &[String]) -> Result<Self> {
        let own = toml::to_string(self).context("the experiment")?;
        let mut layers = vec![Layer::new(Source::BuiltIn, "the experiment", &own)];
        for setting in settings {
            layers.push(Layer::of_setting(setting)?);
        }
        let mut experiment = merged(&layers)?;
        experiment.refuse_stray_situations(self)?;
        ensure!(
            experiment.body.kind().name == self.body.kind().name,
            "body.model {} is another world, with other defaults; give it an experiment of its own",
            experiment.body.model
        );
        ensure!(
            experiment.defaults == self.defaults,
            "`defaults` is for experiment files, and changes nothing in a stored experiment"
        );
        experiment.check()?;
        experiment.inline_ids()?;
        Ok(experiment)
    }

    /// Writes out the ids of any `id=@FILE`, from the working folder.
    pub fn inline_ids(&mut self) -> Result<()> {
        self.selectors_mut().try_for_each(|selector| {
            inline_id_files(selector, ".".as_ref()).map(|whole| *selector = whole)
        })
    }

    /// A situation that only a `--set` names is a misspelling.
    fn refuse_stray_situations(&self, written: &Self) -> Result<()> {
        let is_stray =
            |name: &&String| !written.situations.contains_key(*name) && !self.cycle.contains(name);
        if let Some(name) = self.situations.keys().find(is_stray) {
            bail!(
                "--set situations.{name}: it is not a situation of the file or the cycle{}",
                suggest(name, written.situations.keys())
            );
        }
        Ok(())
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
