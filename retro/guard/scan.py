"""The one engine behind every hook, range, draft and proposal."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from retro.core.errors import Exit, RetroError
from retro.core.redact.match import Match
from retro.core.redact.randomness import UUID, find_unsure, has_token
from retro.core.redact.redactor import Finder
from retro.core.redact.ruleset import is_compiled, rules_folder
from retro.core.redact.words import Words, blank
from retro.core.workspace import SHARED_CONFIG, Workspace
from retro.guard.document import MAX_BYTES, Added, Document
from retro.guard.exceptions import SHARED_FILE, Exceptions, PassedLines, digest
from retro.guard.hit import MASK, Hit, blocking
from retro.guard.index.lookup import Index
from retro.guard.private_files import LOCAL_KEY, private_file
from retro.guard.stand_ins import is_stand_in, is_test_file
from retro.guard.transcripts import IsMemory, TranscriptCheck

MAX_HITS_A_FILE = 1000
SIGN_OFF = r"(?im)^(?:signed-off|co-authored|reviewed|acked)-by: [^<>\n]{1,60}<[^<>\s]{1,100}>[ \t]*$"
CITED_ID = rf"""(?:session|record)(?:[_ -]?[iI]d)?["'`]?[:= ]{{1,3}}["'`]?(?:{UUID}|ses_\w{{26}}\b)"""
# Exceptions cover a hit's lines, but no more of a minified file than this on each side.
LINE_REACH = 500
# A shorter password may have stood in the file as an ordinary word.
SHORTEST_HELD_SECRET = 16


class Guard:
    def __init__(self, ws: Workspace, *, all_rules: bool = False, is_memory: IsMemory | None = None) -> None:
        """With `all_rules`, the slow secret rules also warn of text that has nothing token-like in it."""
        self.ws = ws
        self._all_rules = all_rules
        self._finder = Finder(ws.config.guard, ws.user)
        self.index = Index(ws)
        self._is_memory = is_memory
        self._passing: PassedLines | None = None
        self._has_loaded_rules = False
        self.refresh()

    def refresh(self) -> None:
        """Take in new logs and exceptions."""
        self.index.catch_up(self.ws.progress)
        self.exceptions = Exceptions(self.ws)
        self._transcripts = TranscriptCheck(self.ws, self.index, self.exceptions, self._is_memory)

    def check(self, documents: Iterable[Document]) -> list[Hit]:
        return [hit for document in documents for hit in self._check(document)]

    def check_commit(self, documents: Iterable[Document]) -> list[Hit]:
        """Check what is being committed, and remember it for the push if it passes."""
        self._passing = PassedLines(self.ws.repo)
        hits = self.check(documents)
        if not blocking(hits):
            self._passing.save()
        return hits

    def _check(self, document: Document) -> list[Hit]:
        hits = self._in_name(document) if document.new_name else []
        if document.oversize:
            self._require_allowed(document)
        if whole := self._whole_file(document):
            hits.append(whole)
        else:
            hits += self._in_text(document)
        hits = sorted(
            filter(self._is_not_allowed, hits), key=lambda hit: (not hit.blocks, hit.line, hit.column)
        )
        path = self._masked(document) if hits else ""
        return [hit._replace(path=path, commit=document.commit) for hit in hits[:MAX_HITS_A_FILE]]

    def _is_not_allowed(self, hit: Hit) -> bool:
        return not hit.digests or not self.exceptions.digests.issuperset(hit.digests)

    def _require_allowed(self, document: Document) -> None:
        if digest("blob", document.oversize) not in self.exceptions.digests:
            raise RetroError(
                f"{self._masked(document)} is over the {MAX_BYTES >> 20} MiB that the guard reads",
                "Keep it out of git, or let it pass unread with `retro guard allow PATH`.",
                Exit.UNCHECKED,
            )

    def _whole_file(self, document: Document) -> Hit | None:
        if not (key := private_file(document)):
            return None
        size = len(document.text)
        if key == LOCAL_KEY:
            return Hit("config", "", 1, 1, size, key, "file")
        return Hit("transcript", "", 1, 1, size, key, "file", digests=(digest("file", document.text),))

    def _in_name(self, document: Document) -> list[Hit]:
        path, hits = document.path, []
        for match in self._find_in_name(document):
            # Up to the end of the folder, so that one exception serves every file in it.
            known = digest("name", path[: (path + "/").index("/", match.end)])
            size = match.end - match.start
            hits.append(Hit(match.kind, "", 1, match.start + 1, size, match.key, "name", digests=(known,)))
        return hits

    def _find_in_name(self, document: Document) -> list[Match]:
        path, words = document.path, Words(document.path, unescape=False)
        copies = self._transcripts.in_name(document, words)
        return [*self._finder.names(words), *self._secrets(path, has_token(path)), *copies]

    def _masked(self, document: Document) -> str:
        characters = list(document.path)
        for match in self._find_in_name(document):
            # Where a draft lies on this machine is not going anywhere.
            if document.role == "file" or match.kind not in ("path", "user"):
                characters[match.start : match.end] = "\0" * (match.end - match.start)
        return re.sub("\0+", MASK, "".join(characters))

    def _in_text(self, document: Document) -> Iterator[Hit]:
        added = Added(document)
        if not added.text or added.text.isspace():
            return
        part = "message" if document.role == "message" else "text"
        words = Words(_without_citations(added.text, document))
        if self._passing:
            self._passing.note(document, added)
        for match, blocks in self._find(document, words, added):
            start, end = added.lines_around(match.start, match.end)
            start, end = max(start, match.start - LINE_REACH), min(end, match.end + LINE_REACH)
            known = digest(match.kind, " ".join(added.text[start:end].split()))
            yield _placed(match, added)._replace(part=part, blocks=blocks, digests=(known,))
        for copy in self._transcripts.in_text(document, words, added):
            hit = _placed(copy.match, added)
            yield hit._replace(part=part, seen=copy.seen, blocks=copy.blocks, digests=copy.digests)

    def _find(self, document: Document, words: Words, added: Added) -> Iterator[tuple[Match, bool]]:
        """What the text alone shows, and whether each blocks."""
        names = self._finder.names(words)
        if document.path == SHARED_CONFIG and names and self.ws.checkout:
            listed = {match for match in self._shared_finder.names(words) if match.kind == "config"}
            names = sorted(set(names) - listed)
        text = _without_ids(added.text)
        is_published = document.role in ("draft", "own")
        all_rules = is_published or (not document.path.startswith(SHARED_FILE) and has_token(text))
        matches = [*names, *self._secrets(text, all_rules)]
        if document.role == "draft":
            known = {offset for match in matches for offset in range(match.start, match.end)}
            matches += (run for run in find_unsure(text) if known.isdisjoint(range(run.start, run.end)))
        # What a commit would have passed only warns later, when mending it means rewriting history.
        later = set(self._secrets(text, True)) - set(matches) if self._all_rules and not all_rules else set()
        for match in [*matches, *later]:
            if added.touches(match.start, match.end) and not self._is_harmless(match, text, document):
                yield match, match not in later

    def _is_harmless(self, match: Match, text: str, document: Document) -> bool:
        """A stand-in in a test, or a secret that the file held before and so is no new leak."""
        if document.role != "file":
            return False
        value = text[match.start : match.end]
        is_long_secret = match.kind == "secret" and len(value) >= SHORTEST_HELD_SECRET
        if is_long_secret and any(value in old for old in document.before):
            return True
        return is_test_file(document.path) and is_stand_in(match, text, self.ws.user.name)

    def _secrets(self, text: str, all_rules: bool) -> list[Match]:
        if all_rules and not self._has_loaded_rules:
            self._has_loaded_rules = True
            if not is_compiled(rules_folder(self.ws.user)):
                self.ws.notify("Compiling the secret rules, which takes a few seconds, once.")
        return self._finder.secrets(text, all_rules)

    @cached_property
    def _shared_finder(self) -> Finder:
        """Finds what the committed config itself lists, which that file has to be able to hold."""
        from retro.core.config.load import ConfigFile, load_config
        from retro.core.config.schema import Config

        path = self.ws.repo.root / SHARED_CONFIG
        files = [ConfigFile(path, trusted=False)] if path.is_file() else []
        return Finder(load_config(files, Config(), self.ws.user).guard, self.ws.user)


def _placed(match: Match, added: Added) -> Hit:
    place, last_line = added.place(match.start), added.place(match.end - 1)[0]
    return Hit(match.kind, "", *place, match.end - match.start, match.key, end_line=last_line)


def _without_citations(text: str, document: Document) -> str:
    """Session ids and sign-offs are never hits."""
    return _without_ids(text if document.role == "file" else blank(SIGN_OFF, text))


def _without_ids(text: str) -> str:
    return blank(CITED_ID, text) if "session" in text or "record" in text else text
