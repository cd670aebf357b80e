//! One function for each operation. An argument that is named for a table of options is its JSON.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sinew::check::Findings;
use sinew::export::ExportOptions;
use sinew::import::{self, ImportOptions, MemoryFiles};
use sinew::pipeline::in_memory::{self, RigSource};
use sinew::pipeline::{self, RebindOptions};
use sinew::retarget::RetargetOptions;
use sinew::{Error, Result, Warned};

use crate::arrays::Array;
use crate::call::{Answer, Report, call, in_keywords, report};
use crate::options::{self, decode};
use crate::scene::Scene;

#[pyfunction]
pub(crate) fn read(py: Python, path: PathBuf, polygons: bool, options: &str) -> Answer<Scene> {
    call(py, || imported(polygons, options, |options| import::read(path, options), |scene| scene.sources.clone()))
}

#[pyfunction]
pub(crate) fn read_bytes(
    py: Python,
    bytes: &[u8],
    name: PathBuf,
    files: BTreeMap<PathBuf, PyBackedBytes>,
    polygons: bool,
    options: &str,
) -> Answer<Scene> {
    call(py, || {
        let mut resolver = MemoryFiles::default();
        files.iter().for_each(|(path, bytes)| resolver.insert(path, &bytes[..]));
        imported(polygons, options, |options| import::from_bytes(bytes, name, &resolver, options), |_| Vec::new())
    })
}

fn imported(
    polygons: bool,
    options: &str,
    read: impl FnOnce(&ImportOptions) -> Result<Warned<sinew::Scene>>,
    files_of: fn(&sinew::Scene) -> Vec<PathBuf>,
) -> Result<Warned<Scene>> {
    let mut options: ImportOptions = decode(options)?;
    options.parts.polygons = polygons;
    Ok(in_memory::finish_import(read(&options)?)?.map(|model| Scene {
        inputs: files_of(&model).into_iter().map(absolute).collect(),
        lacks_polygons: !polygons && !model.meshes.is_empty(),
        model,
    }))
}

/// A script may change its folder between reading and writing.
fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

#[pyfunction]
pub(crate) fn rebind(
    py: Python,
    body: &Scene,
    outfits: Vec<Py<Scene>>,
    fit: &str,
    fit_check: &str,
    merge: &str,
) -> Answer<(Scene, Report)> {
    let outfits: Vec<&Scene> = outfits.iter().map(Py::get).collect();
    call(py, || {
        let mut options = RebindOptions::default();
        (options.fit, options.check, options.merge) = (decode(fit)?, decode(fit_check)?, options::merge(merge)?);
        let models: Vec<_> = outfits.iter().map(|outfit| outfit.model.clone()).collect();
        Ok(in_memory::rebind(&body.model, &models, &options)?.map(|(model, dressed)| {
            let mut scene = body.derive(model);
            scene.inputs.extend(outfits.iter().flat_map(|outfit| outfit.inputs.clone()));
            scene.inputs.extend([options.fit.map, options.fit.refit_from].into_iter().flatten().map(absolute));
            scene.lacks_polygons |= outfits.iter().any(|outfit| outfit.lacks_polygons);
            (scene, report(&dressed))
        }))
    })
}

#[pyfunction]
pub(crate) fn retarget(
    py: Python,
    source: &Scene,
    target: Option<&Scene>,
    retarget: &str,
    motion: &str,
) -> Answer<(Scene, Report)> {
    call(py, || {
        let (options, onto): (RetargetOptions, _) = (decode(retarget)?, target.map(|target| &target.model));
        Ok(in_memory::retarget(&source.model, onto, &options, &decode(motion)?)?.map(|(model, moved)| {
            let mut scene = target.unwrap_or(source).derive(model);
            scene.inputs.extend(source.inputs.iter().cloned().chain(options.map.map(absolute)));
            (scene, report(&moved))
        }))
    })
}

#[pyfunction]
pub(crate) fn edit(py: Python, scene: &Scene, options: &str) -> Answer<(Scene, Report)> {
    call(py, || {
        let (options, mut model) = (decode(options)?, scene.model.clone());
        Ok(sinew::edit::edit(&mut model, &options)?.map(|edits| (scene.derive(model), report(&edits))))
    })
}

#[pyfunction]
pub(crate) fn pack(
    py: Python,
    scene: &Scene,
    folder: PathBuf,
    name: Option<&str>,
    rig: Option<PathBuf>,
    options: &str,
) -> Answer<Report> {
    call(py, || {
        let inputs: Vec<_> = scene.inputs.iter().chain(&rig).cloned().collect();
        let rig = rig.as_deref().map_or(RigSource::New(name), RigSource::Existing);
        Ok(in_memory::pack(&scene.model, rig, &folder, &decode(options)?, &inputs)?.map(|packed| report(&packed)))
    })
}

#[pyfunction]
pub(crate) fn check_scene(py: Python, scene: &Scene, options: &str) -> Answer<Report> {
    call(py, || {
        let mut found = sinew::check::check(&scene.model, &options::check(options)?)?;
        Ok(Warned { warnings: std::mem::take(&mut found.skipped), value: findings_report(found) })
    })
}

#[pyfunction]
pub(crate) fn check_file(py: Python, path: PathBuf, reading: &str, options: &str) -> Answer<Report> {
    call(py, || {
        let checked = pipeline::check(&[path], &decode(reading)?, &options::check(options)?)?;
        Ok(checked.map(|mut checked| findings_report(checked.files.remove(0).found)))
    })
}

fn findings_report(mut found: Findings) -> Report {
    for diagnostics in [&mut found.findings, &mut found.allowed] {
        *diagnostics = diagnostics.drain(..).map(in_keywords).collect();
    }
    report(&found)
}

#[pyfunction]
pub(crate) fn export(py: Python, scene: &Scene, path: PathBuf, options: &str) -> Answer<Vec<PathBuf>> {
    call(py, || in_memory::export(&scene.model, &path, &export_options(scene, options)?, &scene.inputs))
}

#[pyfunction]
pub(crate) fn export_bytes(
    py: Python,
    scene: &Scene,
    name: PathBuf,
    options: &str,
) -> Answer<Vec<(PathBuf, Array<u8>)>> {
    call(py, || {
        let files = sinew::export::to_bytes(&scene.model, name, &export_options(scene, options)?)?;
        Ok(files.map(|files| files.into_iter().map(|file| (file.path, Array(file.bytes))).collect()))
    })
}

fn export_options(scene: &Scene, json: &str) -> Result<ExportOptions> {
    let options: ExportOptions = decode(json)?;
    if options.like_source && scene.lacks_polygons {
        return Err(Error::new("invalid-option", "`like_source` needs the quads that reading left out")
            .help("read each model with `polygons=True`"));
    }
    Ok(options)
}

#[pyfunction]
pub(crate) fn build(py: Python, manifest: PathBuf, options: &str) -> Answer<Report> {
    call(py, || Ok(pipeline::build(&manifest, &options::build(options)?, |_| {})?.map(|built| report(&built))))
}

#[pyfunction]
pub(crate) fn page(py: Python, scene: &Scene) -> Answer<String> {
    call(py, || in_memory::page(&scene.model))
}
