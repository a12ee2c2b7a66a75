"""An agent in Java or C++: compiling it with a shim, and playing it as a program.

A shim takes the place of the course's simulator. It calls the student's class as that simulator would, and
speaks the line protocol of `program`, with one more answer: `error`, for an exception. `shims` has a main
program for each language, and for each shell an adapter and stand-ins for the files that a student may lack.

Compiling happens where the agent plays: in its worker process, in the copy of its files, under its limits.
"""

from __future__ import annotations

import errno
import os
import re
import shutil
import signal
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import numpy as np

from experiments.isolation.working_copy import BUILD_FOLDER, SUBMISSION_PREFIX, MachineFault
from experiments.submissions.actions import action_named
from experiments.submissions.program import ProgramAgent, ProgramEnded, ProgramFailed
from experiments.submissions.shells import (
    CPP,
    JAVA,
    Shell,
    cpp_files_for,
    header_folders,
    java_files_for,
    java_package,
    language_of,
    shell_of,
)
from wumpus import Action, Percept, Rules
from wumpus.support.files import decode_text
from wumpus.support.text import printable

_SHIMS = Path(__file__).with_name("shims")
_MAX_OUTPUT = 6000  # bytes of a compiler's messages, or of a stack trace
_CRASHES = ("SIGSEGV", "SIGABRT", "SIGFPE", "SIGILL", "SIGBUS", "SIGTRAP")

_HOW_TO_INSTALL = {
    JAVA: "`sudo apt install default-jdk-headless`, `brew install --cask temurin` or from adoptium.net",
    CPP: "`sudo apt install g++`, `xcode-select --install` or from msys2.org",
}

# One thread, since the processor time of all counts; no files in /tmp; no warnings among the answers.
_JVM_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Xms32m",
    "-Xlog:disable",
    "-XX:+DisplayVMOutputToStderr",
    "-Duser.language=en",
)
_JAVAC_OPTIONS = ("-proc:none", "-nowarn", "-Xmaxerrs", "10", "-encoding", "UTF-8", "-sourcepath", "")

# UC Irvine builds as C++11, in which names such as `byte` and `data` are still free. Neither course
# optimises, and many a student's missing `return` works only then.
_CPP_STANDARDS = ("gnu++17", "gnu++11")
_CPP_OPTIONS = ("-O0", "-w", "-fmax-errors=10", "-pthread", "-Dmain=students_main")


def check_compiler(language: str) -> None:
    """Raise a MachineFault, which says how to install it, unless a language's compiler works here.

    Being on the path is not enough: macOS has commands of these names that only offer to install the real
    ones, and a g++ may lack its linker or its library. Every student would then get a compile error.
    """
    with tempfile.TemporaryDirectory() as folder:
        if language == JAVA:
            command = ["javac", "-J-XX:-UsePerfData", "-version"]
        else:
            command = ["g++", "-x", "c++", "-", "-o", str(Path(folder, "nothing.exe"))]
        program = b"#include <exception>\nint main() {}\n"
        if (
            not shutil.which(command[0])
            or subprocess.run(command, input=program, capture_output=True).returncode
        ):
            raise MachineFault(
                f"agents in {language} need {command[0]}, and none that works is on the PATH; "
                f"install it with {_HOW_TO_INSTALL[language]}"
            )


