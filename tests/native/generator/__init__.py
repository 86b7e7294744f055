"""Seeded random handler programs. `generator.programs.generate` is the way in."""
