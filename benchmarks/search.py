"""What search finds, on model-written stores and on LoCoMo, and what each tuned constant adds to that.

Ranking is run in process on plain data, with no database and no dream. In a file of benchmarks/questions, `= NAME
LANGUAGE` starts a store, and `KIND | ENTRY | QUESTION | LANGUAGE: THE QUESTION TRANSLATED` is an entry. A line with `?`
has questions unrelated to the store, and one with `~` questions of its field that it does not answer.
"""

import argparse
import json
import os
import re
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from benchmarks.home import fresh_home

QUESTIONS = Path(__file__).with_name("questions")
KINDS = {"p": "preference", "f": "fact", "d": "decision", "c": "procedure", "l": "lesson"}
KINDS |= {"r": "reading_style", "t": "trusted_source"}
TOP, SERVED = 3, 8
# Each constant, and the value at which it has no effect.
ABLATIONS = {
    "lexicon._kin": lambda word, language: (),
    "lexicon.VAGUE_WEIGHT": 1.0,
    "lexicon.CHARACTER_WEIGHT": 0.0,
    "materials.KIND_WORDS": {},
    "corpus.HALF_UNDERSTOOD": 1,
    "corpus.LENGTH_PENALTY": 0,
    "corpus.SATURATION": 1e-6,
    "embeddings.LOOSE_LIKENESS": 0,
    **{f"ranking.{name}": 0 for name in ("WORDS", "FLOOR_RISE", "IN_FIELD", "FOR_SHARE", "OF_USER", "OF_BEST")},
    **{f"ranking.{name}": 1 for name in ("STEEPNESS", "KIN", "HOW_TO", "ENOUGH_OF_USER")},
    "ranking.FLOOR": -1,
    "ranking.ENOUGH_ENGLISH": 0,
    "ranking.ENOUGH_OTHERWISE": 0.33,
    "conversation.AROUND": {},
    **{f"conversation.{name}": 0 for name in ("WORDS", "MEANING", "SESSION_WORDS", "SESSION_MEANING", "ANSWERS")},
    **{f"conversation.{name}": 0 for name in ("SPEAKER", "DAY", "TIME", "SHORTEST_REPLY")},
    "conversation.FAINT": -1,
}


@dataclass
class Sample:
    language: str
    entries: list = field(default_factory=list)  # kind and text
    asked: list = field(default_factory=list)  # the figure that it counts for, the question, and its answer's place


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2", help="a value of embedding_model")
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="LoCoMo's conversations, as published")
    parser.add_argument("--ablate", action="store_true", help="measure again without each constant")
    args = parser.parse_args()
    os.environ["DREAMDESK_EMBEDDING_MODEL"] = args.model
    with fresh_home():
        from memoryapp.search.embeddings import embedder, problem

        if (model := embedder()) is None and args.model != "off":
            raise SystemExit(problem())
        model = model and model.remembering()
        conversations = read_locomo(args.locomo, model) if args.locomo else []

        whole = score_stores(args.half, model) | score_locomo(conversations, args.half, model)
        print(row("as it is", whole | score_self_questions(args.half, model)))
        for name, value in ABLATIONS.items() if args.ablate else ():
            with changed(name, value):
                figures = {} if name.startswith("conversation.") else score_stores(args.half, model)
                figures |= score_locomo(conversations, args.half, model)
            changes = {key: now - whole[key] for key, now in figures.items() if now != whole[key]}
            print(row(f"without {name}", changes, "+.3f"), flush=True)


@contextmanager
def changed(name, value):
    from memoryapp.search.lexicon import _concept

    module, constant = name.split(".")
    with patch.object(import_module(f"memoryapp.search.{module}"), constant, value):
        _concept.cache_clear()
        yield
    _concept.cache_clear()


def row(name, figures, form=".3f"):
    return f"{name:38}" + "  ".join(f"{key} {value:{form}}" for key, value in figures.items())


