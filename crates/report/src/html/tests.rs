//! The page's data for made-up runs. `tests/browser` checks what a browser makes of real ones.

use rsinst_analysis::Summary;
use rsinst_model::{
    Cell, Location, Metric, MetricId, PathId, Process, Profile, Region, RegionId, Traffic, Value,
};
use serde_json::{Value as Json, json};

use super::{PageOptions, write_html};

fn region(kind: &str, role: &str, name: &str) -> Region {
    Region {
        kind: kind.into(),
        role: role.into(),
        name: name.into(),
        short_name: name.into(),
        ..Region::default()
    }
}

/// A profile in which each region calls the next.
fn chain(regions: Vec<Region>) -> Profile {
    let mut profile = Profile::default();
    (0..regions.len()).fold(None, |parent, index| {
        Some(profile.tree.child(parent, RegionId::new(index)))
    });
    profile.regions = regions;
    profile
}

fn thread(times: impl IntoIterator<Item = (usize, f64)>) -> Location {
    let cell = |(path, time)| Cell::new(PathId::new(path), 3, time);
    Location {
        cells: times.into_iter().map(cell).collect(),
        ..Location::default()
    }
}

fn add_rank(profile: &mut Profile, threads: Vec<Location>) {
    profile.processes.push(Process {
        rank: Some(profile.processes.len() as u32),
        threads,
        ..Process::default()
    });
}

