"""Searches by description whose right answers are known, made from the sets' stored vectors."""

import re
from copy import copy
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

from app.evaluate.sentences import query_sentences
from app.siglip.sentence_query import SentenceQuery
from benchmarks.sets import engine_for
from indexer.catalogue import contents
from indexer.filters import store as filtered
from indexer.passes.siglip import store
from indexer.passes.siglip.model import TextModel
from models.presets.preset import DEFAULT_PRESET
from models.siglip.exclusion import split_exclusions
from models.siglip.windows import STORED
from tests.samples.messy_folders import by_label

SETS = ["caltech", "logos", "grocery", "scene15", "flickr"]
# In these, a picture of one class surely does not fit another's name. A Street is also InsideCity.
DISTINCT_CLASSES = ["caltech", "logos"]
CAPTIONS, STEERED_PICTURES = 300, 60
HUES = {"red": 0, "green": 85, "blue": 160}
# A class is recoloured if it has so many pictures whose middle is this much more colourful than their edge.
RECOLOURED_PICTURES, LEAST_CHROMA = 3, 25
# The words of flickr's captions that tell each subject and setting.
SUBJECTS = {
    "dog": "dogs?|puppy",
    "person": "m[ae]n|wom[ae]n|people|person|boys?|girls?|child|children|skiers?",
}
SETTINGS = {
    "in the snow": "snow|snowy",
    "in the water": "water|pool|swimming",
    "on the grass": "grass|grassy",
    "on a beach": "beach|sand",
    "in a street": "street|city",
}
# For each set: a word, and words of the class names that it covers. Each is excluded from it in turn.
FAMILIES = {
    "caltech": {
        "bird": ["flamingo", "pigeon", "rooster"],
        "aircraft": ["airplanes", "helicopter"],
        "crustacean": ["crab", "lobster"],
        "musical instrument": ["electric guitar", "euphonium"],
        "wild animal": ["leopards", "gerenuk", "okapi", "crocodile"],
    },
    "grocery": {
        "fruit": ["banana", "melon", "lemon", "kiwi", "pineapple"],
        "vegetable": ["pepper", "potato", "tomato", "onion", "cucumber"],
        "carton": ["milk", "juice", "yoghurt"],
    },
    "logos": {"car": ["bmw", "ford", "mini", "porsche"], "sportswear": ["adidas", "nike"]},
}


@dataclass(frozen=True)
class Trial:
    """A query, and the `rows` of a set's `windows` that it searches. Each mask is over those rows.

    `fits` says whether the sentence is true of a picture, and `is_kind` whether it is of the wanted kind.
    """

    query: SentenceQuery
    windows: np.ndarray
    rows: np.ndarray
    fits: np.ndarray
    is_kind: np.ndarray

    @property
    def pictures(self):
        return self.windows[self.rows]

    @property
    def is_right(self):
        return self.fits & self.is_kind


