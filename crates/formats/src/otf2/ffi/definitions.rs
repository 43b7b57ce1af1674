//! An archive's global definitions, as they are stored. Texts are references to `strings`.

use std::collections::BTreeMap;
use std::ffi::CStr;

use foldhash::HashMap;

use super::library::Text;
use super::{Callback, Code, Handle, copied};
use crate::otf2::codes;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub ticks_per_second: u64,
    pub first_tick: u64,
    /// The first tick in nanoseconds since 1970. Version 2 leaves any value here.
    pub date: u64,
}

pub struct SystemNode {
    pub name: u32,
    pub class: u32,
    pub parent: u32,
}

pub struct LocationGroup {
    pub kind: u8,
    pub node: u32,
    /// Version 2 leaves any value here, but has no groups other than processes.
    pub creator: u32,
}

pub struct Location {
    pub kind: u8,
    pub events: u64,
    pub group: u32,
}

pub struct Region {
    pub name: u32,
    pub canonical_name: u32,
    pub description: u32,
    pub role: u8,
    pub paradigm: u8,
    pub flags: u32,
    pub file: u32,
    pub lines: [u32; 2],
}

pub struct Group {
    pub kind: u8,
    pub paradigm: u8,
    pub flags: u32,
    pub members: Vec<u64>,
}

pub struct Communicator {
    pub name: u32,
    pub group: u32,
    pub other_group: Option<u32>,
}

pub struct MetricMember {
    pub name: u32,
    pub description: u32,
    pub mode: u8,
    pub value_type: u8,
    pub base: u8,
    pub exponent: i64,
    pub unit: u32,
}

/// A call path or a calling context.
#[derive(Clone, Copy)]
pub struct Frame {
    pub parent: u32,
    pub region: u32,
}

/// What a property belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PropertyOwner {
    Node(u32),
    Group(u32),
    Location(u64),
}

#[derive(Default)]
pub struct GlobalDefinitions {
    pub clock: Clock,
    strings: HashMap<u32, String>,
    /// Their names.
    pub attributes: BTreeMap<u32, u32>,
    pub nodes: BTreeMap<u32, SystemNode>,
    pub location_groups: BTreeMap<u32, LocationGroup>,
    pub locations: BTreeMap<u64, Location>,
    pub regions: BTreeMap<u32, Region>,
    pub call_paths: BTreeMap<u32, Frame>,
    pub contexts: BTreeMap<u32, Frame>,
    pub groups: BTreeMap<u32, Group>,
    pub communicators: BTreeMap<u32, Communicator>,
    /// Their communicators.
    pub windows: BTreeMap<u32, u32>,
    pub metric_members: BTreeMap<u32, MetricMember>,
    /// Their members.
    pub metric_classes: BTreeMap<u32, Vec<u32>>,
    /// Their classes.
    pub metric_instances: BTreeMap<u32, u32>,
    /// The names and values of those that are texts.
    properties: HashMap<PropertyOwner, Vec<(u32, u32)>>,
}

impl GlobalDefinitions {
    /// Empty for a reference that is not defined.
    pub fn text(&self, reference: u32) -> &str {
        self.strings.get(&reference).map_or("", String::as_str)
    }

    pub fn properties(&self, owner: PropertyOwner) -> impl Iterator<Item = (&str, &str)> {
        let all = self.properties.get(&owner).into_iter().flatten();
        all.map(|&(name, value)| (self.text(name), self.text(value)))
    }

    fn add_property(&mut self, owner: PropertyOwner, name: u32, value_type: u8, value: u64) {
        if value_type == codes::value_type::STRING {
            self.properties
                .entry(owner)
                .or_default()
                .push((name, value as u32));
        }
    }
}

