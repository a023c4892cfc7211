"""The two public models: where they are on disk, and fetching them, pinned and verified."""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from retro.core.store import MODELS, locked, remove_tree
from retro.core.workspace import Workspace

NOTICE_BYTES = 10_000_000
QUESTION_BYTES = 200_000_000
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
    return Path(chosen or MODELS.path(ws.user), model.name)


def on_disk(ws: Workspace, model: Model) -> bool:
    return not _missing(ws, model)


def obtain(ws: Workspace, model: Model) -> Path:
    """The model's folder, with each file as it was pinned."""
    folder = folder_of(ws, model)
    if missing := _missing(ws, model):
        _require_download_allowed(ws, folder / missing[0].name)
        _require_consent(ws, model, sum(file.size for file in missing))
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


def _require_consent(ws: Workspace, model: Model, size: int) -> None:
    """With no terminal nobody is asked, and `models.download` decides."""
    if size < QUESTION_BYTES:
        return
    question = (
        f"The local judge needs {model.name} ({size / 1e6:.0f} MB, downloaded once). Your own agent can judge"
        " instead, and writes better edits: use `--judge claude`, `codex`, `gemini` or `api`. Download it?"
    )
    if ws.ask(question) is False:
        raise Unavailable("you declined the download (`models.download: false` stops the question)")


def _missing(ws: Workspace, model: Model) -> list[ModelFile]:
    return [file for file in model.files if not _verified(ws, folder_of(ws, model) / file.name, file)]


def _verified(ws: Workspace, path: Path, file: ModelFile) -> bool:
    """A file is hashed once, and again only if it changes."""
    note = MODELS.path(ws.user) / f"{file.sha256}.verified"
    try:
        stat = path.stat()
        stamp = ascii((str(path.resolve()), stat.st_size, stat.st_mtime_ns)).encode()
        if note.is_file() and note.read_bytes() == stamp:
            return True
        if stat.st_size != file.size:
            return False
        with ws.waiting(f"Checking {path.parent.name}"):
            if _digest(path) != file.sha256:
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
    folder = folder_of(ws, model)
    if file.size > NOTICE_BYTES:
        ws.notify(f"Downloading {model.repo} ({file.size / 1e6:.0f} MB), once, into {folder}")
    staging = folder / ".download"
    try:
        fetched = _fetch(ws, model, file, staging)
        if _digest(fetched) != file.sha256:
            fault = "does not match its pinned checksum, and was deleted"
            raise Unavailable(f"the download of {model.repo} {fault}")
        fetched.replace(folder / file.name)
    finally:
        ws.progress(model.name, file.size, file.size)
        remove_tree(staging)


def _fetch(ws: Workspace, model: Model, file: ModelFile, staging: Path) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Reporter(tqdm):  # type: ignore[misc]
        """Draws retro's bar in place of the library's."""

        def __init__(self, *args: object, **options: object) -> None:
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += int(n or 0)
            ws.progress(model.name, self.n, file.size)

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # Without `force_download` the library retries for minutes where there is no network.
        path = hf_hub_download(
            model.repo,
            file.name,
            revision=model.revision,
            local_dir=staging,
            force_download=True,
            tqdm_class=Reporter,
        )
    except Exception as error:  # the hub's HTTP library, and so its errors, differ between versions
        cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
        raise Unavailable(f"the download of {model.repo} failed ({cause})") from None
    return Path(path)
