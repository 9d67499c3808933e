//! Work that overlaps.

/// Runs `other` on a thread of its own while this one runs `own`.
pub fn beside<A: Send, B>(other: impl FnOnce() -> A + Send, own: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (other, own) = (scope.spawn(other), own());
        (other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), own)
    })
}
