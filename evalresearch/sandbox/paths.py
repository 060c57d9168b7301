"""Which of the host's files a restricted command may read."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

# Not all of /usr or /etc: containers keep projects in /usr/src, and /etc holds credentials.
_PREFIX_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = """
/etc/alternatives /etc/group /etc/hosts /etc/ld.so.cache /etc/localtime /etc/mime.types
/etc/nsswitch.conf /etc/os-release /etc/passwd /etc/ssl/certs /etc/ssl/openssl.cnf
/dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
/etc/bash.bashrc /nix/store
"""


def system() -> list[Path]:
    """The operating system's programs, and the Python that we run on with its packages."""
    shared = [Path(root, part) for root in ("/", "/usr", "/usr/local") for part in _PREFIX_PARTS]
    return [*shared, *map(Path, _SYSTEM.split()), *_python(sys.prefix), *_python(sys.base_prefix)]


def installation(program: Path) -> list[Path]:
    """What a program needs to start: its Python environment, its npm package, or just itself."""
    real = program.resolve()
    for prefix in (program.parent.parent, real.parent.parent):
        if (prefix / "pyvenv.cfg").is_file():
            base = (prefix / "bin" / "python").resolve().parent.parent
            return [real, *_python(prefix), *_python(base)]
    packages = [folder for folder in real.parents if folder.name == "node_modules"]
    return packages[-1:] or [real]


def node() -> list[Path]:
    """Version managers keep it in the user's home, where it would be out of reach."""
    return [Path(found).resolve()] if (found := shutil.which("node")) else []


@cache
def environment() -> dict[str, str]:
    """What every restricted command gets in place of ours."""
    folders = [Path(sys.executable).parent, *(program.parent for program in node())]
    return {
        "PATH": ":".join([*map(str, folders), "/usr/local/bin:/usr/bin:/bin"]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",  # git gives up when it may not read /etc/gitconfig.
    }


def grants(readable: Iterable[Path], hidden: Iterable[Path]) -> dict[str, list[str]]:
    """Landlock can only allow, so a folder with something hidden in it is allowed piece by piece.

    Such a folder stays listable, or Python could import nothing from it. The references of the
    built-in panels are always hidden, in every installation within reach.
    """
    roots = {path.resolve() for path in readable if path.exists()}
    installed = "python*/*-packages/evalresearch/_builtin"
    references = [PACKAGE / "_builtin", PACKAGE.parent / "targets"]
    references += [found for root in roots if root.name == "lib" for found in root.glob(installed)]
    holes = {path.resolve() for path in (*hidden, *references)}
    holes = {hole for hole in holes if hole.exists()}
    pieces = {piece for root in roots for piece in _around(root, holes)}
    return {
        "readable": sorted(map(str, pieces)),
        "listable": sorted(str(root) for root in roots - pieces - holes),
    }


def _around(path: Path, holes: set[Path]) -> Iterator[Path]:
    if path in holes:
        return
    within = {hole for hole in holes if hole.is_relative_to(path)}
    if not within:
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():  # A rule on a link would open whatever it points to.
            yield from _around(child, within)


def _python(prefix: str | Path) -> list[Path]:
    """Not the whole prefix, which may be a project's own folder or `~/.local`."""
    return [Path(prefix, part) for part in ("bin", "lib", "lib64", "include", "pyvenv.cfg")]
