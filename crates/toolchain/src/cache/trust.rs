//! Whether anyone but this user and root can change a file.

use std::ffi::{CStr, CString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io, mem, ptr};

const STICKY: u32 = 0o1000;

pub fn user() -> u32 {
    // SAFETY: the call has no precondition.
    unsafe { libc::geteuid() }
}

/// For a file or folder in an entry, where even a sticky folder would let others add files.
pub fn is_closed(facts: &Metadata) -> bool {
    [0, user()].contains(&facts.uid()) && (facts.is_symlink() || facts.mode() & 0o022 == 0)
}

/// Whether no other ordinary user can change or replace what this absolute path leads to, as far
/// as it exists.
pub fn is_protected(path: &Path) -> bool {
    let home = env::var_os("HOME").map(PathBuf::from).unwrap_or_default();
    path.ancestors().all(|step| {
        let Ok(facts) = fs::symlink_metadata(step) else {
            return true;
        };
        // Who owns the folders above the homes is an administrator. In a container, that is `nobody`.
        let is_above_home = home.parent().is_some_and(|homes| homes.starts_with(step));
        if ![0, user()].contains(&facts.uid()) && !is_above_home {
            false
        } else if facts.is_symlink() {
            let target = fs::read_link(step).map(|target| step.with_file_name(target));
            step.exists() && target.is_ok_and(|target| is_protected(&target))
        } else {
            let mode = facts.mode();
            facts.is_dir() && mode & STICKY != 0
                || mode & 0o002 == 0 && (mode & 0o020 == 0 || is_own_group(step, &facts))
        }
    })
}

/// Many systems give each user a group of the same name, and a umask that lets it write.
fn is_own_group(path: &Path, facts: &Metadata) -> bool {
    let path = CString::new(path.as_os_str().as_bytes()).unwrap_or_default();
    let mut texts = [[0; 4096]; 2];
    let [of_user, of_group] = texts.each_mut().map(|text| text.as_mut_ptr());
    // SAFETY: each buffer has the size given, and a record is read only if it was found.
    unsafe {
        let (mut account, mut group): (libc::passwd, libc::group) = mem::zeroed();
        let (mut has_account, mut has_group) = (ptr::null_mut(), ptr::null_mut());
        libc::getpwuid_r(user(), &mut account, of_user, 4096, &mut has_account);
        libc::getgrgid_r(facts.gid(), &mut group, of_group, 4096, &mut has_group);
        // With an access control list, the group's bits stand for all whom it names.
        let list = c"system.posix_acl_access".as_ptr();
        !has_account.is_null()
            && !has_group.is_null()
            && account.pw_gid == group.gr_gid
            && CStr::from_ptr(account.pw_name) == CStr::from_ptr(group.gr_name)
            && (*group.gr_mem).is_null()
            && libc::getxattr(path.as_ptr(), list, ptr::null_mut(), 0) < 0
    }
}

/// Makes the missing folders of a path such that only this user can write to them.
pub fn create_folders(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o755)
        .create(path)
}

/// Folders of this user's among the temporary files, each made when it is asked for.
pub fn spare_folders() -> impl Iterator<Item = PathBuf> {
    let parents = [env::temp_dir(), "/tmp".into(), "/dev/shm".into()];
    parents.into_iter().filter_map(|parent| {
        let folder = std::path::absolute(parent.join(format!("rsinst-cache-{}", user()))).ok()?;
        let mode = fs::metadata(&parent).ok()?.mode();
        if mode & 0o022 != 0 && mode & STICKY == 0 {
            return None;
        }
        let _ = fs::DirBuilder::new().mode(0o700).create(&folder);
        let found = fs::symlink_metadata(&folder).ok()?;
        (found.is_dir() && found.uid() == user() && is_closed(&found)).then_some(folder)
    })
}