class CompiledProgram:
    """A student's agent, compiled.

    Args:
        entry: The path of the file that holds the agent.
        files: The submission's files, by their paths.

    Attributes:
        command: What runs it.
        idle_process: One that has played its world, and can play the next.

    Raises:
        ProgramFailed: It does not compile.
        MachineFault: The compiler is missing, or the disk is full.
    """

    def __init__(self, entry: str, files: Mapping[str, bytes]) -> None:
        shell = shell_of(entry, files[entry])
        assert shell
        check_compiler(shell.language)
        sources = {path: source for path, source in files.items() if language_of(path) == shell.language}
        try:
            build = self._build_folder()
            if shell.language == JAVA:
                jars = [str(Path(path).absolute()) for path in files if path.lower().endswith(".jar")]
                jars = list(filter(zipfile.is_zipfile, jars))  # javac refuses a damaged one, used or not
                self.command = _compile_java(shell, entry, sources, jars, build)
            else:
                self.command = _compile_cpp(shell, entry, sources, build)
        except OSError as error:
            raise MachineFault(f"cannot compile {entry}: {error}") from error
        self.idle_process: subprocess.Popen[bytes] | None = None
        self.plays_many_worlds = shell.language == JAVA

    def _build_folder(self) -> Path:
        """A new folder: in the worker's copy of the files, or else one that lasts as long as this object."""
        if Path.cwd().name.startswith(SUBMISSION_PREFIX):
            return Path.cwd() / BUILD_FOLDER
        self._temporary_folder = tempfile.TemporaryDirectory()
        return Path(self._temporary_folder.name)


def _compile_java(
    shell: Shell, entry: str, own: Mapping[str, bytes], jars: list[str], build: Path
) -> list[str]:
    """Compile a Java agent, and return the command that runs it."""
    package = java_package(own[entry])
    package_line = f"package {package}; " if package else ""
    folder = PurePosixPath(entry).parent
    agent_file = str(folder / f"{shell.class_name}.java")  # javac insists on it, and "MyAI (1).java" happens
    sources = {path: source for path, source in own.items() if path != entry} | {agent_file: own[entry]}
    own_names = {PurePosixPath(path).name for path in sources if java_package(sources[path]) == package}
    for shim in (_SHIMS / shell.shim).glob("*.java"):
        if shim.name not in own_names:
            sources[str(folder / shim.name)] = package_line.encode() + shim.read_bytes()

    needed = java_files_for([agent_file, str(folder / "ShimAdapter.java")], sources)
    _write(build / "sources", {path: _seeded(decode_text(sources[path])).encode() for path in needed})
    classes = build / "classes"
    classes.mkdir(exist_ok=True)
    class_path = [str(classes), *jars]
    command = ["javac", *(f"-J{option}" for option in _JVM_OPTIONS), *_JAVAC_OPTIONS]
    command += ["-cp", os.pathsep.join(class_path), "-d", str(classes)]
    command += [str(_SHIMS / "Main.java"), str(_SHIMS / "Seeded.java"), *(f"./{path}" for path in needed)]
    if errors := _errors_of(command, build):
        raise _does_not_compile(errors)
    adapter = f"{package}.ShimAdapter".lstrip(".")
    options = [*_JVM_OPTIONS, "-Djava.io.tmpdir=."]
    # The java on the path may be older than javac, and unable to run its classes.
    java = Path(shutil.which("javac") or "").resolve().with_name("java")
    return [str(java), *options, "-cp", str(classes), "wumpus_shim.Main", adapter, *class_path]


def _seeded(java: str) -> str:
    """Java code whose random numbers come from the trial's seed, so that a mark can be reproduced."""
    java = re.sub(r"(?<![\w.])Math\.random\(\s*\)", "wumpus_shim.Seeded.random()", java)
    if not re.search(r"\bjava\.util\.(Random|\*)", java):
        return java
    return re.sub(
        r"(\bnew\s+(?:java\.util\.)?Random\s*\()(?=\s*\))", r"\1wumpus_shim.Seeded.nextSeed()", java
    )


def _compile_cpp(shell: Shell, entry: str, sources: Mapping[str, bytes], build: Path) -> list[str]:
    """Compile a C++ agent, and return the command that runs it."""
    _write(build / "sources", sources)
    own_names = {PurePosixPath(path).name for path in sources}
    for shim in (_SHIMS / shell.shim).iterdir():
        if shim.name not in own_names:
            shutil.copyfile(shim, build / shim.name)
    agent_file = build / "shim_agent.cpp"
    agent_file.write_bytes(os.fsencode(f'#include "{entry}"\n#include "shim_adapter.cpp"\n'))
    program = str(build / "agent.exe")
    command = ["g++", *_CPP_OPTIONS, "-o", program]
    for folder in [*header_folders(entry, sources), ".", str(build)]:
        command += ["-iquote", folder]
    command += [str(_SHIMS / "main.cpp"), str(agent_file)]
    command += [f"./{path}" for path in cpp_files_for(entry, sources)]

    failures = []
    for standard in _CPP_STANDARDS:
        errors = _errors_of([*command, f"-std={standard}"], build)
        if not errors:
            return [program]
        failures.append(errors)
    raise _does_not_compile(failures[0])


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files to compile. A name that this system cannot have must not stop the whole class."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise


