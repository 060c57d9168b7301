"""A workspace's files, reached from outside the sandbox and therefore never through a way out."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from evalresearch.tasks.agentic.tools import ToolError

FILE_BYTES = 2**20
_LISTED = 500
_EPOCH = 1_700_000_000


def stays_inside(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return bool(parts) and not path.startswith("/") and ".." not in parts and "\0" not in path


class Files:
    _writes = 0

    @cached_property
    def root(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="evalresearch-")).resolve()

    def remove(self) -> None:
        with suppress(RecursionError):
            shutil.rmtree(self.root, ignore_errors=True)
        if self.root.exists():  # It holds a locked or a very deep folder.
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, self.root], capture_output=True, check=False)

    def read(self, path: str) -> str:
        with self._open(path, os.O_RDONLY) as descriptor:
            data = os.read(descriptor, FILE_BYTES + 1)
        if len(data) > FILE_BYTES:
            raise ToolError(f"{path} is over 1 MB. Read a part of it with a command.")
        return data.decode(errors="replace")

    def write(self, path: str, text: str) -> None:
        with self._open(path, os.O_WRONLY | os.O_CREAT) as descriptor:
            os.ftruncate(descriptor, 0)
            with os.fdopen(descriptor, "wb", closefd=False) as file:
                file.write(text.encode(errors="replace"))
            # The same in every run, for `ls -l`, yet always newer, for `make`.
            self._writes += 1
            os.utime(descriptor, (_EPOCH + self._writes,) * 2)

    def names(self) -> list[str]:
        return list(islice(self._walk(), _LISTED))

    def _walk(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self.root):
            relative = Path(folder).relative_to(self.root)
            shallow = len(relative.parts) < 20
            folders[:] = sorted(name for name in folders if shallow and name != "__pycache__")
            # A name that is not UTF-8 could be neither stored nor sent.
            yield from (str(relative / n).encode(errors="replace").decode() for n in sorted(files))

    @contextmanager
    def _open(self, path: str, flags: int) -> Iterator[int]:
        """Opens one name at a time, so that not even a link made meanwhile is followed."""
        if not stays_inside(path):
            raise ToolError(f'"{path}" is outside the workspace. Give a relative path within it.')
        *folders, name = PurePosixPath(path).parts
        opened = []
        try:
            opened.append(os.open(self.root, os.O_DIRECTORY | os.O_NOFOLLOW))
            for folder in folders:
                if flags & os.O_CREAT and not os.access(folder, os.F_OK, dir_fd=opened[-1]):
                    os.mkdir(folder, dir_fd=opened[-1])
                opened.append(os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=opened[-1]))
            # Without O_NONBLOCK a named pipe would hang the whole run.
            flags |= os.O_NOFOLLOW | os.O_NONBLOCK
            opened.append(os.open(name, flags, 0o755, dir_fd=opened[-1]))
            found = os.fstat(opened[-1])
            if not stat.S_ISREG(found.st_mode) or found.st_nlink > 1:
                raise ToolError(f"{path} is not a plain file.")
            yield opened[-1]
        except FileNotFoundError:
            raise ToolError(f"{path} does not exist.") from None
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", "not a valid name")
            raise ToolError(f"{path} cannot be opened: {reason}. No link is followed.") from None
        finally:
            for descriptor in opened:
                os.close(descriptor)
