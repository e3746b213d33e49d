//! The IR as text, which `docs/ir.md` describes. A shader prints with `Display` and parses with `FromStr`.

mod op;
mod parse;
mod print;

pub use parse::ParseError;
