"""The pages of `parvec serve`."""
