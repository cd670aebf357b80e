//! Builds glTF files by hand, without the exporter.

use base64::Engine;
use serde_json::{Value, json};
use sinew_core::{Result, Scene, Warned};
use sinew_io::export;
use sinew_io::import::{self, MemoryFiles};

use crate::Scratch;

pub const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

pub struct Document {
    pub json: Value,
    pub bytes: Vec<u8>,
}

impl Default for Document {
    fn default() -> Self {
        Self::new()
    }
}

impl Document {
    pub fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}, "bufferViews": [], "accessors": []}), bytes: Vec::new() }
    }

    /// One node, `shape`, that shows [`TRIANGLE`].
    pub fn triangle() -> Self {
        let mut document = Self::new();
        let positions = document.floats(&TRIANGLE, "VEC3");
        document.json["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": positions}}]}]);
        document.json["nodes"] = json!([{"name": "shape", "mesh": 0}]);
        document
    }

    /// The [`triangle`](Self::triangle), with a base colour texture at `uri`.
    pub fn textured(uri: &str) -> Self {
        let mut document = Self::triangle();
        let uvs = document.floats(&[0.0; 6], "VEC2");
        document.primitive()["attributes"]["TEXCOORD_0"] = json!(uvs);
        document.primitive()["material"] = json!(0);
        document.json["images"] = json!([{"uri": uri}]);
        document.json["textures"] = json!([{"source": 0}]);
        document.json["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
        document
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view<T: bytemuck::Pod>(&mut self, numbers: &[T]) -> usize {
        let offset = self.bytes.len().next_multiple_of(4);
        self.bytes.resize(offset, 0);
        self.bytes.extend(bytemuck::cast_slice(numbers));
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": size_of_val(numbers)}))
    }

    pub fn accessor<T: bytemuck::Pod>(&mut self, numbers: &[T], component: u32, shape: &str) -> usize {
        let width = ["", "SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|name| *name == shape).unwrap_or(16);
        let view = self.view(numbers);
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": shape, "count": numbers.len() / width}),
        )
    }

    pub fn floats(&mut self, numbers: &[f32], shape: &str) -> usize {
        self.accessor(numbers, 5126, shape)
    }

    /// Gives node 0 a clip of one channel.
    pub fn animate(&mut self, path: &str, interpolation: &str, times: &[f32], values: &[f32]) {
        let shape = match path {
            "rotation" => "VEC4",
            "weights" => "SCALAR",
            _ => "VEC3",
        };
        let sampler = json!({"input": self.floats(times, "SCALAR"), "output": self.floats(values, shape), "interpolation": interpolation});
        let channel = json!({"sampler": 0, "target": {"node": 0, "path": path}});
        self.json["animations"] = json!([{"name": "move", "samplers": [sampler], "channels": [channel]}]);
    }

    pub fn text(&self) -> String {
        let mut json = self.json.clone();
        let uri =
            format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&self.bytes));
        if json["buffers"].is_null() {
            json["buffers"] = json!([{"byteLength": self.bytes.len(), "uri": uri}]);
        }
        format!("{json:#}")
    }

    /// A scratch folder with the document in it as `in.gltf`.
    pub fn saved(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("in.gltf", self.text());
        scratch
    }

    /// Imports the document from memory as `in.gltf`, with `files` beside it.
    pub fn import(&self, files: &MemoryFiles) -> Result<Warned<Scene>> {
        import::from_bytes(self.text().as_bytes(), "in.gltf", files, &Default::default())
    }

    /// The scene after it is imported, exported as GLB and imported again.
    pub fn converted(&self) -> Scene {
        let none = MemoryFiles::default();
        let glb = glb_of(&self.import(&none).unwrap().value).value;
        import::from_bytes(&glb, "out.glb", &none, &Default::default()).unwrap().value
    }
}

pub fn glb_of(scene: &Scene) -> Warned<Vec<u8>> {
    export::to_bytes(scene, "out.glb", &Default::default()).unwrap().map(|mut files| files.remove(0).bytes)
}

pub fn codes_of<T>(result: &Warned<T>) -> Vec<&'static str> {
    result.warnings.iter().map(|warning| warning.code).collect()
}

pub fn json_of_glb(bytes: &[u8]) -> Value {
    let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&bytes[20..20 + length]).unwrap()
}

pub fn red_pixel(format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(1, 1, image::Rgb([255, 0, 0])).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}
