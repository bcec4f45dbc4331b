"""The local SQLite store: created once by concurrent commands, and relocatable."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import BaseFileLock

from pipelines.messages.errors import InputError
from pipelines.messages.terminal import format_relative_path
from pipelines.runs import ownership
from segmenters.storage.atomic import stage_file

_ROOT_TAG = "segbench.artifact_root"
"""On the default experiment: the artifact root beside the database, as it was when last opened."""
_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


def build_sqlite_uri(database: Path) -> str:
    """Return a store's URI.

    Args:
        database: The absolute path of the SQLite file.

    Raises:
        InputError: If the path contains ? or %, which SQLAlchemy would parse as syntax.
    """
    for path in (str(database), format_relative_path(database)):
        if not {"?", "%"} & set(path):
            return f"sqlite:///{path}"
    raise InputError(f"{database}: the path of an MLflow store cannot contain ? or %")


def get_artifact_root(database: Path) -> str:
    """Return the URI of the `mlruns` directory beside a store.

    Args:
        database: The absolute path of the SQLite file.
    """
    return (database.parent / "mlruns").as_uri()


def create_store_lock(database: Path) -> BaseFileLock:
    """Return the lock for creating a store and its experiments.

    Args:
        database: The absolute path of the SQLite file.
    """
    database.parent.mkdir(parents=True, exist_ok=True)
    return ownership.create_lock(database.with_name(f".{database.name}.lock"))


def prepare_store(database: Path) -> None:
    """Create a store if it is missing, and update its artifact paths if it was moved.

    Args:
        database: The absolute path of the SQLite file.
    """
    with create_store_lock(database):
        if not database.exists() or not database.stat().st_size:
            _create_store(database)
        _relocate_artifacts(database)


def localize_artifacts(database: Path, experiment_id: str, location: str) -> None:
    """Move an experiment's artifact location from a server to a directory beside the store.

    Args:
        database: The absolute path of the SQLite file.
        experiment_id: The experiment's id.
        location: Its current artifact location.
    """
    with _open_transaction(database) as connection:
        _replace_location(connection, location, f"{get_artifact_root(database)}/{experiment_id}")


def _create_store(database: Path) -> None:
    """Create it atomically, since a store with an interrupted migration never opens again."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with stage_file(database) as temporary_path:
        SqlAlchemyStore(
            build_sqlite_uri(temporary_path), get_artifact_root(database)
        ).engine.dispose()


def _relocate_artifacts(database: Path) -> None:
    """MLflow stores absolute paths, so after a move its runs would list no artifacts."""
    values = {"tag": _ROOT_TAG, "root": get_artifact_root(database)}
    with _open_transaction(database) as connection:
        stale_roots = "FROM experiment_tags WHERE key = :tag AND value != :root"
        for (old,) in connection.execute(f"SELECT DISTINCT value {stale_roots}", values).fetchall():
            _replace_location(connection, old, values["root"])
            connection.execute(f"DELETE {stale_roots}", values)
        root_query = "SELECT 1 FROM experiment_tags WHERE key = :tag"
        if not connection.execute(root_query, values).fetchone():
            connection.execute(
                "INSERT INTO experiment_tags (key, value, experiment_id) VALUES (:tag, :root, 0)",
                values,
            )


def _replace_location(connection: sqlite3.Connection, old: str, new: str) -> None:
    for table, column in _LOCATIONS.items():
        connection.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE instr({column} || '/', :old || '/') = 1",
            {"old": old, "new": new},
        )


@contextmanager
def _open_transaction(database: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        yield connection
