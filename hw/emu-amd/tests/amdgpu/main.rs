//! The emulated AMD GPUs, through their kernel interface alone. Shaders are assembled by LLVM.

mod arithmetic;
mod board;
mod commands;
mod images;
mod kernel;
mod memory;
mod rows;
mod rules;
