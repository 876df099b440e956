"""The `pyopt-update-checks` command."""

from __future__ import annotations

from typing import NoReturn

import click

from pyopt.cli.driver.files import expand_folders, read_input
from pyopt.cli.driver.pieces import lines_of
from pyopt.cli.flags import Settings
from pyopt.cli.main import run_command
from pyopt.cli.output.reporter import stderr_reporter
from pyopt.cli.update_checks.rewrite import rewritten
from pyopt.cli.update_checks.run_lines import run_test
from pyopt.diagnostics import Location, PyoptError
from pyopt.pipeline.files import write_files
from pyopt.text.files import MAX_FILE_SIZE, decode_file


def run() -> NoReturn:
    run_command(main)


def main(arguments: list[str]) -> int:
    try:
        return int(_command.main(arguments, "pyopt-update-checks", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        return 1
    except click.Abort:
        raise KeyboardInterrupt from None


@click.command(context_settings={"help_option_names": ["-help", "--help", "-h"]})
@click.argument("files", nargs=-1, required=True)
@click.option("-check-globals", "--check-globals", is_flag=True, help="Check all of the output.")
def _command(files: tuple[str, ...], check_globals: bool) -> bool:
    """Run each test's RUN lines, and replace its CHECK lines by ones that match the output."""
    reporter = stderr_reporter(Settings())
    paths, problems = expand_folders(files)
    for problem in problems:
        reporter.exception(problem)
    for path in paths:
        try:
            _update(path, check_globals)
        except Exception as error:
            reporter.exception(error, path)
    return reporter.failed


def _update(path: str, check_globals: bool) -> None:
    if path == "-":
        raise PyoptError("a test must be a file, since its RUN lines name it", Location("<stdin>"))
    data = read_input(path, MAX_FILE_SIZE)
    text, encoding = decode_file(data, path)
    lines = lines_of(text)
    updated = rewritten(lines, run_test(path, lines), check_globals)
    write_files({path: encoding.encode(updated)}, as_read={path: data})


if __name__ == "__main__":
    run()
