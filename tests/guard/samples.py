"""Made-up private text, and ways to put it before the guard. Secrets are assembled, never written out."""

import random
import string

PERSON = (
    "Our largest buyer threatened to leave unless invoices stop arriving twice every single month "
    "so please repair the billing export before Thursday morning at the latest"
)
AGENT = (
    "The duplicate invoices come from a retry loop which never records its first attempt and therefore "
    "sends everything again whenever the mail server answers slowly during nightly maintenance"
)
CONFIG = """\
guard:
  identifiers:
    customer: [Globex, Initech Ltd, Café Noir, 青空商事, Tyrell]
  patterns:
    ticket: 'ACME-\\d+'
"""
HOME_PATH = "/".join(["", "Users", "mallory"])


def first(count, text=PERSON):
    return " ".join(text.split()[:count])


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{seed}/{length}").choices(alphabet, k=length))


TOKEN = "ghp" + "_" + noise(36)


def stage(project, files):
    project.write(files)
    project.git("add", "-Af")


def hits(project, *args, **options):
    """The hits of `retro guard`, or of the command given."""
    report = project.json(*(args or ["guard"]), code=None, **options)
    assert report["passed"] == (not report["hits"])
    return report["hits"]


def staged_hits(project, files):
    stage(project, files)
    return hits(project)


def blocked(project, files):
    """The names of those files that are blocked, once staged."""
    return {hit["path"] for hit in staged_hits(project, files)}


def places(found):
    return [(hit["kind"], hit["path"], hit["line"], hit["column"], hit["length"]) for hit in found]
