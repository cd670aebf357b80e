//! A build takes none of the passes' flags, so its diagnostics name the manifest's keys.

use sinew_core::diagnostic::{Diagnostic, Mention};
use sinew_core::files::TomlText;

pub(in crate::pipeline) fn in_keys(diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.worded(&as_key)
}

fn as_key(mention: &Mention) -> String {
    let Some(key) = mention.setting.key() else { return mention.as_flag() };
    let Some(value) = &mention.value else { return key.to_owned() };
    let value = if value.parse().is_ok_and(f64::is_finite) { value.clone() } else { TomlText::quoted(value) };
    if mention.setting.is_list() { format!("{key} = [{value}]") } else { format!("{key} = {value}") }
}
