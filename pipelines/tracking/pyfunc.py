"""Logs a saved segmenter or tagger as an MLflow model that includes its code and uses no pickle."""

import logging
import pkgutil
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model

from pipelines.runs import external_code

log = logging.getLogger(__name__)

_SOURCE_ROOT = Path(__file__).parents[2]
# The code is copied, since the name segbench on a package index may belong to anyone.
_CODE_PATHS = ("segmenters", "_segbench_kernels.py")
SERVING_DISTRIBUTIONS = (
    "jieba",
    "lazy-loader",
    "numba",
    "numpy",
    "platformdirs",
    "regex",
    "tqdm",
    "webencodings",
)
NEURAL_DISTRIBUTIONS = ("huggingface-hub", "safetensors", "torch", "transformers")


def log_model(client: Any, experiment_id: str, run_id: str, directory: Path) -> None:
    """Log a model as `runs:/RUN_ID/segmenter` or `.../tagger`. It loads without segbench.

    Args:
        client: The `MlflowClient`.
        experiment_id: The run's experiment.
        run_id: The MLflow run that produced the model.
        directory: The model directory.
    """
    is_tagger = "segmenters.PosTagger" in external_code.find_model_code_names([directory])
    name = "tagger" if is_tagger else "segmenter"
    existing = client.search_logged_models([experiment_id], f"source_run_id = '{run_id}'")
    model = existing[0] if existing else client.create_logged_model(experiment_id, name, run_id)
    with tempfile.TemporaryDirectory() as temporary_directory:
        package = Path(temporary_directory, name)
        mlflow.pyfunc.save_model(
            package,
            python_model=str(Path(__file__).with_name(f"served_{name}.py")),
            artifacts={name: str(directory)},
            code_paths=[str(_SOURCE_ROOT / path) for path in _CODE_PATHS],
            pip_requirements=list_requirements(directory),
            mlflow_model=Model(model.artifact_location, run_id, model_id=model.model_id),
        )
        client.log_model_artifacts(model.model_id, str(package))
    if not client.get_run(run_id).outputs.model_outputs:
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    client.finalize_logged_model(model.model_id, "READY")
    log.info("model logged as runs:/%s/%s", run_id, name)


def list_requirements(directory: Path) -> list[str]:
    """Return the third-party requirements of a saved model, pinned to the installed versions.

    Args:
        directory: The model directory. Nested base models count too.
    """
    names = set(external_code.find_model_code_names([directory]))
    external_names = external_code.filter_external_names(names)
    distributions = set(SERVING_DISTRIBUTIONS)
    if any(map(_is_neural_class, names.difference(external_names))):
        distributions.update(NEURAL_DISTRIBUTIONS)
    for name in external_names:
        if (providers := external_code.find_index_distributions(name)) is None:
            log.warning("the logged model needs %s; install it where the model is loaded", name)
        distributions.update(providers or ())
    return [_pin_version(name) for name in sorted(distributions)]


def _is_neural_class(name: str) -> bool:
    return pkgutil.resolve_name(name).__module__.startswith("segmenters.neural.")


def _pin_version(distribution: str) -> str:
    try:
        # A local version label, such as torch's +cpu, is not on the default index.
        return f"{distribution}=={metadata.version(distribution).partition('+')[0]}"
    except metadata.PackageNotFoundError:  # A run may be uploaded from a machine without torch.
        return distribution
