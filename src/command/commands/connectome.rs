use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use organism::{Experiment, Key, Loaded, NetworkSummary, Origin, Result};
use serde_json::json;

use crate::options::BrainOptions;
use crate::output::{self, Reply};
use crate::terminal::Terminal;

/// Describe a network, or write its connections
#[derive(clap::Subcommand)]
pub enum Command {
    /// Count a network's neurons and connections, and give its hash
    #[command(
        after_help = "Example:\n  organism connectome info --connectome flywire --neurons all --select 'type=LC4|LPLC2'"
    )]
    Info {
        /// Also list the neurons that this selector matches
        #[arg(long, value_name = "SELECTOR")]
        select: Vec<String>,
        #[command(flatten)]
        brain: BrainAlone,
    },
    /// Write pre_root_id, post_root_id and weight_mv, signed, exactly as simulated
    #[command(
        after_help = "Example:\n  organism connectome export --connectome flywire --out edges.parquet"
    )]
    Export {
        /// A .csv, .csv.gz or .parquet file
        #[arg(long, value_name = "FILE", default_value = "edges.csv")]
        out: PathBuf,
        #[command(flatten)]
        brain: BrainAlone,
    },
}

/// The options of commands that use a brain with no body.
#[derive(clap::Args)]
pub struct BrainAlone {
    /// Take the network, the model's constants, and any lesions and activations from this file
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
    #[command(flatten)]
    options: BrainOptions,
}

impl BrainAlone {
    pub fn load(&self, terminal: &Terminal) -> Result<(Experiment, Loaded)> {
        let file = self.experiment.as_deref();
        // An edge list is already the network that its author chose.
        let is_list = file.is_none()
            && Path::new(&self.options.experiment(None, [])?.connectome.source).is_file();
        let experiment =
            self.options.experiment(file, [is_list.then(|| "connectome.neurons=all".into())])?;
        let loaded = organism::load_network(&experiment, terminal)?;
        Ok((experiment, loaded))
    }
}

/// Which network this is.
pub fn describe(experiment: &Experiment, Loaded { connectome, origin, .. }: &Loaded) -> Reply {
    let (neurons, connections) = (connectome.neurons.len(), connectome.graph.connections());
    let json = json!({ "connectome": origin, "surrogate": *origin == Origin::Surrogate, "neurons": neurons, "connections": connections });
    let null = if experiment.connectome.is_rewired() { ", rewired at random" } else { "" };
    let mut reply = Reply::done(
        vec![format!("{origin}{null}: {neurons} neurons, {connections} connections")],
        json,
    );
    reply.extend(json!({ "caveats": [] }));
    if !connectome.inhibits() {
        reply.caveat(organism::NOTHING_INHIBITS);
    }
    reply
}

pub fn execute(command: Command, terminal: &Terminal) -> Result<Reply> {
    match command {
        Command::Info { select, brain } => info(&brain.load(terminal)?, &select),
        Command::Export { out, brain } => {
            let (experiment, loaded) = brain.load(terminal)?;
            organism::export_network(&loaded, experiment.model.synapse_mv, &out)?;
            let mut reply = describe(&experiment, &loaded);
            reply.lines.push(format!("written to {}", out.display()));
            reply.extend(json!({ "out": out.to_string_lossy() }));
            Ok(reply)
        }
    }
}

fn info((experiment, loaded): &(Experiment, Loaded), selectors: &[String]) -> Result<Reply> {
    let (neurons, summary) = (&loaded.connectome.neurons, NetworkSummary::of(loaded));
    let NetworkSummary {
        network_sha256: hash,
        synapses,
        inhibitory_connections: inhibitory,
        super_classes: classes,
    } = &summary;
    let columns = ["root_id", "type", "side", "class", "super_class", "nt"];
    let labels = |cell: u32| {
        let labels = [Key::Type, Key::Side, Key::Class, Key::SuperClass, Key::Transmitter]
            .map(|key| neurons.label(key, cell).to_owned());
        [neurons.ids()[cell as usize].to_string()].into_iter().chain(labels).collect::<Vec<_>>()
    };
    let selected: Vec<_> =
        organism::select(experiment, neurons, selectors)?.into_iter().map(labels).collect();

    let mut reply = describe(experiment, loaded);
    reply.lines.extend([
        format!("{synapses} synapses; {inhibitory} of the connections inhibit"),
        format!("network hash: {hash:.16}"),
        String::new(),
        match selected.is_empty() {
            true => output::table(
                &["super_class", "neurons"],
                1,
                classes.iter().map(|(name, count)| vec![name.to_string(), count.to_string()]),
            ),
            false => format!(
                "{}\n{} selected",
                output::table(&columns, columns.len(), selected.clone()),
                selected.len()
            ),
        },
    ]);
    let selected: Vec<BTreeMap<_, _>> =
        selected.into_iter().map(|row| columns.into_iter().zip(row).collect()).collect();
    reply.extend(json!(summary));
    reply.extend(json!({ "selected": selected }));
    Ok(reply)
}
