//! The words for the causes of slow code: what the evidence shows, and what to try.

use rsinst_analysis::file_and_line;
use rsinst_analysis::findings::{Cause, Obstacle, Shortcoming, Slowness};
use rsinst_analysis::units::{bytes, whole_percent};
use rsinst_model::code::{Counts, SampledLoop, Service};
use rsinst_model::loops::{Access, Loop, Pattern, Temporary, TemporaryCause};
use rsinst_model::{Kind, Profile, Role};

use super::placement;

/// What continues "38% of thread time". `region` names the function, for want of a line.
pub fn predicate(profile: &Profile, slowness: &Slowness, region: &str) -> String {
    let at = file_and_line(&slowness.file, slowness.line);
    match &slowness.cause {
        Cause::Unoptimised(shortcoming) => {
            let how = match shortcoming {
                Shortcoming::NoOptimisation => "that was built without optimisation".into(),
                Shortcoming::Checks(flag) => format!("that was built with the checks of {flag}"),
                Shortcoming::NoInlining => {
                    return format!(
                        "is in small functions that loops call from other files, where the compiler \
                         cannot inline them, most of all in {region}"
                    );
                }
                Shortcoming::NarrowVectors => {
                    "whose flags allow vectors of only 128 bits, where the processor has 256".into()
                }
            };
            format!("is in code {how}, most of all at {at}")
        }
        Cause::ScalarLoop {
            obstacle,
            others: others @ 1..,
            ..
        } => format!(
            "is in {} loops that run on scalars, most of all in that at {at}: {}",
            others + 1,
            reason(obstacle),
        ),
        Cause::ScalarLoop {
            index, obstacle, ..
        } => {
            format!(
                "is in the loop at {at}, which runs on scalars: {}{}",
                reason(obstacle),
                counters(profile, *index),
            )
        }
        Cause::StridedLoop { index, access, .. } => {
            let step = &access.steps[0];
            let distance = match (step.bytes, &step.elements) {
                (Some(size), _) => bytes(size.unsigned_abs() as f64),
                (None, Some(elements)) => format!("{elements} elements"),
                (None, None) => "a whole row or column".into(),
            };
            let who = match step.index.as_str() {
                ":" => "which".into(),
                index => format!("whose index {index}"),
            };
            format!(
                "is in the loop at {at}, {who} steps {distance} through {}{}",
                access.array,
                counters(profile, *index),
            )
        }
        Cause::LibraryTime { service, function } => {
            let what = match service {
                Service::Power => "powers",
                Service::Length => "absolute values and distances",
                Service::Remainder => "remainders",
                Service::ComplexArithmetic => "complex arithmetic",
                Service::Special => "mathematical functions",
                Service::Extremum => "calls that only compare two numbers",
                Service::Rounding => "calls that only round a number",
                Service::Copying => "copying and filling memory",
                Service::Formatting => "converting between numbers and text",
                Service::FortranTransfer => {
                    return format!("goes into READ and WRITE statements, most of all at {at}");
                }
                Service::ReferenceBlas => "what looks like the untuned reference BLAS",
                _ => "mathematical functions, one number at a time",
            };
            format!(
                "goes into {what}, most of all in {}, called at {at}",
                bare(function)
            )
        }
        Cause::Allocation(temporary) => format!(
            "goes into allocating and freeing memory, most of all at {at}{}",
            for_temporary(temporary.as_ref())
        ),
        Cause::Packing(section) => format!(
            "goes into copying sections of arrays for calls, most of all {} at {at}",
            section.text
        ),
        Cause::PageFaults {
            is_repeated,
            temporary,
        } => format!(
            "goes into page faults on memory that {}, most of all at {at}{}",
            match is_repeated {
                true => "is allocated and freed again and again",
                false => "is used for the first time",
            },
            for_temporary(temporary.as_ref())
        ),
        Cause::InputOutput { in_system } => format!(
            "goes into file I/O, most of all at {at}; {} of it is the kernel's work or waiting",
            whole_percent(*in_system)
        ),
        Cause::Blocked(Some(function)) => format!("is spent asleep in {function}, called at {at}"),
        Cause::Blocked(None) => format!(
            "is spent off the processor, asleep or waiting for the system, most of all in {region}"
        ),
        Cause::Placement(misplacement, parallelism) => {
            placement::predicate(profile, misplacement, *parallelism)
        }
    }
}

