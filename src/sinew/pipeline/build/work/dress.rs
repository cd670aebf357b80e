//! Puts every outfit, part and variant of a character on its body at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use sinew_anim::gather::name_takes_after_file;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean};
use sinew_core::model::{NodeId, Scene};
use sinew_core::parallel::Parallel;
use sinew_dress::fitting::{DressedOutfit, FitOptions};
use sinew_dress::rebind::left_behind;
use sinew_dress::wardrobe::{self, Color, Paint};
use sinew_io::import;

use super::reader::Reader;
use crate::pipeline::manifest::{Character, Input, Piece, PieceSource, Repaint};
use crate::pipeline::rebind::read_made_for;

/// All that dressing depends on. Whichever pieces are shown, the result has the same nodes.
#[derive(Debug)]
pub(super) struct Dressing {
    pub(super) body: Input,
    pub(super) pieces: Vec<Piece>,
    skin_tone: Option<Color>,
    skin_materials: Vec<String>,
}

pub(super) struct Dressed {
    /// Every node that a piece brings is marked with that piece's number.
    pub(super) scene: Scene,
    /// What fitting said of each garment that has meshes of its own, by the piece's number.
    pub(super) fitted: BTreeMap<usize, DressedOutfit>,
}

impl Dressing {
    /// The pieces that are not shown are there for their bones and sliders alone, so their pictures are no inputs.
    pub(super) fn showing(character: &Character, is_shown: impl Fn(usize) -> bool) -> Self {
        let mut pieces = character.pieces.clone();
        let shown: Vec<_> = (0..pieces.len()).filter(|&piece| is_shown(piece)).collect();
        let shown: Vec<_> = shown.iter().flat_map(|&piece| [piece, pieces[piece].original.unwrap_or(piece)]).collect();
        let sets: Vec<_> = shown.iter().filter_map(|&piece| pieces[piece].source.as_ref()?.fit.set.clone()).collect();
        for (_, piece) in pieces.iter_mut().enumerate().filter(|(index, _)| !shown.contains(index)) {
            without_surface(piece);
            if let Some(PieceSource { fit, .. }) = &mut piece.source
                && fit.set.as_ref().is_none_or(|set| !sets.contains(set))
            {
                (fit.push_out, fit.refit, fit.refit_from) = (None, false, None);
            }
        }
        let (skin_tone, skin_materials) = (character.skin_tone, character.skin_materials.clone());
        Self { body: character.body.clone(), pieces, skin_tone, skin_materials }
    }

    /// The shape of everything, and the look of nothing: what clips depend on.
    pub(super) fn bare(character: &Character) -> Self {
        let (mut body, mut pieces) = (character.body.clone(), character.pieces.clone());
        body.options.parts.textures = false;
        pieces.iter_mut().for_each(without_surface);
        Self { body, pieces, skin_tone: None, skin_materials: Vec::new() }
    }

    pub(super) fn models(&self) -> impl Iterator<Item = &Input> {
        std::iter::once(&self.body).chain(self.pieces.iter().filter_map(|piece| Some(&piece.source.as_ref()?.input)))
    }

    pub(super) fn dress(&self, reader: &Reader) -> Result<Warned<Dressed>> {
        let mut warnings = Vec::new();
        let mut dressed = self.put_on(reader, &mut warnings)?;
        // Before painting, since a variant's materials are copies.
        wardrobe::tag_skin(&mut dressed.scene, &self.skin_materials)?;
        for (index, piece) in self.pieces.iter().enumerate() {
            finish_piece(&mut dressed.scene, index, piece, reader, &mut warnings)
                .map_err(|error| error.at(format!("part `{}`", piece.name)))?;
        }
        if let Some(tone) = self.skin_tone {
            wardrobe::set_skin_tone(&mut dressed.scene, tone)?;
        }
        Ok(Warned { value: dressed, warnings })
    }

    fn put_on(&self, reader: &Reader, warnings: &mut Vec<Diagnostic>) -> Result<Dressed> {
        let sources = self.pieces.iter().enumerate().filter_map(|(index, piece)| Some((index, piece.source.as_ref()?)));
        let mut files = read_once_each(&self.models().collect::<Vec<_>>(), reader)?.drain_into(warnings);
        let mut dressed = Dressed { scene: files.remove(0), fitted: BTreeMap::new() };
        name_takes_after_file(&mut dressed.scene);

        let (props, garments): (Vec<_>, Vec<_>) =
            sources.zip(files).partition(|((_, source), _)| source.bone.is_some());
        if !garments.is_empty() {
            self.fit(&mut dressed, garments, reader, warnings)?;
        }
        for ((piece, PieceSource { bone, placement, .. }), prop) in props {
            let bone = bone.as_deref().unwrap_or_default();
            let mut attached = wardrobe::attach(&mut dressed.scene, &prop, bone, placement.unwrap_or_default())?;
            attached.warnings.extend(left_behind(&prop, &dressed.scene));
            mark(&mut dressed.scene, &attached.in_source_of(&prop).drain_into(warnings), piece);
        }
        Ok(dressed)
    }

