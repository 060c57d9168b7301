"""The command line. Each command parses, calls one public function and renders its result.

A command's module imports the library inside its function, which keeps `--help` quick.
"""

import gc
import signal
import sys
from copy import copy
from importlib import import_module
from typing import Annotated

import typer

from evalresearch import __version__

# In the order of the help. Each is the function `command` in the module of the same name.
_COMMANDS = (
    *("run", "assess", "resume", "grade", "list", "report"),
    *("audit", "repair", "analyze", "score", "verify", "diagnose", "attribute"),
    *("campaign", "compare", "predict", "serve", "lab"),
    *("init", "doctor", "import", "export", "sample", "add-target", "reconcile", "schema"),
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def _root(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Agents design LLM evaluations; the evaluations get examined.

    \b
    Examples:
      evalresearch run                     one whole episode on recorded data, with no key
      evalresearch audit logs/             find truncation, exhaustion and lopsided weights
      evalresearch compare runs/a runs/b   which researcher did better, and is it real
    """
    if version:
        print(__version__)


for _name in _COMMANDS:
    _module = import_module(f"{__name__}.{_name.replace('-', '_')}")
    app.command(_name, **getattr(_module, "SETTINGS", {}))(_module.command)


def main() -> None:
    # Schedulers stop a job with SIGTERM, which should be as harmless as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Records pile up by the thousand and hold no cycles, so frequent collection only wastes time.
    gc.set_threshold(200_000, 20, 100)
    # Typer would otherwise build the options of every command, to run one.
    narrowed = copy(app)
    named = [command for command in app.registered_commands if command.name in sys.argv[1:2]]
    narrowed.registered_commands = named or app.registered_commands
    try:
        narrowed(prog_name="evalresearch")
    finally:
        gc.freeze()  # Or the interpreter would walk them all once more on its way out.
