"""How a job's stages are named, run, watched and resumed, whatever runs their tasks."""
