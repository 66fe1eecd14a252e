"""Offers to put an imported skill's fixture on a table that lacks it."""

from collections.abc import Callable
from functools import partial

from studio.app.skill_exchange import FIXTURE, brought_fixture
from studio.project.folder import Skill
from studio.project.setup import FixtureRecord
from studio.ui.desk import Desk
from studio.ui.library import Library
from studio.ui.notices import Notice


def offer_fixtures(desk: Desk, library: Library, adopt: Callable[[FixtureRecord], object]) -> None:
    """That of the chosen skill. A bare table has no skill to choose, so there, of any."""

    def found(fixture: FixtureRecord | None) -> None:
        if desk.hindrance:
            desk.notices.say(desk.hindrance, "warn")
        elif fixture:
            adopt(fixture)

    def locate(skill: Skill) -> None:
        desk.jobs.start("fixture", "", lambda _: brought_fixture(skill), found)

    def offer() -> None:
        present, notice = desk.studio.cell.fixtures, None
        for skill in filter(None, [library.skill] if present else library.skills):
            if skill.record.fixture not in present and (skill.folder / FIXTURE).exists():
                text = f"'{skill.record.name}' needs its {skill.record.fixture} on this table."
                notice = Notice(text, "warn", "Locate", partial(locate, skill))
        desk.notices.set("fixture", notice)

    desk.rebuilt.connect(offer)
    library.changed.connect(offer)
