from collections import Counter

import pytest

import segmenters
from scorers.words import WordScorer
from segmenters import FastCRF, SegmenterError, TrainingText
from segmenters.adaptation import strategies
from segmenters.adaptation.word_discovery import discover_words


def compute_f1(model, gold):
    predicted = model.segment(line.replace(" ", "") for line in gold)
    return WordScorer().score(gold, predicted).metrics["f1"]


def split_finer(sentences):
    """Convert to a standard in which the third character of a word is a word of its own."""
    return [" ".join(f"{w[:2]} {w[2:]}".strip() for w in line.split()) for line in sentences]


def test_self_training_learns_names(language, base, tmp_path):
    model = FastCRF(base=base).fit(raw=iter(language.raw))
    assert model.adaptation.route == strategies.SELF_TRAINING
    assert set(language.names) <= set(model.adaptation.new_words)
    assert compute_f1(model, language.test) > compute_f1(base, language.test) + 0.01
    model.save(tmp_path / "model")
    loaded = segmenters.load(tmp_path / "model")
    assert loaded.segment(language.raw) == model.segment(language.raw)
    assert set(language.names + language.words) <= set(loaded.known_words().split())
    assert loaded.dictionaries() == {} and "raw text" in loaded.resources
    assert loaded.fingerprint.estimate_overlap("\n".join(language.news)) == 1
    assert loaded.fingerprint.estimate_overlap("\n".join(language.raw)) < 0.05


def test_discovery_joins_recurring_compound_of_known_words():
    base = segmenters.general()
    lines = [f"{number}例接触性皮炎，{number}例荨麻疹。" for number in range(200)]
    lines += ["过敏性鼻炎。"] * 2
    assert {"接触性", "皮炎"} <= set(base.segment(lines[:1])[0])
    discovery = discover_words(base, lines)
    assert "接触性皮炎" in discovery.labels.build_training_text().sentences()[0].split()
    assert "接触性皮炎" in discovery.scores and "过敏性鼻炎" not in discovery.scores


def test_stacking_learns_another_standard(language, base):
    labelled, test = split_finer(language.story[:150]), split_finer(language.test)
    model = FastCRF(base=base).fit(labelled, raw=language.raw)
    assert model.adaptation.route == strategies.STACKING
    assert model.adaptation.held_out == labelled
    assert compute_f1(model, test) > compute_f1(base, test) + 0.1
    assert not model.uses_dev and FastCRF().uses_dev


@pytest.mark.parametrize("count", [1, 5])
def test_too_little_data_keeps_the_base(language, base, count, tmp_path):
    model = FastCRF(base=base).fit(language.story[:count], raw=language.raw[:3])
    assert model.adaptation.route == strategies.BASE
    model.save(tmp_path / "model")
    assert segmenters.load(tmp_path / "model").segment(language.raw) == base.segment(language.raw)


def test_spaces_in_segmented_raw_text_are_ignored(language, base):
    spaced, plain = (FastCRF(base=base).fit(raw=raw) for raw in (language.story, language.raw))
    assert compute_f1(spaced, language.test) == pytest.approx(
        compute_f1(plain, language.test), abs=0.002
    )
    assert FastCRF(base=base).fit(raw=language.words * 50).adaptation.route == strategies.BASE


def test_any_segmenter_may_be_the_base(language):
    base = segmenters.MaximumMatching().fit(language.news)
    model = FastCRF(base=base).fit(raw=language.raw)
    assert model.adaptation.route == strategies.SELF_TRAINING
    assert compute_f1(model, language.test) >= compute_f1(base, language.test)


def test_self_training_without_base_starts_from_labels(language, base):
    model = FastCRF(epochs=3).fit(language.news, raw=language.raw)
    assert list(model.adaptation.predictions) == [strategies.SUPERVISED, strategies.SELF_TRAINING]
    assert (
        compute_f1(model, language.test) >= compute_f1(base, language.test)
        and model.track == "open"
    )


def test_distilled_model_contains_neither_teacher_nor_base(language, base, tmp_path, monkeypatch):
    monkeypatch.setattr(strategies, "_MIN_STANDALONE_CHARACTERS", 20_000)
    teacher = FastCRF(epochs=3, user_dictionary=["甲乙"]).fit(split_finer(language.story))
    test = split_finer(language.test)
    teacher.save(tmp_path / "teacher")
    FastCRF(base=base, teacher=tmp_path / "teacher").fit(raw=language.raw).save(tmp_path / "model")
    student = segmenters.load(tmp_path / "model")
    assert compute_f1(student, test) > compute_f1(teacher, test) - 0.01
    assert student.base is None and "a teacher" in student.resources
    assert student.dictionaries() == {"teacher's dictionary": {"甲乙"}}
    assert student.fingerprint.estimate_overlap("\n".join(language.story)) == 1


