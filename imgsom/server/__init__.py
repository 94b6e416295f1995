"""The web app and its HTTP API: thin routes over one `Library`."""
