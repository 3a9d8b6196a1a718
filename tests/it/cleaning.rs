use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

#[cfg(unix)]
use crate::support::Text;
use crate::support::text_checks::{transcribe, whole};
use crate::support::{Project, for_all};

#[test]
fn only_what_was_redrawn_is_dropped() {
    let project = Project::one("cat text", json!({}));
    let mut client = project.serve();
    for (printed, shown) in [
        (
            "error: port 8080\r is taken\n",
            "error: port 8080 is taken\n",
        ),
        ("long frame\rshort\rend\n", "long frame short end\n"),
        ("long frame\rshort\rthe longest\n", "the longest\n"),
        ("long frame\rend\x1b[K\n", "end\n"),
        ("long frame\r          \rend\n", "end\n"),
        ("日本語\rabc\n", "日本語 abc\n"),
        ("abc\r\0\0\0\0\n", "abc    \n"),
        ("o\0k\0\r\0\n\0", "o k  \n "),
        ("a.*b\r\x1b[m\x1b[K\n", "a.*b\n"),
        ("10%\x08\x08\x0899%\n", "99%\n"),
        ("N\x08Na\x08a _\x08m\n", "Na m\n"),
        ("[    ] job\r\x1b[1C ok \n", "[ ok ] job\n"),
        ("kept\n1 of 2\n\x1b[1A\x1b[2K2 of 2\n", "kept\n2 of 2\n"),
        (
            "a 1\nb 1\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gdone\n",
            "done\n",
        ),
        ("a 1\nb 1\n\x1b[2Aa 2\r\x1b[2Bend\n", "a 2\nb 1\nend\n"),
        ("error\n\x1b[2Aok\n", "ok\nerror\n"),
        (
            "first build\n\x1b[2J\x1b[3J\x1b[H\x1bcsecond\n",
            "first build\nsecond\n",
        ),
        (
            "@@ -1,2 +1,2 @@\n same\r\n-a\n+a\r\nend\n- b\r\n",
            "@@ -1,2 +1,2 @@\n same\n-a\n+a\r\nend\n- b\n",
        ),
        ("@@ -1 +1 @@\r\n-a\r\n+a\r\r\n", "@@ -1 +1 @@\n-a\n+a\r\n"),
        (
            "@@ -1,2 +1,2 @@\n \r\n-a\n+a\r\n",
            "@@ -1,2 +1,2 @@\n \n-a\n+a\r\n",
        ),
        ("1c1\n< a\r\n---\n> a\n", "1c1\n< a\r\n---\n> a\n"),
    ] {
        project.write("text", printed);
        assert_eq!(client.run("it").ok(), shown, "{printed:?}");
        assert_eq!(
            whole(&transcribe(printed.as_bytes().chunks(1))),
            shown,
            "{printed:?}, a byte at a time"
        );
    }
}

#[test]
fn a_change_of_line_endings_shows_in_gits_diff() {
    let script =
        r"git init -q; printf 'a\n' >f; git add f; printf 'a\r\n' >f; git diff; git diff --color";
    let reply = Project::one(script, json!({})).serve().run("it").ok();
    assert_eq!(reply.matches("\n-a\n+a\r\n").count(), 2, "{reply:?}");
}

#[test]
fn a_blank_line_with_crlf_does_not_end_a_hunk() {
    let script = r"git init -q; printf '\r\n\t\r\na\n' >f; git add f; printf '\r\n\t\r\na\r\n' >f; git diff; git diff --color";
    let reply = Project::one(script, json!({})).serve().run("it").ok();
    assert_eq!(reply.matches("\n-a\n+a\r\n").count(), 2, "{reply:?}");
}

#[cfg(unix)]
#[test]
fn a_line_that_is_redrawn_after_it_was_read_is_news_again() {
    let script =
        r"printf 'kept\nbuilding\nup\n'; cat gate; printf '\033[2A\033[2Kfinished\n\n'; sleep 300";
    let project = Project::one(script, json!({ "background": true, "ready": "up" }));
    project.make_pipes(&["gate"]);
    let mut client = project.serve();
    let id = crate::support::run_id(client.run("it").ok().has("building"));
    project.write("gate", "");
    client
        .call("read_output", json!({ "run": id, "wait": 50 }))
        .ok()
        .has("finished\nup")
        .lacks("kept");
}

#[derive(Clone, Debug)]
enum Step {
    Write(usize),
    Newline,
    Return,
    Backspace,
    Up(usize),
    Forward(usize),
    EraseRest,
    EraseLine,
    Colour,
    Nul,
}

/// A plain terminal, on which every character that is written is a different one.
#[derive(Default)]
struct Terminal {
    cells: std::collections::BTreeMap<(isize, usize), char>,
    row: isize,
    column: usize,
    printed: String,
    written: u32,
}

impl Terminal {
    fn take(&mut self, step: &Step) {
        let Self { row, column, .. } = *self;
        let code = match *step {
            Step::Write(length) => return (0..length).for_each(|_| self.write()),
            Step::Newline => {
                self.row += 1;
                self.column = 0;
                "\n".into()
            }
            Step::Return => {
                self.column = 0;
                "\r".into()
            }
            Step::Backspace => {
                self.column = column.saturating_sub(1);
                "\x08".into()
            }
            Step::Up(rows) => {
                self.row -= rows as isize;
                format!("\x1b[{rows}A")
            }
            Step::Forward(columns) => {
                self.column += columns;
                format!("\x1b[{columns}C")
            }
            Step::EraseRest => {
                self.cells
                    .retain(|cell, _| cell.0 != row || cell.1 < column);
                "\x1b[K".into()
            }
            Step::EraseLine => {
                self.cells.retain(|cell, _| cell.0 != row);
                "\x1b[2K".into()
            }
            Step::Colour => "\x1b[1m".into(),
            Step::Nul => "\0".into(),
        };
        self.printed += &code;
    }

    fn write(&mut self) {
        // Canadian syllabics: several hundred letters, each one column wide.
        let letter = char::from_u32(0x1401 + self.written).unwrap();
        self.written += 1;
        self.cells.insert((self.row, self.column), letter);
        self.column += 1;
        self.printed.push(letter);
    }
}

#[test]
fn no_text_is_lost_unless_a_later_write_covered_or_erased_it() {
    let step = prop_oneof![
        8 => (1..8_usize).prop_map(Step::Write),
        3 => Just(Step::Newline),
        4 => Just(Step::Return),
        2 => Just(Step::Backspace),
        2 => (1..4_usize).prop_map(Step::Up),
        1 => (1..6_usize).prop_map(Step::Forward),
        1 => Just(Step::EraseRest),
        1 => Just(Step::EraseLine),
        1 => Just(Step::Colour),
        1 => Just(Step::Nul),
    ];
    for_all(3000, (vec(step, 0..40), 1..60_usize), |(steps, size)| {
        let mut terminal = Terminal::default();
        steps.iter().for_each(|step| terminal.take(step));
        let text = whole(&transcribe(terminal.printed.as_bytes().chunks(size)));
        for letter in terminal.cells.values() {
            assert_eq!(
                text.matches(*letter).count(),
                1,
                "{letter} of {:?} in {text:?}",
                terminal.printed
            );
        }
    });
}
