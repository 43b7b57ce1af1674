//! What the functions of the languages' libraries are for.

/// The work that a library does for its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Service {
    Power,
    /// `exp`, `sin` and their like, for one number at a time.
    Elementary,
    /// Those that have no vector versions, such as the complex ones.
    Special,
    /// That of a complex number, or of a vector in the plane.
    Length,
    Remainder,
    /// A product or quotient, with care for overflow and infinities.
    ComplexArithmetic,
    /// The larger or the smaller of two numbers.
    Extremum,
    Rounding,
    Copying,
    /// Fortran's copy of an array section, for a procedure that needs it without gaps.
    Packing,
    /// Between numbers and text, with or without a file.
    Formatting,
    /// A READ or WRITE statement, formatted or not.
    FortranTransfer,
    Files,
    Allocation,
    Release,
    Sleep,
    /// A BLAS routine that does the work itself, where a tuned one would call kernels.
    ReferenceBlas,
}

/// Without underscores at either end. A `*` stands for any ending.
const NAMES: &[(Service, &str)] = &[
    (
        Service::Power,
        "pow,powf,powl,pow_finite,powf_finite,powidf2,powisf2,gfortran_pow_*",
    ),
    (
        Service::Elementary,
        "exp,expf,exp2,exp2f,expm1,expm1f,log,logf,log2,log2f,log10,log10f,log1p,log1pf,sin,sinf,\
         cos,cosf,sincos,sincosf,tan,tanf,asin,asinf,acos,acosf,atan,atanf,atan2,atan2f,sinh,sinhf,\
         cosh,coshf,tanh,tanhf,erf,erff,erfc,erfcf,cbrt,cbrtf",
    ),
    (
        Service::Special,
        "cexp,cexpf,clog,clogf,cpow,cpowf,csqrt,csqrtf,csin,csinf,ccos,ccosf,tgamma*,lgamma*,j0,j1,\
         jn,y0,y1,yn",
    ),
    (Service::Length, "hypot,hypotf,cabs,cabsf"),
    (Service::Remainder, "fmod,fmodf"),
    (Service::ComplexArithmetic, "divdc3,divsc3,muldc3,mulsc3"),
    (Service::Extremum, "fmax,fmaxf,fmin,fminf"),
    (
        Service::Rounding,
        "floor,floorf,ceil,ceilf,trunc,truncf,rint,rintf,nearbyint,nearbyintf,round,roundf,lrint,\
         lrintf,llrint,llrintf,lround,lroundf,llround,llroundf",
    ),
    (Service::Copying, "memcpy*,memmove*,memset*,intel_fast_mem*"),
    (
        Service::Packing,
        "gfortran_internal_pack,gfortran_internal_unpack,FortranACopyInAssign,FortranACopyOutAssign",
    ),
    (
        Service::Files,
        "read,write,pread*,pwrite*,readv,writev,open,open64,close,lseek*,fsync,fdatasync,fopen*,\
         fclose,fread*,fwrite*,fflush*,fseek*,fgets*,fputs*,puts,fputc,fgetc,getc,putc,getline,\
         gfortran_st_open,gfortran_st_close,gfortran_st_flush,gfortran_flush*,for_open,for_close,\
         for_flush,std::ostream::flush*,std::ostream::write*,std::istream::read*,std::basic_filebuf*",
    ),
    (
        Service::Formatting,
        "printf*,fprintf*,sprintf*,snprintf*,vfprintf*,vsnprintf*,scanf,fscanf,sscanf,isoc99_*,\
         isoc23_*,strtod,strtof,atof,std::ostream*,std::istream*,std::basic_ostream*,std::basic_istream*",
    ),
    (
        Service::FortranTransfer,
        "gfortran_st_read*,gfortran_st_write*,gfortran_transfer_*,FortranAio*,for_read_*,for_write_*",
    ),
    (
        Service::Allocation,
        "malloc,calloc,realloc,posix_memalign,aligned_alloc,memalign,operator new*,for_alloc*,\
         FortranAAllocatableAllocate",
    ),
    (
        Service::Release,
        "free,munmap,operator delete*,for_dealloc*,FortranAAllocatableDeallocate",
    ),
    (
        Service::Sleep,
        "sleep,usleep,nanosleep,clock_nanosleep,poll,ppoll,select,pselect,epoll_wait,gfortran_sleep*",
    ),
];

/// After the letter for the type.
const MATRIX_ROUTINES: &str = "gemm symm hemm syrk herk syr2k her2k trmm trsm";

impl Service {
    /// What a call of this function is for.
    pub fn of(function: &str) -> Option<Self> {
        let function = function.trim_matches('_');
        let matches = |pattern: &str| match pattern.strip_suffix('*') {
            Some(start) => function.starts_with(start),
            None => function == pattern,
        };
        let mut rows = NAMES.iter();
        rows.find_map(|(service, names)| names.split(',').any(matches).then_some(*service))
    }

    /// What a sample in this function's own instructions shows.
    pub fn of_running(function: &str) -> Option<Self> {
        let routine = function.strip_prefix(['s', 'd', 'c', 'z'])?;
        let mut known = MATRIX_ROUTINES.split(' ');
        known
            .any(|known| known == routine.trim_end_matches('_'))
            .then_some(Self::ReferenceBlas)
    }

    pub fn is_input_or_output(self) -> bool {
        matches!(self, Self::Formatting | Self::FortranTransfer | Self::Files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_and_listed_starts_count() {
        let names = [
            "__pow_finite",
            "power",
            "operator new[](unsigned long)",
            "_ZGVdN4v_exp",
        ];
        let expected = [Some(Service::Power), None, Some(Service::Allocation), None];
        assert_eq!(names.map(Service::of), expected);
        let running = ["dgemm_", "dgemm_kernel_HASWELL"].map(Service::of_running);
        assert_eq!(running, [Some(Service::ReferenceBlas), None]);
    }
}
