"""Keep the lessons of one run from each opening the same new section."""

from collections import Counter
from collections.abc import Mapping

from retro.core.markdown.outline import flat, outline
from retro.core.records.proposal import Edit
from retro.proposals.editing.verbatim import inserted_by
from retro.proposals.homes.plan import Plan


def share_headings(plans: Mapping[str, Plan | None]) -> dict[str, Plan | None]:
    """Such edits become plain additions, whose heading the branches then have in common."""
    additions = {}
    for plan in plans.values():
        for edit in plan.edits if plan else ():
            if addition := _as_addition(edit):
                additions[edit] = addition
    openers = Counter((addition.path, addition.section) for addition in additions.values())
    shared = {edit: new for edit, new in additions.items() if openers[new.path, new.section] > 1}
    return {
        name: plan and plan._replace(edits=tuple(shared.get(edit, edit) for edit in plan.edits))
        for name, plan in plans.items()
    }


def _as_addition(edit: Edit) -> Edit | None:
    blocks = outline(inserted_by(edit)).blocks if edit.action == "insert" else ()
    if [block.kind for block in blocks] != ["heading", "paragraph"]:
        return None
    heading, rule = blocks
    return Edit("add", edit.path, flat(rule.content), (flat(heading.content),))
