"""The pipelines, and the job that runs one."""
