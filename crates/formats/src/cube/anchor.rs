//! Parses `anchor.xml` into tables of definitions, as the file states them.

use foldhash::HashMap;
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};
use rsinst_model::Parameter;

use super::{Fault, Result};

const MOST_DEFINITIONS: usize = 5_000_000;
const MOST_METRICS: usize = 10_000;
/// Above the deepest call path that rsinst's own runtime is known to record.
const DEEPEST_CALL_PATH: usize = 250_000;
/// For all elements but cnodes.
const DEEPEST_NESTING: usize = 100;

#[derive(Default)]
pub struct MetricEntry {
    pub id: u64,
    /// A position in [`Anchor::metrics`], lower than its own.
    pub parent: Option<usize>,
    pub name: String,
    /// `INCLUSIVE`, `POSTDERIVED`, …; empty means `EXCLUSIVE`.
    pub kind: String,
    pub value_type: String,
    pub unit: String,
    pub hidden: bool,
}

#[derive(Default)]
pub struct RegionEntry {
    pub id: u64,
    pub name: String,
    pub mangled_name: String,
    pub paradigm: String,
    pub role: String,
    /// Where Score-P 1.3 puts the paradigm.
    pub description: String,
    pub module: String,
    pub line: u32,
    pub end_line: u32,
}

pub struct Cnode {
    pub id: u64,
    /// A position in [`Anchor::cnodes`], lower than its own.
    pub parent: Option<usize>,
    /// A region's id.
    pub callee: u64,
    pub parameters: Vec<Parameter>,
}

#[derive(Default)]
pub struct Group {
    /// A position in [`Anchor::system_nodes`].
    pub node: Option<usize>,
    pub name: String,
    pub rank: Option<u32>,
    /// `process`, `metrics` or `accelerator`; empty in old files.
    pub kind: String,
}

#[derive(Default)]
pub struct LocationEntry {
    /// Its place in a row of values.
    pub id: u64,
    /// A position in [`Anchor::groups`].
    pub group: usize,
    pub name: String,
    pub rank: Option<u32>,
}

/// All tables are in the order of the document.
#[derive(Default)]
pub struct Anchor {
    /// The `attr` elements of the report as a whole.
    pub attributes: HashMap<String, String>,
    pub metrics: Vec<MetricEntry>,
    pub regions: Vec<RegionEntry>,
    pub cnodes: Vec<Cnode>,
    /// The names of machines, switches and nodes.
    pub system_nodes: Vec<String>,
    pub groups: Vec<Group>,
    pub locations: Vec<LocationEntry>,
}

/// An element that has begun, with its position in its table.
#[derive(Clone, Copy)]
enum OpenElement {
    Cube,
    Metric(usize),
    Region(usize),
    Cnode(usize),
    SystemNode(usize),
    Group(usize),
    Location(usize),
    Other,
}

