//! The VRM data of a scene that came with none: its humanoid table, its licence and its expressions.

use std::borrow::Cow;

use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, did_you_mean, listed};
use sinew_core::help;
use sinew_core::model::{Avatar, AvatarReference, Json, Node, Property, Role, Scene, Track, Transform};
use sinew_core::numbering::distinct;
use sinew_formats::names::morph_key;

use crate::export::{ExportOptions, Format};

const AVATAR: &str = "VRMC_vrm";
const ANIMATION: &str = "VRMC_vrm_animation";
const LICENSE_URL: &str = "https://vrm.dev/licenses/1.0/";
const PRESETS: [&str; 18] = [
    "happy",
    "angry",
    "sad",
    "relaxed",
    "surprised",
    "aa",
    "ih",
    "ou",
    "ee",
    "oh",
    "blink",
    "blinkLeft",
    "blinkRight",
    "lookUp",
    "lookDown",
    "lookLeft",
    "lookRight",
    "neutral",
];

#[derive(Clone, Copy)]
enum Term {
    Text,
    List,
    Flag,
    OneOf(&'static [&'static str]),
}

const TERMS: [(&str, Term); 17] = [
    ("name", Term::Text),
    ("version", Term::Text),
    ("authors", Term::List),
    ("copyrightInformation", Term::Text),
    ("contactInformation", Term::Text),
    ("references", Term::List),
    ("thirdPartyLicenses", Term::Text),
    ("avatarPermission", Term::OneOf(&["onlyAuthor", "onlySeparatelyLicensedPerson", "everyone"])),
    ("allowExcessivelyViolentUsage", Term::Flag),
    ("allowExcessivelySexualUsage", Term::Flag),
    ("commercialUsage", Term::OneOf(&["personalNonProfit", "personalProfit", "corporation"])),
    ("allowPoliticalOrReligiousUsage", Term::Flag),
    ("allowAntisocialOrHateUsage", Term::Flag),
    ("creditNotation", Term::OneOf(&["required", "unnecessary"])),
    ("allowRedistribution", Term::Flag),
    ("modification", Term::OneOf(&["prohibited", "allowModification", "allowModificationRedistribution"])),
    ("otherLicenseUrl", Term::Text),
];

/// Gives the scene what its format needs. Its nodes must have their roles, and stand in a T-pose.
pub(super) fn complete(
    scene: &mut Cow<Scene>,
    name: &str,
    format: Format,
    options: &ExportOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let has = |name: &str| scene.avatar.as_ref().is_some_and(|avatar| avatar.has_extension(name));
    let is_avatar = has(AVATAR) || has("VRM");
    let has_roles = scene.nodes.iter().any(|node| node.role == Some(Role::Hips));
    match format {
        Format::Vrm if is_avatar && !options.vrm_meta.is_empty() => {
            let error = Error::new("invalid-option", "the avatar has its author's licence terms, which sinew keeps");
            return Err(error.help(help!["leave out ", Setting::VRM_META]));
        }
        Format::Vrm if !is_avatar && has_roles => {
            let mut avatar = with_humanoid(scene, AVATAR);
            avatar.data["extensions"][AVATAR]["meta"] = licence(name, &options.vrm_meta)?;
            bind_expressions(scene, &mut avatar);
            scene.to_mut().avatar = Some(avatar);
        }
        Format::Vrma if has_roles => {
            let own = scene.avatar.clone().filter(|_| has(ANIMATION));
            let mut avatar = own.unwrap_or_else(|| with_humanoid(scene, ANIMATION));
            warnings.extend(animate_expressions(scene.to_mut(), &mut avatar));
            scene.to_mut().avatar = Some(avatar);
        }
        _ => {}
    }
    Ok(())
}

fn with_humanoid(scene: &Scene, extension: &str) -> Avatar {
    let data = json!({"extensions": {extension: {"specVersion": "1.0"}}, "nodes": []});
    let mut avatar = Avatar { data, references: Vec::new(), length_factor: 1.0 };
    for (node, role) in scene.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node.role?))) {
        // In an animation, the eyes are turned through `lookAt`.
        if role != Role::Root && !(extension == ANIMATION && matches!(role, Role::Eye(_))) {
            avatar.data["extensions"][extension]["humanoid"]["humanBones"][role.to_string()] = json!({"node": node});
        }
    }
    avatar
}

