//! What `-functions=auto` keeps.

use super::*;

fn left_out(text: &str) -> Vec<String> {
    let options = Options {
        functions: Functions::Auto,
        ..options(FREE)
    };
    omitted(&rewrite(text, &options))
}

fn is_kept(body: &str) -> bool {
    left_out(&format!("subroutine f\n{body}\nend")).is_empty()
}

#[test]
fn work_on_data_keeps_a_probe() {
    for body in [
        "do i = 1, n; x = x + i; end do",
        "parameter (n = 1000); do 1 i = 1, n; 1 x = x + i",
        "do while (x > 1); x = x / 2; end do",
        "1 x = x / 2; if (x > 1) goto 1",
        "real a(:); a = 0",
        "real a(n, n); a(:, 1) = 0",
        "real a(n); x = 2 * sum(a)",
        "use fields; u = v",
        "type(grid) g; g%u = g%u + g%v",
        "write (*, *) x",
        "call MPI_Barrier(comm, error)",
        "!$omp barrier",
        "real a(:); a = 0\n!$omp atomic\nx = x + 1",
        "call rhs; call x_solve; call y_solve; call add",
        "!GCC$ attributes noinline :: f",
    ] {
        assert!(is_kept(body), "{body}");
    }
}

#[test]
fn scalar_code_and_small_loops_get_none() {
    for body in [
        &format!("real a(5, 5)\n{}", "a(1, 2) = a(2, 1) * x\n".repeat(400)),
        "integer, parameter :: n = 5; do i = 1, n; do j = 1, 5; x = x + i; end do; end do",
        "real a(3), b(0:2); a = 2 * b; x = dot_product(a, b)",
        "!$omp atomic\nx = x + 1\n!$omp end atomic",
        "character(8) s; s(1:2) = 'ab'",
        "real sum(9); x = sum(i)",
        "use fields; real x; x = v",
        "if (x > 1) goto 1; call g(x); 1 continue",
    ] {
        assert!(!is_kept(body), "{body}");
    }
}

#[test]
fn the_main_program_and_the_way_to_mpi_are_kept() {
    let text =
        "end\nsubroutine a; x = b(); end\nfunction b(); call mpi_init(i); end\nsubroutine c; end";
    assert_eq!(left_out(text), ["c: too small"]);
}
