"""Text as people save it: UTF-8, perhaps with a byte-order mark or stray Windows-1252 bytes."""

import re

# Western text has an accent or a curly quote here and there. A longer run is some other encoding.
LONGEST_STRAY_RUN = 2


def decode_text(data: bytes) -> str:
    """What cannot be read becomes U+FFFD."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return re.sub("[\udc80-\udcff]+", _stray, data.decode("utf-8-sig", "surrogateescape"))


def _stray(run: re.Match[str]) -> str:
    data = run[0].encode("utf-8", "surrogateescape")
    return data.decode("cp1252" if len(data) <= LONGEST_STRAY_RUN else "ascii", "replace")
