"""From a system to ranked, proven designs: share out, propose, refine, prove, rank, explain."""
