//! `-e PTHREAD_WAIT`.

use super::{built, line_with, path_name};

#[test]
fn waiting_is_counted_and_blamed_on_the_holder() {
    let scratch = built("waiting.c", "gcc -O0");
    assert_eq!(
        scratch.run_undisturbed("rsinst run -e PTHREAD_WAIT ./app"),
        "3000\n"
    );
    let report = scratch.report();
    for (path, visits) in [
        ("main > pthread_create", 3),
        ("main > pthread_join", 3),
        ("work > count > pthread_mutex_lock", 3000),
        ("work > pthread_rwlock_rdlock", 3),
        ("pthread_barrier_wait", 4),
        ("announce > sem_wait", 3),
        ("meet_errors > pthread_cond_timedwait", 1),
    ] {
        assert_eq!(report.path_visits(path), visits, "{path}");
    }

    let holders = report.0["lock_holders"].as_array().unwrap();
    let worst = holders
        .iter()
        .find(|holder| holder["kind"] == "lock")
        .unwrap();
    assert!(path_name(&report, &worst["call_path"]).ends_with("main > hog > pthread_mutex_lock"));
    assert_eq!(
        worst["line"],
        line_with(&scratch, "waiting.c", "the holder")
    );
    let time = |name: &str| report.0["metrics"][name].as_f64().unwrap();
    let blamed = worst["time"].as_f64().unwrap();
    assert!(blamed > time("pthread_lock_api") / 2.0 && blamed <= time("pthread_lock_api"));
    let signaller = holders.iter().find(|holder| {
        path_name(&report, &holder["call_path"]).ends_with("announce > pthread_cond_broadcast")
    });
    assert_eq!(signaller.unwrap()["waits"], 3);
    assert!(time("pthread_conditional") >= signaller.unwrap()["time"].as_f64().unwrap());

    let screen = scratch.run("rsinst report");
    assert!(
        screen.contains("Held a lock that others waited for"),
        "{screen}"
    );
    let mut findings = report.0["findings"].as_array().unwrap().iter();
    assert!(findings.any(|found| found["text"].as_str().unwrap().contains("to blame is hog")));
}

#[test]
fn old_condition_variables_keep_working() {
    let scratch = built("old_condition.c", "gcc");
    scratch.run("./app && rsinst run -e PTHREAD_WAIT ./app");
    assert_eq!(scratch.report().visits("pthread_mutex_lock"), 1);
}
