"""Run an outside agent so that its workspace and our gateway are all that it can reach."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from evalresearch.core.errors import InputError
from evalresearch.sandbox import paths
from evalresearch.sandbox.process import Limits, Process, is_sandboxed

_AGENT_LIMITS = Limits(seconds=inf, memory_mb=8192, processes=1024, file_mb=1024)


@contextmanager
def confine(
    argv: Sequence[str],
    workspace: Path,
    env: Mapping[str, str],
    port: int,
    *,
    log: Path,
    readable: Iterable[Path] = (),
    hidden: Iterable[Path] = (),
    limits: Limits = _AGENT_LIMITS,
    unsafe: bool = False,
) -> Iterator[Process]:
    """Start a command that can write only `workspace` and connect only to 127.0.0.1:`port`.

    It reads the system, its own installation, our code and `readable`, less anything `hidden`
    within those. Its output is added to `log`. Leaving the block ends it and all its children.
    """
    program, workspace = _locate(argv[0]), workspace.resolve()
    hidden = [path.resolve() for path in hidden]
    if exposed := [path for path in hidden if path.is_relative_to(workspace)]:
        raise InputError(f"{exposed[0]} must be hidden from the agent. Move it out of {workspace}.")
    with ExitStack() as cleanup:
        # A checkout is importable only by listing it. This link spares us from allowing that.
        imports = Path(cleanup.enter_context(TemporaryDirectory()))
        (imports / "evalresearch").symlink_to(paths.PACKAGE)
        own = {"HOME": workspace / ".home", "TMPDIR": workspace / ".tmp"}
        for folder in own.values():
            folder.mkdir(parents=True, exist_ok=True)
        env = {
            **paths.environment(),
            "PYTHONPATH": str(imports),
            **env,
            **{name: str(folder) for name, folder in own.items()},
        }
        access = None
        if is_sandboxed(unsafe):
            needed = [*paths.system(), *paths.node(), *paths.installation(program), paths.PACKAGE]
            granted = paths.grants([*needed, imports, *readable], hidden)
            # Left unresolved, this opens the first process's own entry, which runtimes consult.
            granted["readable"].append("/proc/self")
            access = {**granted, "port": port}
        with log.open("ab") as output:
            streams = subprocess.DEVNULL, output, output
            process = Process([str(program), *argv[1:]], workspace, env, limits, access, streams)
        cleanup.callback(process.stop)
        yield process


def _locate(name: str) -> Path:
    """A version manager's shim cannot work inside, where the manager is out of reach."""
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    direct = [folder for folder in folders if Path(folder).name != "shims"]
    if found := shutil.which(name, path=os.pathsep.join(direct)):
        return Path(found).absolute()
    raise InputError(f'cannot find the program "{name}". Install it, or give its full path.')
