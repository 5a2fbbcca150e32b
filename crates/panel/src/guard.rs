//! Lets through only the requests of a page that knows the printed address.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;

/// The page runs and loads nothing but its own files, and no other page can frame it.
const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub struct Guard {
    host: String,
    /// The first part of every path, so that the page's relative addresses have it too.
    token: String,
}

impl Guard {
    pub fn new(socket: SocketAddr) -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|error| anyhow!("there are no random numbers: {error}"))?;
        Ok(Self {
            host: socket.to_string(),
            token: format!("{:032x}", u128::from_ne_bytes(bytes)),
        })
    }

    pub fn address(&self) -> String {
        format!("http://{}/{}/", self.host, self.token)
    }

    /// The host keeps out a site whose name has been pointed at this machine, and the origin any other site.
    fn admits(&self, request: &Request) -> bool {
        let (headers, origin) = (request.headers(), format!("http://{}", self.host));
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        constant_time_eq(token.as_bytes(), self.token.as_bytes())
            && headers.get_all(HOST).iter().eq([&self.host])
            && headers.get_all(ORIGIN).iter().all(|found| *found == origin)
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.admits(&request) {
        true => next.run(request).await,
        false => (
            StatusCode::FORBIDDEN,
            "Open the address that screenwarp printed.",
        )
            .into_response(),
    };
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
