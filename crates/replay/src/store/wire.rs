//! Values as little-endian bytes.

use rsinst_analysis::waits::State;

/// Where bytes are read.
pub trait Source: Sized {
    fn bytes<const N: usize>(&mut self) -> [u8; N];

    fn is_empty(&self) -> bool;

    #[inline(always)]
    fn take<T: Wire>(&mut self) -> T {
        T::read(self)
    }

    /// The values that fill the rest.
    fn rest<T: Wire>(mut self) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || (!self.is_empty()).then(|| self.take()))
    }
}

/// Bytes that are being read. Past their end come zeros.
pub struct Fields<'a>(pub &'a [u8]);

impl Source for Fields<'_> {
    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let (bytes, rest) = self.0.split_first_chunk().unwrap_or((&[0; N], &[]));
        self.0 = rest;
        *bytes
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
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

/// Room for any one record. Its size is fixed, so the compiler checks the fields' bounds.
pub type Window = [u8; 112];

/// A window that is being read or written.
pub struct Room<W> {
    window: W,
    pub used: usize,
}

impl<W> Room<W> {
    #[inline(always)]
    pub fn new(window: W) -> Self {
        Self { window, used: 0 }
    }
}

impl Sink for Room<&mut Window> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.window[self.used..self.used + N].copy_from_slice(&bytes);
        self.used += N;
    }
}

impl Source for Room<&Window> {
    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let bytes = self.window[self.used..].first_chunk();
        self.used += N;
        *bytes.expect("a record fits into a window")
    }

    fn is_empty(&self) -> bool {
        self.used == self.window.len()
    }
}

pub trait Wire: Sized {
    fn write(&self, out: &mut impl Sink);
    fn read(fields: &mut impl Source) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            #[inline(always)]
            fn write(&self, out: &mut impl Sink) {
                out.put(self.to_le_bytes());
            }

            #[inline(always)]
            fn read(fields: &mut impl Source) -> Self {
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
    fn read(fields: &mut impl Source) -> Self {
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
    fn read(fields: &mut impl Source) -> Self {
        match fields.take() {
            true => Some(fields.take()),
            false => None,
        }
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    #[inline(always)]
    fn write(&self, out: &mut impl Sink) {
        self.0.write(out);
        self.1.write(out);
    }

    #[inline(always)]
    fn read(fields: &mut impl Source) -> Self {
        (fields.take(), fields.take())
    }
}

impl Wire for State {
    #[inline(always)]
    fn write(&self, out: &mut impl Sink) {
        out.put([*self as u8]);
    }

    #[inline(always)]
    fn read(fields: &mut impl Source) -> Self {
        Self::ALL[usize::from(fields.take::<u8>()).min(Self::ALL.len() - 1)]
    }
}

impl Wire for String {
    fn write(&self, out: &mut impl Sink) {
        (self.len() as u32).write(out);
        self.bytes().for_each(|byte| out.put([byte]));
    }

    fn read(fields: &mut impl Source) -> Self {
        let length = fields.take::<u32>();
        let text = (0..length).map_while(|_| (!fields.is_empty()).then(|| fields.take::<u8>()));
        Self::from_utf8_lossy(&Vec::from_iter(text)).into_owned()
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
            fn read(fields: &mut impl $crate::store::wire::Source) -> Self {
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
            fn read(fields: &mut impl $crate::store::wire::Source) -> Self {
                Self::ALL[usize::from(fields.take::<u8>()).min(Self::ALL.len() - 1)]
            }
        }
    };
}
pub(crate) use choice;
