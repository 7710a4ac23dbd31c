"""The folder that holds downloaded models and the cache of replies."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from stridelab.files.paths import typed_path


def home() -> Path:
    """`STRIDELAB_HOME`, or else the platform's cache folder for this user."""
    chosen = os.environ.get("STRIDELAB_HOME")
    return typed_path(chosen) if chosen else user_cache_path("stridelab", appauthor=False)
