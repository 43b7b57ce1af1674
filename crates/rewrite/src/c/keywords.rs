//! The words that are not the names of functions, though a parenthesis may follow them.

/// Whether a word names a type by itself.
pub fn is_fundamental_type(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "char"
            | "short"
            | "int"
            | "long"
            | "float"
            | "double"
            | "signed"
            | "unsigned"
            | "bool"
            | "_Bool"
            | "auto"
            | "__int128"
            | "wchar_t"
    )
}

/// Whether a word and the parentheses after it together name a type.
pub fn is_type_operator(word: &str) -> bool {
    matches!(
        word,
        "decltype"
            | "__decltype"
            | "typeof"
            | "__typeof"
            | "__typeof__"
            | "typeof_unqual"
            | "__typeof_unqual__"
            | "_Atomic"
            | "_BitInt"
            | "__underlying_type"
    )
}

/// Whether a word, with any parentheses after it, adds nothing to the shape of a declaration.
pub fn is_aside(word: &str) -> bool {
    matches!(
        word,
        "alignas"
            | "_Alignas"
            | "noexcept"
            | "explicit"
            | "static_assert"
            | "_Static_assert"
            | "asm"
            | "__asm"
            | "__asm__"
    )
}

/// Whether a word is a qualifier that the grammars do not know in every place.
pub fn is_rare_qualifier(word: &str) -> bool {
    matches!(
        word,
        "__extension__"
            | "__restrict"
            | "__restrict__"
            | "_Complex"
            | "__complex__"
            | "__complex"
            | "_Noreturn"
            | "__inline"
            | "__inline__"
            | "__const"
            | "__const__"
            | "__volatile"
            | "__volatile__"
            | "__signed"
            | "__signed__"
            | "__thread"
            | "_Thread_local"
            | "_Nonnull"
            | "_Nullable"
            | "__real__"
            | "__imag__"
            | "_Atomic"
    )
}

pub fn is_keyword(word: &str, is_cxx: bool) -> bool {
    let in_both = matches!(
        word,
        "if" | "else"
            | "for"
            | "while"
            | "do"
            | "switch"
            | "case"
            | "return"
            | "sizeof"
            | "const"
            | "volatile"
            | "static"
            | "extern"
            | "inline"
            | "_Alignof"
            | "__alignof__"
            | "_Generic"
            | "__asm"
            | "__asm__"
            | "_Alignas"
            | "_Static_assert"
    );
    let in_cxx = matches!(
        word,
        "catch"
            | "throw"
            | "new"
            | "delete"
            | "requires"
            | "constexpr"
            | "typeid"
            | "alignof"
            | "operator"
            | "co_await"
            | "co_yield"
            | "co_return"
            | "and"
            | "or"
            | "not"
            | "mutable"
    );
    in_both
        || is_cxx && (in_cxx || is_aside(word))
        || is_fundamental_type(word)
        || is_type_operator(word)
        || is_rare_qualifier(word)
}
