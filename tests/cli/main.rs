//! The product as users meet it: every test here runs the `organism` command.
//!
//! Tests on FlyWire's tables run when `ORGANISM_TABLES` names a folder of them.

mod audit;
mod behaviour;
mod bodies;
mod controllers;
mod download;
mod resume;
mod run;
mod stored;
mod support;
mod tables;
mod verify;
