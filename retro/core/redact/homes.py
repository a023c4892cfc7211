"""Home folders, and the person's user name inside other paths."""

import re
from collections.abc import Iterator

from retro.core.records.user import User
from retro.core.redact.match import Match

# Stand-ins, service accounts and the usual names of folders: a home folder of this name is nobody's.
NOBODY = (
    "user users username user_name user-name yourname your_name your-name yourusername your_username "
    "your-username youruser myuser myname someuser name you me someone somebody example foo bar x xx xxx "
    "test testuser runner runneradmin shared public default all linuxbrew node app appuser ubuntu debian "
    "ec2-user vscode codespace jovyan circleci travis jenkins vagrant docker git gitpod coder nonroot "
    "dev developer src code repo project projects work workspace tmp www"
)
# Names that also turn up as ordinary folders and routes.
COMMON = f"{NOBODY} root admin administrator build ci data home guest agent claude"
SYSTEM_FOLDERS = ("tmp", "var", "srv", "mnt", "media", "opt", "data", "scratch", "volumes", "run", "private")
PACKAGE_ROOTS = ("com", "org", "net", "io", "dev", "me", "github")

SLASH = r"(?:\\*/|\\+)"
NAME = r"\w(?:[\w.-]{0,62}\w)?"
# Led by the literal, which is what makes the search quick; what precedes it is checked afterwards.
HOME = rf"(?:home|Users|users){SLASH}({NAME})(?:(?: [A-Z]\w{{1,30}}){{1,2}}(?=[/\\]))?"  # or `Ann Lee\`
# A path starts where no other path or URL runs on, or after an escape, a compiler flag or a mount point.
PATH_START = r"(?:(?<![\w./\\~})\]>*])|(?<=\\[nt])|(?<=-[IL])|(?<=file://)|(?<=/mnt)|(?<=/var))"
HOME_LEAD = rf"{PATH_START}(?P<root>(?:[A-Za-z]:|/[a-z])?{SLASH})\Z"
LOOK_BACK = 200
BEFORE_BRANCH = r"(?i)(?:#\d+ from|branch(?:es)?|\binto|\bonto) ['\"`]?\Z"
# A branch is spelled like a relative path, but does not end as a file or a folder does.
FILE_OR_FOLDER = r"[/\\](?:.*(?:\.[A-Za-z]\w{0,7}|[/\\*]))?\.?|\\.*"
BRANCH_ROOTS = ("refs", "remotes", "origin", "upstream")


def find_homes(text: str, user: User) -> Iterator[Match]:
    homes = [*_own_home(text, user), *_any_home(text)]
    yield from homes
    covered = {position for home in homes for position in range(home.start, home.end)}
    yield from (match for match in _user_name(text, user.name) if match.start not in covered)


def _own_home(text: str, user: User) -> Iterator[Match]:
    parts = [part for part in re.split(r"[/\\]", str(user.home)) if part]
    if not parts or parts[-1] not in text:
        return
    lead = "" if parts[0].endswith(":") else "/"
    # `/root` alone is also a route or the tail of a longer path.
    alone = r"(?<![\w.~}>)\]]/" + re.escape(parts[0]) + ")(?=/)" if len(parts) == 1 else ""
    for found in re.finditer(lead + SLASH.join(map(re.escape, parts)) + alone + r"(?![\w-])", text):
        yield Match(*found.span(), "path", "home")


def _any_home(text: str) -> Iterator[Match]:
    if "home" not in text and "sers" not in text:
        return
    for found in re.finditer(HOME, text):
        lead = re.compile(HOME_LEAD).search(text, max(0, found.start() - 12), found.start())
        if lead and _is_somebody(found, lead["root"]):
            yield Match(lead.start("root"), found.end(), "path", "home")


def _is_somebody(found: re.Match[str], root: str) -> bool:
    name = found[1].lower()
    route = found[0].startswith("users") and ":" not in root
    page = re.search(r"\.(?:html?|[jt]sx?|php|css|vue|md|json|png|svg)\Z", name)
    return not (route or page or name.isdigit() or name in NOBODY.split())


def _user_name(text: str, name: str) -> Iterator[Match]:
    if len(name) < 2 or name.lower() not in text.lower():
        return
    for found in re.finditer(rf"(?i)(?<=[/\\~_-]){re.escape(name)}(?![^\W_])", text):
        behind = text[max(0, found.start() - LOOK_BACK) : found.start()]
        before = re.split(r"[^\w.~@:/\\+-]", behind)[-1]
        after = re.split(r"[^\w./\\+*-]", text[found.end() : found.end() + LOOK_BACK])[0]
        if re.search(BEFORE_BRANCH, behind.removesuffix(before)) and re.match(r"\w[\w.-]*/", before):
            continue
        if _is_path(before.lower(), after, name.lower() in COMMON.split()):
            yield Match(*found.span(), "user", "user-name")


def _is_path(before: str, after: str, common: bool) -> bool:
    """Whether a name between these two is part of a file's path: no URL, import, branch or prose."""
    folders = re.split(r"[/\\]+", before.removeprefix("file://"))
    on_drive = re.fullmatch("[a-z]:", folders[0]) is not None
    if before == "~":
        return after.startswith("/")
    if before.endswith(("-home-", "-users-")):  # as agents spell a project's folder
        return True
    if common:
        under_system = len(folders) > 2 and not folders[0] and folders[1] in SYSTEM_FOLDERS
        return not folders[-1] and not after.startswith(("-", "_", ".")) and (on_drive or under_system)
    if len(folders) < 2 or before.startswith("//"):
        return False
    if on_drive or folders[0] in ("", "~", ".", ".."):
        return True
    hosted = re.search(r"\w\.\w|[:@]", folders[0]) or folders[-2] in PACKAGE_ROOTS
    if hosted or folders[-1] or folders[0] in BRANCH_ROOTS:
        return False
    return re.fullmatch(FILE_OR_FOLDER, after) is not None
