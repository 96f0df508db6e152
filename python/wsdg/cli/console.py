"""What the commands say: messages, warnings and errors as plain lines, and exit codes."""

import warnings
from typing import Any

import click

from wsdg.messages import printable, remark

INTERRUPTED = 130


def say(message: str) -> None:
    """Print part of a command's result."""
    click.echo(printable(message))


class PlainErrors(click.Group):
    """Ends a command with one line, not a traceback, when its input or surroundings are wrong."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: remark(f"Warning: {message}")
                return super().invoke(ctx)
        except KeyboardInterrupt:
            remark("\nInterrupted.")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            raise  # `wsdg predict ... | head`, which click ends quietly
        except OSError as error:
            parts = filter(None, [error.filename, error.strerror or error])
            raise click.ClickException(printable(": ".join(map(str, parts)))) from error
        except MemoryError as error:
            raise click.ClickException(f"Out of memory. {error}") from error
        except (ValueError, ModuleNotFoundError) as error:
            raise click.ClickException(printable(str(error))) from error
