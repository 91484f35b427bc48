//! What Windows knows about a file besides its content.

use std::{
    fs::File,
    os::windows::{ffi::OsStrExt, io::AsRawHandle},
    path::Path,
    ptr,
};

use windows_sys::Win32::{
    Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW},
    Storage::FileSystem::{BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle},
};

pub fn has_one_name(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and `about` is a live local.
    let is_known = unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut about) } != 0;
    is_known && about.nNumberOfLinks <= 1
}

/// A new file has its folder's access list, which may let more people read it. Says whether it could.
pub fn copy_access_list(from: &Path, to: &Path) -> bool {
    let [from, to] = [from, to].map(|path| Vec::from_iter(path.as_os_str().encode_wide().chain([0])));
    let mut size = 0;
    // SAFETY: both names end with a zero, and the buffer is aligned and holds `size` bytes.
    unsafe {
        GetFileSecurityW(from.as_ptr(), DACL_SECURITY_INFORMATION, ptr::null_mut(), 0, &mut size);
        let mut buffer = vec![0u64; (size as usize).div_ceil(8)];
        let descriptor = buffer.as_mut_ptr().cast();
        GetFileSecurityW(from.as_ptr(), DACL_SECURITY_INFORMATION, descriptor, size, &mut size) != 0
            && SetFileSecurityW(to.as_ptr(), DACL_SECURITY_INFORMATION, descriptor) != 0
    }
}
