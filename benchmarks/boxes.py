"""How well do the boxes of footage fit? Measured on rendered photos, whose true masks are known.

python -m benchmarks.boxes [--segment MODEL]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from dualcog_builder.footage.outlining import outlined, stored_box
from dualcog_builder.footage.reading import read_footage
from dualcog_sim.footage.blob import extent_of, overlap
from dualcog_sim.places.source import NamedLandmark, Source
from tests.support.footage import orbit, write_footage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segment")
    parser.add_argument("--landmarks", type=int, default=16)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        true = write_footage(Path(folder), orbit(12, size=(1280, 960), arc_deg=200, roll_deg=15))
        footage, found = read_footage(Source(Path(folder)), needs_own_frame=True), dict[str, list[float]]()
        sights = {t: {n: true.renderer.sight(c, t) for n, c in true.cameras.items()} for t in true.things}
        clear = {
            thing: [n for n, c in true.cameras.items() if c.contains(thing.box.corners()) and seen[n].pixels > 2500]
            for thing, seen in sights.items()
        }
        for thing in [thing for thing, names in clear.items() if len(names) >= 5][: given.landmarks]:
            whole = [name for name in clear[thing] if sights[thing][name].share > 0.85]
            if len(whole) < 4:
                continue
            boxes = [(name, sights[thing][name].box) for name in (whole[0], whole[len(whole) // 2], whole[-1])]
            plain, box = NamedLandmark(thing.kind, category=thing.category), thing.box
            ways = {
                "3D box": replace(plain, centre_m=box.center, size_m=box.size, facing_deg=box.yaw_deg),
                "boxes in two photos": replace(plain, boxes=tuple(boxes[:2])),
                "boxes in three photos": replace(plain, boxes=tuple(boxes)),
            }
            runs = [(way, landmark, None) for way, landmark in ways.items()]
            runs += [("two photos and a model", ways["boxes in two photos"], given.segment)] * bool(given.segment)
            for way, landmark, model in runs:
                for outline in outlined(landmark, footage, model).subject.outlines:
                    name = outline.photo.name
                    if name in clear[thing] and name not in dict(landmark.boxes) and outline.share >= 0.75:
                        truth = np.multiply(sights[thing][name].box, (1280, 960) * 2)
                        found.setdefault(way, []).append(overlap(stored_box(outline), truth))
                        if landmark.centre_m:
                            corners = extent_of(true.cameras[name].project(box.corners())[0])
                            found.setdefault("corners of the 3D box", []).append(overlap(corners, truth))
    for way, ious in found.items():
        median, tenth, share = np.median(ious), np.percentile(ious, 10), np.mean(np.array(ious) >= 0.5)
        print(f"{way:24} {len(ious):3} views: median IoU {median:.2f}, worst tenth {tenth:.2f}, {share:.0%} reach 0.5")


if __name__ == "__main__":
    main()
