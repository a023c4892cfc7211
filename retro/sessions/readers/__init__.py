"""One module for each agent; each meets `retro.sources.reader.Reader`."""
