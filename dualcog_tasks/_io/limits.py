"""The largest inputs that dualcog reads, all far above real use. docs/limits.md states them for users."""

MAX_REPLY_CHARS = 4_000_000  # about a million tokens
MAX_REPLY_DEPTH = 950  # the official parser gives up a little deeper, at Python 3.11's recursion limit

MAX_FILE_DEPTH = 100  # of JSON and YAML
MAX_YAML_VALUES = 1_000_000  # in one document, with its aliases written out
MAX_RUN_BYTES = 1_000_000_000
MAX_MANIFEST_BYTES = 500_000_000
MAX_JOURNAL_BYTES = 200_000_000
MAX_MISSIONS_BYTES = 20_000_000
MAX_CARD_BYTES = 5_000_000
MAX_SWITCHES_BYTES = 1_000_000
MAX_RECIPE_BYTES = 100_000
MAX_TEMPLATE_BYTES = 100_000
MAX_POSE_FILE_BYTES = 50_000_000
MAX_LANDMARK_FILE_BYTES = 2_000_000

MAX_IMAGE_BYTES = 200_000_000
MAX_CLIP_BYTES = 500_000_000
MAX_PIXELS = 64_000_000  # of an image or a frame; the release's largest have 12.6 million

MAX_ARCHIVE_BYTES = 500_000_000_000  # unpacked
MAX_ARCHIVE_MEMBERS = 500_000
MAX_ARCHIVE_RATIO = 200
ANY_RATIO_BYTES = 100_000_000  # up to this unpacked size the ratio does no harm
