//! The product as users meet it: the `organism` command, and the library.
//!
//! Tests on FlyWire's tables run when `ORGANISM_TABLES` names a folder of them.

mod attribution;
mod audit;
mod behaviour;
mod bodies;
mod controllers;
mod download;
mod files;
mod interventions;
mod library;
mod outside;
mod resume;
mod run;
mod signals;
mod standing;
mod stored;
mod success;
mod support;
mod sweep;
mod tables;
mod verify;
