"""The entry point of a logged model. MLflow copies this file, and runs it on loading."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import segmenters


class ServedSegmenter(PythonModel):
    """An MLflow model that segments a batch of texts."""

    def load_context(self, context: Any) -> None:
        """Load the segmenter.

        Args:
            context: MLflow's context, with the model directory as the artifact `segmenter`.
        """
        # Loading an MLflow model runs its code, so the caller already trusts it.
        self._model = segmenters.load(context.artifacts["segmenter"], trust=True)

    def predict(self, context: Any, model_input: list[str], params: Any = None) -> list[list[str]]:
        """Return the words of each text.

        Args:
            context: Unused.
            model_input: The texts.
            params: Unused.
        """
        return self._model.segment(model_input)


set_model(ServedSegmenter())
