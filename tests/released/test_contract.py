"""A program written against format 1's commands keeps working."""

import json

from tests.released.flags import all_flags
from tests.released.record import HERE
from tests.released.tour import tour

CONTRACT = json.loads((HERE / "contract.json").read_text("utf-8"))
# What still takes each released number of values.
WIDER = {None: ("?", "*", "+"), "?": ("*",), "+": ("*",)}


def test_every_command_and_flag_is_there_and_takes_what_it_took():
    flags = all_flags()
    assert CONTRACT["flags"].keys() <= flags.keys()
    for name, old in CONTRACT["flags"].items():
        if old:
            assert flags[name]["nargs"] in (old["nargs"], *WIDER.get(old["nargs"], ())), name
            assert not flags[name]["choices"] or set(old["choices"]) <= set(flags[name]["choices"]), name


def test_every_config_key_is_read(project, tmp_path):
    (tmp_path / "all.yaml").write_text(json.dumps(CONTRACT["config"]))
    assert project.json("list", "--config", tmp_path / "all.yaml")["lessons"] == []


def test_every_hook_id_is_offered():
    offered = (HERE.parents[1] / ".pre-commit-hooks.yaml").read_text("utf-8").splitlines()
    for name in ("retro-guard", "retro-guard-message", "retro-confront", "retro-checks"):
        assert f"- id: {name}" in offered


def test_every_exit_code_and_json_field_stays(project):
    runs = tour(project, {})
    for name, old in CONTRACT["runs"].items():
        assert runs[name]["code"] == old["code"], name
    lost = {name: missing(old["fields"], runs[name]["fields"]) for name, old in CONTRACT["runs"].items()}
    assert {name: fields for name, fields in lost.items() if fields} == {}


def missing(old, new):
    names = {field.partition(": ")[0] for field in new}
    was_null = {field for field in old if field.removesuffix(": NoneType") in names}
    return sorted(set(old) - set(new) - was_null)
