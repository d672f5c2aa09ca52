"""What the reader can say of a sentence. See benchmarks/reader/examples/README.md."""

from collections.abc import Mapping
from dataclasses import dataclass

# A sentence has one label of each group.
GROUPS = {
    "act": (
        *("tell", "ask", "request", "rule", "note", "suppose", "forget", "secret", "filler"),
        *("undo", "paste", "pasted", "play", "unplay"),
    ),
    "about": ("nobody", "me", "other", "project"),
    "time": ("lasting", "while", "past", "future"),
    "news": ("begin", "change", "end"),
    # Where the thing lies that is not to be kept
    "reach": ("here", "back", "ahead", "onward"),
    "kind": ("help", "remark", "lookup", "agenda", "recap", "general"),
    # What a coding agent says of its work
    "report": ("narration", "finding", "done", "next"),
}
TOPICS = (
    *("name", "pronouns", "language", "home", "work", "health", "diet", "limits", "people"),
    *("tastes", "things", "plans", "todo", "style", "rules", "conventions", "decisions"),
)
AKIN = ({"plans", "todo"}, {"conventions", "decisions", "rules", "style"}, {"health", "diet"})
# And any number of these. `kept` stands for having any topic, and `follows` for a follow-up.
FLAGS = (*TOPICS, "kept", "leans", "follows", *(f"needs {topic}" for topic in TOPICS))
LABELS = (*(label for group in GROUPS.values() for label in group), *FLAGS)

RELATIONS = ("replaces", "ends", "same", "both")


@dataclass(frozen=True, slots=True)
class Reading:
    """The probability of each label for one sentence."""

    chances: Mapping[str, float]

    def chance(self, *labels: str) -> float:
        """Return the probability of any of these labels, which are of one group."""
        return sum(self.chances[label] for label in labels)

    def best(self, group: str) -> str:
        return max(GROUPS[group], key=self.chances.__getitem__)

    @property
    def topics(self) -> tuple[str, ...]:
        """The likeliest topic, and then the others that are more likely than not."""
        first, *others = sorted(TOPICS, key=self.chances.__getitem__, reverse=True)
        return first, *(topic for topic in others if self.chances[topic] >= 0.5)


@dataclass(frozen=True, slots=True)
class Relation:
    """The probabilities of what a newer statement does to an older one."""

    replaces: float
    ends: float
    same: float
    both: float

    @property
    def outdates(self) -> float:
        return self.replaces + self.ends
