"""The two public models: where they are on disk, and fetching them, pinned and verified."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from retro.core.store import locked
from retro.core.workspace import Workspace

CONNECT_SECONDS = 5
LEAST_READ_SECONDS = 20
CHUNK_BYTES = 1 << 20
OTHER_DOWNLOAD_SECONDS = 3600


class ModelFile(NamedTuple):
    name: str
    size: int
    sha256: str


class Model(NamedTuple):
    repo: str
    revision: str
    files: tuple[ModelFile, ...]

    @property
    def name(self) -> str:
        return self.repo.partition("/")[2]


EMBEDDER = Model(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    (
        ModelFile(
            "tokenizer.json", 466247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"
        ),
        ModelFile(
            "model.safetensors", 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"
        ),
    ),
)
PAIR_MODEL = Model(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    (
        ModelFile(
            "tokenizer.json", 8648889, "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a"
        ),
        ModelFile(
            "model.safetensors", 870182606, "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b"
        ),
    ),
)


class Unavailable(Exception):
    """Why a model can't be had, and what the person can do about it."""


def folder_of(ws: Workspace, model: Model) -> Path:
    chosen = ws.config.models.folder
    if chosen.startswith(("~/", "~\\")):
        return ws.user.home / chosen[2:] / model.name
    return Path(chosen or ws.user.cache / "models", model.name)


def on_disk(ws: Workspace, model: Model) -> bool:
    return not _missing(ws, model)


def obtain(ws: Workspace, model: Model) -> Path:
    """The model's folder, with each file as it was pinned."""
    folder = folder_of(ws, model)
    if missing := _missing(ws, model):
        _require_download_allowed(ws, folder / missing[0].name)
        try:
            with locked(folder, OTHER_DOWNLOAD_SECONDS):
                for file in _missing(ws, model):
                    _download(ws, model, file)
        except OSError as error:
            raise Unavailable(f"{folder} cannot be written ({error.strerror or error})") from None
    return folder


def _require_download_allowed(ws: Workspace, path: Path) -> None:
    if ws.config.models.folder:
        fault = "is not the pinned file" if path.exists() else "is missing"
        raise Unavailable(f"{path} {fault}; mend that, or take models.folder out of the config")
    if not ws.config.models.download:
        raise Unavailable("none is on disk, and this run downloads nothing")
    if ws.user.env.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise Unavailable("none is on disk, and HF_HUB_OFFLINE is set")


def _missing(ws: Workspace, model: Model) -> list[ModelFile]:
    return [file for file in model.files if not _verified(ws, folder_of(ws, model) / file.name, file)]


def _verified(ws: Workspace, path: Path, file: ModelFile) -> bool:
    """A file is hashed once, and again only if it changes."""
    note = ws.user.cache / "models" / f"{file.sha256}.verified"
    try:
        stat = path.stat()
        stamp = ascii((str(path), stat.st_size, stat.st_mtime_ns)).encode()
        if note.is_file() and note.read_bytes() == stamp:
            return True
        if stat.st_size != file.size or _digest(path) != file.sha256:
            return False
    except OSError:
        return False
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(stamp)
    return True


def _digest(path: Path) -> str:
    with path.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()


def _download(ws: Workspace, model: Model, file: ModelFile) -> None:
    path = folder_of(ws, model) / file.name
    part = path.with_name(f"{file.name}.part")
    if file.size > 10 * CHUNK_BYTES:
        ws.notify(f"Downloading {model.repo} ({file.size / 1e6:.0f} MB), once, into {path.parent}")
    try:
        _fetch(ws, model, file, part)
    except Exception as error:  # the hub's HTTP library, and so its errors, differ between versions
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise Unavailable(
            f"the download of {model.repo} failed ({cause}); the next run goes on from there"
        ) from None
    finally:
        ws.progress(model.name, file.size, file.size)
    if _digest(part) != file.sha256:
        part.unlink()
        raise Unavailable(f"the download of {model.repo} does not match its pinned checksum, and was deleted")
    part.replace(path)


def _fetch(ws: Workspace, model: Model, file: ModelFile, part: Path) -> None:
    """One attempt, from where the last one stopped. The hub's own retries take minutes to give up."""
    from huggingface_hub import constants, get_session, hf_hub_url

    have = part.stat().st_size if part.exists() else 0
    headers = {"Range": f"bytes={have}-"} if 0 < have < file.size else {}
    patience = max(LEAST_READ_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    timeout = (CONNECT_SECONDS, patience, patience, CONNECT_SECONDS)
    url = hf_hub_url(model.repo, file.name, revision=model.revision)
    with get_session().stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as reply:
        reply.raise_for_status()
        with part.open("ab" if reply.status_code == 206 else "wb") as target:
            for chunk in reply.iter_bytes(CHUNK_BYTES):
                target.write(chunk)
                if target.tell() > file.size:
                    break
                ws.progress(model.name, target.tell(), file.size)
