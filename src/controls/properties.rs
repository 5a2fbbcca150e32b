//! Makes a property of each row of the engine's table.

use std::path::PathBuf;

use glib::{ParamFlags, ParamSpec};
use gst::prelude::*;
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::{Flag, Group, Kind, Param, Role, Settings, Value};

use super::enums;
use super::state::{ACTIVE_BACKEND, Controls};

/// The properties of one class. No two classes can share a `ParamSpec`, so each makes its own.
pub struct Properties {
    pub specs: Vec<ParamSpec>,
    /// In the same order. `active-backend` comes after them.
    params: Vec<&'static Param>,
}

impl Properties {
    pub fn new(role: Role) -> Self {
        let mut properties = Self::of(role, role.params().collect());
        let active = glib::ParamSpecString::builder(ACTIVE_BACKEND)
            .read_only()
            .blurb("Once started: cpu and its instruction set, or gpu and its adapter");
        properties.specs.push(active.build());
        properties
    }

    /// For a filter that has no choice of back ends.
    #[cfg_attr(not(feature = "gl"), expect(dead_code))]
    pub fn without_backends() -> Self {
        let params = Role::Filter
            .params()
            .filter(|param| param.group != Group::Backend);
        Self::of(Role::Filter, params.collect())
    }

    fn of(role: Role, params: Vec<&'static Param>) -> Self {
        let defaults = Settings::new(role, PresetStore::default());
        let specs = params
            .iter()
            .map(|param| spec(param, &defaults.get(param)))
            .collect();
        Self { specs, params }
    }

    /// GObject counts ids from 1.
    pub fn get(&self, controls: Controls, id: usize) -> glib::Value {
        match self.params.get(id - 1) {
            Some(param) => to_glib(param, controls.get(param)),
            None => controls
                .active()
                .map(|active| active.to_string())
                .to_value(),
        }
    }

    /// A panic here would abort the host, and GObject has checked the value already.
    pub fn set(&self, controls: Controls, id: usize, value: &glib::Value) {
        if let Some(param) = self.params.get(id - 1)
            && let Some(value) = from_glib(param.kind, value)
        {
            controls.set(param, value);
        }
    }
}

fn spec(param: &Param, default: &Value) -> ParamSpec {
    let (name, help) = (param.name, param.help);
    let mut flags = ParamFlags::READWRITE | gst::PARAM_FLAG_MUTABLE_PLAYING;
    if param.has(Flag::Animates) || param.has(Flag::ForPrograms) {
        flags |= gst::PARAM_FLAG_CONTROLLABLE;
    }
    macro_rules! build {
        ($builder:expr) => {
            $builder.blurb(help).flags(flags).build()
        };
    }
    let integer = |max, default| {
        glib::ParamSpecUInt::builder(name)
            .maximum(max)
            .default_value(default)
    };
    match (param.kind, default) {
        (Kind::Number { min, max, .. }, &Value::Number(default)) => {
            let number = glib::ParamSpecDouble::builder(name)
                .minimum(min)
                .maximum(max);
            build!(number.default_value(default))
        }
        (Kind::Integer { max }, &Value::Integer(default)) => build!(integer(max, default)),
        (_, &Value::Integer(default)) => build!(integer(u32::MAX, default)),
        (_, &Value::Switch(default)) => {
            build!(glib::ParamSpecBoolean::builder(name).default_value(default))
        }
        (Kind::Choice(choices), &Value::Choice(default)) => {
            enums::spec(name, help, &enums::class(name, choices), default, flags)
        }
        (_, Value::Text(default)) => {
            build!(glib::ParamSpecString::builder(name).default_value(Some(&**default)))
        }
        _ => build!(glib::ParamSpecString::builder(name)),
    }
}

fn to_glib(param: &Param, value: Value) -> glib::Value {
    match (param.kind, value) {
        (Kind::Choice(choices), Value::Choice(index)) => {
            let class = enums::class(param.name, choices);
            class
                .to_value(index as i32)
                .expect("it is one of the choices")
        }
        (_, Value::Choice(_)) => unreachable!("only a choice has choices"),
        (_, Value::Number(number)) => number.to_value(),
        (_, Value::Integer(number)) => number.to_value(),
        (_, Value::Switch(is_on)) => is_on.to_value(),
        (_, Value::Text(text)) => text.to_value(),
        (_, Value::Path(path)) => Some(path)
            .filter(|path| !path.as_os_str().is_empty())
            .to_value(),
    }
}

fn from_glib(kind: Kind, value: &glib::Value) -> Option<Value> {
    Some(match kind {
        Kind::Number { .. } => Value::Number(value.get().ok()?),
        Kind::Integer { .. } | Kind::Color => Value::Integer(value.get().ok()?),
        Kind::Switch => Value::Switch(value.get().ok()?),
        Kind::Choice(_) => Value::Choice(glib::EnumValue::from_value(value)?.1.value() as usize),
        Kind::Text(_) => Value::Text(bytes_of(value).to_string_lossy().into()),
        Kind::File(_) => Value::Path(bytes_of(value)),
    })
}

/// A string is read as a path, since reading it as a string panics on bytes that are not UTF-8.
pub(super) fn bytes_of(value: &glib::Value) -> PathBuf {
    value
        .get::<Option<PathBuf>>()
        .ok()
        .flatten()
        .unwrap_or_default()
}
