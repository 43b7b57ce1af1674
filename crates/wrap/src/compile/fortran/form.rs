//! The source form in which a compiler reads a Fortran file.

use rsinst_rewrite::{FormDirectives, FortranForm};

use crate::compiler::Family;
use crate::line::{Dialect, Role, SourceKind};
use crate::session::Session;

const CARD_COLUMNS: usize = 72;

pub fn of(session: &Session, kind: SourceKind) -> FortranForm {
    let (line, compiler) = (&session.line, &session.compiler);
    let fixed = line.switch(Role::FixedForm).unwrap_or(kind.fixed_form);
    let directives = match compiler.family {
        Family::Flang | Family::CrayFortran => FormDirectives::Cray,
        _ if compiler.dialect == Dialect::IntelFortran => FormDirectives::Intel,
        _ => FormDirectives::Ignored,
    };
    // `-fopenmp-simd` makes gfortran read `!$` lines.
    let has_simd = compiler.family == Family::Gnu && line.switch(Role::OpenMpSimd) == Some(true);
    FortranForm {
        fixed,
        line_length: line_length(session, fixed),
        debug_lines: line.switch(Role::DebugLines).unwrap_or(false),
        backslash: (line.assumes("bscc").or(line.switch(Role::Backslash))).unwrap_or(false),
        conditional_lines: line.assumes("cc_omp").or(has_simd.then_some(true)),
        directives,
        other_line_length: match directives {
            // For a source in free form, ifx ignores `-extend-source`.
            FormDirectives::Intel if !fixed => Some(CARD_COLUMNS),
            _ => line_length(session, !fixed),
        },
    }
}

fn line_length(session: &Session, fixed: bool) -> Option<usize> {
    let (line, compiler) = (&session.line, &session.compiler);
    let (role, default) = match compiler.family {
        _ if fixed => (Role::FixedLineLength, Some(CARD_COLUMNS)),
        Family::Gnu if compiler.major_version < 14 => (Role::FreeLineLength, Some(132)),
        _ => (Role::FreeLineLength, None),
    };
    let given = line.value(role).or(compiler.added.value(role));
    match given.and_then(|value| value.to_str()) {
        // The vendors' flags without a number all mean this.
        Some("") => Some(132),
        Some("none" | "0") => None,
        given => given.and_then(|number| number.parse().ok()).or(default),
    }
}
