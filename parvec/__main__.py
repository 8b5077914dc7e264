"""The programs' entry points. They import nothing until they can catch a Ctrl-C."""

import sys

INTERRUPTED = 130


def main() -> None:
    _start(repl=False)


def repl_main() -> None:
    _start(repl=True)


def _start(repl: bool) -> None:
    try:
        from parvec.cli import main as cli

        (cli.repl_main if repl else cli.main)()
    except BaseException as error:
        if not _is_interruption(error):
            raise
        sys.stderr.write("\ninterrupted\n")
        sys.exit(INTERRUPTED)


def _is_interruption(error: BaseException | None) -> bool:
    """A library that is interrupted while it loads raises an error of its own."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt)
        or _is_interruption(error.__cause__ or error.__context__)
    )


if __name__ == "__main__":
    main()
