//! The emulated Mali-G52, through its kernel interface alone.

mod board;
mod images;
mod kernel;
mod ops;
mod rules;
mod threads;
