//! One call's use of Gemini: its back end, and the tokens that it has spent.

use std::sync::Arc;

use super::api::Rests;
use super::backend::{Backend, Completion, Meter};
use super::cache::Cache;
use super::cli::Cli;
use super::{Api, Failure, GEMINI_MARKER, Prompt, Settings, Variables};
use crate::config::{self, Snapshot, digest};
use crate::policy::GeminiPermit;

/// What all calls share.
#[derive(Default)]
pub struct Gemini {
    cache: Cache,
    rests: Arc<Rests>,
}

pub struct Client {
    shared: Arc<Gemini>,
    snapshot: Arc<Snapshot>,
    meter: Meter,
}

/// How a request would be made, or why none can be. Makes none.
pub fn readiness(snapshot: &Arc<Snapshot>) -> Result<String, Failure> {
    let client = Client {
        shared: Arc::default(),
        snapshot: snapshot.clone(),
        meter: Meter::default(),
    };
    Ok(client.backend()?.describe(&client.settings()))
}

impl Client {
    pub fn new(shared: &Arc<Gemini>, permit: GeminiPermit) -> Self {
        Self {
            shared: shared.clone(),
            snapshot: permit.into_snapshot(),
            meter: Meter::default(),
        }
    }

    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    /// As the config has them.
    pub fn settings(&self) -> Settings {
        Settings::of(&self.snapshot)
    }

    pub fn tokens_spent(&self) -> u64 {
        self.meter.total()
    }

    fn uses_cli(&self) -> bool {
        self.snapshot.gemini.backend == Some(config::Backend::Cli)
    }

    fn variables(&self) -> Result<Variables<'_>, Failure> {
        if std::env::var_os(GEMINI_MARKER).is_some() {
            return Err(Failure::InsideCli);
        }
        Variables::of(&self.snapshot)
    }

    fn backend(&self) -> Result<Box<dyn Backend>, Failure> {
        if !self.uses_cli() {
            return Ok(Box::new(self.api()?));
        }
        let secrets = self.snapshot.secrets().clone();
        Ok(Box::new(Cli::new(
            &self.variables()?,
            secrets,
            self.meter.clone(),
        )?))
    }

    /// For what only the API can do.
    pub fn api(&self) -> Result<Api, Failure> {
        if self.uses_cli() {
            return Err(Failure::NeedsApi);
        }
        Api::new(
            &self.variables()?,
            self.shared.rests.clone(),
            self.meter.clone(),
        )
    }

    pub async fn ask(&self, prompt: &Prompt, settings: &Settings) -> Result<Completion, Failure> {
        let backend = self.backend()?;
        settings.check_budget(prompt.instructions.len() + prompt.data.len())?;
        backend.answer(prompt, settings).await
    }

    /// `question` is whatever decides the answer, besides the settings.
    pub async fn remembering(
        &self,
        question: &str,
        settings: &Settings,
        ask: impl Future<Output = Result<String, Failure>>,
    ) -> Result<String, Failure> {
        let key = digest(format!(
            "{} {:?} {question}",
            self.uses_cli(),
            settings.models
        ));
        settings
            .in_time(self.shared.cache.get_or_ask(key, ask))
            .await
    }
}
