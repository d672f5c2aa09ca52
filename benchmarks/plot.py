"""Draws a run's figures: `python -m benchmarks.plot RESULTS_FOLDER PICTURE`."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure


def main(results: str, picture: str) -> None:
    prompt, speed, mem0_prompt, mem0_speed = (
        json.loads(Path(results, f"{name}.json").read_text())
        for name in ("prompt", "speed", "mem0_accuracy", "mem0_speed")
    )
    found = {name: name.removesuffix(" evidence") for name in prompt if name.endswith("evidence")}
    ours = speed | {name: prompt[name]["untuned"] for name in found}
    mem0 = mem0_speed | {name: mem0_prompt[name]["untuned"] for name in found}
    taken = {"recall 600": "600 items", "recall 10000": "10,000 items"}
    panels = [
        ("Evidence in 1,000 tokens, untuned (higher is better)", found, "%.3f"),
        ("Median recall in ms (lower is better)", taken, "%.1f"),
    ]
    sides = [(-0.2, "wellkept", ours, "#1f6f5c"), (0.2, "mem0, retrieval only", mem0, "#b4b4b4")]
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (title, labels, style) in zip(figure.subplots(1, 2), panels, strict=True):
        for shift, name, figures, colour in sides:
            places = [place + shift for place in range(len(labels))]
            bars = axes.bar(
                places, [figures[key] for key in labels], 0.38, color=colour, label=name
            )
            axes.bar_label(bars, fmt=style, padding=2)
        axes.set_title(title, fontsize=11, pad=12)
        axes.set_xticks(range(len(labels)), labels.values())
        axes.set_yticks([])
        axes.spines[["top", "right", "left"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(picture, dpi=130)


if __name__ == "__main__":
    main(*sys.argv[1:])
