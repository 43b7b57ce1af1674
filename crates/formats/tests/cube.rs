//! Reports made by hand: rare variants, damage and absurd sizes; and folded stacks, read by inferno.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use rsinst_formats::{ReadError, cube, export};
use rsinst_model::Profile;

const METRICS: &str = r#"
<metric id="0"><uniq_name>visits</uniq_name><dtype>UINT64</dtype></metric>
<metric id="1" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype></metric>
<metric id="2" type="POSTDERIVED"><uniq_name>ipc</uniq_name><dtype>DOUBLE</dtype>
<cubepl>1 &lt; 2</cubepl></metric>"#;

const CNODES: &str = r#"<cnode id="0" calleeId="0">
<cnode id="1" calleeId="1"><parameter partype="numeric" parkey="n" parvalue="3"/></cnode>
<cnode id="2" calleeId="1" line="9"></cnode></cnode>"#;

/// An anchor with the system tree of the first versions.
fn anchor(metrics: &str, cnodes: &str, threads: usize) -> Vec<u8> {
    let threads = String::from_iter((0..threads).map(|id| format!("<thread Id=\"{id}\"/>")));
    let text = format!(
        "\u{feff}<?xml version=\"1.0\"?>\r\n<cube version=\"4.0\"><metrics>{metrics}</metrics><program>\
         <region id=\"0\"><name># main</name></region><region id=\"1\"><name>a;b 7</name></region>\
         {cnodes}</program><system><machine Id=\"0\"><node Id=\"0\"><process Id=\"0\">{threads}\
         </process></node></machine></system></cube>"
    );
    text.into_bytes()
}

/// A tar archive as Cube writes it: without checksums, and with a zero block after full ones.
fn archive(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, content) in members {
        let mut header = [0; 512];
        header[..name.len()].copy_from_slice(name.as_bytes());
        header[124..135].copy_from_slice(format!("{:011o}", content.len()).as_bytes());
        header[257..262].copy_from_slice(b"ustar");
        bytes.extend(header.iter().chain(content));
        bytes.resize((bytes.len() + 1).next_multiple_of(512), 0);
    }
    bytes
}

fn dense_index() -> Vec<u8> {
    b"CUBEX.INDEX\x01\0\0\0\0\0\x03".into()
}

fn plain(values: &[u8]) -> Vec<u8> {
    [b"CUBEX.DATA", values].concat()
}

fn compressed(rows: &[&[u8]]) -> Vec<u8> {
    let (mut table, mut streams) = (vec![rows.len()], Vec::new());
    for row in rows {
        let mut stream = ZlibEncoder::new(Vec::new(), Compression::fast());
        stream.write_all(row).unwrap();
        let stream = if row.is_empty() {
            Vec::new()
        } else {
            stream.finish().unwrap()
        };
        table.extend([0, streams.len(), stream.len()]);
        streams.extend(stream);
    }
    let table = Vec::from_iter(table.into_iter().flat_map(usize::to_le_bytes));
    [&b"ZCUBEX.DATA"[..], &table, &streams].concat()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut stream = GzEncoder::new(Vec::new(), Compression::default());
    stream.write_all(bytes).unwrap();
    stream.finish().unwrap()
}

fn members() -> Vec<(&'static str, Vec<u8>)> {
    let times = [7.0, 2.0, 1.0].map(f64::to_le_bytes);
    vec![
        ("../../escape", vec![b'x'; 512]),
        (
            "0.index",
            b"CUBEX.INDEX\0\0\0\x01\0\0\x01\0\0\0\x02\0\0\0\0\0\0\0\x02".into(),
        ),
        ("0.data", plain([1, 5].map(u64::to_be_bytes).as_flattened())),
        ("1.index", dense_index()),
        ("1.data", compressed(&times.each_ref().map(|row| &row[..]))),
        ("anchor.xml", anchor(METRICS, CNODES, 1)),
    ]
}

fn read(bytes: &[u8]) -> Result<Profile, ReadError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    cube::read(file.path(), &|_, _| {})
}

fn visits_and_times(profile: &Profile) -> Vec<(u64, f64)> {
    let cells = profile.locations().flat_map(|location| &location.cells);
    cells.map(|cell| (cell.visits, cell.time)).collect()
}

