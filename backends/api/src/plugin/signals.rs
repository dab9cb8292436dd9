//! Signals, by which a plugin's processes are paused and ended.
#![allow(unsafe_code)]

/// Signals the process group that `leader` leads, if there is one.
pub fn signal_group(leader: u32, signal: i32) {
    // SAFETY: the call touches no memory.
    unsafe { libc::killpg(leader.cast_signed(), signal) };
}

/// Ends this process and any that the plugin started, without running the plugin's destructors.
pub fn end_process() -> ! {
    signal_group(std::process::id(), libc::SIGKILL);
    std::process::exit(2)
}

/// A paused process cannot see its parent hang up, so it asks to be woken when that ends.
pub fn wake_when_orphaned() {
    #[cfg(target_os = "linux")]
    // SAFETY: the call touches no memory.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGCONT as libc::c_ulong)
    };
}
