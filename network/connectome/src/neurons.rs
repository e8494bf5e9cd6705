//! Each neuron's root id and labels.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::transmitter::{Sign, Transmitter};

/// A kind of label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    SuperClass,
    Side,
    Class,
    SubClass,
    Type,
    /// Further type names, between commas.
    OtherTypes,
    Transmitter,
}

impl Key {
    pub const ALL: [Self; 7] = [
        Self::SuperClass,
        Self::Side,
        Self::Class,
        Self::SubClass,
        Self::Type,
        Self::OtherTypes,
        Self::Transmitter,
    ];
}

/// A name in its one spelling, NFC. macOS often saves a letter and its accent apart.
pub(crate) fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect::<String>().into() }
}

/// Numbers the labels of one kind as they are met.
pub(crate) struct Labels(FxHashMap<String, u32>);

impl Default for Labels {
    fn default() -> Self {
        Self([(String::new(), Self::BLANK)].into_iter().collect())
    }
}

impl Labels {
    pub const BLANK: u32 = 0;

    pub fn code(&mut self, label: &str) -> u32 {
        if label.is_empty() {
            return Self::BLANK;
        }
        let label = &*composed(label);
        let next = self.0.len() as u32;
        self.0.get(label).copied().unwrap_or_else(|| *self.0.entry(label.into()).or_insert(next))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Column {
    /// Sorted. It keeps the labels of neurons that were left out, to tell them from misspellings.
    names: Vec<String>,
    codes: Vec<u32>,
}

impl Column {
    fn new(labels: &Labels, codes: &[u32]) -> Self {
        let mut renumbered = vec![None; labels.0.len()];
        codes.iter().for_each(|&code| renumbered[code as usize] = Some(0));
        let mut used: Vec<_> =
            labels.0.iter().filter(|l| renumbered[*l.1 as usize].is_some()).collect();
        used.sort_unstable();
        used.iter().zip(0..).for_each(|(label, code)| renumbered[*label.1 as usize] = Some(code));
        Self {
            names: used.into_iter().map(|label| label.0.clone()).collect(),
            codes: codes.iter().filter_map(|&code| renumbered[code as usize]).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Neurons {
    ids: Vec<u64>,
    columns: [Column; Key::ALL.len()],
}

impl Neurons {
    /// `columns` come in the order of `Key::ALL`, each with a code for every neuron. Gives the
    /// neurons in their canonical order, which puts those that fire together near in memory.
    pub(crate) fn new(ids: Vec<u64>, columns: [(&Labels, Vec<u32>); Key::ALL.len()]) -> Self {
        let unsorted =
            Self { ids, columns: columns.map(|(labels, codes)| Column::new(labels, &codes)) };
        let key = |cell: u32| {
            (
                [Key::SuperClass, Key::Side, Key::Class, Key::SubClass, Key::Type]
                    .map(|key| unsorted.code(key, cell)),
                unsorted.ids[cell as usize],
                cell,
            )
        };
        let mut keys: Vec<_> = (0..unsorted.len() as u32).map(key).collect();
        keys.par_sort_unstable();
        unsorted.subset(&keys.iter().map(|key| key.2).collect::<Vec<_>>())
    }

    pub(crate) fn unlabelled(ids: Vec<u64>) -> Self {
        let (labels, codes) = (Labels::default(), vec![Labels::BLANK; ids.len()]);
        Self::new(ids, Key::ALL.map(|_| (&labels, codes.clone())))
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn ids(&self) -> &[u64] {
        &self.ids
    }

    /// The place of a neuron's label among `names(key)`.
    pub fn code(&self, key: Key, cell: u32) -> u32 {
        self.columns[key as usize].codes[cell as usize]
    }

    pub fn names(&self, key: Key) -> &[String] {
        &self.columns[key as usize].names
    }

    pub fn label(&self, key: Key, cell: u32) -> &str {
        &self.names(key)[self.code(key, cell) as usize]
    }

    pub(crate) fn transmitter(&self, cell: u32) -> &str {
        self.label(Key::Transmitter, cell)
    }

    /// For each neuron, the sign of its transmitter, if that is known.
    pub(crate) fn signs(&self) -> Vec<Option<Sign>> {
        let Column { names, codes } = &self.columns[Key::Transmitter as usize];
        let sign = |name: &String| Some(Transmitter::named(name).ok()??.sign);
        let signs: Vec<_> = names.iter().map(sign).collect();
        codes.iter().map(|&code| signs[code as usize]).collect()
    }

    /// For each neuron, whether its transmitter inhibits.
    pub(crate) fn inhibitory(&self) -> Vec<bool> {
        self.signs().into_iter().map(|sign| sign == Some(Sign::Inhibitory)).collect()
    }

    pub(crate) fn subset(&self, cells: &[u32]) -> Self {
        let column = |column: &Column| Column {
            names: column.names.clone(),
            codes: cells.iter().map(|&cell| column.codes[cell as usize]).collect(),
        };
        Self {
            ids: cells.iter().map(|&cell| self.ids[cell as usize]).collect(),
            columns: self.columns.each_ref().map(column),
        }
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.columns.iter().all(|column| {
            column.codes.len() == self.len()
                && column.codes.iter().all(|&code| (code as usize) < column.names.len())
        })
    }
}
