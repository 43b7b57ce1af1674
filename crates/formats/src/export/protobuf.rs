//! Encodes protocol buffers, as far as pprof and Perfetto need.

const FIXED_64: u32 = 1;
const LENGTH_DELIMITED: u32 = 2;

/// An encoded message.
#[derive(Default)]
pub struct Message(pub Vec<u8>);

impl Message {
    /// A message whose first fields, from number 1, are these integers.
    pub fn of(numbers: &[i64]) -> Self {
        let mut message = Self::default();
        for (field, &number) in (1..).zip(numbers) {
            message.number(field, number);
        }
        message
    }

    fn varint(&mut self, number: i64) {
        let mut rest = number as u64;
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
    }

    fn key(&mut self, field: u8, wire_type: u32) {
        self.varint((u32::from(field) << 3 | wire_type).into());
    }

    pub fn number(&mut self, field: u8, number: i64) {
        self.key(field, 0);
        self.varint(number);
    }

    /// A `fixed64`, or the bits of a `double`.
    pub fn fixed(&mut self, field: u8, bits: u64) {
        self.key(field, FIXED_64);
        self.0.extend(bits.to_le_bytes());
    }

    pub fn bytes(&mut self, field: u8, bytes: &[u8]) {
        self.key(field, LENGTH_DELIMITED);
        self.varint(bytes.len() as i64);
        self.0.extend_from_slice(bytes);
    }

    pub fn packed(&mut self, field: u8, numbers: impl IntoIterator<Item = i64>) {
        let mut list = Self::default();
        numbers.into_iter().for_each(|number| list.varint(number));
        self.bytes(field, &list.0);
    }

    /// A field that holds the message which `fill` writes.
    pub fn nested(&mut self, field: u8, fill: impl FnOnce(&mut Self)) {
        self.key(field, LENGTH_DELIMITED);
        let start = self.0.len();
        fill(self);
        // The length goes before the content, which so needs no buffer of its own.
        let length = self.0.len() - start;
        self.varint(length as i64);
        let size = self.0.len() - start - length;
        self.0[start..].rotate_right(size);
    }
}
