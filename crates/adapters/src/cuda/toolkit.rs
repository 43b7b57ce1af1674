//! Finds CUPTI in the user's CUDA toolkit, and what the adapter must know of it.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rsinst_toolchain::link::{Symbols, name_starts_with};
use rsinst_toolchain::{Error, find_program};

use crate::building::c_literal;

/// The variables by which sites' modules name a toolkit.
const ROOT_VARIABLES: [&str; 4] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDATOOLKIT_HOME"];
const USUAL_ROOTS: [&str; 2] = ["/usr/local/cuda", "/usr"];

/// Where a toolkit keeps its parts: NVIDIA's older and newer layouts, conda's, and Debian's.
const PARTS: [&str; 4] = [
    "extras/CUPTI",
    "",
    "targets/x86_64-linux",
    "targets/sbsa-linux",
];
const LIBRARY_FOLDERS: [&str; 4] = [
    "lib64",
    "lib",
    "lib/x86_64-linux-gnu",
    "lib/aarch64-linux-gnu",
];

const HEADER: &str = "cupti_activity.h";

/// The adapter's name for each record, and CUPTI's less its number. CUPTI writes only the newest.
const RECORDS: [(&str, &str); 4] = [
    ("KERNEL_RECORD", "CUpti_ActivityKernel"),
    ("COPY_RECORD", "CUpti_ActivityMemcpy"),
    ("PEER_COPY_RECORD", "CUpti_ActivityMemcpyPtoP"),
    ("FILL_RECORD", "CUpti_ActivityMemset"),
];

#[derive(Clone, Debug, Hash)]
pub struct Toolkit {
    /// The folders of CUPTI's headers and of `cuda.h`.
    headers: [PathBuf; 2],
    pub library: PathBuf,
}

impl Toolkit {
    /// The toolkit of the program's own CUDA library if it has CUPTI, or else the one that the
    /// environment names.
    pub fn find(cuda_library: Option<&Path>) -> Result<Self> {
        let above = |file: &Path| {
            let file = file.canonicalize().unwrap_or_default();
            let folders = file.ancestors().skip(2).take(3);
            Vec::from_iter(
                folders
                    .filter(|at| at.parent().is_some())
                    .map(Path::to_owned),
            )
        };
        let named = ROOT_VARIABLES.iter().filter_map(env::var_os);
        let mut roots = (cuda_library.into_iter().flat_map(above))
            .chain(named.filter(|root| !root.is_empty()).map(PathBuf::from))
            .chain(
                find_program("nvcc".as_ref())
                    .into_iter()
                    .flat_map(|nvcc| above(&nvcc)),
            )
            .chain(USUAL_ROOTS.map(PathBuf::from));
        roots
            .find_map(|root| Self::at(&root))
            .context("no CUDA toolkit with CUPTI (cupti.h and libcupti.so) was found; load your site's module \
             for CUDA, or set CUDA_HOME")
    }

    fn at(root: &Path) -> Option<Self> {
        let parts = PARTS.map(|part| root.join(part));
        let with_header = |name| {
            let mut folders = parts.iter().map(|part| part.join("include"));
            folders
                .find(|folder| folder.join(name).is_file())?
                .canonicalize()
                .ok()
        };
        let folders = parts
            .iter()
            .flat_map(|part| LIBRARY_FOLDERS.map(|name| part.join(name)));
        let headers = [with_header(HEADER)?, with_header("cuda.h")?];
        // Python's packages have only the name with a version.
        let files = folders
            .filter_map(|folder| fs::read_dir(folder).ok())
            .flatten()
            .flatten();
        let library = files
            .map(|file| file.path())
            .find(|file| name_starts_with(file, &["libcupti.so"]));
        Some(Self {
            headers,
            library: library?.canonicalize().ok()?,
        })
    }

    /// The flags that compile the adapter against this toolkit.
    pub fn flags(&self) -> Result<Vec<OsString>> {
        let header = self.headers[0].join(HEADER);
        let text = fs::read(&header).map_err(Error::at(&header))?;
        let text = String::from_utf8_lossy(&text);
        let mut flags = Vec::new();
        for folder in &self.headers {
            flags.extend(["-I".into(), folder.into()]);
        }
        for (name, stem) in RECORDS {
            let newest = newest_record(&text, stem).with_context(|| {
                format!(
                    "{} lacks a record that rsinst needs; use CUDA 11 or later",
                    header.display()
                )
            })?;
            flags.push(format!("-D{name}={newest}").into());
        }
        let soname = Symbols::read_some(&self.library, &[]).and_then(|symbols| symbols.soname);
        let soname = OsString::from(soname.as_deref().unwrap_or("libcupti.so"));
        for (name, value) in [
            ("CUPTI_PATH", self.library.as_os_str()),
            ("CUPTI_SONAME", &soname),
        ] {
            flags.push(format!("-D{name}={}", c_literal(value.as_bytes())).into());
        }
        Ok(flags)
    }
}

fn newest_record<'a>(header: &'a str, stem: &str) -> Option<&'a str> {
    let defined = header
        .lines()
        .filter_map(|line| line.trim().strip_prefix('}')?.trim().strip_suffix(';'));
    let numbered = defined.filter_map(|name| match name.strip_prefix(stem)? {
        "" => Some((1, name)),
        number => Some((number.parse::<u32>().ok()?, name)),
    });
    Some(numbered.max()?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_record_is_chosen_by_number() {
        let header = "} CUpti_ActivityKernel;\r\n} CUpti_ActivityKernel10;\n} CUpti_ActivityKernel9;\n\
                      } CUpti_ActivityMemcpy;\n} CUpti_ActivityMemcpyPtoP4;\n} CUpti_ActivityMemcpyKind;\n\
                      * see CUpti_ActivityKernel11;\n";
        let newest = |stem| newest_record(header, stem);
        assert_eq!(
            newest("CUpti_ActivityKernel"),
            Some("CUpti_ActivityKernel10")
        );
        assert_eq!(newest("CUpti_ActivityMemcpy"), Some("CUpti_ActivityMemcpy"));
        assert_eq!(newest("CUpti_ActivityMemset"), None);
    }
}