def _errors_of(command: list[str], build: Path) -> str:
    """Run a compiler on the build's sources. If it fails, return its messages without our paths."""
    environment = os.environ | {"TMPDIR": str(build), "LC_MESSAGES": "C", "LANGUAGE": "C"}
    log = build / "compiler.log"
    with log.open("w+b") as file:
        run = subprocess.run(
            command,
            cwd=build / "sources",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
        )
        file.seek(0)
        output = file.read(_MAX_OUTPUT).decode(errors="replace")
    if run.returncode == 0:
        return ""
    was_killed = run.returncode < 0 or "Killed signal terminated" in output
    if was_killed or re.search("No space left on device|Disk quota exceeded", output):
        raise OSError(f"{command[0]} ended with status {run.returncode}: {output[-300:]}")
    output = re.sub(
        r",\n +from .*shim_agent\.cpp:\d+|(?m:^)In file included from .*shim_agent\.cpp.*\n", "", output
    )
    for prefix in (build, _SHIMS):
        output = output.replace(f"{prefix}{os.sep}", "")
    return re.sub(r"(?<![\w.])\.[/\\]", "", output).strip() or "the compiler gave no reason"


def _does_not_compile(output: str) -> ProgramFailed:
    first_error = re.search(r"(undefined reference|multiple definition) .*|.*\berror: .*", output)
    summary = first_error[0] if first_error else output.partition("\n")[0]
    summary = re.sub(r"; \S+\.o:.*", "", summary)  # the linker's temporary file
    return ProgramFailed(f"it does not compile: {printable(summary.strip()[:300])}", output)


class CompiledAgent(ProgramAgent):
    """A compiled program as an agent. A new world gets a new process, or in Java newly loaded classes."""

    def __init__(self, program: CompiledProgram, rules: Rules) -> None:
        super().__init__(program.command, rules, {})
        self._program = program

    def reset(self, rng: np.random.Generator | None = None) -> None:
        if self.agent is None:
            self.agent = self._program.idle_process
            self._program.idle_process = None
        super().reset(rng)

    def process(self, percept: Percept) -> Action:
        self._send("percept " + " ".join("1" if sense else "0" for sense in percept))
        answer = self._receive()
        if not answer:
            raise _ending_of(self._wait_for_exit())
        action = action_named(answer)
        if action is None:
            raise _exception_in(answer)
        return action

    def close(self) -> None:
        if self.agent and self._program.plays_many_worlds:
            self._send("close")
            if self._receive() == "ready":
                self._program.idle_process = self.agent
                self.agent = None
        super().close()

    def _receive(self) -> str:
        return self.agent.stdout.readline(_MAX_OUTPUT).decode(errors="replace").strip()


def _ending_of(status: int) -> Exception:
    """The failure of a program that ended with this status. A crash costs one game, like an exception."""
    if any(-status == getattr(signal, name, None) for name in _CRASHES):
        return ProgramFailed(f"crashed: {signal.strsignal(-status)}")
    return ProgramEnded(status)


def _exception_in(answer: str) -> ProgramFailed:
    """The failure that a shim reports: `error`, the exception, and its frames after tabs."""
    exception, *frames = map(printable, answer.removeprefix("error ").split("\t"))
    if not frames:
        return ProgramFailed(f"raised {exception}")
    place = frames[0].partition(", in ")[0]
    return ProgramFailed(f"raised {exception} at {place}", "\n  at ".join([exception, *frames]))
