import os
from pathlib import Path
from typing import Annotated

import typer

from imgsom.cli.options import LibraryOption, WorkersOption, library_folder
from imgsom.cli.output import note

DEFAULT_PORT = 8765
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def command(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FOLDER", help="Folders of photos to index in the background."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; by default this machine only.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help=f"By default {DEFAULT_PORT}, or a free one if that is in use.",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in your browser.")] = True,
    watch: Annotated[
        bool, typer.Option(help="Rescan by itself what changes in the library's folders.")
    ] = True,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            envvar="IMGSOM_ALLOW_HOST",
            help="Also answer to this host name, such as a proxy's. Repeat it for more.",
        ),
    ] = None,
    workers: WorkersOption = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Describe photos for search by words on this Dask cluster (needs its extra).",
        ),
    ] = None,
    library: LibraryOption = None,
) -> None:
    """Start the web app. Without FOLDER, the known folders are rescanned.

    With --host or --allow-host, the app can add only folders below those that you name here.

    The address that it prints carries a token, without which nobody gets in. The token is new at
    each start unless IMGSOM_TOKEN sets it.
    """
    import secrets
    import threading
    import webbrowser
    from urllib.parse import quote

    from imgsom.server.app import create_app
    from imgsom.server.http.guard import Access, host_name, is_loopback
    from imgsom.server.http.listen import allow_open_files, listen, serve, share_heaps
    from imgsom.server.service import Service

    share_heaps()
    allow_open_files()
    host = host.strip("[] ") or "127.0.0.1"
    token = os.environ.get("IMGSOM_TOKEN", "").strip() or secrets.token_urlsafe(24)
    names = [host, *",".join(allow_host or ()).split(",")]
    hosts = frozenset(host_name(name.strip()) for name in names) - {""}
    is_local = is_loopback(host_name(host)) and not "".join(names[1:]).strip()
    service = Service(
        library_folder(library),
        folders or (),
        workers=workers,
        is_local=is_local,
        watch=watch,
        scheduler=scheduler,
    )
    app = create_app(service, Access(token, hosts, any_address=host in _EVERY_ADDRESS))
    with listen(host, DEFAULT_PORT if port is None else port, or_any=port is None) as ear, service:
        shown = _EVERY_ADDRESS.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        address = f"http://{shown}:{ear.getsockname()[1]}/?token={quote(token, safe='')}"
        print(f"imgsom is at {address}", flush=True)
        note("Press Ctrl-C to stop.")
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        serve(app, ear, service.jobs.stop)
