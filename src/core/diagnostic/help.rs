//! The way out of a problem: text, with the options in it kept as data.

use super::{Mention, Setting};

/// Joins text, [`Setting`]s and [`Mention`]s into a [`Help`]: `help!["raise ", Setting::ERROR]`.
#[doc(hidden)]
#[macro_export]
macro_rules! help {
    ($($phrase:expr),+ $(,)?) => { $crate::diagnostic::Help::default()$(.then($phrase))+ };
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Help(Vec<Phrase>);

#[derive(Clone, Debug, PartialEq)]
enum Phrase {
    Text(String),
    Setting(Mention),
}

impl Help {
    #[must_use]
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.append(&mut more.into().0);
        self
    }

    pub(super) fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.0.iter().filter_map(|phrase| match phrase {
            Phrase::Text(_) => None,
            Phrase::Setting(mention) => Some(mention),
        })
    }

    pub(super) fn worded(&self, spell: &dyn Fn(&Mention) -> String) -> String {
        let mut words = String::new();
        for phrase in &self.0 {
            match phrase {
                Phrase::Text(text) => words += text,
                Phrase::Setting(mention) => words += &format!("`{}`", spell(mention)),
            }
        }
        words
    }
}

impl From<String> for Help {
    fn from(text: String) -> Self {
        Self(vec![Phrase::Text(text)])
    }
}

impl From<&str> for Help {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Mention> for Help {
    fn from(mention: Mention) -> Self {
        Self(vec![Phrase::Setting(mention)])
    }
}

impl From<Setting> for Help {
    fn from(setting: Setting) -> Self {
        Mention { setting, value: None }.into()
    }
}
