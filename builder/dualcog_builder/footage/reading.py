"""Read a footage folder as posed photos, in metres with z up."""

from pathlib import Path

from dualcog_builder.footage import folder as contents
from dualcog_builder.footage.alignment import aligned
from dualcog_builder.footage.colmap_models import read_model
from dualcog_builder.footage.frames import VideoFile, positioned, start_in
from dualcog_builder.footage.pictures import Picture, read_pictures
from dualcog_builder.footage.poses import PoseFile, posed_photos
from dualcog_builder.footage.solving import solved
from dualcog_builder.footage.transforms import read_transforms
from dualcog_builder.tracks.reading import read_track
from dualcog_sim.footage.footage import Footage
from dualcog_sim.footage.video import Video
from dualcog_sim.places.source import Source
from dualcog_tasks.errors import InputError


def read_footage(source: Source, *, needs_own_frame: bool = False) -> Footage:
    """Read the photos or the video with their poses, which are solved if there are none.

    With `needs_own_frame`, or a landmark that has a position, the frame of the poses is kept as it is.
    """
    folder, path = source.path if source.path.is_dir() else source.path.parent, contents.video_of(source.path)
    video, file = VideoFile.read(path) if path else None, _pose_file(folder) if source.path.is_dir() else None
    pictures, times_s, notes = _pictures(source.path, video, file)
    if log := path and contents.log_of(path):
        assert video
        track = read_track(log)
        pictures = positioned(pictures, times_s, track, start_in(track, video, log))
        notes += [f"Of the flight log: {note}" for note in track.notes]
    is_fixed = needs_own_frame or any(landmark.centre_m for landmark in source.landmarks)
    if not file and (needs_own_frame or (is_fixed and not log)):
        advice = (
            "move the cloud, mesh or splat out of it"
            if needs_own_frame
            else "give landmarks as `boxes`, not `centre_m`"
        )
        raise InputError(f"{source.path}: has no poses, and solved ones get a frame of their own; {advice}")
    poses = file or solved(source.path, pictures, is_video=bool(video))
    photos, left_out = posed_photos(poses, pictures)
    frames = sorted((photo for photo in photos if photo.name in times_s), key=lambda photo: times_s[photo.name])
    if video and len(frames) < 2:
        notes.append("Its video was left out, as none of the posed pictures is a frame of it.")
    times = tuple(times_s[frame.name] for frame in frames)
    filmed = Video(video.digest, times, tuple(frames), video.path) if video and len(frames) > 1 else None
    footage = Footage(tuple(photos), poses.points, (*left_out, *notes), filmed)
    return aligned(footage, {one.name: one for one in pictures}, source, is_solved=not file, is_fixed=is_fixed)


def _pose_file(folder: Path) -> PoseFile | None:
    """The folder's COLMAP model, which has points, or else its `transforms.json`."""
    if models := contents.model_folders(folder):
        return read_model(models)
    return read_transforms(path) if (path := contents.child(folder, "transforms.json")).is_file() else None


def _pictures(
    path: Path, video: VideoFile | None, file: PoseFile | None
) -> tuple[list[Picture], dict[str, float], list[str]]:
    """Return the pictures to pose, the times of those that are frames of the video, and notes."""
    has_photos = path.is_dir() and (not video or contents.child(path, "images").is_dir())
    if has_photos and (file or not video):
        pictures = read_pictures(contents.photo_paths(path))
        return pictures, video.times_of(pictures) if video else {}, []
    assert video
    times_s = video.numbered_times([pose.name for pose in file.poses]) if file else video.regular_times()
    return video.pictures(times_s), times_s, ["Its photos were left out, and its video was solved."] * has_photos
