//! The emulated V3D, through its kernel interface alone.

mod board;
mod compute;
mod copies;
mod kernel;
mod rules;
