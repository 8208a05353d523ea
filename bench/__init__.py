"""Measures weir beside its peers. Run it as ./dev bench; docs/speed.md gives the method."""
