//! Errors, boxed so that a result fits in registers.

use std::fmt::Arguments;
use triskel_compiler_api::Error;

pub(crate) type Result<T = ()> = std::result::Result<T, Box<Error>>;

macro_rules! invalid {
    ($($message:tt)+) => { crate::error::invalid(format_args!($($message)+)) };
}

macro_rules! unsupported {
    ($($message:tt)+) => { crate::error::unsupported(format_args!($($message)+)) };
}

/// Returns "invalid SPIR-V" unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(invalid!($($message)+));
        }
    };
}

#[cold]
pub(crate) fn invalid(message: Arguments) -> Box<Error> {
    Box::new(Error::Invalid(message.to_string()))
}

#[cold]
pub(crate) fn unsupported(message: Arguments) -> Box<Error> {
    Box::new(Error::Unsupported(message.to_string()))
}

/// Names the instruction in front of the cause.
#[cold]
pub(crate) fn locate(mut error: Box<Error>, op: spirv::Op, word: usize) -> Box<Error> {
    if let Error::Invalid(message) | Error::Unsupported(message) = &mut *error {
        *message = format!("Op{op:?} at word {word}: {message}");
    }
    error
}
