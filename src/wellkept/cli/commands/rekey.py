from wellkept import WrongKey
from wellkept.cli.output import say
from wellkept.cli.passphrase import KEY, new_key
from wellkept.cli.session import Session, command


@command("The store")
def app(session: Session) -> None:
    """Change an encrypted store's key. Safe to interrupt and run again.

    The old key is $WELLKEPT_ENCRYPTION_KEY. The new one is $WELLKEPT_NEW_ENCRYPTION_KEY, or is
    asked for.
    """
    key = new_key("WELLKEPT_NEW_ENCRYPTION_KEY")
    try:
        memory = session.open()
    except WrongKey:
        return say(f"{session.open(encryption_key=key).location} already has the new key.")
    memory.rekey(key)
    say(f"Changed the key of {memory.location}. From now on, set {KEY} to the new one.")
    say("Earlier backups still open with the old key.")
