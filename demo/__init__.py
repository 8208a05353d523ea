"""./dev demo: the real relay, a generated fleet, and three storms, all on loopback."""
