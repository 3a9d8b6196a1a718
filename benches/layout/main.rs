//! Writes `layout.ld`, which puts the code that a server runs side by side. It needs Linux, valgrind
//! and nm. CONTRIBUTING.md has the commands.

#[path = "../../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

mod functions;
mod patterns;
mod stages;

use std::path::PathBuf;

use functions::Function;
use patterns::Chooser;
use stages::STAGES;

const HEADER: &str = "\
/* Written by benches/layout. Puts the code that a server runs side by side, in the order that it is needed.

   The kernel maps a program's code 64 KiB or more at a time, so scattered functions cost more memory
   and more time than the same functions together.

   Each function has a section named after its symbol, in which a word's length comes before the word.
   A pattern that matches too much or too little changes nothing else. */
";

const FOOTER: &str = "
/* These tables are read only in a panic. Behind the constants, they leave those within the file's first
   2 MiB, which the kernel may map as one page. */
SECTIONS {
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
} INSERT AFTER .eh_frame;
";

fn main() {
    let named = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let binary = PathBuf::from(named.expect("name a release binary that has its symbols"));
    let binary = binary.canonicalize().expect("the binary exists");
    let functions = Function::all_in(&binary);
    let mut chooser = Chooser::new(&functions);
    let mut sections = String::new();
    for stage in STAGES {
        let patterns = chooser.cover(&stage.symbols_run_by(&binary));
        println!("{}: {} patterns", stage.name, patterns.len());
        sections += &format!("  .text.{} : {{ *(\n", stage.name);
        for pattern in patterns {
            sections += &format!("    .text.*{pattern}*\n");
        }
        sections += "  ) }\n";
    }
    let script = format!("{HEADER}\nSECTIONS {{\n{sections}}} INSERT BEFORE .text;\n{FOOTER}");
    std::fs::write("layout.ld", script).unwrap();
}
