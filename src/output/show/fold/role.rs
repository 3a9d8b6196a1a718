//! The parts that a line can play in the output of a build or a test run.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Nothing is known of it, so it is kept. In a report, it is part of the message.
    Unknown,
    Blank,

    // Lines between reports. Each ends the report before it.
    /// A passing test, progress or a banner.
    Progress,
    /// Says what the next line is about, and is kept if that is.
    Title,
    /// Counts and verdicts.
    Summary,
    /// The summary of a part that passed, which matters only if all did.
    Passed,

    // Lines that open a report.
    /// Names a failed test, above its message.
    Failure,
    /// The same, where several in a row share one message.
    SharedFailure,
    /// Names a failed test, below its message.
    LateFailure,
    /// Names a test as it starts. It matters only if the test goes on to print something.
    Start,
    /// A compiler's or a linter's.
    Error,
    Warning,

    // Lines within a report.
    /// More of the test's name, if it is directly below the name.
    Name,
    /// In a stack that lists the innermost call first.
    Frame,
    /// In a stack that lists the innermost call last, each with its source below it.
    PythonFrame,
    /// A function's name, above the frame that gives its place.
    Function,
    /// A compiler's remark on another place, with the source below it.
    Note,
    /// Worth showing, but it differs between reports of one cause, as a line of source does.
    Detail,
    /// The source line that failed, below the lines that lead up to it.
    Statement,
    /// Those lines, if a `Statement` ends them.
    Listing,
    /// The rest of the report is what the test printed.
    Captured,
    /// A rule, stock advice or a library's frame.
    Noise,

    /// Names a failed test that has a report elsewhere.
    Mention,
    /// The indented lines below it are mentions.
    MentionList,
    /// A test's name with no mark, if it stands before the first report or summary.
    Outline,
}

impl Role {
    pub fn is_between_reports(self) -> bool {
        matches!(
            self,
            Self::Progress | Self::Title | Self::Summary | Self::Passed
        )
    }

    /// Its patterns say no more than how a line is indented, so any other pattern comes first.
    pub fn is_last_resort(self) -> bool {
        matches!(self, Self::Name | Self::Listing | Self::Outline)
    }

    pub fn is_frame(self) -> bool {
        matches!(self, Self::Frame | Self::PythonFrame)
    }
}