class Trials:
    """Each method gives the trials of one set."""

    def __init__(self, arguments):
        self._arguments = copy(arguments)
        self._arguments.features, self._arguments.text = DEFAULT_PRESET.name, True
        self._model = TextModel()
        self.encode, self.stored = cache(self._model.sentence), cache(self._stored)
        self.recoloured = cache(self._recoloured)

    def _stored(self, name):
        """Each picture's (N,) name, which in flickr is its caption, and (N, 10, 768) windows."""
        catalogue = engine_for(self._arguments, name).collection.catalogue
        frame_ids, windows = store.read_windows(catalogue, contents.frame_ids(catalogue))
        labels = {it.frame_id: it.label or "" for it in filtered.by_frame_ids(catalogue, frame_ids.tolist())}
        captions = {it.label: it.text for it in query_sentences(self._arguments.data / name / "query")}
        return np.array(
            [captions.get(labels[it]) or _spoken(labels[it]) for it in frame_ids.tolist()]
        ), windows

    def sentences(self, name):
        """A set's captions, or its class names, bare and in a sentence, each with its name."""
        names = [it for it in dict.fromkeys(self.stored(name)[0].tolist()) if it][:CAPTIONS]
        forms = ["{}"] if name == "flickr" else ["{}", "a photo of a {}."]
        return [(form.format(it), it) for form in forms for it in names]

    def by_name(self, name, present):
        """Each class is asked for by its bare name, in its set or in that set without it."""
        names, windows = self.stored(name)
        for wanted in sorted(set(names) - {""}):
            rows = present | (names != wanted)
            yield self._trial(wanted, windows, rows, names == wanted, np.ones(len(names), bool))

    def steered_by_absent_name(self, name):
        """Two pictures of other classes and one of its own are steered by the name of a class that is taken out."""
        names, windows = self.stored(name)
        chance = np.random.default_rng(0)
        for absent in sorted(set(names) - {""}):
            others = np.flatnonzero((names != absent) & (names != ""))
            for row in [*chance.choice(others, 2), np.flatnonzero(names == absent)[0]]:
                rows = (names != absent) & (np.arange(len(names)) != row)
                yield self._trial(absent, windows, rows, names == absent, names == names[row], windows[row])

    def steered(self, name):
        """A picture is asked for in each setting or colour: "in the snow", and "a dog in the snow", in turn."""
        kinds, attributes, originals, windows = self.scenes() if name == "flickr" else self.recoloured(name)
        for number, row in enumerate(np.random.default_rng(0).permutation(len(kinds))[:STEERED_PICTURES]):
            for attribute in sorted(set(attributes)):
                rows = originals != originals[row]
                rows[row] = attribute != attributes[row]  # a copy of the query, which does not fit
                is_kind, fits = kinds == kinds[row], attributes == attribute
                if np.count_nonzero(rows & is_kind & fits) > 1:
                    sentence = f"a {kinds[row]} {attribute}" if number % 2 else attribute
                    fits &= is_kind | (sentence == attribute)
                    yield self._trial(sentence, windows, rows, fits, is_kind, windows[row])

    def excluding(self, name):
        """`fits` marks the pictures that lack what is excluded."""
        if name == "flickr":
            kinds, settings, _, windows = self.scenes()
            cases = [(f"a {k} not {s}", kinds == k, settings != s) for k in SUBJECTS for s in SETTINGS]
            cases += [
                (f"{s.split()[-1]} -{k}", settings == s, kinds != k) for k in SUBJECTS for s in SETTINGS
            ]
        else:
            names, windows = self.stored(name)
            cases = [
                (f"{family} without {it}", _naming(names, "|".join(members)), ~_naming(names, it))
                for family, members in FAMILIES[name].items()
                for it in members
            ]
        return self._exclusions(cases, windows)

    def excluding_colours(self, name):
        kinds, colours, _, windows = self.recoloured(name)
        cases = [
            (f"{k} -{hue}", kinds == k, colours != f"in {hue}") for k in sorted(set(kinds)) for hue in HUES
        ]
        return self._exclusions(cases, windows)

    def _exclusions(self, cases, windows):
        for sentence, is_kind, fits in cases:
            if (is_kind & fits).any() and (is_kind & ~fits).any():
                yield self._trial(sentence, windows, np.ones(len(fits), bool), fits, is_kind)

    def scenes(self):
        """Flickr's photos whose captions name one subject and one setting: those two, a number, and the windows."""
        captions, windows = self.stored("flickr")
        named = [np.array([_naming(captions, it) for it in words.values()]) for words in (SUBJECTS, SETTINGS)]
        rows = np.flatnonzero((named[0].sum(axis=0) == 1) & (named[1].sum(axis=0) == 1))
        kinds, settings = np.array([*SUBJECTS])[named[0].argmax(0)], np.array([*SETTINGS])[named[1].argmax(0)]
        return kinds[rows], settings[rows], rows, windows[rows]

    def _recoloured(self, name):
        """As `scenes`, for a set's most colourful things, each dyed in every hue."""
        rows = []
        for label, files in by_label(self._arguments.data / name / "database").items():
            chosen = sorted(files, key=_chroma)[-RECOLOURED_PICTURES:]
            for file in chosen if _chroma(chosen[0]) >= LEAST_CHROMA else ():
                for colour, hue in HUES.items():
                    windows = self._model.tokens(_dyed(file, hue)).pool(STORED)
                    rows.append((_spoken(label), f"in {colour}", str(file), windows))
        return [np.array(it) for it in zip(*rows, strict=True)]

    def _trial(self, sentence, windows, rows, fits, is_kind, picture=None):
        query = SentenceQuery.of(
            self.encode, *split_exclusions(str(sentence)), [] if picture is None else [picture[None]]
        )
        return Trial(query, windows, rows, fits[rows], is_kind[rows])


def _spoken(label):
    """`LivingRoom` and `living_room` as "living room"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", label).lower()


def _naming(names, words):
    return np.array([bool(re.search(rf"\b({words})\b", it.lower())) for it in names])


def _chroma(file):
    """How much more colourful a picture's middle is than its edge, in levels of 255."""
    with Image.open(file) as picture:
        chroma = np.ptp(np.asarray(picture.convert("RGB").resize((16, 16)), float), axis=2)
    is_middle = np.pad(np.ones((10, 10), bool), 3)
    return chroma[is_middle].mean() - chroma[~is_middle].mean()


def _dyed(file, hue):
    with Image.open(file) as picture:
        _, saturation, value = picture.convert("RGB").convert("HSV").split()
    return np.asarray(Image.merge("HSV", [Image.new("L", value.size, hue), saturation, value]).convert("RGB"))
