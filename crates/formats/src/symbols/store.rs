//! The file in a run's folder that keeps what its addresses mean (`spec/profile-format.md`).

use std::fs;
use std::io;
use std::path::Path;

use rsinst_model::Address;

use super::call::{Call, Purpose, Table};

const NAME: &str = "symbols.csv";

const PURPOSES: [(Purpose, &str); 6] = [
    (Purpose::Program, "program"),
    (Purpose::StartUp, "start"),
    (Purpose::Outlined, "outlined"),
    (Purpose::Own, "rsinst"),
    (Purpose::OwnHelper, "helper"),
    (Purpose::Unnamed, "unnamed"),
];

/// A damaged file counts as none, since the binaries may still be there.
pub fn read(folder: &Path) -> Table {
    let bytes = bytes_of(folder, NAME);
    bytes.and_then(|bytes| parse(&bytes)).unwrap_or_default()
}

pub fn bytes_of(folder: &Path, name: &str) -> Option<Vec<u8>> {
    let path = folder.join(name);
    path.is_file().then(|| fs::read(path).ok())?
}

fn parse(bytes: &[u8]) -> Option<Table> {
    let mut format = csv::ReaderBuilder::new();
    let mut reader = format.has_headers(false).flexible(true).from_reader(bytes);
    let mut table = Table::new();
    for row in reader.records() {
        let row = row.ok()?;
        let fields = Vec::from_iter(&row);
        let (place, calls) = fields.split_first_chunk()?;
        let [module, address, function] = place.map(|text| u64::from_str_radix(text, 16).ok());
        let place = Address {
            module: module?,
            address: address?,
            function: function?,
        };
        let (calls, []) = calls.as_chunks() else {
            return None;
        };
        table.insert(place, calls.iter().map(call).collect::<Option<_>>()?);
    }
    Some(table)
}

fn call(fields: &[&str; 8]) -> Option<Call> {
    let &[purpose, name, short, identity, file, line, at_file, at_line] = fields;
    Some(Call {
        purpose: PURPOSES.iter().find(|known| known.1 == purpose)?.0,
        name: name.into(),
        short_name: short.into(),
        identity: identity.into(),
        file: file.into(),
        line: line.parse().ok()?,
        at_file: at_file.into(),
        at_line: at_line.parse().ok()?,
    })
}

fn fields(call: &Call) -> [String; 8] {
    let purpose = PURPOSES.iter().find(|known| known.0 == call.purpose);
    [
        purpose.map_or("", |known| known.1).into(),
        call.name.clone(),
        call.short_name.clone(),
        call.identity.clone(),
        call.file.clone(),
        call.line.to_string(),
        call.at_file.clone(),
        call.at_line.to_string(),
    ]
}

pub fn write(folder: &Path, table: &Table) -> io::Result<()> {
    replace(folder, NAME, |file| {
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(file);
        for (place, calls) in table {
            let numbers = [place.module, place.address, place.function].map(|n| format!("{n:x}"));
            writer.write_record(numbers.into_iter().chain(calls.iter().flat_map(fields)))?;
        }
        writer.flush()
    })
}

/// Other readers see the old file or the new one.
pub fn replace(
    folder: &Path,
    name: &str,
    fill: impl FnOnce(fs::File) -> io::Result<()>,
) -> io::Result<()> {
    let draft = folder.join(format!(".{name}.{}", std::process::id()));
    let file = fs::File::create_new(&draft)?;
    let result = fill(file).and_then(|()| fs::rename(&draft, folder.join(name)));
    if result.is_err() {
        fs::remove_file(&draft)?;
    }
    result
}
