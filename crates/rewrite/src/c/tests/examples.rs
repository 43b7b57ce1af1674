//! Single texts, each with what must become of it.

use rsinst_model::Record;

use super::*;
use crate::{Effort, selection};

/// Each region as `name` or `name: reason`.
fn regions(text: &str, options: &Options) -> Vec<String> {
    let describe = |region: Record| match &*region.omitted {
        "" => region.name,
        reason => format!("{}: {reason}", region.name),
    };
    attempt(text, options)
        .unwrap()
        .regions
        .into_iter()
        .map(describe)
        .collect()
}

fn pragmas(text: &str, options: &Options) -> Vec<String> {
    let text = String::from_utf8(attempt(text, options).unwrap().text).unwrap();
    let directives = text
        .lines()
        .filter_map(|line| line.strip_prefix("#pragma omp "));
    directives
        .map(|line| line.split(" firstprivate(rsinst").next().unwrap().into())
        .collect()
}

#[test]
fn a_destructor_may_be_spelt_with_compl() {
    let text =
        "struct A { compl A() {} }; B::compl B() {} int operator compl(A) { return compl 1; }";
    let names = regions(text, &options(Language::Cxx));
    assert_eq!(names, ["A::~A()", "B::~B()", "operator~(A)"]);
    assert_eq!(
        regions("int compl(void) {}", &options(Language::C)),
        ["compl"]
    );
}

#[test]
fn only_one_object_in_two_guises_counts_as_aliasing() {
    for (call, expected) in [
        ("f(&u.a, &u.b)", true),
        ("f(p->list, &p->a)", true),
        ("f(&x, (float *)&x)", true),
        ("f((float *)&global, 0)", true),
        ("f(u.a, u.b)", false),
        ("f(&u.a, &v.b)", false),
        ("f(&s.x, &s.y)", false),
        ("f(p, p)", false),
        ("f(p, (long *)p->name)", false),
        ("f(&x, (char *)&x)", false),
        ("elsewhere(&u.a, &u.b)", false),
    ] {
        let text = format!(
            "union U {{ int a; float b; short list[2]; }}; \
             void f(int *i, float *r) {{ global++; }} void g(void) {{ {call}; }}"
        );
        let rewritten = attempt(text, &options(Language::C)).unwrap();
        assert_eq!(rewritten.relies_on_aliasing, expected, "{call}");
    }
}

#[test]
fn names_read_as_in_the_source() {
    for (text, name) in [
        (
            "namespace heat { void relax(double *__restrict u, int n = f(1, 2)) {} }",
            "heat::relax(double*, int)",
        ),
        (
            "struct A { auto get(void) const -> int { return 1; } };",
            "A::get() const",
        ),
        (
            "namespace n { class A { friend void swap(A &, A &) {} }; }",
            "n::swap(A&, A&)",
        ),
        ("template <class T> A<T>::~A() {}", "A<T>::~A()"),
        (
            "void sort(bool (*less)(int a, int b), int (&v)[3], ...) {}",
            "sort(bool(*)(int a, int b), int(&)[3], ...)",
        ),
        ("A::A(B b) : c(std::move(b), tag{}), d{1} {}", "A::A(B)"),
        (
            "template <class T> requires requires(T t) { f(t); } void g(T) {}",
            "g(T)",
        ),
        (
            "template <class T> void g(T) requires (sizeof(T) > 1) {}",
            "g(T)",
        ),
        ("void gr\\u00f6\\U000000dfe() {}", "größe()"),
    ] {
        assert_eq!(regions(text, &options(Language::Cxx)), [name]);
    }
}

#[test]
fn other_braces_are_not_functions() {
    for (language, text) in [
        (
            Language::C,
            "struct s { int (*f)(void); } v = { 0 }; int *p = (int[]){ 1 };",
        ),
        (
            Language::C,
            "int f(int); struct __attribute__((aligned(8))) s { int a; };",
        ),
        (
            Language::Cxx,
            "template <class T> requires ok<T> && requires(T t) { f(t); } struct S : B<f(1)> {};",
        ),
        (
            Language::Cxx,
            "template <class T> concept C = requires(T t) { { f(t) } -> D; };",
        ),
        (
            Language::Cxx,
            "A a(f(1), B{2}); int *p = new int[2]{1, 2}; decltype(f()) v{3};",
        ),
    ] {
        let rewritten = attempt(text, &options(language)).unwrap();
        assert_eq!((rewritten.regions, rewritten.text), (vec![], text.into()));
    }
}

