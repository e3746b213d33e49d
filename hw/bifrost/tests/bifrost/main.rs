//! Bifrost's encodings, rules and layouts.

mod encoding;
mod layouts;
mod rules;
