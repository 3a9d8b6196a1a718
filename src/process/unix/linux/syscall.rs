use std::io;

/// The result of a call that returns a negative number for an error.
pub fn checked(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
