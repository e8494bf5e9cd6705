//! The product as users meet it: the `organism` command, and the library.
//!
//! Tests on FlyWire's tables run when `ORGANISM_TABLES` names a folder of them.

mod audit;
mod behaviour;
mod bodies;
mod controllers;
mod download;
mod library;
mod outside;
mod resume;
mod run;
mod signals;
mod stored;
mod support;
mod tables;
mod verify;
