"""Redaction, and so what the guard takes for an identifier, a path or a secret."""

import base64
import json
import os
import pickle
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro.core.config.schema import Config, GuardConfig
from retro.core.records.user import User
from retro.core.redact import Redactor, patterns
from retro.core.redact.words import Words
from tests.guard.samples import HOME_PATH, TOKEN, noise

NAMES = {"customer": ("Globex", "Initech Ltd", "Café Noir", "青空商事", "Tyrell", "@acme")}
HEX, UPPER = "0123456789abcdef", string.ascii_uppercase + "234567"
WORD = "Tr0ub4" + "dor&3"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----"
# Text with a gap, and the private thing that fills it.
PRIVATE = [
    ("{}", "GLOBEX"),
    ("{}_client", "globex"),
    ("Initech\n> {}", "ltd"),
    ("{} Noir", "Cafe\u0301"),
    ("私の{}です", "青空商事"),
    ("{}", "Ｇｌｏｂｅｘ"),
    ("C:\\{}", "tyrell"),
    ('"a\\n{}"', "Globex"),
    ("{}", "@acme"),
    ("\x1b[1;31m{}\x1b[0m", "Globex"),
    ("\x1b[32m{}", HOME_PATH),
    ("{}", "ACME-1234"),
    ("{}/app", HOME_PATH),
    ("file://{}", HOME_PATH),
    ("C:\\\\Users\\\\{}\\\\app", "mallory"),
    ("/mnt/c/Users/{}/app", "mallory"),
    ("/srv/people/{}/app", "quentin"),
    ("/var/backups/{}/app", "quentin"),
    ("projects/-home-{}-app", "quentin"),
    ("~{}/app", "quentin"),
    ("**{}**", TOKEN),
    ("({})", "AK" + "IA" + noise(16, UPPER)),
    ("{}.", "sk-ant" + "-oat01-" + noise(60)),
    ("{},", "sk_" + "live_" + noise(24)),
    ("{}", "xox" + f"b-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}"),
    ("the password" + " is {}.", WORD),
    ("password for the database" + " is `{}`", WORD),
    ("DB_PASSWORD" + "={}", WORD),
    ('"api_key"' + ': "{}"', noise(14)),
    ("API_KEY" + "={}", noise(32, HEX)),
    ("mysql -u root" + " -p{} shop", "swordfish"),
    ("postgres:" + "//app:{}@db.internal/shop", WORD),
    ("curl -u" + " app:{} https://db.internal", WORD),
    ("Authorization: Basic" + " {}", base64.b64encode(b"app:swordfish").decode()),
    (PEM, noise(64)),
    ("DB_PASSWORD" + "={}", "SkpRdRKwoOVhyC"),
    ("PAYMENTS_KEY" + "={}", noise(40, HEX)),
    ("İİ 密码" + "是{}，", WORD),
    ("das Passwort" + " ist {}", WORD),
    ("C:\\Users\\Ann {}\\app", "Lee"),
]
HONEST = [
    "globexy Initech acme ACME-x",
    "/home/user/app /Users/you/app /home/runner/work $HOME/app GET /users/alice https://example.com/home/about",
    "github.com/quentin/app https://example.com/quentin/ src/main/java/com/quentin/App.java Quentin wrote it",
    "the password is required; password: str; password = getpass(); self.password = form.password1",
    "API_KEY=your-key-here API_KEY=${API_KEY} token: ${{ secrets.GITHUB_TOKEN }} max_token=100000",
    "mysql -u root -p shop; docker run mysql -p3306:3306 x; postgres://user:password@localhost/db",
    "TestHandleHTTP2RequestWithRetry src/components/v2/UserProfile3D.tsx 2026-04-08T11-11-33",
    "password: newUserPwdFromDB; token = getAPIKeyByID; la contraseña es obligatoria; 密码是必填项",
    "retro/use-uv-not-pip-3f2a9b https://example.com/acme/app/commit/3f2a91bc0d12",
    f"commit {noise(40, HEX)} in session 019d6cca-56cc-4850-9ca0-e841d6382a00",
]


def redactor(name="quentin", home="/srv/people/" + "quentin", **guard):
    guard = guard or {"identifiers": NAMES, "patterns": {"ticket": (r"ACME-\d+",)}}
    folder = Path(os.environ["HOME"])
    return Redactor(
        Config(guard=GuardConfig(**guard)), User(name, Path(home), folder, folder, folder, os.environ)
    )


@pytest.mark.parametrize(("frame", "private"), PRIVATE, ids=range(len(PRIVATE)))
def test_what_is_private_goes_and_the_rest_stays(frame, private):
    cleaned = redactor().clean(f"é before {frame.format(private)} after")
    assert private not in cleaned
    assert cleaned.startswith("é before ")
    assert cleaned.endswith(" after")


@pytest.mark.parametrize("text", HONEST, ids=range(len(HONEST)))
def test_honest_text_is_left_alone(text):
    assert redactor().clean(text) == text


def test_a_common_user_name_counts_only_as_a_folder():
    root = redactor("root", "/" + "root")
    text = "the root of /api/root/x, src/root/a.py and /dev/null"
    assert root.clean(text) == text
    assert root.clean("/root" + "/app and /var/mail/" + "root") == "~/app and /var/mail/[user]"


def test_it_can_be_sent_to_another_process_after_use():
    used = redactor()
    assert used.clean("Globex") == pickle.loads(pickle.dumps(used)).clean("Globex") == "[private]"


def test_a_pattern_that_runs_away_withholds_the_text(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS_PER_TEXT", 0.05)
    assert redactor(patterns={"slow": ("(a|aa)+$",)}).excerpt("a" * 100 + "!") == "[withheld]"


@pytest.mark.parametrize(
    ("pattern", "text"), [("abc?d", "abd"), ("ab|cd", "cd"), ("(?i)acme", "ACME"), ("ab{0,1}c", "ac")]
)
def test_a_pattern_need_not_start_with_its_first_letters(pattern, text):
    assert redactor(patterns={"key": (pattern,)}).clean(text) == "[private]"


filler = st.text(max_size=40) | st.sampled_from(["word " * 130, "ß" * 9, "\\u00e9\\n", "&amp;", "ﬁ㍿"])
planted = st.lists(st.tuples(filler, st.sampled_from(PRIVATE)), min_size=1, max_size=5)


@given(planted, st.integers(10, 400))
def test_nothing_planted_survives_in_any_text_or_excerpt(parts, limit):
    text = "".join(f"{before} ; {frame.format(private)} ; " for before, (frame, private) in parts)
    cleaned, excerpt = redactor().clean(text), redactor().excerpt(text, limit)
    assert cleaned != "[withheld]"
    assert redactor().clean(cleaned) == cleaned
    assert len(excerpt) <= limit
    assert "\n" not in excerpt
    for _, (_, private) in parts:
        assert private not in cleaned
        assert private[-8:] not in excerpt


@given(st.lists(filler, max_size=6).map("".join), st.booleans())
def test_a_word_is_placed_exactly_whatever_comes_before_it(before, escape):
    text = f"{json.dumps(before) if escape else before} Marker tail"
    words = Words(text)
    start, end = words.span(len(words.words) - 2, len(words.words) - 1)
    assert text[start:end] == "Marker"