/// `0.41 instructions a cycle` and `32 cache misses in 1,000 instructions`, as far as they are known.
pub fn counter_facts(counts: &Counts) -> Vec<String> {
    let speed = counts.instructions_per_cycle();
    let speed = speed.map(|it| format!("{it:.2} instructions a cycle"));
    let misses = counts.cache_misses();
    let misses = misses.map(|it| format!("{it:.1} cache misses in 1,000 instructions"));
    speed.into_iter().chain(misses).collect()
}

/// What hardware counters say of a loop, in parentheses; empty without them.
fn counters(profile: &Profile, index: usize) -> String {
    let mut counts = Counts::default();
    let spots = profile.code.spots.iter();
    (spots.filter(|it| it.in_loop == Some(index))).for_each(|it| counts.absorb(&it.usage.counts));
    match counter_facts(&counts).join(", ") {
        none if none.is_empty() => none,
        known => format!(" ({known})"),
    }
}

/// Without C++'s parameters.
fn bare(function: &str) -> &str {
    function.split('(').next().unwrap_or(function)
}

fn for_temporary(temporary: Option<&Temporary>) -> String {
    temporary.map_or(String::new(), |it| {
        format!(", probably for a temporary array of {}", it.text)
    })
}

pub fn reason(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Recurrence(carried) => {
            return format!("each step needs {} from the one before", carried.read);
        }
        Obstacle::Sum | Obstacle::ArraySum => "it adds to a sum one number after the other",
        Obstacle::Errno => "sqrt must be able to set errno",
        Obstacle::Level => "vectors would need extra code, which the compiler does not add at -O2",
        Obstacle::Call => "the compiler cannot vectorise the function that it calls",
        Obstacle::Branch => "the compiler found a branch in it",
        Obstacle::Overlap => "the compiler cannot tell whether its arrays overlap",
    }
    .into()
}

pub fn advice(profile: &Profile, slowness: &Slowness) -> String {
    let source = |index: &usize| &profile.code.loops[*index].source;
    match &slowness.cause {
        Cause::Unoptimised(Shortcoming::NoOptimisation) => "Build with -O2 or -O3.",
        Cause::Unoptimised(Shortcoming::Checks(flag)) => {
            return format!("Build without {flag} for runs whose speed matters.");
        }
        Cause::Unoptimised(Shortcoming::NoInlining) => {
            "Try compiling and linking with -O3 -flto (Intel: -ipo), or define them where their callers see them."
        }
        Cause::Unoptimised(Shortcoming::NarrowVectors) => {
            "Build with -march=native (Intel: -xHost); fused multiply-adds may change the last digits."
        }
        Cause::ScalarLoop { index, obstacle, .. } => return against(profile, obstacle, &profile.code.loops[*index]),
        Cause::StridedLoop { index, access, better } => return swap(source(index), access, *better),
        Cause::LibraryTime { function, .. } if function.contains("memset") => {
            "Fill less: clear only what is read before it is written, and keep arrays between calls."
        }
        Cause::LibraryTime { service, .. } => instead_of(*service),
        Cause::Allocation(Some(temporary)) | Cause::Packing(temporary) | Cause::PageFaults { temporary: Some(temporary), .. } => {
            match temporary.cause {
                TemporaryCause::SectionArgument => {
                    "Pass a section without gaps, or give the dummy argument an assumed shape."
                }
                TemporaryCause::Constructor => {
                    "Assign the parts one by one, to an array that you allocate once or double when it is full."
                }
                _ => "Write the statement as a loop, with a work array that you keep if it needs one.",
            }
        }
        Cause::Allocation(None) | Cause::PageFaults { is_repeated: true, .. } => {
            "Allocate that memory once, outside the loop or function, and use it again."
        }
        Cause::PageFaults { .. } => {
            "Use less memory, or larger pages: try GLIBC_TUNABLES=glibc.malloc.hugetlb=1."
        }
        Cause::InputOutput { .. } => {
            "Read and write in larger pieces, and open, flush and close files less often."
        }
        Cause::Blocked(Some(_)) => "Sleep less, or wait for the event itself instead of polling for it.",
        Cause::Blocked(None) if profile.run.builds.is_empty() => "Wait less, or compute meanwhile.",
        Cause::Blocked(None) => {
            "Wait less, or compute meanwhile. `rsinst run PROGRAM` finds the lines that sleep or poll."
        }
        Cause::Placement(misplacement, parallelism) => return placement::advice(profile, misplacement, *parallelism),
    }
    .into()
}

