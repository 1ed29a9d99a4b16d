"""The HTTP service: routes, metrics and the status page."""
