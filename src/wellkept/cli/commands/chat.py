import os
import sys
from typing import Annotated

from typer import Exit, Option

from wellkept import MissingExtra, ModelError, named_model
from wellkept.cli.session import Session, command

CLAUDE = "anthropic:claude-sonnet-5-6"
CHEAPER_CLAUDE = "anthropic:claude-haiku-5-5"
OTHERS = (
    "For OpenAI, set OPENAI_API_KEY and add --model openai:ID. For a local server such as Ollama, "
    "set OPENAI_BASE_URL (as in http://localhost:11434/v1) and add --model openai:ID."
)


@command("Agents")
def app(
    session: Session,
    model: Annotated[
        str | None,
        Option(help=f"anthropic:ID or openai:ID. Default: $WELLKEPT_MODEL, or {CLAUDE}."),
    ] = None,
    memory_model: Annotated[
        str | None,
        Option(
            help="The model for summaries and fuller promotion, or 'none'. "
            f"Default: {CHEAPER_CLAUDE} beside a Claude model, or else --model."
        ),
    ] = None,
    thread: Annotated[str | None, Option(help="The thread to start or resume.")] = None,
    budget: Annotated[int, Option(min=200, help="The most tokens of history to send.")] = 8000,
    tools: Annotated[bool, Option(help="Offer the model the memory tools.")] = True,
    private: Annotated[
        bool, Option("--private", help="Never recall or promote from this chat.")
    ] = False,
) -> None:
    """Talk to a model that remembers you."""
    from wellkept.chat import Agent
    from wellkept.cli.conversation import Conversation

    name = model or os.environ.get("WELLKEPT_MODEL") or CLAUDE
    speaker = named_model(name)
    try:
        speaker.client  # noqa: B018  a missing key is reported before the first question
    except MissingExtra as error:
        raise MissingExtra(f"{error}\nFor Claude, set ANTHROPIC_API_KEY. {OTHERS}") from None
    except ModelError as error:
        raise ModelError(f"{error} {OTHERS}" if name == CLAUDE else str(error)) from None
    keeper = memory_model or (CHEAPER_CLAUDE if name.startswith("anthropic:") else name)
    if session.is_remote:  # a server has its own
        keeper = memory_model or "none"
    user = session.user_of(session.open(model=None if keeper == "none" else keeper))

    def start(id: str | None) -> Agent:
        return Agent(user, speaker, thread=id, budget=budget, tools=tools, private=private)

    # A script must hear of a line that failed. A person has seen it, and gone on.
    if not Conversation(user, start, thread).run() and not sys.stdin.isatty():
        raise Exit(1)
