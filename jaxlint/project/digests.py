"""Short digests, by which a change is noticed."""

from importlib.util import source_hash

DIGEST_LENGTH = 16


def digest(data: bytes | str) -> str:
    """As Python checks its own cached bytecode. `hashlib` is slower, and slow to load."""
    return source_hash(data if isinstance(data, bytes) else data.encode(errors="replace")).hex()
