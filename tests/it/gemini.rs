#![cfg(feature = "gemini")]

mod api;
mod ask;
#[cfg(unix)]
mod cli_back_end;
mod explain;
mod research;
mod service;
