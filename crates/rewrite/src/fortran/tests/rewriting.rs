//! Where the probes go.

use super::*;
use crate::{Disabled, Effort};

/// The rewritten statements, without the probes' declarations, prefix and arguments.
fn sketch_with(text: &str, options: &Options) -> String {
    let mut result = Vec::new();
    let mut in_interface = false;
    for (_, statement) in numbered_statements(&rewrite(text, options).text, FREE) {
        in_interface |= statement == "interface";
        if !in_interface && !statement.starts_with("integer(8)rsinst") {
            result.push(match statement.split_once("calllink_with_rsinst_f") {
                Some((_, call)) => call[..call.find('(').unwrap()].to_uppercase(),
                None => statement.clone(),
            });
        }
        in_interface &= statement != "endinterface";
    }
    result.join("; ")
}

fn sketch(text: &str) -> String {
    sketch_with(text, &options(FREE))
}

fn sketch_of_directives(text: &str, effort: Effort) -> String {
    let options = Options {
        functions: Functions::None,
        effort,
        ..options(FREE)
    };
    sketch_with(text, &options)
}

#[test]
fn the_entry_follows_statement_functions_only() {
    for (declarations, is_executable) in [
        ("real a", false),
        ("real a(3)", true),
        ("real*8, dimension(3), save :: if, a", true),
        ("common /x/ b, c(2) // a(3)", true),
        ("real a; dimension data(2), a(3)", true),
        ("type t; real a(3); end type", false),
        ("use m", false),
        ("use m; implicit none", true),
        ("use m; implicit none; real a", false),
        ("implicit none; include 'unknown.h'", false),
    ] {
        let result =
            sketch(&format!("subroutine f(i); {declarations}; a(i) = 1; end").replace("; ", "\n"));
        assert_eq!(result.contains("ENTER; a(i)=1"), is_executable, "{result}");
    }
}

#[test]
fn keywords_are_not_reserved() {
    assert_eq!(
        sketch(
            "subroutine end; integer return(1); end = 1; if (end > 0) return(1) = 2; contains = 3; end"
        ),
        "subroutineend; integerreturn(1); ENTER; end=1; if(end>0)return(1)=2; contains=3; EXIT; end"
    );
}

#[test]
fn a_label_on_end_moves_before_contains() {
    assert_eq!(
        sketch("goto 9; contains; pure subroutine g; end subroutine; 9 end"),
        "ENTER; goto9; 9 continue; EXIT; contains; puresubroutineg; endsubroutine; end"
    );
}

#[test]
fn a_hint_stays_with_what_follows() {
    assert_eq!(
        sketch("real x\n!$acc wait\nend"),
        "realx; ENTER; !wait; EXIT; end"
    );
    assert_eq!(
        sketch("!GCC$ attributes x\n!DIR$ ivdep\ndo; end do; end"),
        "!attributesx; ENTER; !ivdep; do; enddo; EXIT; end"
    );
}

#[test]
fn an_entry_that_cannot_be_passed_is_reported() {
    let labels: String = (1..=99_999)
        .map(|label| format!("{label} continue\n"))
        .collect();
    for body in [&labels, "use m\na(i) = 1\n"] {
        let result = rewrite(&format!("subroutine f\n{body}entry g\nend"), &options(FREE));
        assert_eq!(result.shortfalls.len(), 2);
        assert_eq!(omitted(&result)[1], "g: no way around an ENTRY statement");
    }
}

#[test]
fn names_keep_their_spelling_and_hosts() {
    let text = "module Heat; contains; subroutine Step; contains; real(8) function Flux()\n\
                end function; end subroutine; end module";
    let flux = &rewrite(text, &options(FREE)).regions[1];
    assert_eq!(
        (&*flux.short_name, &*flux.name),
        ("flux", "Heat::Step::Flux")
    );
}

#[test]
fn device_code_and_what_it_calls_stay_as_they_are() {
    let text = "!$omp target\ncall a\n!$omp end target\nend\n\
                subroutine a; x = b(1); end\nfunction b(i); end\n\
                subroutine c\n!$omp declare target\nend\n\
                subroutine d\n!$omp declare target(table)\nend";
    let expected = ["a", "b", "c"].map(|name| format!("{name}: may be offloaded"));
    assert_eq!(omitted(&rewrite(text, &options(FREE))), expected);
}

#[test]
fn only_definitions_that_stand_before_the_mpi_library_go_without_a_probe() {
    let text = "subroutine MPI_Barrier(c, e); if (c > 0) call PMPI_Barrier(c, e); end\n\
                subroutine MPI_Wait_f08(r); call PMPI_Wait(r); end\n\
                subroutine MPI_Send; call PMPI_Ssend; end\n\
                module own; contains; subroutine MPI_Test; call PMPI_Test; end subroutine; end";
    let expected =
        ["mpi_barrier", "mpi_wait_f08"].map(|name| format!("{name}: measured as an MPI call"));
    assert_eq!(omitted(&rewrite(text, &options(FREE))), expected);
}

#[test]
fn lower_efforts_change_fewer_directives() {
    let text = "!$omp parallel do default(none)\ndo i = 1, 2; end do\nend";
    let split = |clause| {
        format!(
            "FORK; !parallel{clause}firstprivate(rsinst_team0); BEGIN; !do; doi=1,2; enddo; \
             !enddonowait; ARRIVE; !endparallel; JOIN; end"
        )
    };
    assert_eq!(
        sketch_of_directives(text, Effort::Full),
        split("default(none)")
    );
    assert_eq!(sketch_of_directives(text, Effort::Relaxed), split(""));
    for effort in [Effort::Cautious, Effort::FunctionsOnly] {
        assert_eq!(sketch_of_directives(text, effort), statements(text, FREE));
    }
}

