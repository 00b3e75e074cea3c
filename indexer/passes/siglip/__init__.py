"""The pass that gives each picture its SigLIP 2 vectors, and the indexes derived from them."""