def test_fit_selects_self_training_when_teacher_has_one_sentence(language, base):
    model = FastCRF(base=base, teacher="svm").fit(language.story[:1], raw=language.raw)
    assert model.adaptation.route == strategies.SELF_TRAINING


def test_inaccurate_teacher_is_not_selected(language, base):
    model = FastCRF(base=base, teacher="hmm").fit(language.story[:60], raw=language.raw[:500])
    assert strategies.DISTILLATION in model.adaptation.predictions
    assert model.adaptation.route != strategies.DISTILLATION


def test_sentences_that_the_base_has_seen_are_not_held_out(language, base):
    assert FastCRF(base=base).fit(language.news[:50]).adaptation.held_out == []
    adaptation = FastCRF(base=base).fit(language.news[:50] + language.story[:50]).adaptation
    assert len(adaptation.held_out) > 30 and set(adaptation.held_out) <= set(language.story)


def test_seen_sentences_in_another_standard_are_learned(language, base):
    model = FastCRF(base=base).fit(split_finer(language.news[:150]))
    assert model.adaptation.route == strategies.STACKING and model.adaptation.held_out == []


@pytest.mark.parametrize("start", [0, 25])
def test_second_round_learns_new_labels(language, base, start, tmp_path):
    labelled, test = split_finer(language.story[:200]), split_finer(language.test)
    FastCRF(base=base).fit(labelled[:25]).save(tmp_path)
    model = FastCRF(base=tmp_path).fit(labelled[start:])
    assert model.adaptation.held_out == labelled[25:]
    assert compute_f1(model, test) > compute_f1(segmenters.load(tmp_path), test) + 0.002


@pytest.mark.parametrize("keeps_dictionary", [False, True])
def test_all_strategies_are_scored_with_the_final_user_dictionary(language, keeps_dictionary):
    base = FastCRF(epochs=3, user_dictionary=language.names, force_user_dictionary=True)
    rules = base.settings() if keeps_dictionary else {}
    model = FastCRF(**rules | {"base": base.fit(language.news)}).fit(language.story[:10])
    expected = Counter(w for w in " ".join(language.story[:10]).split() if w in language.names)
    finds_names = [
        expected <= Counter(" ".join(lines).split())
        for lines in model.adaptation.predictions.values()
    ]
    assert finds_names[0] == finds_names[-1] == keeps_dictionary


def test_partial_labels_are_learned_with_a_base(language, base):
    # Only the boundaries that the base's standard lacks are given.
    lines = ["".join(f"{w[:2]} {w[2:]}".strip() for w in s.split()) for s in language.story[:300]]
    model = FastCRF(base=base).fit([TrainingText.of(lines, complete=False)])
    test = split_finer(language.test)
    assert compute_f1(model, test) > compute_f1(base, test) + 0.1


def test_terms_take_effect_with_short_raw_text(language, base, tmp_path):
    FastCRF(base=base, lexicons=[language.names]).fit(raw=language.raw[:3]).save(tmp_path)
    model = segmenters.load(tmp_path)
    assert model.dictionaries() == {"lexicon": set(language.names)}
    assert compute_f1(model, language.test) > compute_f1(base, language.test) + 0.01
    others = [line.replace(" ", "") for line in language.news]
    assert model.segment(others) == base.segment(others)


def test_terms_match_traditional_raw_text():
    base = FastCRF().fit(["电 脑 来 了", "电脑 来 了"] * 2)
    discovery = discover_words(base, ["電腦來了"], terms=["脑来"])
    assert "脑来" in discovery.labels.build_training_text().sentences()[0].split()


def test_new_words_without_a_base_come_from_all_labels(language):
    model = FastCRF(epochs=3, teacher="hmm").fit(language.news, raw=language.raw)
    initial = FastCRF(epochs=3).fit(language.news)
    expected = discover_words(initial, list(model.adaptation.sample.passages), min_count=3, bias=0)
    assert model.adaptation.new_words == expected.new_words != {}


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"raw": ["你好"]}, "raw text alone is not enough"),
        ({"teacher": "hmm"}, {"raw": ["你好"]}, "needs labelled sentences"),
        ({"teacher": "hmm"}, {"sentences": ["你 好"]}, "needs raw text"),
        ({"teacher": "jieba"}, {"raw": ["你好"]}, "too little running Chinese"),
        ({}, {"sentences": ["你 好"], "raw": ["你好", None]}, "line 2 of raw is None"),
        ({"teacher": "bret"}, {"raw": ["你好"]}, "neither a model directory nor"),
        ({}, {"sentences": ["你 好"], "raw": [" ", ""]}, "raw text is empty"),
        ({}, {"sentences": ["你 好"], "raw": "你好"}, "not one string"),
    ],
)
def test_missing_input_is_reported(parameters, arguments, message):
    with pytest.raises(SegmenterError, match=message):
        FastCRF(**parameters).fit(**arguments)
