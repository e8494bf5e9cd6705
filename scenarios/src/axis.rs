//! One setting, and the values that a sweep gives it.

use std::str::FromStr;

use organism_base::{Error, Result, bail, ensure};
use organism_connectome::inline_id_files;
use serde::{Deserialize, Serialize};
use toml::Value;

/// One axis of a grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    /// As `--set` takes it.
    pub key: String,
    /// Each as TOML, with the ids of any `id=@FILE` written out.
    pub values: Vec<String>,
    /// Each as the user wrote it, with no quotes around a text.
    pub labels: Vec<String>,
}

impl FromStr for Axis {
    type Err = Error;

    /// `KEY=[V1,V2]`. Plain words need no quotes.
    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('=').map(|(key, list)| (key.trim(), list.trim()));
        let Some((key, list)) =
            parts.filter(|(_, list)| list.starts_with('[') && list.ends_with(']'))
        else {
            bail!("expected KEY=[V1,V2], as in 'model.synapse_mv=[0.2,0.3]'");
        };
        let inner = &list[1..list.len() - 1];
        let mut values = match list.parse() {
            Ok(Value::Array(values)) => values,
            _ if !inner.contains(['[', '{', '=', '"', '\'']) => inner
                .split(',')
                .map(|word| word.trim().parse().unwrap_or_else(|_| Value::from(word.trim())))
                .collect(),
            _ => bail!("its values are not a TOML list; selectors and names in tables need quotes"),
        };
        let labels: Vec<String> = values
            .iter()
            .map(|value| value.as_str().map_or_else(|| value.to_string(), String::from))
            .collect();
        ensure!(!labels.is_empty(), "its list is empty");
        ensure!(
            labels.iter().collect::<std::collections::BTreeSet<_>>().len() == labels.len(),
            "it has a value twice"
        );
        values.iter_mut().try_for_each(inline)?;
        Ok(Self { key: key.into(), values: values.iter().map(Value::to_string).collect(), labels })
    }
}

fn inline(value: &mut Value) -> Result<()> {
    match value {
        Value::String(text) if text.contains("=@") => *text = inline_id_files(text, ".".as_ref())?,
        Value::Array(items) => items.iter_mut().try_for_each(inline)?,
        Value::Table(fields) => fields.iter_mut().try_for_each(|(_, field)| inline(field))?,
        _ => {}
    }
    Ok(())
}
