"""A small git repository whose references can be checked."""

import subprocess

from pytest_investigate.core.paths import is_document
from pytest_investigate.references.checker import check_references
from pytest_investigate.tree.tree import Tree
from support.site import GIT


class Clone:
    def __init__(self, folder, *, has_git=True):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        if has_git:
            self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        done = subprocess.run([*GIT, *arguments], cwd=self.folder, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_bytes(text.encode())

    def commit(self, files, subject="Change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def check(self, *paths, root=".", commit=None, staged=False):
        tree = Tree(self.folder / root)
        documents = paths or list(filter(is_document, tree.listed))
        self.checked = check_references(tree.at(commit) if commit or staged else tree, documents)
        return [broken for each in self.checked.broken.values() for broken in each]

    def broken(self, *paths, **options):
        return texts(self.check(*paths, **options))


def texts(found):
    """What is in doubt has a question mark before it."""
    return [("?" if each.doubt else "") + each.text for each in found]


def in_memory(files):
    """The broken references of some files that have no history."""
    checked = check_references(Tree.in_memory(files), list(filter(is_document, files)))
    return [broken for each in checked.broken.values() for broken in each]


def broken_in(files):
    return texts(in_memory(files))
