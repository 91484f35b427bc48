//! Windows has no signals or sessions. The relay joins a job that dies with it, and the server's
//! tree is born into that job. Console events reach the server without help.

pub mod endpoint;

use std::{
    fs::File,
    io,
    os::windows::{
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
        process::{CommandExt, ExitStatusExt},
    },
    process::{self, Child, ChildStdin, Command, ExitStatus},
    ptr,
    sync::OnceLock,
    thread::{self, JoinHandle},
    time::Duration,
};

use windows_sys::Win32::{
    Foundation::{
        ERROR_OPERATION_ABORTED, HANDLE, HANDLE_FLAG_INHERIT, INVALID_HANDLE_VALUE, SetHandleInformation,
        WAIT_OBJECT_0,
    },
    System::{
        Console::{
            GetConsoleWindow, GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
            SetConsoleCtrlHandler, SetStdHandle,
        },
        Diagnostics::ToolHelp::{
            CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
        },
        IO::CancelIoEx,
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
            JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
            SetInformationJobObject,
        },
        Pipes::PeekNamedPipe,
        Threading::{
            CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, DETACHED_PROCESS, GetCurrentProcess,
            GetExitCodeProcess, IDLE_PRIORITY_CLASS, INFINITE, OpenProcess, PROCESS_SYNCHRONIZE,
            PROCESS_TERMINATE, TerminateProcess, WaitForSingleObject,
        },
    },
};

/// What the journal calls any console event.
const SIGINT: i32 = 2;
const SWEEPS: usize = 8;
const END_MS: u32 = 500;

/// Never closed: the relay's death closes it, which ends everything in it.
static JOB: OnceLock<OwnedHandle> = OnceLock::new();
static ON_CONSOLE_EVENT: OnceLock<Box<dyn Fn(i32) + Send + Sync>> = OnceLock::new();

pub struct Server(Child);

impl Server {
    pub fn spawn(mut command: Command, _: &Signals, _lifeline: Option<&ChildStdin>) -> io::Result<Self> {
        // Without a job the server still runs, and only its clean-up is lost.
        if let Some(job) = JOB.get().is_none().then(join_new_job).flatten() {
            let _ = JOB.set(job);
        }
        // SAFETY: takes no arguments.
        if unsafe { GetConsoleWindow() }.is_null() {
            command.creation_flags(CREATE_NO_WINDOW);
        }
        command.spawn().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// The console has already told the server.
    pub fn signal(&self, _signal: i32) {}

    pub fn terminate(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        // SAFETY: the handle lives as long as the child.
        unsafe { TerminateProcess(self.0.as_raw_handle(), 1) };
    }

    pub fn wait(&self) -> ExitStatus {
        let mut code = 1;
        // SAFETY: the handle lives as long as the child, and `code` is a live local.
        unsafe {
            WaitForSingleObject(self.0.as_raw_handle(), INFINITE);
            GetExitCodeProcess(self.0.as_raw_handle(), &mut code);
        }
        ExitStatus::from_raw(code)
    }

    /// There are no zombies.
    pub fn reap(&self) {}
}

fn join_new_job() -> Option<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // Breaking away on request is the counterpart of `setsid`, and is how the indexer leaves.
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    let (info, size) = (ptr::from_ref(&limits).cast(), size_of_val(&limits) as u32);
    // SAFETY: the job handle is new and ours, and `info` and `size` describe `limits`.
    unsafe {
        let job = own(CreateJobObjectW(ptr::null(), ptr::null()))?;
        let joined =
            SetInformationJobObject(job.as_raw_handle(), JobObjectExtendedLimitInformation, info, size) != 0
                && AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) != 0;
        joined.then_some(job)
    }
}

/// Ends everything in the job but the relay. In the watchdog, which has none, the job's end has done that.
pub fn sweep(_server: u32) {
    // A process may start another while it is being ended.
    for _ in 0..SWEEPS {
        let others: Vec<_> = job_members().into_iter().filter(|id| *id != process::id()).collect();
        if others.is_empty() {
            return;
        }
        for id in others {
            // SAFETY: the handle is new and ours, and open for both calls.
            unsafe {
                if let Some(member) = own(OpenProcess(PROCESS_TERMINATE | PROCESS_SYNCHRONIZE, 0, id)) {
                    TerminateProcess(member.as_raw_handle(), 1);
                    WaitForSingleObject(member.as_raw_handle(), END_MS);
                }
            }
        }
    }
}

fn job_members() -> Vec<u32> {
    /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for more than one.
    #[repr(C)]
    struct List {
        _assigned: u32,
        listed: u32,
        ids: [usize; 256],
    }
    let Some(job) = JOB.get() else { return Vec::new() };
    let mut list = List { _assigned: 0, listed: 0, ids: [0; 256] };
    let (info, size) = (ptr::from_mut(&mut list).cast(), size_of::<List>() as u32);
    // SAFETY: `info` and `size` describe `list`. If there are more, the call fills it and fails.
    unsafe {
        QueryInformationJobObject(
            job.as_raw_handle(),
            JobObjectBasicProcessIdList,
            info,
            size,
            ptr::null_mut(),
        )
    };
    list.ids.iter().take(list.listed as usize).map(|id| *id as u32).collect()
}

