//! Why a brain cannot be made from a blueprint.

use alloc::string::String;
use alloc::vec::Vec;

#[derive(Debug, thiserror::Error)]
pub enum BlueprintError {
    /// A setting names something that this body or motor program does not have.
    #[error("there is no {kind} `{name}`")]
    Unknown { kind: &'static str, name: String, known: Vec<String> },
    #[error("{0}")]
    Unfit(String),
}
