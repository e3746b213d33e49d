//! Descriptors and packets as bit fields, declared once with [`layout!`](crate::layout!) for packing and unpacking.

/// Where a field is in a little-endian record, and how its value is stored.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    start: usize,
    width: usize,
    shift: u32,
    bias: u64,
}

/// The field of `width` bits, at most 64, from bit `start` up.
pub const fn bits(start: usize, width: usize) -> Bits {
    Bits { start, width, shift: 0, bias: 0 }
}

/// A field that this generation lacks. It packs to nothing and unpacks as zero.
pub const ABSENT: Bits = bits(0, 0);

impl Bits {
    /// The value's low `shift` bits are zero and are not stored.
    pub const fn aligned(self, shift: u32) -> Bits {
        Bits { shift, ..self }
    }

    /// One less than the value is stored.
    pub const fn minus_one(self) -> Bits {
        Bits { bias: 1, ..self }
    }

    #[inline(always)]
    fn span(self) -> std::ops::Range<usize> {
        self.start / 8..(self.start + self.width).div_ceil(8)
    }

    #[inline(always)]
    fn mask(self) -> u128 {
        (1 << self.width) - 1
    }

    /// Stores a value's low bits in a field that is still zero.
    #[inline(always)]
    pub fn put<T: Field>(self, record: &mut [u8], value: T) {
        let stored = u128::from(value.to_bits().wrapping_sub(self.bias) >> self.shift) & self.mask();
        for (byte, part) in record[self.span()].iter_mut().zip((stored << (self.start % 8)).to_le_bytes()) {
            *byte |= part;
        }
    }

    #[inline(always)]
    pub fn get<T: Field>(self, record: &[u8]) -> Option<T> {
        let mut window = [0; 16];
        window[..self.span().len()].copy_from_slice(&record[self.span()]);
        let stored = (u128::from_le_bytes(window) >> (self.start % 8) & self.mask()) as u64;
        T::from_bits((stored << self.shift) + self.bias, self.width)
    }
}

/// A type that a field can have. [`field_enums!`](crate::field_enums!) declares more.
pub trait Field: Sized {
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64, width: usize) -> Option<Self>;
}

macro_rules! fields {
    ($($type:ty: |$value:ident| $to:expr, |$bits:ident, $width:pat_param| $from:expr;)*) => {$(
        impl Field for $type {
            #[inline(always)]
            fn to_bits(self) -> u64 {
                let $value = self;
                $to
            }

            #[inline(always)]
            fn from_bits($bits: u64, $width: usize) -> Option<$type> {
                Some($from)
            }
        }
    )*};
}

fields! {
    bool: |value| value.into(), |bits, _| bits != 0;
    u8: |value| value.into(), |bits, _| bits as u8;
    u32: |value| value.into(), |bits, _| bits as u32;
    u64: |value| value, |bits, _| bits;
    i32: |value| value as u64, |bits, width| (bits as i32) << (32 - width) >> (32 - width);
    f32: |value| value.to_bits().into(), |bits, _| f32::from_bits(bits as u32);
}

/// The name of a field that holds no defined value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} holds a reserved value")]
pub struct Reserved(pub &'static str);

/// Declares enums that can be fields. The first variant is the default.
#[macro_export]
macro_rules! field_enums {
    ($($(#[$doc:meta])* enum $name:ident { $($variants:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::FromRepr, strum::EnumIter)]
        #[repr(u8)]
        pub enum $name { #[default] $($variants)* }

        impl $crate::layout::Field for $name {
            #[inline]
            fn to_bits(self) -> u64 {
                self as u64
            }

            #[inline]
            fn from_bits(bits: u64, _: usize) -> Option<$name> {
                $name::from_repr(bits.try_into().ok()?)
            }
        }
    )*};
}

/// Declares records as `struct Name[BYTES] { field: Type = bits(start, width), .. }`, with `pack` and `unpack`.
///
/// After `for (version: Version)`, both take that argument, and the positions may depend on it.
#[macro_export]
macro_rules! layout {
    (for $context:tt $($(#[$doc:meta])* struct $name:ident[$size:literal] $fields:tt)*) => {
        $($crate::layout!(@one $context $(#[$doc])* $name $size $fields);)*
    };
    (@one ($($argument:ident: $context:ty)?) $(#[$doc:meta])* $name:ident $size:literal {
        $($(#[$field_doc:meta])* $field:ident: $type:ty = $place:expr),* $(,)?
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $name {
            pub const SIZE: usize = $size;

            #[inline]
            pub fn pack(&self $(, $argument: $context)?) -> [u8; $size] {
                $(let _ = $argument;)?
                let mut record = [0; $size];
                $($place.put(&mut record, self.$field);)*
                record
            }

            #[inline]
            pub fn unpack($($argument: $context,)? record: &[u8; $size]) -> Result<$name, $crate::layout::Reserved> {
                $(let _ = $argument;)?
                let reserved = $crate::layout::Reserved;
                Ok($name {
                    $($field: $place.get(record).ok_or(reserved(concat!(stringify!($name), ".", stringify!($field))))?,)*
                })
            }
        }
    };
    ($($records:tt)*) => {
        $crate::layout!(for () $($records)*);
    };
}
