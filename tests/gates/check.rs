use serde_json::Value;
use sinew::model::{Image, Material, Texture};
use support::flags::waving_flag;
use support::{Scratch, assert_mentions, warning_codes};

#[test]
fn the_samples_pass() {
    let report = Scratch::with_samples().succeeds(&["check", "body.fbx", "body.glb", "jacket.glb", "walk.fbx"]);
    assert_mentions(&report, &["4 of 4 files pass"]);
}

#[test]
fn a_loop_that_no_file_has_gets_a_warning() {
    let typo = Scratch::with_samples().json(&["check", "walk.glb", "--loop", "wlak"]);
    assert_eq!(warning_codes(&typo), ["unknown-clip"]);
}

fn report(scratch: &Scratch, args: &[&str]) -> (Option<i32>, Vec<Vec<String>>) {
    let output = scratch.run(&[&["check", "--json"], args].concat());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let codes = |file: &Value| {
        file["findings"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().into()).collect()
    };
    (output.status.code(), report["files"].as_array().unwrap().iter().map(codes).collect())
}

/// One triangle on one bone, with a weight for each corner.
fn fbx_with(weights: &str) -> String {
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{ FBXVersion: 7400 }}
Objects: {{
    Geometry: 1, "Geometry::sail", "Mesh" {{
        Vertices: *9 {{ a: 0,0,0,100,0,0,0,100,0 }}
        PolygonVertexIndex: *3 {{ a: 0,1,-3 }}
    }}
    Model: 2, "Model::sail", "Mesh" {{ }}
    Model: 3, "Model::mast", "LimbNode" {{ }}
    Deformer: 4, "Deformer::", "Skin" {{ }}
    Deformer: 5, "SubDeformer::", "Cluster" {{
        Mode: "Total1"
        Indexes: *3 {{ a: 0,1,2 }}
        Weights: *3 {{ a: {weights} }}
    }}
}}
Connections: {{
    C: "OO",1,2
    C: "OO",2,0
    C: "OO",3,0
    C: "OO",4,1
    C: "OO",5,4
    C: "OO",3,5
}}
"#
    )
}

fn write_gltf(scratch: &Scratch, weights: [f32; 3]) {
    let positions = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let numbers = positions.into_iter().chain(weights.into_iter().flat_map(|weight| [weight, 0.0, 0.0, 0.0]));
    scratch.write("sail.bin", numbers.chain([0.0; 3]).flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    let accessor = |offset: u32, component: u32, kind: &str| serde_json::json!({"bufferView": 0, "byteOffset": offset, "componentType": component, "count": 3, "type": kind});
    let document = serde_json::json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "sail.bin", "byteLength": 96}],
        "bufferViews": [{"buffer": 0, "byteLength": 96}],
        "accessors": [accessor(0, 5126, "VEC3"), accessor(36, 5126, "VEC4"), accessor(84, 5121, "VEC4")],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 2}}]}],
        "skins": [{"joints": [1]}],
        "nodes": [{"mesh": 0, "skin": 0}, {"name": "mast"}],
    });
    scratch.write("sail.gltf", document.to_string());
}

#[test]
fn weights_that_importing_repairs_are_reported_in_each_format() {
    let cases: [(f32, &[&str]); 4] = [
        (1.0, &[]),
        (0.0, &["unweighted-vertices"]),
        (0.5, &["unnormalised-weights"]),
        (-1.0, &["bad-weights", "unweighted-vertices"]),
    ];
    let scratch = Scratch::new();
    for (weight, codes) in cases {
        scratch.write("sail.fbx", fbx_with(&format!("1,1,{weight}")));
        write_gltf(&scratch, [1.0, 1.0, weight]);
        let (status, found) = report(&scratch, &["sail.gltf", "sail.fbx"]);
        assert_eq!(found, [codes, codes]);
        assert_eq!(status, Some(i32::from(!codes.is_empty())));
    }
}

#[test]
fn an_unreadable_file_hides_no_other_and_findings_can_be_allowed() {
    let scratch = Scratch::new();
    let mut scene = waving_flag();
    scene.materials.push(Material::default());
    scene.materials[0].base_color_texture = Some(Texture::new(0));
    scene.images.extend(Image::new("cloth", &b"\x89PNG"[..]));
    scene.meshes[0].primitives[0].material = Some(0);
    scratch.export("flag.gltf", &scene);
    let texture = scratch.list("").into_iter().find(|name| name.ends_with(".png")).unwrap();
    std::fs::remove_file(scratch.path(&texture)).unwrap();
    scratch.write("empty.fbx", "");
    let (status, found) = report(&scratch, &["empty.fbx", "flag.gltf"]);
    assert_eq!((status, found), (Some(1), vec![vec!["empty-file".into()], vec!["missing-texture".into()]]));
    assert_mentions(&scratch.succeeds(&["check", "flag.gltf", "--allow", "missing-texture"]), &["passes (1 allowed)"]);
    assert_eq!(scratch.run(&["check", "empty.fbx", "--allow", "empty-file"]).status.code(), Some(2));
    assert_mentions(&scratch.fails(&["check", "flag.gltf", "--max-seam", "nan"]), &["--max-seam"]);
}
