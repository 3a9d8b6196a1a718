use std::process::{Command, Stdio};
use std::time::Instant;

pub type Contender<'a> = (&'a str, &'a mut dyn FnMut());

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

/// Prints each contender's median, and its ratio to the first. They take turns, so noise hits all alike.
pub fn compare(title: &str, rounds: usize, contenders: &mut [Contender]) {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..rounds {
        for ((_, work), times) in contenders.iter_mut().zip(&mut times) {
            times.push(milliseconds(work));
        }
    }
    let medians: Vec<f64> = times.into_iter().map(median).collect();
    println!("{title}");
    for ((name, _), median) in contenders.iter().zip(&medians) {
        println!("  {name:<36}{median:>10.2} ms{:>8.2}x", median / medians[0]);
    }
}

/// Runs a program, reading and dropping its output, and returns its exit code.
pub fn drain(command: &mut Command) -> i32 {
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut output = std::io::BufReader::with_capacity(64 * 1024, child.stdout.take().unwrap());
    std::io::copy(&mut output, &mut std::io::sink()).unwrap();
    child.wait().unwrap().code().unwrap()
}

pub fn succeed(command: &mut Command) {
    assert_eq!(drain(command), 0, "{command:?}");
}

/// The whole path, as the standard library starts a program more slowly if it has to search.
pub fn installed(program: &str) -> Option<String> {
    let found = std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|file| file.is_file());
    if found.is_none() {
        println!("skipped: {program} is not installed");
    }
    found?.into_os_string().into_string().ok()
}
