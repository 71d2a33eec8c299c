"""The model service, the client for it, and the proxy that meters and replays calls."""
