"""Cuts a note into its sections, for an import that only reads."""

from dataclasses import dataclass, field

from wellkept.formats.markdown.reading import lines_of, outline_of, without_comments


@dataclass
class NoteSection:
    """The headings above a section, outermost first, and its paragraphs, lists and code."""

    headings: tuple[str, ...]
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def read(text: str) -> list[NoteSection]:
    """Return the sections that say something, without front matter and comments."""
    outline, _ = outline_of(lines_of(text))
    sections, above, done = [NoteSection(())], list[tuple[int, str]](), 0
    for block in outline.blocks:
        if block.kind == "heading":
            title = without_comments(block.cells[0])[0].strip("* ")
            above = [*(each for each in above if each[0] < block.level), (block.level, title)]
            sections.append(NoteSection(tuple(title for _, title in above if title)))
        elif block.kind not in ("comment", "rule"):
            source = "\n".join(line.rstrip() for line in outline.lines[block.start : block.end])
            said = source if block.kind == "code" else without_comments(source)[0]
            sections[-1].lines += [""] * (block.start > done) + [said]
        done = block.end
    return [section for section in sections if section.text]
