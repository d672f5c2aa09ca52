import os

from wellkept import WrongKey
from wellkept.cli.output import say, warn
from wellkept.cli.passphrase import KEY, new_key
from wellkept.cli.session import Session, command


@command("The store")
def app(session: Session) -> None:
    """Encrypt a SQLite store. Safe to interrupt and run again.

    The key is $WELLKEPT_ENCRYPTION_KEY, or is asked for. A lost key cannot be recovered.
    """
    key = new_key(KEY)
    os.environ.pop(KEY, None)  # it does not open the store yet
    try:
        memory = session.open()
    except WrongKey:
        return say(f"{session.open(encryption_key=key).location} already has this key.")
    memory.encrypt(key)
    say(f"Encrypted {memory.location}. From now on, set {KEY} to open it.")
    if memory.scopes():
        say("Earlier backups, exports and Markdown files are still in the clear.")
    else:
        warn("Warning: It is empty. Is it the store that you meant?")
