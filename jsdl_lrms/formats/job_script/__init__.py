"""Job scripts with #SBATCH, #PBS or #$ lines, read into the model and written from it."""
