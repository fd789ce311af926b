"""Turn the SCENE arguments, and the flags about them, into sources. Flags that do not apply are refused."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dualcog_builder.footage.folder import LOG_SUFFIXES, is_footage
from dualcog_builder.landmark_file import landmark_file_of, read_landmarks
from dualcog_sim.places.source import FootageOptions, Source
from dualcog_tasks.errors import InputError, require_footage


def sources_of(scenes: Sequence[Path], flags: Source, landmark_file: Path | None) -> list[Source]:
    """A source for each SCENE, with its landmarks. `flags` holds what the user said of them all."""
    footage = [path for path in scenes if is_footage(path)]
    others, options = [path for path in scenes if path not in footage], flags.footage
    if log := next((path for path in others if path.suffix.lower() in LOG_SUFFIXES and path.is_file()), None):
        raise InputError(f"{log}: is no SCENE. Put a flight log beside its video, or fly it with --flight-log")
    if footage:
        require_footage(f"{footage[0]}: footage")
    elif options != FootageOptions():
        hint = ". Photos beside a cloud need poses in its frame" * any((path / "images").is_dir() for path in others)
        raise InputError(
            f"--paired, --offset, --flight-height and --segment are for footage, and no SCENE is any{hint}"
        )
    if footage and flags.simulated:
        raise InputError(f"--simulator needs the scan of its level, and {footage[0]} is footage")
    if options.flight_height_m is not None and not 0 < options.flight_height_m < math.inf:
        raise InputError(f"--flight-height {options.flight_height_m:g}: give the metres above the ground")
    if options.is_paired and others:
        if len(footage) != 1 or len(others) != 1:
            raise InputError("--paired takes footage folders that hold their geometry, or one folder and one geometry")
        scenes, flags = footage, replace(flags, footage=replace(options, geometry=others[0].absolute()))
    if landmark_file and len(scenes) != 1:
        raise InputError("--landmark-file needs exactly one SCENE; with more, give each its own landmarks.yaml")
    files = [landmark_file or landmark_file_of(path) for path in scenes]
    return [
        replace(flags, path=path, landmarks=read_landmarks(file) if file else ())
        for path, file in zip(scenes, files, strict=True)
    ]
