"""The keys under which dualcog stores its own records in the metadata of an Inspect log's samples."""

from collections.abc import Iterable, Mapping
from typing import Any

RECORD_FORMAT = 2
"""The version of what the hosts store under the key "dualcog"."""
ITEM_KEY, REQUEST_KEY, REPLY_KEY = "dualcog_item", "dualcog_request", "dualcog_reply"
DIGEST_KEY = "dualcog_digest"
MISSIONS_KEY = "dualcog_missions"  # of the log itself: the settings of a run of missions
FLIGHT_SUFFIX = ".flight.json"
"""How the name ends of a file that holds a flight from outside Inspect."""


def request_in(samples: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The record of how the model was asked, from the metadata of a log's samples.

    It takes the fullest one, because the retry of an older log also holds shorter records.
    """
    return dict(max((metadata.get(REQUEST_KEY, {}) for metadata in samples), key=len, default={}))
