use std::path::Path;
use std::{env, fs};

use super::kinds::TRAITS;
use super::*;
use crate::{Region, escape_field};

/// Checks that the text between two marks in a file of the repository is up to date, or updates it.
fn keep_current(file: &str, [opening, closing]: [&str; 2], wanted: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(file);
    let text = fs::read_to_string(&path).unwrap();
    let start = text.find(opening).expect(opening) + opening.len();
    let end = start + text[start..].find(closing).expect(closing);
    if text[start..end] != *wanted {
        assert!(
            env::var_os("UPDATE_TABLES").is_some(),
            "{file} is stale; run `UPDATE_TABLES=1 cargo test --lib vocabulary`"
        );
        fs::write(path, [&text[..start], wanted, &text[end..]].concat()).unwrap();
    }
}

fn keep_table_current(file: &str, name: &str, headings: [&str; 3], rows: Vec<[String; 3]>) {
    let rows = rows.iter().map(|row| format!("| {} |\n", row.join(" | ")));
    let head = format!("| {} |\n|---|---|---|\n", headings.join(" | "));
    let opening = format!("<!-- generated: {name} -->\n");
    let table = head + &String::from_iter(rows);
    keep_current(file, [&opening, "\n<!-- end -->"], &table);
}

#[test]
fn the_runtime_has_the_table_of_kinds() {
    let settings = |row: &Traits| {
        let when = if row.adapt == "timed" {
            "always"
        } else {
            "may_be"
        };
        let text = format!("{when}_{}, NODE_{}", row.adapt, row.node);
        format!("{text}, FILTER_{:?}", row.filtering).to_uppercase()
    };
    let mut lines = format!("KIND(\"\", {})\n", settings(&TRAITS[0]));
    for rows in TRAITS[1..].chunk_by(|a, b| a.kind == b.kind) {
        let (kind, usual) = (
            escape_field(rows[0].kind.unwrap().name()),
            settings(&rows[0]),
        );
        if usual != settings(&TRAITS[0]) {
            lines += &format!("KIND(\"{kind}|\", {usual})\n");
        }
        for row in rows.iter().filter(|row| settings(row) != usual) {
            for role in row.roles.iter().map(|role| escape_field(role.name())) {
                lines += &format!("KIND(\"{kind}|{role}|\", {})\n", settings(row));
            }
        }
    }
    let marks = ["*/\n", "#undef"];
    keep_current("runtime-c/src/core/kinds.def", marks, &lines);
}

#[test]
fn the_specification_has_the_table_of_kinds() {
    let alike = TRAITS[1..].chunk_by(|a, b| (a.kind, a.short_name) == (b.kind, b.short_name));
    let rows = alike.map(|rows| {
        let roles = rows.iter().flat_map(|row| row.roles);
        let roles = Vec::from_iter(roles.map(|role| format!("`{role}`"))).join(", ");
        let kind = format!("`{}`", rows[0].kind.unwrap());
        [kind, roles, rows[0].short_name.into()]
    });
    let headings = ["Kind", "Roles", "Short name"];
    keep_table_current("spec/probes.md", "kinds.txt", headings, rows.collect());
}

#[test]
fn the_manual_has_the_table_of_metrics() {
    let section = |metric: StandardMetric| match metric.formula() {
        Formula::Traced => "traced",
        _ if metric.is_within(StandardMetric::Time) => "time",
        _ => "others",
    };
    for name in ["time", "traced", "others"] {
        let metrics = StandardMetric::ALL.iter().filter(|&&m| section(m) == name);
        let rows = metrics.map(|metric| {
            let parent = metric.parent().map(|parent| format!("`{}`", parent.name()));
            let meaning = match metric.holds() {
                "" => metric.title().into(),
                holds => format!("{}: {holds}", metric.title()),
            };
            [
                format!("`{}`", metric.name()),
                parent.unwrap_or_default(),
                meaning,
            ]
        });
        let (name, headings) = (
            format!("metrics.txt, {name}"),
            ["Metric", "Part of", "Meaning"],
        );
        keep_table_current("docs/metrics.md", &name, headings, rows.collect());
    }
}