/// # Safety
/// `start` is null or ends with a zero byte.
unsafe fn owned(start: Text) -> String {
    // SAFETY: the caller's promise.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

macro_rules! callbacks {
    ($stored:ident; $($record:ident($($field:ident: $type:ty),*) => $action:expr;)*) => {
        /// Their user data is a [`Stored`].
        pub(super) fn callbacks() -> Vec<Callback> {
            vec![$({
                unsafe extern "C" fn callback(data: Handle, $($field: $type),*) -> Code {
                    // SAFETY: the reader lends its `Stored` for the call.
                    let $stored = unsafe { &mut *data.cast::<GlobalDefinitions>() };
                    _ = { $action };
                    0
                }
                let setter = concat!("OTF2_GlobalDefReaderCallbacks_Set", stringify!($record), "Callback");
                (setter, callback as *const ())
            }),*]
        }

        #[cfg(test)]
        pub(super) const SIGNATURES: &[super::Signature] = &[$((
            concat!("OTF2_GlobalDefReaderCallback_", stringify!($record)),
            &[size_of::<Handle>(), $(size_of::<$type>()),*],
        )),*];
    };
}

// Version 3 added a last argument to some. All of those are passed in registers, so that reading
// one that version 2 does not pass is harmless.
callbacks! {
    stored;
    ClockProperties(ticks_per_second: u64, first_tick: u64, _length: u64, date: u64) =>
        std::mem::replace(&mut stored.clock, Clock { ticks_per_second, first_tick, date });
    String(id: u32, text: Text) =>
        // SAFETY: the library passes a C string.
        stored.strings.insert(id, unsafe { owned(text) });
    Attribute(id: u32, name: u32, _description: u32, _type: u8) => stored.attributes.insert(id, name);
    SystemTreeNode(id: u32, name: u32, class: u32, parent: u32) =>
        stored.nodes.insert(id, SystemNode { name, class, parent });
    LocationGroup(id: u32, _name: u32, kind: u8, node: u32, creator: u32) =>
        stored.location_groups.insert(id, LocationGroup { kind, node, creator });
    Location(id: u64, _name: u32, kind: u8, events: u64, group: u32) =>
        stored.locations.insert(id, Location { kind, events, group });
    Region(id: u32, name: u32, canonical_name: u32, description: u32, role: u8, paradigm: u8, flags: u32,
           file: u32, first: u32, last: u32) =>
        stored.regions.insert(id, Region {
            name, canonical_name, description, role, paradigm, flags, file, lines: [first, last],
        });
    Callpath(id: u32, parent: u32, region: u32) => stored.call_paths.insert(id, Frame { parent, region });
    CallingContext(id: u32, region: u32, _place: u32, parent: u32) =>
        stored.contexts.insert(id, Frame { parent, region });
    Group(id: u32, _name: u32, kind: u8, paradigm: u8, flags: u32, count: u32, members: *const u64) =>
        // SAFETY: the library passes that many.
        stored.groups.insert(id, Group { kind, paradigm, flags, members: unsafe { copied(members, count as usize) } });
    Comm(id: u32, name: u32, group: u32, _parent: u32, _flags: u32) =>
        stored.communicators.insert(id, Communicator { name, group, other_group: None });
    InterComm(id: u32, name: u32, group: u32, other: u32, _common: u32, _flags: u32) =>
        stored.communicators.insert(id, Communicator { name, group, other_group: Some(other) });
    RmaWin(id: u32, _name: u32, communicator: u32, _flags: u32) => stored.windows.insert(id, communicator);
    MetricMember(id: u32, name: u32, description: u32, _source: u8, mode: u8, value_type: u8, base: u8,
                 exponent: i64, unit: u32) =>
        stored.metric_members.insert(id, MetricMember { name, description, mode, value_type, base, exponent, unit });
    MetricClass(id: u32, count: u8, members: *const u32, _occurrence: u8, _recorder: u8) =>
        // SAFETY: the library passes that many.
        stored.metric_classes.insert(id, unsafe { copied(members, count.into()) });
    MetricInstance(id: u32, class: u32, _recorder: u64, _scope_kind: u8, _scope: u64) =>
        stored.metric_instances.insert(id, class);
    SystemTreeNodeProperty(id: u32, name: u32, value_type: u8, value: u64) =>
        stored.add_property(PropertyOwner::Node(id), name, value_type, value);
    LocationGroupProperty(id: u32, name: u32, value_type: u8, value: u64) =>
        stored.add_property(PropertyOwner::Group(id), name, value_type, value);
    LocationProperty(id: u64, name: u32, value_type: u8, value: u64) =>
        stored.add_property(PropertyOwner::Location(id), name, value_type, value);
}
