"""Where a checkpoint comes from, the hub or a folder, and where its conversion is kept."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple
lazy from urllib.parse import quote

lazy import huggingface_hub
lazy from huggingface_hub import constants as hub_settings

from gluonqa.data.cache import cache_folder
from gluonqa.errors import InputError
lazy from gluonqa.model.checkpoint.families import read_architecture

HUB_PREFIX = "hf:"
_CONVERSIONS = "models-2"  # raise it when conversion changes, so that no earlier result is used
_CONFIG = "config.json"
_LONGEST_WAIT = 86_400  # seconds. The client overflows on the years by which people say "no limit"
_HUB_NAME = re.compile(r"(?P<repository>(?:\w[\w.-]*/)?\w[\w.-]*)(?:@(?P<revision>\w[\w./-]*))?")
_HUB_ADDRESS = re.compile(r"(?:https?:/+)?(?:www\.)?(?:huggingface|hf)\.co/|hf:/*", re.IGNORECASE)
_PATTERNS = [  # of the files that conversion reads; none is code or a pickle
    _CONFIG,
    "model.safetensors",
    "model.safetensors.index.json",
    "model-*-of-*.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "sentencepiece.bpe.model",
]


class HubSource(NamedTuple):
    """A repository on the Hugging Face hub. Once converted, it is never looked up again."""

    name: str  # as the user gave it
    repository: str
    revision: str | None

    @property
    def cache_entry(self) -> Path:
        """The folder for the converted model."""
        revision = f"@{quote(self.revision, safe='')}" if self.revision else ""
        return (
            cache_folder()
            / _CONVERSIONS
            / "hub"
            / f"{self.repository.replace('/', '--')}{revision}"
        )

    def fetch(self) -> Path:
        """Download the checkpoint's files, but no weights of an architecture that we refuse."""
        read_architecture(self._download([_CONFIG]), self.name)
        return self._download(_PATTERNS)

    def _download(self, patterns: list[str]) -> Path:
        for timeout in "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT":
            setattr(hub_settings, timeout, min(getattr(hub_settings, timeout), _LONGEST_WAIT))
        try:
            return Path(
                huggingface_hub.snapshot_download(
                    self.repository, revision=self.revision, allow_patterns=patterns
                )
            )
        except Exception as error:  # of the client, of its HTTP library, or of its storage backend
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"Can't download {self.name}: {reason}. Check the name and the network, and for a "
                "private model set HF_TOKEN. Or give a folder with a copy of the checkpoint."
            ) from None


class FolderSource(NamedTuple):
    """A checkpoint on this machine. It is converted again whenever its files change."""

    name: str  # the folder, as the user gave it

    @property
    def cache_entry(self) -> Path:
        """The folder for the converted model, named for the files' sizes and times."""
        folder = Path(self.name).resolve()
        files = sorted(path for each in _PATTERNS for path in folder.glob(each) if path.is_file())
        stamps = [(path.name, (s := path.stat()).st_size, s.st_mtime_ns) for path in files]
        return cache_folder() / _CONVERSIONS / "local" / _digest(str(folder)) / _digest(stamps)

    def fetch(self) -> Path:
        """Give the folder, and remove the conversions of what it held before."""
        current = self.cache_entry
        for entry in current.parent.glob("[!.]*"):
            if entry != current:
                shutil.rmtree(entry, ignore_errors=True)
        return Path(self.name)


def find_source(name: str | os.PathLike[str]) -> HubSource | FolderSource | None:
    """Tell which checkpoint a user means, if the name is one's at all."""
    name = os.fspath(name)
    if not name.startswith(HUB_PREFIX):
        return FolderSource(name) if _holds_checkpoint(Path(name)) else None
    if not (found := _HUB_NAME.fullmatch(name.removeprefix(HUB_PREFIX))) or "--" in found[1]:
        raise InputError(
            f"{name!r:.100} is no name on the Hugging Face hub. Write hf:OWNER/NAME, or "
            "hf:OWNER/NAME@REVISION. Give a local folder without hf:."
        )
    return HubSource(name, found["repository"], found["revision"])


def suggest_hub_name(folder: Path) -> str | None:
    """Spell the name on the hub that a user may have meant by a folder that doesn't exist."""
    text = folder.as_posix()
    if address := _HUB_ADDRESS.match(text):
        text = "/".join(text[address.end() :].split("/")[:2])
    elif len(folder.parts) != 2 or os.path.lexists(folder.parent):
        return None
    return HUB_PREFIX + text if _HUB_NAME.fullmatch(text) else None


def _holds_checkpoint(folder: Path) -> bool:
    """A run's folder has a config.json too, but no weights beside it and no `model_type`."""
    if any(os.path.lexists(folder / each) for each in ("model.safetensors", "pytorch_model.bin")):
        return True
    try:
        return b'"model_type"' in (folder / _CONFIG).read_bytes()
    except OSError, ValueError:
        return False


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
