"""Paths, cores, the cache, checksums and safe writing."""
