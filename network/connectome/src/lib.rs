//! A network with its neurons' names: where it comes from, and how its cells are picked out.

mod choose;
mod network;
mod neurons;
mod selector;
mod settings;
mod source;
mod surrogate;
mod tables;
mod transmitter;

pub use network::Connectome;
pub use neurons::{Key, Neurons};
pub use selector::{PortCells, inline_id_files};
pub use settings::{ConnectomeSettings, NeuronCount, Rewiring, Signs};
pub use source::{Loaded, Origin, Table};
pub use tables::download::FLYWIRE_TERMS;
pub use tables::values::{Rows, Values};
pub use tables::write::{inert, is_parquet, write_table};
