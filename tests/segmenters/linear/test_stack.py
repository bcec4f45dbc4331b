from hypothesis import given
from hypothesis import strategies as st

from segmenters import HMM, FastCRF
from segmenters.checks import SENTENCES
from segmenters.linear.estimator import Linear
from segmenters.training.inputs import Training
from segmenters.training.text import TrainingText


def fit_stacked(base, **parameters):
    model = FastCRF(base=base, **parameters)
    Linear.learn(model, Training([TrainingText.of(SENTENCES)]))
    model.fitted = True
    return model


def test_fused_stack_matches_stages():
    model = fit_stacked(fit_stacked(FastCRF().fit(SENTENCES)))
    assert model.get_decoder() is not None

    @given(st.text("".join(SENTENCES[:4])))
    def check_text(text):
        assert model.cut(text) == model.delimit(text).split()

    check_text()


def test_stack_on_other_base_has_no_fused_decoder():
    model = fit_stacked(HMM().fit(SENTENCES))
    assert model.get_decoder() is None
    assert model.cut("春天来了") == ["春天", "来", "了"]
