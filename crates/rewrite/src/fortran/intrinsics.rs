//! What the intrinsic functions do with arrays.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// It works on each element by itself.
    Elemental,
    /// It asks about its argument, and reads none of it.
    Inquiry,
    /// It goes through an array once, for a smaller result.
    Reduction,
    /// It gives an array, whose elements come in another order than its argument's.
    Rearrangement,
}

impl Intrinsic {
    #[rustfmt::skip]
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "all" | "any" | "count" | "dot_product" | "findloc" | "iall" | "iany" | "iparity"
            | "maxloc" | "maxval" | "minloc" | "minval" | "norm2" | "parity" | "product"
            | "sum" => Self::Reduction,
            "cshift" | "eoshift" | "matmul" | "pack" | "reshape" | "spread" | "transpose"
            | "unpack" => Self::Rearrangement,
            "allocated" | "associated" | "bit_size" | "c_loc" | "c_sizeof" | "digits" | "epsilon"
            | "huge" | "is_contiguous" | "kind" | "lbound" | "len" | "loc" | "null" | "precision"
            | "present" | "radix" | "range" | "rank" | "shape" | "size" | "sizeof" | "storage_size"
            | "tiny" | "ubound" => Self::Inquiry,
            "abs" | "achar" | "acos" | "acosh" | "adjustl" | "adjustr" | "aimag" | "aint" | "alog"
            | "alog10" | "amax1" | "amin1" | "amod" | "anint" | "asin" | "asinh" | "atan" | "atan2"
            | "atanh" | "btest" | "cabs" | "ceiling" | "char" | "cmplx" | "conjg" | "cos" | "cosh"
            | "dabs" | "datan" | "datan2" | "dble" | "dcmplx" | "dconjg" | "dcos" | "dexp"
            | "dfloat" | "dim" | "dimag" | "dlog" | "dlog10" | "dmax1" | "dmin1" | "dmod" | "dprod"
            | "dreal" | "dsign" | "dsin" | "dsqrt" | "dtan" | "erf" | "erfc" | "exp" | "exponent"
            | "float" | "floor" | "fraction" | "gamma" | "hypot" | "iabs" | "iachar" | "iand"
            | "ibclr" | "ibits" | "ibset" | "ichar" | "idint" | "ieor" | "ifix" | "index" | "int"
            | "ior" | "ishft" | "isign" | "isnan" | "len_trim" | "log" | "log10" | "log_gamma"
            | "logical" | "max" | "max0" | "merge" | "min" | "min0" | "mod" | "modulo" | "nint"
            | "not" | "popcnt" | "real" | "scale" | "scan" | "shiftl" | "shiftr" | "sign" | "sin"
            | "sinh" | "sngl" | "sqrt" | "tan" | "tanh" | "trim" | "verify" => Self::Elemental,
            _ => return None,
        })
    }

    /// Whether it goes through a whole array.
    pub fn sweeps(self) -> bool {
        matches!(self, Self::Reduction | Self::Rearrangement)
    }
}
