"""Every module here that defines `FAMILY` is a family, and so is every installed entry point."""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points

from evalresearch.core.errors import InputError
from evalresearch.tasks.family import Family

ENTRY_POINTS = "evalresearch.families"


def families() -> dict[str, Family]:
    """By name, in order of domain and name."""
    return dict(_find())


@cache
def _find() -> dict[str, Family]:
    modules = [import_module(f"{__name__}.{info.name}") for info in pkgutil.iter_modules(__path__)]
    found = {module.FAMILY.name: module.FAMILY for module in modules if hasattr(module, "FAMILY")}
    for entry in entry_points(group=ENTRY_POINTS):
        family = _load(entry)
        if found.setdefault(family.name, family) is not family:
            raise InputError(f'{entry.value} is a second family named "{family.name}". Rename it.')
    return dict(sorted(found.items(), key=lambda item: (item[1].domain, item[0])))


def _load(entry: EntryPoint) -> Family:
    where = f"the {ENTRY_POINTS} entry point {entry.name} = {entry.value}"
    try:
        family = entry.load()
    except Exception as error:
        raise InputError(f"{where} failed: {error!r}. Fix or uninstall its package.") from error
    if not isinstance(family, Family):
        raise InputError(f"{where} is not a Family. Point it at one, as in `module:FAMILY`.")
    return family
