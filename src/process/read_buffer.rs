//! The memory that a command's output is read into.

/// Some AMD processors copy five times more slowly to just past the start of a page, which is where
/// the allocator puts a large buffer.
const ALIGNMENT: usize = 64;

pub struct ReadBuffer(Vec<u8>);

impl ReadBuffer {
    pub fn new(length: usize) -> Self {
        Self(vec![0; length + ALIGNMENT])
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let length = self.0.len() - ALIGNMENT;
        let address = self.0.as_ptr().addr();
        let start = address.next_multiple_of(ALIGNMENT) - address;
        &mut self.0[start..start + length]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_of_any_length_is_whole_and_aligned() {
        for length in [1, 4096, 256 * 1024, 64 * 1024 * 1024] {
            let mut buffer = ReadBuffer::new(length);
            assert_eq!(buffer.bytes().len(), length);
            assert_eq!(buffer.bytes().as_ptr().addr() % ALIGNMENT, 0);
        }
    }
}
