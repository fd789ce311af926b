"""Write small glTF files one accessor at a time, in forms that trimesh does not export."""

import base64
import json

import numpy as np

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def data_uri(content):
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


class GltfWriter:
    def __init__(self):
        self.content, self.views, self.accessors = b"", [], []

    def view(self, content, **more):
        self.views.append({"buffer": 0, "byteOffset": len(self.content), "byteLength": len(content), **more})
        self.content += content + bytes(-len(content) % 4)
        return len(self.views) - 1

    def accessor(self, values, dtype="f4", gap=0, **more):
        """Add rows of values, each after `gap` bytes of something else, and return the accessor's number."""
        values = np.array(values, dtype).reshape(len(values), -1)
        stride = {"byteStride": gap + values[0].nbytes} if gap else {}
        view = self.view(b"".join(b"\x7f" * gap + row.tobytes() for row in values), **stride)
        kind = {"componentType": _COMPONENTS[values.dtype.name], "type": _TYPES[values.shape[1]]}
        self.accessors.append({"bufferView": view, "byteOffset": gap, "count": len(values), **kind, **more})
        return len(self.accessors) - 1

    def sparse(self, rows, values):
        indices = {"bufferView": self.view(np.uint8(rows).tobytes()), "componentType": 5121}
        values = {"bufferView": self.view(np.float32(values).tobytes())}
        return {"count": len(rows), "indices": indices, "values": values}

    def write(self, path, primitive, mesh=None, node=None, **more):
        """Write one node with one primitive. `more` replaces whole parts of the document."""
        document = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0, **(node or {})}],
            "meshes": [{"primitives": [primitive], **(mesh or {})}],
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{"byteLength": len(self.content), "uri": data_uri(self.content)}],
        }
        path.write_text(json.dumps(document | more))
        return path
