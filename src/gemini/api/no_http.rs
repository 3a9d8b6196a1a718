//! Takes the place of the HTTP client in a build without the `gemini` feature.

use super::Call;
use super::endpoint::Endpoint;
use crate::gemini::Failure;

pub const UNAVAILABLE: Option<Failure> = Some(Failure::NotBuilt);

pub enum Response {}

pub async fn send(_: &Endpoint, _: Call) -> Result<Response, Failure> {
    Err(Failure::NotBuilt)
}

impl Response {
    pub fn status(&self) -> u16 {
        match *self {}
    }

    pub fn header(&self, _: &str) -> Option<&str> {
        match *self {}
    }

    pub async fn chunk(&mut self) -> Result<Option<hyper::body::Bytes>, Failure> {
        match *self {}
    }
}
