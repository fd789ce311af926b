"""Read a manifest of the official release into items, naming every broken row."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    field_validator,
    model_validator,
)

from dualcog_tasks._io.documents import decoded, parse_json, read_limited
from dualcog_tasks._io.limits import MAX_MANIFEST_BYTES
from dualcog_tasks.data.answer import Answer, Box, Event, Interval
from dualcog_tasks.data.item import Item, Option, Question
from dualcog_tasks.errors import InputError, Problems, field_problems
from dualcog_tasks.tasks import TASKS

logger = logging.getLogger(__name__)

_BY_OFFICIAL_ID = {spec.official_id: spec for spec in TASKS.values() if spec.official_id}


@dataclass(frozen=True, slots=True)
class Entry:
    """An item and the paths of its media, as its manifest spells them."""

    item: Item
    manifest: str
    images: tuple[str, ...]
    videos: tuple[str, ...] = ()  # alternatives, the preferred one first


def _pair_of(value: Any) -> Any:
    """Return an interval as a pair, if the manifest gives it as an object with a start and an end."""
    if isinstance(value, dict):
        return value.get("start_sec", value.get("start")), value.get("end_sec", value.get("end"))
    return value


_Span = Annotated[tuple[FiniteFloat, FiniteFloat], BeforeValidator(_pair_of)]
_Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


def _ordered(spans: list[Interval]) -> tuple[Interval, ...]:
    return tuple((min(span), max(span)) for span in spans)


class _Storable(BaseModel):
    """A model whose text fields must be valid Unicode, so that a dataset can store them."""

    @field_validator("*")
    @classmethod
    def _is_unicode(cls, value: Any) -> Any:
        if isinstance(value, str):
            value.encode()  # raises for half a surrogate pair, which JSON can spell but no dataset can hold
        return value


class _Choice(_Storable):
    option_id: str = Field(min_length=1)
    label: str = ""
    image: str = ""


class _GoldEvent(BaseModel):
    option_id: str
    intervals_sec: list[_Span] = []


class _Row(_Storable):
    """The fields that all tasks' rows have. Prompts and media are optional, because scoring does not need them."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    sample_id: str = Field(min_length=1)
    scene_id: str = ""
    landmark_id: str = ""
    landmark_category: str = ""
    difficulty: str = Field("", validation_alias=AliasChoices("difficulty", "difficulty_band"))
    system_prompt: str = ""
    prompt_text: str = Field("", validation_alias=AliasChoices("prompt_text", "user_prompt"))
    reference_image_with_bbox: str = ""
    reference_bbox_xyxy_norm: _Box | None = None

    @field_validator("reference_bbox_xyxy_norm", mode="wrap")
    @classmethod
    def _is_optional(cls, box: Any, validate: Callable[[Any], Box | None]) -> Box | None:
        """Drop an invalid reference box. No score depends on it, so it must not stop an import."""
        try:
            return validate(box)
        except ValidationError:
            return None

    def _entry(
        self, question: Question, answer: Answer, pair: str, manifest: str, images: list[str], *videos: str
    ) -> Entry:
        item = Item(
            id=self.sample_id,
            question=question,
            answer=answer,
            scene=self.scene_id,
            landmark=self.landmark_id,
            category=self.landmark_category,
            difficulty=self.difficulty,
            pair=pair,
            reference_box=self.reference_bbox_xyxy_norm,
        )
        return Entry(item, manifest, (self.reference_image_with_bbox, *images), videos)


def _check_gold_is_offered(gold_ids: list[str], choices: list[_Choice]) -> None:
    """Refuse a row whose options repeat a letter, or whose ground truth is missing or not an option."""
    offered = [choice.option_id for choice in choices]
    if len(set(offered)) < len(offered):
        raise ValueError(f"two options share a letter: {', '.join(offered)}")
    if not gold_ids:
        raise ValueError("it has no gold answer")
    if unknown := [gold_id for gold_id in gold_ids if gold_id not in offered]:
        raise ValueError(f"the gold answer {unknown[0]!r} is not among the options {', '.join(offered)}")


class _ImageRow(_Row):
    target_image: str = ""
    label_options: list[_Choice] = []
    candidates: list[_Choice] = []
    answer_option_id: str = ""
    answer_option_ids: list[str] = []
    answer_bbox_xyxy_norm: Annotated[_Box | None, BeforeValidator(lambda box: box or None)] = None

    @field_validator("answer_bbox_xyxy_norm")
    @classmethod
    def _is_fractional(cls, box: Box | None) -> Box | None:
        # A projected corner may lie a little outside the image.
        if box and not (-0.5 <= box[0] <= box[2] <= 1.5 and -0.5 <= box[1] <= box[3] <= 1.5):
            raise ValueError(f"{list(box)} is not x1, y1, x2, y2 in fractions of the image")
        return box

    @property
    def choices(self) -> list[_Choice]:
        return self.candidates or self.label_options or [_Choice(option_id=letter) for letter in "ABCD"]

    @property
    def gold_ids(self) -> list[str]:
        return self.answer_option_ids or ([self.answer_option_id] if self.answer_option_id else [])

    @model_validator(mode="after")
    def _gold_is_offered(self) -> Self:
        _check_gold_is_offered(self.gold_ids, self.choices)
        return self

    def entry(self, task: str, manifest: str) -> Entry:
        if TASKS[task].options_are_pictures:  # its target_image is a leftover, and its candidates' labels are not shown
            options = [Option(choice.option_id, f"Image {n}") for n, choice in enumerate(self.choices, 2)]
            images = [choice.image for choice in self.choices]
        else:
            options = [Option(choice.option_id, choice.label) for choice in self.choices]
            images = [self.target_image]
        system = self.system_prompt or TASKS[task].system_prompt
        question = Question(task, system, self.prompt_text, tuple(options))
        answer = Answer(option_ids=tuple(self.gold_ids), box=self.answer_bbox_xyxy_norm)
        return self._entry(question, answer, "", manifest, images)