fn page(profile: &Profile) -> (String, Json) {
    let mut bytes = Vec::new();
    write_html(
        &Summary::of(profile),
        PageOptions {
            source: true,
            traced: None,
        },
        &mut bytes,
    )
    .unwrap();
    let html = String::from_utf8(bytes).unwrap();
    let (_, rest) = html.split_once(r#"id="data">"#).unwrap();
    let data = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    (html, data)
}

fn list(json: &Json) -> &[Json] {
    json.as_array().unwrap()
}

#[track_caller]
fn assert_values_add_up(data: &Json, grid: &str) {
    for metric in list(&data["metrics"]) {
        let parts = list(&metric["parts"]).iter();
        let series = parts.map(|part| &data[grid]["series"][part.as_u64().unwrap() as usize]);
        let values = series.flat_map(|series| list(&series["values"]));
        let sum: f64 = values.map(|value| value.as_f64().unwrap()).sum();
        let total = metric["total"].as_f64().unwrap();
        assert!((sum - total).abs() <= 1e-6 * total, "{metric}: {sum}");
    }
}

#[test]
fn the_values_of_every_metric_add_up_to_its_total() {
    let mut profile = chain(vec![
        region("function", "function", "main"),
        region("omp", "parallel", "omp parallel"),
        region("mpi", "point2point", "MPI_Send"),
        region("mpi", "all2all", "MPI_Allreduce"),
        region("mpi", "file io", "MPI_File_write"),
    ]);
    profile.metrics.push(Metric {
        name: "bytes_sent".into(),
        ..Metric::default()
    });
    for scale in [1.0, 2.5] {
        let mut master = thread((0..5).map(|path| (path, scale * (path + 1) as f64)));
        master.values.extend((2..5).map(|path| Value {
            path: Some(PathId::new(path)),
            metric: MetricId::new(0),
            amount: 100.0 * path as f64,
        }));
        // Two workers that held the same seat, one after the other.
        let worker = Location {
            master: Some(0),
            omp_thread: Some(1),
            ..thread([(1, 0.25)])
        };
        add_rank(&mut profile, vec![master, worker.clone(), worker]);
    }
    let (_, data) = page(&profile);
    let names: Vec<_> = list(&data["metrics"]).iter().map(|m| &m["name"]).collect();
    for name in [
        "omp_limited_parallelism",
        "bytes_other",
        "mpi_file_iops",
        "imbalance_above",
    ] {
        assert!(names.contains(&&json!(name)), "{name}");
    }
    assert_values_add_up(&data, "byPath");
    assert_eq!(data["byPath"]["blocks"][1]["columns"], json!([1, 1]));
    assert!(data["wholeRun"].is_null());
}

/// Each rank takes a sixteenth of the paths, to spare memory. The page is as large as if all took
/// all, because it adds up at least sixteen neighbours, which the test checks.
#[test]
fn ten_thousand_processes_of_a_thousand_paths_fit_in_20_mb() {
    let names = (0..1000).map(|index| format!("function_{index}"));
    let mut profile = chain(names.map(|n| region("function", "function", &n)).collect());
    for rank in 0..10_000 {
        let time = |path: usize| 1e-5 / (1.1 + ((rank * 31 + path * 17) % 997) as f64);
        let times = (rank % 16..1000).step_by(16).map(|path| (path, time(path)));
        add_rank(&mut profile, vec![thread(times)]);
        let traffic = (1..=20).map(|step| Traffic {
            to: Some(((rank + step * 499) % 10_000) as u32),
            messages: 1000,
            bytes: 1_000_000 + rank as u64,
        });
        profile.processes[rank].traffic.extend(traffic);
    }
    let (html, data) = page(&profile);
    assert!(html.len() < 20_000_000, "{} bytes", html.len());
    assert_values_add_up(&data, "byPath");
    assert_values_add_up(&data, "wholeRun");
    assert_eq!(data["byPath"]["processesPerBlock"], 64);
    let series = list(&data["byPath"]["series"]).iter();
    let values: usize = series.map(|series| list(&series["values"]).len()).sum();
    // Time, visits and work above the mean, for each path of each block.
    assert_eq!(values, 3 * 1000 * 10_000_usize.div_ceil(64));
    assert_eq!(list(&data["wholeRun"]["blocks"]).len(), 10_000);
    let cells = list(&data["matrix"]["cells"]).iter();
    let messages: u64 = cells.map(|cell| cell[2].as_u64().unwrap()).sum();
    assert_eq!(messages, 10_000 * 20 * 1000);
    assert_eq!(list(&data["matrix"]["heaviest"]).last().unwrap()[0], 9999);
}

#[test]
fn a_name_cannot_end_the_data() {
    let name = "</script><!--<script></script><style></style>";
    let mut profile = chain(vec![region("user", "user", name)]);
    add_rank(&mut profile, vec![thread([(0, 1.0)])]);
    let (html, data) = page(&profile);
    assert_eq!(data["regions"][1]["name"], name);
    assert_eq!(html.matches("</script").count(), 2);
    assert!(!html.contains("<!--"));
}

#[test]
fn only_the_lines_around_regions_in_source_files_are_embedded() {
    let folder = tempfile::tempdir().unwrap();
    let text: String = (1..=100).map(|line| format!("line {line}\r\n")).collect();
    let files = ["a.F90", "key.pem", "link.c", "gone.c"];
    for file in &files[..2] {
        std::fs::write(folder.path().join(file), format!("\u{feff}{text}")).unwrap();
    }
    std::os::unix::fs::symlink("key.pem", folder.path().join("link.c")).unwrap();
    let regions = files.map(|file| Region {
        file: file.into(),
        line: 2,
        end_line: 3,
        ..region("function", "function", "f")
    });
    let mut profile = chain(regions.into());
    add_rank(&mut profile, vec![thread([(3, 1.0)])]);
    profile.processes[0].directory = folder.path().to_str().unwrap().into();
    profile.processes[0].start_time = 1;

    let sources = &page(&profile).1["sources"];
    let expected = (1..=7).map(|line| (line.to_string(), format!("line {line}")));
    assert_eq!(sources["a.F90"]["lines"], Json::from_iter(expected));
    let notes = ["changed since", "not a C", "not a C", "not found"];
    for (file, note) in files.iter().zip(notes) {
        assert!(sources[file]["note"].as_str().unwrap().contains(note));
        assert_eq!(sources[file]["lines"] == json!({}), *file != "a.F90");
    }
}

#[test]
fn an_empty_run_has_a_page() {
    let (_, data) = page(&Profile::default());
    assert_eq!(data["paths"]["parents"], json!([0]));
}