    fn fit(
        &self,
        Dressed { scene, fitted }: &mut Dressed,
        garments: Vec<Loaded>,
        reader: &Reader,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let (mut pieces, mut outfits, mut options) = (Vec::new(), Vec::new(), Vec::<FitOptions>::new());
        for ((piece, source), mut outfit) in garments {
            source.placement.into_iter().for_each(|placement| wardrobe::place(&mut outfit, placement));
            let mut fit = source.fit.clone();
            fit.map.iter_mut().chain(&mut fit.refit_from).for_each(|path| *path = reader.file(path));
            match options.iter().find(|earlier| earlier.refit_from == fit.refit_from) {
                Some(earlier) => fit.made_for = earlier.made_for.as_ref().map(Arc::clone),
                None => read_made_for(&mut fit, &reader.options(&self.body.options))?.drain_into(warnings),
            }
            pieces.push(piece);
            outfits.push(outfit);
            options.push(fit);
        }
        let first_added = scene.nodes.len();
        let report = crate::fitting::dress(scene, &outfits, &options)?.drain_into(warnings);
        // Pieces may share a grafted bone, so it only matters that it is not the body's.
        scene.nodes[first_added..].iter_mut().for_each(|node| node.piece = Some(pieces[0]));
        fitted.extend(pieces.into_iter().zip(report.outfits));
        fitted.iter().for_each(|(&piece, outfit)| mark(scene, &outfit.rebound.nodes, piece));
        Ok(())
    }
}

fn without_surface(piece: &mut Piece) {
    piece.paints.clear();
    if let Some(source) = &mut piece.source {
        (source.input.options.parts.textures, source.fit.hide_body) = (false, false);
    }
}

/// A piece that has meshes of its own: its number, how it goes on, and its file.
type Loaded<'a> = ((usize, &'a PieceSource), Scene);

/// A scene for each input. A pack of parts often comes as one file, which is imported once for them all.
fn read_once_each(inputs: &[&Input], reader: &Reader) -> Result<Warned<Vec<Scene>>> {
    let mut readers_of = Vec::<(&Input, Vec<usize>)>::new();
    for (index, input) in inputs.iter().enumerate() {
        match readers_of.iter_mut().find(|(first, _)| first.path == input.path && first.options == input.options) {
            Some((.., indices)) => indices.push(index),
            None => readers_of.push((input, vec![index])),
        }
    }
    let read = readers_of.iter().par_map(|&(first, ref indices)| {
        let Warned { value: whole, warnings } = reader.import(&Input { meshes: Vec::new(), ..first.clone() })?;
        let picked = indices.iter().zip(std::iter::repeat_n(whole, indices.len())).map(|(&index, mut scene)| {
            wardrobe::keep_meshes(&mut scene, &inputs[index].meshes).map(|()| (index, scene))
        });
        Ok(Warned { value: picked.collect::<Result<Vec<_>>>()?, warnings })
    });
    let in_order = |scenes: Vec<_>| scenes.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect();
    Ok(Warned::gather(read)?.map(in_order))
}

fn mark(scene: &mut Scene, nodes: &[NodeId], piece: usize) {
    nodes.iter().for_each(|&node| scene.nodes[node].piece = Some(piece));
}

/// Gives a variant its part's meshes or its part's materials, and then paints.
fn finish_piece(
    scene: &mut Scene,
    index: usize,
    piece: &Piece,
    reader: &Reader,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let mut nodes = wardrobe::mesh_nodes(scene, |other| other == Some(index));
    if piece.original.is_some() {
        let original = wardrobe::mesh_nodes(scene, |other| other == piece.original);
        match &piece.source {
            Some(source) if source.input.options.parts.textures => wardrobe::copy_materials(scene, &original, &nodes)?,
            Some(_) => {}
            None => {
                nodes = wardrobe::duplicate(scene, &original);
                mark(scene, &nodes, index);
            }
        }
    }
    for (material, repaint) in &piece.paints {
        let other;
        let paint = match repaint {
            Repaint::Color(color) => Paint::Color(*color),
            Repaint::Texture(Input { path, options, .. }) => {
                Paint::Texture(import::read_picture(&reader.file(path), &reader.log, &options.limits)?)
            }
            Repaint::Material(input, name) => {
                other = reader.import(input)?.drain_into(warnings);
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
            .about(name)
            .help(did_you_mean(name, names))
            .in_source_of(scene)
    })
}
