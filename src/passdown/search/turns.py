"""Who said each record, and which records came before and after it in its conversation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from passdown.search.columns import Column, Mask, Rows
from passdown.search.terms import Analysis

NO_ROW = -1


class TurnTable:
    def __init__(self) -> None:
        self._speakers = Column(np.uint32)
        self._conversations = Column(np.int32)  # One more than its first row, or 0 outside a conversation.
        self._steps = {-1: Column(np.int32), 1: Column(np.int32)}  # The distance to a neighbour, or 0.
        self._asks = Column(np.bool_)
        self._names_date = Column(np.bool_)
        self._columns = [self._speakers, self._asks, self._names_date, self._conversations, *self._steps.values()]
        self._latest: dict[int, int] = {}

    @property
    def speakers(self) -> NDArray[np.uint32]:
        return self._speakers.values

    @property
    def conversations(self) -> NDArray[np.int32]:
        return self._conversations.values

    @property
    def asks(self) -> Mask:
        return self._asks.values

    @property
    def names_date(self) -> Mask:
        return self._names_date.values

    @property
    def nbytes(self) -> int:
        return sum(column.values.nbytes for column in self._columns) + 100 * len(self._latest)

    def grow(self, size: int) -> None:
        for column in self._columns:
            column.grow(size)

    def put(self, rows: Rows, analyses: Sequence[Analysis]) -> None:
        self._speakers.put(rows, [each.speaker for each in analyses])
        self._asks.put(rows, [each.asks for each in analyses])
        self._names_date.put(rows, [each.names_date for each in analyses])
        for row, analysis in zip(rows.tolist(), analyses, strict=True):
            if not analysis.conversation:
                continue
            previous = self._latest.get(analysis.conversation, row)
            self.conversations[row] = self.conversations[previous] or row + 1
            if previous <= row:  # A record whose terms were repaired later keeps no place in the order.
                self._steps[-1].values[row], self._steps[1].values[previous] = previous - row, row - previous
                self._latest[analysis.conversation] = row

    def remove(self, rows: Rows) -> None:
        self.speakers[rows] = 0

    def beside(self, rows: Rows, direction: int) -> Rows:
        """The turn before (-1) or after (1) each row. NO_ROW where there is none, and for NO_ROW."""
        steps = self._steps[direction].values[rows]
        return np.where((steps != 0) & (rows != NO_ROW), rows + steps, NO_ROW)
