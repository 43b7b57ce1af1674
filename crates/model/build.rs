//! Turns the tables of kinds, metrics and settings in `spec/` into the Rust that `src/vocabulary/` includes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs, io};

/// The cells of a row, by the headings of their columns.
type Row<'a> = BTreeMap<&'a str, &'a str>;

fn main() -> io::Result<()> {
    let out = env::var_os("OUT_DIR").expect("cargo sets this for build scripts");
    for (table, translate) in [
        ("kinds", kinds as fn(&[Row]) -> String),
        ("metrics", metrics),
        ("settings", settings),
    ] {
        let path = format!("../../spec/{table}.txt");
        println!("cargo::rerun-if-changed={path}");
        let code = translate(&rows(&fs::read_to_string(path)?));
        fs::write(Path::new(&out).join(format!("{table}.rs")), code)?;
    }
    Ok(())
}

fn rows(text: &str) -> Vec<Row<'_>> {
    let lines = text.lines();
    let mut lines = lines.filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let headings = Vec::from_iter(lines.next().expect("a table has headings").split('|'));
    let rows = lines.map(|line| {
        let count = line.split('|').count();
        assert_eq!(count, headings.len(), "the number of cells in: {line}");
        let cells = headings.iter().zip(line.split('|'));
        cells
            .map(|(head, cell)| (head.trim(), cell.trim()))
            .collect()
    });
    rows.collect()
}

/// `ImplicitBarrier` for `implicit barrier`.
fn variant(name: &str) -> String {
    let words = name.split([' ', '_']);
    words.map(|w| w[..1].to_uppercase() + &w[1..]).collect()
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|w| !w.is_empty())
}

/// A slice of the variants of an enum.
fn slice(of: &str, list: &str) -> String {
    let variants = items(list).map(|name| format!("{of}::{},", variant(name)));
    format!("&[{}]", String::from_iter(variants))
}

/// The call of a macro that defines an enum with these names.
fn names<'a>(head: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let pairs = names
        .into_iter()
        .map(|n| format!("{} = {n:?},", variant(n)));
    format!("{head} {} }}\n", String::from_iter(pairs))
}

fn kind(name: &str) -> String {
    match name {
        "*" => "None".into(),
        _ => format!("Some(Kind::{})", variant(name)),
    }
}

fn kinds(rows: &[Row]) -> String {
    let (mut table, mut by_role, mut by_kind) = (String::new(), String::new(), String::new());
    let mut first = &rows[0];
    for (at, row) in rows.iter().enumerate() {
        if row["kind"].is_empty() {
            for role in items(row["roles"]).map(variant) {
                by_role += &format!(
                    "(Kind::{}, Role::{role}) => {at},\n",
                    variant(first["kind"])
                );
            }
        } else if at > 0 {
            first = row;
            by_kind += &format!("(Kind::{}, _) => {at},\n", variant(row["kind"]));
        }
        let cell = |column: &str| {
            let mut cells = [row, first, &rows[0]].into_iter().map(|row| row[column]);
            cells.find(|cell| !cell.is_empty())
        };
        let text = |column| cell(column).unwrap_or_default();
        let word = |column| variant(text(column));
        table += &format!(
            "Traits {{ kind: {}, roles: {}, origin: Origin::{}, time: StandardMetric::{}, \
             filtering: Filtering::{}, frames: FramesBelow::{}, paradigm: {:?}, score_group: {:?}, \
             tau_group: {:?}, adapt: {:?}, node: {:?}, short_name: {:?} }},\n",
            kind(text("kind")),
            slice("Role", row["roles"]),
            word("origin"),
            word("time"),
            word("filter"),
            word("frames"),
            cell("paradigm"),
            cell("score"),
            text("tau"),
            text("adapt"),
            text("node"),
            text("short name"),
        );
    }
    let kinds = rows[1..].iter().flat_map(|row| items(row["kind"]));
    let roles = BTreeSet::from_iter(rows.iter().flat_map(|row| items(row["roles"])));
    format!(
        "{}{}pub(super) static TRAITS: &[Traits] = &[\n{table}];\n\
         fn row_of(kind: Kind, role: Role) -> usize {{ match (kind, role) {{\n\
         {by_role}{by_kind}_ => 0 }} }}\n",
        names("open_enum! { #[doc = \"What a region is.\"] Kind:", kinds),
        names("open_enum! { #[doc = \"What a region does.\"] Role:", roles),
    )
}

fn formula(text: &str) -> String {
    let scoped = |word, scope| {
        let (head, list) = text.split_once(word)?;
        Some((head, format!("{scope}({})", slice("StandardMetric", list))))
    };
    let scope = scoped(" in ", "Inside").or(scoped(" outside ", "Outside"));
    let (head, scope) = scope.unwrap_or((text, "All".into()));
    if let Some((of, patterns)) = text
        .strip_prefix("time of ")
        .and_then(|t| t.split_once(':'))
    {
        format!("Time({}, &{:?})", kind(of), Vec::from_iter(items(patterns)))
    } else if let Some(list) = head.strip_prefix("sum of ") {
        format!("Sum({}, Scope::{scope})", slice("StandardMetric", list))
    } else {
        match head {
            "time" => "Time(None, &[])".into(),
            "visits" => format!("Visits(Scope::{scope})"),
            "recorded" => "Recorded(Aggregation::Sum)".into(),
            "recorded maximum" => "Recorded(Aggregation::Maximum)".into(),
            _ => variant(text),
        }
    }
}

fn metrics(rows: &[Row]) -> String {
    let entries = rows.iter().map(|row| {
        let parent = items(row["parent"]).next().map(variant);
        format!(
            "Row {{ parent: {}, title: {:?}, unit: {:?}, formula: Formula::{}, holds: {:?} }},\n",
            parent.map_or("None".into(), |name| format!(
                "Some(StandardMetric::{name})"
            )),
            row["title"],
            row["unit"],
            formula(row["formula"]),
            row["holds"],
        )
    });
    let all = names("standard_metrics! {", rows.iter().map(|row| row["name"]));
    format!(
        "{all}static ROWS: &[Row] = &[\n{}];\n",
        String::from_iter(entries)
    )
}

fn settings(rows: &[Row]) -> String {
    let entries = rows.iter().map(|row| {
        format!(
            "{} = Row {{ name: \"RSINST_{}\", other_names: &{:?}, values: &{:?}, usage: {:?}, meaning: {:?} }},\n",
            variant(&row["name"].to_lowercase()),
            row["name"],
            Vec::from_iter(items(row["also"])),
            Vec::from_iter(items(row["values"])),
            row["use"],
            row["meaning"],
        )
    });
    format!("settings! {{\n{}}}\n", String::from_iter(entries))
}
