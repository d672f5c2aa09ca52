import subprocess
import sys

import numpy as np
import pytest

from wellkept.models.embedders import unit
from wellkept.models.multilingual import GRAPH, RELEASE, WEIGHTS

TEXTS = [
    "Renewed the TLS certificate",
    "¿Dónde dejé las llaves del trastero?",
    "Стиральная машина сломалась",
    "来週の火曜日に歯医者の予約があります。",
    # Longer than the reach of the layers that attend only nearby
    " ".join(f"Am {day}. Mai stieg der Pegel um {3 * day} Zentimeter." for day in range(1, 16)),
]


def test_its_vectors_are_the_original_models_less_a_centre(multilingual):
    transformers, onnx = pytest.importorskip("transformers"), pytest.importorskip("onnx")
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer
    from torch import float32, tensor

    hf_hub_download(RELEASE.repository, "config.json", revision=RELEASE.revision)
    original = transformers.AutoModel.from_pretrained(RELEASE.file(WEIGHTS).parent, dtype=float32)
    tokenizer = Tokenizer.from_file(str(RELEASE.file("tokenizer.json")))
    states = (original(tensor([tokenizer.encode(text).ids])).last_hidden_state for text in TEXTS)
    constants = onnx.load(GRAPH, load_external_data=False).graph.initializer
    [centre] = (onnx.numpy_helper.to_array(each) for each in constants if each.name == "centre")
    expected = unit(np.array([state[0, 0].detach().numpy() for state in states]) - centre)
    assert np.vecdot(multilingual.embed(TEXTS), expected).min() > 0.975


def test_it_needs_no_pytorch(multilingual, path):
    script = (
        "import sys, wellkept\n"
        "wellkept.Memory(sys.argv[1], embedder='multilingual').user('u').remember('Toca el oboe')\n"
        "assert not {'torch', 'transformers', 'onnx'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_a_question_finds_its_answer_in_another_language(open_memory, path, multilingual):
    user = open_memory(path, embedder=multilingual).user("u")
    facts = [
        "Lives in Porto",
        "Allergic to peanuts",
        "Plays the violin",
        "Has a beagle called Miso",
    ]
    user.remember_many({"text": text} for text in facts)
    entry = user.log(TEXTS[2])
    assert user.recall("Welches Instrument spielt sie?")[0].text == facts[2]
    assert user.recall("对什么食物过敏？")[0].text == facts[1]
    assert user.context("the broken washing machine", kinds=["log"]).ids == (entry.id,)
    assert user.context("¿Quién ganó el mundial?", kinds=["log"]).ids == ()


def test_a_sentence_is_picked_from_a_long_turn_by_its_words(
    open_memory, path, multilingual, prompt
):
    user = open_memory(path, embedder=multilingual).user("u")
    filler = " ".join(f"El capítulo {n} del informe trata de la cosecha." for n in range(40))
    user.thread("t").add("user", f"{filler} La bicicleta está en el sótano de Marta. {filler}")
    assert "La bicicleta está en el sótano de Marta." in prompt(user, "¿dónde está mi bici?", 150)
