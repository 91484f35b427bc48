use std::path::Path;

/// The bytes free for an ordinary user, and the size, of the disk that holds `dir`.
#[cfg(unix)]
#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
pub fn disk_space(dir: &Path) -> Option<(u64, u64)> {
    use std::{ffi::CString, os::unix::ffi::OsStrExt};

    let dir = CString::new(dir.as_os_str().as_bytes()).ok()?;
    // SAFETY: all zeroes is a valid `statvfs`, and both pointers are to live values.
    let disk = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(dir.as_ptr(), &mut disk) == 0).then_some(disk)?
    };
    let bytes = |blocks: libc::fsblkcnt_t| (blocks as u64).saturating_mul(disk.f_frsize as u64);
    Some((bytes(disk.f_bavail), bytes(disk.f_blocks)))
}

#[cfg(windows)]
pub fn disk_space(dir: &Path) -> Option<(u64, u64)> {
    use std::{os::windows::ffi::OsStrExt, ptr};

    use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;

    let dir: Vec<u16> = dir.as_os_str().encode_wide().chain([0]).collect();
    let (mut free, mut total) = (0, 0);
    // SAFETY: the path ends in a zero, and the other pointers are null or to live locals.
    let known = unsafe { GetDiskFreeSpaceExW(dir.as_ptr(), &mut free, &mut total, ptr::null_mut()) } != 0;
    known.then_some((free, total))
}
