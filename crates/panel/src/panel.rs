//! What each request does, with no HTTP in it.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use image::{GenericImage, RgbaImage};
use screenwarp_engine::params::choices::{Enumeration, Warp};
use screenwarp_engine::params::settings::PRESET;
use screenwarp_engine::params::{Role, Settings};
use screenwarp_media::time::Nanos;
use screenwarp_media::{Conformer, Look, Thumbnailer};
use serde_json::{Value as Json, json};

use crate::editing::{Edit, History};
use crate::host::{Host, Project};
use crate::rendering::{RenderStatus, Rendering};
use crate::{lines, state};

const THUMBNAIL_BOUNDS: [u32; 2] = [192, 108];

/// The request would replace something, and has not said that it may.
#[derive(Debug, thiserror::Error)]
#[error("{0} exists already")]
pub struct Exists(String);

pub struct Panel {
    pub host: Arc<dyn Host>,
    project: Project,
    history: Mutex<History>,
    conformer: Mutex<Conformer>,
    rendering: Mutex<Option<Rendering>>,
}

impl Panel {
    pub fn new(host: Arc<dyn Host>, project: Project) -> Self {
        Self {
            host,
            project,
            history: Mutex::default(),
            conformer: Mutex::default(),
            rendering: Mutex::default(),
        }
    }

    pub fn project(&self) -> Json {
        state::project(&self.project, &self.host.look().settings)
    }

    pub fn state(&self) -> Json {
        let (project, mut history) = (&self.project, self.history.lock().unwrap());
        let look = history.catch_up(&*self.host);
        json!({
            "values": state::values(project, &look.settings),
            "cues": project.timeline.map(|timeline| state::cues(&look.settings, timeline.length)),
            "canUndo": !history.undoable.is_empty(),
            "canRedo": !history.redoable.is_empty(),
            "commandLine": lines::command_line(project, &look),
            "launchLine": lines::launch_line(project, &look),
            "presets": project.presets.names(),
            "warnings": look.settings.warnings(),
            "isBypassed": self.host.is_bypassed(),
            "rendering": self.rendering.lock().unwrap().as_ref().map(Rendering::progress),
        })
    }

    pub fn edit(&self, edit: Edit) -> Result<()> {
        (self.history.lock().unwrap()).apply(edit, &*self.host, &self.project.params)
    }

    pub fn picture(&self, time: Nanos, is_original: bool, bounds: [u32; 2]) -> Result<RgbaImage> {
        let mut conformer = self.conformer.lock().unwrap();
        conformer.for_display(self.host.frame(time, is_original)?, bounds)
    }

    /// One below the other: the plain frame, each preset, and each choice of `warp`.
    pub fn thumbnails(&self, time: Nanos) -> Result<RgbaImage> {
        let store = &self.project.presets;
        let presets = store.names().into_iter().map(|name| (PRESET.name, name));
        let warps = Warp::CHOICES
            .iter()
            .map(|choice| ("warp", choice.name.to_owned()));
        let looks = presets.chain(warps).map(|(param, name)| {
            let mut settings = Settings::new(Role::Filter, store.clone());
            settings.set_text(param, &name).ok()?;
            Look::new(settings).ok()
        });
        let mut thumbnailer = Thumbnailer::new(self.host.frame(time, true)?, THUMBNAIL_BOUNDS)?;
        let pictures = [None]
            .into_iter()
            .chain(looks)
            .map(|look| thumbnailer.draw(look));
        let pictures = pictures.collect::<Result<Vec<_>>>()?;
        let (width, height) = pictures[0].dimensions();
        let mut all = RgbaImage::new(width, height * pictures.len() as u32);
        for (index, picture) in (0..).zip(&pictures) {
            all.copy_from(picture, 0, index * height)?;
        }
        Ok(all)
    }

    pub fn save_preset(&self, name: &str, replaces: bool) -> Result<()> {
        let (store, look) = (&self.project.presets, self.host.look());
        let is_taken = store.names().iter().any(|taken| taken == name);
        ensure!(
            replaces || !is_taken,
            Exists(format!("The preset \"{name}\""))
        );
        store.save(name, &look.settings.to_preset())?;
        self.history
            .lock()
            .unwrap()
            .reload_preset(name, &*self.host)
    }

    pub fn start_rendering(&self, replaces: bool) -> Result<()> {
        let (name, target) = self
            .project
            .output
            .as_ref()
            .context("there is no file to render")?;
        let (mut rendering, replaces) = (
            self.rendering.lock().unwrap(),
            replaces || self.project.may_replace,
        );
        let progress = rendering.as_ref().map(Rendering::progress);
        ensure!(
            !matches!(progress, Some(RenderStatus::Running { .. })),
            "a render is running already"
        );
        let is_taken = target
            .places()
            .iter()
            .any(|place| place.symlink_metadata().is_ok());
        ensure!(replaces || !is_taken, Exists(name.display().to_string()));
        *rendering = Some(Rendering::start(self.host.clone(), replaces));
        Ok(())
    }

    pub fn cancel_rendering(&self) {
        self.rendering
            .lock()
            .unwrap()
            .as_ref()
            .inspect(|rendering| rendering.cancel());
    }

    pub fn stop(&self) {
        let rendering = self.rendering.lock().unwrap().take();
        rendering.into_iter().for_each(Rendering::stop);
    }
}
