//! The catalogue of tools, and dispatch to them: commands, built-ins, and Gemini's sets.

mod catalogue;
mod gemini;
mod input;
mod read_output;
mod run_control;
mod run_lookup;
mod tool;
mod toolbox;

pub use catalogue::{instructions, list};
pub use gemini::{Memory as GeminiMemory, ask_gemini};
pub use tool::Tool;
pub use toolbox::Toolbox;

#[cfg(all(test, unix))]
mod long_call_tests;
