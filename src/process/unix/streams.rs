use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use tokio::io::{AsyncRead, AsyncWrite};

type Streams = (
    Box<dyn AsyncRead + Send + Unpin>,
    Box<dyn AsyncWrite + Send + Unpin>,
);

/// The server's own stdin and stdout, where they are sockets, as clients written in Node make them.
/// Driving them from the event loop saves two thread hand-offs a message.
pub fn standard_streams() -> Option<Streams> {
    let socket = |fd: BorrowedFd| {
        let socket = UnixStream::from(fd.try_clone_to_owned().ok()?);
        socket.local_addr().is_ok().then_some(socket)
    };
    let drive = |socket: UnixStream| {
        socket.set_nonblocking(true).ok()?;
        tokio::net::UnixStream::from_std(socket).ok()
    };
    let (input, output) = (
        socket(std::io::stdin().as_fd())?,
        socket(std::io::stdout().as_fd())?,
    );
    Some((Box::new(drive(input)?), Box::new(drive(output)?)))
}
