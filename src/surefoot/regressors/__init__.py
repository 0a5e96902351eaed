"""One file for each method. `base` holds the interface and `smoother` the layer over weights."""
