//! Collects one job's records in a bundle for each address, and stores those that are full.

use std::sync::Mutex;

use rsinst_model::trace::QuickMap;

use super::bundle::{Address, Bundle, Key, header};
use super::scratch::Scratch;
use super::wire::{Room, Window, Wire};

/// The room that a job may have for all addresses together.
const BUDGET: usize = 16 << 20;

/// The records for one address that are not stored yet.
struct OpenBundle {
    /// The records, and room for more.
    bytes: Vec<u8>,
    length: usize,
    /// The last key, as one number.
    last: i128,
    is_sorted: bool,
}

impl Default for OpenBundle {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            length: 0,
            last: i128::MIN,
            is_sorted: true,
        }
    }
}

impl OpenBundle {
    /// Leaves it empty. `sorted` is room for the records, in case they are out of order.
    fn take<'a>(&'a mut self, sorted: &'a mut Vec<u8>) -> &'a [u8] {
        let mut rest = &self.bytes[..std::mem::take(&mut self.length)];
        self.last = i128::MIN;
        if std::mem::replace(&mut self.is_sorted, true) {
            return rest;
        }
        let mut records = Vec::with_capacity(rest.len() / 32);
        while !rest.is_empty() {
            let (length, key) = header(rest);
            records.push((key, &rest[..length]));
            rest = &rest[length..];
        }
        records.sort_by_key(|record| record.0);
        sorted.clear();
        for (_, bytes) in records {
            sorted.extend_from_slice(bytes);
        }
        sorted
    }
}

struct Sender {
    name: Address,
    bundles: u32,
}

impl Sender {
    /// Its next bundle, as if the sorted records lay at `place`.
    fn describe(&mut self, address: Address, records: &[u8], place: usize) -> Bundle {
        self.bundles += 1;
        Bundle {
            address,
            sender: self.name,
            number: self.bundles,
            first: header(records).1,
            place: place as u64,
            length: records.len() as u32,
            is_piece: false,
        }
    }
}

/// One job's way into the mail. Dropping it sends the rest.
pub struct Outbox<'a> {
    scratch: &'a Scratch,
    stored: &'a Mutex<Vec<Bundle>>,
    sender: Sender,
    bundle_bytes: usize,
    open: QuickMap<Address, OpenBundle>,
    sorted: Vec<u8>,
    /// The room of all open bundles.
    held: usize,
}

impl<'a> Outbox<'a> {
    pub(super) fn new(
        scratch: &'a Scratch,
        stored: &'a Mutex<Vec<Bundle>>,
        sender: Address,
        bundle_bytes: usize,
    ) -> Self {
        Self {
            scratch,
            stored,
            sender: Sender {
                name: sender,
                bundles: 0,
            },
            bundle_bytes,
            open: QuickMap::default(),
            sorted: Vec::new(),
            held: 0,
        }
    }

    #[inline(always)]
    pub fn send(&mut self, address: Address, key: Key, record: &impl Wire) {
        self.send_with(address, key, record, &[]);
    }

    /// The reader gets `list` together with the record.
    #[inline(always)]
    pub fn send_with(&mut self, address: Address, key: Key, record: &impl Wire, list: &[u8]) {
        let needed = size_of::<Window>() + list.len();
        let mut bundle = self.open.get_or_default(address);
        if bundle.length >= self.bundle_bytes || bundle.bytes.len() < bundle.length + needed {
            bundle = self.make_room(address, needed);
        }
        let order = i128::from(key.0) << 64 | i128::from(key.1);
        bundle.is_sorted &= order >= bundle.last;
        bundle.last = order;
        let rest = &mut bundle.bytes[bundle.length..][..needed];
        let mut room = Room::new(rest.first_chunk_mut().expect("there is room"));
        room.used = size_of::<u32>();
        key.write(&mut room);
        record.write(&mut room);
        let (start, length) = (room.used, room.used + list.len());
        rest[..4].copy_from_slice(&(length as u32).to_le_bytes());
        if !list.is_empty() {
            rest[start..length].copy_from_slice(list);
        }
        bundle.length += length;
    }

    /// Stores the address's bundle if that is full, or else lets it grow.
    #[cold]
    fn make_room(&mut self, address: Address, needed: usize) -> &mut OpenBundle {
        if self.held > BUDGET {
            self.store_all();
        }
        let open = self.open.get_or_default(address);
        if open.length >= self.bundle_bytes {
            let bytes = open.take(&mut self.sorted);
            let bundle = self.sender.describe(address, bytes, 0);
            let bundle = bundle.stored_alone(self.scratch, bytes);
            self.stored.lock().expect("no holder panics").push(bundle);
        }
        let wanted = (2 * open.length).min(self.bundle_bytes) + needed;
        let more = wanted.saturating_sub(open.bytes.len());
        open.bytes.reserve_exact(more);
        open.bytes.resize(open.bytes.len() + more, 0);
        self.held += more;
        open
    }

    /// Stores all open bundles in one write.
    #[cold]
    fn store_all(&mut self) {
        let open = std::mem::take(&mut self.open).into_entries();
        let mut all = Vec::with_capacity(open.iter().map(|it| it.1.length).sum());
        let mut bundles = Vec::new();
        for (address, mut open) in open.into_iter().filter(|it| it.1.length > 0) {
            let bytes = open.take(&mut self.sorted);
            bundles.push(self.sender.describe(address, bytes, all.len()));
            all.extend_from_slice(bytes);
        }
        let start = self.scratch.append(self.sender.name, &all, false);
        bundles.iter_mut().for_each(|bundle| bundle.place += start);
        let mut stored = self.stored.lock().expect("no holder panics");
        stored.append(&mut bundles);
        self.held = 0;
    }
}

impl Drop for Outbox<'_> {
    fn drop(&mut self) {
        if self.held > 0 {
            self.store_all();
        }
    }
}
