//! Hands freed memory back to the system, so that a server which has built apps is small again when it is idle.

/// For a command that runs for a long time. It never returns.
///
/// glibc keeps what each thread has freed for that thread's next use, and builds run on many threads.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub async fn give_back() {
    use std::ffi::c_int;

    const M_TRIM_THRESHOLD: c_int = -1;
    const M_MMAP_THRESHOLD: c_int = -3;
    const EVERY: std::time::Duration = std::time::Duration::from_secs(2);

    // SAFETY: these are glibc's own signatures. Both take the allocator's locks, and are sound with any number.
    #[expect(unsafe_code, reason = "the standard library cannot ask the allocator to shrink")]
    unsafe extern "C" {
        safe fn mallopt(setting: c_int, value: c_int) -> c_int;
        safe fn malloc_trim(bytes_to_keep: usize) -> c_int;
    }

    // Left alone, both grow with the largest block ever freed, and a trim does not reach the end of a thread's heap.
    mallopt(M_TRIM_THRESHOLD, 128 << 10);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    loop {
        tokio::time::sleep(EVERY).await;
        malloc_trim(0);
    }
}

/// The other allocators do it by themselves.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub async fn give_back() {}
