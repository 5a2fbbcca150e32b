//! The GObject side of an element that has the controls.

/// Implements `ObjectImpl` for a [`Controlled`](super::Controlled) type, from its properties,
/// what it does once it is constructed, and any signals that only it has.
macro_rules! controlled_object {
    ($type:ty, $table:ident, |$own:ident| $constructed:expr $(, $signal:expr)*) => {
        impl ObjectImpl for $type {
            fn properties() -> &'static [glib::ParamSpec] {
                &$table.specs
            }

            fn set_property(&self, id: usize, value: &glib::Value, _: &glib::ParamSpec) {
                self.with_controls(|controls| $table.set(controls, id, value));
            }

            fn property(&self, id: usize, _: &glib::ParamSpec) -> glib::Value {
                self.with_controls(|controls| $table.get(controls, id))
            }

            fn signals() -> &'static [glib::subclass::Signal] {
                static SIGNALS: once_cell::sync::Lazy<Vec<glib::subclass::Signal>> =
                    once_cell::sync::Lazy::new(|| $crate::controls::signals::all::<$type>([$($signal),*]));
                &SIGNALS
            }

            fn constructed(&self) {
                self.parent_constructed();
                let $own = self;
                $constructed;
            }
        }
    };
}
pub(crate) use controlled_object;