#[test]
fn system_headers_are_left_alone_but_not_their_macros() {
    let text = "# 1 \"a.c\"\n# 1 \"/sys/s.h\" 1 3\nint theirs(void) { return '{'; }\n# 2 \"a.c\" 2\n\
                # 7 \"a.c\" 3 4\nint ours(void)\n# 7 \"a.c\"\n{\n}\n";
    let found = attempt(text, &options(Language::C)).unwrap().regions;
    let places: Vec<_> = found
        .iter()
        .map(|r| (&*r.name, &*r.file, r.line, r.end_line))
        .collect();
    assert_eq!(places, [("ours", "a.c", 7, 8)]);
}

#[test]
fn line_ends_and_encodings_make_no_difference() {
    let clean = "int f(void) {\n#pragma omp barrier\n\treturn 'e';\n}\n";
    let saved = b"\xef\xbb\xbfint f(void) {\r\n#pragma omp barrier\r\n\treturn '\xe9';\r\n}\r\n";
    let options = options(Language::C);
    let rewritten = attempt(saved, &options).unwrap();
    assert_eq!(rewritten.regions, attempt(clean, &options).unwrap().regions);
    assert!(rewritten.text.starts_with(b"\xef\xbb\xbf") && rewritten.text.contains(&0xe9));
}

#[test]
fn each_effort_changes_less() {
    let text = "void f(void) {\n#pragma omp parallel for default(none)\nfor (;;);\n#pragma omp single\n;\n}";
    let at = |effort| Options {
        effort,
        ..options(Language::C)
    };
    assert_eq!(
        pragmas(text, &at(Effort::Full)),
        [
            "parallel default(none)",
            "for nowait",
            "single nowait",
            "barrier"
        ]
    );
    assert_eq!(pragmas(text, &at(Effort::Relaxed))[0], "parallel");
    assert_eq!(
        pragmas(text, &at(Effort::Cautious)),
        ["parallel for default(none)", "single"]
    );
    let shortfalls = |effort| attempt(text, &at(effort)).unwrap().shortfalls.len();
    assert_eq!(
        [Effort::Relaxed, Effort::Cautious, Effort::FunctionsOnly].map(shortfalls),
        [0, 1, 2]
    );
}

#[test]
fn disabled_constructs_are_listed_and_untouched() {
    let text = "void f(void) {\n#pragma omp atomic\nx++; omp_set_lock(&l);\n}";
    let mut options = Options {
        functions: Functions::None,
        ..options(Language::C)
    };
    options.disabled.add("sync").unwrap();
    assert_eq!(
        regions(text, &options),
        [
            "f: -functions=none",
            "omp atomic: disabled",
            "omp_set_lock: disabled"
        ]
    );
    assert_eq!(attempt(text, &options).unwrap().text, text.as_bytes());
}

#[test]
fn only_definitions_that_stand_before_the_mpi_library_go_without_a_probe() {
    let text = r#"
        static int pass() { return PMPI_Barrier(); }
        extern "C" int MPI_Barrier() { return pass(); }
        namespace own { int MPI_Barrier() { return PMPI_Barrier(); } }
        static int MPI_Wait() { return PMPI_Wait(); }
        int MPI_Send() { return PMPI_Ssend(); }"#;
    assert_eq!(
        regions(text, &options(Language::Cxx)),
        [
            "pass()",
            "MPI_Barrier(): measured as an MPI call",
            "own::MPI_Barrier()",
            "MPI_Wait()",
            "MPI_Send()"
        ]
    );
}

