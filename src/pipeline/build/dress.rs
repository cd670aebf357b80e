//! Puts every outfit, part and variant of a character on its body at once.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean};
use crate::fitting::{self, DressedOutfit};
use crate::gather::name_takes_after_file;
use crate::import;
use crate::model::{NodeId, Scene};
use crate::pipeline::manifest::{CharacterJob, Input, PaintJob, Piece, PieceSource};
use crate::pipeline::rebind::read_made_for;
use crate::wardrobe::{self, Paint};

/// What fitting said of each garment that has meshes of its own, by the piece's number.
pub(super) type Fitted = BTreeMap<usize, DressedOutfit>;

/// Every node that a piece brings is marked with that piece's number.
pub(super) fn dress(job: &CharacterJob, warnings: &mut Vec<Diagnostic>) -> Result<(Scene, Fitted)> {
    let (mut scene, fitted) = put_on(job, warnings)?;
    // Before painting, since a variant's materials are copies.
    wardrobe::tag_skin(&mut scene, &job.skin_materials)?;
    for (index, piece) in job.pieces.iter().enumerate() {
        let place = format!("character `{}`, part `{}`", job.name, piece.name);
        finish_piece(&mut scene, index, piece, warnings).map_err(|error| error.at(place))?;
    }
    if let Some(tone) = job.skin_tone {
        wardrobe::set_skin_tone(&mut scene, tone)?;
    }
    Ok((scene, fitted))
}

fn read(input: &Input) -> Result<Warned<Scene>> {
    let mut scene = import::read(&input.path, &input.options)?;
    wardrobe::keep_meshes(&mut scene.value, &input.meshes)?;
    Ok(scene)
}

/// A piece that has meshes of its own: its number, how it goes on, and its file.
type Loaded<'a> = ((usize, &'a PieceSource), Scene);

fn put_on(job: &CharacterJob, warnings: &mut Vec<Diagnostic>) -> Result<(Scene, Fitted)> {
    let sources: Vec<_> =
        job.pieces.iter().enumerate().filter_map(|(index, piece)| Some((index, piece.source.as_ref()?))).collect();
    let inputs = rayon::iter::once(&job.body).chain(sources.par_iter().map(|(_, source)| &source.input));
    let mut files = Warned::gather(inputs.map(read).collect())?.drain_into(warnings);
    let mut scene = files.remove(0);
    name_takes_after_file(&mut scene);

    let (props, garments): (Vec<_>, Vec<_>) =
        sources.into_iter().zip(files).partition(|((_, source), _)| source.bone.is_some());
    let fitted = if garments.is_empty() { Fitted::new() } else { fit(&mut scene, garments, job, warnings)? };
    for ((piece, PieceSource { bone, placement, .. }), prop) in props {
        let nodes =
            wardrobe::attach(&mut scene, &prop, bone.as_deref().unwrap_or_default(), placement.unwrap_or_default())?;
        mark(&mut scene, &nodes, piece);
    }
    Ok((scene, fitted))
}

fn fit(scene: &mut Scene, garments: Vec<Loaded>, job: &CharacterJob, warnings: &mut Vec<Diagnostic>) -> Result<Fitted> {
    let (mut pieces, mut outfits, mut options) = (Vec::new(), Vec::new(), Vec::new());
    for ((piece, source), mut outfit) in garments {
        source.placement.into_iter().for_each(|placement| wardrobe::place(&mut outfit, placement));
        let mut fit = source.fit.clone();
        read_made_for(&mut fit, &job.body.options)?.drain_into(warnings);
        pieces.push(piece);
        outfits.push(outfit);
        options.push(fit);
    }
    let first_added = scene.nodes.len();
    let report = fitting::dress(scene, &outfits, &options)?.drain_into(warnings);
    // Pieces may share a grafted bone, so it only matters that it is not the body's.
    scene.nodes[first_added..].iter_mut().for_each(|node| node.piece = Some(pieces[0]));
    let fitted: Fitted = pieces.into_iter().zip(report.outfits).collect();
    fitted.iter().for_each(|(&piece, outfit)| mark(scene, &outfit.rebound.nodes, piece));
    Ok(fitted)
}

fn mark(scene: &mut Scene, nodes: &[NodeId], piece: usize) {
    nodes.iter().for_each(|&node| scene.nodes[node].piece = Some(piece));
}

/// Gives a variant its part's meshes or its part's materials, and then paints.
fn finish_piece(scene: &mut Scene, index: usize, piece: &Piece, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let mut nodes = wardrobe::mesh_nodes(scene, |other| other == Some(index));
    if piece.original.is_some() {
        let original = wardrobe::mesh_nodes(scene, |other| other == piece.original);
        if piece.source.is_some() {
            wardrobe::copy_materials(scene, &original, &nodes)?;
        } else {
            nodes = wardrobe::duplicate(scene, &original);
            mark(scene, &nodes, index);
        }
    }
    for (material, job) in &piece.paints {
        let other;
        let paint = match job {
            PaintJob::Color(color) => Paint::Color(*color),
            PaintJob::Texture(path) => {
                scene.sources.push(path.clone());
                Paint::Texture(import::read_picture(path)?)
            }
            PaintJob::Material(input, name) => {
                other = read(input)?.drain_into(warnings);
                scene.sources.extend_from_slice(&other.sources);
                Paint::Material(&other, material_named(&other, name)?)
            }
        };
        wardrobe::paint(scene, &nodes, material, &paint)?;
    }
    Ok(())
}

fn material_named(scene: &Scene, name: &str) -> Result<usize> {
    let names = scene.materials.iter().map(|material| material.name.as_str());
    names.clone().position(|other| other == name).ok_or_else(|| {
        Error::new("unknown-material", format!("there is no material `{name}`"))
            .help(did_you_mean(name, names))
            .in_source_of(scene)
    })
}
