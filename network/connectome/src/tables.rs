//! Reading connectome tables, in the forms that people have them in, and writing tables.

mod annotations;
mod delimited;
pub mod download;
pub mod edges;
mod feather;
pub mod field;
pub mod folder;
pub mod header;
pub mod ids;
mod parquet;
mod rows;
mod signs;
mod text;
pub mod values;
pub mod write;
mod write_parquet;
