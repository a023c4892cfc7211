import gc
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from retro.confront.models import hub
from retro.core.redact import ruleset
from tests.support.forge import ForgeMock
from tests.support.project import Project, sealed_environment

pytest_plugins = ["tests.support.model_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

OUTER = dict(os.environ)
CACHE = Path(OUTER.get("RETRO_TEST_CACHE", Path(__file__).parent.parent / ".models_cache"))
SECRET_RULES = CACHE / "secret-rules"
# Git would start a second process after each commit, to see whether the repository needs packing.
GIT_CONFIG = "[user]\nname = Test Person\nemail = test@example.com\n[maintenance]\nauto = false\n"
GIT_CONFIG += "[core]\nfsync = none\n"
# A test that takes one of these belongs to the slow tier: the large model, outside data, a forge's client.
SLOW_FIXTURES = {"models", "shared", "forge"}

# As retro's entry point does. It would otherwise apply only from the first test that calls it.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tier")


def pytest_configure():
    # Before the workers start: a hook does without the rules until they are compiled.
    if not ruleset.is_compiled(SECRET_RULES):
        SECRET_RULES.mkdir(mode=0o700, parents=True, exist_ok=True)
        ruleset.load_scanner(SECRET_RULES)


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker("slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch HOME and a clean environment, for the test and all that it starts."""
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in sealed_environment(folder, OUTER).items():
        monkeypatch.setenv(name, value)
    # Compiling the secret rules takes seconds, so the tests share one compiled copy.
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(SECRET_RULES))
    return folder


@pytest.fixture
def project(tmp_path, home):
    """A repository with one commit that holds a small AGENTS.md."""
    return Project.create(tmp_path / "app", home)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """`shared("confront")` unpacks that archive from the folder that RETRO_TEST_DATA names."""
    target = tmp_path_factory.mktemp("data")

    def unpack(name):
        archive = Path(OUTER.get("RETRO_TEST_DATA", ""), f"{name}.tar.xz")
        if "RETRO_TEST_DATA" not in OUTER or not archive.exists():
            pytest.skip(f"set RETRO_TEST_DATA to a folder that holds {name}.tar.xz")
        if not (target / name).exists():
            with tarfile.open(archive) as tar:
                tar.extractall(target, filter="data")
        return target / name

    return unpack


@pytest.fixture
def network(monkeypatch):
    """Let a test reach the package registries and the model hub as the person running it does."""
    for name, value in OUTER.items():
        if name.upper().endswith("_PROXY") or name.startswith(
            ("HF_HUB_", "PIP_", "SSL_", "REQUESTS_CA", "UV_")
        ):
            monkeypatch.setenv(name, value)
    monkeypatch.delenv("HF_HUB_OFFLINE")


@pytest.fixture
def models(monkeypatch, network):
    """Both local models, kept between runs. With no such fixture retro works on words alone."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(CACHE))


@pytest.fixture
def small_model(project, monkeypatch, network):
    """The cache folder of a person who has the small model, and cannot get the large one."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(CACHE / "small"))
    hub.obtain(project.workspace(), hub.EMBEDDER)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return CACHE / "small"


@pytest.fixture(params=["gh", "glab"])
def forge(request, project, tmp_path, monkeypatch):
    """A forge behind the real client, with a bare repository at `forge.bare` as the project's origin."""
    program = shutil.which(request.param, path=OUTER.get("RETRO_TEST_FORGES", OUTER["PATH"]))
    if program is None:
        pytest.skip(f"install {request.param}, or set RETRO_TEST_FORGES to a folder that holds it")
    mock = ForgeMock(request.param)
    mock.bare = tmp_path / "origin.git"
    project.git("clone", "-q", "--bare", project.root, mock.bare)
    project.git("config", "--global", f"url.{mock.bare}.insteadOf", f"{mock.url}.git")
    project.git("remote", "add", "origin", f"{mock.url}.git")
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(Path(program).parent)]))
    for name, value in mock.environment(project.home).items():
        monkeypatch.setenv(name, value)
    yield mock
    mock.close()
