"""Every limit on input. docs/limits.md says what happens past each."""

MAX_MESSAGE_BYTES = 16 << 20
"""A log message, a request body, or a file that is one JSON array."""
MAX_MESSAGE_RECORDS = 250_000
MAX_MESSAGE_CONTAINERS = 1_000_000
"""Objects and arrays in one message. Two bytes of JSON make one, and it takes 64 once parsed."""
MAX_RECORD_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_FIELDS = 1024
MAX_NAME_CHARS = 256
MAX_CATEGORY_CHARS = 256
MAX_LABEL_CHARS = 256
MAX_CLASSES = 256
MAX_TRUE_CLASSES = 1024
"""Distinct labels in a file that is evaluated. It may have classes that the model lacks."""
MAX_SPARSE_CELLS = 1 << 23
"""Rows times fields of one batch, where records share so few names that most cells are missing."""
MAX_TAPS = 64
MAX_TAP_ROWS = 10_000
"""How far back the oldest tap may reach."""
YOUNG_OBJECTS = 50_000
"""More than a batch of parsed records, which are freed without the collector ever walking them."""

TOO_MANY_CLASSES = (
    f"more than {MAX_CLASSES} distinct labels: --label probably names an id, a measurement or "
    "free text rather than the class"
)
TOO_MANY_FIELDS = (
    f"more than {MAX_FIELDS:,} fields, taps included: leave some out with --ignore or --features"
)
