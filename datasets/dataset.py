"""A dataset as DataFrames."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import distinct_labels
from mlirbugs.datasets.display import IssueView, dataset_html
from mlirbugs.datasets.fetch import locate
from mlirbugs.datasets.manifest import TABLE_NAMES, Manifest
from mlirbugs.datasets.schema import TABLES
from mlirbugs.datasets.verified import Reader, read_verified

# Without these, a column with a null would turn into floats or objects.
_NULLABLE_TYPES = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
KEY = ["repo", "number"]


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    manifest: Manifest
    issues: pd.DataFrame
    comments: pd.DataFrame
    reproducers: pd.DataFrame
    frames: pd.DataFrame
    toolchains: pd.DataFrame
    validations: pd.DataFrame
    reductions: pd.DataFrame
    fixes: pd.DataFrame

    @cached_property
    def labels(self) -> dict[str, str]:
        """A distinct name for each toolchain_id, oldest build first."""
        return distinct_labels(self.manifest.toolchains)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Each issue's verdict on each build: a row for each validated issue, and a column for each build."""
        deciding = self.validations[self.validations["decides"]]
        table = deciding.pivot(index=KEY, columns="toolchain_id", values="verdict")
        return table.reindex(columns=list(self.labels)).rename(columns=self.labels).rename_axis(columns="build")

    @cached_property
    def overview(self) -> pd.DataFrame:
        """One row an issue, with its primary reproducer and a column of verdicts for each build."""
        primary = self.reproducers.loc[
            self.reproducers["rank"] == 0, [*KEY, "reproducer_id", "tool", "args", "command", "input"]
        ]
        return self.issues.merge(primary, on=KEY, how="left").merge(self.verdicts.reset_index(), on=KEY, how="left")

    def issue(self, number: int, repo: str | None = None) -> IssueView:
        found = self.issues[
            (self.issues["number"] == number)
            & ((self.issues["repo"].str.lower() == (repo or "").lower()) | (repo is None))
        ]
        if len(found) != 1:
            raise MlirbugsError(
                f"issue {number} is ambiguous; give its repo" if len(found) else f"the dataset has no issue {number}"
            )
        comments, reproducers, frames, validations = (
            table[(table["number"] == number) & (table["repo"] == found["repo"].iloc[0])]
            for table in (self.comments, self.reproducers, self.frames, self.validations)
        )
        builds = pd.Categorical(validations["toolchain_id"].map(self.labels), list(self.labels.values()), ordered=True)
        oldest_first = validations.assign(build=builds).sort_values("build", kind="stable")
        return IssueView(found.iloc[0], comments, reproducers, frames, oldest_first)

    def __repr__(self) -> str:
        return f"Dataset({', '.join(f'{count} {name}' for name, count in self.manifest.rows.items())})"

    def _repr_html_(self) -> str:
        return dataset_html(self.manifest.rows, self.verdicts)


def read_dataset(source: str | Path) -> Dataset:
    return read_verified(locate(source), source, _read)


def _read(reader: Reader) -> Dataset:
    def read_table(name: str) -> pd.DataFrame:
        schema, content = TABLES[name].schema, reader.parquet(name)
        table = pq.ParquetFile(pa.BufferReader(content)).read() if content else schema.empty_table()
        for field in schema:
            if field.name not in table.schema.names:  # an earlier version lacks it
                table = table.append_column(field, pa.nulls(len(table), field.type))
        frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE_TYPES.get)
        return frame

    with ThreadPoolExecutor() as pool:
        return Dataset(reader.manifest, *pool.map(read_table, TABLE_NAMES))
