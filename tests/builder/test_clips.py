import io
from dataclasses import replace

import av
import numpy as np

from dualcog_builder.jobs.media import render_media
from dualcog_builder.settings import QUALITIES
from tests.support.worlds import surveyed


def test_a_hovering_drone_keeps_every_frame_and_each_shows_its_own_pose():
    site, landmark = surveyed("balanced", 6)[0]
    first, last = landmark.flights[0].poses[0], landmark.flights[1].poses[-1]
    flight = replace(landmark.flights[0], poses=(first, first, first, last, last, first))
    renderer = site.world.renderer
    files = render_media(renderer, replace(landmark, views={}, flights=(flight,)), QUALITIES["standard"])
    with av.open(io.BytesIO(files[flight.name])) as container:
        decoded = [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]
    truths = [renderer.colours(camera)[..., :3] for camera in flight.cameras()]
    assert np.abs(decoded[0] - truths[3]).mean() > 10
    assert all(np.abs(frame - truth).mean() < 5 for frame, truth in zip(decoded, truths, strict=True))
