"""The proposals that teammates have published, read from the `retro/*` branches that git has fetched."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from retro.core.errors import RetroError
from retro.core.git.history import Commit, list_commits, merge_base
from retro.core.lessons import one_line
from retro.core.records.proposal import Proposal, Teammate, with_status
from retro.proposals.ledger.records import REJECTED, read_records
from retro.proposals.ledger.survey import PREFIX, SHARED_TRAILER, Survey

MOST_COMMITS = 200  # of one branch; a longer one is not a set of proposals


def published_lessons(survey: Survey, leaving_out: Collection[str]) -> list[Proposal]:
    """Those that are not decided, here or on the remote's default branch."""
    base = survey.default_base
    branches = {ref: tip for ref, tip in survey.remote_tips.items() if f"/{PREFIX}" in ref}
    found: dict[str, Proposal] = {}
    for ref, tip in branches.items():
        remote = ref.partition(f"/{PREFIX}")[0]
        theirs = [survey.remote_tips.get(f"{remote}/{name}") for name in ("HEAD", base)]
        trunks = list(dict.fromkeys(filter(None, [survey.commit_of(base), survey.fetched(base), *theirs])))
        settled = {name.removeprefix(REJECTED) for trunk in trunks for name in survey.records(trunk)}
        wanted = survey.records(tip).keys() - {*settled, *leaving_out, *found}
        if not wanted or not trunks:
            continue
        branch = ref.removeprefix("refs/remotes/")
        try:
            for lesson in _lessons_on(survey, tip, trunks, wanted):
                found[lesson.id] = replace(lesson, branch=branch, repo=str(survey.ws.repo.root))
        except RetroError as error:  # someone else's branch must not stop the person's own list
            survey.ws.notify(f"{branch} is left out: {error.message}")
    return list(found.values())


def _lessons_on(survey: Survey, tip: str, trunks: list[str], wanted: Collection[str]) -> Iterator[Proposal]:
    ws = survey.ws
    for teammate in _proposals_on(survey, tip, trunks):
        added = _added_records(survey, teammate.start, teammate.tip)
        blobs = {name: blob for name, blob in added.items() if name in wanted}
        for lesson in read_records(ws.repo, ws.config, blobs).values():
            yield replace(with_status(lesson, "open"), teammate=teammate)


def _proposals_on(survey: Survey, tip: str, trunks: list[str]) -> list[Teammate]:
    """`publish` makes one commit for each. A branch that was worked on since counts as one proposal."""
    commits = list_commits(survey.ws.repo, [tip], trunks, most=MOST_COMMITS + 1, oldest_first=True)
    if len(commits) > MOST_COMMITS:
        raise RetroError(f"it has over {MOST_COMMITS} commits of its own", "")
    commits = [commit for commit in commits if commit.parents and SHARED_TRAILER not in commit.message]
    if all(_is_proposal(survey, commit) for commit in commits):
        return [_teammate(commit, commit.parents[0], commit.sha) for commit in commits]
    start = merge_base(survey.ws.repo, tip, *trunks)
    return [_teammate(commits[0], start, tip)] if start else []


def _is_proposal(survey: Survey, commit: Commit) -> bool:
    return len(commit.parents) == 1 and bool(_added_records(survey, commit.parents[0], commit.sha))


def _teammate(commit: Commit, start: str, tip: str) -> Teammate:
    return Teammate(one_line(commit.author), one_line(commit.email), start, tip)


def _added_records(survey: Survey, start: str, tip: str) -> dict[str, str]:
    before, after = survey.records(start), survey.records(tip)
    return {
        name: blob for name, blob in after.items() if name not in before and not name.startswith(REJECTED)
    }