/// A term that is not given is left to VRM's default, which is the strictest.
fn licence(name: &str, given: &[String]) -> Result<Json> {
    let mut meta = json!({"name": name, "licenseUrl": LICENSE_URL});
    for pair in given {
        let refuse = |why: &str| Error::new("invalid-option", format!("the licence term `{pair}` {why}"));
        let (key, text) = pair.split_once('=').ok_or_else(|| refuse("has no value").help("write it as `KEY=VALUE`"))?;
        let (key, text) = (key.trim(), text.trim());
        let Some(&(_, term)) = TERMS.iter().find(|(known, _)| *known == key) else {
            return Err(refuse("is not one of VRM's").help(did_you_mean(key, TERMS.map(|(known, _)| known))));
        };
        let wrong = |allowed: &[&str]| {
            refuse("has a value that VRM does not know").help(format!("use one of {}", listed(allowed)))
        };
        meta[key] = match term {
            _ if text.is_empty() => return Err(refuse("has no value").help("write it as `KEY=VALUE`")),
            Term::Text => text.into(),
            Term::List => meta[key].as_array().into_iter().flatten().cloned().chain([text.into()]).collect(),
            Term::Flag => text.parse::<bool>().map_err(|_| wrong(&["true", "false"]))?.into(),
            Term::OneOf(allowed) if allowed.contains(&text) => text.into(),
            Term::OneOf(allowed) => return Err(wrong(allowed)),
        };
    }
    if meta["authors"].is_null() {
        let error = Error::new("not-a-vrm", "a new `.vrm` file needs its authors and licence terms");
        return Err(error.help(help!["give at least `authors=NAME` with ", Setting::VRM_META, ", or write a `.glb`"]));
    }
    Ok(meta)
}

/// The group and the name that an expression has in VRM.
fn expression_for(name: &str) -> (&'static str, &str) {
    PRESETS
        .iter()
        .find(|preset| morph_key(preset) == morph_key(name))
        .map_or(("custom", name), |preset| ("preset", preset))
}

/// Each named morph target becomes an expression.
fn bind_expressions(scene: &Scene, avatar: &mut Avatar) {
    for (node, mesh, _) in scene.mesh_instances() {
        for (index, morph) in mesh.morphs.iter().enumerate().filter(|(_, morph)| !morph.name.is_empty()) {
            let (group, name) = expression_for(&morph.name);
            let binds = &mut avatar.data["extensions"][AVATAR]["expressions"][group][name]["morphTargetBinds"];
            let bind = json!({"node": node, "index": index, "weight": 1.0});
            *binds = binds.as_array().into_iter().flatten().cloned().chain([bind]).collect();
        }
    }
}

/// VRM animates an expression as the X of a node's translation.
fn animate_expressions(scene: &mut Scene, avatar: &mut Avatar) -> Option<Diagnostic> {
    let (nodes, mut others) = (&mut scene.nodes, Vec::new());
    for clip in &mut scene.clips {
        let is_weight = |values: &[f32]| values.iter().all(|value| (0.0..=1.0).contains(value));
        let (weights, rest): (Vec<_>, Vec<_>) = clip.curves.drain(..).partition(|curve| is_weight(&curve.values));
        others.extend(rest.iter().map(|curve| curve.name.clone()));
        clip.curves = rest;
        for curve in weights {
            let (group, name) = expression_for(&curve.name);
            let pointer = format!(
                "/extensions/{ANIMATION}/expressions/{group}/{}/node",
                name.replace('~', "~0").replace('/', "~1")
            );
            let node = match avatar.references.iter().find(|(known, _)| *known == pointer) {
                Some(&(_, AvatarReference::Node(node))) => node,
                _ => {
                    let names = distinct(nodes.iter().map(|node| node.name.clone()).chain([name.to_owned()]));
                    nodes.push(Node::new(&names[nodes.len()], None, Transform::default()));
                    avatar.data["extensions"][ANIMATION]["expressions"][group][name] = json!({"node": 0});
                    avatar.references.insert(0, (pointer.clone(), AvatarReference::Node(nodes.len() - 1)));
                    nodes.len() - 1
                }
            };
            let values = curve.values.iter().flat_map(|&weight| [weight, 0.0, 0.0]).collect();
            clip.tracks.retain(|track| (track.node, track.property) != (node, Property::Translation));
            clip.tracks.push(Track::linear(node, Property::Translation, curve.times.into(), values));
        }
    }
    let message = format!("curves that leave 0 to 1 are no expressions, and stay in `extras`: {}", listed(&others));
    (!others.is_empty()).then(|| Diagnostic::new("curves-not-expressions", message))
}
