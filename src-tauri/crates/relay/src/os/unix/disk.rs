use std::{ffi::CString, os::unix::ffi::OsStrExt, path::Path};

/// The bytes free for an ordinary user, and the size, of the disk that holds `dir`.
#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
pub fn disk_space(dir: &Path) -> Option<(u64, u64)> {
    let dir = CString::new(dir.as_os_str().as_bytes()).ok()?;
    // SAFETY: all zeroes is a valid `statvfs`, and both pointers are to live values.
    let disk = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(dir.as_ptr(), &mut disk) == 0).then_some(disk)?
    };
    let bytes = |blocks: libc::fsblkcnt_t| (blocks as u64).saturating_mul(disk.f_frsize as u64);
    Some((bytes(disk.f_bavail), bytes(disk.f_blocks)))
}