#[test]
fn the_runtime_has_the_table_of_settings() {
    let (mut names, mut choices, mut rows) = (String::new(), String::new(), String::new());
    for setting in Setting::ALL {
        let (name, values) = (&setting.name()["RSINST_".len()..], setting.row().values);
        names += &format!("    SETTING_{name},\n");
        if values.len() > 1 {
            let items = Vec::from_iter(values.iter().map(|value| format!("{name}_{value}")));
            let (tag, items) = (name.to_lowercase(), items.join(", ").to_uppercase());
            choices += &format!("enum {tag}_setting {{ {items} }};\n");
        }
        let values = match values {
            [] => "\"\"".into(),
            ["switch"] => "SWITCH".into(),
            _ => format!("\"{}\"", values.join("\", \"")),
        };
        let other = setting.other_names().join("\", \"");
        rows += &format!(
            "    {{{{{:?}, \"{other}\"}}, {{{values}}}}},\n",
            setting.name()
        );
    }
    let opening = "/* generated: settings.txt */\n";
    let header = format!("enum setting {{\n{names}}};\n\n{choices}");
    keep_current(
        "runtime-c/include/rsinst_settings.h",
        [opening, "/* end */"],
        &header,
    );
    keep_current(
        "runtime-c/src/core/settings.c",
        [opening, "    /* end */"],
        &rows,
    );
}

#[test]
fn the_manual_has_the_table_of_settings() {
    for usage in ["common", "rare", "internal"] {
        let settings = Setting::ALL.iter().filter(|s| s.row().usage == usage);
        let rows = settings.map(|setting| {
            let other = setting
                .other_names()
                .iter()
                .map(|name| format!(", or else `{name}`"));
            let values = match setting.row().values {
                [] => String::new(),
                ["switch"] => "`1`, `0`".into(),
                [usual, others @ ..] => format!("`{usual}` (default), `{}`", others.join("`, `")),
            };
            let names = format!("`{}`{}", setting.name(), String::from_iter(other));
            [names, values, setting.row().meaning.into()]
        });
        let (name, headings) = (
            format!("settings.txt, {usage}"),
            ["Variable", "Values", "Meaning"],
        );
        keep_table_current("docs/variables.md", &name, headings, rows.collect());
    }
}

#[test]
fn metrics_follow_their_parents_and_regions_feed_time_metrics() {
    for &metric in StandardMetric::ALL {
        let fits = |parent: StandardMetric| parent < metric && parent.unit() == metric.unit();
        assert!(metric.parent().is_none_or(fits), "{metric:?}");
    }
    for row in TRAITS {
        assert!(matches!(row.time.formula(), Formula::Time(..)), "{row:?}");
    }
}

#[test]
fn foreign_kinds_and_roles_survive_and_count_as_computation() {
    let (kind, role) = (Kind::from("gaspi"), Role::from("thread wait"));
    assert_eq!((kind.name(), role.name()), ("gaspi", "thread wait"));
    assert_eq!(Kind::of_paradigm("gaspi"), kind);
    assert_eq!(Kind::of_paradigm("libwrap:fftw"), Kind::Library);
    assert_eq!(kind.traits(Role::Wrapper).time, StandardMetric::Comp);
    assert_eq!(Kind::Mpi.traits(role).time, StandardMetric::Mpi);
}

#[test]
fn regions_find_their_metric() {
    for case in [
        "mpi|function|MPI_Init_thread|mpi_init_exit",
        "mpi|function|MPI_Waitall|mpi_point2point",
        "mpi|function|MPI_Comm_rank|mpi_mgmt_comm",
        "mpi|function|MPI_Type_commit|mpi",
        "mpi|all2all|MPI_Allreduce|mpi_collective",
        "mpi|barrier|MPI_Barrier|mpi_sync_collective",
        "mpi|atomic|MPI_Accumulate|mpi_rma_communication",
        "mpi|function|MPI_Win_lock_all|mpi_rma_sync_passive",
        "mpi|file io|MPI_File_write_at|mpi_io_individual",
        "mpi|file io|MPI_File_iread_all|mpi_io_collective",
        "mpi|file io|MPI_File_write_ordered_end|mpi_io_collective",
        "mpi|file io metadata|MPI_File_open|mpi_mgmt_file",
        "omp|atomic|omp atomic|omp_critical",
        "omp|critical sblock|omp critical body|comp",
        "omp|task|omp task|comp",
        "omp|taskgroup|omp taskgroup|omp_taskwait",
        "omp|wrapper|omp_set_nest_lock|omp_lock_api",
        "pthread|condition|sem_wait|pthread_conditional",
        "pthread|create|pthread_create|pthread_management",
        "cuda|wrapper|cudaMemcpy|accelerator_time",
        "cuda|kernel|saxpy|comp",
        "measurement|artificial|TRACE BUFFER FLUSH|overhead",
        "function|function|MPI_Wait_for_it|comp",
    ] {
        let fields = Vec::from_iter(case.split('|'));
        let region = Region {
            kind: fields[0].into(),
            role: fields[1].into(),
            short_name: fields[2].into(),
            ..Region::default()
        };
        assert_eq!(region.time_metric().name(), fields[3], "{case}");
    }
}