#[test]
fn auto_keeps_what_can_take_time() {
    let text = "
        int add(int a) { do { a++; } while (0); return a; }
        void cross(double *v) { for (int i = 0; i < 3; i++) v[i] = 0; }
        void scale(double *v, int n) { for (int i = 0; i < n; i++) v[i] *= 2; }
        void step(double *v) { scale(v, 9); }
        void aside(double *v) { scale(v, 9); }
        void wait(void) { MPI_Barrier(0); }
        void meet(void) { wait(); }
        static int slow(void) __attribute__((noinline));
        static int slow(void) { return 1; }
        int main(void) { step(0); }";
    assert_eq!(
        regions(text, &Options::new(Language::C)),
        [
            "add: too small",
            "cross: too small",
            "scale",
            "step",
            "aside: too small",
            "wait",
            "meet",
            "slow",
            "main"
        ]
    );
}

#[test]
fn auto_takes_a_search_for_a_small_loop() {
    let is_kept = |body: &str| {
        let text = format!("void f(void) {{ {body} }}");
        regions(&text, &Options::new(Language::C)) == ["f"]
    };
    for body in [
        "while (lo < hi) { m = (lo + hi) / 2; if (a[m] < x) lo = m + 1; else hi = m; }",
        "while (hi - lo > 1) { m = (lo + hi) >> 1; if (a[m] < x) lo = m; else hi = m; }",
        "for (;;) { if (n->key == key) return; n += n->next; }",
        "do { if (n->key == key) break; } while ((n = n->next));",
    ] {
        assert!(!is_kept(body), "{body}");
    }
    for body in [
        "while (t < end) t += dt;",
        "while (t < end) { if (t + dt > end) dt = dt / 2; t += dt; }",
        "while (i < n) { if (a[i] > 0) s = s + a[i]; i = i + 1; }",
        "while (i < n) { if (a[i] > x) break; i += stride; }",
        "while (p) { if (p->mass > 0) s += p->mass; p = p->next; }",
        "while (n--) if (a[n] > x) x = a[n];",
        "while (i < n) { if (a[i] > x) x = a[i]; i += 2; }",
        "for (i = 0; i < n; i += step) if (a[i] > x) x = a[i];",
        "for (;;) { if (iterate()) return; }",
        "do { if (p) while (q) q = q->next; } while (p);",
        &format!(
            "while (x > 1) {{ if (y) x = x / 2; {} }}",
            "x *= y;".repeat(20)
        ),
    ] {
        assert!(is_kept(body), "{body}");
    }
}

#[test]
fn auto_probes_an_atomic_and_not_the_small_functions_around_it() {
    let text = "
        void add(int *n) {
            #pragma omp atomic
            ++*n;
        }
        void tally(int *n) { add(n); }
        void meet(void) {
            #pragma omp barrier
        }";
    let options = Options {
        functions: Functions::Auto,
        ..options(Language::C)
    };
    assert_eq!(
        regions(text, &options),
        [
            "add: too small",
            "tally: too small",
            "meet",
            "omp atomic",
            "omp barrier"
        ]
    );
}

#[test]
fn auto_follows_objects_and_named_constants() {
    let text = "
        const int corners = 8;
        struct Sweep { void operator()(int n) { MPI_Barrier(0); } };
        void run() { Sweep sweep; sweep(1); }
        void clear(int *v) { for (int i = 0; i < corners; i++) v[i] = 0; }
        void fill(int *v, int corners) { for (int i = 0; i < corners; i++) v[i] = 1; }
        void order(V &v) { std::sort(v.begin(), v.end()); }";
    assert_eq!(
        regions(text, &Options::new(Language::Cxx)),
        [
            "Sweep::operator()(int)",
            "run()",
            "clear(int*): too small",
            "fill(int*, int)",
            "order(V&)"
        ]
    );
}

/// The functions that `auto` leaves out for their recursion, when each is marked `noinline`.
fn recursive(language: Language, text: &str) -> Vec<String> {
    let text = text.replace('@', "__attribute__((noinline))");
    let regions = regions(&text, &Options::new(language)).into_iter();
    let suffix = format!(": {}", selection::RECURSIVE);
    regions
        .filter_map(|region| Some(region.strip_suffix(&suffix)?.into()))
        .collect()
}

