"""`aspectra serve`: an HTTP service, and a page to try it on. Start at `app.py`."""
