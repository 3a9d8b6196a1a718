//! The catalogue of tools, and dispatch to them: commands, built-ins, and Gemini's sets.

mod catalogue;
mod gemini;
mod input;
mod read_output;
mod run_control;
mod run_lookup;
mod toolbox;

pub use catalogue::{Tool, instructions, list};
pub use gemini::{Memory as GeminiMemory, ask_gemini};
pub use toolbox::Toolbox;

#[cfg(all(test, unix))]
mod long_call_tests;