#[test]
fn auto_leaves_out_recursion_in_c() {
    let text = "
        @ void self(int n) { self(n - 1); g(); }
        @ void ping(void) { pong(); g(); }
        void pong(void) { ping(); }
        @ void caller(void) { self(1); ping(); }
        @ void node(T *t) { table[t->kind](t); g(); }
        void (*table[])(T *) = { node };
        @ void *worker(void *job) { ((T *)job)->run(job); return 0; }
        @ void talks(int n) { MPI_Barrier(0); talks(n); g(); }
        int main(void) { pthread_create(&t, 0, worker, 0); main(); }";
    assert_eq!(
        recursive(Language::C, text),
        ["self", "ping", "node", "talks"]
    );
}

#[test]
fn auto_tells_recursion_from_namesakes_in_cxx() {
    let text = "
        struct Expr { virtual int eval() = 0; };
        using Ptr = std::unique_ptr<Expr>;
        struct Add : Expr { Ptr left, right; @ int eval() { return 1 + right->eval(); } };
        struct Tree {
            std::vector<Tree> kids; Tree *next;
            @ int count() { for (auto &kid : kids) kid.count(); }
            @ ~Tree() { delete next; }
        };
        struct Grid { @ void solve() {} @ void print(int, int) {} };
        struct Model {
            Grid *grid; std::vector<double> values;
            @ void solve() { grid->solve(); auto &g = *grid; g.solve(); }
            @ int size() { return values.size(); }
            @ void print() { print(1); }
            @ void print(int) {}
            @ void swap(Model &m) { std::swap(values, m.values); }
        };
        struct Fine : Grid { @ void solve() { Grid::solve(); } };
        template <int N> @ void down(int n) { down<N>(n - 1); g(); }
        template <class T> @ T casts(int n) { return T(n) + 1; }
        void (*T)(int, int);
        @ void jumps(int n, int) { T(n, n); g(); }
        template <class P> void keep() { T = P(jumps); }
        @ void job(int n) { casts<double>(n); g(); }
        void (*jobs[])(int) = { job };
        void run() { auto visit = [](auto self, int n) { for (;;) self(self, n); }; }";
    assert_eq!(
        recursive(Language::Cxx, text),
        [
            "Add::eval()",
            "Tree::count()",
            "Tree::~Tree()",
            "down(int)",
            "jumps(int, int)",
            "run()::visit(auto, int)"
        ]
    );
}

#[test]
fn a_probe_is_not_inlined_into_a_recursive_function() {
    let text = "
        static void work(int n) { while (n--) g(); }
        static inline void quick(int n) { while (n--) g(); }
        void walk(int n) { while (n--) { work(n); quick(n); walk(n); } }";
    let rewritten = attempt(text, &Options::new(Language::C)).unwrap();
    let omitted = rewritten.regions.iter().map(|region| &region.omitted);
    assert!(omitted.eq(["", recursion::INLINED_INTO_RECURSION, selection::RECURSIVE]));
    assert!(
        String::from_utf8(rewritten.text)
            .unwrap()
            .contains("((__noinline__)) work(")
    );
}

#[test]
fn only_a_last_call_that_may_lead_back_is_written_twice() {
    for (body, copies) in [
        ("return other(n);", 2),
        ("return n ? (other(n)) : 0;", 2),
        ("long r = other(n); return r;", 2),
        ("if (n) r = other(n); else r = 0; return r;", 2),
        ("switch (n) { case 1: other(n); break; default: n++; }", 2),
        ("if (n) { other(n); goto out; } n++; out: return;", 2),
        ("do { other(n); } while (0);", 2),
        ("return 1 + other(n);", 1),
        ("return labs(other(n));", 1),
        ("switch (n) { case 1: other(n); break; } n++;", 1),
        ("while (n) other(n);", 1),
        ("r = other(n); return n;", 1),
    ] {
        let text = format!("long other(long); long f(long n) {{ {body} }}");
        let rewritten = attempt(text, &options(Language::C)).unwrap().text;
        assert_eq!(
            String::from_utf8(rewritten)
                .unwrap()
                .matches("other(n)")
                .count(),
            copies,
            "{body}"
        );
    }
}