enum Problem {
    Invalid(String),
    Limit(&'static str, usize),
}

type Parsed<T> = std::result::Result<T, Problem>;

fn invalid(cause: impl ToString) -> Problem {
    Problem::Invalid(cause.to_string())
}

#[derive(Default)]
struct Parser {
    anchor: Anchor,
    open: Vec<OpenElement>,
    open_cnodes: usize,
    definitions: usize,
    /// The text since the last element began.
    text: String,
}

pub fn parse(bytes: &[u8]) -> Result<Anchor> {
    // The strict check is many times faster than the lossy one.
    let document =
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    let mut reader = quick_xml::Reader::from_str(&document);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut parser = Parser::default();
    let problem = loop {
        let event = reader.read_event().map_err(invalid);
        match event.and_then(|event| parser.take(&event)) {
            Ok(true) => return Ok(parser.anchor),
            Ok(false) => {}
            Err(problem) => break problem,
        }
    };
    let read = (reader.buffer_position() as usize).min(document.len());
    let line = 1 + memchr::memchr_iter(b'\n', &document.as_bytes()[..read]).count();
    let place = format!("anchor.xml, line {line}");
    Err(match problem {
        Problem::Invalid(cause) => Fault::at(place, cause),
        Problem::Limit(what, most) => {
            Fault::BeyondLimit(format!("{place}: more than {most} {what}, the limit"))
        }
    })
}

fn attribute(element: &BytesStart, name: &str) -> Parsed<String> {
    let Some(found) = element.try_get_attribute(name).map_err(invalid)? else {
        return Ok(String::new());
    };
    // Cube's own parser lets a bare ampersand pass.
    Ok(unescape(&found.value).map_or_else(|_| found.value.to_string(), Into::into))
}

/// The system tree spells `Id` with a capital.
fn number(element: &BytesStart, names: &[&str]) -> Parsed<u64> {
    for name in names {
        if let Ok(number) = attribute(element, name)?.trim().parse() {
            return Ok(number);
        }
    }
    let tag = element.name().0;
    Err(invalid(format!("<{tag}> has no valid {}", names[0])))
}

fn line_number(element: &BytesStart, name: &str) -> Parsed<u32> {
    Ok(attribute(element, name)?.trim().parse().unwrap_or(0))
}

fn push<T>(table: &mut Vec<T>, entry: T) -> usize {
    table.push(entry);
    table.len() - 1
}

fn within(count: usize, most: usize, what: &'static str) -> Parsed<()> {
    match count > most {
        true => Err(Problem::Limit(what, most)),
        false => Ok(()),
    }
}

impl Parser {
    /// Returns whether the document has ended.
    fn take(&mut self, event: &Event) -> Parsed<bool> {
        match event {
            Event::Start(element) => self.begin(element)?,
            Event::End(element) => {
                self.end(element.name().0);
                return Ok(self.open.is_empty());
            }
            Event::Text(text) => self.text += text,
            Event::CData(text) => self.text += text,
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(invalid)? {
                Some(character) => self.text.push(character),
                // Entities that a document declares are never expanded.
                None => match resolve_predefined_entity(entity) {
                    Some(text) => self.text += text,
                    None => return Err(invalid(format!("unknown entity &{};", &**entity))),
                },
            },
            Event::Eof => return Err(invalid("the text ends before </cube>")),
            _ => {}
        }
        Ok(false)
    }

    fn begin(&mut self, element: &BytesStart) -> Parsed<()> {
        self.text.clear();
        let opened = match self.open.last() {
            Some(&above) => self.define(element, above)?,
            None if element.name().0 == "cube" => OpenElement::Cube,
            None => return Err(invalid("the outermost element is not <cube>")),
        };
        self.open.push(opened);
        self.open_cnodes += usize::from(matches!(opened, OpenElement::Cnode(_)));
        let counts = !matches!(opened, OpenElement::Other)
            || matches!(element.name().0, "attr" | "parameter");
        self.definitions += usize::from(counts);
        within(self.definitions, MOST_DEFINITIONS, "definitions")?;
        within(self.anchor.metrics.len(), MOST_METRICS, "metrics")?;
        within(self.open_cnodes, DEEPEST_CALL_PATH, "nested call paths")?;
        let nesting = self.open.len() - self.open_cnodes;
        within(nesting, DEEPEST_NESTING, "nested elements")
    }

