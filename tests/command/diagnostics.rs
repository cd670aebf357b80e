//! Diagnostics as data, and how the command and a build word them.

use serde_json::Value;
use sinew::import::{self, ImportOptions};
use sinew::{Diagnostic, Setting, pipeline};
use support::{Scratch, assert_mentions, sample};

/// The schema that a `$ref` points to, through the wrappers that optional and documented keys get.
fn resolved<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    if let Some(pointer) = schema["$ref"].as_str() {
        return resolved(root, root.pointer(&pointer[1..]).unwrap());
    }
    ["allOf", "anyOf"].iter().find_map(|key| schema[key].get(0)).map_or(schema, |inner| resolved(root, inner))
}

#[test]
fn every_setting_is_a_real_flag_and_a_real_key() {
    let scratch = Scratch::new();
    let overview = scratch.succeeds(&["--help"]);
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|it| !it.is_empty());
    let helps: String = commands.map(|it| scratch.succeeds(&["help", it.split_whitespace().next().unwrap()])).collect();
    // Only where a flag is declared, not where another flag's description mentions it.
    let declarations = helps.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let flags: Vec<_> = declarations.filter_map(|line| line.split(' ').find_map(|it| it.strip_prefix("--"))).collect();

    let root = pipeline::manifest_schema();
    for setting in Setting::ALL {
        assert!(flags.contains(&setting.flag()), "no command has {setting:?}");
        let Some(key) = setting.key() else { continue };
        let character = resolved(&root, &root["properties"]["defaults"]);
        let schema = key.split('.').fold(character, |table, name| resolved(&root, &table["properties"][name]));
        assert!(schema.is_object(), "a character has no key for {setting:?}");
        assert_eq!(schema["type"] == "array", setting.is_list(), "{setting:?}");
    }
}

#[test]
fn a_library_user_gets_the_options_of_a_help_as_data() {
    let mut options = ImportOptions::default();
    options.limits = toml::from_str::<ImportOptions>("limits = ['nodes=1']").unwrap().limits;
    let error = import::read(sample("body.glb"), &options).unwrap_err().diagnostic().clone();
    let mentions: Vec<_> =
        error.mentions().map(|it| (it.setting.flag(), it.setting.key(), it.value.as_deref())).collect();
    assert_eq!(mentions, [("limit", Some("import.limits"), Some("nodes=N"))]);
    assert_mentions(error.help.as_ref().unwrap(), &["`--limit nodes=N`"]);

    let worded = error.clone().worded(&|mention| format!("Preferences > {}", mention.setting.flag()));
    assert_eq!(worded.help.unwrap(), error.help.unwrap().replace("--limit nodes=N", "Preferences > limit"));
    assert_eq!(worded.message, error.message);
}

/// The first error of a manifest whose third line is `line`, whether reading it or a job fails.
fn build_error(scratch: &Scratch, line: &str) -> Diagnostic {
    let manifest = scratch.write("sinew.toml", format!("[characters.hero]\nbody = 'body.glb'\n{line}\n"));
    match pipeline::build(&manifest, &Default::default(), |_| {}) {
        Ok(report) => report.value.jobs.into_iter().find_map(|job| job.error).expect(line),
        Err(error) => error.diagnostic().clone(),
    }
}

#[test]
fn a_build_error_has_its_subject_its_line_and_keys_for_flags() {
    let scratch = Scratch::with_samples();
    let unknown = build_error(&scratch, "outfits = [{ file = 'jacket.glb', meshes = ['Jaket'] }]");
    assert_eq!((unknown.code, unknown.subject()), ("unknown-mesh", Some("Jaket")));
    assert_mentions(&unknown.place.unwrap(), &["line 3"]);

    let over = build_error(&scratch, "import.limits = ['nodes=1']");
    assert_eq!(over.mentions().map(|it| it.setting.flag()).collect::<Vec<_>>(), ["limit"]);
    assert_mentions(&over.help.unwrap(), &[r#"`import.limits = ["nodes=N"]`"#]);
    // A preview of a manifest takes no flags for reading either.
    assert_mentions(&scratch.fails(&["preview", "sinew.toml", "-o", "a.png"]), &[r#"`import.limits = ["nodes=N"]`"#]);
}

#[test]
fn a_wrong_key_or_value_is_explained_on_its_line() {
    let scratch = Scratch::with_samples();
    for (line, message, help) in [
        ("merge = 'true'", "expected `true` or `false`", "without quotes"),
        ("atlas-size = 1.5", "expected a whole number, but found `1.5`", "correct"),
        ("atlas-size = 9999999999999999999999999999999999999999", "too large", "correct"),
        ("import.scale = 1e999", "too large", "correct"),
        ("import.scale = [2]", "expected a number, but found a list", "without square brackets"),
        ("pack = 'small'", "expected a table", "`{ key = value }`"),
        ("pack.loops = 'walk'", "expected a list", "in square brackets"),
        ("motion.root-motion = 1", "`extract`", "in quotes"),
        ("edit.clips = [2024-01-01]", "date", "in quotes"),
        ("outfits = [1]", "a file name in quotes", "correct"),
        ("outfits = [{ file = 'jacket.glb', turn = [0, 0, 0, 90] }]", "expected 3 items, but found 4", "remove"),
        ("outfits = [{ file = 'jacket.glb', materials.0.file = 'body.glb' }]", "missing key `name`", "add"),
        ("slots.top.a = { file = 'jacket.glb', variants.b.fit.psh-out = '1mm' }", "`psh-out`", "mean `push-out`"),
        (r#"outfits = ["C:\users\a.glb"]"#, "", "backslash"),
        // A key is data, so no text in it can pass for a part of the message.
        (r#""a`b\nhelp: c" = 1"#, "`a`b\nhelp: c` is not a key", "the choices are"),
    ] {
        let error = build_error(&scratch, line);
        assert_eq!((error.code, error.place.unwrap()), ("malformed-toml", format!("line 3: {line}")));
        assert_mentions(&error.message, &[message]);
        assert_mentions(&error.help.unwrap(), &[help]);
    }
    assert_eq!(build_error(&scratch, "pack.eror = '1mm'").subject(), Some("eror"));
}

#[test]
fn options_that_are_overridden_or_unused_are_checked_too() {
    let scratch = Scratch::with_samples();
    for (lines, number) in [
        ("pack.influences = 4\n[defaults]\npack.influences = 5", 5),
        ("[retarget]\nstride = 0", 4),
        ("[pack]\nloops = [\n'walk',\n7,\n]", 6),
    ] {
        assert!(build_error(&scratch, lines).place.unwrap().starts_with(&format!("line {number}:")), "{lines}");
    }
}
