"""The lens as built: processes, tolerances, alignment, temperature and yield."""
