//! Serves the page's files and its requests, on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use image::RgbaImage;
use screenwarp_engine::animation::time::{Nanos, from_seconds};
use serde::Deserialize;
use serde_json::json;

use crate::editing::{Edit, TextError};
use crate::guard::{self, Guard};
use crate::host::{Host, Project};
use crate::panel::{Exists, Panel};

const MAX_BODY_BYTES: usize = 1 << 20;

/// Pixels along either side of a picture.
const MAX_SIDE: u32 = 4096;

macro_rules! files {
    ($($kind:literal: $($name:literal)*;)*) => {
        [$($(($name, $kind, include_str!(concat!("../page/", $name))),)*)*]
    };
}

/// Each with its name, its media type and its text.
const FILES: &[(&str, &str, &str)] = &files! {
    "text/html; charset=utf-8": "index.html";
    "text/css": "style.css";
    "image/svg+xml": "icon.svg";
    "text/javascript": "api.js" "controls.js" "dom.js" "editor.js" "gallery.js" "handles.js"
        "keys.js" "main.js" "output.js" "picture.js" "store.js" "timeline.js";
};

/// It serves until the process ends. Dropping it cancels a render, and removes the unfinished file.
pub struct Server {
    pub address: String,
    panel: Arc<Panel>,
}

impl Server {
    pub fn start(host: Arc<dyn Host>, project: Project) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .context("cannot open a port for the page")?;
        listener.set_nonblocking(true)?;
        let guard = Guard::new(listener.local_addr()?)?;
        let (address, panel) = (guard.address(), Arc::new(Panel::new(host, project)));
        let router = (routes().with_state(panel.clone()))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(
                Arc::new(guard),
                guard::check,
            ));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        std::thread::spawn(move || runtime.block_on(axum::serve(listener, router).into_future()));
        Ok(Self { address, panel })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.panel.stop();
    }
}

type Shared = State<Arc<Panel>>;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", tag = "action")]
enum Action {
    Save { name: String, replaces: bool },
    Render { replaces: bool },
    Cancel,
    Trigger,
    Bypass { on: bool },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct View {
    /// In seconds.
    time: f64,
    original: bool,
    /// The most pixels that the page can show.
    width: Option<u32>,
    height: Option<u32>,
}

impl View {
    fn time(&self) -> Nanos {
        from_seconds(self.time.clamp(0.0, 1e8))
    }
}

fn routes() -> Router<Arc<Panel>> {
    let mut router = Router::new()
        .route(
            "/{token}/project",
            get(async |panel| run(panel, |panel| Ok(Json(panel.project()))).await),
        )
        .route(
            "/{token}/state",
            get(async |panel| change(panel, |_| Ok(())).await),
        )
        .route("/{token}/edit", post(edit))
        .route("/{token}/action", post(action))
        .route("/{token}/picture", get(picture))
        .route("/{token}/thumbnails", get(thumbnails));
    for &(name, kind, text) in FILES {
        let path = format!("/{{token}}/{}", name.trim_end_matches("index.html"));
        router = router.route(&path, get(async move || ([(CONTENT_TYPE, kind)], text)));
    }
    router
}

async fn edit(panel: Shared, Json(edit): Json<Edit>) -> Response {
    change(panel, |panel| panel.edit(edit)).await
}

async fn action(panel: Shared, Json(action): Json<Action>) -> Response {
    let work = move |panel: &Panel| match action {
        Action::Save { name, replaces } => panel.save_preset(&name, replaces),
        Action::Render { replaces } => panel.start_rendering(replaces),
        Action::Cancel => {
            panel.cancel_rendering();
            Ok(())
        }
        Action::Trigger => panel.host.trigger(),
        Action::Bypass { on } => panel.host.set_bypass(on),
    };
    change(panel, work).await
}

async fn picture(panel: Shared, Query(view): Query<View>) -> Response {
    let bounds = [view.width, view.height].map(|side| side.unwrap_or(MAX_SIDE).clamp(1, MAX_SIDE));
    run(panel, move |panel| {
        panel
            .picture(view.time(), view.original, bounds)
            .map(pixels)
    })
    .await
}

async fn thumbnails(panel: Shared, Query(view): Query<View>) -> Response {
    run(panel, move |panel| {
        panel.thumbnails(view.time()).map(pixels)
    })
    .await
}

/// Bare RGBA, which loses nothing and is quicker over loopback than any encoding.
fn pixels(picture: RgbaImage) -> impl IntoResponse {
    ([("picture-width", picture.width())], picture.into_raw())
}

/// Answers with the state after the change.
async fn change(
    panel: Shared,
    work: impl FnOnce(&Panel) -> Result<()> + Send + 'static,
) -> Response {
    run(panel, |panel| work(panel).map(|()| Json(panel.state()))).await
}

/// Does the `work` on a thread that may block.
async fn run<T: IntoResponse + 'static>(
    State(panel): Shared,
    work: impl FnOnce(&Panel) -> Result<T> + Send + 'static,
) -> Response {
    let task = tokio::task::spawn_blocking(move || work(&panel).map(T::into_response));
    let result = task.await.context(screenwarp_engine::PANIC_MESSAGE);
    result.flatten().unwrap_or_else(|error| {
        let status = match error.is::<Exists>() {
            true => StatusCode::CONFLICT,
            false => StatusCode::UNPROCESSABLE_ENTITY,
        };
        let place = error
            .downcast_ref()
            .map(|TextError { place, .. }| [place.start, place.end]);
        (
            status,
            Json(json!({"error": format!("{error:#}"), "place": place})),
        )
            .into_response()
    })
}
