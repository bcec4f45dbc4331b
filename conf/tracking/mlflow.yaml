enabled: true
# null: MLFLOW_TRACKING_URI, or else mlflow.db in the working directory.
uri: null
experiment: segbench
# Also log each segmenter as a pyfunc model.
log_model: false