#[test]
fn rare_variants_are_read_and_survive_writing() {
    let profile = read(&gzipped(&archive(&members()))).unwrap();
    assert_eq!(visits_and_times(&profile), [(1, 4.0), (0, 2.0), (5, 1.0)]);
    assert!(profile.metrics[0].name == "ipc" && profile.metrics[0].not_computed);
    let mut written = Vec::new();
    cube::write(&profile, &profile.series(), &mut written).unwrap();
    let again = read(&written).unwrap();
    assert_eq!(visits_and_times(&again), visits_and_times(&profile));
    let parameters = again
        .tree
        .iter()
        .map(|(id, _)| again.region_at(id).parameters.len());
    assert_eq!(parameters.collect::<Vec<_>>(), [0, 1, 0]);
}

#[test]
fn a_tuple_profile_counts_its_own_visits() {
    let metric = r#"<metric id="0"><uniq_name>time</uniq_name><dtype>TAU_ATOMIC</dtype></metric>"#;
    let figures = [0.5, 2.0, 3.5, 5.25].map(f64::to_le_bytes);
    let profile = read(&archive(&[
        ("0.index", dense_index()),
        (
            "0.data",
            plain(&[&3_u32.to_le_bytes(), figures.as_flattened()].concat()),
        ),
        (
            "anchor.xml",
            anchor(metric, r#"<cnode id="0" calleeId="0"/>"#, 1),
        ),
    ]));
    let cell = profile.unwrap().processes[0].threads[0].cells.to_vec()[0];
    assert_eq!(
        (cell.visits, cell.time, cell.min, cell.max),
        (3, 3.5, 0.5, 2.0)
    );
}

#[test]
fn inferno_reads_the_same_total_from_folded_stacks() {
    let (mut folded, mut graph) = (Vec::new(), Vec::new());
    export::folded::write(&read(&archive(&members())).unwrap(), &mut folded).unwrap();
    inferno::flamegraph::from_reader(&mut Default::default(), &*folded, &mut graph).unwrap();
    let graph = String::from_utf8(graph).unwrap();
    assert!(graph.contains("all (7,000,000,000 samples"), "{graph}");
    assert!(
        graph.contains("a,b 7 [n=3] (2,000,000,000 samples"),
        "{graph}"
    );
    assert!(graph.contains("a,b_7 (1,000,000,000 samples"), "{graph}");
}

/// The message for a report in which one member is replaced.
fn refusal(name: &str, content: Vec<u8>) -> String {
    let mut members = members();
    members
        .iter_mut()
        .find(|member| member.0 == name)
        .unwrap()
        .1 = content;
    read(&archive(&members)).unwrap_err().to_string()
}

#[test]
fn damage_and_absurd_sizes_are_refused_with_their_place() {
    let with_cnodes = |cnodes: &str| anchor(METRICS, cnodes, 1);
    let index = |rest: &[u8]| [b"CUBEX.INDEX\x01\0\0\0\0\0\x01", rest].concat();
    #[rustfmt::skip]
    let cases = [
        ("0.index", index(b"\xff\xff\xff\xff"), "0.index: it claims 4294967295 rows"),
        ("0.index", index(b"\x01\0\0\0\x03\0\0\0"), "0.index: it lists row 3"),
        ("0.data", plain(&[0; 9]), "0.data: it has 19 bytes"),
        ("1.data", [&b"ZCUBEX.DATA"[..], &[0xff; 8]].concat(), "1.data: its table"),
        ("1.data", compressed(&[&[0; 99_999][..]; 3]), "does not unpack to 8 bytes"),
        ("anchor.xml", with_cnodes(r#"<cnode id="0" calleeId="7"/>"#), "undefined region 7"),
        ("anchor.xml", with_cnodes(r#"<cnode id="4000000000" calleeId="0"/>"#), "id 4000000000"),
        ("anchor.xml", with_cnodes("<a>&bomb;</a>"), "line 6: unknown entity"),
        ("anchor.xml", with_cnodes(&"<a>".repeat(999)), "100 nested elements"),
        ("anchor.xml", with_cnodes(&r#"<cnode id="0" calleeId="0">"#.repeat(250_001)), "250000 nested"),
        ("anchor.xml", gzipped(&[0; 1 << 20]).repeat(999), "more than 256 MiB"),
    ];
    for (name, content, expected) in cases {
        let message = refusal(name, content);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn many_empty_rows_are_a_bomb_too() {
    let cnodes =
        String::from_iter((0..6000).map(|id| format!("<cnode id=\"{id}\" calleeId=\"0\"/>")));
    let refused = read(&archive(&[
        ("1.index", dense_index()),
        ("1.data", compressed(&[&[][..]; 6000])),
        ("anchor.xml", anchor(METRICS, &cnodes, 6000)),
    ]));
    assert!(
        refused
            .unwrap_err()
            .to_string()
            .contains("more than 256 MiB")
    );
}

#[test]
fn a_cut_report_is_refused() {
    let whole = archive(&members());
    let end = whole.iter().rposition(|&byte| byte != 0).unwrap();
    for length in (0..end).step_by(37) {
        assert!(read(&whole[..length]).is_err(), "{length}");
    }
}

#[test]
fn no_mutation_makes_the_reader_or_a_writer_panic() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = |bound: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let (whole, mut accepted) = (archive(&members()), 0);
    let filled: Vec<_> = (0..whole.len())
        .filter(|&at| whole[at] != 0 && whole[at] != b'x')
        .collect();
    for _ in 0..4000 {
        let mut bytes = whole.clone();
        for _ in 0..=random(3) {
            let any = random(256) as u8;
            let choices = [0, 0xff, 0x7f, b'0' + any % 10, b'<', any];
            bytes[filled[random(filled.len())] + random(2)] = choices[random(choices.len())];
        }
        if let Ok(profile) = read(&bytes) {
            accepted += 1;
            let mut written = Vec::new();
            cube::write(&profile, &profile.series(), &mut written).unwrap();
            assert_eq!(read(&written).unwrap().locations().count(), 1);
            for write in [
                export::csv::write,
                export::folded::write,
                export::pprof::write,
            ] {
                write(&profile, &mut written).unwrap();
            }
        }
    }
    assert!((200..3800).contains(&accepted), "{accepted}");
}

#[test]
fn every_value_of_a_wide_report_reaches_its_own_thread() {
    const THREADS: usize = 4099;
    const PATHS: usize = 70;
    let count = |path: usize, thread: usize| ((path * THREADS + thread) % 1013) as u64;
    let rows =
        (0..PATHS).map(|path| (0..THREADS).flat_map(move |at| count(path, at).to_le_bytes()));
    let rows = Vec::from_iter(rows.map(Vec::from_iter));
    let metrics = r#"<metric id="0"><uniq_name>visits</uniq_name><dtype>UINT64</dtype></metric>
        <metric id="1"><uniq_name>cycles</uniq_name><dtype>UINT64</dtype></metric>"#;
    let cnodes =
        String::from_iter((0..PATHS).map(|id| format!(r#"<cnode id="{id}" calleeId="0"/>"#)));
    let profile = read(&archive(&[
        ("0.index", dense_index()),
        ("0.data", plain(&rows.concat())),
        ("1.index", dense_index()),
        (
            "1.data",
            compressed(&Vec::from_iter(rows.iter().map(Vec::as_slice))),
        ),
        ("anchor.xml", anchor(metrics, &cnodes, THREADS)),
    ]))
    .unwrap();
    assert_eq!(profile.locations().count(), THREADS);
    for (at, thread) in profile.locations().enumerate() {
        let wanted = (0..PATHS).map(|path| (path, count(path, at)));
        let wanted = Vec::from_iter(wanted.filter(|pair| pair.1 > 0));
        let visits = thread
            .cells
            .iter()
            .map(|cell| (cell.path.index(), cell.visits));
        let cycles =
            (thread.values.iter()).map(|value| (value.path.unwrap().index(), value.amount as u64));
        assert_eq!(Vec::from_iter(visits), wanted);
        assert_eq!(Vec::from_iter(cycles), wanted);
    }
}
