"""Names what a glTF file leaves unnamed, as the names that Blender and sinew make up cannot be paired."""

import json
import shutil
import struct
from pathlib import Path
from urllib.parse import unquote

# The magic, the version and the file's length, then the length and the type of the JSON chunk.
GLB_HEADER = struct.Struct("<4sIII4s")


def with_names(path: Path, folder: Path) -> Path:
    """Returns the file itself if it lacks no name, or else a copy in `folder`, which is emptied."""
    if path.suffix.lower() == ".fbx":
        return path
    data = path.read_bytes()
    is_binary = data.startswith(b"glTF")
    try:
        start = GLB_HEADER.size if is_binary else 0
        end = start + GLB_HEADER.unpack_from(data)[3] if is_binary else len(data)
        document = json.loads(data[start:end])
    except (ValueError, struct.error):
        return path  # Blender will say what is wrong with it.

    unnamed = [
        (item, f"unnamed {kind} {index}")
        for kind in ("node", "material", "animation")
        for index, item in enumerate(document.get(f"{kind}s", []))
        if not item.get("name")
    ]
    if not unnamed:
        return path
    for item, name in unnamed:
        item["name"] = name

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index, item in enumerate(document.get("buffers", []) + document.get("images", [])):
        uri = item.get("uri", "data:")
        if not uri.startswith("data:") and (file := path.parent / unquote(uri)).is_file():
            item["uri"] = f"{index}{file.suffix}"
            shutil.copyfile(file, folder / item["uri"])

    text = json.dumps(document).encode()
    if is_binary:
        text += b" " * (-len(text) % 4)
        length = GLB_HEADER.size + len(text) + len(data) - end
        text = GLB_HEADER.pack(b"glTF", 2, length, len(text), b"JSON") + text + data[end:]
    copy = folder / path.name
    copy.write_bytes(text)
    return copy
