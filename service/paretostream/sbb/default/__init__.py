"""The default parts: a reservoir a class, anchored operands, a smooth fitness, guided mutation."""
