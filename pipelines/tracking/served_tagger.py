"""The entry point of a logged tagger. MLflow copies this file, and runs it on loading."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import segmenters


class ServedTagger(PythonModel):
    """An MLflow model that segments and tags a batch of texts."""

    def load_context(self, context: Any) -> None:
        """Load the artifact `tagger` of MLflow's `context`, whose code the caller trusts."""
        self._model = segmenters.load(context.artifacts["tagger"], trust=True)

    def predict(
        self, context: Any, model_input: list[str], params: Any = None
    ) -> list[list[list[str]]]:
        """Return the `[word, tag]` pairs of each text in `model_input`."""
        return [list(map(list, pairs)) for pairs in self._model.tag_texts(model_input)]


set_model(ServedTagger())
