use serde_json::json;

use crate::support::{Project, Text};

/// The values of A to F, with `-` for one that is unset.
const PRINT: &str = r#"printf '%s|' "${A--}" "${B--}" "${C--}" "${D--}" "${E--}" "${F--}""#;

fn read(content: impl AsRef<[u8]>) -> String {
    let project = Project::one(PRINT, json!({ "envFile": ".env" }));
    project.write(".env", content).serve().run("it").ok()
}

#[test]
fn lines_are_read_as_people_write_them() {
    for (text, values) in [
        (
            "# note\nexport A=one \nB=\"${A} two\" # why\nC=pa$word\nD='${A}'\nE=\"x\\$y\"\nF=\"a\nb\"",
            "one|one two|pa$word|${A}|x$y|a\nb|",
        ),
        (
            "A={\"a\":1}\nB = two words # why\nC=\"C:\\Users\\x\"\nD=a#b\nE= # none\nF=${NONE:-usual}",
            r#"{"a":1}|two words|C:\Users\x|a#b||usual|"#,
        ),
        (
            "A\nB='it\\'s'\nC=`a 'b' \"c\"`\nD=\"a\\tb\"\nE='C:\\tools\\'\nF='x'",
            "-|it's|a 'b' \"c\"|a\tb|C:\\tools\\|x|",
        ),
        (
            "X=x\nY=\nA=${X:?m}\nB=${X:+b}${Y:+no}${Y+!}\nC=${Y-c}\nD=${NONE-d}\nE=${NONE:-${Y:-${X}}}\nF=${NONE:?m}",
            "x|b!||d|x|-|",
        ),
    ] {
        assert_eq!(read(text), values, "{text}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "A=café\nB=\"two\nlines\"\n# é\nC='x'\n";
    let crlf = text.replace('\n', "\r\n");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{crlf}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect::<Vec<_>>()
    };
    let latin1_comment = [&b"# \xe9\n"[..], text.as_bytes()].concat();
    for saved in [
        text.into(),
        format!("\u{feff}{text}").into(),
        crlf.clone().into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        latin1_comment,
    ] {
        assert_eq!(read(saved), "café|two\nlines|x|-|-|-|");
    }
}

#[test]
fn an_unreadable_line_is_skipped_and_check_names_it_without_its_value() {
    let nested = format!("B={}hunter2{}", "${X:-".repeat(40), "}".repeat(40));
    for (line, fault) in [
        (&b"DB_PASSWORD hunter2"[..], "line 3 is not NAME=value"),
        (b"B='hunter2' and more", "line 3 has a quote"),
        (b"B=\"hunter2", "line 3 has a quote"),
        (b"B=${hunter2:?hunter2}", "line 3 requires a variable"),
        (b"B=${hunter2", "line 3 has a `${`"),
        (b"B=hunter2\xe9", "line 3 is not UTF-8"),
        (nested.as_bytes(), "line 3 has a `${`"),
    ] {
        let project = Project::one(PRINT, json!({ "envFile": ".env" }));
        project.write(".env", [b"A='1\n2'\n", line, b"\nC=3"].concat());
        assert_eq!(project.serve().run("it").ok(), "1\n2|-|3|-|-|-|");
        project
            .cli(&["check", "--strict"])
            .exits(1)
            .stderr
            .has(fault)
            .lacks("hunter2");
    }
    let project = Project::one("true", json!({ "envFile": ".env" }));
    project.write(".env", format!("A=hunter2\n{}", "A=${A}${A}\n".repeat(60)));
    project
        .cli(&["check"])
        .exits(0)
        .stderr
        .has("limit of 4 MiB");
}

#[test]
fn a_list_is_read_in_order_and_a_missing_file_is_no_warning() {
    let project = Project::one(
        PRINT,
        json!({ "envFile": [".env", "missing.env", ".env.local"] }),
    );
    project.cli(&["check", "--strict"]).exits(0);
    project
        .write(".env", "A=a\nB=b")
        .write(".env.local", "B=${A}${B}\nC=c");
    assert_eq!(project.serve().run("it").ok(), "a|ab|c|-|-|-|");
}
