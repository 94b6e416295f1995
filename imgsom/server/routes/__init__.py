"""One module of routes for each subject."""

from imgsom.server.routes import (
    browse,
    colours,
    duplicates,
    folders,
    labels,
    learn,
    library,
    maps,
    pages,
    photos,
    redundant,
    removal,
    search,
    selection,
    status,
    tags,
    uploads,
    words,
)

_MODULES = [
    *(pages, status, library, folders, uploads, removal),
    *(browse, photos, search, words, maps, colours, selection, tags, labels),
    *(duplicates, redundant),
    learn,
]
ROUTERS = [module.router for module in _MODULES]
