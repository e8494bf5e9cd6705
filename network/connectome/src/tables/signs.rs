//! Which connections inhibit, from everything that the tables say.

use organism_base::{Result, bail, ensure};

use crate::neurons::Neurons;
use crate::settings::Signs;
use crate::transmitter::Sign;

/// `(pre, post, synapses)`, a row each, with neurons as places in a list.
pub type Edges = Vec<(u32, u32, f32)>;

/// What one row of an edge list says of its own sign.
#[derive(Clone, Copy)]
pub struct RowSigns {
    /// That of its weight, unless that is zero.
    pub weight: Option<Sign>,
    /// From its `Excitatory` column.
    pub excitatory: Option<Sign>,
    /// From its `nt_type` column. Codex predicts this for each row, so it may differ from the
    /// neuron's without contradicting it.
    pub predicted: Option<Sign>,
}

/// All that is known of the signs of an edge list's rows.
pub struct Evidence<'a> {
    pub rows: &'a [RowSigns],
    pub neurons: &'a Neurons,
    /// The cells of `connectome.inhibitory`, which inhibit whatever the tables say.
    pub ruled: &'a [u32],
}

impl Evidence<'_> {
    /// Makes the inhibitory edges negative. They come in unsigned.
    pub fn sign(&self, edges: &mut Edges, trust: Signs) -> Result<()> {
        // neuPrint's `weight` is a count. Only a negative value shows that a column holds signs.
        let weights_are_signed = self.rows.iter().any(|row| row.weight == Some(Sign::Inhibitory));
        let transmitters = self.neurons.signs();
        let mut is_ruled = vec![false; self.neurons.len()];
        for &cell in self.ruled {
            is_ruled[cell as usize] = true;
        }
        ensure!(
            trust != Signs::Transmitters
                || transmitters.iter().any(Option::is_some)
                || self.rows.iter().any(|row| row.predicted.is_some()),
            "connectome.signs is \"transmitters\", and the tables name none; put neurons.csv.gz \
             and classification.csv.gz beside the file"
        );

        let (mut within_row, mut with_neuron) = (Clashes::default(), Clashes::default());
        for ((pre, post, synapses), row) in edges.iter_mut().zip(self.rows) {
            let weight = row.weight.filter(|_| weights_are_signed);
            let (stated, transmitter) = (row.excitatory.or(weight), transmitters[*pre as usize]);
            let sign = match trust {
                Signs::Agree => stated.or(transmitter).or(row.predicted),
                Signs::Edges => stated.or(row.predicted),
                Signs::Transmitters => transmitter.or(row.predicted).or(stated),
            };
            if is_ruled[*pre as usize] || sign == Some(Sign::Inhibitory) {
                *synapses = -*synapses;
            }
            if !is_ruled[*pre as usize] {
                if trust != Signs::Transmitters || transmitter.or(row.predicted).is_none() {
                    within_row.compare(row.excitatory, weight, *pre, *post);
                }
                if trust == Signs::Agree {
                    with_neuron.compare(stated, transmitter, *pre, *post);
                }
            }
        }

        let (rows, id) = (edges.len(), |cell: u32| self.neurons.ids()[cell as usize]);
        if let Some(Clash { pre, post, .. }) = within_row.first {
            bail!(
                "in {} of {rows} rows the weight's sign contradicts Excitatory, as from {} to {}; \
                 remove one of the two, or sign by transmitter with --set connectome.signs=transmitters",
                within_row.count,
                id(pre),
                id(post)
            );
        }
        if let Some(Clash { pre, post, stated }) = with_neuron.first {
            bail!(
                "in {} of {rows} rows the sign contradicts the neuron's transmitter: {} is {}, yet \
                 it {} {}; say which to believe, with --set connectome.signs=edges or --set \
                 connectome.signs=transmitters",
                with_neuron.count,
                id(pre),
                self.neurons.transmitter(pre),
                if stated == Sign::Inhibitory { "inhibits" } else { "excites" },
                id(post)
            );
        }
        Ok(())
    }
}

/// The rows on which two sources of signs differ.
#[derive(Default)]
struct Clashes {
    count: usize,
    first: Option<Clash>,
}

struct Clash {
    pre: u32,
    post: u32,
    stated: Sign,
}

impl Clashes {
    fn compare(&mut self, stated: Option<Sign>, other: Option<Sign>, pre: u32, post: u32) {
        if let (Some(stated), Some(other)) = (stated, other)
            && stated != other
        {
            self.count += 1;
            self.first.get_or_insert(Clash { pre, post, stated });
        }
    }
}
