"""A peer: Splink on DuckDB with one thread, comparing distance, time gap and shared behaviours, with blocking."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import duckdb
import numpy as np
import orjson
import pandas as pd
import splink

from benchmarks.peers.table import Table

_CELL_KM, _PERIOD_DAYS = 10, 60
_QUANTILES = [0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98]


class Splink:
    """Scores each pair that lies in neighbouring cells, or in neighbouring periods."""

    def __init__(self, table: Table) -> None:
        self._table = table
        words = {f"word{number}": word for number, word in enumerate(table.words)}
        facts = {"unique_id": np.arange(len(table.ids)), "east": table.east_km, "north": table.north_km}
        blocks = {
            "col": table.east_km // _CELL_KM,
            "band": table.north_km // _CELL_KM,
            "period": table.day // _PERIOD_DAYS,
        }
        whole = {name: values.astype(np.int64) for name, values in blocks.items()}
        frame = pd.DataFrame({**facts, "day": table.day, "size": table.size.astype(np.int64), **whole, **words})
        self._sql = duckdb.connect(config={"threads": 1})
        self._sql.execute("SET enable_progress_bar = false")
        self._sql.from_df(frame).create("reports")
        self._sql.from_df(pd.DataFrame(table.links[:, ::-1], columns=["unique_id_l", "unique_id_r"])).create("links")
        self._sql.execute(f"CREATE TABLE history AS FROM reports WHERE unique_id < {table.history}")
        sides = [
            frame.iloc[rows].add_suffix(side).reset_index(drop=True)
            for side, rows in zip(("_l", "_r"), table.links.T, strict=True)
        ]
        self._linked = self._sql.from_df(pd.concat(sides, axis=1))

        shared = " + ".join(f"bit_count({word}_l & {word}_r)::INT" for word in words)
        near = [
            f"l.col = r.col + {east} AND l.band = r.band + {north}" for east, north in product((-1, 0, 1), repeat=2)
        ]
        soon = [f"l.period = r.period + {step}" for step in (-1, 0, 1)]
        settings = splink.SettingsCreator(
            link_type="dedupe_only",
            probability_two_random_records_match=len(table.links) / table.history**2,
            blocking_rules_to_generate_predictions=[f"{rule} AND l.unique_id < r.unique_id" for rule in near + soon],
            comparisons=[
                self._comparison(
                    "distance", "(east_l - east_r) * (east_l - east_r) + (north_l - north_r) * (north_l - north_r)"
                ),
                self._comparison("gap", "abs(day_l - day_r)"),
                self._comparison("unlikeness", f"-({shared}) / greatest(size_l + size_r, 1)"),
            ],
            retain_matching_columns=False,
        )
        self._api = splink.DuckDBAPI(self._sql)
        self._linker = splink.Linker(self._api.register("history"), settings, log_level="ERROR")
        self._linker.training.estimate_u_using_random_sampling(max_pairs=1e7, seed=0, min_count_per_level=None)
        self._linker.training.estimate_m_from_pairwise_labels("links")
        self._everything = self._api.register("reports")

    def arrivals(self, skip: int, count: int) -> Any:
        """Some of the new reports, as a table to link."""
        first, name = self._table.history + skip, f"arrivals_{skip}_{count}"
        self._sql.execute(
            f"CREATE OR REPLACE TABLE {name} AS FROM reports WHERE unique_id BETWEEN {first} AND {first + count - 1}"
        )
        return self._api.register(name)

    def lines(self, arrivals: Any, top: int) -> Iterator[bytes]:
        """Their candidates. Levels leave many ties, which the later arrival wins."""
        pairs, ids = self._linker.inference.predict_between(self._everything, arrivals), self._table.ids
        best = f"max_by(unique_id_l, (match_weight, unique_id_l), {top})"
        for row, others in self._sql.sql(
            f"SELECT unique_id_r, {best} FROM {pairs.physical_name} GROUP BY 1 ORDER BY 1"
        ).fetchall():
            yield orjson.dumps({"report_id": ids[row], "candidates": [{"report_id": ids[other]} for other in others]})
        pairs.drop_table_from_database_and_remove_from_cache()

    def _comparison(self, name: str, measure: str) -> dict[str, Any]:
        """Levels cut at quantiles of the linked pairs. The least alike comes first, since most pairs stop there."""
        values = self._linked.select(f"{measure} AS value").fetchnumpy()["value"]
        cuts = np.unique(np.quantile(values, _QUANTILES).round(4))[::-1]
        conditions = [*(f"{measure} > {cut}::DOUBLE" for cut in cuts), "ELSE"]
        return {"output_column_name": name, "comparison_levels": [{"sql_condition": each} for each in conditions]}
