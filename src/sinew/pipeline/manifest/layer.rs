//! Tables of options that inherit from outer ones, key by key.

use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeOwned, Deserializer};
use sinew_anim::motion::MotionOptions;
use sinew_anim::retarget::RetargetOptions;
use sinew_core::diagnostic::Result;
use sinew_core::files::{TomlTable, TomlText};
use sinew_dress::fitting::{FitCheckOptions, FitOptions};
use sinew_io::export::ExportOptions;
use sinew_io::import::ImportOptions;
use sinew_pack::PackOptions;

/// An options type that a manifest has layers of.
pub(super) trait Options: DeserializeOwned {
    /// Refuses the values that are wrong whatever the files hold.
    fn refuse_bad_values(self) -> Result<()> {
        Ok(())
    }
}

impl Options for ImportOptions {}

impl Options for ExportOptions {}

impl Options for MotionOptions {}

impl Options for FitOptions {
    fn refuse_bad_values(mut self) -> Result<()> {
        // That file has not been read yet.
        self.refit_from = None;
        self.check()
    }
}

impl Options for FitCheckOptions {
    fn refuse_bad_values(self) -> Result<()> {
        self.check()
    }
}

impl Options for RetargetOptions {
    fn refuse_bad_values(self) -> Result<()> {
        self.validate()
    }
}

impl Options for PackOptions {
    fn refuse_bad_values(self) -> Result<()> {
        self.check()
    }
}

/// Some keys of the options type `T`, as they were written.
#[derive(Default)]
pub(super) struct Layer<T>(TomlTable, PhantomData<T>);

impl<T: Options> Layer<T> {
    /// `layers` go from the outermost to the innermost, which wins.
    pub(super) fn merge(text: &TomlText, layers: &[&Self]) -> Result<T> {
        let mut keys = TomlTable::default();
        for layer in layers {
            keys = keys.overridden_by(&layer.0);
        }
        text.decode(&keys)
    }

    /// Checks each key by itself, so that an error has its line even if the key is overridden or never used.
    pub(super) fn check(&self, text: &TomlText) -> Result<()> {
        check_keys(&self.0, text, |text, key| Ok(text.decode::<T>(key)?.refuse_bad_values()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// `check` fails if a key cannot be decoded, and otherwise gives the options' own verdict on its value.
fn check_keys(keys: &TomlTable, text: &TomlText, check: fn(&TomlText, &TomlTable) -> Result<Result<()>>) -> Result<()> {
    for (span, key) in keys.split() {
        check(text, &key)?.map_err(|refusal| text.refuse(span, &refusal))?;
    }
    Ok(())
}

impl<'de, T> Deserialize<'de> for Layer<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(TomlTable::deserialize(input)?, PhantomData))
    }
}
