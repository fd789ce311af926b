"""Where a log keeps what is ours, in the metadata of its samples."""

from collections.abc import Iterable, Mapping
from typing import Any

ITEM_KEY, REQUEST_KEY, REPLY_KEY = "dualcog_item", "dualcog_request", "dualcog_reply"
DIGEST_KEY = "dualcog_digest"


def request_in(samples: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """How the model was asked, by the samples' metadata. The retry of an older log also holds shorter records."""
    return dict(max((metadata.get(REQUEST_KEY, {}) for metadata in samples), key=len, default={}))
