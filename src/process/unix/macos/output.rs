use std::os::fd::OwnedFd;

/// Reads one command's output.
#[derive(Default)]
pub struct OutputReader {}

impl OutputReader {
    /// Well above the size of a pipe here, and of a terminal's buffer.
    pub const MOST_UNREAD: usize = 1024 * 1024;

    pub fn read(&self, source: &OwnedFd, buffer: &mut [u8]) -> rustix::io::Result<usize> {
        rustix::io::read(source, buffer)
    }

    /// The kernel grows a pipe by itself here.
    pub fn widen(&self, _source: &OwnedFd) {}
}