class _VideoRow(_Row):
    mode: Literal["single-landmark"] = "single-landmark"
    mission_id: str = ""
    video_web_path: str = ""
    video_path: str = ""
    overview_image: str = ""
    keyframe_board_image: str = ""
    fps: Annotated[FiniteFloat, Field(ge=1e-6)] | None = None
    frame_count: Annotated[int, Field(gt=0, lt=2**63)] | None = None  # with fps, so that the duration is finite

    def _video_entry(self, task: str, options: tuple[Option, ...], answer: Answer, manifest: str) -> Entry:
        duration_s = self.frame_count / self.fps if self.frame_count and self.fps else None
        system = self.system_prompt or TASKS[task].system_prompt
        question = Question(task, system, self.prompt_text, options, duration_s=duration_s)
        extras = [path for path in (self.overview_image, self.keyframe_board_image) if path.lower() not in ("", "none")]
        videos = tuple(path for path in (self.video_web_path, self.video_path) if path) or ("",)
        pair = f"{self.scene_id}/{self.mission_id}" if self.mission_id else ""
        return self._entry(question, answer, pair, manifest, extras, *videos)


class _BehaviorRow(_VideoRow):
    include_temporal_localization: Literal[True] = True
    choice_options: list[_Choice]
    answer_items: list[_GoldEvent]

    @model_validator(mode="after")
    def _gold_is_offered(self) -> Self:
        _check_gold_is_offered([event.option_id for event in self.answer_items], self.choice_options)
        return self

    def entry(self, task: str, manifest: str) -> Entry:
        options = tuple(Option(choice.option_id, choice.label) for choice in self.choice_options)
        events = tuple(Event(event.option_id, _ordered(event.intervals_sec)) for event in self.answer_items)
        return self._video_entry(task, options, Answer(events=events), manifest)


class _VisibilityRow(_VideoRow):
    visible_count: int = Field(ge=0)
    visible_intervals_sec: list[_Span]

    def entry(self, task: str, manifest: str) -> Entry:
        answer = Answer(count=self.visible_count, intervals=_ordered(self.visible_intervals_sec))
        return self._video_entry(task, (), answer, manifest)


_ROW_TYPES: dict[str, type[_ImageRow | _BehaviorRow | _VisibilityRow]] = {
    "image": _ImageRow,
    "behavior": _BehaviorRow,
    "visibility": _VisibilityRow,
}


def entry_from_row(row: Any, manifest: str = "") -> Entry:
    """Convert one row of a manifest, or raise an InputError that names each bad field."""
    if not isinstance(row, dict):
        raise InputError("is not a JSON object")
    official_id = row.get("task_type") or row.get("form") or row.get("task_name")
    spec = _BY_OFFICIAL_ID.get(str(official_id)) or _BY_OFFICIAL_ID.get(str(row.get("form")))
    if spec is None:
        raise InputError(f"unknown task {official_id!r}; task_type or form must be one of {', '.join(_BY_OFFICIAL_ID)}")
    try:
        fields = {key: value for key, value in row.items() if value is not None}
        return _ROW_TYPES[spec.answer_form].model_validate(fields).entry(spec.name, manifest)
    except ValidationError as invalid:
        causes = (cause.replace("Value error, ", "", 1) for cause in field_problems(invalid.errors()))
        raise InputError(*causes) from invalid


def read_manifest(path: Path, name: str, problems: Problems) -> list[Entry]:
    """Return the entries of a manifest's valid rows. The errors of the others go to `problems`, under `name`."""
    entries, rows = [], []
    with problems.collect(name):
        rows = _rows(path)
    for number, row in enumerate(rows, 1):
        sample_id = f" ({row['sample_id']})" if isinstance(row, dict) and row.get("sample_id") else ""
        with problems.collect(f"{name}, sample {number}{sample_id}"):
            entries.append(entry_from_row(row, name))
    if any(isinstance(row, dict) and row.get("prompt_text") and not row.get("system_prompt") for row in rows):
        logger.warning("%s: some samples have no system_prompt. They get dualcog's wording, not the official.", name)
    return entries


def _rows(path: Path) -> list[Any]:
    manifest = parse_json(decoded(read_limited(path, MAX_MANIFEST_BYTES, "a manifest")))
    if not isinstance(manifest, dict) or not isinstance(manifest.get("samples"), list):
        raise InputError('is not a manifest: it has no "samples" list')
    return list(manifest["samples"])