    fn define(&mut self, element: &BytesStart, above: OpenElement) -> Parsed<OpenElement> {
        let anchor = &mut self.anchor;
        let text = |name| attribute(element, name);
        let id = || number(element, &["id", "Id"]);
        Ok(match (element.name().0, above) {
            ("attr", OpenElement::Cube) => {
                anchor.attributes.insert(text("key")?, text("value")?);
                OpenElement::Other
            }
            ("metric", _) => {
                let metric = MetricEntry {
                    id: id()?,
                    parent: match above {
                        OpenElement::Metric(parent) => Some(parent),
                        _ => None,
                    },
                    kind: text("type")?,
                    hidden: text("viztype")? == "GHOST",
                    ..MetricEntry::default()
                };
                OpenElement::Metric(push(&mut anchor.metrics, metric))
            }
            ("region", _) => {
                let region = RegionEntry {
                    id: id()?,
                    module: text("mod")?,
                    line: line_number(element, "begin")?,
                    end_line: line_number(element, "end")?,
                    ..RegionEntry::default()
                };
                OpenElement::Region(push(&mut anchor.regions, region))
            }
            ("cnode", _) => {
                let cnode = Cnode {
                    id: id()?,
                    parent: match above {
                        OpenElement::Cnode(parent) => Some(parent),
                        _ => None,
                    },
                    callee: number(element, &["calleeId"])?,
                    parameters: Vec::new(),
                };
                OpenElement::Cnode(push(&mut anchor.cnodes, cnode))
            }
            ("parameter", OpenElement::Cnode(cnode)) => {
                anchor.cnodes[cnode].parameters.push(Parameter {
                    key: text("parkey")?,
                    value: text("parvalue")?,
                    numeric: text("partype")? == "numeric",
                });
                OpenElement::Other
            }
            _ => return self.define_system(element, above),
        })
    }

    fn define_system(&mut self, element: &BytesStart, above: OpenElement) -> Parsed<OpenElement> {
        let anchor = &mut self.anchor;
        Ok(match (element.name().0, above) {
            ("systemtreenode" | "machine" | "node", _) => {
                OpenElement::SystemNode(push(&mut anchor.system_nodes, String::new()))
            }
            ("locationgroup" | "process", _) => {
                let group = Group {
                    node: match above {
                        OpenElement::SystemNode(node) => Some(node),
                        _ => None,
                    },
                    ..Group::default()
                };
                OpenElement::Group(push(&mut anchor.groups, group))
            }
            ("location" | "thread", OpenElement::Group(group)) => {
                let location = LocationEntry {
                    id: number(element, &["Id", "id"])?,
                    group,
                    ..LocationEntry::default()
                };
                OpenElement::Location(push(&mut anchor.locations, location))
            }
            ("location" | "thread", _) => return Err(invalid("a location is in no process")),
            _ => OpenElement::Other,
        })
    }

    /// Gives an element's text to the definition around it.
    fn end(&mut self, tag: &str) {
        if let Some(OpenElement::Cnode(_)) = self.open.pop() {
            self.open_cnodes -= 1;
        }
        let (anchor, text) = (&mut self.anchor, self.text.trim());
        match (self.open.last(), tag) {
            (Some(&OpenElement::Group(at)), "rank") => anchor.groups[at].rank = text.parse().ok(),
            (Some(&OpenElement::Location(at)), "rank") => {
                anchor.locations[at].rank = text.parse().ok()
            }
            (Some(&above), _) => {
                if let Some(field) = anchor.text_field(above, tag) {
                    *field = text.into();
                }
            }
            (None, _) => {}
        }
        self.text.clear();
    }
}

impl Anchor {
    fn text_field(&mut self, definition: OpenElement, tag: &str) -> Option<&mut String> {
        Some(match (definition, tag) {
            (OpenElement::Metric(at), "uniq_name") => &mut self.metrics[at].name,
            (OpenElement::Metric(at), "dtype") => &mut self.metrics[at].value_type,
            (OpenElement::Metric(at), "uom") => &mut self.metrics[at].unit,
            (OpenElement::Region(at), "name") => &mut self.regions[at].name,
            (OpenElement::Region(at), "mangled_name") => &mut self.regions[at].mangled_name,
            (OpenElement::Region(at), "paradigm") => &mut self.regions[at].paradigm,
            (OpenElement::Region(at), "role") => &mut self.regions[at].role,
            (OpenElement::Region(at), "descr") => &mut self.regions[at].description,
            (OpenElement::SystemNode(at), "name") => &mut self.system_nodes[at],
            (OpenElement::Group(at), "name") => &mut self.groups[at].name,
            (OpenElement::Group(at), "type") => &mut self.groups[at].kind,
            (OpenElement::Location(at), "name") => &mut self.locations[at].name,
            _ => return None,
        })
    }
}