#[test]
fn tokens_find_what_the_grammar_would() {
    let text = "
        namespace n { struct A : B<1> { int operator[](int) { return v[0](1)->x; } }; }
        int (&row())[3] { static int r[3]{}; return r; }
        void f() {
            auto first = [&](int) mutable -> std::pair<int, int> { return {}; };
            g([] { new int[2]{}; }, [=]<class T>(T) {});
            struct Local { Local() : x{1} {} void run() const {} };
            if (h(1)) { using T = decltype([] {}); }
            auto &[a, b]{pair};
        }";
    let source = Source {
        text: text.as_bytes(),
        name: b"t.c",
    };
    let code = Code::read(text, source, true).unwrap();
    let (parsed, mut alone) = (outline::Outline::of(&code), outline::Outline::default());
    missed::complete(&code, &mut alone);
    assert_eq!(alone.definitions.len(), 8);
    assert!(
        parsed
            .definitions
            .keys()
            .all(|brace| alone.definitions.contains_key(brace))
    );
    assert_eq!(alone.scopes, parsed.scopes);
}

#[test]
fn a_function_that_cannot_be_read_is_listed_and_is_a_shortfall() {
    let rewritten = attempt("x = @ f(int n) { return n; }", &options(Language::C)).unwrap();
    assert_eq!(
        rewritten.regions[0].omitted,
        "its definition could not be read"
    );
    assert_eq!(rewritten.shortfalls.len(), 1);
}

#[test]
fn an_untested_compiler_gets_insertions_alone() {
    let directives = [
        "parallel",
        "for",
        "task untied",
        "parallel for",
        "parallel default(none)",
    ];
    let text = directives
        .map(|directive| format!("\n#pragma omp {directive}\nfor (;;);"))
        .concat();
    let text = format!("void f(void) {{ {text} }}");
    let options = Options {
        changes: crate::Changes::default(),
        ..options(Language::C)
    };
    let rewritten = String::from_utf8(attempt(&text, &options).unwrap().text).unwrap();
    assert!(
        rewritten
            .lines()
            .filter_map(|line| line.strip_prefix("#pragma omp "))
            .eq(directives)
    );
}

#[test]
fn a_metadirective_seals_all_up_to_its_end() {
    let text = "void f(void) {\n#pragma omp begin metadirective default(simd)\ng();\n#pragma omp atomic\nx++;\n\
                #pragma omp end metadirective\n#pragma omp barrier\n}";
    assert_eq!(
        regions(text, &options(Language::C)),
        [
            "f",
            "omp atomic: inside a construct that allows no probe",
            "omp barrier"
        ]
    );
    assert_eq!(
        attempt(text, &options(Language::C)).unwrap().shortfalls,
        [""; 0]
    );
}

#[test]
fn constructs_that_can_take_no_probe_are_listed() {
    let text = "void g(void) {\n#pragma omp barrier\n}\nvoid f(void) {\n#pragma omp target\n#pragma omp parallel\ng();\n}";
    assert_eq!(
        regions(text, &options(Language::C)),
        [
            "g: may be offloaded",
            "f",
            "omp barrier: may be offloaded",
            "omp target",
            "omp parallel: inside a construct that allows no probe"
        ]
    );
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let text = format!(
        "void f(void) {}{}",
        "{".repeat(100_000),
        "}".repeat(100_000)
    );
    let refusal = attempt(text, &options(Language::C)).unwrap_err();
    assert_eq!(refusal.0, "its brackets nest more than 1000 deep");
}

/// Each of these would overflow the stack of a recursive scanner, or take minutes in a quadratic one.
#[test]
fn long_and_deep_texts_are_read() {
    for piece in [
        "if (a) ",
        "if (a) f(); else ",
        "for (;;) ",
        "l: ",
        "a = ",
        "\n#pragma omp task\n",
        "\n#pragma omp single\n;",
    ] {
        let text = format!("void f(void) {{ {} g(); }}", piece.repeat(10_000));
        let options = Options {
            openmp: true,
            ..Options::new(Language::Cxx)
        };
        assert_eq!(
            attempt(text, &options).unwrap().regions[0].short_name,
            "f",
            "{piece}"
        );
    }
}
