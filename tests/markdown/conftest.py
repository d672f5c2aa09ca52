import pytest


class Workspace:
    """A folder whose files are read and written byte for byte."""

    def __init__(self, root):
        self.root = root
        root.mkdir()

    def __fspath__(self):
        return str(self.root)

    def __getitem__(self, name):
        return (self.root / name).read_bytes().decode()

    def __setitem__(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode())

    def edit(self, old, new, name="MEMORY.md"):
        assert old in self[name]
        self[name] = self[name].replace(old, new, 1)

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        names = sorted(path.relative_to(self.root).as_posix() for path in paths)
        return {name: self[name] for name in names}

    def text(self):
        return "".join(self.files().values())


@pytest.fixture
def new_folder(tmp_path):
    return lambda name: Workspace(tmp_path.resolve() / name)


@pytest.fixture
def folder(new_folder):
    return new_folder("workspace")


@pytest.fixture
def local(open_memory, path):
    """A user on SQLite alone, for what does not depend on the store."""
    return open_memory(path).user("u-42")
