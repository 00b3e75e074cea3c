"""The classifier's two logistic regressions: is a label a class, and is a picture of its likeliest class?

Both are fitted on trial collections that are put together from the sets' encodings, in memory.
"""

import random
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from benchmarks.encoding_cache import with_cache
from benchmarks.fitting.logistic import fit_logistic
from benchmarks.sets import engine_for
from models.arrays import largest, unit
from models.classification.classifier import Classifier, cross_validate
from models.classification.familiarity import usual_cosine
from models.classification.label_model import COMPARED_EXAMPLES, LabelModel
from models.classification.predictability import Examples, coherence, label_measures
from models.features.patches import compare, salience, similarities
from models.presets.preset import PRESETS
from models.projection import Projection
from tests.samples.messy_folders import by_label, days, dealt, in_runs, photos, some

FOLDS = ["caltech", "scene15", "oxford"]
UNLABELLED_SETS = ["holidays", "logos", "covers", "london"]
PICTURES_A_CLASS, PICTURES_A_SET = 24, 270
# The shares of labels that are supposed to be classes, and of queries supposed to be of some class.
REAL_LABELS, MEMBERS = 0.7, 0.5
# The papers' features hardly tell strangers from members, so at even odds they would doubt every answer.
MEMBERS_WITHOUT_BACKBONE = 0.9


class Pictures:
    """The sets' pictures as one preset encodes them. The papers' features all get one collection's codebook."""

    def __init__(self, arguments):
        self._engine = with_cache(engine_for(arguments, "caltech"), arguments.collections)
        self.preset, self.appearance = self._engine.encoder.preset, cache(self._appearance)
        self.classes = {name: _classes(arguments.data / name / "database") for name in FOLDS}
        self.others = {
            it: photos(arguments.data / it / "database")[:PICTURES_A_SET] for it in UNLABELLED_SETS
        }

    def _appearance(self, file):
        with file.open("rb") as stream:
            return self._engine.read(stream).probes[0].appearance()

    def features(self, files):
        return np.array([self.appearance(file).features for file in files])


def _classes(folder):
    found = by_label(folder).items()
    return {label: files[:PICTURES_A_CLASS] for label, files in found if label and len(files) >= 6}


@dataclass
class Trial:
    """A collection of real `classes` from the set `source` and of `junk` folders, with queries to put to it."""

    pictures: Pictures
    source: str | None
    classes: dict
    junk: dict = field(default_factory=dict)
    members: list = field(default_factory=list)
    strangers: list = field(default_factory=list)

    def __post_init__(self):
        folders = [*self.classes.values(), *self.junk.values()]
        self.files = [file for files in folders for file in files]
        self.labels = np.repeat(np.arange(len(folders)), [*map(len, folders)])
        self.is_class = np.arange(len(folders)) < len(self.classes)

    def _learn(self):
        """The features, the function that embeds them, and the examples."""
        features, preset = self.pictures.features(self.files), self.pictures.preset
        size = preset.embedding_size
        embed = (lambda it: unit(it[..., :size])) if preset.backbone else Projection.fit(features, size)
        return features, embed, Examples.grouped(embed(features), self.labels)

    @cached_property
    def label_rows(self):
        """The measures of each label that can be tested, and whether it is a class."""
        features, _, examples = self._learn()
        found = label_measures(
            examples, usual_cosine(examples.embeddings), cross_validate(features, examples)
        )
        tested = np.flatnonzero(found["is_testable"])
        return [({name: found[name][row] for name in found}, self.is_class[row]) for row in tested]

    @cached_property
    def query_rows(self):
        """The measures of each query, and whether it is a member."""
        if not self.members:
            return []
        features, embed, examples = self._learn()
        embeddings, sure = examples.embeddings, np.ones(len(self.classes))
        classifier, coherences = Classifier.fit(features, self.labels), coherence(embeddings, self.labels)
        model = LabelModel(classifier, self.labels, sure, sure, coherences, usual_cosine(embeddings))

        def measures(file):
            asked = self.pictures.appearance(file)
            rows = model.likeliest_examples(asked.features)
            cosines = embeddings[rows] @ embed(asked.features)
            found = model.measures(asked.features, cosines)
            if asked.patches:
                nearest = [self.files[row] for row in rows[largest(cosines, COMPARED_EXAMPLES)]]
                found["resemblance"] = self._resemblance(asked.patches, nearest)
            return found

        return [(measures(it), True) for it in self.members] + [
            (measures(it), False) for it in self.strangers
        ]

    def _resemblance(self, patches, files):
        shares = salience(similarities(patches, patches), *patches.codes.shape[:2])
        return compare(
            patches, [self.pictures.appearance(it).patches for it in files], shares
        ).resemblance.mean()


def _with_classes(pictures, source, chance):
    """Some classes alone, with few and with many examples, and then beside each kind of junk."""
    classes, others = pictures.classes[source], pictures.others
    foreign = [
        file
        for name in FOLDS
        if name != source
        for files in pictures.classes[name].values()
        for file in files
    ]
    foreign = some(foreign, 40) + [file for files in others.values() for file in some(files, 25)]
    for count, share in (3, 0.3), (3, 0.7), (8, 0.3), (8, 0.7), (30, 0.3), (30, 0.7):
        chosen = chance.sample(sorted(classes), min(count, len(classes) - 2))
        split = {label: max(3, round(share * len(classes[label]))) for label in chosen}
        known = {label: classes[label][: split[label]] for label in chosen}
        unseen = [file for label in chosen for file in classes[label][split[label] :]]
        absent = [file for label in classes if label not in chosen for file in classes[label]]
        yield Trial(
            pictures, source, known, {}, some(unseen, 100), chance.sample(foreign, 50) + some(absent, 12)
        )
        if count < 30:
            photos = others[chance.choice(["holidays", "logos"])][:: chance.choice([2, 6])]
            yield Trial(pictures, source, known, in_runs(photos, ["junk"]))
            yield Trial(pictures, source, known, in_runs(photos))
            yield Trial(pictures, source, known, {"unsorted": unseen})
    everything = [file for files in classes.values() for file in files]
    yield Trial(pictures, source, {}, dealt(some(everything, 90)))
    yield Trial(pictures, source, {}, dealt(some(everything, 120), days(40)))


def _with_junk_alone(pictures):
    for name, files in pictures.others.items():
        yield from (Trial(pictures, None, {}, dealt(some(files, count))) for count in (12, 40, 150))
        yield Trial(pictures, None, {}, dealt(some(files, 80), days(20)))
        if name == "holidays":
            yield from (Trial(pictures, None, {}, in_runs(files[:count])) for count in (60, 270))


_TRIALS = {}


def trials(arguments):
    if arguments.features not in _TRIALS:
        pictures, chance = Pictures(arguments), random.Random(0)
        with_classes = [trial for source in FOLDS for trial in _with_classes(pictures, source, chance)]
        _TRIALS[arguments.features] = with_classes + list(_with_junk_alone(pictures))
    return _TRIALS[arguments.features]


def fit(arguments, without):
    kept = [it for it in trials(arguments) if without is None or it.source != without]
    queries = [row for it in kept for row in it.query_rows]
    members = MEMBERS if PRESETS[arguments.features].backbone else MEMBERS_WITHOUT_BACKBONE
    return {
        "class_test": fit_logistic(
            [row for it in kept for row in it.label_rows], REAL_LABELS, ["is_testable"]
        ),
        "familiarity": fit_logistic(queries, members),
        "familiarity_without_patches": fit_logistic(queries, members, ["resemblance"]),
    }
