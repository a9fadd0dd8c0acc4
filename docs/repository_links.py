"""The site holds only docs/, so a link to another file of the repository becomes its path."""

import re

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor

LINK = re.compile(r"\[([^\]]+)\]\(\.\./([^)]+)\)")


def _as_path(link: re.Match) -> str:
    text, path = link.groups()
    return f"`{path}`" if text.strip("`") in path else f"{text} (`{path}`)"


class _Paths(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        return [LINK.sub(_as_path, line) for line in lines]


class RepositoryLinks(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_Paths(md), "repository_links", 0)
