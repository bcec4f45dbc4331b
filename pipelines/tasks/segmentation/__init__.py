"""The main pipeline: corpus, fit, segment, score."""

from pipelines.tasks.segmentation.pipeline import SegmentationPipeline
from pipelines.tasks.segmentation.precomputed import Precomputed

__all__ = ["Precomputed", "SegmentationPipeline"]
