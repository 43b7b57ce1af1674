//! Values as little-endian bytes.

/// Bytes that are being read. Past their end come zeros.
pub struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    #[inline]
    pub fn take<T: Wire>(&mut self) -> T {
        T::read(self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values that fill the rest.
    #[inline]
    pub fn rest<T: Wire>(mut self) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || (!self.is_empty()).then(|| self.take()))
    }

    #[inline]
    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let (bytes, rest) = self.0.split_first_chunk().unwrap_or((&[0; N], &[]));
        self.0 = rest;
        *bytes
    }
}

pub trait Wire: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(fields: &mut Fields) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn read(fields: &mut Fields) -> Self {
                Self::from_le_bytes(fields.bytes())
            }
        }
    )*};
}
numbers!(u8, u32, u64, i64, f64);

impl Wire for bool {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    #[inline]
    fn read(fields: &mut Fields) -> Self {
        fields.take::<u8>() != 0
    }
}

impl<T: Wire> Wire for Option<T> {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        if let Some(value) = self {
            value.write(out);
        }
    }

    #[inline]
    fn read(fields: &mut Fields) -> Self {
        fields.take::<bool>().then(|| fields.take())
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    #[inline]
    fn read(fields: &mut Fields) -> Self {
        (fields.take(), fields.take())
    }
}

impl Wire for String {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        out.extend_from_slice(self.as_bytes());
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

        impl $crate::waits::store::wire::Wire for $name {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                $($crate::waits::store::wire::Wire::write(&self.$field, out);)*
            }

            #[inline]
            fn read(fields: &mut $crate::waits::store::wire::Fields) -> Self {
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

        impl $crate::waits::store::wire::Wire for $name {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.push(*self as u8);
            }

            #[inline]
            fn read(fields: &mut $crate::waits::store::wire::Fields) -> Self {
                Self::ALL[usize::from(fields.take::<u8>()).min(Self::ALL.len() - 1)]
            }
        }
    };
}
pub(crate) use choice;
