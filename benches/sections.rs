//! Runs the sections of a benchmark that the command line names, or all of them.

use std::time::Instant;

pub fn run_wanted(sections: &[(&str, fn())]) {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, run) in sections {
        if wanted.is_empty() || wanted.iter().any(|own| own == name) {
            println!("\n# {name}");
            let began = Instant::now();
            run();
            println!("finished in {:.1} s", began.elapsed().as_secs_f64());
        }
    }
}
