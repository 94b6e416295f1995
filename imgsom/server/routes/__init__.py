"""One module of routes for each subject."""

from imgsom.server.routes import (
    duplicates,
    learn,
    library,
    maps,
    pages,
    photos,
    search,
    selection,
    uploads,
)

_MODULES = library, uploads, photos, search, maps, selection, duplicates, learn, pages
ROUTERS = [module.router for module in _MODULES]
