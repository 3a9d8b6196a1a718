use rmcp::RoleServer;
use rmcp::service::RequestContext;
use tokio_util::sync::CancellationToken;

/// Travels with a request, and fires when its response is dropped.
#[derive(Clone)]
pub(super) struct Disconnect(pub CancellationToken);

impl Disconnect {
    pub fn of(context: &RequestContext<RoleServer>) -> Option<&Self> {
        context
            .extensions
            .get::<hyper::http::request::Parts>()?
            .extensions
            .get()
    }

    pub async fn happened(&self) {
        self.0.cancelled().await;
    }
}
