use serde_json::json;

use crate::support::{Project, Text};

fn excerpt(output: &str) -> String {
    let reply = Project::one("cat log; exit 1", json!({}))
        .write("log", output)
        .serve()
        .run("it")
        .error();
    assert!(reply.len() <= 8000);
    reply
}

/// Varied enough that no line is a repeat of another.
fn routine(lines: usize, seed: usize) -> String {
    const WORDS: [&str; 13] = [
        "cache", "index", "order", "query", "route", "stock", "table", "token", "value", "event",
        "graph", "limit", "price",
    ];
    (seed..seed + lines)
        .map(|n| {
            format!(
                "processing {} {} for the {} service\n",
                WORDS[n % 13],
                WORDS[n / 13 % 13],
                WORDS[n / 169 % 13]
            )
        })
        .collect()
}

/// Real output, and the first and last lines of the block that explains it.
const SAMPLES: [(&str, &str, &str); 8] = [
    (
        include_str!("../samples/cargo-build.log"),
        "error[E0308]",
        "found `&str`",
    ),
    (
        include_str!("../samples/cargo-test.log"),
        "panicked at",
        "right:",
    ),
    (
        include_str!("../samples/pytest.log"),
        "___ test_",
        ": AssertionError",
    ),
    (
        include_str!("../samples/jest.log"),
        "● ",
        "at Object.toEqual",
    ),
    (include_str!("../samples/vitest.log"), "AssertionError", "^"),
    (
        include_str!("../samples/tsc.log"),
        "error TS",
        "'string' is not",
    ),
    (include_str!("../samples/gcc.log"), "error: ", "note: each"),
    (
        include_str!("../samples/maven.log"),
        "<<< FAILURE",
        "Test.java:3",
    ),
];

#[test]
fn a_real_failure_is_shown_whole_wherever_it_falls() {
    for (sample, first, last) in SAMPLES {
        let start = sample.find(first).unwrap();
        let block = &sample[start..start + sample[start..].find(last).unwrap() + last.len()];
        for (before, after) in [(0, 2000), (1000, 1000), (2000, 0), (60_000, 60_000)] {
            let reply = excerpt(&format!(
                "{}{sample}{}the end\n",
                routine(before, 0),
                routine(after, 77)
            ));
            reply.has(block).has("the end\n");
        }
    }
}

#[test]
fn an_error_amid_a_flood_is_shown() {
    let project = Project::one(
        "seq 200000; echo 'error: boom'; seq 200000; exit 1",
        json!({}),
    );
    project
        .serve()
        .run("it")
        .error()
        .has("\n200000\nerror: boom\n1\n")
        .has("400001 lines");
}

#[test]
fn an_error_in_the_part_too_long_to_keep_is_shown() {
    let flood = "yes 'a routine line of the kind that a chatty build prints, with no errors: 0 failed' | head -n 500000";
    let project = Project::one(
        &format!("{flood}; echo 'fatal: the cause'; echo '  its detail'; {flood}; exit 1"),
        json!({}),
    );
    project
        .serve()
        .run("it")
        .error()
        .has("fatal: the cause\n  its detail\n");
}

#[test]
fn the_first_cause_and_the_summary_outlast_a_cascade() {
    let cascade: String = (0..3000)
        .map(|n| format!("src/use{n}.c:{n}: error: unknown type name 'Config'\n"))
        .collect();
    let reply = excerpt(&format!(
        "{}config.h:1: fatal error: zlib.h: No such file\n{cascade}3001 errors generated.\n",
        routine(500, 0)
    ));
    reply
        .has("zlib.h: No such file")
        .has("unknown type name")
        .has("3001 errors generated.");
}

#[test]
fn repeats_are_folded_and_long_lines_keep_their_error() {
    excerpt(&format!(
        "start\n{}error: gave up\n",
        "retrying the connection\n".repeat(5000)
    ))
    .has("the same]")
    .has("error: gave up");
    let long = format!(
        "{} TypeError: x is not a function {}\n",
        "a=1;".repeat(5000),
        "b=2;".repeat(5000)
    );
    excerpt(&(routine(500, 0) + &long))
        .has("a=1;a=1;")
        .has("TypeError: x is not a function");
}
