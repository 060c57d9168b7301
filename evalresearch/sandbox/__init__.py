"""Run code that a model wrote, or an outside agent, without trusting it."""

from evalresearch.sandbox.confinement import confine
from evalresearch.sandbox.process import (
    Limits,
    Process,
    SandboxError,
    SandboxStatus,
    sandbox_status,
)
from evalresearch.sandbox.running import PYTHON, Command, Execution, Sandbox

__all__ = [
    "PYTHON",
    "Command",
    "Execution",
    "Limits",
    "Process",
    "Sandbox",
    "SandboxError",
    "SandboxStatus",
    "confine",
    "sandbox_status",
]
