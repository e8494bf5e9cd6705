use std::path::PathBuf;

use organism::{Activation, Key, Lesion, Result, Stimulate, Stimulated, bail, counted};

use super::connectome::{BrainAlone, describe};
use crate::options::MannerOptions;
use crate::output::{self, Reply};
use crate::terminal::Terminal;

/// Drive some neurons of a brain with no body, and record every spike
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism stimulate --activate type=LC10a,side=left --rate 100 --out spikes.csv
  organism stimulate --connectome flywire --neurons all --activate id=@sugar.txt \\
      --silence id=@silenced.txt --rate 150 --trials 30 --out sugar.parquet
  organism stimulate --activate type=LC4 --rate 40 --activate type=LPLC2 --rate 10 \\
      --from 0.2 --for 0.5 --voltage type=DNp01 --out loom.csv")]
pub struct Arguments {
    /// The neurons that fire at Poisson times, such as type=LC4|LPLC2,side=left or id=@FILE
    #[arg(long, value_name = "SELECTOR")]
    activate: Vec<String>,
    /// Their rate: one for all, or one for each --activate
    #[arg(long, value_name = "HZ")]
    rate: Vec<f64>,
    /// Neurons whose spikes reach no one, or the connections 'SELECTOR -> SELECTOR', throughout
    #[arg(long, value_name = "SELECTOR")]
    silence: Vec<String>,
    /// Also write these neurons' membrane potentials, at every tick
    #[arg(long, value_name = "SELECTOR")]
    voltage: Vec<String>,
    /// The length of a trial
    #[arg(long, value_name = "S", default_value_t = 1.0)]
    seconds: f64,
    /// How many trials, each from rest and with its own noise
    #[arg(long, value_name = "N", default_value_t = 1)]
    trials: u32,
    /// A .csv (trial, t_ms, root_id, type, side) or a .parquet (t in seconds, trial, flywire_id, exp_name).
    /// A table of rates by type goes beside it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Parquet's exp_name [default: the file's name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    brain: BrainAlone,
    #[command(flatten)]
    manner: MannerOptions,
}

const SHOWN_NEURONS: usize = 10;

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let Arguments { activate, rate, silence, voltage, seconds, trials, out, name, brain, manner } =
        arguments;
    let group = |(cells, rate_hz)| Activation::new(cells, rate_hz, manner.mode(), manner.when());
    let activations = match (activate.len(), rate.len()) {
        (1.., 1) => vec![group((activate, rate[0]))],
        (groups, rates) if groups == rates => {
            activate.into_iter().map(|cells| vec![cells]).zip(rate).map(group).collect()
        }
        (groups, rates) => bail!(
            "give one --rate for all cells, or one for each --activate; there are {rates} for {groups}"
        ),
    };
    organism::ensure!(!silence.is_empty() || manner.scale == 0.0, "--scale goes with --silence");
    organism::ensure!(
        !activations.is_empty() || (manner.mode(), manner.when()) == Default::default(),
        "--mode, --from, --for and pulses go with --activate"
    );
    let lesions = silence.iter().map(|target| Lesion::new(target, manner.scale)).collect();
    let protocol = Stimulate { activations, lesions, voltage, seconds, trials, name };
    protocol.check()?;
    let (experiment, loaded) = brain.load(terminal)?;
    let Stimulated { activated, silenced, responders, spikes, simulate_s, caveats, files } =
        organism::stimulate(&experiment, &loaded.connectome, &protocol, &out, terminal)?;

    let neurons = &loaded.connectome.neurons;
    let labels = |cell: u32| {
        [
            neurons.ids()[cell as usize].to_string(),
            neurons.label(Key::Type, cell).into(),
            neurons.label(Key::Side, cell).into(),
        ]
    };
    let rows = responders
        .iter()
        .take(SHOWN_NEURONS)
        .map(|&(cell, rate_hz)| [&labels(cell)[..], &[format!("{rate_hz:.1}")]].concat());

    let mut reply = describe(&experiment, &loaded);
    caveats.iter().for_each(|caveat| reply.caveat(caveat));
    reply.lines.extend([
        format!(
            "{} driven and {} silenced, for {trials} x {seconds} s, in {simulate_s:.3} s",
            counted(activated.len(), "neuron"),
            silenced.len()
        ),
        format!(
            "{} written to {}; {} fired",
            counted(spikes, "spike"),
            out.display(),
            counted(responders.len(), "other neuron")
        ),
        format!(
            "also written: {}",
            Vec::from_iter(files.iter().map(|file| file.to_string_lossy())).join(", ")
        ),
        String::new(),
        output::table(&["root id", "type", "side", "rate (Hz)"], 3, rows),
    ]);
    let responder = |&(cell, rate_hz): &(u32, f64)| {
        let [root_id, cell_type, side] = labels(cell);
        serde_json::json!({ "root_id": root_id, "type": cell_type, "side": side, "rate_hz": rate_hz })
    };
    let ids = |cells: &[u32]| {
        cells.iter().map(|&cell| neurons.ids()[cell as usize].to_string()).collect::<Vec<_>>()
    };
    reply.extend(serde_json::json!({
           "out": out.to_string_lossy(),
           "files": files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>(),
    "trials": trials,
           "spikes": spikes,
           "simulate_s": simulate_s,
           "activated": ids(&activated),
           "silenced": ids(&silenced),
           "responders": responders.iter().map(responder).collect::<Vec<_>>(),
       }));
    Ok(reply)
}
