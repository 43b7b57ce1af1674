//! The names under which source files are recorded, and the files that Fortran includes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use rsinst_model::Record;
use rsinst_rewrite::Host;

use super::source_file;
use crate::filters::Filters;
use crate::line::Role;
use crate::plan::is_special_file;
use crate::session::Session;

/// Makes names absolute and normal, so that a header is one file from whichever folder it is used.
#[derive(Clone, Debug)]
pub struct FileNames {
    working_folder: PathBuf,
    /// The working folder as the shell spells it, which is what `$PWD` in a prefix map gives.
    spelled_folder: PathBuf,
    /// The prefix maps, the last given first.
    maps: Vec<(String, String)>,
}

impl FileNames {
    pub fn new(session: &Session) -> Self {
        let working_folder = session.working_folder.clone();
        let is_same =
            |path: &PathBuf| fs::canonicalize(path).is_ok_and(|real| real == working_folder);
        let spelled_folder = env::var_os("PWD").map(PathBuf::from).filter(is_same);
        let maps = session
            .line
            .with_role(Role::PrefixMap)
            .rev()
            .filter_map(|flag| {
                let (old, new) = flag.value.to_str()?.rsplit_once('=')?;
                Some((old.to_owned(), new.to_owned()))
            });
        Self {
            spelled_folder: spelled_folder.unwrap_or_else(|| working_folder.clone()),
            working_folder,
            maps: maps.collect(),
        }
    }

    pub fn recorded(&self, name: &[u8]) -> String {
        match name {
            b"-" => return "<stdin>".into(),
            [b'<', .., b'>'] => return String::from_utf8_lossy(name).into(),
            _ => {}
        }
        let given = Path::new(OsStr::from_bytes(name));
        let absolute = normalised(&self.working_folder.join(given));
        let spelled = PathBuf::from_iter(self.spelled_folder.join(given).components());
        let spellings = [given, &absolute, &spelled].map(Path::to_string_lossy);
        let mapped = self.maps.iter().find_map(|(old, new)| {
            let rest = spellings
                .iter()
                .find_map(|name| name.strip_prefix(old.as_str()))?;
            Some(format!("{new}{rest}"))
        });
        mapped.unwrap_or_else(|| spellings[1].to_string())
    }
}

/// Drops `.` and `..`. After a symbolic link only the file system knows where `..` leads.
fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir {
            normal.push(component);
            continue;
        }
        if normal.is_symlink() {
            normal = fs::canonicalize(&normal).unwrap_or(normal);
        }
        normal.pop();
    }
    normal
}

/// The rewriter's view of the file system.
#[derive(Clone, Debug)]
pub struct Files {
    pub names: FileNames,
    /// Where `INCLUDE` looks, in order.
    pub include_folders: Vec<PathBuf>,
    pub filters: Arc<Filters>,
}

impl Host for Files {
    fn file_name(&self, name: &[u8]) -> String {
        self.names.recorded(name)
    }

    fn selects(&self, function: &Record) -> bool {
        self.filters.select(function)
    }

    fn source(&self, name: &[u8]) -> Option<Vec<u8>> {
        let path = Path::new(OsStr::from_bytes(name));
        // `#line` may name anything, even a pipe.
        (!is_special_file(path.as_ref())).then(|| source_file::read(path).ok())?
    }

    fn include(&self, name: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
        let mut paths = self
            .include_folders
            .iter()
            .map(|folder| folder.join(OsStr::from_bytes(name)));
        let path = paths.find(|path| path.is_file())?;
        let path = path.strip_prefix(".").unwrap_or(&path);
        Some((path.as_os_str().as_bytes().to_vec(), fs::read(path).ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_absolute_normal_and_mapped() {
        let mut names = FileNames {
            working_folder: "/real/build".into(),
            spelled_folder: "/link/build".into(),
            maps: Vec::new(),
        };
        assert_eq!(names.recorded(b"../src/.//a.c"), "/real/src/a.c");
        assert_eq!(names.recorded(b"<stdin>"), "<stdin>");
        names.maps = vec![
            ("/link".into(), "/mapped".into()),
            ("/real".into(), ".".into()),
        ];
        assert_eq!(names.recorded(b"a.c"), "/mapped/build/a.c");
        assert_eq!(names.recorded(b"/real/b.c"), "./b.c");
    }
}