@cache
def read_stores(half):
    samples = []
    for line in (QUESTIONS / f"{half}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("="):
            samples.append(sample := Sample(line.split()[2]))
        elif line.startswith(("?", "~")):
            figure = "unrelated" if line[0] == "?" else "unanswered"
            sample.asked += [(figure, question, None) for question in line[2:].split(" | ")]
        elif line and not line.startswith("#"):
            kind, text, *questions = line.split(" | ")
            figures = ("English" if sample.language == "en" else "other", "translated")
            for figure, question in zip(figures, questions, strict=False):
                sample.asked.append((figure, re.sub(r"^\w\w: ", "", question), len(sample.entries)))
            sample.entries.append((KINDS[kind], text))
    return samples


def score_stores(half, model):
    """Returns the share of questions whose answer is in the top three, or, of those with none, that get a result."""
    import numpy as np

    from memoryapp.search.corpus import best_places
    from memoryapp.search.ranking import Question, score_entries

    counts = defaultdict(list)
    for sample in read_stores(half):
        corpus = corpus_of(sample.entries, model)
        for figure, text, answer in sample.asked:
            question = Question(text, model)
            match = corpus.match(question.concepts, question.vector)
            served = best_places(score_entries(corpus, question, match, np.ones(len(corpus), bool)), SERVED)
            found = served[:TOP]
            counts[figure].append(bool(found) if answer is None else answer in found)
            if figure == "English":
                counts["first"].append(found[:1] == [answer])
                counts["nothing"].append(not found)
                counts["served"].append(len(served))
    order = ("English", "first", "nothing", "served", "other", "translated", "unrelated", "unanswered")
    return {figure: mean(counts[figure]) for figure in order}


def score_self_questions(half, model):
    """Returns the share that is taken to ask for all about the asker: of those that do, and of their look-alikes."""
    from memoryapp.search.ranking import Question
    from memoryapp.search.self_questions import asks_about_self

    lines = (QUESTIONS / "about-me.txt").read_text(encoding="utf-8").splitlines()
    figures = {}
    for figure, start in (("about me", f"{half} + "), ("look-alikes", f"{half} - ")):
        asked = [text for line in lines if line.startswith(start) for text in line.removeprefix(start).split(" | ")]
        figures[figure] = mean(asks_about_self(Question(text, model), model) for text in asked)
    return figures


def corpus_of(entries, model):
    from memoryapp.core.entry_state import EntryState
    from memoryapp.core.enums import Kind, Trust
    from memoryapp.search.corpus import Item
    from memoryapp.search.materials import entry_material

    day = datetime(2026, 3, 1, tzinfo=UTC)
    states = [EntryState(0, Kind(kind), text, "", day, Trust.PERSON, ()) for kind, text in entries]
    items = [Item(0, at, "", kind, "") for at, (kind, _) in enumerate(entries)]
    return indexed(items, [entry_material(state, [], "") for state in states], model)


def indexed(items, materials, model):
    from memoryapp.search.corpus import Corpus
    from memoryapp.search.indexing import Features
    from memoryapp.search.lexicon import terms_of
    from memoryapp.search.vectors import pack

    vectors = pack(model([material.text for material in materials])) if model else [b""] * len(items)
    features = [
        Features(terms_of(material.text, material.labels), vector, material.standing, material.day)
        for material, vector in zip(materials, vectors, strict=True)
    ]
    return Corpus(items, features, model)


def read_locomo(file, model):
    """Returns each conversation's turns, and its questions of categories 1 to 4 with their evidence."""
    from memoryapp.search.corpus import Item
    from memoryapp.search.materials import Material

    conversations = []
    for sample in json.loads(file.read_text()):
        talk, items, materials = sample["conversation"], [], []
        for key in filter(re.compile(r"session_\d+").fullmatch, talk):
            day = datetime.strptime(talk[f"{key}_date_time"] + " Z", "%I:%M %p on %d %B, %Y %z").toordinal()
            for number, turn in enumerate(talk[key], 1):
                text = turn["text"] + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
                items.append(Item(0, 0, "", "passage", "", int(key.removeprefix("session_")), number))
                materials.append(Material(text, "", turn["speaker"], 1.0, day))
        corpus, asked = indexed(items, materials, model), []
        for qa in sample["qa"]:
            cited = [tuple(map(int, ids)) for ids in re.findall(r"D:?(\d+):(\d+)", " ".join(qa["evidence"]))]
            evidence = {corpus.turn_places[turn] for turn in cited if turn in corpus.turn_places}
            asked += [(qa["question"], evidence)] if evidence and qa["category"] <= 4 else []
        conversations.append((corpus, asked))
    return conversations


def score_locomo(conversations, half, model):
    """Returns the share of a question's evidence among the first eight turns, and the turns served for idle ones."""
    import numpy as np

    from memoryapp.search.conversation import score_turns
    from memoryapp.search.corpus import best_places
    from memoryapp.search.ranking import Question

    def ask(corpus, text):
        question = Question(text, model)
        match = corpus.match(question.concepts, question.vector)
        return best_places(score_turns(corpus, question, match, np.ones(len(corpus), bool)), SERVED)

    if not conversations:
        return {}
    idle = [text for sample in read_stores(half) for figure, text, _ in sample.asked if figure == "unrelated"]
    shares = [
        len(evidence.intersection(ask(corpus, text))) / len(evidence)
        for corpus, asked in conversations
        for text, evidence in asked
    ]
    served = [len(ask(corpus, text)) for corpus, _ in conversations for text in idle]
    return {"LoCoMo": mean(shares), "idle turns": mean(served)}


if __name__ == "__main__":
    main()