#[test]
fn the_variables_of_a_simd_loop_stay_shared() {
    let text = "!$omp parallel do simd collapse(2) lastprivate(J)\ndo 1 i = 1, 2; do 1 j = 1, 2; 1 continue\nend";
    assert!(sketch(text).contains("!parallelshared(j)shared(i)firstprivate"));
}

#[test]
fn an_atomic_construct_needs_no_end() {
    for (clauses, block) in [
        ("", "x = x + 1"),
        ("capture", "v = x; x = 1"),
        ("compare", "if (x == e) then; x = d; end if"),
        ("compare capture", "v = x; if (x == e) then; x = d; end if"),
        (
            "compare capture",
            "if (x == e) then; x = d; else; v = x; end if",
        ),
    ] {
        let result = sketch(&format!("!$omp atomic {clauses}\n{block}; y = 1; end"));
        assert!(result.ends_with("EXIT; y=1; EXIT; end"), "{result}");
    }
}

#[test]
fn type_starts_a_definition_or_prints() {
    assert_eq!(
        sketch("type t; sequence; end type; type group; end"),
        "typet; sequence; endtype; ENTER; typegroup; EXIT; end"
    );
}

#[test]
fn a_directive_may_be_split_within_a_word() {
    let result = sketch_of_directives("!$omp bar&\n!$omp rier\nend", Effort::Full);
    assert_eq!(result, "ENTER; !barrier; EXIT; end");
}

#[test]
fn sections_may_stand_in_a_block_or_start_with_one() {
    let names = |body: &str| {
        let result = rewrite(
            &format!("!$omp sections\nblock\n{body}\nend"),
            &options(FREE),
        );
        assert_eq!(result.shortfalls, [""; 0]);
        result
            .regions
            .iter()
            .filter(|record| {
                matches!(
                    record.role,
                    rsinst_model::Role::Section | rsinst_model::Role::Sections
                )
            })
            .count()
    };
    assert_eq!(names("!$omp section\nx = 1\nend block"), 1);
    assert_eq!(
        names("end block\n!$omp section\nx = 1\n!$omp end sections"),
        3
    );
}

#[test]
fn an_empty_section_stays_empty() {
    let result = sketch("!$omp sections\nx = 1\n!$omp section\n!$omp end sections\nend");
    assert!(
        result.contains("ENTER; x=1; EXIT; !section; !endsections"),
        "{result}"
    );
}

#[test]
fn a_lock_test_in_a_condition_is_counted_where_it_is_sure_to_run() {
    for (text, expected) in [
        (
            "1 if (.not. T) goto 1",
            "1 continue; ENTER; EXIT; if(.not.T)goto1",
        ),
        (
            "do while (.not. T); end do",
            "ENTER; EXIT; dowhile(.not.T); ENTER; EXIT; enddo",
        ),
        ("do while (T); cycle; end do", "dowhile(T); cycle; enddo"),
        ("if (x .and. T) y = 1", "if(x.and.T)y=1"),
    ] {
        let test = "omp_test_lock(l)";
        let result =
            sketch_of_directives(&format!("{}; end", text.replace('T', test)), Effort::Full);
        assert_eq!(result.replace(test, "T"), format!("{expected}; end"));
    }
}

#[test]
fn a_cancelled_loop_keeps_its_own_barrier() {
    let text = "!$omp do\ndo i = 1, 2\n!$omp cancel do\nend do\nend";
    assert_eq!(
        sketch_of_directives(text, Effort::Full),
        "ENTER; !do; doi=1,2; !canceldo; enddo; EXIT; end"
    );
}

#[test]
fn bounds_are_worked_out_beforehand_where_the_threads_might_disagree() {
    for (clauses, bounds, expected) in [
        ("", "m, size(a)", ""),
        ("default(private)", "m, n + 1", "n+1"),
        (
            "reduction(+: N) schedule(monotonic: dynamic, 2 * n)",
            "1, n",
            "n 2*n",
        ),
        ("", "first, last", "last"),
        ("", "a(1), f(2)", "f(2)"),
        ("schedule(static)", "1, f(2)", ""),
    ] {
        let result = sketch(&format!(
            "parameter (m = 2); integer a(2)\n!$omp parallel do {clauses}\ndo i = {bounds}\nlast = 0; end do; end"
        ));
        let values = result
            .split("; ")
            .filter_map(|text| text.strip_prefix("rsinst_bound")?.split('=').nth(1));
        assert_eq!(values.collect::<Vec<_>>().join(" "), expected, "{result}");
    }
}

#[test]
fn disabled_constructs_are_listed_and_unknown_ones_pass() {
    let text = "!$omp novel\n!$omp barrier\ncall omp_set_lock(l)\n!$omp end novel\nend";
    let options = Options {
        functions: Functions::None,
        disabled: Disabled(vec!["omp".into()]),
        ..options(FREE)
    };
    let result = rewrite(text, &options);
    assert_eq!(result.text, format!("# 1 \"a.f\"\n{text}").as_bytes());
    assert_eq!(
        omitted(&result)[1..],
        ["omp barrier: disabled", "omp_set_lock: disabled"]
    );
}

#[test]
fn an_unmatched_directive_costs_only_its_procedure_the_openmp_probes() {
    let text = "subroutine f\n!$omp critical\nend\nsubroutine g\n!$omp barrier\nend";
    let result = rewrite(text, &options(FREE));
    let names: Vec<_> = result
        .regions
        .iter()
        .map(|record| &record.short_name)
        .collect();
    assert_eq!(names, ["f", "omp critical", "g", "omp barrier"]);
    assert_eq!(
        omitted(&result),
        ["omp critical: the procedure's directives do not match"]
    );
    assert!(result.shortfalls[0].ends_with("line 2"));
}
