"""Models behind an HTTP API. Pydantic AI and the SDKs are imported at the first request."""
