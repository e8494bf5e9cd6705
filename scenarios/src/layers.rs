//! Merging layers of settings. Tables merge key by key, and anything else replaces what was there.
//!
//! The result is read after each layer, so that an error points into the layer that caused it.

use organism_base::{Context, Error, Result, bail, ensure, suggest};
use organism_harness::world::{KINDS, Situation};
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::experiment::Experiment;

pub struct Layer {
    name: String,
    text: String,
    source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// An empty table in it empties the one below.
    BuiltIn,
    File,
    Setting,
}

/// A place in a layer's text, and what is wrong there.
type Mistake = (usize, String);

impl Layer {
    pub fn new(source: Source, name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.into(), source }
    }

    /// `KEY=VALUE`. A value that is not TOML is text, which saves quoting it twice.
    pub fn of_setting(setting: &str) -> Result<Self> {
        let Some((key, value)) = setting.split_once('=') else {
            bail!("--set {setting}: expected KEY=VALUE, as in model.synapse_mv=0.3");
        };
        let (is_toml, quoted) = (DeValue::parse(value.trim()).is_ok(), toml::Value::from(value));
        ensure!(
            is_toml || !value.starts_with(['[', '{']),
            "--set {setting:.80}: that is not a TOML list or table; names in one need quotes, as in \"cycle=['seek', 'flee']\""
        );
        let text = if is_toml { format!("{key} = {value}") } else { format!("{key} = {quoted}") };
        Ok(Self::new(Source::Setting, &format!("--set {setting:.80}"), &text))
    }

    /// The text that it gives a key, if it does.
    pub fn text_of(&self, path: &[&str]) -> Option<String> {
        let table = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let value = path.iter().try_fold(&table, |value, key| Some(value.get(key)?.get_ref()))?;
        value.as_str().map(String::from)
    }

    fn blame(&self, at: Option<usize>, message: &str) -> Error {
        match at.and_then(|at| self.text.get(..at)).filter(|_| self.source != Source::Setting) {
            Some(before) => {
                let line = before.matches('\n').count();
                let text = self.text.lines().nth(line).unwrap_or_default().trim();
                Error::invalid(format!(
                    "{}: line {} (`{text:.80}`): {message}",
                    self.name,
                    line + 1
                ))
            }
            None => Error::invalid(format!("{}: {message}", self.name)),
        }
    }
}

/// The first layer must be whole.
pub fn merged(layers: &[Layer]) -> Result<Experiment> {
    let mut all = DeTable::new();
    let (mut experiment, mut keys) = (None, None);
    for layer in layers {
        let blame = |(at, message): Mistake| layer.blame(Some(at), &message);
        let toml_error = |error: toml::de::Error| {
            layer.blame(error.span().map(|span| span.start), error.message())
        };
        let table = DeTable::parse(&layer.text).map_err(toml_error)?.into_inner();
        keys.iter().try_for_each(|keys: &Keys| keys.check(&table)).map_err(blame)?;
        // Cycles and blocks are one setting, which the later layer decides.
        if let Some(DeValue::Table(run)) = all.get_mut("run").map(Spanned::get_mut)
            && table.get("run").is_some_and(|run| run.get_ref().get("cycles").is_some())
        {
            run.remove("blocks");
        }
        merge(&mut all, table, layer.source).map_err(blame)?;
        match Experiment::deserialize(Deserializer::from(Spanned::new(0..0, all.clone()))) {
            // A later `--set` may yet supply a key that is missing.
            Err(error) if error.message().starts_with("missing field") => {
                experiment = experiment.filter(Result::is_err).or(Some(Err(toml_error(error))));
            }
            result => {
                let read = result.map_err(toml_error)?;
                keys.get_or_insert_with(|| Keys::of(&read));
                experiment = Some(Ok(read));
            }
        }
    }
    experiment.context("there are no settings")?
}

/// The keys of the two tables that may also hold a world's parameters, and so take any key as
/// far as their types go.
struct Keys {
    experiment: Vec<String>,
    situation: Vec<String>,
}

impl Keys {
    fn of(experiment: &Experiment) -> Self {
        fn keys(settings: &impl Serialize) -> Vec<String> {
            let fields = serde_json::json!(settings);
            let worlds = KINDS.iter().filter(|kind| !kind.parameters.is_empty());
            let own = fields.as_object().into_iter().flat_map(|fields| fields.keys().cloned());
            own.chain(worlds.map(|kind| kind.name.into())).collect()
        }
        Self { experiment: keys(experiment), situation: keys(&Situation::default()) }
    }

    fn check(&self, layer: &DeTable) -> Result<(), Mistake> {
        let check = |table: &DeTable, known: &Vec<String>| match table
            .keys()
            .find(|key| !known.iter().any(|own| own == key.get_ref()))
        {
            Some(key) => Err((
                key.span().start,
                format!("unknown field `{key}`{}", suggest(key.get_ref(), known)),
            )),
            None => Ok(()),
        };
        check(layer, &self.experiment)?;
        let situations =
            layer.get("situations").and_then(|situations| situations.get_ref().as_table());
        let mut tables = situations
            .into_iter()
            .flat_map(|all| all.values())
            .filter_map(|one| one.get_ref().as_table());
        tables.try_for_each(|situation| check(situation, &self.situation))
    }
}

fn merge<'a>(base: &mut DeTable<'a>, layer: DeTable<'a>, source: Source) -> Result<(), Mistake> {
    for (key, value) in layer {
        match base.get_mut(&key) {
            Some(old) => merge_value(old, value, source)?,
            None => drop(base.insert(key, value)),
        }
    }
    Ok(())
}

fn merge_value<'a>(
    old: &mut Spanned<DeValue<'a>>,
    new: Spanned<DeValue<'a>>,
    source: Source,
) -> Result<(), Mistake> {
    let span = new.span();
    match (old.get_mut(), new.into_inner()) {
        (DeValue::Table(old), DeValue::Table(new))
            if source == Source::BuiltIn && new.is_empty() =>
        {
            old.clear()
        }
        (DeValue::Table(old), DeValue::Table(new)) => merge(old, new, source)?,
        // `sources.0.visible` reaches into a list.
        (DeValue::Array(items), DeValue::Table(changes)) => {
            for (key, change) in changes {
                let length = items.len();
                let item = key.get_ref().parse().ok().and_then(|at: usize| items.get_mut(at));
                let message =
                    || format!("this is a list of {length}, numbered from 0; it has no `{key}`");
                merge_value(item.ok_or_else(|| (key.span().start, message()))?, change, source)?;
            }
        }
        (_, new) => *old = Spanned::new(span, new),
    }
    Ok(())
}
