//! How costs grow with the number of commands.

use serde_json::{Value, json};

use crate::support::Project;
use crate::timing::{compare, median, milliseconds, succeed};

fn config(commands: usize, edition: usize) -> Value {
    let command = |index| {
        json!({
            "name": format!("task_{index}"),
            "description": format!("Task {index}, edition {edition}"),
            "command": format!("printf '%s\\n' {index} \"$WORD\" | cat"),
            "arguments": [{ "name": "WORD", "default": "hello" }],
        })
    };
    (0..commands).map(command).collect()
}

pub fn run() {
    let projects = [10, 100, 1000, 10_000].map(|commands| Project::new(config(commands, 0)));
    let names = [
        "10 commands",
        "100 commands",
        "1,000 commands",
        "10,000 commands",
    ];
    let for_each_size = |title, rounds, work: &dyn Fn(usize)| {
        let mut works = [0, 1, 2, 3].map(|size| move || work(size));
        let contenders = names
            .iter()
            .zip(&mut works)
            .map(|(name, work)| (*name, work as &mut dyn FnMut()));
        compare(title, rounds, &mut contenders.collect::<Vec<_>>());
    };
    for_each_size("check", 11, &|size| {
        succeed(&mut projects[size].command(&["check"]))
    });
    for_each_size("start and tools/list", 11, &|size| {
        assert!(projects[size].serve().tools().len() > 10)
    });
    let clients = projects
        .each_ref()
        .map(|project| std::cell::RefCell::new(project.serve()));
    for_each_size("one call", 300, &|size| {
        assert_eq!(clients[size].borrow_mut().run("task_7").ok(), "7\nhello\n")
    });

    println!("from a save to its announcement");
    for (size, commands) in [(0, 10), (2, 1000), (3, 10_000)] {
        let reload = |edition| {
            projects[size].write(
                "next.json",
                json!({ "commands": config(commands, edition) }).to_string(),
            );
            milliseconds(|| {
                std::fs::rename(
                    projects[size].path("next.json"),
                    projects[size].path("mcp-cli.json"),
                )
                .unwrap();
                clients[size]
                    .borrow_mut()
                    .notification("notifications/tools/list_changed");
            })
        };
        println!(
            "  {:<36}{:>10.2} ms",
            names[size],
            median((1..=11).map(reload).collect())
        );
    }
}
