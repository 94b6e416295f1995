"""The tables that searches by colour, sketch and balance make on first use."""

from imgsom.library.search import balance
from imgsom.library.search.colour_sketch import LAYOUT, PALETTE
from imgsom.library.search.ranking import Scope


def prepare(scope: Scope) -> None:
    PALETTE.table(scope).open()
    LAYOUT.table(scope).open()
    if balance.has_parts(scope.extractor):
        balance.BalancedSpace(scope, 0.5).table.open()


def is_prepared(scope: Scope) -> bool:
    """For the map's base. A tail is short, so its tables take no time worth a wait."""
    names = [PALETTE.table_name, LAYOUT.table_name]
    names += [balance.TABLE] * balance.has_parts(scope.extractor)
    base = scope.photo_map.blocks[0]
    return not len(base) or all(base.arrays.get(name) is not None for name in names)
