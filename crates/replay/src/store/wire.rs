//! Values as little-endian bytes.

use rsinst_analysis::waits::State;

/// Bytes that are being read. Past their end come zeros.
pub struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    #[inline(always)]
    pub fn take<T: Wire>(&mut self) -> T {
        T::read(self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values that fill the rest.
    #[inline(always)]
    pub fn rest<T: Wire>(mut self) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || (!self.is_empty()).then(|| self.take()))
    }

    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let (bytes, rest) = self.0.split_first_chunk().unwrap_or((&[0; N], &[]));
        self.0 = rest;
        *bytes
    }
}

/// Where bytes are written.
pub trait Sink {
    fn put<const N: usize>(&mut self, bytes: [u8; N]);
}

impl Sink for Vec<u8> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.extend_from_slice(&bytes);
    }
}

/// Room that is known to suffice, which saves asking a vector for it field by field.
pub struct Room<'a> {
    pub bytes: &'a mut [u8],
    pub used: usize,
}

impl Sink for Room<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.bytes[self.used..self.used + N].copy_from_slice(&bytes);
        self.used += N;
    }
}

pub trait Wire: Sized {
    fn write(&self, out: &mut impl Sink);
    fn read(fields: &mut Fields) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            #[inline(always)]
            fn write(&self, out: &mut impl Sink) {
                out.put(self.to_le_bytes());
            }

            #[inline(always)]
            fn read(fields: &mut Fields) -> Self {
                Self::from_le_bytes(fields.bytes())
            }
        }
    )*};
}
numbers!(u8, u32, u64, i64, f64);

impl Wire for bool {
    #[inline(always)]
    fn write(&self, out: &mut impl Sink) {
        out.put([u8::from(*self)]);
    }

    #[inline(always)]
    fn read(fields: &mut Fields) -> Self {
        fields.take::<u8>() != 0
    }
}

impl<T: Wire> Wire for Option<T> {
    #[inline(always)]
    fn write(&self, out: &mut impl Sink) {
        self.is_some().write(out);
        if let Some(value) = self {
            value.write(out);
        }
    }

    #[inline(always)]
    fn read(fields: &mut Fields) -> Self {
        fields.take::<bool>().then(|| fields.take())
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    #[inline(always)]
    fn write(&self, out: &mut impl Sink) {
        self.0.write(out);
        self.1.write(out);
    }

    #[inline(always)]
    fn read(fields: &mut Fields) -> Self {
        (fields.take(), fields.take())
    }
}

impl Wire for State {
    #[inline(always)]
    fn write(&self, out: &mut impl Sink) {
        out.put([*self as u8]);
    }

    #[inline(always)]
    fn read(fields: &mut Fields) -> Self {
        Self::ALL[usize::from(fields.take::<u8>()).min(Self::ALL.len() - 1)]
    }
}

impl Wire for String {
    fn write(&self, out: &mut impl Sink) {
        (self.len() as u32).write(out);
        self.bytes().for_each(|byte| out.put([byte]));
    }

    fn read(fields: &mut Fields) -> Self {
        let length = (fields.take::<u32>() as usize).min(fields.0.len());
        let (text, rest) = fields.0.split_at(length);
        fields.0 = rest;
        Self::from_utf8_lossy(text).into_owned()
    }
}

/// Defines a structure that is written field by field.
macro_rules! record {
    ($(#[$about:meta])* pub struct $name:ident {
        $($(#[$field_about:meta])* pub $field:ident: $type:ty,)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            $($(#[$field_about])* pub $field: $type,)*
        }

        impl $crate::store::wire::Wire for $name {
            #[inline(always)]
            fn write(&self, out: &mut impl $crate::store::wire::Sink) {
                $($crate::store::wire::Wire::write(&self.$field, out);)*
            }

            #[inline(always)]
            fn read(fields: &mut $crate::store::wire::Fields) -> Self {
                Self { $($field: fields.take(),)* }
            }
        }
    };
}
pub(crate) use record;

/// Defines a plain enumeration that is written as one byte.
macro_rules! choice {
    ($(#[$about:meta])* pub enum $name:ident { $($(#[$case_about:meta])* $case:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$case_about])* $case,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];
        }

        impl $crate::store::wire::Wire for $name {
            #[inline(always)]
            fn write(&self, out: &mut impl $crate::store::wire::Sink) {
                out.put([*self as u8]);
            }

            #[inline(always)]
            fn read(fields: &mut $crate::store::wire::Fields) -> Self {
                Self::ALL[usize::from(fields.take::<u8>()).min(Self::ALL.len() - 1)]
            }
        }
    };
}
pub(crate) use choice;
