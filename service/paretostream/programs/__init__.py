"""The register machine: its instructions, vector kernels and introns."""