fn against(profile: &Profile, obstacle: &Obstacle, sampled: &SampledLoop) -> String {
    match obstacle {
        Obstacle::Recurrence(_) => {
            "If several such chains are independent, as in rows or columns, advance them together in the inner loop."
        }
        Obstacle::Sum => return reduction(profile, sampled),
        Obstacle::ArraySum => {
            "Build with -O3 -fassociative-math -fno-signed-zeros (GCC: also -fno-trapping-math); the last digits will change."
        }
        Obstacle::Errno => "Build with -O3 -fno-math-errno, which leaves the results as they are.",
        Obstacle::Level => "Build with -O3.",
        Obstacle::Call => {
            "Let the compiler inline the function: move it into this file, or build with -flto."
        }
        Obstacle::Branch => {
            "It may help to compute both cases and then choose one, and to build with -O3 -fno-trapping-math."
        }
        Obstacle::Overlap => {
            "If they never do, declare the pointers restrict, or mark the loop with omp simd."
        }
    }
    .into()
}

/// A loop takes only one directive, and that only a sum in a variable of its own.
fn reduction(profile: &Profile, sampled: &SampledLoop) -> String {
    let (source, around) = (&sampled.source, profile.region_at(sampled.path));
    let is_shared = around.kind == Kind::Omp && around.role == Role::Loop;
    let directive = match source.kind.is_fortran() {
        true => "!$omp simd reduction(+:...) and -O3 -fopenmp-simd",
        false => "#pragma omp simd reduction(+:...) and -O3 -fopenmp-simd",
    };
    let change = if is_shared && source.outer_line < Some(around.line) {
        "Add simd to the loop's directive, and build with -O3".into()
    } else if source.accesses.iter().any(|it| it.is_written && stays(it)) {
        format!("Sum into a local variable, with {directive}")
    } else {
        format!("Use {directive}")
    };
    format!("{change}; the sum's last digits will change.")
}

fn stays(access: &Access) -> bool {
    (access.steps.first()).is_some_and(|step| step.pattern == Pattern::Same)
}

fn swap(source: &Loop, access: &Access, better: usize) -> String {
    let outer = &access.steps[better];
    let is_simple = better == 1
        && source.fills_outer
        && source.bounded_by.is_empty()
        && source.outer_line == Some(outer.line)
        && access.steps[0].index != ":";
    let change = match is_simple {
        true => format!(
            "swapping the loops at lines {} and {}",
            outer.line, source.line
        ),
        false => format!(
            "making the loop over {} at line {} the innermost",
            outer.index, outer.line
        ),
    };
    format!("Try {change}, if the steps may run in that order; a sum's last digits may change.")
}

fn instead_of(service: Service) -> &'static str {
    match service {
        Service::Power => {
            "Use products or sqrt for small whole or half exponents, which may change the last digit; or compute each power once."
        }
        Service::Special => {
            "Keep values that repeat, or interpolate in a table, which is less exact."
        }
        Service::Length => {
            "Write sqrt(x*x + y*y), or drop the root where its square is needed; very large or small numbers may then overflow."
        }
        Service::Remainder => {
            "Write x - y * floor(x / y), or trunc for fmod and MOD of negative numbers; the last digits may change."
        }
        Service::ComplexArithmetic => {
            "Build with -O3 -fcx-limited-range (older Clang: -ffast-math), which drops the care for overflow and NaN."
        }
        Service::Extremum => {
            "Write a > b ? a : b, or build with -ffinite-math-only; either may treat a NaN differently."
        }
        Service::Rounding => {
            "Build with -march=native -fno-math-errno -fno-trapping-math (Clang: also use round for lround); the last digits may change."
        }
        Service::Copying => {
            "Copy less: swap pointers or arrays, pass references, or work in place."
        }
        Service::Formatting => "Write and read numbers in binary form, or fewer of them.",
        Service::FortranTransfer => {
            "Transfer whole arrays with one unformatted statement, or less often."
        }
        Service::ReferenceBlas => {
            "Link a tuned BLAS, such as OpenBLAS, BLIS or MKL; the last digits may change."
        }
        _ => {
            "Keep values that repeat, or let -O3 -ffast-math call vector versions, which changes the last digits."
        }
    }
}
