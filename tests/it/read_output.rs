use serde_json::{Value, json};

use crate::support::{Client, Project, Reply, Text, run_id};

fn reader(command: &str) -> impl FnMut(Value) -> Reply {
    let project = Project::one(command, json!({}));
    let mut client = project.serve();
    let id = run_id(&client.run("it").text);
    move |mut arguments| {
        let _keep = &project;
        arguments["run"] = id.clone().into();
        client.call("read_output", arguments)
    }
}

#[test]
fn a_range_is_verbatim_and_says_where_to_go_on() {
    let mut read = reader("seq 100000");
    assert_eq!(
        read(json!({ "fromLine": 70000, "toLine": "70002" })).ok(),
        "lines 70000-70002 of 100000; it has ended: exit code 0\n70000\n70001\n70002\n"
    );
    let (mut next, mut seen) = (Some(1), Vec::new());
    while let Some(from) = next {
        let page = read(json!({ "fromLine": from })).ok();
        assert!(page.len() <= 8000);
        seen.extend(page.lines().filter_map(|line| line.parse::<u32>().ok()));
        next = page
            .split_once("fromLine=")
            .map(|(_, rest)| rest.trim_end_matches(']').parse().unwrap());
    }
    assert!(seen.into_iter().eq(1..=100_000));
}

#[test]
fn a_long_line_is_paged_whole() {
    let mut read = reader("echo first; seq 60000 | sed 's/$/é/' | tr -d '\\n'; echo; echo last");
    let (mut skip, mut seen) = (Some("0".to_owned()), String::new());
    while let Some(bytes) = skip {
        let page = read(json!({ "fromLine": 2, "skipBytes": bytes })).ok();
        assert!(page.len() <= 8000);
        seen += page.lines().nth(1).unwrap();
        skip = page
            .split_once("fromLine=2 skipBytes=")
            .map(|(_, rest)| rest.trim_end_matches(']').to_owned());
    }
    assert_eq!(
        seen,
        (1..=60000)
            .map(|number| format!("{number}é"))
            .collect::<String>()
    );
    read(json!({ "fromLine": 2, "skipBytes": 1e9 }))
        .ok()
        .has("lines 2-3 of 3")
        .has("\n\nlast\n");
}

#[test]
fn a_search_gives_line_numbers_and_context() {
    let mut read = reader("seq 100000");
    read(json!({ "search": "^(5000|5001|99999)$" }))
        .ok()
        .has("\n4998-4998\n4999-4999\n5000:5000\n5001:5001\n5002-5002\n5003-5003\n--\n99997-")
        .has("100000-100000\n");
    read(json!({ "search": "7" }))
        .ok()
        .has("go on with fromLine=");
    read(json!({ "search": "^77$", "fromLine": 78 }))
        .ok()
        .has("no match");
    read(json!({ "search": r"[^x]*^4242$" }))
        .ok()
        .has("\n4242:4242\n")
        .lacks("\n1:1\n");
}

#[test]
fn a_match_in_a_long_line_is_shown_with_its_surroundings() {
    let mut read = reader("seq 200000 | tr '\\n' ' '");
    read(json!({ "search": " 150000 " }))
        .ok()
        .has("1:…")
        .has("149999 150000 150001");
}

#[test]
fn a_mistake_says_what_to_do_instead() {
    let mut read = reader("seq 5000");
    read(json!({ "fromLine": 5001 }))
        .error()
        .has("past the end")
        .has("1-5000");
    read(json!({ "fromLine": 9, "toLine": 3 }))
        .error()
        .has("Swap them");
    read(json!({ "search": "f(" }))
        .error()
        .has("not a regular expression")
        .has("literally");
    read(json!({ "line": 3 }))
        .error()
        .has("takes run, fromLine");
    Project::new(json!([]))
        .serve()
        .call("read_output", json!({ "run": "abc" }))
        .error()
        .has("no run `abc`")
        .has("call the command again");
}

#[test]
fn a_run_keeps_its_start_and_end_and_the_oldest_run_makes_room() {
    let project = Project::one(
        "echo first; yes $(seq -s - 300) | head -n 70000; echo last",
        json!({}),
    );
    let mut client = project.serve();
    let search = |client: &mut Client, id: &str| {
        client.call("read_output", json!({ "run": id, "search": "first|last" }))
    };
    let ids: Vec<_> = (0..3).map(|_| run_id(&client.run("it").ok())).collect();
    search(&mut client, &ids[0])
        .ok()
        .has("1:first")
        .has("70002:last")
        .has("too much to keep");
    for _ in 0..2 {
        client.run("it").ok();
    }
    search(&mut client, &ids[0]).error().has("expire");
    search(&mut client, &ids[2]).ok().has("70002:last");
}

#[cfg(unix)]
#[test]
fn chatty_servers_leave_room_for_other_runs() {
    let chatter = "yes \"$(printf %0999d 0)\" | head -c 70000000; echo settled; sleep 300";
    let project = Project::new(json!([
        { "name": "dev", "command": chatter, "arguments": ["N"], "background": true },
        { "name": "build", "command": "seq 600000" },
    ]));
    let mut client = project.serve();
    let earlier = run_id(&client.run("build").ok());
    for number in 0..4 {
        let dev = run_id(&client.call("dev", json!({ "N": number })).ok());
        client
            .call(
                "read_output",
                json!({ "run": dev, "search": "^settled", "wait": 50 }),
            )
            .ok()
            .has(":settled");
    }
    for build in [earlier, run_id(&client.run("build").ok())] {
        client
            .call("read_output", json!({ "run": build, "search": "^300000$" }))
            .ok()
            .has("300000:300000");
    }
}

#[test]
fn paging_skips_nothing_in_the_smallest_reply_beside_a_notice() {
    let project = Project::one("seq 1000 1200", json!({ "maxOutputBytes": 256 }));
    let mut client = project.serve();
    let id = run_id(&client.run("it").ok());
    project.write("mcp-cli.json", "{");
    let mut read = Vec::new();
    let mut next = Some(1);
    while let Some(line) = next {
        let page = client
            .call("read_output", json!({ "run": id, "fromLine": line }))
            .ok();
        assert!(page.has("mcp-cli: ").len() <= 256);
        read.extend(page.lines().filter_map(|line| line.parse::<u32>().ok()));
        let onward = page
            .split_once("fromLine=")
            .and_then(|(_, rest)| rest.split_once(']'));
        next = onward.map(|(line, _)| line.parse::<u32>().unwrap());
    }
    assert_eq!(read, (1000..=1200).collect::<Vec<_>>());
}