/// It starts before the job exists, and so is outside it.
pub fn detach_watchdog(command: &mut Command) {
    command.creation_flags(DETACHED_PROCESS);
}

pub fn detach_indexer(command: &mut Command) {
    let leave_job = if JOB.get().is_some() { CREATE_BREAKAWAY_FROM_JOB } else { 0 };
    command.creation_flags(DETACHED_PROCESS | IDLE_PRIORITY_CLASS | leave_job);
}

/// The process that started the relay.
pub struct Parent(Option<OwnedHandle>);

impl Parent {
    pub fn find() -> Self {
        // SAFETY: the handle is new and ours.
        Self(parent_id().and_then(|id| unsafe { own(OpenProcess(PROCESS_SYNCHRONIZE, 0, id)) }))
    }

    pub fn is_dead(&self) -> bool {
        // SAFETY: the handle is open.
        let ended = |parent: &OwnedHandle| unsafe { WaitForSingleObject(parent.as_raw_handle(), 0) };
        self.0.as_ref().map(ended) == Some(WAIT_OBJECT_0)
    }

    /// A pipe cannot be asked about its reader without writing to it, so this goes by the process.
    pub fn stopped_reading(&self, stdout: Option<&File>) -> bool {
        stdout.is_none() || self.is_dead()
    }
}

fn parent_id() -> Option<u32> {
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the snapshot is new and ours, and `entry` states its own size.
    unsafe {
        let snapshot = own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))?;
        let mut found = Process32FirstW(snapshot.as_raw_handle(), &mut entry) != 0;
        while found && entry.th32ProcessID != process::id() {
            found = Process32NextW(snapshot.as_raw_handle(), &mut entry) != 0;
        }
        found.then_some(entry.th32ParentProcessID)
    }
}

pub struct Signals;

impl Signals {
    pub fn take_over() -> Self {
        Self
    }

    /// Keeps the relay alive through Ctrl+C, so that the server decides what happens.
    pub fn listen(&self, on_signal: impl Fn(i32) + Send + Sync + 'static) -> io::Result<()> {
        extern "system" fn handle(_event: u32) -> i32 {
            ON_CONSOLE_EVENT.get().map(|tell| tell(SIGINT)).is_some().into()
        }
        let _ = ON_CONSOLE_EVENT.set(Box::new(on_signal));
        // SAFETY: the handler has the required signature and lives for ever.
        unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
        Ok(())
    }
}

pub fn asks_to_stop(_signal: i32) -> bool {
    true
}

pub fn fatal_signal(_status: ExitStatus) -> Option<i32> {
    None
}

pub fn exit_as(status: ExitStatus) -> ! {
    process::exit(status.code().unwrap_or(1))
}

pub fn file(pipe: impl Into<OwnedHandle>) -> File {
    pipe.into().into()
}

/// The process's stdin, stdout and stderr, such that dropping the first two closes them for the
/// client, and no child inherits them. Call it once.
pub fn take_stdio() -> (File, File, File) {
    let take = |which| {
        // SAFETY: the process forgets the standard handle, so that this is its only owner.
        let taken = unsafe {
            let handle = GetStdHandle(which);
            SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
            SetStdHandle(which, ptr::null_mut());
            own(handle)
        };
        let null = || File::options().read(true).write(true).open("NUL").expect("Windows has a null device");
        taken.map_or_else(null, File::from)
    };
    (take(STD_INPUT_HANDLE), take(STD_OUTPUT_HANDLE), take(STD_ERROR_HANDLE))
}

pub fn unread_bytes(pipe: &File) -> usize {
    let (mut bytes, none) = (0, ptr::null_mut());
    // SAFETY: every pointer is null or to a live local.
    unsafe { PeekNamedPipe(pipe.as_raw_handle(), ptr::null_mut(), 0, none, &mut bytes, none) };
    bytes as usize
}

pub fn interrupt_read(_reader: &JoinHandle<()>, source: &File) {
    // SAFETY: the handle is open, and null means every pending operation on it.
    unsafe { CancelIoEx(source.as_raw_handle(), ptr::null()) };
}

pub fn is_interruption(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_OPERATION_ABORTED as i32)
}

/// Only a write can tell.
pub fn has_no_reader(_sink: &File) -> bool {
    false
}

/// Anonymous pipes always block.
pub fn set_nonblocking(_pipe: &File) {}

/// Only a socket given as stdio can refuse to block, and there is no call to wait on any handle.
pub fn wait_readable(_source: &File) {
    thread::sleep(Duration::from_millis(1));
}

pub use wait_readable as wait_writable;

pub fn hangs_up_before_writable(_source: &File, sink: &File) -> bool {
    wait_writable(sink);
    false
}

/// # Safety
/// Nothing else may own the handle.
unsafe fn own(handle: HANDLE) -> Option<OwnedHandle> {
    // SAFETY: the caller's promise, for a handle that is valid.
    (!handle.is_null() && handle != INVALID_HANDLE_VALUE)
        .then(|| unsafe { OwnedHandle::from_raw_handle(handle) })
}
