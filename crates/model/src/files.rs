//! What the path of a source file or library tells.

/// Without its folders.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Whether a source file is not a system library's or header. Distributions build their libraries
/// with relative paths.
pub fn is_programs_own(file: &str) -> bool {
    const FOLDERS: &str = "/usr/include/ /usr/lib/ /usr/lib64/ /include/c++/ /lib/python \
                           /lib64/python /lib/gcc/ /lib/clang/";
    let is_of_system = file.starts_with("/lib/") || file.starts_with("/lib64/");
    file.starts_with('/') && !is_of_system && !FOLDERS.split(' ').any(|part| file.contains(part))
}
