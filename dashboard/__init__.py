"""The pages and the command line of ClimLens. All science is in `core`."""
