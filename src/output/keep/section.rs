use super::block::count_lines;

/// Neighbouring lines. The first and the last may be parts of longer ones.
#[derive(Clone)]
pub(in crate::output) struct Section {
    pub first_line: u64,
    pub text: String,
}

impl Section {
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        let text = self.text.as_str();
        let unfinished = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(unfinished);
        let mut start = 0;
        let lines = ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
        (self.first_line..).zip(lines)
    }

    /// The line that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> u64 {
        self.first_line + count_lines(&self.text.as_bytes()[..offset])
    }

    pub fn newlines(&self) -> u64 {
        count_lines(self.text.as_bytes())
    }

    /// Where line `number` starts, or the end of the text.
    pub fn offset_of(&self, number: u64) -> usize {
        let Some(skipped) = number.checked_sub(self.first_line + 1) else {
            return 0;
        };
        memchr::memchr_iter(b'\n', self.text.as_bytes())
            .nth(skipped as usize)
            .map_or(self.text.len(), |at| at + 1)
    }

    pub fn starting_at(mut self, number: u64) -> Self {
        self.text.drain(..self.offset_of(number));
        self.first_line = self.first_line.max(number);
        self
    }
}
